//! CSV with name and value columns, as a script or a spreadsheet saves it.
//!
//! A column is bookkeeping, and is neither read nor saved, if its title has only words for when,
//! where, who or how steadily. Examples are `date`, `host`, `git_sha`, `branch`, `version`, `note`,
//! `seed`, `iterations`, `stddev`, `min_ms` and `error`. A version, branch or tag does become a
//! param where rows of one key differ in it. So does `iterations`, where the value grows with a
//! tenfold difference. Rows of several commits are repeats, as in a history, and a warning says so.
//!
//! A row such as `Total` or `Average` that equals the sum or the mean of the others is recorded and
//! not judged, and a warning says so.
//!
//! A spreadsheet's spelling of a key matches the plain one, so `64.0` matches `64`, `1,024` matches
//! `1024`, `1.00E+06` matches `1000000`, and `TRUE` matches `true`. `3.10` and `3.1` may be two
//! versions, so they match only where neither has an exact partner, and they are never repeats of
//! each other.

mod layout;
mod totals;

use std::collections::{HashMap, HashSet};

use csv::StringRecord;
use iron_envelope::{Benchmark, Better, CaveatKind, Envelope, Metric};
use iron_matching::spelling;

pub(crate) use self::layout::missing_column;
use self::layout::{Layout, is_rule};
use crate::delimited::{placed_records, records};
use crate::error::Fault;
use crate::limits;
use crate::number::{BadNumber, Marks};
use crate::rows::{self, Rows};
use crate::source::excerpt;
use crate::spec::Spec;

pub(crate) const FORMAT: Spec = Spec::text("csv", is_in, read);

const NOT_A_LAYOUT: &str = "it has no `name` and `value` columns";

/// The rows that have one name and agree in every param.
struct Group {
    result: Benchmark,
    series: Vec<Series>,
    fault: Option<(String, String)>,
    /// What its first row has in the layout's columns of revisions.
    revisions: Vec<String>,
}

struct Series {
    metric: String,
    unit: Option<String>,
    better: Option<Better>,
    runs: Vec<Vec<f64>>,
    /// The iterations and the value of the first row that has both.
    first: Option<[f64; 2]>,
}

fn is_in(text: &str) -> bool {
    Layout::find(text).is_some()
}

/// The header that holds for lines that are appended.
pub(crate) fn header_line(text: &str) -> Option<&str> {
    Layout::find_all(text).ok()?.pop().map(|layout| layout.line.trim_end_matches('\n'))
}

fn read(text: &str) -> Result<Envelope, Fault> {
    let mut layouts = Layout::find_all(text)?;
    if let Some(layout) = layouts.iter().max_by_key(|layout| layout.columns.len()) {
        limits::check_table(text, layout.delimiter, layout.columns.len())?;
    }
    let (mut rows, table) = loop {
        let (rows, table) = read_tables(text, &layouts)?;
        // Rows of different versions are no repeats, so that column is a param after all.
        let differing = |layout: &mut Layout<'_>| layout.make_params(&table.differing);
        if layouts.iter_mut().map(differing).sum::<usize>() == 0 {
            break (rows, table);
        }
    };
    for Group { mut result, series, fault, .. } in table.groups {
        result.metrics.extend(series.into_iter().map(
            |Series { metric, unit, better, runs, .. }| {
                rows::described(Metric::from_runs(metric, runs), unit.as_deref(), better)
            },
        ));
        match fault {
            Some((place, cause)) => rows.broken(place, result, cause),
            None => rows.push(result),
        }
    }
    if let Some(title) = table.differing.iter().min() {
        let message = format!(
            "rows that differ in `{}` were taken as repeats; to keep them apart, rename the column, \
             say to `subject`",
            excerpt(title)
        );
        rows.warn(CaveatKind::Context, message);
    }
    for name in totals::set_aside(&mut rows.envelope.results) {
        let message =
            format!("`{}` sums up the other rows, so only they are judged", excerpt(&name));
        rows.warn(CaveatKind::Skipped, message);
    }
    rows.finish()
}

fn read_tables(text: &str, layouts: &[Layout<'_>]) -> Result<(Rows, Table), Fault> {
    let (mut rows, mut table) = (Rows::new(), Table::default());
    if let Some(line) = layout::table_among(&text[..layouts[0].above.1]) {
        rows.unreadable(format!("the table at line {line}"), NOT_A_LAYOUT.into());
    }
    for (at, layout) in layouts.iter().enumerate() {
        let body = match layouts.get(at + 1) {
            Some(next) => without_title(&text[layout.above.1..next.above.1]),
            None => &text[layout.above.1..],
        };
        read_table(body, layout, &mut table, &mut rows)?;
    }
    Ok((rows, table))
}

/// A last line that stands apart and has one cell is the title of the next table.
fn without_title(body: &str) -> &str {
    let Some((before, last)) = body.trim_end().rsplit_once('\n') else { return body };
    let is_apart = before.rsplit('\n').next().is_some_and(is_rule);
    let has_cells = last.trim_end_matches([',', ';']).contains([',', ';', '\t', '|']);
    if is_apart && !has_cells { &body[..=before.len()] } else { body }
}

fn read_table(
    body: &str,
    layout: &Layout<'_>,
    table: &mut Table,
    rows: &mut Rows,
) -> Result<(), Fault> {
    let titles: usize = layout.params.iter().map(|(_, title)| limits::entry(title.len())).sum();
    // Semicolons are what a locale with a decimal comma uses.
    let usual = if layout.delimiter == b';' { Marks::Unsure } else { Marks::UnsureOfComma };
    let values: Vec<String> =
        records(body, layout.delimiter).filter_map(|r| Some(r.get(layout.value)?.into())).collect();
    let marks = usual.unless_shown_by(values.iter().map(String::as_str));
    drop(values);

    let mut is_in_other_table = false;
    for (line, start, record) in placed_records(body, layout.above.0 + 1, layout.delimiter) {
        rows.check_room_for(table.groups.len() * (1 + titles) + table.series_at.len())?;
        let place = format!("line {line}");
        if record.iter().all(|cell| cell.trim_matches(['-', ':', '`']).is_empty())
            || record == layout.columns
        {
            is_in_other_table &= record != layout.columns;
            continue;
        }
        let is_after_gap = body[..start]
            .lines()
            .next_back()
            .is_some_and(|line| is_rule(line) && !line.contains('-'));
        is_in_other_table &= !is_after_gap;
        let next_line = || body[start..].lines().skip(1).find(|line| !is_rule(line)).unwrap_or("");
        if is_after_gap && layout.heads_other_table(&record, next_line()) {
            rows.unreadable(format!("the table at {place}"), NOT_A_LAYOUT.into());
            is_in_other_table = true;
        }
        if is_in_other_table {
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
                    let at = earlier.unwrap_or_else(|| table.group_of(name, &record, layout));
                    table.groups[at].fault.get_or_insert((place, cause));
                }
            }
            Some(name) => {
                let value = marks.parse(&record[layout.value]);
                if let Err(ambiguous @ BadNumber::Ambiguous(_)) = value {
                    return Err(Fault::at(place, ambiguous.to_string()));
                }
                let at = table.group_of(name, &record, layout);
                if let Err(cause) = table.add(at, &record, value, layout) {
                    table.groups[at].fault.get_or_insert((place, cause));
                }
            }
        }
    }
    Ok(())
}

#[derive(Default)]
struct Table {
    groups: Vec<Group>,
    by_key: HashMap<Vec<String>, usize>,
    /// The newest group of each name.
    latest: HashMap<String, usize>,
    series_at: HashMap<(usize, String), usize>,
    run_at: HashMap<(usize, usize, String), usize>,
    /// The bookkeeping columns, such as `version`, in which the rows of one group differ.
    differing: HashSet<String>,
}

impl Table {
    fn group_of(&mut self, name: &str, record: &StringRecord, layout: &Layout<'_>) -> usize {
        let cell = |at| record.get(at).unwrap_or("");
        let stated = || layout.params.iter().filter(|(at, _)| !cell(*at).is_empty());
        let param =
            |(at, title): &(usize, String)| format!("{title}={}", spelling::canonical(cell(*at)));
        let mut key = Vec::from_iter(stated().map(param));
        key.sort_unstable();
        key.push(spelling::canonical(name).into_owned());
        // Without a `metric` column, a name that has both a time and a size is two rows.
        let unit = layout.unit.filter(|_| layout.metric.is_none()).and_then(|at| record.get(at));
        key.push(rows::name_for(unit).into());
        let at = *self.by_key.entry(key).or_insert(self.groups.len());
        if at == self.groups.len() {
            let mut result = Benchmark::new(name);
            result.params.extend(stated().map(|(at, title)| (title.clone(), cell(*at).into())));
            self.latest.insert(name.into(), at);
            let revisions = layout.revisions.iter().map(|(at, _)| cell(*at).into()).collect();
            self.groups.push(Group { result, series: Vec::new(), fault: None, revisions });
        }
        let revisions = layout.revisions.iter().zip(&self.groups[at].revisions);
        let differing = revisions.filter(|((at, _), first)| cell(*at) != *first);
        self.differing.extend(differing.map(|((_, title), _)| title.clone()));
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
            all.push(Series { metric, unit, better, runs: Vec::new(), first: None });
        }
        let series = &mut all[at];
        let factor =
            iron_envelope::unit::factor(unit.unwrap_or(""), series.unit.as_deref().unwrap_or(""))
                .ok_or("an earlier row has this name and another kind of unit; rename one")?;
        let run = spelling::canonical(cell(layout.run).unwrap_or(""));
        let run = *self.run_at.entry((group, at, run.into())).or_insert(series.runs.len());
        series.runs.resize(series.runs.len().max(run + 1), Vec::new());
        series.runs[run].push(value * factor);
        if let Some(column) = layout.iterations
            && let Some(count) = record.get(column).and_then(|cell| Marks::Point.parse(cell).ok())
            && count > 0.0
        {
            let row = [count, value * factor];
            if is_other_work(*series.first.get_or_insert(row), row) {
                self.differing.insert(layout.key_of(column));
            }
        }
        Ok(())
    }
}

/// A harness varies its iterations from run to run, but then the value does not grow with them.
fn is_other_work(one: [f64; 2], other: [f64; 2]) -> bool {
    let [few, many] = if one[0] < other[0] { [one, other] } else { [other, one] };
    let growth = many[0] / few[0];
    growth >= 10.0 && many[1] / few[1] >= growth.sqrt()
}
