//! Google Benchmark, in a CMake project.

use std::collections::BTreeSet;
use std::fs;
use std::num::NonZeroUsize;
use std::path::Path;

use iron_envelope::{Benchmark, Clock};
use iron_verdict::Patterns;
use regex::Regex;

use super::search::{files, slashed};
use super::{
    BuildJob, FoundBench, Harness, Invocation, Lister, Order, Program, Purpose, SPAN, Size, Traits,
    Trial, file_stem, text, write_support,
};
use crate::activity::Scope;
use crate::execute::Fault;
use crate::layout::Link;
use crate::{Error, command};

/// The library adds these to the name of a benchmark that asks for another clock, or for threads.
const OWN_CLOCKS: [&str; 3] = ["real_time", "manual_time", "process_time"];

/// A sizing run has this many samples.
const TRIAL_SAMPLES: u32 = 2;

pub(super) struct Google;

impl Harness for Google {
    fn traits(&self) -> Traits {
        Traits {
            key: "google-benchmark",
            title: "Google Benchmark",
            scope: Scope::MainThread,
            runs_batches: false,
            pins_itself: false,
            skips_in_silence: false,
            has_growing_samples: false,
            is_compiled: true,
        }
    }

    fn find(&self, root: &Path) -> Result<Vec<FoundBench>, Error> {
        if !root.join("CMakeLists.txt").exists() {
            return Ok(Vec::new());
        }
        let regex = |pattern| Regex::new(pattern).expect("it is valid");
        let links = regex(
            r"(?im)^\s*target_link_libraries\s*\(\s*(\S+)[^)]*\sbenchmark(::benchmark)?(_main)?[\s)]",
        );
        let project = regex(r"(?im)^\s*project\s*\(\s*([\w.+-]+)");
        let is_plain =
            |name: &String| name.chars().all(|c| c.is_alphanumeric() || "_-.+".contains(c));
        let mut targets = BTreeSet::new();
        for (path, text) in files(root, |name| name == "CMakeLists.txt") {
            let own = project.captures(&text).map(|found| found[1].to_owned()).unwrap_or_default();
            let names = links.captures_iter(&text).map(|f| f[1].replace("${PROJECT_NAME}", &own));
            let folder = path.parent().map(slashed).unwrap_or_default();
            targets.extend(names.filter(is_plain).map(|name| (name, folder.clone())));
        }
        let table = |(name, cwd)| FoundBench { name, cwd, ..FoundBench::default() };
        Ok(targets.into_iter().map(table).collect())
    }

    fn build(&self, job: &mut BuildJob<'_>) -> Result<Option<Program>, Error> {
        // CMake remembers a setting that is no longer given, so other arguments get another folder.
        let form = if job.wants_layouts { "layouts" } else { "plain" };
        let settings = crate::workload::short_digest(&job.build_args);
        let folder = job.build_dir.join(format!("cmake-{form}-{settings}"));
        let (include, recorder) = (folder.join("iron.cmake"), folder.join("iron-link.sh"));
        write_support(&include, include_str!("google.cmake"))?;
        write_support(&recorder, include_str!("google_link.sh"))?;
        let (target, named) = (job.target().to_owned(), folder.join(file_stem(job.bench)));
        let recorder = if job.wants_layouts { text(&recorder) } else { String::new() };
        let configure = [
            "cmake".to_owned(),
            format!("-S{}", text(job.root)),
            format!("-B{}", text(&folder)),
            "-DCMAKE_BUILD_TYPE=Release".to_owned(),
            format!("-DCMAKE_PROJECT_INCLUDE={}", text(&include)),
            format!("-DIRON_TARGET={target}"),
            format!("-DIRON_PROGRAM_FILE={}", text(&named)),
            format!("-DIRON_LINK_RECORDER={recorder}"),
        ];
        job.untimed.require(configure.iter().chain(job.build_args).map(String::as_str))?;
        let file = fs::read_to_string(&named).unwrap_or_default();
        if file.is_empty() {
            return Ok(None);
        }
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get).to_string();
        let folder = text(&folder);
        job.untimed.require([
            "cmake",
            "--build",
            &folder,
            "--target",
            &target,
            "--parallel",
            &cores,
        ])?;

        let record = fs::read_to_string(format!("{file}.link")).unwrap_or_default();
        let links = record.split_once('\0').map(|(folder, words)| {
            Link::replaying(
                words.split_terminator('\0').map(String::from).collect(),
                folder.as_ref(),
            )
        });
        Ok(Some(Program { links: links.unwrap_or_default(), ..Program::at(file.as_ref()) }))
    }

    fn equip(&self, program: &mut Program, job: &mut BuildJob<'_>) -> Result<(), Error> {
        let words = program.words.iter().map(String::as_str).chain(["--help"]);
        let help = job.untimed.run(words, &program.env);
        // From 1.8 on, a run can be sized by its count of iterations.
        program.is_old = !iron_ingest::plain::text(help.stdout.bytes()).contains("<integer>x");
        program.has_cpu_clock = true;
        Ok(())
    }

    fn list(&self, lister: &mut Lister<'_>, _: &Patterns) -> Result<Vec<String>, Fault> {
        lister.lines(&["--benchmark_list_tests=true"], &[])
    }

    fn trial_size(&self, _: &Program) -> Option<Size> {
        let span = SPAN / 10;
        Some(Size { span, samples: TRIAL_SAMPLES, ..Size::PAIR })
    }

    /// Each sample repeats the benchmark's set-up, so one that is slow to set up gets fewer.
    fn size(&self, trial: &Trial<'_>) -> Size {
        let Some(iteration) = trial.iteration("real_time").filter(|_| trial.size.span < SPAN)
        else {
            return Size { span: SPAN, ..trial.size };
        };
        let usage = trial.outcome.usage;
        let each = usage.cpu.unwrap_or(usage.wall) / trial.size.samples;
        let is_light = each < SPAN / 2;
        let affordable = if is_light { SPAN.as_secs_f64() / iteration } else { 1.0 };
        let samples = (affordable as u32).clamp(1, Size::PAIR.samples);
        let iterations = (SPAN.as_secs_f64() / f64::from(samples) / iteration) as u64;
        let iterations = (!trial.program.is_old).then_some(iterations.max(1));
        Size { samples, iterations, ..Size::PAIR }
    }

    fn invoke(&self, program: &Program, order: &Order<'_>) -> Invocation {
        let samples = if order.purpose == Purpose::Capture { 1 } else { order.size.samples };
        let seconds = (order.size.span / samples).as_secs_f64();
        let time = match order.size.iterations {
            _ if program.is_old => seconds.to_string(),
            Some(count) => format!("{count}x"),
            None => format!("{seconds}s"),
        };
        let output = order.scratch.join("output.json");
        let args = vec![
            format!("--benchmark_filter={}", command::any_of(order.cases.iter().copied())),
            format!("--benchmark_min_time={time}"),
            format!("--benchmark_repetitions={samples}"),
            format!("--benchmark_out={}", text(&output)),
            "--benchmark_out_format=json".to_owned(),
        ];
        Invocation { args, env: Vec::new(), output: Some(output) }
    }

    /// While two sides share a core, the time that passes is half the other's.
    fn correct(&self, _: &Program, order: &Order<'_>, rows: &mut Vec<Benchmark>) {
        for row in rows.iter_mut().filter(|_| order.clock == Clock::Cpu) {
            let Some(cpu) = row.metric("cpu_time").map(|cpu| cpu.values.clone()) else { continue };
            let real = row.metrics.iter_mut().filter(|metric| metric.name == "real_time");
            real.for_each(|real| real.values = cpu.clone());
        }
    }

    fn has_own_clock(&self, case: &str) -> bool {
        let is_threaded = |part: &str| part.strip_prefix("threads:").is_some_and(|n| n != "1");
        case.split('/').any(|part| OWN_CLOCKS.contains(&part) || is_threaded(part))
    }
}
