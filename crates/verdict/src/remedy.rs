//! What would decide an inconclusive row, if its estimate held.

use iron_envelope::Pairing;
use iron_stats::percent;
use iron_stats::sequential::FEWEST_TO_RULE_OUT;

use crate::row::Row;

/// Beyond this, an estimate of the runs needed is no longer advice.
pub(crate) const MOST_RUNS: usize = 1000;

#[derive(Debug, Clone, Copy)]
pub(crate) enum Remedy {
    Runs(usize),
    Pairs(usize),
    /// This many live pairs would decide it. No number of stored runs can, since they do not reduce
    /// the noise between snapshots.
    PairsInstead(usize),
    /// There are too few pairs to say how many are needed. The next takes this many milliseconds.
    FirstPairs(Option<u64>),
}

/// The first of a growing series of run counts, above `after`, that is enough.
pub(crate) fn enough_runs(after: usize, is_enough: impl Fn(usize) -> bool) -> Option<usize> {
    std::iter::successors(after.checked_add(1), |runs| runs.checked_add(runs.div_ceil(6)))
        .take_while(|&runs| runs < MOST_RUNS)
        .find(|&runs| is_enough(runs))
}

impl Remedy {
    pub(crate) fn runs(self) -> usize {
        match self {
            Self::Runs(runs) | Self::Pairs(runs) | Self::PairsInstead(runs) => runs,
            Self::FirstPairs(_) => FEWEST_TO_RULE_OUT,
        }
    }

    pub(crate) fn advice(self, row: &Row) -> String {
        let runs = self.runs();
        let about = if runs >= MOST_RUNS { "over" } else { "about" };
        let remedy = match self {
            Self::Runs(_) => format!("{about} {runs} runs a side would decide it"),
            Self::Pairs(_) => format!("{about} {runs} pairs would decide it"),
            Self::PairsInstead(_) => format!(
                "more stored runs cannot decide it, but {about} {runs} runs a side in live pairs \
                 would"
            ),
            Self::FirstPairs(cost) => format!(
                "{} cannot tell noise from change; it takes {} pairs to show a large change, and \
                 {runs} to rule one out{}",
                if row.run_counts.contains(&1) { "one pair" } else { "two pairs" },
                Pairing::FEWEST_TO_JUDGE,
                cost.map(|ms| format!("; the next pair would take {}", roughly(ms)))
                    .unwrap_or_default(),
            ),
        };
        match row.detectable {
            _ if row.no_slower => format!("it is no slower, and may be a gain; {remedy}"),
            Some(size) => {
                format!("this data could show a change of {} or more; {remedy}", percent(size))
            }
            None => remedy,
        }
    }
}

fn roughly(milliseconds: u64) -> String {
    let seconds = milliseconds as f64 / 1000.0;
    match milliseconds {
        ..1000 => format!("about {} ms", milliseconds.max(1)),
        1000..10_000 => format!("about {seconds:.1} s"),
        10_000..120_000 => format!("about {seconds:.0} s"),
        _ => format!("about {:.0} min", seconds / 60.0),
    }
}
