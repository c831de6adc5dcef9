//! Finds what keeps a case from being timed by a CPU clock, with both sides on one core.

use std::time::Duration;

use iron_config::Workload;
use iron_process::activity::{Activity, Window};
use iron_schedule::{BySide, Obstacle};
use iron_stats::Estimate;

/// Fewer samples in a state than this may be one chance stall.
const FEWEST_SAMPLES: u32 = 3;

/// Fewer samples than this can miss a state altogether.
const FEWEST_TO_CLEAR: u32 = 12;
/// A case that waits for more than this share of its time is timed by the wall clock.
const MOST_WAITING: f64 = 0.1;

/// So is one whose sides differ by this much in it. Running together halves each side's share, so
/// this finds a sleep of half the default tolerance.
const MOST_WAITING_DIFFERENCE: f64 = 0.005;

/// Or one that has work for several cores in more than this share of its time.
const MOST_PARALLEL: f64 = 0.06;

/// A runtime's own threads may use this much CPU time while the shortest benchmark runs.
const HOUSEKEEPING: Duration = Duration::from_millis(1);

/// In slices, one thread can sleep or wait for a disk while others work, and it goes on waiting while
/// its side is stopped. So the sides may differ by no more than this in how many threads can run.
const MOST_RUNNABLE_DIFFERENCE: f64 = 0.01;

/// The chance with which one look at the pairs may find such a difference in noise.
const FALSE_DIFFERENCE: f64 = 1e-4;

/// Reading a CPU clock is a system call, which takes about this long.
const CLOCK_READ: Duration = Duration::from_nanos(400);

/// A case that would spend more than this share of its time on those is timed by the wall clock.
const MOST_CLOCK_READING: f64 = 0.05;

/// What a benchmark's keys show, before anything is run.
pub(crate) fn in_keys(workload: &Workload) -> Option<Obstacle> {
    let bench = &workload.bench;
    let is_self_timed = workload.reader.is_some() || workload.extractor.reads_timings();
    let obstacles = [
        (bench.serve.is_some(), Obstacle::Key("serve")),
        (bench.reference.is_some(), Obstacle::Key("reference")),
        (bench.cache.is_some(), Obstacle::Key("cache")),
        (bench.valgrind, Obstacle::Key("valgrind")),
        (bench.harness.is_none() && is_self_timed, Obstacle::OwnClock),
    ];
    obstacles.into_iter().find_map(|(is_there, obstacle)| is_there.then_some(obstacle))
}

/// What a probe, which is one run with the machine to itself, shows. `counted` is the activity of the
/// threads that its CPU clock counts, and `activity` is that of all.
pub(crate) fn in_probe(counted: Activity, activity: Activity, window: &Window) -> Option<Obstacle> {
    // What a case does while its timer is stopped must not dilute what it does while that runs.
    let timed = window.timed().div_duration_f64(window.length()).min(1.0);
    let is_often = |count, most| count >= FEWEST_SAMPLES && activity.share(count) > most * timed;
    let reading = CLOCK_READ.as_secs_f64() * window.clock_reads as f64;
    // On a busy machine a runtime's threads queue for a core, and look busy though they do no work.
    let most_help = HOUSEKEEPING + window.cpu().mul_f64(MOST_PARALLEL * timed);
    let is_helped = window.helped().map(|helped| helped > most_help);
    // The sampler may itself have had to queue, and then it cannot clear threads that did work.
    let is_unseen = is_helped == Some(true) && activity.samples < FEWEST_TO_CLEAR;
    let is_seen = is_helped != Some(false) && is_often(activity.parallel, MOST_PARALLEL);
    let obstacles = [
        (window.has_own_clock, Obstacle::OwnClock),
        (window.waits_for_time || is_often(activity.waiting, MOST_WAITING), Obstacle::Waits),
        (window.is_parallel || is_seen || is_unseen, Obstacle::Parallel),
        (is_often(counted.waiting, MOST_WAITING), Obstacle::Parallel),
        (reading > MOST_CLOCK_READING * window.timed().as_secs_f64(), Obstacle::ReadsClock),
    ];
    obstacles.into_iter().find_map(|(is_there, obstacle)| is_there.then_some(obstacle))
}

/// What the pairs of one case have been seen doing. They add up to far more samples than a probe has,
/// and so find a wait that is short or rare, or that only sharing the machine causes.
#[derive(Default)]
pub(crate) struct SeenInPairs {
    sums: BySide<Activity>,
    /// For each pair in slices, the log of the ratio of the sides' runnable threads.
    runnable: Vec<f64>,
}

impl SeenInPairs {
    /// Adds a pair, and gives what all of them now show.
    pub(crate) fn add(&mut self, pair: BySide<Activity>, is_sliced: bool) -> Option<Obstacle> {
        self.sums.iter_mut().zip(pair.iter()).for_each(|(sum, &own)| *sum += own);
        let [old, new] = [pair.baseline, pair.candidate].map(|own| own.share(own.runnable));
        self.runnable.extend(Some((new / old).ln()).filter(|ratio| is_sliced && ratio.is_finite()));
        let differs = self.runnable.len() > FEWEST_SAMPLES as usize && {
            let difference = Estimate::mean(&self.runnable);
            difference.centre.abs() > MOST_RUNNABLE_DIFFERENCE
                && difference.is_significant(FALSE_DIFFERENCE)
        };
        in_sums(&self.sums).or(differs.then_some(Obstacle::Waits))
    }
}

fn in_sums(activity: &BySide<Activity>) -> Option<Obstacle> {
    let waits_more = |one: Activity, other: Activity| {
        let (share, usual) = (one.share(one.waiting), other.share(other.waiting));
        let expected = usual * f64::from(one.samples);
        // Counts of rare events scatter by their square root.
        let is_beyond_chance = f64::from(one.waiting) > expected + 3.0 * (2.0 * expected).sqrt();
        one.runs_that_waited >= FEWEST_SAMPLES
            && (share > MOST_WAITING || is_beyond_chance && share - usual > MOST_WAITING_DIFFERENCE)
    };
    let BySide { baseline, candidate } = *activity;
    (waits_more(baseline, candidate) || waits_more(candidate, baseline)).then_some(Obstacle::Waits)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seen(samples: u32, waiting: u32, runs_that_waited: u32) -> Activity {
        Activity { samples, waiting, parallel: 0, runnable: samples - waiting, runs_that_waited }
    }

    #[test]
    fn the_time_with_a_stopped_timer_hides_neither_clock_reads_nor_a_wait() {
        let obstacle = |waiting, fields: &str| {
            let window = format!(r#"{{"start": 0, "end": 100000000, {fields}}}"#);
            in_probe(
                seen(250, waiting, 1),
                seen(250, waiting, 1),
                &serde_json::from_str(&window).unwrap(),
            )
        };
        assert_eq!(obstacle(10, r#""clock_reads": 5000"#), None);
        assert_eq!(obstacle(10, r#""timed": 10000000"#), Some(Obstacle::Waits));
        let stops_often = r#""clock_reads": 5000, "timed": 10000000"#;
        assert_eq!(obstacle(0, stops_often), Some(Obstacle::ReadsClock));
    }

    #[test]
    fn threads_that_only_queue_for_a_core_are_no_parallel_work() {
        let obstacle = |helped: u64| {
            let window =
                format!(r#"{{"start": 0, "end": 400000000, "cpu": 40000000, "helped": {helped}}}"#);
            let queueing = Activity { parallel: 60, ..seen(100, 0, 0) };
            in_probe(queueing, queueing, &serde_json::from_str(&window).unwrap())
        };
        assert_eq!([1_500_000, 15_000_000].map(obstacle), [None, Some(Obstacle::Parallel)]);
    }

    #[test]
    fn parallel_work_is_known_without_samples() {
        for fields in [r#""is_parallel": true"#, r#""cpu": 5000000, "helped": 4000000"#] {
            let window = format!(r#"{{"start": 0, "end": 40000000, {fields}}}"#);
            let found =
                in_probe(seen(2, 0, 0), seen(2, 0, 0), &serde_json::from_str(&window).unwrap());
            assert_eq!(found, Some(Obstacle::Parallel), "{fields}");
        }
    }

    #[test]
    fn slices_notice_one_thread_that_sleeps_while_another_works() {
        let found = |asleep: u32| {
            let (mut pairs, mut dice) = (SeenInPairs::default(), fastrand::Rng::with_seed(1));
            let mut run =
                |asleep| Activity { runnable: 200 - asleep - dice.u32(..4), ..seen(100, 0, 0) };
            (0..14)
                .find_map(|_| pairs.add(BySide { baseline: run(0), candidate: run(asleep) }, true))
        };
        assert_eq!([0, 6].map(found), [None, Some(Obstacle::Waits)]);
    }

    #[test]
    fn pairs_show_a_short_wait_on_either_side_but_not_one_stall() {
        let obstacle = |baseline, candidate| in_sums(&BySide { baseline, candidate });
        assert_eq!(obstacle(seen(600, 0, 0), seen(600, 6, 5)), Some(Obstacle::Waits));
        assert_eq!(obstacle(seen(600, 6, 5), seen(600, 0, 0)), Some(Obstacle::Waits));
        assert_eq!(obstacle(seen(600, 0, 0), seen(600, 40, 1)), None);
        assert_eq!(obstacle(seen(600, 10, 8), seen(600, 15, 9)), None);
        assert_eq!(obstacle(seen(600, 90, 9), seen(600, 90, 9)), Some(Obstacle::Waits));
    }
}
