use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use iron_envelope::Shard;
use iron_verdict::Patterns;

use crate::budget::Budget;
use crate::case::Limits;

const DEFAULT_LIVE_BUDGET: Duration = Duration::from_secs(10 * 60);

/// How much to measure. What is set here overrides `iron.toml`.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Plan {
    /// Exactly this many runs a side.
    pub runs: Option<usize>,
    /// At most this many runs a side. Unless it is set, a live comparison takes 100, or 400 of a
    /// harness whose runs iron keeps short.
    pub max_runs: Option<usize>,
    /// How many runs are thrown away first; 1 unless it is set.
    pub warmup: Option<usize>,
    /// The time for all that follows the builds. No run starts that would end later than this, but a
    /// snapshot always gets three. Unless it is set, a live comparison that may stop early gets
    /// 10 minutes, or as long as three pairs of each benchmark take.
    pub budget: Option<Duration>,
    /// Each benchmark gets three pairs even where the budget that is set does not cover them.
    pub may_overrun: bool,
    /// How many cores may measure at once. Unless it is set, the benchmarks of a harness use up
    /// to eight, and other commands use one.
    pub jobs: Option<usize>,
    /// Only these benchmarks run; all of them if it is empty.
    pub filter: Patterns,
    /// Only this part of the suite runs.
    pub shard: Option<Shard>,
    /// Everything runs once, and only counts and checks are judged.
    pub counts_only: bool,
    /// Whether the two sides of a pair may run at once on one core.
    pub together: Option<bool>,
    /// How many layouts of a harness's code each side gets. Zero measures it as it was built.
    pub layouts: Option<usize>,
    /// A benchmark is measured even if the change cannot reach it.
    pub no_skip: bool,
    /// Fixes the coin that orders each pair.
    pub seed: Option<u64>,
    /// Once this is set, the current run is ended and what has been measured is returned.
    pub stop: Arc<AtomicBool>,
}

impl Plan {
    /// Whether `stop` has been set.
    pub fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    /// The limits that a project asks for, with this plan's in their place where it has any.
    pub fn limits(&self, usual: Limits, is_live: bool) -> Limits {
        let most_runs = match (self.runs, self.max_runs) {
            _ if self.counts_only => 1,
            (Some(fixed), _) => fixed,
            (None, Some(most)) if is_live => most,
            (None, most) => usual.most_runs.min(most.unwrap_or(usize::MAX)),
        };
        Limits {
            most_runs: most_runs.max(1),
            warmup: if self.counts_only { 0 } else { self.warmup.unwrap_or(usual.warmup) },
            budget: usual.budget.filter(|_| self.runs.is_none()),
        }
    }

    /// How long the whole suite may take, given the budget that a project asks for.
    pub fn whole_budget(&self, usual: Option<Duration>, is_live: bool) -> Budget {
        let may_stop = self.runs.is_none();
        let given = self.budget.or(usual.filter(|_| may_stop));
        Budget {
            limit: given.or((is_live && may_stop).then_some(DEFAULT_LIVE_BUDGET)),
            is_firm: given.is_some() && is_live && !self.may_overrun,
            lanes: 1,
        }
    }
}
