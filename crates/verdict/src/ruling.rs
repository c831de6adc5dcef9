//! What holds for all the rows of a benchmark, whatever their figures are.

use iron_envelope::{Benchmark, Caveat, CaveatKind};
use iron_matching::is_same_answer;
use iron_meaning::explain_failure;

use crate::claims::{Claims, Doubt};
use crate::matching::Match;
use crate::options::Options;
use crate::row::Verdict;
use crate::sides::Both;

#[derive(Default)]
pub(crate) struct Ruling {
    /// Present where the figures are not to be weighed.
    pub verdict: Option<Verdict>,
    /// The change cannot reach the benchmark.
    pub is_spared: bool,
    pub caveats: Vec<Caveat>,
    pub changed_checks: Vec<String>,
    /// The name of each check that differs and is not accepted, and how it differs.
    pub wrong_answers: Vec<(String, Caveat)>,
    /// One for each check that the candidate lacks, unless that is accepted.
    pub lost_checks: Vec<Doubt>,
}

impl Ruling {
    /// `has_base_failed` says that the baseline failed in the live comparison of these results.
    pub(crate) fn of(
        found: &Match,
        results @ [old, new]: Both<'_, Benchmark>,
        has_base_failed: bool,
        options: &Options,
    ) -> Self {
        let mut ruling = Self::default();
        ruling.caveats.extend(found.unpaired.iter().cloned());
        ruling.caveats.extend(new.iter().flat_map(|new| new.caveats.iter().cloned()));
        for caveat in old.iter().flat_map(|old| &old.caveats) {
            if !ruling.caveats.contains(caveat) {
                ruling.say(caveat.kind, format!("baseline: {}", caveat.message));
            }
        }
        let is_ambiguous = found.unpaired.iter().any(|why| why.kind == CaveatKind::AmbiguousKey);
        // A candidate that cannot be compared still fails if it alone gave no finite value.
        let [lacked_value, lacks_value] = results
            .map(|side| side.is_some_and(|side| side.failure().is_none() && side.has_failed()));
        let unless_failed =
            |verdict| Some(if lacks_value && !lacked_value { Verdict::Failed } else { verdict });
        ruling.verdict = match results {
            [_, Some(new)] if new.failure().is_some() => {
                explain_failure(new).for_each(|reason| ruling.say(CaveatKind::Failure, reason));
                Some(Verdict::Failed)
            }
            _ if has_base_failed => {
                ruling.say(CaveatKind::Failure, "the baseline has no valid figure for it");
                unless_failed(Verdict::Inconclusive)
            }
            _ if is_ambiguous => unless_failed(Verdict::Unknown),
            [_, None] => Some(Verdict::Missing),
            [_, Some(new)] if new.unimplemented => Some(Verdict::Missing),
            [None, Some(new)] => (!new.has_failed()).then_some(Verdict::New),
            [Some(old), _] if old.unimplemented || old.failure().is_some() => {
                ruling.say(CaveatKind::Failure, "the baseline has no valid figure for it");
                unless_failed(Verdict::New)
            }
            [Some(old), Some(new)] if is_unmeasured(old) && is_unmeasured(new) => {
                Some(Verdict::Inconclusive)
            }
            [Some(old), Some(new)] if has_other_workload(old, new, options) => {
                let message = "not compared, because its command, environment or params have \
                               changed since the baseline was measured";
                ruling.say(CaveatKind::Workload, message);
                unless_failed(Verdict::Unknown)
            }
            [Some(old), Some(new)] => {
                ruling.compare_checks(old, new, options);
                ruling.of_spared(old, new)
            }
        };
        ruling
    }

    /// The verdict where a side was spared.
    fn of_spared(&mut self, old: &Benchmark, new: &Benchmark) -> Option<Verdict> {
        self.is_spared = are_spared_together(old, new);
        if self.is_spared || !old.spared && !new.spared {
            return self.is_spared.then_some(Verdict::NoChange);
        }
        let side = if new.spared { "candidate" } else { "baseline" };
        let message = format!("not compared, because the {side} was spared, not measured");
        self.say(CaveatKind::Incomplete, message);
        Some(Verdict::Unknown)
    }

    fn say(&mut self, kind: CaveatKind, message: impl Into<String>) {
        self.caveats.push(Caveat::new(kind, message));
    }

    /// Compares the checks. Only its own name accepts a check, since a glob that was meant for a
    /// slowdown must not hide a wrong answer.
    fn compare_checks(&mut self, old: &Benchmark, new: &Benchmark, options: &Options) {
        for (name, expected) in &old.checks {
            let (answer, within) = (new.checks.get(name), new.agree_within.get(name).copied());
            let difference = match answer {
                Some(answer) if is_same_answer(answer, expected, within) => continue,
                Some(answer) => format!("check {name} differs: {expected} → {answer}"),
                None => format!("the candidate has no check {name}"),
            };
            let acceptances = Vec::from_iter(options.accept.notes_of_exactly(name));
            self.changed_checks.extend(acceptances.is_empty().then(|| name.clone()));
            if !acceptances.is_empty() {
                self.say(CaveatKind::NotGating, format!("{difference}, which is accepted"));
                acceptances
                    .iter()
                    .flatten()
                    .for_each(|&note| self.say(CaveatKind::NotGating, note));
            } else if answer.is_some() {
                self.wrong_answers.push((name.clone(), Caveat::new(CaveatKind::Check, difference)));
            } else {
                self.lost_checks
                    .push(Doubt::new(Claims::PASSING, CaveatKind::Check, difference).always_said());
            }
        }
    }
}

/// Whether it is of a live comparison that had no time for it.
fn is_unmeasured(result: &Benchmark) -> bool {
    let has_no_pair = result.pairing.as_ref().is_some_and(|pairing| pairing.order.is_empty());
    has_no_pair && !result.spared && result.metrics.is_empty()
}

/// A result is spared only against the other side of its own comparison.
fn are_spared_together(old: &Benchmark, new: &Benchmark) -> bool {
    let [old_id, new_id] = [old, new].map(|result| result.pairing.as_ref().map(|own| &own.id));
    old.spared && new.spared && old_id == new_id
}

/// Whether the two results have different workload hashes. The hash covers the params, so it is
/// ignored where the results are compared across a param.
fn has_other_workload(old: &Benchmark, new: &Benchmark, options: &Options) -> bool {
    matches!((&old.workload, &new.workload), (Some(a), Some(b)) if a != b)
        && (options.ignore_params.is_empty() || old.params == new.params)
}
