//! Checks that a case's short, quiet pairs tell the same as the user's own command would.
//!
//! Each case is checked once, before its first interim analysis, in two ways. One pair runs for as
//! long as a plain run does, if the budget allows, and must show the same change. And no figure may
//! be far worse than that of a plain run, which has the program as it was built, the wall clock and
//! the machine to itself. What seems to disagree is measured again before it is believed.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use iron_envelope::{Better, CaseId, Clock, Kind, Method, median};
use iron_harness::Size;
use iron_process::activity::Scope;
use iron_schedule::{BySide, Obstacle, Side};

use crate::pair_order::{Observed, PairOrder, time_of_both};
use crate::session::RunResult;

/// A case is checked after this many pairs, which show how far its figures scatter.
const PAIRS_BEFORE_CHECK: usize = 4;

/// The long pairs of a suite share this part of its budget, up to the time below.
const SHARE_OF_BUDGET: f64 = 0.125;
const MOST_TIME: Duration = Duration::from_secs(16);

/// The most time for one long pair. Most harnesses give a plain run a second.
const LONGEST_PAIR: Duration = Duration::from_secs(2);

/// A long pair must differ from all the short ones by more than this, as the log of a ratio.
const LEAST_DISAGREEMENT: f64 = 0.07;

/// A figure may be this many times that of a plain run, since the sides share one core's caches,
/// and a garbage collector has no core of its own. A busy machine only slows the plain run down.
const MOST_INFLATION: f64 = 2.0;

/// For each judged figure, by its row and its name, the log of its cost on each side.
pub(crate) type Costs = BTreeMap<(String, String), BySide<f64>>;

/// What the cases of one workload have given so far.
#[derive(Default)]
pub(crate) struct PlainCheck {
    probes: HashMap<CaseId, Costs>,
    /// With the size and the method that they were measured by.
    pairs: HashMap<CaseId, ((Size, Method), Vec<Costs>)>,
    checked: HashSet<CaseId>,
}

/// A case that is to be checked now.
pub(crate) struct Due {
    /// Its place in the order.
    at: usize,
    short: Vec<Costs>,
    probe: Costs,
}

/// How the check runs one more pair.
pub(crate) struct Checker<'a> {
    pub measure: &'a mut dyn FnMut(PairOrder<'_>) -> Observed,
    /// Gives a size that is this many times as long.
    pub lengthen: &'a dyn Fn(u32) -> Size,
    pub scope: Scope,
    /// How long the long pair of one case may take.
    pub allowance: Duration,
}

/// The time for the long pair of each of this many cases.
pub(crate) fn allowance(budget: Option<Duration>, cases: usize) -> Duration {
    let all = budget.map_or(MOST_TIME, |all| all.mul_f64(SHARE_OF_BUDGET).min(MOST_TIME));
    LONGEST_PAIR.min(all / cases.max(1) as u32)
}

impl PlainCheck {
    /// A probe is a plain run.
    pub(crate) fn note_probe(&mut self, cases: &[CaseId], observed: &Observed) {
        self.probes.extend(cases.iter().cloned().zip(costs(cases, observed, None)));
    }

    /// Takes a pair, and gives those of its cases that are due. Each case is due only once.
    pub(crate) fn note_pair(
        &mut self,
        order: PairOrder<'_>,
        observed: &Observed,
        scope: Scope,
    ) -> Vec<Due> {
        if order.cases.iter().all(|case| self.checked.contains(case)) {
            return Vec::new();
        }
        let (way, all) = ((order.size, order.method), costs_of(order, observed, scope));
        let due = all.into_iter().enumerate().filter_map(|(at, costs)| {
            let case = Some(&order.cases[at]).filter(|&case| !self.checked.contains(case))?;
            let earlier = self.pairs.remove(case).filter(|(known, _)| *known == way);
            let mut short = earlier.map(|(_, pairs)| pairs).unwrap_or_default();
            short.push(costs);
            if short.len() < PAIRS_BEFORE_CHECK {
                self.pairs.insert(case.clone(), (way, short));
                return None;
            }
            self.checked.insert(case.clone());
            Some(Due { at, short, probe: self.probes.remove(case).unwrap_or_default() })
        });
        due.collect()
    }
}

pub(crate) fn costs_of(order: PairOrder<'_>, observed: &Observed, scope: Scope) -> Vec<Costs> {
    costs(order.cases, observed, (order.method.clock == Clock::Cpu).then_some(scope))
}

impl Checker<'_> {
    /// Checks the cases that are `due` after this pair. For each that is amiss, it gives its place in
    /// the order, what is wrong with its pairs, and the size that it needs instead.
    pub(crate) fn check(
        &mut self,
        due: &[Due],
        pair: PairOrder<'_>,
        observed: &Observed,
    ) -> Vec<(usize, Obstacle, Size)> {
        // Only the timed part of a pair grows with its size.
        let each =
            time_of_both(observed, pair.method.mode, RunResult::timed) / pair.cases.len() as u32;
        let allowed = self.allowance.div_duration_f64(each);
        let factor = allowed.min(LONGEST_PAIR.div_duration_f64(2 * pair.size.span)) as u32;
        let cases = Vec::from_iter(due.iter().map(|own| pair.cases[own.at].clone()));
        let order = PairOrder { cases: &cases, ..pair };
        let long = (factor > 1 && !due.is_empty()).then(|| self.costs(self.longer(order, factor)));
        let amiss = due.iter().enumerate().filter_map(|(number, Due { at, short, probe })| {
            let alone = PairOrder { cases: &cases[number..=number], ..order };
            match long.as_ref().and_then(|all| self.length(alone, factor, short, &all[number])) {
                Some(size) => Some((*at, Obstacle::TooShort, size)),
                None => self.is_inflated(alone, short, probe).then_some((
                    *at,
                    Obstacle::Inflated,
                    order.size,
                )),
            }
        });
        amiss.collect()
    }

    fn costs(&mut self, order: PairOrder<'_>) -> Vec<Costs> {
        let observed = (self.measure)(order);
        costs_of(order, &observed, self.scope)
    }

    fn longer<'o>(&self, order: PairOrder<'o>, factor: u32) -> PairOrder<'o> {
        PairOrder { size: (self.lengthen)(factor), ..order }
    }

    /// The size that a case needs, where its `long` pair disagrees with the `short` ones and a second
    /// pair bears that out. A quarter of the length is tried first, since it leaves time for more pairs.
    fn length(
        &mut self,
        order: PairOrder<'_>,
        factor: u32,
        short: &[Costs],
        long: &Costs,
    ) -> Option<Size> {
        let (figure, beyond) = long.iter().find_map(|(figure, long)| {
            Some((figure, disagreement(&changes(short, figure), change(long))?))
        })?;
        [factor / 4, factor].into_iter().filter(|&factor| factor > 1).find_map(|factor| {
            let order = self.longer(order, factor);
            let again =
                disagreement(&changes(short, figure), change(self.costs(order)[0].get(figure)?))?;
            (again / beyond > 0.5).then_some(order.size)
        })
    }

    /// Whether a figure is far worse than in the `probe`, and than in two more plain runs. Each of
    /// those has a quiet pair beside it, because the machine's own speed may have changed.
    fn is_inflated(&mut self, order: PairOrder<'_>, quiet: &[Costs], probe: &Costs) -> bool {
        let plain = PairOrder { method: Method::default(), files: None, ..order };
        let is_plain = order.method == plain.method && order.files.is_none();
        let mut suspects = Vec::from_iter(probe.keys().flat_map(|f| Side::BOTH.map(|s| (f, s))));
        let mut still_show = |quiet: &Costs, plain: &Costs| {
            suspects.retain(|&(figure, side)| {
                let both = quiet.get(figure).zip(plain.get(figure));
                both.is_some_and(|(quiet, plain)| quiet[side] - plain[side] > MOST_INFLATION.ln())
            });
            !suspects.is_empty()
        };
        !is_plain
            && quiet.iter().all(|quiet| still_show(quiet, probe))
            && (0..2).all(|_| still_show(&self.costs(order)[0], &self.costs(plain)[0]))
    }
}

fn change(cost: &BySide<f64>) -> f64 {
    cost.candidate - cost.baseline
}

pub(crate) fn changes(pairs: &[Costs], figure: &(String, String)) -> Vec<f64> {
    pairs.iter().filter_map(|pair| pair.get(figure)).map(change).collect()
}

/// How far a `long` pair's change lies from that of the `short` ones, unless their scatter explains
/// it. A large change may differ more, since its verdict is the same.
fn disagreement(short: &[f64], long: f64) -> Option<f64> {
    let usual = median(short).filter(|_| short.len() >= PAIRS_BEFORE_CHECK)?;
    let scatter = short.iter().map(|own| (own - usual).abs()).fold(0.0, f64::max);
    let allowed = LEAST_DISAGREEMENT + 2.0 * scatter + usual.abs() / 4.0;
    Some(long - usual).filter(|beyond| beyond.abs() > allowed)
}

/// The costs of each case. With the `scope` of a CPU clock, they include the waits that it left out.
fn costs(cases: &[CaseId], observed: &Observed, scope: Option<Scope>) -> Vec<Costs> {
    let of_side = |case: &CaseId, side: Side| {
        let (run, trace) = &observed[side];
        let activity = scope.map(|scope| trace.activity(&run.window(case), scope));
        let busy = 1.0 - activity.map_or(0.0, |activity| activity.share(activity.waiting));
        let rows = run.results.iter().filter(|row| cases.len() == 1 || row.name == case.label());
        let metrics = rows.flat_map(|row| row.metrics.iter().map(move |metric| (row, metric)));
        let judged = metrics.filter(|(_, metric)| metric.kind == Kind::Measure && !metric.info);
        BTreeMap::from_iter(judged.filter_map(|(row, metric)| {
            let sign = if metric.better? == Better::Higher { -1.0 } else { 1.0 };
            let cost = sign * metric.centre()?.ln() - busy.ln();
            cost.is_finite().then(|| ((row.label(), metric.name.clone()), cost))
        }))
    };
    let of_case = |case: &CaseId| {
        let candidate = of_side(case, Side::Candidate);
        let both = of_side(case, Side::Baseline).into_iter().filter_map(|(figure, baseline)| {
            let candidate = *candidate.get(&figure)?;
            Some((figure, BySide { baseline, candidate }))
        });
        both.collect()
    };
    cases.iter().map(of_case).collect()
}

#[cfg(test)]
mod tests {
    use iron_envelope::{Benchmark, Metric, Mode};
    use iron_process::activity::{Trace, Window};
    use iron_schedule::method;

    use super::*;

    /// Checks a case whose time `cost` gives, and counts the pairs that the check added.
    fn check(
        mut cost: impl FnMut(&PairOrder<'_>, Side) -> f64,
    ) -> (Option<(Obstacle, Size)>, usize) {
        let (cases, mut check, mut pairs) = ([CaseId::default()], PlainCheck::default(), 0);
        let mut measure = |order: PairOrder<'_>| {
            pairs += 1;
            BySide::from_fn(|side| {
                let time = Metric::from_value("time", cost(&order, side));
                let results =
                    vec![Benchmark::new("b").with_metric(time.with_better(Better::Lower))];
                let whole = Some(Window::of_run(Duration::ZERO..order.size.span * 2));
                (RunResult { results, whole, ..RunResult::default() }, Trace::default())
            })
        };
        let order = PairOrder::new(&cases, method(Clock::Cpu, Mode::Together));
        check.note_probe(&cases, &measure(PairOrder { method: Method::default(), ..order }));
        let mut found = None;
        for _ in 0..10 {
            let (observed, lengthen) = (measure(order), &|factor| Size::PAIR.times(factor));
            let (scope, allowance) = (Scope::Process, allowance(None, 1));
            let mut checker = Checker { measure: &mut measure, lengthen, scope, allowance };
            let amiss = checker.check(&check.note_pair(order, &observed, scope), order, &observed);
            found = found.or(amiss.first().map(|&(_, obstacle, size)| (obstacle, size)));
        }
        (found, pairs - 11)
    }

    #[test]
    fn a_step_that_short_runs_never_reach_gets_runs_that_do() {
        for (milliseconds, factor) in [(100, 12), (500, 50)] {
            let (found, _) = check(|order, side| {
                let is_reached = order.size.span > Duration::from_millis(milliseconds);
                if is_reached && side == Side::Candidate { 1.2 } else { 1.0 }
            });
            assert_eq!(found, Some((Obstacle::TooShort, Size::PAIR.times(factor))));
        }
    }

    #[test]
    fn a_figure_that_the_quiet_method_inflates_is_measured_the_plain_way() {
        let (found, _) = check(|order, _| if order.method.clock == Clock::Cpu { 3.0 } else { 1.0 });
        assert_eq!(found, Some((Obstacle::Inflated, Size::PAIR)));
    }

    #[test]
    fn noise_almost_never_fires_it_and_it_costs_about_one_pair() {
        let mut dice = fastrand::Rng::with_seed(1);
        for (quiet, busy) in [(0.01, 0.05), (0.05, 0.4)] {
            let mut noisy = |order: &PairOrder<'_>, _| {
                let normal = (0..12).map(|_| dice.f64()).sum::<f64>() - 6.0;
                let is_quiet = order.method.clock == Clock::Cpu;
                (if is_quiet { quiet * normal } else { busy * normal.abs() }).exp()
            };
            let all = Vec::from_iter((0..500).map(|_| check(&mut noisy)));
            assert!(all.iter().filter(|(found, _)| found.is_some()).count() <= 5);
            assert!(all.iter().map(|(_, pairs)| pairs).sum::<usize>() < 600);
        }
    }
}
