//! What can be said of a failed result.

use iron_envelope::{Benchmark, Caveat, CaveatKind};

/// What is known of a failure beyond the result's own caveats. The program's output is left out,
/// because it may hold secrets and CI uploads reports.
pub fn explain_failure(result: &Benchmark) -> impl Iterator<Item = String> {
    let is_reason =
        |caveat: &Caveat| matches!(caveat.kind, CaveatKind::Failure | CaveatKind::Check);
    let kind = result.failure().filter(|_| !result.caveats.iter().any(is_reason));
    let has_output = result.failure_output.as_ref().is_some_and(|output| !output.is_empty());
    let pointer = has_output.then(|| "see the log for its output".to_owned());
    kind.map(|failure| failure.to_string()).into_iter().chain(pointer)
}
