//! Why runs cannot be ranked.

/// Why runs cannot be ranked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No run has a number of this name.
    #[error("no run has the metric `{name}`; they have {}", list(known))]
    NoSuchMetric {
        /// What was asked for.
        name: String,
        /// The metrics that the runs have.
        known: Vec<String>,
    },
    /// No run has a param that is to be chosen between. The text says which they have.
    #[error("{0}")]
    NoSuchParam(String),
    /// Neither the files nor the policy say which way is better, or the files disagree.
    #[error("it is not known whether higher or lower is better for `{0}`")]
    NoDirection(String),
    /// No metric was asked for, and the runs have none of the usual ones.
    #[error("the runs have no throughput, latency, energy or cost; they have {}", list(known))]
    NoDefault {
        /// The metrics that the runs have.
        known: Vec<String>,
    },
    /// There is no result, or none that the filter keeps.
    #[error("there is no result to compare")]
    NoRuns,
    /// Every pair of runs is compared, so their number has a limit.
    #[error("{0} runs are too many to rank against each other; the limit is {MOST_RUNS}")]
    TooMany(usize),
}

fn list(names: &[String]) -> String {
    match names.split_at(names.len().min(30)) {
        ([], _) => "no numbers".into(),
        (shown, []) => shown.join(", "),
        (shown, rest) => format!("{} and {} more", shown.join(", "), rest.len()),
    }
}

pub(super) const MOST_RUNS: usize = 2000;
