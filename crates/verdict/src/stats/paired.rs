//! The rule for live pairs in random order, and when to look at them.

use iron_envelope::Pairing;

use super::posterior::TAIL;
use super::{Assessment, Band, MOST_RUNS, Posterior, Remedy, Shift, Tables};
use super::{enough_runs, mean, sign_flip, variance};

/// The chance of a false alarm that a whole suite is allowed, over all its looks.
const SUITE_ALPHA: f64 = 0.01;

/// Fewer pairs can agree by chance too easily to be judged as pairs.
const FEWEST_PAIRS: usize = 6;

/// Fewer pairs can miss a loss that hits one run in seven altogether.
const FEWEST_FOR_NO_CHANGE: usize = 14;

/// Before the last look, `no_change` has several chances, so each is held to this.
const INTERIM_TAIL: f64 = 0.01;

/// The shortcut assumes normal noise, so it must clear a bar this many times higher.
const SHORTCUT_MARGIN: f64 = 10.0;

/// The numbers of pairs at which a live comparison of at most `max_pairs` may stop.
///
/// Each look spends some of the allowance for false alarms, so they are spaced by about half again.
///
/// ```
/// assert_eq!(iron_verdict::looks(100), [6, 10, 14, 20, 30, 45, 67, 100]);
/// ```
#[doc(hidden)]
pub fn looks(max_pairs: usize) -> Vec<usize> {
    let later = std::iter::successors(Some(20_usize), |pairs| pairs.checked_add(pairs / 2));
    let early = [FEWEST_PAIRS, 10, FEWEST_FOR_NO_CHANGE];
    early
        .into_iter()
        .chain(later)
        .take_while(|&pairs| pairs < max_pairs)
        .chain([max_pairs])
        .collect()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Look {
    Interim,
    /// Wherever the run ends.
    Last,
}

pub(crate) struct Evidence<'a> {
    pub differences: &'a [f64],
    pub pairing: &'a Pairing,
    pub rows: usize,
    pub band: Band,
    pub worse_is_up: bool,
    /// No pair differs by more than the metric can resolve.
    pub is_below_resolution: bool,
}

impl Evidence<'_> {
    /// Half of a row's allowance goes to the last look, and the others share the rest.
    fn alpha(&self, look: Look) -> f64 {
        let interim_looks = self.pairing.looks.len().saturating_sub(1).max(1);
        last_alpha(self.rows) / if look == Look::Last { 1.0 } else { interim_looks as f64 }
    }

    fn plain_mean(&self) -> Posterior {
        let pairs = self.differences.len();
        let error = (variance(self.differences) / pairs as f64).sqrt();
        Posterior { centre: mean(self.differences), error, freedom: pairs - 1 }
    }

    /// Whether "no difference" is ruled out in favour of this sign.
    fn is_significant(&self, sign: f64, alpha: f64, tables: &mut Tables) -> bool {
        let signed = || self.differences.iter().map(|difference| difference * sign);
        let mean = self.plain_mean();
        // Were the first run of a pair always slower, pairs of one order would all agree.
        let shortcut = signed().all(|difference| difference > 0.0)
            && ['A', 'B'].iter().all(|&first| self.pairing.order.contains(first))
            && mean.centre.abs() > mean.reach(alpha / SHORTCUT_MARGIN, tables);
        shortcut || sign_flip::p_value(signed()) < alpha
    }

    /// The plain mean, if it suggests a loss that the trimmed mean cannot see.
    fn uneven_mean(&self, look: Look, tables: &mut Tables) -> Option<f64> {
        let mean = self.plain_mean();
        let sign = if self.worse_is_up { 1.0 } else { -1.0 };
        let (loss, edge, reach) =
            (mean.centre * sign, self.band.edge_towards(sign), mean.reach(TAIL, tables));
        let is_suspect = match look {
            // More pairs can still be had, so a hint is reason enough to go on.
            Look::Interim => loss > edge / 2.0 && loss + reach > edge,
            Look::Last => loss > edge && loss > reach,
        };
        is_suspect.then_some(mean.centre)
    }
}

fn last_alpha(rows: usize) -> f64 {
    SUITE_ALPHA / 2.0 / rows as f64
}

/// None where there are too few pairs for the test to have had a chance.
pub(crate) fn assess(
    evidence: &Evidence<'_>,
    look: Look,
    tables: &mut Tables,
) -> Option<Assessment> {
    let pairs = evidence.differences.len();
    if pairs < FEWEST_PAIRS {
        return None;
    }
    let (band, alpha) = (evidence.band, evidence.alpha(look));
    let posterior = trimmed_mean(evidence.differences);
    let inside_tail = if look == Look::Last { TAIL } else { INTERIM_TAIL };
    let mut uneven_mean = None;
    let shift = match posterior.against(band, inside_tail, tables) {
        _ if evidence.is_below_resolution => Shift::Inside,
        Shift::Up if evidence.is_significant(1.0, alpha, tables) => Shift::Up,
        Shift::Down if evidence.is_significant(-1.0, alpha, tables) => Shift::Down,
        Shift::Inside => {
            uneven_mean = evidence.uneven_mean(look, tables);
            let is_enough = pairs >= FEWEST_FOR_NO_CHANGE && uneven_mean.is_none();
            if is_enough { Shift::Inside } else { Shift::Unclear }
        }
        _ => Shift::Unclear,
    };
    if shift == Shift::Unclear && look == Look::Last && pairs < fewest_for_a_change(alpha) {
        return None;
    }
    let one_pair = posterior.error.powi(2) * pairs as f64;
    let needed = match shift {
        Shift::Unclear => {
            pairs_needed(posterior.centre, one_pair, pairs, band, evidence.rows, tables)
        }
        _ => pairs,
    };
    let detectable = posterior.detectable(band.upper, alpha, tables);
    Some(Assessment { posterior, shift, detectable, remedy: Remedy::Pairs(needed), uneven_mean })
}

/// With fewer pairs, the exact test fails even if they all agree.
fn fewest_for_a_change(alpha: f64) -> usize {
    (-alpha.log2()) as usize + 1
}

/// About how many pairs would settle an effect of `centre`, given the variance of one pair.
pub(super) fn pairs_needed(
    centre: f64,
    one_pair: f64,
    so_far: usize,
    band: Band,
    rows: usize,
    tables: &mut Tables,
) -> usize {
    let is_enough = |&pairs: &usize| {
        let error = (one_pair / pairs as f64).sqrt();
        Posterior { centre, error, freedom: pairs / 3 }.is_settled(band, last_alpha(rows), tables)
    };
    enough_runs(so_far.max(FEWEST_FOR_NO_CHANGE - 1), is_enough).unwrap_or(MOST_RUNS.max(so_far))
}

/// The smallest effect that `pairs` pairs could show, if they scatter as these few do.
pub(crate) fn foresee(differences: &[f64], edge: f64, pairs: usize, rows: usize) -> f64 {
    let error = (variance(differences) / pairs as f64).sqrt();
    let posterior = Posterior { centre: 0.0, error, freedom: (pairs / 3).max(2) };
    posterior.detectable(edge, last_alpha(rows), &mut Tables::default())
}

/// The mean of the middle third, with Yuen's standard error. Differences between neighbouring
/// runs have a sharp peak and long tails, for which this is much steadier than a plain mean.
fn trimmed_mean(differences: &[f64]) -> Posterior {
    let mut sorted = differences.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let (count, cut) = (sorted.len(), (sorted.len() - 1) / 3);
    let middle = &sorted[cut..count - cut];
    let kept = middle.len();
    let winsorized: Vec<f64> =
        sorted.iter().map(|d| d.max(middle[0]).min(middle[kept - 1])).collect();
    let error = (variance(&winsorized) * (count - 1) as f64 / (kept * (kept - 1)) as f64).sqrt();
    Posterior { centre: mean(middle), error, freedom: kept - 1 }
}
