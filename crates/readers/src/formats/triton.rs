//! The CSV of Triton's `perf_report`: the sizes, and then a column for each provider. A row here
//! is one provider at one size. Only newer versions name the unit, as in `Triton (GB/s)`.
//!
//! Triton's file does not name its kernel, so compare one plot at a time. A row is keyed by its
//! sizes and its `provider`, so `--by provider` compares the columns at each size. If the header
//! names no unit, give `--higher-is-better` or `--lower-is-better`. An empty cell is a failure.

use csv::StringRecord;
use iron_envelope::{Benchmark, Envelope, Metric, unit};
use iron_matching::Params;

use crate::delimited::Delimited;
use crate::error::Fault;
use crate::namesakes::Namesakes;
use crate::number::{BadNumber, Marks, print_step};
use crate::rows::{self, Rows};
use crate::source;
use crate::spec::Spec;

pub(crate) const FORMAT: Spec = Spec::text("triton", is_in, read);

const MAX_LINES_ABOVE_HEADER: usize = 10;
const USUAL_PROVIDERS: [&str; 4] = ["triton", "torch", "cublas", "rocblas"];

type Numbers<'a> = &'a dyn Fn(&str) -> Result<f64, BadNumber>;

/// Nothing marks the file, so it is known by a provider's name or by how pandas prints its figures.
fn is_in(text: &str) -> bool {
    let Some(table) = find(text) else { return false };
    let records = Vec::from_iter(table.records().take(5).map(|(_, record)| record));
    let [header, first, ..] = &records[..] else { return false };
    let has_decimals = |count| {
        let last = records[1..].iter().filter_map(|record| record.iter().rfind(|c| !c.is_empty()));
        let mut fractions = last.map(|cell| cell.split_once(['.', ',']).map(|(_, digits)| digits));
        fractions.all(|digits| digits.is_some_and(|digits| digits.len() == count))
    };
    let is_sized = is_number(&first[0]) && first[0].contains(['.', ',']);
    let is_as_printed = has_decimals(6) && is_number(&first[0]) || has_decimals(1) && is_sized;
    first.len() == header.len() && (header.iter().any(is_usual_provider) || is_as_printed)
}

fn find(text: &str) -> Option<Delimited<'_>> {
    let is_title = |cell: &&str| !is_number(cell) && !cell.starts_with(['{', '#']);
    // A row of units under the header repeats itself, which titles never do.
    let differ = |cells: &[&str]| cells.windows(2).all(|pair| pair[0] != pair[1]);
    let is_header = |cells: &[&str]| cells.len() > 1 && cells.iter().all(is_title) && differ(cells);
    let has_figures = |table: &Delimited| {
        let first = table.records().nth(1);
        first.is_some_and(|(_, record)| record.iter().skip(1).any(is_number))
    };
    Delimited::candidates(text, MAX_LINES_ABOVE_HEADER, is_header).find(has_figures)
}

fn is_number(cell: &str) -> bool {
    Marks::Point.parse(cell).is_ok()
}

fn is_usual_provider(title: &str) -> bool {
    let title = title.to_ascii_lowercase();
    USUAL_PROVIDERS.iter().any(|provider| title.contains(provider))
}

fn read(text: &str) -> Result<Envelope, Fault> {
    let table =
        find(text).ok_or_else(|| Fault::at("", "there is no header of sizes and providers"))?;
    table.check_size()?;
    let number = table.numbers();
    let records = Vec::from_iter(table.records());
    let is_header = |record: &StringRecord| {
        record.iter().filter(|cell| !cell.is_empty()).count() > 1 && !record.iter().any(is_number)
    };
    let (mut rows, mut namesakes) = (Rows::new(), Namesakes::default());
    for part in records.chunk_by(|_, (_, next)| !is_header(next)) {
        let [(line, header), body @ ..] = part else { continue };
        if body.is_empty() {
            rows.unreadable(format!("line {line}"), "no figures follow it".into());
        }
        namesakes.start(header.as_slice());
        let mut titles = Vec::from_iter(header);
        if provider(titles[0]).1.is_some() && is_usual_provider(titles[0]) {
            return Err(Fault::at(
                format!("line {line}"),
                "the sizes must come before the providers",
            ));
        }
        let sizes = count_sizes(&titles, body, &number);
        for (column, title) in titles.iter_mut().enumerate().skip(sizes) {
            let is_words = |cell: &str| !cell.is_empty() && !is_number(cell);
            if body.len() > 1
                && body.iter().all(|(_, record)| record.get(column).is_some_and(is_words))
            {
                let place = format!("the column `{}`", source::excerpt(title));
                rows.unreadable(place, "it has no figures".into());
                *title = "";
            }
        }
        for (line, record) in body {
            rows.check_room_for(0)?;
            read_record(&titles, sizes, (*line, record), &number, &mut namesakes, &mut rows);
        }
    }
    rows.finish()
}

/// How many columns hold sizes, which the file does not say. They come first, and hold words or
/// round numbers, where a provider's figures have as many decimals as the file allows.
fn count_sizes(titles: &[&str], body: &[(usize, StringRecord)], number: Numbers) -> usize {
    let last = titles.iter().rposition(|title| !title.is_empty()).unwrap_or(0);
    let is_round = |value: f64, scale: f64| (value * scale - (value * scale).round()).abs() < 1e-6;
    let mut figures = body.iter().flat_map(|(_, record)| record).filter_map(|c| number(c).ok());
    let scale =
        if figures.any(|value| value.is_finite() && !is_round(value, 1e3)) { 1e2 } else { 1.0 };
    let is_size = |&column: &usize| {
        let mut cells = body.iter().filter_map(|(_, record)| record.get(column));
        let is_size = |cell| number(cell).map_or(!cell.is_empty(), |value| is_round(value, scale));
        let title = titles[column];
        !is_usual_provider(title) && provider(title).1.is_none() && cells.all(is_size)
    };
    1 + (1..last).take_while(is_size).count()
}

fn read_record(
    titles: &[&str],
    sizes: usize,
    (line, record): (usize, &StringRecord),
    number: Numbers,
    namesakes: &mut Namesakes,
    rows: &mut Rows,
) {
    let place = || format!("line {line}");
    if record.len() < sizes || !record.iter().any(is_number) {
        return rows.unreadable(place(), "it has no figures".into());
    }
    if record.iter().skip(titles.len()).any(|cell| !cell.is_empty()) {
        return rows.unreadable(place(), "it has more cells than the header".into());
    }
    let mut sized = Benchmark::default();
    // A column without a title is the index that pandas adds.
    for (&title, cell) in titles.iter().zip(record).take(sizes).filter(|(t, _)| !t.is_empty()) {
        let value = number(cell).map_or_else(|_| cell.to_owned(), |size| size.to_string());
        sized.params.insert(title.to_owned(), value);
    }
    for (column, &title) in titles.iter().enumerate().skip(sizes) {
        // `diff_col` adds the difference between two providers.
        if title.is_empty() || title == "Diff" || rows.check_room_for(0).is_err() {
            continue;
        }
        let (name, unit) = provider(title);
        let mut row = sized.clone();
        row.name = name.to_owned();
        row.notes_mut().in_name.insert("provider".into(), name.to_owned());
        // pandas writes NaN as an empty cell.
        let figure = |cell: &str| if cell.is_empty() { Ok(f64::NAN) } else { number(cell) };
        match record.get(column).map(figure) {
            Some(Ok(value)) => {
                let mut metric = Metric::from_value(rows::name_for(unit), value);
                metric.print_step = print_step(&record[column], value);
                let metric = rows::described(metric, unit, unit.and_then(unit::better));
                namesakes.push(row.with_metric(metric), rows);
            }
            Some(Err(bad)) => rows.broken(place(), row, bad.to_string()),
            None => rows.broken(place(), row, "it has too few columns".into()),
        }
    }
}

/// The name and unit of `Triton (ms)` or `Triton (Time (ms))`. `Triton (FP16)` is all name.
fn provider(title: &str) -> (&str, Option<&str>) {
    let title = title.trim_end_matches(" ()");
    let Some((name, label)) = title.strip_suffix(')').and_then(|t| t.rsplit_once(" (")) else {
        return (title, None);
    };
    let (name, unit) = match label.strip_suffix(')') {
        Some(unit) => (name.rsplit_once(" (").map_or(name, |(name, _)| name), unit),
        None => (name, label),
    };
    let unit = if unit.eq_ignore_ascii_case("tflops") { "TFLOPS" } else { unit };
    if unit::better(unit).is_some() { (name, Some(unit)) } else { (title, None) }
}
