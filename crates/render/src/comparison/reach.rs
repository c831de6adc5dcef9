//! What a report says of the benchmarks that a change reaches, and of those that it does not.

use std::collections::HashSet;

use iron_envelope::CaveatKind;
use iron_verdict::{Basis, Comparison, Row, Verdict};

use crate::View;
use crate::document::{Block, Tone};
use crate::number::whole;
use crate::text::{clip, plural};

/// The first line names only as many functions as fit in this many characters.
const LONGEST_CAUSE: usize = 160;

pub(super) fn is_spared(row: &Row) -> bool {
    row.verdict == Verdict::NoChange && row.basis == Some(Basis::SameCode)
}

/// How many of the benchmarks that both sides have were spared, and how many were not.
pub(super) struct Reach {
    spared: usize,
    reached: usize,
}

impl Reach {
    /// There is none where no benchmark was spared.
    pub(super) fn of(comparison: &Comparison) -> Option<Self> {
        let rows = comparison.metrics.iter();
        let spared = Some(count(rows.clone().filter(|row| is_spared(row)))).filter(|&n| n > 0)?;
        let is_shared = |row: &&Row| !matches!(row.verdict, Verdict::New | Verdict::Missing);
        Some(Self { spared, reached: count(rows.filter(is_shared)) - spared })
    }

    /// What a first line says in place of "no regression", if nothing is reached.
    pub(super) fn of_none(&self) -> Option<String> {
        (self.reached == 0).then(|| match self.spared {
            1 => "this change does not reach the benchmark.".to_owned(),
            all => format!("this change reaches none of the {} benchmarks.", whole(all)),
        })
    }

    /// What a first line ends with, if something is reached.
    pub(super) fn of_some(&self) -> Option<String> {
        let verb = if self.reached == 1 { "is" } else { "are" };
        let (reached, all) = (whole(self.reached), whole(self.reached + self.spared));
        (self.reached > 0).then(|| format!(" {reached} of {all} benchmarks {verb} reached."))
    }
}

/// A sentence on the changed functions or the file that a row's benchmark uses.
pub(super) fn cause(row: &Row) -> Option<String> {
    let caveat = row.caveats.iter().find(|caveat| caveat.kind == CaveatKind::Reached)?;
    let cause = caveat.message.strip_prefix("measured because it ")?;
    let names_change = cause.contains(", which changed") || cause.contains(", which differs");
    names_change.then(|| format!(" It {}.", clip(cause, LONGEST_CAUSE)))
}

/// Takes the spared rows out, unless all rows are wanted, and gives the one line that stands for them.
pub(super) fn fold(rows: &mut Vec<&Row>, view: &View) -> Option<Block> {
    let spared = Vec::from_iter(rows.extract_if(.., |row| !view.all && is_spared(row)));
    let text = format!(
        "Spared: {} of {} that the change cannot reach. --no-skip measures everything.",
        plural(spared.len(), "row"),
        plural(count(spared.iter().copied()), "benchmark"),
    );
    (!spared.is_empty()).then_some(Block::Text(Tone::Dim, text))
}

fn count<'a>(rows: impl Iterator<Item = &'a Row>) -> usize {
    HashSet::<&str>::from_iter(rows.map(|row| &*row.benchmark)).len()
}
