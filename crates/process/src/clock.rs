//! How finely this kernel accounts for processor time.

use std::sync::LazyLock;
use std::time::Duration;

/// The longest tick that a kernel uses. It stands in for a clock that cannot be seen to move.
const LONGEST_TICK: Duration = Duration::from_millis(10);

/// An interrupt can lengthen one step, so the shortest of several counts.
const STEPS: usize = 3;

/// Enough readings to span those steps at the longest tick.
const MOST_READINGS: usize = 1_000_000;

/// The smallest step of processor time. It is measured, because a kernel that counts in ticks may
/// still state a resolution of one nanosecond.
pub fn cpu_resolution() -> Duration {
    static RESOLUTION: LazyLock<Duration> =
        LazyLock::new(|| shortest_step(std::iter::from_fn(thread_time)));
    *RESOLUTION
}

fn thread_time() -> Option<Duration> {
    cfg_select! {
        unix => rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime).try_into().ok(),
        _ => None,
    }
}

fn shortest_step(readings: impl Iterator<Item = Duration>) -> Duration {
    let mut last = None;
    let steps = readings.take(MOST_READINGS).filter_map(|now| now.checked_sub(last.replace(now)?));
    steps.filter(|step| !step.is_zero()).take(STEPS).min().unwrap_or(LONGEST_TICK)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step_of(microseconds: impl IntoIterator<Item = u64>) -> u128 {
        shortest_step(microseconds.into_iter().map(Duration::from_micros)).as_micros()
    }

    #[test]
    fn a_ticking_clock_shows_its_tick() {
        assert_eq!(step_of((12_345..).map(|now| now / 4000 * 4000)), 4000);
    }

    #[test]
    fn one_long_step_does_not_make_a_fine_clock_coarse() {
        assert_eq!(step_of([0, 10_000, 10_001, 10_003]), 1);
    }

    #[test]
    fn a_clock_that_stands_still_gets_the_longest_tick() {
        assert_eq!(step_of(std::iter::repeat(7)), LONGEST_TICK.as_micros());
    }
}
