//! Which clock and mode a case can be timed in without hiding a loss.
//!
//! The quietest way is both sides together on one core, by a CPU clock. That clock is blind to
//! waiting, and one core is blind to parallel work, so each case has to show that it does neither.

use std::fmt;
use std::time::Duration;

use iron_envelope::{Clock, Mode};
use iron_schedule::BySide;

use crate::activity::{Activity, Window};
use crate::harness::Size;
use crate::workload::Workload;

/// Fewer samples in a state than this may be one chance stall.
const FEWEST_SAMPLES: u32 = 3;

/// A case that waits for more than this share of its time is timed by the wall clock.
const MOST_WAITING: f64 = 0.1;

/// So is one whose sides differ by this much in it. Running together halves each side's share, so
/// this finds a sleep of half the default tolerance.
const MOST_WAITING_DIFFERENCE: f64 = 0.005;

/// Or one that has work for several cores in more than this share of its time.
const MOST_PARALLEL: f64 = 0.06;

/// Reading a CPU clock is a system call, which takes about this long.
const CLOCK_READ: Duration = Duration::from_nanos(400);

/// A case that would spend more than this share of its time on those is timed by the wall clock.
const MOST_CLOCK_READING: f64 = 0.05;

/// How one case is timed.
#[derive(Debug, Clone, Copy)]
pub(super) struct Way {
    pub size: Size,
    pub clock: Clock,
    pub mode: Mode,
    /// What keeps it from the quietest way, where that was wanted.
    pub obstacle: Option<Obstacle>,
    /// How many pairs it has had in this way.
    pub pairs: usize,
    /// What its pairs have been seen doing.
    pub activity: BySide<Activity>,
}

impl Way {
    pub(super) fn new(size: Size, clock: Clock, mode: Mode) -> Self {
        Self { size, clock, mode, obstacle: None, pairs: 0, activity: BySide::default() }
    }

    /// The way that is left, with no pair yet. `has_cpu_clock` is whether the sides may keep a
    /// CPU clock while they take turns.
    pub(super) fn around(self, obstacle: Obstacle, has_cpu_clock: bool) -> Self {
        let only_forbids_sharing = matches!(obstacle, Obstacle::Memory | Obstacle::Clash);
        let clock = if only_forbids_sharing && has_cpu_clock { self.clock } else { Clock::Wall };
        Self { obstacle: Some(obstacle), ..Self::new(self.size, clock, Mode::Turns) }
    }
}

/// Why the sides of a case take turns.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Obstacle {
    Waits,
    Parallel,
    Gpu,
    OwnClock,
    ReadsClock,
    NoCpuClock,
    /// It has this key in `iron.toml`.
    Key(&'static str),
    System,
    Memory,
    Clash,
    FailedCheck,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the sides took turns, because ")?;
        f.write_str(match self {
            Self::Waits => "it waits, and only the wall clock sees that",
            Self::Parallel => "it uses several cores",
            Self::Gpu => "it uses a GPU",
            Self::OwnClock => "it times itself by a clock of its own",
            Self::ReadsClock => "it reads the clock too often for a CPU clock to be cheap",
            Self::NoCpuClock => "iron could not give this harness a CPU clock",
            Self::Key(key) => return write!(f, "`{key}` needs the machine to itself"),
            Self::System => "iron can run them together only on Linux, with /proc",
            Self::Memory => "the free memory may not hold both",
            Self::Clash => {
                "a run failed while both were running, as two that want one port or file do"
            }
            Self::FailedCheck => "a run failed while iron was checking how it uses the machine",
        })
    }
}

impl Obstacle {
    /// What a benchmark's keys show, before anything is run.
    pub(super) fn in_keys(workload: &Workload) -> Option<Self> {
        let bench = &workload.bench;
        let is_self_timed = workload.reader.is_some() || workload.extractor.reads_timings();
        let obstacles = [
            (bench.serve.is_some(), Self::Key("serve")),
            (bench.reference.is_some(), Self::Key("reference")),
            (bench.cache.is_some(), Self::Key("cache")),
            (bench.valgrind, Self::Key("valgrind")),
            (bench.harness.is_none() && is_self_timed, Self::OwnClock),
        ];
        obstacles.into_iter().find_map(|(is_there, obstacle)| is_there.then_some(obstacle))
    }

    /// What one run with the machine to itself shows.
    pub(super) fn in_check(activity: Activity, window: &Window) -> Option<Self> {
        let is_often = |count, most| count >= FEWEST_SAMPLES && activity.share(count) > most;
        let reading = CLOCK_READ.as_secs_f64() * window.clock_reads as f64;
        let obstacles = [
            (is_often(activity.waiting, MOST_WAITING), Self::Waits),
            (is_often(activity.parallel, MOST_PARALLEL), Self::Parallel),
            (reading > MOST_CLOCK_READING * window.length().as_secs_f64(), Self::ReadsClock),
        ];
        obstacles.into_iter().find_map(|(is_there, obstacle)| is_there.then_some(obstacle))
    }

    /// What all the pairs so far show. They add up to far more samples than a check has, and so
    /// find a wait that is short or rare, or that only sharing the machine causes.
    pub(super) fn in_pairs(activity: &BySide<Activity>) -> Option<Self> {
        let waits_more = |one: Activity, other: Activity| {
            let (share, usual) = (one.share(one.waiting), other.share(other.waiting));
            let expected = usual * f64::from(one.samples);
            // Counts of rare events scatter by their square root.
            let is_beyond_chance =
                f64::from(one.waiting) > expected + 3.0 * (2.0 * expected).sqrt();
            one.runs_that_waited >= FEWEST_SAMPLES
                && (share > MOST_WAITING
                    || is_beyond_chance && share - usual > MOST_WAITING_DIFFERENCE)
        };
        let BySide { baseline, candidate } = *activity;
        (waits_more(baseline, candidate) || waits_more(candidate, baseline)).then_some(Self::Waits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seen(samples: u32, waiting: u32, runs_that_waited: u32) -> Activity {
        Activity { samples, waiting, parallel: 0, runs_that_waited }
    }

    #[test]
    fn pairs_show_a_short_wait_on_either_side_but_not_one_stall() {
        let obstacle = |baseline, candidate| Obstacle::in_pairs(&BySide { baseline, candidate });
        assert_eq!(obstacle(seen(600, 0, 0), seen(600, 6, 5)), Some(Obstacle::Waits));
        assert_eq!(obstacle(seen(600, 6, 5), seen(600, 0, 0)), Some(Obstacle::Waits));
        assert_eq!(obstacle(seen(600, 0, 0), seen(600, 40, 1)), None);
        assert_eq!(obstacle(seen(600, 10, 8), seen(600, 15, 9)), None);
        assert_eq!(obstacle(seen(600, 90, 9), seen(600, 90, 9)), Some(Obstacle::Waits));
    }

    #[test]
    fn only_a_clash_or_a_lack_of_memory_leaves_the_cpu_clock() {
        let quiet = Way::new(Size::PAIR, Clock::Cpu, Mode::Together);
        for (obstacle, clock) in [
            (Obstacle::Clash, Clock::Cpu),
            (Obstacle::Memory, Clock::Cpu),
            (Obstacle::Waits, Clock::Wall),
            (Obstacle::Parallel, Clock::Wall),
        ] {
            let way = quiet.around(obstacle, true);
            assert_eq!((way.clock, way.mode), (clock, Mode::Turns));
        }
    }
}
