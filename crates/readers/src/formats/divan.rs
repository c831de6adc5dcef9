//! The tree that divan prints. A row's name is its path, as divan's filter spells it.
//!
//! `time` is the median. The `mean` column is kept beside it and never judged. The lines of
//! throughput under a row are its time again, so they are left out.
//!
//! With `AllocProfiler`, allocations are judged as counts once any row of the target allocates.

use iron_envelope::{Benchmark, Envelope, Failure, Kind, Metric};

use crate::cargo_target::target_of;
use crate::error::Fault;
use crate::limits;
use crate::namesakes::Namesakes;
use crate::printed::{self, cost};
use crate::rows::{self, Rows};
use crate::spec::Spec;

pub(crate) const FORMAT: Spec = Spec::text("divan", is_in, read);

/// The columns are fastest, slowest, median, mean, samples and iters.
type Cells<'a> = [&'a str; 6];
const MEDIAN: usize = 2;
const MEAN: usize = 3;

/// divan cuts a time to whole picoseconds, which matters below a nanosecond.
const STEP_NS: f64 = 0.001;
/// Each level of the tree is indented by this many characters.
const INDENT: usize = 3;
/// Past this, a line is not of divan's making.
const MAX_DEPTH: usize = 64;

const ALLOCATIONS: &str = "allocations";
const ALLOCATED: &str = "allocated";
/// The titles of `AllocProfiler`'s blocks, and the names of the count and the size under each.
const ALLOCATOR_BLOCKS: [(&str, [&str; 2]); 3] = [
    ("alloc:", [ALLOCATIONS, ALLOCATED]),
    ("grow:", ["grows", "grown"]),
    ("max alloc:", ["peak_allocations", "peak_allocated"]),
];

fn is_in(text: &str) -> bool {
    text.contains("slowest") && text.lines().any(|line| heading(line).is_some())
}

fn read(text: &str) -> Result<Envelope, Fault> {
    let (mut rows, mut namesakes) = (Rows::new(), Namesakes::default());
    let (mut tree, mut program) = (None::<Outline>, "");
    for (number, line) in (1..).zip(text.lines()) {
        rows.check_room_for(tree.as_ref().map_or(0, |tree| tree.size))?;
        if let Some(mut target) = heading(line) {
            // A benchmark that crashed leaves its line open, and the next target goes on in it.
            if let (Some(tree), Some((_, next))) = (&mut tree, target.rsplit_once("  ")) {
                let open = line.rsplit_once(&format!("  {next} ")).map_or("", |(open, _)| open);
                tree.take(number, open, &mut rows);
                target = next;
            }
            if let Some(earlier) = tree.replace(Outline::new(target, line)) {
                earlier.finish(&mut namesakes, &mut rows);
            }
            namesakes.start(program);
        } else if target_of(line).is_some() {
            program = line.trim();
        } else if let Some(tree) = &mut tree {
            tree.take(number, line, &mut rows);
        }
    }
    if let Some(tree) = tree {
        tree.finish(&mut namesakes, &mut rows);
    }
    rows.finish()
}

/// The bench target, from the line that names the columns.
fn heading(line: &str) -> Option<&str> {
    let [first, "slowest", "median", ..] = cells(line)? else { return None };
    Some(first.strip_suffix("fastest")?.trim())
}

/// The first cell also holds the branches and the name.
fn cells(line: &str) -> Option<Cells<'_>> {
    let mut from_right = line.rsplitn(6, '│').map(str::trim);
    let mut cells = [""; 6];
    for cell in cells.iter_mut().rev() {
        *cell = from_right.next()?;
    }
    Some(cells)
}

struct Outline<'a> {
    /// The bench target, and the parents of the next row.
    path: Vec<&'a str>,
    /// How far the whole tree is indented, as it is in some logs.
    margin: usize,
    leaves: Vec<Benchmark>,
    /// What the leaves count as against the limit on entries.
    size: usize,
    awaited: Option<Awaited>,
    /// The names of the allocator's figures that the next lines hold.
    expected: &'static [&'static str],
}

/// The name is printed first, so what the benchmark prints comes before its figures.
struct Awaited {
    line: usize,
    row: Benchmark,
    /// The tree went on to its end, so the function returned without measuring.
    has_returned: bool,
}

impl<'a> Outline<'a> {
    fn new(target: &'a str, heading: &str) -> Self {
        let margin = heading.chars().take_while(|c| c.is_whitespace()).count();
        Self { path: vec![target], margin, leaves: vec![], size: 0, awaited: None, expected: &[] }
    }

    fn take(&mut self, number: usize, line: &'a str, rows: &mut Rows) {
        let branch = line.split_once("├─ ").or_else(|| line.split_once("╰─ "));
        let is_indent = |text: &str| text.chars().all(|c| c == '│' || c.is_whitespace());
        if let Some((indent, rest)) = branch.filter(|(indent, _)| is_indent(indent)) {
            let depth = indent.chars().count().saturating_sub(self.margin) / INDENT;
            return self.take_branch(number, depth.min(MAX_DEPTH), rest, rows);
        }
        match (cells(line), self.awaited.take()) {
            (Some(cells), Some(awaited)) => self.measured(number, awaited.row, cells, rows),
            (Some(cells), None) => self.take_detail(number, cells, rows),
            (None, Some(mut awaited)) => {
                awaited.has_returned |= number == awaited.line + 1 && line.trim().is_empty();
                awaited.has_returned &= !line.contains("panicked") && !line.starts_with("error");
                self.awaited = Some(awaited);
            }
            (None, None) => {}
        }
    }

    fn take_branch(&mut self, number: usize, depth: usize, text: &'a str, rows: &mut Rows) {
        if let Some(awaited) = self.awaited.take() {
            self.skipped(awaited.row);
        }
        self.expected = &[];
        self.path.truncate(depth + 1);
        let row = |name: &str| Benchmark::new(format!("{}::{}", self.path.join("::"), name.trim()));
        match cells(text) {
            Some([first, ..]) if let Some(name) = first.strip_suffix("(ignored)") => {
                self.skipped(row(name));
            }
            Some([name, "", "", ..]) => self.path.push(name),
            Some(cells) => {
                // A benchmark whose argument is the empty string has only padding for a name.
                let whole = if text.starts_with(' ') { "" } else { cells[0] };
                let name = cells[0].rsplit_once("  ").map_or(whole, |(name, _)| name);
                self.measured(number, row(name), cells, rows);
            }
            None => {
                let row = row(text.split("  ").next().unwrap_or(text));
                self.awaited = Some(Awaited { line: number, row, has_returned: false });
            }
        }
    }

    fn measured(&mut self, number: usize, mut row: Benchmark, cells: Cells, rows: &mut Rows) {
        let Some(median) = nanoseconds(cells[MEDIAN]) else {
            return rows.broken(format!("line {number}"), row, "its median is not a time".into());
        };
        let mut time = cost(Metric::from_value("time", median), "ns");
        time.print_step = Some(STEP_NS).filter(|_| median < 1.0);
        let mean = rows::info("mean", nanoseconds(cells[MEAN]).unwrap_or(f64::NAN), Some("ns"));
        row.metrics = vec![time, mean];
        self.keep(row);
    }

    fn skipped(&mut self, mut row: Benchmark) {
        rows::skip(&mut row);
        self.keep(row);
    }

    fn keep(&mut self, row: Benchmark) {
        self.size += limits::entries_of_row(&row);
        self.leaves.push(row);
    }

    /// A line under a row: a throughput, or the title or a figure of an allocator's block.
    fn take_detail(&mut self, number: usize, cells: Cells, rows: &mut Rows) {
        let title = cells[0].trim_start_matches(['│', ' ']);
        if title.ends_with(':') {
            let block = ALLOCATOR_BLOCKS.iter().find(|block| block.0 == title);
            self.expected = block.map_or(&[], |block| &block.1);
        } else if nanoseconds(cells[MEDIAN]).is_some() {
            rows.unreadable(format!("line {number}"), "its figures have no name".into());
        } else if let ([name, rest @ ..], Some(row)) = (self.expected, self.leaves.last_mut()) {
            self.expected = rest;
            self.size += 1;
            let (value, unit) = match rest {
                [] => (printed::quantity(cells[MEDIAN], "B"), "B"),
                _ => (cells[MEDIAN].parse().ok(), "allocs"),
            };
            row.metrics.push(allocator_figure(name, value.unwrap_or(f64::NAN), unit));
        }
    }

    fn finish(mut self, namesakes: &mut Namesakes, rows: &mut Rows) {
        let crashed = self.awaited.take_if(|awaited| !awaited.has_returned);
        if let Some(awaited) = self.awaited.take() {
            self.skipped(awaited.row);
        }
        // divan prints no block for a row that allocates nothing.
        let is_profiled = self.leaves.iter().any(|row| row.metric(ALLOCATIONS).is_some());
        for mut row in self.leaves {
            if is_profiled && !row.unimplemented && row.metric(ALLOCATIONS).is_none() {
                row.metrics.push(allocator_figure(ALLOCATIONS, 0.0, "allocs"));
                row.metrics.push(allocator_figure(ALLOCATED, 0.0, "B"));
            }
            namesakes.push(row, rows);
        }
        if let Some(Awaited { mut row, .. }) = crashed {
            let reason = "no figures follow the name; it crashed, or the output is truncated";
            row.fail(Failure::NoResult, reason);
            namesakes.push(row, rows);
        }
    }
}

fn allocator_figure(name: &str, value: f64, unit: &str) -> Metric {
    match name {
        ALLOCATIONS | ALLOCATED => {
            cost(Metric::from_value(name, value), unit).with_kind(Kind::Count)
        }
        _ => rows::info(name, value, Some(unit)),
    }
}

fn nanoseconds(cell: &str) -> Option<f64> {
    match cell.strip_suffix(" m") {
        Some(minutes) => Some(minutes.parse::<f64>().ok()? * 60e9),
        None => printed::quantity(cell, "ns"),
    }
}
