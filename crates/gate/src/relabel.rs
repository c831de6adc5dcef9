//! Keeps a row's name the same from one comparison of a search to the next.

use iron_envelope::Envelope;
use iron_matching::labels_apart_from;
use iron_verdict::{Comparison, Options};

/// Takes the ignored params out of the rows' labels, which would otherwise follow their values.
pub(crate) fn drop_ignored_params(
    comparison: &mut Comparison,
    sides: [&Envelope; 2],
    options: &Options,
) {
    if options.ignore_params.is_empty() {
        return;
    }
    let labels =
        sides.map(|side| labels_apart_from(&side.redacted().results, &options.ignore_params));
    for row in &mut comparison.metrics {
        let label = |side: usize| labels[side].get(row.positions[side]? as usize);
        if let Some(label) = label(1).or(label(0)) {
            row.benchmark.clone_from(label);
        }
    }
}
