//! Which cases are spared, and why the others are reached.

use std::collections::{BTreeMap, HashMap};

use iron_envelope::{Benchmark, CaseId, Caveat, CaveatKind, Envelope, Pairing};
use iron_reach::{Footprint, Reason};
use iron_schedule::{BySide, Event, Progress, Side};

/// A row names at most this many of the changed functions that it runs.
const MOST_FUNCTIONS: usize = 5;

/// What watching a suite showed. By default nothing is spared.
#[derive(Debug, Default)]
pub struct Sparing {
    /// The results of each spared case's watched run.
    spared: BTreeMap<CaseId, BySide<Vec<Benchmark>>>,
    /// The results of each case that failed under watch by its own fault.
    failed: BTreeMap<CaseId, BySide<Vec<Benchmark>>>,
    reasons: HashMap<CaseId, Vec<Reason>>,
    /// The cases of each watched run, and the paths that it used on each side.
    runs: Vec<(Vec<CaseId>, BySide<Footprint>)>,
}

impl Sparing {
    /// Adds the spared results to both sides, and to each measured one why it is reached.
    pub fn add_to(mut self, sides: &mut BySide<Envelope>) {
        for result in &mut sides.candidate.results {
            let reasons = result.case.as_ref().and_then(|case| self.reasons.get(case));
            let caveat = reasons.map(|all| Caveat::new(CaveatKind::Reached, sentence(all)));
            result.caveats.extend(caveat);
        }
        // A result is spared only against the other side of the comparison that has this id.
        let measured = sides.candidate.results.iter().find_map(|result| result.pairing.as_ref());
        let mut pairing = Pairing::default();
        // The figures are those of the watched run, which had the wall clock and every core.
        pairing.method = Some(Default::default());
        pairing.id =
            measured.map_or_else(|| format!("{:016x}", fastrand::u64(..)), |own| own.id.clone());
        for side in Side::BOTH {
            let settled = self.failed.values_mut().chain(self.spared.values_mut());
            for mut result in settled.flat_map(|results| results[side].drain(..)) {
                result.pairing = Some(pairing.clone().into());
                sides[side].results.push(result);
            }
        }
    }

    /// Whether a case needs no measuring.
    pub(super) fn is_settled(&self, case: &CaseId) -> bool {
        self.is_spared(case) || self.failed.contains_key(case)
    }

    pub(super) fn fail(&mut self, case: &CaseId, results: BySide<Vec<Benchmark>>) {
        self.failed.insert(case.clone(), results);
    }

    pub(super) fn announce_failures(&self, progress: &mut Progress<'_>) {
        for side in Side::BOTH {
            let results = self.failed.values().flat_map(|results| &results[side]);
            for result in results.filter(|result| result.failure().is_some()) {
                progress(Event::Failed(side, result));
            }
        }
    }

    fn is_spared(&self, case: &CaseId) -> bool {
        self.spared.contains_key(case)
    }

    pub(super) fn spare(&mut self, case: &CaseId, mut results: BySide<Vec<Benchmark>>) {
        results.iter_mut().flatten().for_each(|result| result.spared = true);
        self.spared.insert(case.clone(), results);
    }

    pub(super) fn reach(&mut self, case: &CaseId, reasons: Vec<Reason>) {
        if !reasons.is_empty() {
            self.spared.remove(case);
            self.reasons.insert(case.clone(), reasons);
        }
    }

    pub(super) fn note_run(&mut self, cases: Vec<CaseId>, footprints: BySide<Footprint>) {
        self.runs.push((cases, footprints));
    }

    /// A change also reaches a case through a file that a reached case writes.
    pub(super) fn follow_written_files(&mut self) {
        while let Some((cases, reason)) = self.reader_of_written_file() {
            cases.iter().for_each(|case| self.reach(case, vec![reason.clone()]));
        }
    }

    fn reader_of_written_file(&self) -> Option<(Vec<CaseId>, Reason)> {
        let writers =
            self.runs.iter().filter(|(cases, _)| cases.iter().any(|c| !self.is_spared(c)));
        let writers = Vec::from_iter(writers);
        self.runs.iter().find_map(|reader @ (cases, used)| {
            let spared = Vec::from_iter(cases.iter().filter(|case| self.is_spared(case)).cloned());
            // Within one run, the order of the cases has been taken into account already.
            let others =
                writers.iter().filter(|&&run| !spared.is_empty() && !std::ptr::eq(run, reader));
            let reason = others
                .flat_map(|(_, written)| written.iter().zip(used.iter()))
                .find_map(|(written, used)| used.depends_on(written))?;
            Some((spared, reason))
        })
    }
}

/// Names the changed functions if there are any, since those are often the whole diagnosis.
fn sentence(reasons: &[Reason]) -> String {
    let functions = Vec::from_iter(reasons.iter().filter_map(|reason| match reason {
        Reason::Function(name) => Some(name.as_str()),
        _ => None,
    }));
    let mut names = Vec::from_iter(functions.iter().take(MOST_FUNCTIONS).map(|&n| n.to_owned()));
    if functions.len() > names.len() {
        names.push(format!("{} more", functions.len() - names.len()));
    }
    let last = names.pop();
    let listed = last.map(|last| match names.is_empty() {
        true => last,
        false => format!("{} and {last}", names.join(", ")),
    });
    let other = reasons.iter().find(|reason| !matches!(reason, Reason::Function(_)));
    let parts = listed.map(Reason::Function).into_iter().chain(other.cloned());
    let parts = Vec::from_iter(parts.map(|reason| reason.to_string()));
    format!("measured because {}", parts.join(", and "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_names_a_few_functions_and_one_other_reason() {
        let mut reasons = vec![Reason::File("steps".into()), Reason::File("more".into())];
        assert_eq!(sentence(&reasons), "measured because it uses steps, which differs");
        reasons.extend(('a'..='g').map(|name| Reason::Function(name.into())));
        assert_eq!(
            sentence(&reasons),
            "measured because it runs a, b, c, d, e and 2 more, which changed, and it uses steps, \
             which differs"
        );
    }
}
