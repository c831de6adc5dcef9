//! Finds the reached cases of a suite in few runs, by group testing.
//!
//! A case is spared only by a run in which nothing that differs was touched before that case
//! ended. An earlier case may have left the difference in a fixture or a cache.

use std::collections::VecDeque;

use crate::reason::Reason;
use crate::trace::{Stage, Trace};

/// A group that was reached, with no telling by which case, is cut into this many.
const PARTS: usize = 4;

/// A harness that names its cases starts slowly, so its doubtful ones get only this many runs.
const MOST_RUNS: usize = 4;

#[derive(Debug)]
pub struct Sieve<'a> {
    names: Vec<&'a str>,
    waiting: VecDeque<Vec<usize>>,
    runs: Vec<usize>,
    reasons: Vec<Vec<Reason>>,
}

impl<'a> Sieve<'a> {
    /// A case is known by its place in `names`. No group has more than `largest` cases.
    pub fn new(names: Vec<&'a str>, largest: usize) -> Self {
        let cases = Vec::from_iter(0..names.len());
        Self {
            waiting: cases.chunks(largest.max(1)).map(Vec::from).collect(),
            runs: vec![0; names.len()],
            reasons: vec![Vec::new(); names.len()],
            names,
        }
    }

    /// The cases to run next, in one process on each side.
    pub fn next_group(&mut self) -> Option<Vec<usize>> {
        while let Some(mut group) = self.waiting.pop_front() {
            group.retain(|&case| !self.is_reached(case));
            if !group.is_empty() {
                return Some(group);
            }
        }
        None
    }

    /// Takes in what the sides of a group touched, and gives those of its cases that touched nothing.
    pub fn record(&mut self, group: &[usize], traces: &[&Trace]) -> Vec<usize> {
        let is_named = |trace: &&Trace| trace.has_cases() || !trace.is_reached();
        if group.len() > 1 && !traces.iter().all(is_named) {
            self.split(group);
            return Vec::new();
        }
        let (mut untouched, mut doubtful) = (Vec::new(), Vec::new());
        for &case in group {
            let (mut own, mut earlier, mut inherits) = (Vec::new(), Vec::new(), false);
            for trace in traces {
                let is_own = |stage: &Stage| stage.case.as_deref() == Some(self.names[case]);
                // A case that never began may have been cut off by any stage.
                let last = trace.stages.iter().rposition(is_own).filter(|_| group.len() > 1);
                for stage in &trace.stages[..last.map_or(trace.stages.len(), |last| last + 1)] {
                    let is_certain = group.len() == 1 || stage.case.is_none() || is_own(stage);
                    if is_certain { &mut own } else { &mut earlier }.extend(&stage.reasons);
                    inherits |= stage.is_lasting && !stage.reasons.is_empty();
                }
            }
            self.runs[case] += 1;
            match (own.is_empty(), earlier.first()) {
                (true, None) => untouched.push(case),
                (true, Some(_)) if self.runs[case] < MOST_RUNS && !inherits => doubtful.push(case),
                (true, Some(_)) => self.reach_after_another(case),
                (false, _) => self.reach(case, own.into_iter().cloned()),
            }
        }
        self.retry(doubtful);
        untouched
    }

    /// Has some cases run again, together.
    pub fn retry(&mut self, group: Vec<usize>) {
        self.waiting.extend(Some(group).filter(|group| !group.is_empty()));
    }

    /// Has the cases of a group run again, in smaller groups.
    pub fn split(&mut self, group: &[usize]) {
        self.waiting.extend(group.chunks(group.len().div_ceil(PARTS)).map(Vec::from));
    }

    pub fn reach(&mut self, case: usize, reasons: impl IntoIterator<Item = Reason>) {
        for reason in reasons {
            if !self.reasons[case].contains(&reason) {
                self.reasons[case].push(reason);
            }
        }
    }

    /// Whether a case is known to be reached.
    pub fn is_reached(&self, case: usize) -> bool {
        !self.reasons[case].is_empty()
    }

    /// Gives up on a case that may be reached only through another one.
    pub fn reach_after_another(&mut self, case: usize) {
        self.reach(case, [Reason::unseen(AFTER_ANOTHER)]);
    }

    /// Why each case is reached. One that is not has no reason.
    pub fn finish(self) -> Vec<Vec<Reason>> {
        self.reasons
    }
}

const AFTER_ANOTHER: &str = "it runs after a reached benchmark, whose work it may inherit";

#[cfg(test)]
mod tests {
    use super::*;

    const NAMES: [&str; 9] = ["a", "b", "c", "d", "e", "f", "g", "h", "i"];

    /// The names of the reached cases, and the count of runs that it took to find them.
    fn sift(run: impl Fn(&[&str]) -> Trace) -> (String, usize) {
        let (mut sieve, mut runs) = (Sieve::new(NAMES.into(), NAMES.len()), 0);
        while let Some(group) = sieve.next_group() {
            let names: Vec<&str> = group.iter().map(|&case| NAMES[case]).collect();
            sieve.record(&group, &[&run(&names)]);
            runs += 1;
        }
        let reached = NAMES.into_iter().zip(sieve.finish()).filter(|(_, why)| !why.is_empty());
        (reached.map(|(name, _)| name).collect(), runs)
    }

    /// A run that names its cases, of which the first among `users` fills a cache by changed code.
    fn with_cache(names: &[&str], users: &str) -> Trace {
        let mut trace = Trace::default();
        for name in names {
            trace.stages.push(Stage { case: Some((*name).into()), ..Stage::default() });
            if users.contains(name) && !trace.is_reached() {
                trace.add(Reason::Function("fill".into()));
            }
        }
        trace
    }

    #[test]
    fn a_suite_that_touches_nothing_takes_one_run() {
        assert_eq!(sift(|_| Trace::default()), (String::new(), 1));
    }

    #[test]
    fn a_reached_group_is_split_until_the_case_is_alone() {
        let run = |names: &[&str]| match names.contains(&"e") {
            true => Trace::of(Reason::Function("f".into())),
            false => Trace::default(),
        };
        assert_eq!(sift(run), ("e".into(), 7));
    }

    #[test]
    fn a_case_that_inherits_changed_work_from_a_cache_is_reached() {
        assert_eq!(sift(|names| with_cache(names, "cg")), ("cg".into(), 3));
    }

    #[test]
    fn all_cases_after_a_reached_one_that_changed_a_global_are_reached() {
        let run = |names: &[&str]| {
            let mut trace = with_cache(names, "g");
            trace.stages.iter_mut().for_each(|stage| stage.is_lasting = true);
            trace
        };
        assert_eq!(sift(run), ("ghi".into(), 1));
    }

    #[test]
    fn cases_that_stay_in_doubt_are_reached() {
        assert_eq!(sift(|names| with_cache(names, "bcdef")), ("bcdefghi".into(), MOST_RUNS));
    }
}
