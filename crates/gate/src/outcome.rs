use iron_runner::Live;
use iron_verdict::Comparison;

use crate::Error;

/// The verdicts, and the measurements behind them.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The verdicts.
    pub comparison: Comparison,
    /// Both sides of the live run, if there was one.
    pub live: Option<Live>,
    /// The base did not build or run. The verdicts that could be had stand, but are no pass.
    pub base_error: Option<Error>,
}

impl Outcome {
    pub(crate) fn stored(comparison: Comparison) -> Self {
        Self { comparison, live: None, base_error: None }
    }

    /// `base` names the baseline in an error.
    pub(crate) fn of_live(comparison: Comparison, live: Live, base: &str) -> Self {
        let base_error = live.baseline_failure(&comparison).map(|result| {
            let reason = result.caveats.first().map(|caveat| caveat.message.clone());
            let reason = reason.or(result.failure().map(|failure| failure.to_string()));
            let output = result.failure_output.as_ref().filter(|output| !output.is_empty());
            let output = output.map(|output| format!("; its output ends:\n{output}"));
            let cause = format!(
                "{}: {}{}",
                result.label(),
                reason.unwrap_or_default(),
                output.unwrap_or_default()
            );
            Error::Base { commit: base.to_owned(), cause }
        });
        Self { comparison, live: Some(live), base_error }
    }
}
