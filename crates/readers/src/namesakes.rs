//! Tells a benchmark that was run again from another one of the same name.

use std::collections::HashMap;

use iron_envelope::Benchmark;
use iron_matching::Params;

use crate::rows::Rows;

/// Within one process, rows that share a key are different things, and stay apart. Where the
/// output of several processes was appended, each row joins its counterpart as one more run.
#[derive(Default)]
pub(crate) struct Namesakes {
    program: String,
    target: Option<String>,
    seen: HashMap<String, usize>,
}

impl Namesakes {
    /// Starts the output of another process. Rows of different programs are never joined.
    pub(crate) fn start(&mut self, program: &str) {
        *self = Self { program: program.to_owned(), ..Self::default() };
    }

    /// The same for a program that has a name. That enters a row's key only where another target
    /// has such a row too, so the order in which the targets ran does not matter.
    pub(crate) fn start_target(&mut self, name: &str, hash: &str) {
        self.start(&format!("{name}\0{hash}"));
        self.target = Some(name.to_owned()).filter(|name| !name.is_empty());
    }

    pub(crate) fn push(&mut self, mut row: Benchmark, rows: &mut Rows) {
        if let Some(target) = &self.target {
            row.notes_mut().defaults.insert("target".into(), target.clone());
        }
        let count = self.seen.entry(row.label()).or_default();
        *count += 1;
        rows.push_run(row, &format!("{}\0{count}", self.program));
    }
}
