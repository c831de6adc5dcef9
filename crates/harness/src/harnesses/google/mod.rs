//! Google Benchmark, in a CMake project.

use std::fs;
use std::path::Path;
use std::time::Duration;

use iron_envelope::{Benchmark, Clock};
use iron_verdict::Patterns;
use serde_json::Value;

use crate::build_job::BuildJob;
use crate::found::FoundBench;
use crate::interface::{Harness, Traits};
use crate::lister::Lister;
use crate::order::{Invocation, Order, Purpose};
use crate::profiled::{HarnessFrames, ProfiledRun, Profiling, Sample, have_times, keep_within};
use crate::program::{Program, text};
use crate::shared::{cmake, preload};
use crate::size::{SPAN, Size, Trial, Watching};
use iron_process::Error;
use iron_process::RunFault;
use iron_process::activity::Scope;

/// The library adds these to the name of a benchmark that asks for a clock that iron cannot replace.
const OWN_CLOCKS: [&str; 2] = ["manual_time", "process_time"];

/// A program that starts sooner than this gets a new process for each run, and not a fork.
const SLOW_START: Duration = Duration::from_millis(25);

/// The library aims at this many times the time that it is asked for.
const OVERSHOOT: f64 = 1.4;

/// A sizing run has this many samples.
const TRIAL_SAMPLES: u32 = 2;

const FRAMES: HarnessFrames = HarnessFrames {
    callers: &["benchmark::internal::", "[libbenchmark"],
    others: &["benchmark::"],
    inlines_benchmark: false,
};

/// Has callgrind count from the start of the timed loop to its end.
const TIMED_LOOP: &[&str] = &[
    "--zero-before=_ZN9benchmark5State16StartKeepRunningEv",
    "--dump-before=_ZN9benchmark5State17FinishKeepRunningEv",
];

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
            is_python: false,
        }
    }

    fn find(&self, root: &Path) -> Result<Vec<FoundBench>, Error> {
        let uses_it = |source: &str| {
            source.contains("benchmark::State") || source.contains("benchmark/benchmark.h")
        };
        cmake::find(root, uses_it, &["BENCH"])
    }

    fn build(&self, job: &mut BuildJob<'_>) -> Result<Option<Program>, Error> {
        cmake::build(job, None)
    }

    fn equip(&self, program: &mut Program, job: &mut BuildJob<'_>) -> Result<(), Error> {
        let words = program.words.iter().map(String::as_str).chain(["--help"]);
        let help = job.untimed.run(words, &program.env);
        // From 1.8 on, a run can be sized by its count of iterations.
        program.is_old = !iron_readers::plain::text(help.stdout.bytes()).contains("<integer>x");
        preload::give_cpu_clock(program, job, "--help", &[])?;
        program.has_worker = program.has_sliced_clock && help.usage.cpu > Some(SLOW_START);
        // The library has a CPU clock of its own.
        program.has_cpu_clock = true;
        Ok(())
    }

    fn list(&self, lister: &mut Lister<'_>, _: &Patterns) -> Result<Vec<String>, RunFault> {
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

    /// A plain run is one long loop.
    fn lengthen(&self, size: Size, factor: u32) -> Size {
        Size { span: size.span * factor, samples: 1, ..size.times(factor * size.samples) }
    }

    /// One long loop gets further than several short ones.
    fn watching(&self, _: &Program, span: Duration) -> Watching {
        Watching { size: Size { span, samples: 1, ..Size::PAIR }, takes_several: true }
    }

    fn invoke(&self, program: &Program, order: &Order<'_>) -> Invocation {
        let samples = if order.purpose == Purpose::Snapshot { 1 } else { order.size.samples };
        let seconds = (order.size.span / samples).as_secs_f64();
        let time = match order.size.iterations {
            _ if program.is_old => (seconds / OVERSHOOT).to_string(),
            Some(count) => format!("{count}x"),
            None => format!("{seconds}s"),
        };
        let output = order.scratch.join("output.json");
        let args = vec![
            format!("--benchmark_filter={}", iron_shell::any_of(order.cases.iter().copied())),
            format!("--benchmark_min_time={time}"),
            format!("--benchmark_repetitions={samples}"),
            format!("--benchmark_out={}", text(&output)),
            "--benchmark_out_format=json".to_owned(),
        ];
        let env = program.has_sliced_clock.then(|| preload::variables(Clock::Wall, order.seed));
        Invocation { args, env: env.into_iter().flatten().collect(), output: Some(output) }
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
        case.split('/').any(|part| OWN_CLOCKS.contains(&part))
    }

    fn wants_wall_clock(&self, case: &str) -> bool {
        let is_threaded = |part: &str| part.strip_prefix("threads:").is_some_and(|n| n != "1");
        case.split('/').any(|part| part == "real_time" || is_threaded(part))
    }

    /// It reads its own CPU clock wherever it reads the other, so no read costs more for iron.
    fn untimed_clock_reads(&self, _: &[Benchmark]) -> u64 {
        u64::MAX
    }

    /// `SkipWithMessage` came with 1.8, and code that must build with older releases lacks it too.
    fn skips_by_error(&self) -> bool {
        true
    }

    fn profiling(&self) -> Option<Profiling> {
        Some(Profiling {
            frames: FRAMES,
            callgrind_arguments: (TIMED_LOOP, &[]),
            repeats_setup: true,
            ..Profiling::default()
        })
    }

    fn keep_timed(&self, samples: &mut Vec<Sample>, run: &ProfiledRun<'_>) -> Option<f64> {
        let (iterations, seconds) = last_loop(run.output?)?;
        let end = FRAMES.end_of_benchmark(samples);
        let window = seconds.filter(|_| have_times(samples)).map(|seconds| (end - seconds, end));
        keep_within(samples, window);
        Some(iterations)
    }
}

/// The iterations of the last timed loop, and how long it lasted if that can be told.
fn last_loop(file: &Path) -> Option<(f64, Option<f64>)> {
    let results: Value = serde_json::from_slice(&fs::read(file).ok()?).ok()?;
    let row = results["benchmarks"].as_array()?.iter().rfind(|r| r["run_type"] != "aggregate")?;
    let iterations = row["iterations"].as_f64()?;
    let seconds = iron_envelope::unit::factor(row["time_unit"].as_str()?, "s")?;
    let is_manual = row["name"].as_str()?.contains("manual_time");
    Some((iterations, (!is_manual).then_some(row["real_time"].as_f64()? * seconds * iterations)))
}
