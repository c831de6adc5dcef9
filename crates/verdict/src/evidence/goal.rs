//! Which claims an estimate supports. An effect is the candidate less the baseline, on a scale on
//! which relative changes add up.

use iron_stats::sequential::{AlphaSpending, FEWEST_TO_RULE_OUT};
use iron_stats::{Estimate, PairedEstimate, Scale, TAIL};

use crate::claims::Claims;
use crate::limits::{Limits, finite};
use crate::remedy::{MOST_RUNS, enough_runs};
use crate::row::{Direction, Probabilities, Row};

/// The effects that have to be passed, or stayed within, to decide a row.
#[derive(Clone, Copy)]
pub(super) struct Goal {
    pub scale: Scale,
    /// 1 where a rise is a loss, and -1 where a fall is.
    pub sign: f64,
    /// The threshold's edges below and above zero. Between them the sides are equivalent.
    edges: [f64; 2],
    /// The largest loss that is within the tolerance, whatever the noise floor.
    pub tolerated_loss: f64,
    /// How far beyond the threshold a change must be.
    pub margin: f64,
}

impl Goal {
    pub(super) fn new(row: &Row, limits: Limits) -> Self {
        let (scale, base) = (Scale::fitting(&row.values), row.baseline.unwrap_or(0.0));
        let edges = |width: f64| match (scale, limits.resolution) {
            (Scale::Log, step) => {
                let (edge, step) = (width.ln_1p(), step / base);
                [(-edge).min((-step.min(1.0)).ln_1p()), edge.max(step.ln_1p())]
            }
            (Scale::Linear(0.0), step) => [-step, step],
            (Scale::Linear(size), step) => [-1.0, 1.0].map(|sign| sign * width.max(step / size)),
        };
        let is_higher_better = row.direction == Direction::Higher;
        Self {
            scale,
            sign: if is_higher_better { -1.0 } else { 1.0 },
            edges: edges(limits.tolerance.max(limits.floor.unwrap_or(0.0))),
            tolerated_loss: edges(limits.tolerance)[usize::from(!is_higher_better)].abs(),
            margin: 0.0,
        }
    }

    /// The claim that a rise, or else a fall, amounts to.
    pub(super) fn change(self, is_rise: bool) -> Claims {
        if is_rise == (self.sign > 0.0) { Claims::LOSS } else { Claims::GAIN }
    }

    /// A change needs its 90% interval beyond the threshold, and must be significant. The other
    /// claims allow `tail` of the estimate beyond each edge that they concern.
    pub(super) fn claims(
        self,
        estimate: Estimate,
        tail: f64,
        is_significant: impl FnOnce() -> bool,
    ) -> Claims {
        let ([lower, upper], [low, high]) = (self.edges, estimate.interval());
        let (centre, margin_of_error) = (estimate.centre, estimate.margin_of_error(tail));
        let is_beyond = low > upper + self.margin || high < lower - self.margin;
        let is_within = lower <= centre - margin_of_error && centre + margin_of_error <= upper;
        let mut claims = Claims::empty();
        claims.set(self.change(centre > 0.0), is_beyond && is_significant());
        claims.set(Claims::UNCHANGED, is_within);
        claims.set(Claims::NO_SLOWER, centre * self.sign + margin_of_error <= self.tolerated_loss);
        claims
    }

    /// Whether this estimate would support a stronger claim than `claims`, at the level `alpha`.
    pub(super) fn would_add_to(self, claims: Claims, estimate: Estimate, alpha: f64) -> bool {
        !claims.contains(self.claims(estimate, TAIL, || estimate.is_significant(alpha)))
    }

    /// About how many live pairs would support a stronger claim than `claims`, if the estimate held.
    pub(super) fn pairs_needed(
        self,
        claims: Claims,
        so_far: &PairedEstimate,
        spending: AlphaSpending,
    ) -> usize {
        let alpha = spending.final_level();
        let is_enough = |pairs| self.would_add_to(claims, so_far.projected(pairs, 1.0), alpha);
        enough_runs(so_far.pairs.max(FEWEST_TO_RULE_OUT - 1), is_enough)
            .unwrap_or(MOST_RUNS.max(so_far.pairs))
    }

    /// The smallest effect that would have been called a change.
    pub(super) fn detectable(self, estimate: Estimate, alpha: f64) -> f64 {
        estimate.detectable(self.edges[1] + self.margin, alpha)
    }

    /// Writes the threshold on a row.
    pub(super) fn show_threshold(self, row: &mut Row, limits: Limits) {
        let step = finite(limits.resolution / row.baseline.unwrap_or(0.0).abs()).unwrap_or(0.0);
        row.band = Some(limits.tolerance.max(limits.floor.unwrap_or(0.0)).max(step));
        row.threshold = self.relative(self.edges);
    }

    /// Writes an estimate on a row. The change and its interval both come from it, so that the one
    /// lies within the other.
    pub(super) fn show_estimate(self, row: &mut Row, estimate: Estimate) {
        let base = row.baseline.unwrap_or(0.0).abs();
        row.delta_rel = self.scale.relative(estimate.centre);
        row.delta_abs = finite(row.delta_rel.map_or(estimate.centre, |change| change * base));
        // Values that agree to their last digit show no spread, which does not make them exact.
        row.interval = self.relative(estimate.interval()).filter(|[low, high]| low < high);
        let down = estimate.probability_below(self.edges[0]);
        let up = estimate.probability_above(self.edges[1]);
        let (better, worse) = if self.sign > 0.0 { (down, up) } else { (up, down) };
        let shares = Probabilities { better, equivalent: (1.0 - up - down).max(0.0), worse };
        let is_known = (up + down).is_finite() && row.direction != Direction::Unknown;
        row.probabilities = is_known.then_some(shares);
    }

    fn relative(self, [low, high]: [f64; 2]) -> Option<[f64; 2]> {
        Some([self.scale.relative(low)?, self.scale.relative(high)?])
    }
}
