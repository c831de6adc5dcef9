//! `test NAME ... bench: 3,296 ns/iter (+/- 521) = 88 MB/s`, from libtest and its imitators.

use iron_envelope::{Benchmark, Better, Envelope, Failure, Metric};

use crate::cargo_target::target_of;
use crate::error::Fault;
use crate::number::{BadNumber, Marks, print_step};
use crate::rows::{self, Rows};
use crate::source::after;
use crate::spec::Spec;

pub(crate) const FORMAT: Spec = Spec::text("libtest", is_in, read);

fn is_in(text: &str) -> bool {
    text.lines().map(str::trim_start).any(|line| {
        after(line, "test result: ").is_some()
            || test_line(line).is_some_and(|(_, rest)| {
                after(rest, "bench:").is_some() || after(rest, "FAILED").is_some()
            })
            || after(line, "bench:").is_some() && line.contains("(+/-")
    })
}

fn read(text: &str) -> Result<Envelope, Fault> {
    // libtest groups thousands with commas in every locale.
    let figures = text.lines().filter_map(|line| split_figures(line.split_once("bench:")?.1));
    let marks = Marks::Point.unless_shown_by(figures.flat_map(|f| [f.value, f.spread]));
    let mut rows = Rows::new();
    let (mut target, mut program) = (None, "");
    // The name is printed first, so what the benchmark prints comes before its outcome.
    let mut awaited: Option<(usize, Benchmark)> = None;
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        rows.check_room_for(0)?;
        let mut outcome = line;
        if let Some((name, rest)) = test_line(line) {
            let mut row = Benchmark::new(name);
            row.variant = target.map(str::to_owned);
            give_up(awaited.replace((number, row)), &mut rows);
            outcome = rest;
        } else if let Some((name, hash)) = target_of(line) {
            (target, program) = (Some(name), hash);
        }
        let is = |word| after(outcome, word).is_some_and(|r| r.is_empty() || r.starts_with(','));
        let after_log_text = || outcome.rsplit_once("bench:").filter(|(_, f)| f.contains("(+/-"));
        if let Some(figures) = after(outcome, "bench:").or_else(|| Some(after_log_text()?.1)) {
            let place = format!("line {number}");
            let Some((_, mut row)) = awaited.take() else {
                rows.unreadable(place, "its figures have no name".into());
                continue;
            };
            match split_figures(figures).ok_or(BadNumber::NotANumber).and_then(|f| f.read(marks)) {
                Ok(metrics) => {
                    row.metrics = metrics;
                    add(row, program, &mut rows);
                }
                Err(BadNumber::NotANumber) => {
                    rows.broken(place, row, "expected `bench: VALUE UNIT (+/- SPREAD)`".into());
                }
                Err(ambiguous) => return Err(Fault::at(place, ambiguous.to_string())),
            }
        } else if is("FAILED")
            && let Some((_, mut row)) = awaited.take()
        {
            row.fail(Failure::Error, "the harness reported that it failed");
            add(row, program, &mut rows);
        } else if is("ok") || is("ignored") {
            awaited = None;
        }
    }
    give_up(awaited, &mut rows);
    rows.finish()
}

/// Two targets may use one name, so a repeat is only known to be one where cargo named the target.
/// Two crates may also name a target alike, and then only the hash of the `program` differs.
fn add(row: Benchmark, program: &str, rows: &mut Rows) {
    if row.variant.is_some() { rows.push_run(row, program) } else { rows.push(row) }
}

fn give_up(awaited: Option<(usize, Benchmark)>, rows: &mut Rows) {
    if let Some((number, row)) = awaited {
        let cause = "no outcome follows the name; it crashed, or the output is truncated";
        rows.broken(format!("line {number}"), row, cause.into());
    }
}

fn test_line(line: &str) -> Option<(&str, &str)> {
    let (name, rest) = after(line, "test ")?.split_once(" ...")?;
    Some((name.trim(), rest.trim()))
}

struct Figures<'a> {
    value: &'a str,
    unit: &'a str,
    spread: &'a str,
}

/// The `= 88 MB/s` that may follow is the time again, rounded to a whole number.
fn split_figures(text: &str) -> Option<Figures<'_>> {
    let (measured, rest) = text.split_once("(+/-")?;
    let (value, unit) = measured.trim().rsplit_once(char::is_whitespace)?;
    Some(Figures { value, unit, spread: rest.split_once(')')?.0 })
}

impl Figures<'_> {
    fn read(&self, marks: Marks) -> Result<Vec<Metric>, BadNumber> {
        let unit = Some(self.unit);
        let better = match self.unit.rsplit_once('/') {
            Some((_, "iter")) => Some(Better::Lower),
            Some((_, "s" | "sec")) => Some(Better::Higher),
            _ => None,
        };
        let value = marks.parse(self.value)?;
        let mut median = Metric::from_value(rows::name_for(unit), value);
        median.print_step = print_step(self.value, value);
        // From libtest the spread is a range, and from criterion a deviation; no rule can use it.
        let spread = rows::info("spread", marks.parse(self.spread).unwrap_or(f64::NAN), unit);
        Ok(vec![rows::described(median, unit, better), spread])
    }
}
