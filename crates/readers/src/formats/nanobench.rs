//! nanobench's JSON and CSV templates, and the Markdown table that it prints. The time is for one
//! unit of a batch, as in the table, and a title other than the default is the row's variant.
//!
//! A nanobench row is keyed by its title, its name and `complexityN`, which the CSV lacks. The time
//! is that of one unit of a batch. An overflow of iterations is a failure.

use std::collections::HashSet;

use iron_envelope::{Benchmark, Envelope, Failure, Metric, unit};

use crate::delimited::{Delimited, column};
use crate::documents::Documents;
use crate::error::Fault;
use crate::json::Json;
use crate::limits;
use crate::namesakes::Namesakes;
use crate::number::Marks;
use crate::printed::{self, cost};
use crate::rows::{self, Rows};
use crate::spec::{JsonSign, Read, Spec};

pub(crate) const FORMAT: Spec = Spec {
    name: "nanobench",
    json: JsonSign::Marked(is_json),
    is_in_text: Some(is_in_text),
    read: Read::Whole(read),
};

const CSV_HEADER: [&str; 5] = ["title", "name", "unit", "batch", "elapsed"];
const COMPLEXITY: &str = "complexityN";
/// The table's times have two decimals.
const TABLE_STEP: f64 = 0.01;
const COUNTERS: [(&str, &str); 3] = [
    ("instructions", "median(instructions)"),
    ("cycles", "median(cpucycles)"),
    ("branch_misses", "median(branchmisses)"),
];

fn is_json(document: &Json) -> bool {
    document.get("results").has_row(&["median(elapsed)"])
}

fn is_in_text(text: &str) -> bool {
    find_csv(text).is_some()
        || has_error_title(text) && text.lines().any(|line| Heading::of(line).is_some())
}

/// Whether the text holds the title of the table's error column. Every input is asked this, and one
/// search of the whole text is much faster than a search of each line.
fn has_error_title(text: &str) -> bool {
    text.contains("err%") || text.contains("MdAPE")
}

/// A program may print its table and render a template too. Each row is then taken from the most
/// precise of them that has it.
fn read(text: &str, documents: &Documents) -> Result<Envelope, Fault> {
    let mut rows = Rows::new();
    if let Some(broken) = documents.breaks.first() {
        return Err(broken.fault());
    }
    // Each `Bench` renders a document of its own, so a file may have several from one run.
    let mut namesakes = Namesakes::default();
    for document in &documents.found {
        if is_json(&document.value) {
            namesakes.start("");
            let part = read_json(&document.value)?;
            part.results.into_iter().for_each(|row| namesakes.push(row, &mut rows));
            rows.envelope.caveats.extend(part.caveats);
        } else {
            rows.unreadable(format!("line {}", document.line), "`results` is missing".into());
        }
    }
    if !is_in_text(text) {
        return rows.finish();
    }
    limits::check_lines(text)?;
    for read in [read_csv, read_tables] {
        let known = rows.envelope.results.iter().map(|row| (row.name.clone(), row.variant.clone()));
        read(text, &known.collect(), &mut rows)?;
    }
    rows.finish()
}

/// The names and variants of the rows that have been read already.
type Known = HashSet<(String, Option<String>)>;

fn key(title: &str, name: &str) -> Benchmark {
    let mut row = Benchmark::new(name);
    row.variant = Some(title.to_owned()).filter(|title| !matches!(&**title, "" | "benchmark"));
    row
}

fn is_new(row: &Benchmark, known: &Known) -> bool {
    !known.contains(&(row.name.clone(), row.variant.clone()))
}

fn time(nanoseconds: Vec<f64>, per: &str) -> Metric {
    let unit = if per == "op" { "ns".into() } else { format!("ns/{per}") };
    cost(Metric::from_runs("time", vec![nanoseconds]), &unit)
}

fn read_json(document: &Json) -> Result<Envelope, Fault> {
    let key = |row: &Json| {
        let mut result = key(row.get("title").as_str().unwrap_or(""), &row.text("name")?);
        let size = row.get(COMPLEXITY).as_number().filter(|size| *size > 0.0);
        result.params.extend(size.map(|size| (COMPLEXITY.into(), size.to_string())));
        Ok(result)
    };
    let mut rows = Rows::new();
    rows.read_list("results", document.list("results")?, key, |row, result| {
        let batch = row.get("batch").as_number().unwrap_or(1.0);
        let seconds = match row.get("measurements").items() {
            [] => vec![row.number("median(elapsed)")?],
            epochs => epochs.iter().map(|e| e.number("elapsed")).collect::<Result<_, _>>()?,
        };
        // A benchmark that was optimised away has no epochs, and a median of zero.
        if seconds == [0.0] {
            fail_unmeasured(result);
            return Ok(());
        }
        let samples = seconds.iter().map(|seconds| seconds * 1e9 / batch).collect();
        result.metrics.push(time(samples, row.get("unit").as_str().unwrap_or("op")));
        for (name, field) in COUNTERS {
            let count = row.get(field).as_number().filter(|count| *count > 0.0);
            result.metrics.extend(count.map(|count| rows::info(name, count / batch, None)));
        }
        Ok(())
    });
    rows.finish()
}

fn fail_unmeasured(row: &mut Benchmark) {
    row.fail(Failure::Error, "nanobench could not time it; its code may have been optimised away");
}

/// Where the columns of `CSV_HEADER` are.
fn csv_columns(cells: &[&str]) -> Option<Vec<usize>> {
    CSV_HEADER.iter().map(|title| column(cells, title)).collect()
}

fn find_csv(text: &str) -> Option<Delimited<'_>> {
    let is_header = |cells: &[&str]| csv_columns(cells).is_some();
    text.contains("error %").then(|| Delimited::find(text, usize::MAX, is_header))?
}

fn read_csv(text: &str, known: &Known, rows: &mut Rows) -> Result<(), Fault> {
    let Some(table) = find_csv(text) else { return Ok(()) };
    table.check_size()?;
    let number = table.numbers();
    let (mut columns, mut width) = (Vec::new(), 0);
    for (line, record) in table.records().filter(|(_, record)| !record[0].starts_with('|')) {
        let (cells, place) = (Vec::from_iter(&record), format!("line {line}"));
        if let Some(found) = csv_columns(&cells) {
            (columns, width) = (found, cells.len());
            continue;
        }
        let cell = |field| columns.get(field).and_then(|&at| cells.get(at)).map_or("", |c| *c);
        let [title, name, unit, batch, elapsed] = std::array::from_fn(cell);
        let mut row = key(title, name);
        match (number(elapsed), number(batch)) {
            _ if name.is_empty() => rows.unreadable(place, "it has no name".into()),
            _ if !is_new(&row, known) => {}
            _ if cells.len() < width => rows.broken(place, row, "it has too few columns".into()),
            (Ok(0.0), _) => {
                fail_unmeasured(&mut row);
                rows.push(row);
            }
            (Ok(seconds), Ok(batch)) => {
                rows.push(row.with_metric(time(vec![seconds * 1e9 / batch], unit)));
            }
            (Err(bad), _) | (_, Err(bad)) => rows.broken(place, row, bad.to_string()),
        }
    }
    Ok(())
}

/// The first line of a table: `| relative | ns/op | op/s | err% | total | TITLE`.
struct Heading<'a> {
    columns: Vec<&'a str>,
    /// The column with the time, how many nanoseconds its unit is, and what it is the time of.
    time: (usize, f64, &'a str),
}

impl<'a> Heading<'a> {
    fn of(line: &'a str) -> Option<Self> {
        if !has_error_title(line) {
            return None;
        }
        let columns = cells(line)?;
        let time = columns.iter().enumerate().find_map(|(at, title)| {
            let (unit, per) = title.split_once('/')?;
            Some((at, unit::factor(unit, "ns")?, per))
        })?;
        Some(Self { columns, time })
    }

    /// The last cell is `` `NAME` ``, perhaps with a mark before it and a remark after it.
    fn row(&self, line: &str, cells: &[&str]) -> Option<Benchmark> {
        let (_, quoted) = line.split_once('`')?;
        let (quoted, _) = quoted.split("(Unstable").next()?.rsplit_once('`')?;
        let mut row = key(self.columns.last()?, &quoted.replace("``", "`"));
        for (&title, cell) in self.columns[..self.time.0].iter().zip(cells) {
            if !matches!(title, "relative" | "95% CI") && !cell.is_empty() {
                let value =
                    if title == COMPLEXITY { cell.replace(',', "") } else { (*cell).into() };
                row.params.insert(title.into(), value);
            }
        }
        Some(row)
    }
}

fn cells(line: &str) -> Option<Vec<&str>> {
    Some(line.trim().strip_prefix('|')?.trim_end_matches('|').split('|').map(str::trim).collect())
}

fn read_tables(text: &str, known: &Known, rows: &mut Rows) -> Result<(), Fault> {
    let mut heading = None;
    for (number, line) in (1..).zip(text.lines()) {
        rows.check_room_for(0)?;
        if let Some(next) = Heading::of(line) {
            heading = Some(next);
            continue;
        }
        let (Some(heading), Some(cells)) = (&heading, cells(line)) else { continue };
        let place = format!("line {number}");
        let Some(mut row) = heading.row(line, &cells) else {
            if !line.chars().all(|c| matches!(c, '|' | '-' | ':' | ' ')) {
                rows.unreadable(place, "it has no name".into());
            }
            continue;
        };
        let (column, nanoseconds, per) = heading.time;
        match Marks::Point.parse(cells.get(column).unwrap_or(&"")) {
            _ if !is_new(&row, known) => {}
            _ if line.contains(":boom:") => {
                fail_unmeasured(&mut row);
                rows.push(row);
            }
            Ok(value) => {
                let mut time = time(vec![printed::scaled(value, nanoseconds)], per);
                time.print_step = Some(TABLE_STEP * nanoseconds);
                rows.push(row.with_metric(time));
            }
            Err(bad) => rows.broken(place, row, bad.to_string()),
        }
    }
    Ok(())
}
