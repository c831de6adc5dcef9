//! Chooses a profiler, and takes one profile of one side with it.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::time::Duration;

use iron_envelope::Failure;
use iron_verdict::{Cost, Stacks};

use super::inlining::Symbols;
use super::{callgrind, cprofile, dhat, perf, pprof};
use crate::run::command::{Run, windows_file};
use crate::tools::Tools;
use iron_harness::{ProfiledRun, Profiling, Sample};
use iron_process::Launch;
use iron_process::RunFault;
use iron_process::Untimed;
use iron_process::activity;

/// About how many times slower a program runs under a profiler that counts, at worst.
const COUNTING_SLOWDOWN: u32 = 100;

/// The time between two of V8's samples, which vitest's plugin sets.
const V8_PERIOD_NANOS: f64 = 250_000.0;

pub(crate) const NO_PROFILER: &str = "no profiler works here; install valgrind, or on Linux install \
                                      perf (linux-perf) and set kernel.perf_event_paranoid to 2 or less";

const UNCOUNTED: &str =
    "it ran no iteration, or it holds several benchmarks that a profile would mix";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Profiler {
    /// With the nanoseconds between two samples.
    Perf(u32),
    Callgrind,
    Pprof,
    CProfile,
    V8,
    PprofBytes,
    PprofAllocations,
    Dhat,
    Tracemalloc,
}

impl Profiler {
    /// The best one that works here for compiled code, found by trying each on a trivial command.
    pub(crate) fn for_compiled_code(untimed: &mut Untimed<'_>, scratch: &Path) -> Option<Self> {
        let file = scratch.join("probe").to_string_lossy().into_owned();
        let record = perf::record(&file, perf::SHORTEST_PERIOD_NANOS);
        if untimed.run(record.iter().map(String::as_str).chain(["true"]), &[]).failure().is_none() {
            return Some(Self::Perf(perf::SHORTEST_PERIOD_NANOS));
        }
        untimed.run(["valgrind", "--version"], &[]).failure().is_none().then_some(Self::Callgrind)
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Perf(_) => "perf",
            Self::Callgrind => "callgrind",
            Self::Pprof | Self::PprofBytes | Self::PprofAllocations => "pprof",
            Self::CProfile => "cProfile",
            Self::V8 => "V8",
            Self::Dhat => "DHAT",
            Self::Tracemalloc => "tracemalloc",
        }
    }

    pub(crate) fn unit(self) -> &'static str {
        match self {
            Self::Perf(_) | Self::Pprof | Self::CProfile | Self::V8 => "ns",
            Self::Callgrind => "instructions",
            Self::PprofBytes | Self::Dhat | Self::Tracemalloc => "B",
            Self::PprofAllocations => "allocations",
        }
    }

    pub(crate) fn cost(self) -> Cost {
        match self {
            Self::PprofBytes | Self::PprofAllocations => Cost::Allocated,
            Self::Dhat | Self::Tracemalloc => Cost::PeakHeap,
            _ => Cost::Cpu,
        }
    }

    /// Whether its figures are times, which the machine and the layout can move.
    pub(crate) fn is_timed(self) -> bool {
        self.unit() == "ns"
    }

    /// How long a harness runs for one profile. The fewer samples a second, the longer.
    pub(crate) fn span(self) -> Duration {
        Duration::from_millis(match self {
            Self::Perf(_) | Self::CProfile | Self::V8 => 250,
            Self::Pprof => 1000,
            _ => 20,
        })
    }

    /// The same profiler, for runs that take about this many nanoseconds.
    pub(crate) fn for_runs_of(self, nanos: f64) -> Self {
        if let Self::Perf(_) = self { Self::Perf(perf::period_for(nanos)) } else { self }
    }

    /// The cost that one sample stands for.
    fn period(self) -> f64 {
        match self {
            Self::Perf(period) => period.into(),
            Self::Pprof => pprof::PERIOD_NANOS.into(),
            Self::V8 => V8_PERIOD_NANOS,
            _ => 0.0,
        }
    }
}

/// One profile of one side. Its costs are for one iteration.
pub(crate) struct Profile {
    pub stacks: Stacks,
    /// The cost that one sample stands for.
    pub resolution: f64,
}

impl Run<'_> {
    /// `python_script` is the path of the script that drives cProfile.
    pub(crate) fn profile(
        &self,
        profiler: Profiler,
        python_script: &str,
        tools: &mut Tools,
    ) -> Result<Profile, RunFault> {
        let unread =
            || RunFault::new(Failure::NoResult, format!("{} left no profile", profiler.name()));
        let folder = tempfile::tempdir_in(tools.scratch.path()).map_err(|_| unread())?;
        let file = folder.path().join("profile").to_string_lossy().into_owned();
        let (destination, outcome) = self.staged(tools, |tools| {
            let (mut launch, destination) =
                self.timed_launch(&self.workload.command, tools.scratch.path())?;
            self.wrap(&mut launch, profiler, python_script, folder.path(), &file);
            self.rendezvous.iter().for_each(|other| other.meet());
            let outcome = tools.launcher.run(&launch, &|| self.plan.is_stopped());
            self.rendezvous.iter().for_each(|other| other.meet());
            RunFault::of(&outcome, &format!("under {}, the command", profiler.name()))?;
            Ok((destination, outcome))
        })?;

        let (launcher, timeout) = (&mut tools.launcher, Some(self.workload.timeout));
        let mut untimed = Untimed { launcher, stop: &self.plan.stop, place: self.place, timeout };
        let mut print = |words: &mut dyn Iterator<Item = &str>| {
            // perf would otherwise ask a server for the symbols of each library.
            let outcome = untimed.run(words, &[("DEBUGINFOD_URLS", OsString::new())]);
            RunFault::of(&outcome, "reading the profile")?;
            Ok(String::from_utf8_lossy(outcome.stdout.bytes()).into_owned())
        };
        let harness = self.workload.harness();
        let (mut samples, mut iterations) = match profiler {
            Profiler::Perf(period) => {
                let text = print(&mut perf::script(&file))?;
                (perf::parse(&text, period, &mut Symbols::default()), 1.0)
            }
            Profiler::Pprof => (pprof::parse(&print(&mut pprof::traces(&file).into_iter())?), 1.0),
            Profiler::Callgrind => (read_callgrind(folder.path(), harness.is_some()), 1.0),
            Profiler::CProfile | Profiler::Tracemalloc | Profiler::V8 => {
                fs::read(&file).ok().and_then(|bytes| cprofile::parse(&bytes)).ok_or_else(unread)?
            }
            Profiler::PprofBytes | Profiler::PprofAllocations => {
                let words = pprof::heap_traces(&file, profiler == Profiler::PprofBytes);
                let mut samples = pprof::parse(&print(&mut words.into_iter())?);
                samples.retain(|sample| self.profiling().frames.is_in_benchmark(sample));
                (samples, 1.0)
            }
            Profiler::Dhat => (read_dhat(folder.path()).ok_or_else(unread)?, 1.0),
        };
        if let Some((harness, run)) = harness.zip(self.harness.as_ref()) {
            let windows = activity::read_windows(&windows_file(tools.scratch.path()));
            let window = windows.last().map(activity::Window::seconds);
            let (output, printed) = (destination.path(), outcome.stdout.bytes());
            let run = ProfiledRun { size: run.order.size, output, printed, window };
            let uncounted = || RunFault::new(Failure::NoResult, UNCOUNTED);
            iterations *= harness
                .keep_timed(&mut samples, &run)
                .filter(|&count| count > 0.0)
                .ok_or_else(uncounted)?;
        } else if let Some(reader) = self.workload.reader.as_ref().filter(|_| profiler.is_timed()) {
            // Such a command runs for a fixed time, so a loss shows only as fewer iterations.
            let rows = self.harness_rows(reader, &destination, &outcome).unwrap_or_default();
            let whole: f64 = samples.iter().map(|sample| sample.cost).sum();
            iterations = nanos_per_iteration(&rows).map_or(1.0, |each| whole / each);
        }
        let stacks = self.profiling().frames.fold(samples, iterations);
        let resolution = if stacks.is_empty() { 0.0 } else { profiler.period() / iterations };
        Ok(Profile { stacks, resolution })
    }

    fn profiling(&self) -> Profiling {
        self.workload.harness().and_then(|harness| harness.profiling()).unwrap_or_default()
    }

    /// Has a launch write its profile to `file`, or to several files in `folder`.
    fn wrap(
        &self,
        launch: &mut Launch<'_>,
        profiler: Profiler,
        python_script: &str,
        folder: &Path,
        file: &str,
    ) {
        let (harness, words) = (self.workload.harness(), &mut launch.words);
        launch.keeps[0] = self.workload.reader.is_some();
        if !profiler.is_timed() {
            launch.timeout = launch.timeout.map(|time| time.saturating_mul(COUNTING_SLOWDOWN));
        }
        match profiler {
            Profiler::Perf(period) => drop(words.splice(..0, perf::record(file, period))),
            Profiler::Callgrind => {
                let (before, after) = self.profiling().callgrind_arguments;
                let record = callgrind::record(&folder.to_string_lossy()).into_iter();
                words.splice(..0, record.chain(before.iter().map(|&word| word.into())));
                words.extend(after.iter().map(|&word| word.into()));
            }
            Profiler::Dhat => drop(words.splice(..0, dhat::record(&folder.to_string_lossy()))),
            Profiler::PprofBytes | Profiler::PprofAllocations => {
                words.extend([format!("-test.memprofile={file}"), "-test.memprofilerate=1".into()]);
            }
            Profiler::V8 => launch.extra_env.push(("IRON_PROFILE", file.into())),
            Profiler::Pprof => words.push(format!("-test.cpuprofile={file}")),
            Profiler::CProfile | Profiler::Tracemalloc => {
                match cprofile::script_position(words).filter(|_| harness.is_none()) {
                    Some(at) => words.insert(at, python_script.to_owned()),
                    None => words.extend(
                        ["-p", cprofile::MODULE, "--benchmark-max-time=0.001"].map(String::from),
                    ),
                }
                let seconds = profiler.span().as_secs_f64().to_string();
                launch.extra_env.push(("IRON_PROFILE", file.into()));
                launch.extra_env.push(("IRON_PROFILE_SECONDS", seconds.into()));
                launch.extra_env.push(("IRON_PROFILER", profiler.name().into()));
            }
        }
    }
}

/// A process leaves the file `PID`, and `PID.N` for each time that it was told to write its counts.
/// The last of those is a harness's timed loop.
fn read_callgrind(folder: &Path, is_harness: bool) -> Vec<Sample> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten();
    let files: Vec<_> = files.map(|file| file.path()).collect();
    let part = |file: &Path| file.extension()?.to_str()?.parse::<u32>().ok();
    let last = files.iter().filter_map(|file| part(file)).max().filter(|_| is_harness);
    let wanted = files.iter().filter(|file| last.is_none() || part(file) == last);
    let texts = wanted.filter_map(|file| fs::read(file).ok());
    texts.flat_map(|text| callgrind::parse(&String::from_utf8_lossy(&text))).collect()
}

/// The profile of the process with the largest heap, since `max_rss` is that of one process too.
fn read_dhat(folder: &Path) -> Option<Vec<Sample>> {
    let files = fs::read_dir(folder).ok()?.flatten();
    let profiles = files.filter_map(|file| dhat::parse(&fs::read(file.path()).ok()?));
    profiles.max_by_key(|samples| samples.iter().map(|sample| sample.cost).sum::<f64>() as u64)
}

/// The first time that the only row reports.
fn nanos_per_iteration(rows: &[iron_envelope::Benchmark]) -> Option<f64> {
    let [row] = rows else { return None };
    let nanos = row.metrics.iter().find_map(|metric| {
        let unit = metric.unit.as_deref()?.trim_end_matches("/op").trim_end_matches("/iter");
        Some(metric.centre()? * iron_envelope::unit::factor(unit, "ns")?)
    });
    nanos.filter(|&nanos| nanos > 0.0)
}
