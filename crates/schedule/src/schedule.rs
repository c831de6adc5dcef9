//! The state of a schedule: its cases, its budget and the record of its pairs.

use std::time::Duration;

use iron_envelope::{Method, Pairing};
use iron_stats::sequential;
use iron_verdict::Options;

use crate::budget::{Account, Budget};
use crate::case::Group;
use crate::case_state::CaseState;
use crate::event::Announced;
use crate::group_state::GroupState;
use crate::pair::Pair;
use crate::plan::Plan;

/// What the runs are for.
#[derive(Debug, Clone, Copy)]
pub enum Goal<'a> {
    /// Each case gets as many runs as planned.
    Snapshot,
    /// Each case gets pairs until its rows are decided under these options.
    Comparison(&'a Options),
    /// Each case is a command, which gets runs until it is known whether it is the best.
    Race(&'a Options),
}

/// Names each job with [`Self::next`], and takes its result with [`Self::record`].
pub struct Schedule<'a> {
    pub(crate) plan: &'a Plan,
    pub(crate) goal: Goal<'a>,
    pub(crate) groups: Vec<GroupState>,
    pub(crate) cases: Vec<CaseState>,
    pub(crate) account: Account,
    pub(crate) coin: fastrand::Rng,
    /// Every pair so far. Nothing in it is ever changed or removed.
    pub(crate) record: Vec<Pair>,
    /// How many of those are from before a resumption.
    pub(crate) resumed_at: usize,
    /// What the pairings of all results share.
    pub(crate) pairing: Pairing,
    /// How many rows could raise a false alarm. A case that has not run counts for one.
    pub(crate) rows_to_test: usize,
    /// How many jobs are running.
    pub(crate) running: usize,
    /// The group of the latest job.
    pub(crate) last_group: usize,
    /// The job that is running needs the machine to itself.
    pub(crate) is_taken: bool,
    /// Failures of processes that ran several cases. Each stands unless one of those fails by itself.
    pub(crate) unattributed: Vec<(Vec<usize>, Pair)>,
    pub(crate) announced: Announced,
}

impl<'a> Schedule<'a> {
    pub fn new(groups: Vec<Group>, goal: Goal<'a>, plan: &'a Plan, budget: Budget) -> Self {
        let mut coin = plan.seed.map_or_else(fastrand::Rng::new, fastrand::Rng::with_seed);
        let mut cases = Vec::new();
        let groups = Vec::from_iter(groups.into_iter().enumerate().map(|(at, mut group)| {
            let first = cases.len();
            for case in std::mem::take(&mut group.cases) {
                let is_paired = case.sides.baseline && case.sides.candidate;
                let method = if is_paired { group.quietest } else { Method::default() };
                let mut state = CaseState::new(case, at, method, &mut coin);
                state.first_cost = group.least_pair;
                state.draw = if matches!(goal, Goal::Race(_)) { coin.f64() } else { 0.0 };
                cases.push(state);
            }
            GroupState::new(group, first..cases.len())
        }));
        let mut pairing = Pairing::default();
        pairing.id = format!("{:016x}", coin.u64(..));
        pairing.across_settings =
            matches!(goal, Goal::Comparison(options) if options.across_settings);
        Self {
            plan,
            goal,
            groups,
            rows_to_test: cases.len(),
            cases,
            account: Account { budget, spent: Duration::ZERO },
            coin,
            record: Vec::new(),
            resumed_at: 0,
            pairing,
            running: 0,
            last_group: 0,
            is_taken: false,
            unattributed: Vec::new(),
            announced: Announced::default(),
        }
    }

    /// Makes this a comparison of one case that can be resumed, which keeps some of the allowance
    /// for false alarms back. It goes on from the `earlier` pairs, which count towards the plan's
    /// numbers of runs, and keeps the `id` of their comparison.
    pub fn resume(&mut self, id: Option<String>, earlier: Vec<Pair>) {
        let [case] = &mut self.cases[..] else { return };
        let wanted = case.method;
        for mut pair in earlier {
            pair.values.iter_mut().flatten().for_each(|own| own.case = Some(case.case.id.clone()));
            case.change_method(pair.method);
            self.record.push(Pair { case: case.case.id.clone(), ..pair });
            case.count_last(&self.record, self.groups[0].group.limits.most_runs);
        }
        // Pairs that were too few for a verdict could raise no false alarm, so they are continued.
        let last = self.record.last().map_or(1, |pair| pair.resumption);
        let has_judged = case.runs() >= Pairing::FEWEST_TO_JUDGE;
        case.change_method(wanted);
        self.pairing.sitting = last.saturating_add(has_judged.into());
        self.pairing.id = id.unwrap_or(self.pairing.id.clone());
        self.resumed_at = self.record.len();
    }

    /// Every pair so far.
    pub fn pairs(&self) -> &[Pair] {
        &self.record
    }

    pub(crate) fn most_runs(&self, case: &CaseState) -> usize {
        self.groups[case.group].group.limits.most_runs
    }

    /// The numbers of pairs at which a case gets an interim analysis.
    pub(crate) fn analyses_of(&self, case: &CaseState) -> Vec<usize> {
        let most = self.most_runs(case);
        let mut analyses =
            if self.plan.runs.is_some() { vec![most] } else { sequential::analyses(most) };
        let earlier = case.pairs.partition_point(|&at| at < self.resumed_at);
        analyses.retain(|&pairs| pairs > earlier);
        analyses
    }
}
