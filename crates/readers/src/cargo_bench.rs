//! One `cargo bench` runs every bench target, and each may have a harness of its own.

use iron_envelope::{Benchmark, Caveat, CaveatKind, Envelope};

use crate::documents::Documents;
use crate::error::Fault;
use crate::spec::JsonSign;
use crate::{Format, limits};

pub(crate) const HARNESSES: [Format; 4] =
    [Format::Libtest, Format::CriterionText, Format::Divan, Format::Gungraun];

/// Reads a text in `format` and, where that is one of cargo's harnesses, in the others too.
pub(crate) fn read(format: Format, text: &str, documents: &Documents) -> Result<Envelope, Fault> {
    if !HARNESSES.contains(&format) {
        return format.spec().read(text, documents);
    }
    let is_present = |harness: &Format| {
        let spec = harness.spec();
        let is_marked = |is_in: fn(&_) -> bool| documents.found.iter().any(|d| is_in(&d.value));
        *harness == format
            || matches!(spec.json, JsonSign::Marked(is_in) if is_marked(is_in))
            || spec.is_in_text.is_some_and(|is_in| is_in(text))
    };
    let mut whole: Option<Envelope> = None;
    for harness in HARNESSES.into_iter().filter(is_present) {
        match (harness.spec().read(text, documents), &mut whole) {
            // libtest prints its lines for a target that has only tests, too.
            (Err(Fault::Empty), _) => {}
            (part, None) => whole = Some(part?),
            (part, Some(whole)) => {
                let part = part?;
                whole.results.extend(part.results);
                whole.caveats.extend(part.caveats);
                whole.context.extend(part.context);
                limits::check_entries(limits::entries_of(whole))?;
            }
        }
    }
    let mut whole = whole.ok_or(Fault::Empty)?;
    // A target can crash between two benchmarks, and then no row shows it.
    if text.contains("\nerror: bench failed") && !whole.results.iter().any(Benchmark::has_failed) {
        let message = "cargo says that a bench target failed, so benchmarks may be missing";
        whole.caveats.push(Caveat::new(CaveatKind::Incomplete, message));
    }
    Ok(whole)
}
