//! Finds what keeps a case from being timed by a CPU clock, with both sides on one core.

use std::time::Duration;

use iron_config::Workload;
use iron_process::activity::{Activity, Window};
use iron_schedule::{BySide, Obstacle};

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

/// What a probe, which is one run with the machine to itself, shows.
pub(crate) fn in_probe(activity: Activity, window: &Window) -> Option<Obstacle> {
    // What a case does while its timer is stopped must not dilute what it does while that runs.
    let timed = window.timed().div_duration_f64(window.length()).min(1.0);
    let is_often = |count, most| count >= FEWEST_SAMPLES && activity.share(count) > most * timed;
    let reading = CLOCK_READ.as_secs_f64() * window.clock_reads as f64;
    let obstacles = [
        (window.has_own_clock, Obstacle::OwnClock),
        (window.waits_for_time || is_often(activity.waiting, MOST_WAITING), Obstacle::Waits),
        (is_often(activity.parallel, MOST_PARALLEL), Obstacle::Parallel),
        (reading > MOST_CLOCK_READING * window.timed().as_secs_f64(), Obstacle::ReadsClock),
    ];
    obstacles.into_iter().find_map(|(is_there, obstacle)| is_there.then_some(obstacle))
}

/// What all the pairs so far show. They add up to far more samples than a probe has, and so
/// find a wait that is short or rare, or that only sharing the machine causes.
pub(crate) fn in_pairs(activity: &BySide<Activity>) -> Option<Obstacle> {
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
        Activity { samples, waiting, parallel: 0, runs_that_waited }
    }

    #[test]
    fn the_time_with_a_stopped_timer_hides_neither_clock_reads_nor_a_wait() {
        let obstacle = |waiting, fields: &str| {
            let window = format!(r#"{{"start": 0, "end": 100000000, {fields}}}"#);
            in_probe(seen(250, waiting, 1), &serde_json::from_str(&window).unwrap())
        };
        assert_eq!(obstacle(10, r#""clock_reads": 5000"#), None);
        assert_eq!(obstacle(10, r#""timed": 10000000"#), Some(Obstacle::Waits));
        let stops_often = r#""clock_reads": 5000, "timed": 10000000"#;
        assert_eq!(obstacle(0, stops_often), Some(Obstacle::ReadsClock));
    }

    #[test]
    fn pairs_show_a_short_wait_on_either_side_but_not_one_stall() {
        let obstacle = |baseline, candidate| in_pairs(&BySide { baseline, candidate });
        assert_eq!(obstacle(seen(600, 0, 0), seen(600, 6, 5)), Some(Obstacle::Waits));
        assert_eq!(obstacle(seen(600, 6, 5), seen(600, 0, 0)), Some(Obstacle::Waits));
        assert_eq!(obstacle(seen(600, 0, 0), seen(600, 40, 1)), None);
        assert_eq!(obstacle(seen(600, 10, 8), seen(600, 15, 9)), None);
        assert_eq!(obstacle(seen(600, 90, 9), seen(600, 90, 9)), Some(Obstacle::Waits));
    }
}
