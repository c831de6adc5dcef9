//! A stored baseline nominates, and a live run decides.

use std::collections::{HashMap, HashSet};

use iron_envelope::{Caveat, CaveatKind, Envelope};
use iron_runner::{Focus, Progress};
use iron_verdict::{Basis, Comparison, Direction, Row, Verdict, compare};

use crate::against::SAME_CODE;
use crate::error::short;
use crate::stored::describe;
use crate::{Error, Outcome, Project, Stored};

const DISTURBANCES: [CaveatKind; 8] = [
    CaveatKind::BusyMachine,
    CaveatKind::BusyGpu,
    CaveatKind::CpuSteal,
    CaveatKind::Pressure,
    CaveatKind::Swapping,
    CaveatKind::Throttling,
    CaveatKind::Battery,
    CaveatKind::RivalProcess,
];

impl Project<'_> {
    /// Judges a capture of the working tree against the stored baseline alone.
    pub fn compare(&self, stored: &Stored, capture: &Envelope) -> Outcome {
        let mut comparison = compare(&stored.envelope, capture, &self.settings.options);
        comparison.baseline_path = stored.description.clone();
        comparison.candidate_path = "the working tree".into();
        self.forget_unmeasured(&mut comparison, stored, capture);
        let measured = stored.envelope.git_sha.as_ref().filter(|_| !stored.envelope.dirty);
        if measured.is_some_and(|commit| self.is_at(commit)) {
            comparison.warn(CaveatKind::SameCode, SAME_CODE);
        }
        let own = stored.merge_base.as_ref().and_then(|base| self.config_at(&base.commit));
        if own.is_some_and(|own| !own.is_same_as(self.config)) {
            comparison.warn(CaveatKind::ConfigChanged, "iron.toml differs from the base's");
        }
        Outcome::stored(comparison)
    }

    /// Judges this project's last capture against the stored baseline, then measures live every
    /// row that the baseline cannot clear. Where no live run is possible, the stored verdicts
    /// stand, and a warning says why.
    pub fn confirm(
        &mut self,
        stored: &Stored,
        capture: &Envelope,
        progress: &mut Progress<'_>,
    ) -> Result<Outcome, Error> {
        let mut outcome = self.compare(stored, capture);
        let nominated = &outcome.comparison;
        let mut focus = Focus::default();
        focus.suspects = nominated
            .metrics
            .iter()
            .filter(|row| is_suspect(row, stored))
            .filter_map(place)
            .collect();
        let (commit, description) = match self.live_base(stored) {
            Ok(base) => base,
            Err(reason) => {
                outcome.leave_unconfirmed(reason);
                return Ok(outcome);
            }
        };
        let doubt = self.doubt(stored, &commit, nominated);
        focus.only_suspects = doubt.is_none();
        if focus.only_suspects && focus.suspects.is_empty() {
            return Ok(outcome);
        }
        let mut confirmed = match self.live(&commit, &description, &focus, progress) {
            Err(error @ Error::Base { .. }) => {
                outcome.leave_unconfirmed("the base cannot be built");
                outcome.comparison.base_failed = true;
                outcome.comparison.conclude();
                return Ok(Outcome { base_error: Some(error), ..outcome });
            }
            Err(Error::Run(iron_runner::Error::Interrupted)) => {
                outcome.leave_unconfirmed("iron was interrupted");
                return Ok(outcome);
            }
            confirmed => confirmed?,
        };
        let origins = confirmed.live.as_ref().map_or(&[][..], |live| &live.origins);
        let comparison = &mut confirmed.comparison;
        comparison.baseline_path =
            format!("{}; then {}", stored.description, comparison.baseline_path);
        if let Some(doubt) = &doubt {
            let message =
                format!("every row was measured live, because the stored baseline {doubt}");
            comparison.warn(CaveatKind::StaleBaseline, message);
        }
        overrule(outcome.comparison, comparison, origins, capture, doubt.is_none());
        Ok(confirmed)
    }

    /// The commit to measure live and words for it, or why there is none.
    fn live_base(&self, stored: &Stored) -> Result<(String, String), &'static str> {
        let (Some(repository), Some(base)) = (&self.repository, &stored.merge_base) else {
            return Err("this is not a git repository");
        };
        if self.head.as_ref() != Some(&base.commit) || !self.changes.is_empty() {
            return Ok((base.commit.clone(), describe(base)));
        }
        match &stored.envelope.git_sha {
            Some(own) if repository.is_same_code(own, own).is_ok() => {
                Ok((own.clone(), format!("{}, the baseline's own commit", short(own))))
            }
            Some(_) => {
                Err("HEAD is the merge-base, and this clone does not have the baseline's commit")
            }
            None => Err("HEAD is the merge-base, and the baseline names no commit"),
        }
    }

    /// Why the baseline cannot clear a row. One that is behind the base hides losses.
    fn doubt(&self, stored: &Stored, base: &str, comparison: &Comparison) -> Option<String> {
        let is_of_base = self.repository.as_ref().zip(stored.envelope.git_sha.as_ref());
        let is_of_base =
            is_of_base.is_some_and(|(repo, own)| repo.is_same_code(own, base).unwrap_or(false));
        let differences = Vec::from_iter(comparison.context_differences.keys().map(String::as_str));
        if !is_of_base || stored.envelope.dirty {
            Some("was not taken from the merge-base's code".into())
        } else if !differences.is_empty() {
            Some(format!("was taken in another context ({})", differences.join(", ")))
        } else {
            None
        }
    }

    /// A row that this run did not set out to measure is not missing.
    fn forget_unmeasured(&self, comparison: &mut Comparison, stored: &Stored, capture: &Envelope) {
        let plan = &self.settings.plan;
        let is_cut_short = plan.shard.is_some_and(|shard| shard.count > 1)
            || plan.stop.load(std::sync::atomic::Ordering::Relaxed);
        // A harness that gave a row which the filter does not match was picked whole, by its name.
        let unmatched =
            capture.results.iter().filter(|new| !plan.filter.finds(&[&new.label(), &new.name]));
        let whole: HashSet<_> = unmatched.filter_map(|new| new.workload.as_ref()).collect();
        comparison.metrics.retain(|row| {
            let old = row.positions[0]
                .and_then(|at| stored.envelope.results[at as usize].workload.as_ref());
            let is_picked = plan.filter.is_empty()
                || plan.filter.finds(&[&row.benchmark])
                || old.is_some_and(|old| whole.contains(old));
            row.positions[1].is_some() || !is_cut_short && is_picked
        });
    }
}

impl Outcome {
    /// Notes that the stored verdicts stand, and why.
    pub fn leave_unconfirmed(&mut self, reason: &str) {
        let message = format!("the stored verdicts stand, not confirmed live, because {reason}");
        self.comparison.warn(CaveatKind::NotConfirmed, message);
    }
}

fn place(row: &Row) -> Option<usize> {
    row.positions[1].map(|at| at as usize)
}

/// A count needs no second opinion, and nor does a failure. A gain over a baseline that something
/// slowed down may be a loss.
fn is_suspect(row: &Row, stored: &Stored) -> bool {
    let old = row.positions[0].map(|at| &stored.envelope.results[at as usize]);
    let was_disturbed =
        old.is_some_and(|old| old.caveats.iter().any(|c| DISTURBANCES.contains(&c.kind)));
    row.gates
        && match row.verdict {
            Verdict::Regression | Verdict::Inconclusive => row.basis != Some(Basis::Count),
            Verdict::Improvement => was_disturbed && row.basis != Some(Basis::Count),
            Verdict::New | Verdict::Unknown => row.direction != Direction::Unknown,
            _ => false,
        }
}

/// Adds to the live verdicts those stored ones that they do not replace.
fn overrule(
    stored: Comparison,
    live: &mut Comparison,
    origins: &[Option<usize>],
    capture: &Envelope,
    is_trusted: bool,
) {
    let origin = |row: &Row| origins[place(row)?];
    // A failure stands even if it does not happen again.
    let has_failed = |at: usize| capture.results[at].has_failed();
    live.metrics.retain(|row| !origin(row).is_some_and(has_failed));
    let replaced: HashSet<usize> = live.metrics.iter().filter_map(origin).collect();
    let (mut overruled, mut kept) = (HashMap::new(), Vec::new());
    for row in stored.metrics {
        match place(&row) {
            Some(at) if replaced.contains(&at) => _ = overruled.insert((at, row.name.clone()), row),
            Some(_) => kept.push(row),
            None if is_trusted
                && !live.metrics.iter().any(|new| new.benchmark == row.benchmark) =>
            {
                kept.push(row)
            }
            None => {}
        }
    }

    let mut has_cleared = false;
    for row in &mut live.metrics {
        let Some(old) = origin(row).and_then(|at| overruled.remove(&(at, row.name.clone()))) else {
            continue;
        };
        row.benchmark = old.benchmark.clone();
        let looked_worse = old.verdict == Verdict::Regression
            || old.verdict == Verdict::Inconclusive
                && old.band.is_some_and(|band| old.severity() > band);
        if looked_worse && row.verdict > Verdict::Regression {
            has_cleared = true;
            let size =
                old.delta_rel.map(|delta| format!(" ({:+.1}%)", delta * 100.0)).unwrap_or_default();
            let message =
                format!("it looked worse against the stored baseline{size}; the live run decides");
            row.caveats.push(Caveat::new(CaveatKind::StaleBaseline, message));
        }
    }
    if has_cleared {
        let message = "the live run did not confirm what the stored baseline suggested: the baseline \
                       is stale or the machine has drifted; `iron snap --baseline` renews it";
        live.warn(CaveatKind::StaleBaseline, message);
    }
    live.metrics.extend(kept);
    live.conclude();
}
