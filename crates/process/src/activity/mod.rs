//! Tells whether a run kept exactly one core busy, which is when a CPU clock misses nothing.
//!
//! It samples the states of the run's threads. A thread that only waits for its turn on a core
//! counts as busy, so the answer is the same on a loaded machine as on an idle one.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod portable;

use std::collections::{HashMap, HashSet};
use std::fs;
use std::ops::{AddAssign, Range};
use std::path::Path;
use std::time::Duration;

#[cfg(target_os = "linux")]
pub(crate) use linux::raise_priority;
#[cfg(target_os = "linux")]
pub use linux::{Cores, Family, Sampler, TreeClock, core_count, free_memory, now};
#[cfg(not(target_os = "linux"))]
pub(crate) use portable::raise_priority;
#[cfg(not(target_os = "linux"))]
pub use portable::{Cores, Family, Sampler, TreeClock, core_count, free_memory, now};
use serde::Deserialize;

/// Threads that between them use less than this share of the CPU time only keep house, as a
/// runtime's monitor does.
const HOUSEKEEPING: f64 = 0.05;

/// Whose work a CPU clock counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    MainThread,
    Process,
    /// The process and all that it starts.
    Tree,
}

/// When a harness was timing, as it reported. The times are nanoseconds of the monotonic clock.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Window {
    pub pid: Option<u32>,
    start: u64,
    end: u64,
    /// For how long the timer ran, where a benchmark can stop it.
    timed: Option<u64>,
    /// The benchmark's figures come from a clock of its own.
    pub has_own_clock: bool,
    /// The program waited for some time to pass, which by a CPU clock it never would.
    pub waits_for_time: bool,
    /// How often the harness and the benchmark read the clock.
    pub clock_reads: u64,
    /// The CPU time of the threads that worked beside the benchmark's own, where the harness can tell.
    helped: Option<u64>,
    /// The CPU time of all its threads, where the harness tells `helped`.
    cpu: u64,
    /// The benchmark asked its harness to run it on several cores.
    pub is_parallel: bool,
    /// What the harness printed of its plan for this case.
    pub plan: String,
    /// There is none where the window spans all the cases of the run.
    pub case: Option<String>,
}

impl Window {
    /// A whole run, from times that [`now`] gave.
    pub fn of_run(span: Range<Duration>) -> Self {
        let nanos = |time: Duration| time.as_nanos() as u64;
        Self { start: nanos(span.start), end: nanos(span.end), ..Self::default() }
    }

    /// This window and a later one, as one.
    #[must_use]
    pub fn join(self, later: Self) -> Self {
        Self {
            end: later.end,
            timed: self.timed.zip(later.timed).map(|(one, other)| one + other),
            has_own_clock: self.has_own_clock || later.has_own_clock,
            waits_for_time: self.waits_for_time || later.waits_for_time,
            is_parallel: self.is_parallel || later.is_parallel,
            clock_reads: self.clock_reads + later.clock_reads,
            ..self
        }
    }

    pub fn helped(&self) -> Option<Duration> {
        self.helped.map(Duration::from_nanos)
    }

    pub fn cpu(&self) -> Duration {
        Duration::from_nanos(self.cpu)
    }

    /// Its start and its end, in seconds.
    pub fn seconds(&self) -> (f64, f64) {
        (self.start as f64 / 1e9, self.end as f64 / 1e9)
    }

    pub fn length(&self) -> Duration {
        Duration::from_nanos(self.end.saturating_sub(self.start))
    }

    /// Its length, less the time for which the timer was stopped.
    pub fn timed(&self) -> Duration {
        self.timed.map_or(self.length(), Duration::from_nanos).min(self.length())
    }
}

pub fn read_windows(file: &Path) -> Vec<Window> {
    let bytes = fs::read(file).unwrap_or_default();
    serde_json::Deserializer::from_slice(&bytes).into_iter().map_while(Result::ok).collect()
}

/// What was seen of one run.
#[derive(Debug, Default)]
pub struct Trace {
    samples: Vec<Sample>,
    /// It had a GPU's device open.
    pub uses_gpu: bool,
}

#[derive(Debug)]
struct Sample {
    time: Duration,
    /// The first is the main thread of the process that iron started.
    threads: Vec<Thread>,
}

#[derive(Debug, Clone, Copy)]
struct Thread {
    process: u32,
    id: u32,
    /// It is on a core, or waits for nothing but one.
    is_runnable: bool,
    /// Its CPU time so far.
    used: Duration,
}

/// How many samples of some runs found them in each state.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Activity {
    pub samples: u32,
    /// No thread that the CPU clock counts could run.
    pub waiting: u32,
    /// Several threads could.
    pub parallel: u32,
    /// How many threads could, added up over the samples.
    pub runnable: u32,
    /// How many of the runs were seen waiting at all.
    pub runs_that_waited: u32,
}

impl Activity {
    pub fn share(self, count: u32) -> f64 {
        f64::from(count) / f64::from(self.samples.max(1))
    }
}

impl AddAssign for Activity {
    fn add_assign(&mut self, other: Self) {
        self.samples += other.samples;
        self.waiting += other.waiting;
        self.parallel += other.parallel;
        self.runnable += other.runnable;
        self.runs_that_waited += other.runs_that_waited;
    }
}

impl Trace {
    pub fn activity(&self, window: &Window, scope: Scope) -> Activity {
        let span = Duration::from_nanos(window.start)..Duration::from_nanos(window.end);
        let samples: Vec<&Sample> =
            self.samples.iter().filter(|s| span.contains(&s.time)).collect();
        let housekeepers = housekeepers(&samples);
        let mut activity = Activity::default();
        for Sample { threads, .. } in samples {
            let process = window.pid.unwrap_or(threads[0].process);
            let is_counted = |thread: &Thread| match scope {
                Scope::MainThread => thread.id == process,
                Scope::Process => thread.process == process,
                Scope::Tree => true,
            };
            let runnable = || threads.iter().filter(|thread| thread.is_runnable);
            let workers = runnable().filter(|thread| !housekeepers.contains(&thread.id)).count();
            activity.samples += 1;
            activity.waiting += u32::from(!runnable().any(is_counted));
            activity.parallel += u32::from(workers > 1);
            activity.runnable += workers as u32;
        }
        activity.runs_that_waited = activity.waiting.min(1);
        activity
    }
}

/// A thread that ends early is never one of them, since most of its CPU time may go unseen.
fn housekeepers(samples: &[&Sample]) -> HashSet<u32> {
    let mut at_first: HashMap<u32, Duration> = HashMap::new();
    at_first.extend(samples.first().into_iter().flat_map(|s| &s.threads).map(|t| (t.id, t.used)));
    let used = |thread: &Thread| {
        thread.used.saturating_sub(at_first.get(&thread.id).copied().unwrap_or_default())
    };
    let survivors = samples.last().into_iter().flat_map(|sample| &sample.threads);
    let mut survivors: Vec<(Duration, u32)> = survivors.map(|t| (used(t), t.id)).collect();
    survivors.sort_unstable();
    let limit = survivors.iter().map(|&(used, _)| used).sum::<Duration>().mul_f64(HOUSEKEEPING);
    let mut total = Duration::ZERO;
    let is_within_limit = |&(used, _): &(Duration, u32)| {
        total += used;
        total < limit
    };
    survivors.into_iter().take_while(is_within_limit).map(|(_, id)| id).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One sample a millisecond. Each thread is a process, an id, whether it can run in each sample
    /// (`R`) or not (`S`) or is gone (a space), and the share of its runnable time that it gets.
    fn activity(threads: &[(u32, u32, &str, f64)], scope: Scope) -> (u32, u32) {
        let sample = |at: usize| Sample {
            time: Duration::from_millis(at as u64),
            threads: (threads.iter())
                .filter(|(_, _, states, _)| states.as_bytes()[at] != b' ')
                .map(|&(process, id, states, share)| Thread {
                    process,
                    id,
                    is_runnable: states.as_bytes()[at] == b'R',
                    used: Duration::from_millis(states[..at].matches('R').count() as u64)
                        .mul_f64(share),
                })
                .collect(),
        };
        let trace = Trace { samples: (0..8).map(sample).collect(), uses_gpu: false };
        let found = trace.activity(&Window::of_run(Duration::ZERO..Duration::from_secs(1)), scope);
        (found.waiting, found.parallel)
    }

    #[test]
    fn a_sleep_is_waiting_and_a_second_worker_is_parallel() {
        assert_eq!(activity(&[(1, 1, "RRSSRRSR", 1.0)], Scope::Process), (3, 0));
        let workers = [(1, 1, "RRRRRRRR", 0.4), (1, 2, "SSRRRRSS", 0.4)];
        assert_eq!(activity(&workers, Scope::Process), (0, 4));
    }

    #[test]
    fn a_monitor_that_queues_for_a_core_is_no_worker_but_a_short_thread_is() {
        let monitor = [(1, 1, "RRRRRRRR", 1.0), (1, 2, "RRSRRSRR", 0.01)];
        assert_eq!(activity(&monitor, Scope::Process), (0, 0));
        let short = [(1, 1, "RRRRRRRR", 1.0), (1, 2, " RR     ", 0.0), (1, 3, "    RR  ", 0.0)];
        assert_eq!(activity(&short, Scope::Process), (0, 4));
    }

    #[test]
    fn work_that_the_clock_does_not_count_is_waiting() {
        let helpers = [(1, 1, "RRSSSSRR", 1.0), (1, 2, "SSRRSSSS", 1.0), (3, 3, "    RR  ", 1.0)];
        let waiting =
            [Scope::MainThread, Scope::Process, Scope::Tree].map(|s| activity(&helpers, s).0);
        assert_eq!(waiting, [4, 2, 0]);
    }
}
