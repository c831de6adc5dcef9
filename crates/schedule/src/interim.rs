//! A group-sequential test: interim analyses stop each case once it is decided.

use iron_analysis::chance_to_decide;
use iron_envelope::{Caveat, CaveatKind, Envelope};
use iron_verdict::{Basis, Direction, Options, Row, Verdict, compare};

use crate::budget::Account;
use crate::case_state::CaseState;
use crate::event::Decided;
use crate::group_state::GroupState;
use crate::side::BySide;

/// A case is given up once the chance of deciding it, even with all the time that is left, is below
/// this. Sequential trials call that stopping for futility.
const FUTILITY: f64 = 0.1;

/// No case is given up before it has this many pairs, since fewer say too little of its noise.
const FEWEST_TO_GIVE_UP: usize = 14;

/// A row that is known to be no slower may still be a gain. If it looks like one, it is measured
/// further where at most this many times its present pairs would tell.
const CHEAP_GROWTH: usize = 2;

/// A suspect that stays undecided must not take all the time from those that are yet to be found.
const MOST_WEIGHT: f64 = 100.0;

/// The rows of one case whose verdict could be a false alarm.
pub(crate) fn tested_rows(sides: &BySide<Envelope>, options: &Options) -> Vec<Row> {
    let mut rows = compare(&sides.baseline, &sides.candidate, options).metrics;
    rows.retain(|row| {
        row.direction != Direction::Unknown
            && row.basis.is_some_and(|basis| basis != Basis::Count)
            && row.restates.is_none()
    });
    rows
}

/// How many times an even share of the time a case deserves, given its rows so far. It grows with
/// the square of the worst apparent loss, so a large loss is decided before others are cleared.
fn weight(rows: &[Row]) -> f64 {
    let suspicion = |row: &Row| {
        let sign = if row.direction == Direction::Higher { -1.0 } else { 1.0 };
        Some((sign * row.delta_rel? / row.band?).max(1.0).powi(2))
    };
    let open = rows.iter().filter(|row| row.is_open());
    open.filter_map(suspicion).fold(1.0, f64::max).min(MOST_WEIGHT)
}

/// Whether a row that has had so many `runs` could be decided by the pairs that are `reachable`.
pub(crate) fn has_hope(row: &Row, runs: usize, reachable: usize, tests: usize) -> bool {
    // With no time for another pair, it is the budget that ends the case.
    runs < FEWEST_TO_GIVE_UP
        || reachable == runs
        || chance_to_decide(row, reachable, tests) >= FUTILITY
}

/// Closes a case that more pairs would not help, given its rows so far. `tests` is the number of rows
/// that share the allowance for false alarms. Only a planned analysis has a part of that allowance,
/// so any other can close a case only by clearing it.
pub(crate) fn analyse(
    case: &mut CaseState,
    rows: &[Row],
    (account, group): (&Account, &GroupState),
    tests: usize,
    is_planned: bool,
) {
    let (runs, reachable) = (case.runs(), account.reachable_pairs(case, group));
    let is_cheap = |row: &Row| {
        let affordable = reachable.min(CHEAP_GROWTH * runs);
        let is_likely = row.probabilities.is_some_and(|odds| odds.better > odds.equivalent);
        is_likely
            && row.runs_needed.is_some_and(|pairs| pairs <= affordable)
            && !account.is_half_spent()
    };
    case.weight = weight(rows);
    let is_unsettled = |row: &Row| row.is_open() || row.verdict == Verdict::Regression;
    if !is_planned && rows.iter().any(is_unsettled) {
        return;
    }
    case.is_open = rows.iter().any(|row| match row.is_open() {
        true => has_hope(row, runs, reachable, tests),
        false if row.gates => row.no_slower && is_cheap(row),
        // An accepted change does not gate, but its size is still shown.
        false => row.verdict == Verdict::Inconclusive && runs < FEWEST_TO_GIVE_UP,
    });
    let originals = || rows.iter().filter(|row| row.restates.is_none());
    case.decided = Decided {
        rows: originals().filter(|row| !row.is_open()).count(),
        total: originals().count(),
    };
    if !case.is_open {
        let message = format!(
            "measuring stopped early, since the {reachable} pairs that --budget and --max-runs \
             allow were unlikely to decide it; a pair takes {:.0?}",
            case.cost()
        );
        let places = rows.iter().filter(|row| row.is_open()).filter_map(|row| row.positions[1]);
        let caveat = Caveat::new(CaveatKind::Undecided, message);
        case.given_up = places.map(|at| (at as usize, caveat.clone())).collect();
    }
}
