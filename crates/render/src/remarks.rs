//! Says each caveat once: under its row where it has only one, else in a numbered list.

use std::collections::HashMap;

use iron_envelope::{Caveat, CaveatKind};

use crate::document::{Block, Tone};

/// Rows may need the same number of runs by chance. Their advice stays beside them, unless all
/// the rows share it, or this many do and they are a tenth of the table.
const SHARED_ADVICE: usize = 4;

pub(crate) struct Remarks<'a> {
    rows: usize,
    /// Where each caveat that several rows have stands in `shared`.
    positions: HashMap<&'a str, usize>,
    shared: Vec<Shared<'a>>,
    /// The positions of the shared caveats that have been met, in order.
    listed: Vec<usize>,
    /// How many of those have a mark. One that every row has needs none.
    marked: usize,
}

struct Shared<'a> {
    message: &'a str,
    uses: usize,
    /// Its number in the list, once a row with it has been met.
    number: Option<usize>,
}

impl<'a> Remarks<'a> {
    /// `rows` gives the caveats of each row that will be shown.
    pub(crate) fn new(rows: impl Iterator<Item = &'a [Caveat]>) -> Self {
        let rows = Vec::from_iter(rows);
        let mut counts: HashMap<(bool, &str), usize> = HashMap::new();
        for caveat in rows.iter().copied().flatten() {
            let is_advice = caveat.kind == CaveatKind::Undecided;
            *counts.entry((is_advice, &caveat.message)).or_default() += 1;
        }
        let fewest_for_advice = SHARED_ADVICE.clamp(rows.len() / 10, rows.len());
        let shared: Vec<Shared<'a>> = (counts.into_iter())
            .filter(|&((is_advice, _), uses)| uses > 1 && (!is_advice || uses >= fewest_for_advice))
            .map(|((_, message), uses)| Shared { message, uses, number: None })
            .collect();
        let positions = shared.iter().enumerate().map(|(at, one)| (one.message, at)).collect();
        Self { rows: rows.len(), positions, shared, listed: Vec::new(), marked: 0 }
    }

    /// A row's marks, such as `[1,3]`, and the caveats that are its alone. Shared caveats are
    /// numbered as they are met, so rows must come here in the order shown.
    pub(crate) fn of(&mut self, caveats: &[Caveat]) -> (String, Vec<String>) {
        let (mut marks, mut own) = (Vec::new(), Vec::new());
        for caveat in caveats {
            let Some(&position) = self.positions.get(caveat.message.as_str()) else {
                own.push(caveat.message.clone());
                continue;
            };
            let shared = &mut self.shared[position];
            let is_marked = shared.uses < self.rows;
            let number = *shared.number.get_or_insert_with(|| {
                self.listed.push(position);
                self.marked += usize::from(is_marked);
                self.marked
            });
            marks.extend(is_marked.then(|| number.to_string()));
        }
        (if marks.is_empty() { String::new() } else { format!("[{}]", marks.join(",")) }, own)
    }

    pub(crate) fn into_block(self) -> Block {
        let note = |&position: &usize| match self.shared[position] {
            Shared { message, uses, number: Some(number) } if uses < self.rows => {
                format!("[{number}] {message}")
            }
            Shared { message, .. } => format!("Every row: {message}"),
        };
        Block::Notes(Tone::Dim, self.listed.iter().map(note).collect())
    }
}
