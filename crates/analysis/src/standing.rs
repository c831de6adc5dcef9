//! How a metric compares with its reference implementation.

use iron_envelope::{Better, Kind, Metric, Pairing, Values};
use iron_stats::{PairedEstimate, mean};

/// How a metric stands against its reference, in per cent. 100 is level, and more is better.
pub(crate) struct Standing {
    pub percent: f64,
    /// The central 90%, where there are enough pairs.
    pub interval: Option<[f64; 2]>,
}

/// Each run has the reference's run of the same number beside it in time, so the estimate rests on
/// the ratio within each pair, from which drift cancels. Other runs give the ratio of the means.
pub(crate) fn standing(metric: &Metric, better: Better) -> Option<Standing> {
    let reference = metric.reference.as_ref()?;
    let share = |own: f64, theirs: f64| match better {
        Better::Higher => own / theirs,
        Better::Lower => theirs / own,
    };
    let shares: Option<Vec<f64>> = match &metric.values {
        Values::Runs(runs) if runs.len() == reference.runs.len() => {
            let of_pair = |(own, theirs): (&Vec<f64>, &Vec<f64>)| {
                Some(share(mean(own), mean(theirs))).filter(|s| s.is_normal() && *s > 0.0)
            };
            runs.iter().zip(&reference.runs).map(of_pair).collect()
        }
        _ => None,
    };
    let Some(shares) = shares.filter(|shares| shares.len() >= Pairing::FEWEST_TO_JUDGE) else {
        let percent = 100.0 * share(metric.centre()?, reference.centre()?);
        return (percent.is_finite() && percent >= 0.0)
            .then_some(Standing { percent, interval: None });
    };
    // The shares are measured relative to the first pair's, so that equal shares give exactly their
    // own value back, with no rounding error.
    let effects: Vec<f64> = shares.iter().map(|share| (share / shares[0]).ln()).collect();
    let percent = |effect: f64| 100.0 * shares[0] * effect.exp();
    let estimate = PairedEstimate::new(&effects, &[], 1.0).estimate;
    let is_exact = metric.kind == Kind::Count && effects.iter().all(|&effect| effect == 0.0);
    let interval = (!is_exact).then(|| estimate.interval().map(percent));
    Some(Standing { percent: percent(estimate.centre), interval })
}
