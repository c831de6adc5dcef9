//! Statistics on ranks, which a few wild values cannot sway.

/// An estimate above this is more likely a change that has not been found yet than noise.
const HIGHEST_AUTOCORRELATION: f64 = 0.6;

/// Added to the highest score that chance is expected to give. It sets the rate of false changes.
const MARGIN: f64 = 1.35;

/// Each value's rank, minus the mean rank. Equal values share the mean of their ranks.
pub(super) fn centred(values: &[f64]) -> Vec<f64> {
    let mut order: Vec<(f64, usize)> = values.iter().copied().zip(0..).collect();
    order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut ranks = vec![0.0; values.len()];
    let mut below = 0;
    for tied in order.chunk_by(|a, b| a.0 == b.0) {
        let rank = below as f64 + (tied.len() as f64 - values.len() as f64) / 2.0;
        tied.iter().for_each(|&(_, at)| ranks[at] = rank);
        below += tied.len();
    }
    ranks
}

/// The Mann-Whitney z score of the best place to cut the values in two, and that place. This is
/// the standardised form of Pettitt's test. Each part keeps at least `shortest` values.
pub(super) fn best_cut(values: &[f64], shortest: usize) -> Option<(usize, f64)> {
    let ranks = centred(values);
    let count = values.len() as f64;
    let variance = ranks.iter().map(|rank| rank * rank).sum::<f64>() / (count - 1.0);
    let (mut sum, mut best) = (0.0, None);
    for (at, rank) in (1..=values.len().saturating_sub(shortest)).zip(ranks) {
        sum += rank;
        let square = sum * sum * count / (at as f64 * (count - at as f64) * variance);
        if at >= shortest && square > best.map_or(0.0, |(_, highest)| highest) {
            best = Some((at, square));
        }
    }
    best.map(|(at, square)| (at, square.sqrt()))
}

/// By what factor a z score overstates the evidence, given these residuals. A machine's slow
/// spells make neighbours alike, so they count as fewer independent values. This is the usual
/// correction for the effective sample size of a first-order autoregressive process.
pub(super) fn inflation(residuals: &[f64]) -> f64 {
    let lagged: f64 = residuals.windows(2).map(|pair| pair[0] * pair[1]).sum();
    let squares: f64 = residuals.iter().map(|residual| residual * residual).sum();
    let autocorrelation = if squares > 0.0 { lagged / squares } else { 0.0 };
    let autocorrelation = autocorrelation.clamp(0.0, HIGHEST_AUTOCORRELATION);
    ((1.0 + autocorrelation) / (1.0 - autocorrelation)).sqrt()
}

/// The z score that a change needs if it rests on `support` of a series' `count` values. A series
/// has more short stretches than long ones, so chance gives the short ones higher scores. This is
/// the usual calibration of a multiscale scan statistic.
pub(super) fn critical_score(count: usize, support: f64) -> f64 {
    (2.0 * (count as f64 / support).ln()).sqrt() + MARGIN
}
