//! CSV with name and value columns, as a script or a spreadsheet saves it.

use std::collections::HashMap;

use csv::{ReaderBuilder, StringRecord, Trim};
use iron_envelope::{Benchmark, Better, Envelope, Metric};

use crate::error::Fault;
use crate::limits;
use crate::number::{BadNumber, Marks};
use crate::rows::{self, Rows};
use crate::spec::Spec;

pub(crate) const FORMAT: Spec = Spec::text(&["csv", "tsv"], is_in, read);

const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];

/// A title stands above the header, but not a whole log.
const MAX_LINES_ABOVE_HEADER: usize = 100;

/// A column whose title is all of these words says when, where or how steadily a row was measured,
/// and not what. `start_time` and `min_ms` are such, but `max_tokens` is not.
const BOOKKEEPING: &str = "\
    date time timestamp datetime day utc start started end ended finished created recorded at \
    host hostname machine runner node ip url user username author operator email \
    api token password secret \
    git commit sha hash branch ref rev revision tag version build job pr ci \
    note notes comment comments description desc extra message status log \
    id uuid index unnamed 0 row number run runs trial rep reps repeat repeats repetition \
    repetitions iteration iterations iter iters round rounds sample samples seed \
    stddev stdev std sd dev deviation standard stderr sem variance var cv rsd mad iqr spread noise \
    range error err margin lower upper low high bound min max minimum maximum mean avg average \
    median p50 p75 p90 p95 p99 ci95 elapsed duration previous baseline delta change \
    name value ns us µs ms s sec seconds pct percent";

/// Where the header is, and what it says.
struct Layout<'a> {
    line: &'a str,
    /// The lines and the bytes above it.
    above: (usize, usize),
    delimiter: u8,
    columns: StringRecord,
    name: usize,
    value: usize,
    unit: Option<usize>,
    metric: Option<usize>,
    better: Option<usize>,
    run: Option<usize>,
    /// The other columns that say what was measured, each with its title in lower case.
    params: Vec<(usize, String)>,
}

/// The rows that have one name and agree in every param.
struct Group {
    result: Benchmark,
    series: Vec<Series>,
    fault: Option<(String, String)>,
}

struct Series {
    metric: String,
    unit: Option<String>,
    better: Option<Better>,
    runs: Vec<Vec<f64>>,
}

fn is_in(text: &str) -> bool {
    Layout::find(text).is_some()
}

pub(crate) fn header_line(text: &str) -> Option<&str> {
    Layout::find(text).map(|layout| layout.line.trim_end_matches('\n'))
}

fn read(text: &str) -> Result<Envelope, Fault> {
    let layout = Layout::find(text)
        .ok_or_else(|| Fault::at("", "there is no header with `name` and `value` columns"))?;
    let body = &text[layout.above.1..];
    limits::check_table(body, layout.delimiter, layout.columns.len())?;
    let titles: usize = layout.params.iter().map(|(_, title)| limits::entry(title.len())).sum();
    // Semicolons are what a locale with a decimal comma uses.
    let usual = if layout.delimiter == b';' { Marks::Unsure } else { Marks::UnsureOfComma };
    let values: Vec<String> =
        records(body, layout.delimiter).filter_map(|r| Some(r.get(layout.value)?.into())).collect();
    let marks = usual.unless_shown_by(values.iter().map(String::as_str));
    drop(values);

    let mut rows = Rows::new();
    let mut table = Table::default();
    let mut counted = (layout.above.0 + 1, 0);
    for record in records(body, layout.delimiter) {
        rows.check_room_for(table.groups.len() * (1 + titles) + table.series_at.len())?;
        // The parser's own position is that of the blank lines before a record.
        let start = record.position().map_or(0, |position| position.byte() as usize);
        let start = body.len() - body.get(start..).unwrap_or("").trim_start_matches('\n').len();
        counted = (counted.0 + body[counted.1..start].matches('\n').count(), start);
        let place = format!("line {}", counted.0);
        if record.iter().all(|cell| cell.trim_matches(['-', ':', '`']).is_empty())
            || record == layout.columns
        {
            continue;
        }
        if layout.swallows_rows(&record) {
            return Err(Fault::at(place, "a quote is not closed on its line"));
        }
        match record.get(layout.name).filter(|name| !name.is_empty()) {
            None => rows.unreadable(place, "the name is empty".into()),
            Some(name) if record.len() <= layout.value => {
                let cause = "it has too few columns".to_owned();
                // A whole line of words is a footer or a log, and not a row that was cut off.
                let is_prose = name.contains(' ') || name.starts_with('#');
                if record.len() == 1 && is_prose && body[start..].contains('\n') {
                    rows.unreadable(place, cause);
                } else {
                    let earlier = table.latest.get(name).copied();
                    let at = earlier.unwrap_or_else(|| table.group_of(name, &record, &layout));
                    table.groups[at].fault.get_or_insert((place, cause));
                }
            }
            Some(name) => {
                let value = marks.parse(&record[layout.value]);
                if let Err(ambiguous @ BadNumber::Ambiguous(_)) = value {
                    return Err(Fault::at(place, ambiguous.to_string()));
                }
                let at = table.group_of(name, &record, &layout);
                if let Err(cause) = table.add(at, &record, value, &layout) {
                    table.groups[at].fault.get_or_insert((place, cause));
                }
            }
        }
    }
    for Group { mut result, series, fault } in table.groups {
        result.metrics.extend(series.into_iter().map(|Series { metric, unit, better, runs }| {
            rows::described(Metric::from_runs(metric, runs), unit.as_deref(), better)
        }));
        match fault {
            Some((place, cause)) => rows.broken(place, result, cause),
            None => rows.push(result),
        }
    }
    rows.finish()
}

#[derive(Default)]
struct Table {
    groups: Vec<Group>,
    by_key: HashMap<Vec<String>, usize>,
    /// The newest group of each name.
    latest: HashMap<String, usize>,
    series_at: HashMap<(usize, String), usize>,
    run_at: HashMap<(usize, usize, String), usize>,
}

impl Table {
    fn group_of(&mut self, name: &str, record: &StringRecord, layout: &Layout<'_>) -> usize {
        let cell = |at| record.get(at).unwrap_or("");
        let mut key = vec![name.to_owned()];
        key.extend(layout.params.iter().map(|(at, _)| cell(*at).to_owned()));
        // Without a `metric` column, a name that has both a time and a size is two rows.
        let unit = layout.unit.filter(|_| layout.metric.is_none()).and_then(|at| record.get(at));
        key.push(rows::name_for(unit).into());
        let at = *self.by_key.entry(key).or_insert(self.groups.len());
        if at == self.groups.len() {
            let mut result = Benchmark::new(name);
            let stated = layout.params.iter().filter(|(at, _)| !cell(*at).is_empty());
            result.params.extend(stated.map(|(at, title)| (title.clone(), cell(*at).into())));
            self.latest.insert(name.into(), at);
            self.groups.push(Group { result, series: Vec::new(), fault: None });
        }
        at
    }

    fn add(
        &mut self,
        group: usize,
        record: &StringRecord,
        value: Result<f64, BadNumber>,
        layout: &Layout<'_>,
    ) -> Result<(), String> {
        if record.iter().skip(layout.columns.len()).any(|cell| !cell.is_empty()) {
            return Err("it has more columns than the header; quote any value that holds the \
                        separator"
                .into());
        }
        let cell = |column: Option<usize>| record.get(column?).filter(|cell| !cell.is_empty());
        let (metric, unit) = (cell(layout.metric).unwrap_or("value"), cell(layout.unit));
        if unit.is_some_and(|unit| unit != "1" && unit.bytes().all(|b| b.is_ascii_digit())) {
            return Err("the unit is a number; quote any value that holds the separator".into());
        }
        let better = cell(layout.better).map(rows::direction).transpose()?;
        let value = value.map_err(|bad| bad.to_string())?;

        let all = &mut self.groups[group].series;
        let at = *self.series_at.entry((group, metric.into())).or_insert(all.len());
        if at == all.len() {
            let (metric, unit) = (metric.into(), unit.map(str::to_owned));
            all.push(Series { metric, unit, better, runs: Vec::new() });
        }
        let series = &mut all[at];
        let factor =
            iron_envelope::unit::factor(unit.unwrap_or(""), series.unit.as_deref().unwrap_or(""))
                .ok_or("an earlier row has this name and another kind of unit; rename one")?;
        let run = cell(layout.run).unwrap_or("");
        let run = *self.run_at.entry((group, at, run.into())).or_insert(series.runs.len());
        series.runs.resize(series.runs.len().max(run + 1), Vec::new());
        series.runs[run].push(value * factor);
        Ok(())
    }
}

impl<'a> Layout<'a> {
    fn find(text: &'a str) -> Option<Self> {
        let mut offset = 0;
        let lines = text.split_inclusive('\n').enumerate().map(|(index, line)| {
            offset += line.len();
            (line, (index, offset - line.len()))
        });
        lines
            .filter(|(line, _)| !line.trim().is_empty())
            .take(MAX_LINES_ABOVE_HEADER + 1)
            .filter(|(line, _)| !line.trim_start().starts_with(['{', '[']))
            .filter(|(line, _)| line.to_ascii_lowercase().contains("value"))
            .find_map(|(line, above)| DELIMITERS.iter().find_map(|&d| Self::of(line, above, d)))
    }

    /// A quoted cell may span lines, but one that holds a whole row has lost its closing quote.
    fn swallows_rows(&self, record: &StringRecord) -> bool {
        let is_row = |line: &str| {
            let cell = line.split(char::from(self.delimiter)).nth(self.value);
            cell.is_some_and(|cell| Marks::Point.parse(cell).is_ok())
        };
        record.iter().any(|cell| cell.lines().skip(1).any(is_row))
    }

    fn of(line: &'a str, above: (usize, usize), delimiter: u8) -> Option<Self> {
        if !line.as_bytes().contains(&delimiter) {
            return None;
        }
        let columns = records(line, delimiter).next()?;
        let find = |names: &[&str]| {
            let is = |cell: &str, name| title(cell).eq_ignore_ascii_case(name);
            names.iter().find_map(|name| columns.iter().position(|cell| is(cell, name)))
        };
        let name = find(&["name", "benchmark", "metric"])?;
        let mut layout = Self {
            line,
            above,
            delimiter,
            name,
            value: find(&["value"])?,
            unit: find(&["unit", "units"]),
            metric: find(&["metric"]).filter(|&metric| metric != name),
            better: find(&["better", "direction"]),
            run: find(&["run"]),
            params: Vec::new(),
            columns,
        };
        let Self { value, unit, metric, better, run, .. } = layout;
        let known = [Some(name), Some(value), unit, metric, better, run];
        let titles = layout.columns.iter().map(|cell| title(cell).to_lowercase()).enumerate();
        layout.params = titles
            .filter(|(at, title)| !known.contains(&Some(*at)) && !is_bookkeeping(title))
            .collect();
        Some(layout)
    }
}

fn title(cell: &str) -> &str {
    cell.trim_matches(['"', '#', ' '])
}

/// A column with no title, or only a sign such as `±`, is bookkeeping too.
fn is_bookkeeping(title: &str) -> bool {
    let mut words = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    title.ends_with("api_key")
        || words.all(|word| BOOKKEEPING.split(' ').any(|known| known == word))
}

/// With rows of any length allowed, text cannot fail to parse.
fn records(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).trim(Trim::All).delimiter(delimiter);
    builder.from_reader(text.as_bytes()).into_records().flatten()
}
