//! Watches each workload of a suite in turn.

use std::collections::HashMap;
use std::time::Duration;

use iron_envelope::Mode;
use iron_harness::Size;
use iron_process::Error;
use iron_schedule::{BySide, Case, Event, Progress};

use super::findings::Sparing;
use super::settings::why_all_reached;
use super::sift::{LARGEST_BATCH, Sifter};
use super::watched::WatchedTrees;
use crate::obstacles;
use crate::suite::Suite;

/// The watched runs of a suite share this time. A long run also meets the paths that are taken
/// only now and then, so each gets at least twice the time of a measured one.
const WATCHING_TIME: Duration = Duration::from_secs(2);
const SHORTEST_SPAN: Duration = Duration::from_millis(40);
const LONGEST_SPAN: Duration = Duration::from_millis(400);

/// A harness that starts quickly, and has no more cases than this, runs each in its own process.
const FEW_CASES: usize = 8;

/// Once runs that spared nothing have taken this long, or a quarter of the budget, cases are no longer told apart.
const PATIENCE: Duration = Duration::from_secs(20);

impl Suite<'_> {
    /// Takes out the cases that the change cannot reach.
    pub fn spare(&mut self, progress: &mut Progress<'_>) -> Result<Sparing, Error> {
        let (plan, mut sparing) = (self.lane.plan, Sparing::default());
        // Counts take one run a side anyway.
        if plan.counts_only || plan.no_skip {
            return Ok(sparing);
        }
        let count: usize = self.groups.iter().map(|group| group.cases.len()).sum();
        let span = (WATCHING_TIME / count.max(1) as u32).clamp(SHORTEST_SPAN, LONGEST_SPAN);
        let builds = self.workloads.values().flat_map(|planned| planned.built());
        let Some(builds_began) = builds.map(|built| built.build.began).min() else {
            return Ok(sparing);
        };
        let (mut all_watched, deadline) = (HashMap::new(), self.deadline());
        let rules = self.config.rules();
        let mut patience = self.budget.limit.map_or(PATIENCE, |all| PATIENCE.min(all / 4));
        for group in &mut self.groups {
            let is_paired = |case: &&Case| case.sides.baseline && case.sides.candidate;
            let cases = Vec::from_iter(group.cases.iter().filter(is_paired).map(|c| c.id.clone()));
            let Some(planned) = cases.first().map(|case| &self.workloads[&case.bench]) else {
                continue;
            };
            let BySide { baseline: Some(old), candidate: Some(new) } = &planned.sides else {
                continue;
            };
            let (workload, sides) =
                (planned.workload, BySide { baseline: &old.built, candidate: &new.built });
            let Some(roots) = sides.baseline.build.site.tops_with(&sides.candidate.build.site)
            else {
                continue;
            };
            if old.fault.is_some()
                || new.fault.is_some()
                || workload.harness().is_some_and(|harness| !harness.is_timed())
                || workload.bench.skip.or(self.config.file.skip) == Some(false)
            {
                continue;
            }
            if all_watched.is_empty() || cases.len() > 1 {
                let scope =
                    if cases.len() > 1 { format!(" of {}", workload.label) } else { String::new() };
                progress(Event::Preparing(&format!(
                    "finding the benchmarks{scope} that the change reaches"
                )));
            }
            let watched =
                all_watched.entry(roots).or_insert_with(|| WatchedTrees::new(roots, builds_began));
            let watched = watched.as_mut().map_err(|reason| reason.clone()).and_then(|watched| {
                why_all_reached(sides, &watched.trees).map_or(Ok(watched), Err)
            });
            let watched = match watched {
                Ok(watched) => watched,
                Err(reason) => {
                    cases.iter().for_each(|case| sparing.reach(case, vec![reason.clone()]));
                    continue;
                }
            };
            let harness = workload.harness().zip(sides.candidate.program);
            let watching = harness.map(|(harness, program)| harness.watching(program, span));
            let is_batched = watching.is_some_and(|own| own.takes_several)
                && (group.batch > 1 || cases.len() > FEW_CASES);
            let sifter = Sifter {
                planned,
                sides,
                watched,
                plan,
                size: watching.map_or(Size::PAIR, |own| own.size),
                batch: if is_batched { LARGEST_BATCH } else { group.batch },
                size_in_company: harness
                    .map(|(harness, program)| harness.watching(program, Size::PAIR.span))
                    .and_then(|own| own.takes_several.then_some(own.size)),
                is_parallel: harness.is_some()
                    && group.quietest.mode == Mode::Together
                    && !self.lane.is_gpu
                    && obstacles::in_keys(workload).is_none(),
                patience: &mut patience,
                deadline,
                rules: &rules,
            };
            // A command that is reached has now had its first warm-up.
            if sifter.sift(&cases, &mut sparing) && cases.len() == 1 {
                group.limits.warmup = group.limits.warmup.saturating_sub(1);
            }
            if plan.is_stopped() {
                return Err(Error::Interrupted);
            }
        }
        sparing.follow_written_files();
        sparing.announce_failures(progress);
        self.retain(|case| !sparing.is_settled(&case.id));
        Ok(sparing)
    }
}
