//! Which result of the candidate answers which result of the baseline.

mod across;
mod keys;
mod lone;
mod respelling;
mod words;

use std::borrow::Cow;

use iron_envelope::{Benchmark, Caveat};

pub(crate) use self::keys::Match;
use crate::options::Options;

/// Gives the matches, the baseline's results with their keys as the candidate spells them, and the
/// warnings that say how the params of matched results differ.
pub(crate) fn match_results<'a>(
    [old, new]: [&'a [Benchmark]; 2],
    options: &Options,
) -> (Vec<Match>, Cow<'a, [Benchmark]>, Vec<Caveat>) {
    let (mut matches, old) = match keys::match_in_order([old, new]) {
        Some(matches) => (matches, Cow::Borrowed(old)),
        None => {
            let old = respelling::baseline(old, new);
            (keys::match_by_key([&old, new]), old)
        }
    };
    let warnings = across::pair_across_params(&mut matches, [&old, new], options);
    (matches, old, warnings)
}

/// Whether the two results were measured in one live comparison.
pub(crate) fn are_paired(old: &Benchmark, new: &Benchmark) -> bool {
    matches!((&old.pairing, &new.pairing), (Some(a), Some(b)) if a.id == b.id && a.order == b.order)
}
