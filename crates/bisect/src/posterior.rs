//! The probability of each suspect, given what has been measured.
//!
//! A hypothesis is a commit and a rise: the commit takes the loss from one level to a higher one.
//! The likeliest rise beforehand is from nothing to the whole loss. The smaller ones let a reading
//! halfway up count as a sign of two losses, where plain bisection would have to call it noise.

use std::collections::BTreeSet;

use iron_stats::mean;

use crate::Graph;
use crate::estimate::Estimate;

/// The whole loss is cut into this many equal parts, whose ends are the levels.
const PARTS: usize = 6;

/// A rise of one part could be made up from the noise on a flat stretch between two losses.
const SMALLEST_RISE: usize = 2;

/// The prior probability that one commit made the whole loss.
const PRIOR_OF_ONE_STEP: f64 = 0.7;

/// The likelihood is Student's t. Its heavy tails keep one wild reading from ruling a commit out.
const DEGREES_OF_FREEDOM: f64 = 4.0;

/// How much worse a commit is than its anchor, leaving out the losses that have been explained.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Level {
    pub commit: usize,
    pub estimate: Estimate,
}

/// The probability of each commit, by its number, under the likeliest rise. Averaging over the
/// rises would put the median between two losses, where another reading tells nothing new.
#[derive(Debug)]
pub(crate) struct Posterior(Vec<f64>);

impl Posterior {
    /// `prior` has a weight for each commit. Gives `None` if no commit has any.
    pub(crate) fn new(graph: &Graph, prior: &[f64], levels: &[Level], whole: f64) -> Option<Self> {
        let densities: Vec<_> = levels.iter().map(|l| densities(l.estimate, whole)).collect();
        let rises =
            (0..PARTS).flat_map(|from| (from + SMALLEST_RISE..=PARTS).map(move |to| (from, to)));
        let partial_rises = (rises.clone().count() - 1) as f64;
        let under = |(from, to): (usize, usize)| {
            let mut logs: Vec<f64> = prior.iter().map(|weight| weight.ln()).collect();
            for (level, density) in levels.iter().zip(&densities) {
                // Other losses may put a commit at any level on its own side of the rise.
                let before = (density[from] + mean(&density[..=from])).ln();
                let after = (density[to] + mean(&density[to..])).ln();
                for suspect in graph.suspects() {
                    logs[suspect] +=
                        if graph.contains(level.commit, suspect) { after } else { before };
                }
            }
            let peak = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            let total = peak + logs.iter().map(|log| (log - peak).exp()).sum::<f64>().ln();
            let prior_of_rise = match to - from {
                PARTS => PRIOR_OF_ONE_STEP,
                _ => (1.0 - PRIOR_OF_ONE_STEP) / partial_rises,
            };
            (total + prior_of_rise.ln(), logs.iter().map(|log| (log - total).exp()).collect())
        };
        let possible = rises.map(under).filter(|(evidence, _)| evidence.is_finite());
        possible.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, chances)| Self(chances))
    }

    pub(crate) fn of(&self, commits: &[usize]) -> f64 {
        commits.iter().map(|&commit| self.0[commit]).sum()
    }

    pub(crate) fn likeliest(&self) -> usize {
        (0..self.0.len()).max_by(|&a, &b| self.0[a].total_cmp(&self.0[b])).unwrap_or(0)
    }

    /// The commit whose ancestors hold closest to half of the probability. Commits that do not
    /// build come in stretches, so those near a skipped one count for less.
    pub(crate) fn best_probe(&self, graph: &Graph, skipped: &BTreeSet<usize>) -> Option<usize> {
        let worth = |probe: usize| {
            let ancestors = graph.suspects().filter(|&suspect| graph.contains(probe, suspect));
            let share: f64 = ancestors.map(|suspect| self.0[suspect]).sum();
            let nearest = skipped.iter().map(|other| other.abs_diff(probe)).min().unwrap_or(1);
            let chance_to_build = nearest as f64 / (nearest + skipped.len()) as f64;
            (probe, share.min(1.0 - share) * chance_to_build)
        };
        let probes = graph.suspects().filter(|&at| at != graph.bad() && !skipped.contains(&at));
        probes.map(worth).max_by(|a, b| a.1.total_cmp(&b.1)).map(|(probe, _)| probe)
    }
}

/// The likelihood of a reading at each level, up to a factor that is the same for all of them.
fn densities(reading: Estimate, whole: f64) -> [f64; PARTS + 1] {
    // A reading beyond either end says no more than one at that end.
    let position = (reading.loss / whole).clamp(0.0, 1.0);
    let scale = (reading.standard_error / whole).hypot(0.5 / PARTS as f64);
    std::array::from_fn(|level| {
        let t = (position - level as f64 / PARTS as f64) / scale;
        (1.0 + t * t / DEGREES_OF_FREEDOM).powf(-(DEGREES_OF_FREEDOM + 1.0) / 2.0)
    })
}
