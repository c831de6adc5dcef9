//! What Gungraun prints: a name, and under it lines such as `Instructions:  1734|1650  (+5.09%)`.
//! The figure after the bar is that of its own baseline.

use iron_envelope::{Benchmark, Failure};

use super::figures;
use crate::cargo_target::target_of;
use crate::error::Fault;
use crate::namesakes::Namesakes;
use crate::number::Marks;
use crate::rows::Rows;
use crate::source;

/// Before there was a bar, only these lines were printed.
const EARLY_LABELS: [&str; 9] = [
    "Instructions",
    "L1 Hits",
    "L2 Hits",
    "RAM Hits",
    "L1 Accesses",
    "L2 Accesses",
    "RAM Accesses",
    "Total read+write",
    "Estimated Cycles",
];
const TOOLS: [&str; 9] =
    ["CALLGRIND", "CACHEGRIND", "DHAT", "MEMCHECK", "HELGRIND", "DRD", "MASSIF", "BBV", "PERF"];
const ERRORS: [&str; 2] = ["gungraun_runner: Error", "iai_callgrind_runner: Error"];

pub(super) fn is_in(text: &str) -> bool {
    let is_figure = |line| figure(line).is_some_and(|f| EARLY_LABELS.contains(&f.label));
    text.lines().any(|line| {
        is_figure(line) || tool(line).is_some() || ERRORS.iter().any(|e| line.starts_with(e))
    })
}

pub(super) fn read(text: &str, rows: &mut Rows) -> Result<(), Fault> {
    let mut output =
        Output { rows, namesakes: Namesakes::default(), awaited: None, row: None, tool: "" };
    // The original iai names a benchmark by its function alone.
    let mut word_above = None;
    // With `show_intermediate`, each thread or process has figures before the total.
    let mut is_part = false;
    let mut has_bars = false;
    for (number, line) in (1..).zip(source::lines(text)) {
        output.rows.check_room_for(output.row.as_ref().map_or(0, |row| row.metrics.len()))?;
        let inside = without_grid(line);
        if let Some(tool) = tool(line) {
            output.start_row();
            (output.tool, is_part, word_above) = (tool, false, None);
        } else if let Some(heading) = inside.strip_prefix("## ") {
            // perf has no total, and only one part.
            is_part = heading.trim() != "Total" && output.tool != "PERF";
        } else if let Some(figure) = figure(line) {
            if figure.label == "Instructions" && output.awaited.is_none() {
                output.awaited = word_above.map(str::to_owned);
            }
            output.start_row();
            word_above = None;
            // A file that is cut off may end in the middle of a number.
            let is_cut = !line.ends_with('\n') && figure.is_alone && has_bars;
            has_bars |= !figure.is_alone;
            match (&mut output.row, figure.value.map(|v| if is_cut { f64::NAN } else { v })) {
                (None, _) => {
                    let cause = "its figures have no name".into();
                    output.rows.unreadable(format!("line {number}"), cause);
                }
                (Some(row), Some(value)) if !is_part => {
                    row.metrics.push(figures::metric(
                        output.tool,
                        figure.label,
                        value,
                        figure.unit,
                    ));
                }
                _ => {}
            }
        } else if target_of(line).is_some() {
            output.end_target();
            output.namesakes.start(line.trim());
        } else if line.contains("time:") && line.contains('[') {
            // The line above was one of criterion's names.
            output.awaited = None;
        } else if let Some(name) = name(line) {
            (output.awaited, is_part) = (Some(name), false);
        } else if !line.trim().is_empty() {
            word_above = Some(line.trim_end()).filter(|word| is_identifier(word));
        }
    }
    output.end_target();
    Ok(())
}

struct Output<'a> {
    rows: &'a mut Rows,
    namesakes: Namesakes,
    /// A name that no figures have followed yet.
    awaited: Option<String>,
    row: Option<Benchmark>,
    tool: &'static str,
}

impl Output<'_> {
    fn start_row(&mut self) {
        if let Some(name) = self.awaited.take() {
            self.end_row();
            (self.row, self.tool) = (Some(Benchmark::new(name)), "");
        }
    }

    fn end_row(&mut self) {
        match self.row.take() {
            Some(row) if row.metrics.is_empty() => {
                self.rows.unreadable(source::excerpt(&row.name), "it has no figures".into());
            }
            Some(row) => self.namesakes.push(figures::complete(row), self.rows),
            None => {}
        }
    }

    /// Gungraun stops at the first benchmark that fails.
    fn end_target(&mut self) {
        self.end_row();
        if let Some(name) = self.awaited.take() {
            let mut row = Benchmark::new(name);
            let reason = "no figures follow the name; it crashed, or the output is truncated";
            row.fail(Failure::NoResult, reason);
            self.namesakes.push(row, self.rows);
        }
    }
}

/// `file::group::function id`, from a line that may go on with `:ARGUMENTS`.
fn name(line: &str) -> Option<String> {
    let (path, rest) = line.trim_end().split_once(' ').unwrap_or((line.trim_end(), ""));
    if !path.contains("::") || !path.split("::").all(is_identifier) {
        return None;
    }
    let id = rest.split(':').next().filter(|id| is_identifier(id));
    Some(id.map_or_else(|| path.to_owned(), |id| format!("{path} {id}")))
}

fn is_identifier(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || c == '_')
}

/// `show_grid` draws the indentation.
fn without_grid(line: &str) -> &str {
    line.trim_start().trim_start_matches(['|', '-', ' '])
}

fn tool(line: &str) -> Option<&'static str> {
    let name = without_grid(line).strip_prefix("=======")?.trim_matches(['=', ' ', '\n']);
    TOOLS.into_iter().find(|tool| *tool == name)
}

struct Figure<'a> {
    label: &'a str,
    unit: Option<&'a str>,
    /// There is none where only the baseline has this figure.
    value: Option<f64>,
    is_alone: bool,
}

fn figure(line: &str) -> Option<Figure<'_>> {
    if !line.starts_with([' ', '\t', '|']) {
        return None;
    }
    let (label, rest) = without_grid(line).split_once(':')?;
    let first = rest.split_whitespace().next()?;
    let value = match first.split_once('|') {
        Some(("N/A", _)) => None,
        Some((new, _)) => Some(Marks::Point.parse(new).ok()?),
        None if EARLY_LABELS.contains(&label) => Some(first.parse::<u64>().ok()? as f64),
        None => return None,
    };
    let with_unit = label.strip_suffix(']').and_then(|label| label.split_once(" ["));
    let (label, unit) = with_unit.map_or((label, None), |(label, unit)| (label, Some(unit)));
    Some(Figure { label, unit, value, is_alone: !first.contains('|') })
}
