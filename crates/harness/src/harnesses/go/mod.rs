//! The benchmarks of one Go package.

mod links;
mod overlay;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use iron_envelope::{Benchmark, Clock, Metric, unit};
use iron_verdict::Patterns;

use self::links::links;
use self::overlay::with_overlay;
use crate::build_job::BuildJob;
use crate::found::FoundBench;
use crate::interface::{Harness, Traits, rows_in};
use crate::lister::Lister;
use crate::order::{Invocation, Order, Purpose};
use crate::profiled::{
    HarnessFrames, OwnProfiler, ProfiledRun, Profiling, Sample, have_times, keep_within,
};
use crate::program::{Program, text};
use crate::shared::search::{files, slashed};
use crate::size::{SPAN, Size, Trial, Watching};
use iron_process::Error;
use iron_process::RunFault;
use iron_process::activity::{self, Scope};

const PREFIX: &str = "Benchmark";
const NO_TESTS: &str = "-test.run=^$";

/// One process lists this many functions at most, which keeps its pattern within the limit on an argument.
const MOST_LISTED: usize = 500;

/// What `clock.go` prints for each sibling that it runs.
const SIBLING_MARK: &str = "iron: ran a sibling";

/// No more of a case's siblings are run once they have taken this long. Pairs allow twice as much,
/// so that chance cannot leave out one that the trial had.
const MOST_SIBLING_TIME: Duration = Duration::from_millis(250);

/// A case needs its siblings if it is this many times faster or slower without them.
const SIBLING_EFFECT: f64 = 1.3;

/// Stopping the timer stops the world, and a run may last this many spans for that.
const MOST_SPANS: f64 = 10.0;

const FRAMES: HarnessFrames = HarnessFrames {
    callers: &["testing.(*B).runN"],
    others: &["testing.", "runtime.goexit", "runtime/pprof."],
    inlines_benchmark: false,
};

pub(super) struct Go;

impl Harness for Go {
    fn traits(&self) -> Traits {
        Traits {
            key: "go",
            title: "Go",
            scope: Scope::Process,
            runs_batches: false,
            pins_itself: false,
            skips_in_silence: false,
            has_growing_samples: false,
            is_compiled: true,
            is_python: false,
        }
    }

    fn find(&self, root: &Path) -> Result<Vec<FoundBench>, Error> {
        let is_in_module = |folder: &&Path| {
            folder.ancestors().any(|above| root.join(above).join("go.mod").exists())
        };
        let mut packages: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for (path, source) in files(root, |name| name.ends_with("_test.go")) {
            let has_benchmark = source.lines().any(|line| line.starts_with("func Benchmark"));
            if let Some(folder) = path.parent().filter(|_| has_benchmark).filter(is_in_module) {
                packages.entry(slashed(folder)).or_default().extend(benchmark_tag(&source));
            }
        }
        let table = |(cwd, tags): (String, BTreeSet<String>)| {
            let name = if cwd.is_empty() { "go".to_owned() } else { cwd.clone() };
            let tags =
                (!tags.is_empty()).then(|| format!("-tags={}", Vec::from_iter(tags).join(",")));
            FoundBench { name, cwd, build_args: Vec::from_iter(tags), ..FoundBench::default() }
        };
        Ok(packages.into_iter().map(table).collect())
    }

    fn may_have(&self, folder: &Path, filter: &Patterns) -> bool {
        let mut functions = Vec::new();
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let is_test = entry.file_name().to_string_lossy().ends_with("_test.go");
            let bytes = is_test.then(|| fs::read(entry.path()).ok()).flatten().unwrap_or_default();
            let source = iron_readers::plain::text(&bytes);
            let names = source
                .lines()
                .filter_map(|line| line.trim_start().strip_prefix("func ")?.split('(').next());
            functions.extend(names.filter(|name| name.starts_with("Benchmark")).map(String::from));
        }
        // Its `build` may write the benchmarks.
        functions.is_empty() || !filter.parents_to_search(&functions, "Benchmark").is_empty()
    }

    fn build(&self, job: &mut BuildJob<'_>) -> Result<Option<Program>, Error> {
        let package = job.target.unwrap_or(".");
        let form = if job.is_live { "live" } else { "test" };
        let file = job.build_dir.join(format!("{}.{form}", job.file_stem()));
        let plain: Vec<String> = ["go", "test", "-c", "-vet=off"].map(String::from).into();
        let plain = [&plain, job.build_args].concat();
        let compile = |job: &mut BuildJob<'_>, words: &[String]| {
            // A package with no tests gives no file, and an old one must not stand in for it.
            _ = fs::remove_file(&file);
            let output = text(&file);
            job.untimed.require(words.iter().map(String::as_str).chain(["-o", &output, package]))
        };
        let timed = cfg!(target_os = "linux").then(|| with_overlay(job, &plain));
        let timed = timed.transpose()?.flatten().filter(|words| compile(job, words).is_ok());
        if timed.is_none() {
            compile(job, &plain)?;
        }
        let has_cpu_clock = job.is_live && timed.is_some();
        let mut program = Program {
            has_cpu_clock,
            has_worker: has_cpu_clock,
            has_sliced_clock: has_cpu_clock,
            is_old: timed.is_none(),
            ..Program::at(&file)
        };
        // `go test` puts its own toolchain first, for a benchmark that runs `go`.
        let root = job.untimed.require(["go", "env", "GOROOT"])?;
        let root = PathBuf::from(iron_readers::plain::text(root.stdout.bytes()).trim());
        program.search_first("PATH", vec![root.join("bin")], &job.untimed);
        if job.wants_layouts {
            program.links = links(job, &timed.unwrap_or(plain), package);
        }
        Ok(file.exists().then_some(program))
    }

    fn equip(&self, program: &mut Program, job: &mut BuildJob<'_>) -> Result<(), Error> {
        let threads = job.untimed.variable("GOMAXPROCS").and_then(|n| n.to_str()?.parse().ok());
        program.names_its_cores = threads.unwrap_or_else(activity::core_count) > 1;
        Ok(())
    }

    /// Only a run shows the benchmarks inside a function, so each runs for one iteration.
    fn list(&self, lister: &mut Lister<'_>, filter: &Patterns) -> Result<Vec<String>, RunFault> {
        let mut functions = lister.lines(&["-test.list=^Benchmark"], &[])?;
        functions.retain(|name| name.starts_with(PREFIX));
        let searched = filter.parents_to_search(&functions, PREFIX);
        let (wanted, others): (Vec<&str>, Vec<&str>) = (functions.iter().map(String::as_str))
            .partition(|function| filter.is_empty() || searched.contains(function));
        let inner = wanted.chunks(MOST_LISTED).flat_map(|some| benchmarks_within(lister, some));
        Ok(inner.chain(others.into_iter().map(String::from)).collect())
    }

    fn trial_size(&self, _: &Program) -> Option<Size> {
        Some(Size { span: SPAN / 4, is_trial: true, ..Size::PAIR })
    }

    /// One long sample: Go collects garbage before each, so short ones would hide what it costs.
    fn size(&self, trial: &Trial<'_>) -> Size {
        let has_own_clock = trial.window.is_some_and(|window| window.has_own_clock)
            || trial.rows.iter().flat_map(|row| &row.metrics).any(is_own_timing);
        let Size { iterations: earlier, skips_siblings, is_trial, .. } = trial.size;
        let startup = trial.window.map(|w| trial.outcome.usage.wall.saturating_sub(w.length()));
        let span = SPAN.max(startup.unwrap_or_default() / 2);
        let timed = trial.window.map_or(1.0, |w| w.timed().div_duration_f64(w.length()));
        let count = |span: Duration| {
            let seconds = span.as_secs_f64() * (MOST_SPANS * timed).min(1.0);
            trial.iteration("ns/op").map(|each| ((seconds / each) as u64).max(1))
        };
        let sized = Size { span, iterations: count(span), has_own_clock, ..Size::PAIR };
        let errors = iron_readers::plain::text(trial.outcome.stderr.bytes());
        match earlier {
            // Siblings that may be slow are worth a second trial, without them.
            None if is_trial && errors.contains(SIBLING_MARK) && startup > Some(SPAN / 2) => {
                Size { iterations: count(SPAN), skips_siblings: true, is_trial, ..Size::PAIR }
            }
            None => sized,
            Some(earlier) if is_trial => {
                let effect = count(SPAN).map(|count| count as f64 / earlier as f64);
                match effect.is_some_and(|effect| effect.max(effect.recip()) < SIBLING_EFFECT) {
                    true => Size { skips_siblings, ..sized },
                    false => Size { iterations: Some(earlier), has_own_clock, ..Size::PAIR },
                }
            }
            // Whatever disturbs a run makes it look slower, so the larger count is the truer one.
            Some(_) => Size { iterations: earlier.max(sized.iterations), skips_siblings, ..sized },
        }
    }

    fn watching(&self, _: &Program, span: Duration) -> Watching {
        Watching { size: Size { span, ..Size::PAIR }, takes_several: true }
    }

    fn invoke(&self, program: &Program, order: &Order<'_>) -> Invocation {
        let time = match order.size.iterations {
            Some(count) => format!("{count}x"),
            None => format!("{}us", order.size.span.as_micros()),
        };
        let patterns = order.cases.iter().map(|case| pattern(without_cores(case, program)));
        let mut args = vec![
            NO_TESTS.to_owned(),
            format!("-test.bench={}", Vec::from_iter(patterns).join("|")),
            format!("-test.benchtime={time}"),
            "-test.benchmem".to_owned(),
        ];
        let mut env = Vec::new();
        if order.clock == Clock::Cpu {
            env.push(("IRON_CLOCK", "cpu".into()));
        }
        let siblings = match order.size.iterations {
            _ if order.size.skips_siblings => Duration::ZERO,
            Some(_) => MOST_SIBLING_TIME * 2,
            None => MOST_SIBLING_TIME,
        };
        args.extend(
            (!program.is_old).then(|| format!("-test.ironsiblings={}", siblings.as_nanos())),
        );
        // The collector's own threads must not make a benchmark look parallel. Trials share the
        // probe's worker.
        if order.purpose == Purpose::Probe || order.is_worker && order.size.is_trial {
            env.extend([("GOGC", "off".into()), ("GOMEMLIMIT", "1GiB".into())]);
            env.push(("IRON_PROBE", "1".into()));
        }
        Invocation { args, env, output: None }
    }

    /// On one core Go adds no `-8` to a name, but a row must keep the name that baselines have.
    fn correct(&self, program: &Program, order: &Order<'_>, rows: &mut Vec<Benchmark>) {
        let &[case] = order.cases else { return };
        // With `-test.cpu` among the user's arguments, one run has a row for each count.
        if rows.iter().any(|row| row.name == case) {
            rows.retain(|row| row.name == case || row.has_failed());
        } else if let [row] = &mut rows[..]
            && row.name == without_cores(case, program)
        {
            row.name = case.to_owned();
        }
    }

    fn profiling(&self) -> Option<Profiling> {
        Some(Profiling {
            frames: FRAMES,
            own_profiler: Some(OwnProfiler::Pprof),
            ..Profiling::default()
        })
    }

    fn keep_timed(&self, samples: &mut Vec<Sample>, run: &ProfiledRun<'_>) -> Option<f64> {
        let (asked, window) = (run.size.iterations?, run.window.filter(|_| have_times(samples)));
        keep_within(samples, window);
        // Go runs one iteration by itself before it runs as many as it is asked for.
        Some((asked + u64::from(window.is_none() && asked > 1)) as f64)
    }
}

/// Whether a figure is a time or a rate that the benchmark itself reported, and so may have timed.
fn is_own_timing(metric: &Metric) -> bool {
    let is_time = |part: &str| part == "sec" || unit::factor(part, "s").is_some();
    !["ns/op", "MB/s"].contains(&&*metric.name) && metric.name.split(['/', '-', '_']).any(is_time)
}

/// The build tag by which a file keeps its benchmarks out of ordinary test runs.
fn benchmark_tag(source: &str) -> Option<String> {
    let constraint = source.lines().find_map(|line| line.strip_prefix("//go:build "))?;
    let is_wanted =
        |tag: &&str| !tag.starts_with('!') && (tag.contains("bench") || tag.contains("perf"));
    constraint.split([' ', '(', ')', '&', '|']).find(is_wanted).map(String::from)
}

/// The name that Go's filter knows, which lacks the count of cores that its reports add.
fn without_cores<'a>(case: &'a str, program: &Program) -> &'a str {
    let split = case.rsplit_once('-').filter(|_| program.names_its_cores);
    split.filter(|(_, cores)| cores.parse::<u32>().is_ok()).map_or(case, |(name, _)| name)
}

/// Go matches each part of a name by a pattern of its own.
fn pattern(case: &str) -> String {
    let parts = case.split('/').map(|part| iron_shell::any_of([part].into_iter()));
    parts.collect::<Vec<_>>().join("/")
}

/// A function that fails stands for itself, so that it is run as a whole and reports its own failure.
fn benchmarks_within(lister: &mut Lister<'_>, functions: &[&str]) -> Vec<String> {
    let selection = format!("-test.bench={}", iron_shell::any_of(functions.iter().copied()));
    let outcome = lister.run(&[NO_TESTS, &selection, "-test.benchtime=1x"], &[]);
    let rows = rows_in(outcome.stdout.bytes(), &Go).filter(|_| outcome.failure().is_none());
    match (rows, functions) {
        (Some(rows), _) => {
            rows.into_iter().filter(|row| !row.unimplemented).map(|row| row.name).collect()
        }
        (None, [function]) => vec![(*function).to_owned()],
        (None, _) => {
            let halves = functions.chunks(functions.len().div_ceil(2));
            halves.flat_map(|half| benchmarks_within(lister, half)).collect()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_part_of_a_name_is_matched_exactly() {
        assert_eq!(pattern("BenchmarkSort/n=1.5/a+b"), r"^(BenchmarkSort)$/^(n=1\.5)$/^(a\+b)$");
    }

    #[test]
    fn only_a_reported_time_or_rate_is_taken_for_a_clock_of_its_own() {
        let is_own = |name: &&str| is_own_timing(&Metric::from_value(*name, 1.0));
        assert!(["ns/item", "p99-ms", "ops/s", "rows/sec"].iter().all(is_own));
        assert!(!["ns/op", "MB/s", "B/op", "allocs/op", "compares/op"].iter().any(is_own));
    }
}
