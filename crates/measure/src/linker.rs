//! Gives the workloads of a suite their layouts.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use iron_envelope::{Caveat, CaveatKind};
use iron_schedule::BySide;

use crate::layouts::{Layouts, Linkable};
use crate::planned::PlannedWorkload;
use crate::pool::Pool;

/// Linking layouts is building, so it is outside the budget. Beyond the fewest layouts that are
/// needed, it may still add only this share of the budget, and never more than the time below.
const LINKING_SHARE: f64 = 0.25;
const LONGEST_LINKING: Duration = Duration::from_secs(30);

const AS_BUILT: &str = "was measured as it was built, so a change may be the luck of its layout; \
                        iron can link Rust, Go and CMake 3.21 projects anew on Linux, given a C compiler";

/// Links the layouts of every workload, and keeps count of the time that this takes.
pub(crate) struct Linker {
    /// How long each harness may spend on linking more layouts.
    allowance: Duration,
    pub spent: Duration,
    /// Where the layouts fall short.
    pub caveats: Vec<Caveat>,
}

impl Linker {
    pub(crate) fn new(budget: Option<Duration>, harnesses: usize) -> Self {
        let all =
            budget.map_or(LONGEST_LINKING, |all| all.mul_f64(LINKING_SHARE).min(LONGEST_LINKING));
        Self {
            allowance: all / harnesses.max(1) as u32,
            spent: Duration::ZERO,
            caveats: Vec::new(),
        }
    }

    pub(crate) fn start(&mut self, planned: &mut PlannedWorkload<'_>, pool: &mut Pool<'_>) {
        let is_compiled = planned.workload.harness().is_some_and(|h| h.traits().is_compiled);
        let [old, new] = Vec::from_iter(planned.built())[..] else { return };
        let (Some(baseline), Some(candidate)) = (old.program, new.program) else { return };
        if !is_compiled || planned.layouts_wanted == Some(0) {
            return;
        }
        let places =
            [old, new].map(|t| t.build.site.build_place_of(t.workload, &t.build.recipe.env));
        let sides = BySide {
            baseline: Linkable { program: baseline, place: &places[0] },
            candidate: Linkable { program: candidate, place: &places[1] },
        };
        let (began, wanted, plan) = (Instant::now(), planned.layouts_wanted, pool.plan);
        if cfg!(target_os = "linux") {
            planned.learnt.layouts =
                Layouts::start(&sides, wanted, self.allowance, &mut pool.launchers(), plan);
        }
        self.spent += began.elapsed();
        let message = match &planned.learnt.layouts {
            Some(layouts) => layouts.shortfall().map(String::from),
            None => Some(format!("{} {AS_BUILT}", planned.workload.label)),
        };
        if let Some(message) = message {
            Caveat::new(CaveatKind::Layout, message).add_to(&mut self.caveats);
        }
    }

    /// The programs of a case's pair with this number. Where a side has several, they are twins.
    pub(crate) fn files(
        &mut self,
        number: usize,
        planned: &mut PlannedWorkload<'_>,
        pool: &mut Pool<'_>,
    ) -> Option<BySide<Vec<PathBuf>>> {
        let (layouts, began, plan) = (planned.learnt.layouts.as_mut()?, Instant::now(), pool.plan);
        let files = layouts.of_pair(number, &mut pool.launchers(), plan);
        self.spent += began.elapsed();
        Some(files)
    }
}
