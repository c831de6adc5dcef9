//! How much work one run of a harness does.

use std::time::Duration;

use iron_envelope::{Benchmark, unit};

use crate::program::Program;
use iron_process::ProcessOutcome;
use iron_process::activity::Window;

/// About how long one side of a pair is timed for. Many short pairs say more than a few long ones.
pub(crate) const SPAN: Duration = Duration::from_millis(20);

/// The same for a snapshot, which has only a few runs.
const SNAPSHOT_SPAN: Duration = Duration::from_millis(50);

/// How long a run is made when its use of the cores is in doubt.
const RECHECK_SPAN: Duration = Duration::from_millis(120);

/// How much work one run does. Both sides of a pair get the same.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Size {
    /// About how long the timed part is to take.
    pub span: Duration,
    /// How many repetitions that is cut into, where the harness can be told.
    pub samples: u32,
    /// The iterations of one sample, where the harness can be told.
    pub iterations: Option<u64>,
    /// How many times too fast the harness's clock runs, to shorten times that its source fixes.
    pub speed: u32,
    /// The harness is to stop as soon as it has any figure.
    pub is_brief: bool,
    /// The case times itself by a clock that iron cannot change.
    pub has_own_clock: bool,
    /// The case reads the harness's clock, which must therefore not run fast.
    pub needs_true_speed: bool,
    /// The case needs nothing that the earlier ones of its group leave behind.
    pub skips_siblings: bool,
    /// A run of this size only leads to another size, so its figures may be missing.
    pub is_trial: bool,
}

impl Size {
    pub const PAIR: Self = Self {
        span: SPAN,
        samples: 5,
        iterations: None,
        speed: 1,
        is_brief: false,
        has_own_clock: false,
        needs_true_speed: false,
        skips_siblings: false,
        is_trial: false,
    };

    pub const SNAPSHOT: Self = Self { span: SNAPSHOT_SPAN, ..Self::PAIR };

    /// The size of a profiled run that lasts for `span`, given this one of a timed pair.
    pub fn stretched(self, span: Duration, has_one_sample: bool) -> Self {
        let factor = span.div_duration_f64(self.span.max(SPAN));
        let merged = if has_one_sample { self.samples } else { 1 };
        let scaled = |count: u64| ((count as f64 * f64::from(merged) * factor) as u64).max(1);
        Self {
            span,
            samples: self.samples / merged,
            iterations: self.iterations.map(scaled),
            speed: ((f64::from(self.speed) / factor).ceil() as u32).max(1),
            // criterion would not say how many iterations a brief run had.
            is_brief: false,
            ..self
        }
    }

    /// A run with this many times the work in each sample.
    pub fn times(self, factor: u32) -> Self {
        Self {
            span: self.span * factor,
            iterations: self.iterations.map(|count| count.saturating_mul(factor.into())),
            speed: self.speed.div_ceil(factor),
            ..self
        }
    }

    /// The size at which to check again a run that took this long and seemed to use several cores.
    /// A runtime's own threads are busy for a moment as timing starts, and on a virtual machine
    /// that can fill much of a short run. Real parallel work shows at any length.
    pub fn for_recheck(self, took: Duration) -> Self {
        self.times(RECHECK_SPAN.div_duration_f64(took.max(SPAN)).round().max(1.0) as u32)
    }

    /// A size that keeps the runs of both sides short.
    pub fn for_both(self, other: Self) -> Self {
        let has_own_clock = self.has_own_clock || other.has_own_clock;
        let needs_true_speed = self.needs_true_speed || other.needs_true_speed;
        Self {
            span: self.span.max(other.span),
            samples: self.samples.min(other.samples),
            iterations: self.iterations.zip(other.iterations).map(|(a, b)| a.min(b)),
            speed: if has_own_clock || needs_true_speed { 1 } else { self.speed.max(other.speed) },
            is_brief: self.is_brief || other.is_brief,
            has_own_clock,
            needs_true_speed,
            skips_siblings: self.skips_siblings && other.skips_siblings,
            is_trial: self.is_trial && other.is_trial,
        }
    }
}

/// How a harness is run under watch.
#[derive(Debug, Clone, Copy)]
pub struct Watching {
    pub size: Size,
    /// One process can run several cases.
    pub takes_several: bool,
}

/// How one run of one case went.
pub struct Trial<'a> {
    pub program: &'a Program,
    pub size: Size,
    pub rows: &'a [Benchmark],
    pub outcome: &'a ProcessOutcome,
    /// When the harness was timing, if it says.
    pub window: Option<&'a Window>,
}

impl Trial<'_> {
    /// The seconds that one iteration took, by this metric of the slowest row.
    pub(crate) fn iteration(&self, metric: &str) -> Option<f64> {
        let metrics = self.rows.iter().filter_map(|row| row.metric(metric));
        let seconds = metrics.filter_map(|metric| {
            let per_run = metric.unit.as_deref()?.trim_end_matches("/op");
            Some(metric.centre()? * unit::factor(per_run, "s")?)
        });
        seconds.reduce(f64::max).filter(|&seconds| seconds > 0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_run_is_checked_again_for_longer_and_a_long_one_as_it_was() {
        let size = Size { iterations: Some(10), ..Size::PAIR };
        let longer = size.for_recheck(SPAN);
        assert_eq!((longer.span, longer.iterations), (RECHECK_SPAN, Some(60)));
        assert_eq!(size.for_recheck(Duration::ZERO), longer);
        assert_eq!(size.for_recheck(Duration::from_secs(1)), size);
    }
}
