//! Finds the headers of a CSV file, and what their columns mean.

use std::collections::HashSet;

use csv::StringRecord;

use crate::delimited::records;
use crate::error::Fault;
use crate::number::Marks;
use crate::source;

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

const NAME_COLUMNS: [&str; 3] = ["name", "benchmark", "metric"];

/// Columns that name the code which was measured. Rows of several commits are usually the history
/// of one thing, while rows of several versions are of different things.
const REVISIONS: &str = "version branch tag commit sha rev revision";
const VERSIONS: &str = "version branch tag";

/// Columns that may say how much work a row's value is of.
const AMOUNTS: &str = "iterations iters rounds samples reps repeats repetitions";

/// What the first column of a table of results is called, and what its figures are.
const NAME_TITLES: &str = "name benchmark metric test case op operation";
const FIGURE_TITLES: &str = "avg average mean median min max p50 p99 time score result";

const MAX_TABLES: usize = 10_000;

/// Where the header is, and what it says.
pub(super) struct Layout<'a> {
    pub line: &'a str,
    /// The lines and the bytes above it.
    pub above: (usize, usize),
    pub delimiter: u8,
    pub columns: StringRecord,
    pub name: usize,
    pub value: usize,
    pub unit: Option<usize>,
    pub metric: Option<usize>,
    pub better: Option<usize>,
    pub run: Option<usize>,
    pub iterations: Option<usize>,
    /// The other columns that say what was measured, each with its title in lower case.
    pub params: Vec<(usize, String)>,
    /// The bookkeeping columns that name the code which was measured.
    pub revisions: Vec<(usize, String)>,
}

impl<'a> Layout<'a> {
    pub(super) fn find(text: &'a str) -> Option<Self> {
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

    /// The first header, and each later one that differs from the one before it.
    pub(super) fn find_all(text: &'a str) -> Result<Vec<Self>, Fault> {
        let no_header = || Fault::at("", "there is no header with `name` and `value` columns");
        let first =
            Self::find(text).ok_or_else(|| missing_column(text).unwrap_or_else(no_header))?;
        let (mut above, start) = (first.above, first.above.1);
        let mut layouts = vec![first];
        for line in source::lines(&text[start..]) {
            // Starting a CSV parser is slow, so most lines are ruled out without one.
            let cells = || line.trim_end().split([',', ';', '\t', '|']).map(title);
            if cells().any(|cell| cell.eq_ignore_ascii_case("value"))
                && !cells().any(is_number)
                && layouts.last().is_some_and(|last| last.line.trim() != line.trim())
            {
                layouts.extend(DELIMITERS.iter().find_map(|&d| Self::of(line, above, d)));
            }
            if layouts.len() > MAX_TABLES {
                let cause = format!("it holds more than {MAX_TABLES} tables, the limit; split it");
                return Err(cause.into());
            }
            above = (above.0 + 1, above.1 + line.len());
        }
        Ok(layouts)
    }

    /// A column's title as the name of a param.
    pub(super) fn key_of(&self, column: usize) -> String {
        title(&self.columns[column]).to_lowercase()
    }

    /// Makes params of these bookkeeping columns, and says how many it had.
    pub(super) fn make_params(&mut self, titles: &HashSet<String>) -> usize {
        let before = self.params.len();
        let is_param = |title: &String| titles.contains(title) && has_word(VERSIONS, title);
        self.params.extend(self.revisions.extract_if(.., |(_, title)| is_param(title)));
        if let Some(at) = self.iterations.filter(|&at| titles.contains(&self.key_of(at))) {
            self.params.push((at, self.key_of(at)));
            self.iterations = None;
        }
        self.params.len() - before
    }

    /// Whether a record heads a table of another kind. It must not be taken for a row whose figure
    /// has turned into text, since that row has failed.
    pub(super) fn heads_other_table(&self, record: &StringRecord, next_line: &str) -> bool {
        let has_title = |at: usize, titles| record.get(at).is_some_and(|cell| is_in(titles, cell));
        let next = || records(next_line, self.delimiter).next().unwrap_or_default();
        let width = |record: &StringRecord| record.iter().filter(|cell| !cell.is_empty()).count();
        width(record) > 1
            && !record.iter().any(is_number)
            && (has_title(0, NAME_TITLES) && !has_title(self.value, "error failed timeout n/a")
                || has_title(self.value, FIGURE_TITLES)
                || record.len() != self.columns.len()
                    && record.len() == next().len()
                    && next().iter().any(is_number))
    }

    /// A quoted cell may span lines, but one that holds a whole row has lost its closing quote.
    pub(super) fn swallows_rows(&self, record: &StringRecord) -> bool {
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
        let name = find(&NAME_COLUMNS)?;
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
            iterations: columns.iter().position(|cell| is_in(AMOUNTS, title(cell))),
            params: Vec::new(),
            revisions: Vec::new(),
            columns,
        };
        let Self { value, unit, metric, better, run, .. } = layout;
        let known = [Some(name), Some(value), unit, metric, better, run];
        let titles = layout.columns.iter().map(|cell| title(cell).to_lowercase()).enumerate();
        (layout.revisions, layout.params) = titles
            .filter(|(at, _)| !known.contains(&Some(*at)))
            .partition(|(_, title)| is_bookkeeping(title));
        layout.revisions.retain(|(_, title)| has_word(REVISIONS, title));
        Some(layout)
    }
}

/// The line at which a table starts, in the text above the first header: one line of several
/// titles, and then a row of as many cells with a number among them.
pub(super) fn table_among(lines: &str) -> Option<usize> {
    let lines = Vec::from_iter((1..).zip(lines.lines()).filter(|(_, line)| !is_rule(line)));
    let is_table = |pair: &&[(usize, &str)]| {
        DELIMITERS.iter().any(|&delimiter| {
            let [head, row] =
                [0, 1].map(|at| records(pair[at].1, delimiter).next().unwrap_or_default());
            let titles = head.iter().filter(|cell| !cell.is_empty()).count();
            titles > 1 && head.len() == row.len() && row.iter().any(is_number)
        })
    };
    lines.windows(2).find(is_table).map(|pair| pair[0].0)
}

/// Which column a text lacks, if it starts with a table.
pub(crate) fn missing_column(text: &str) -> Option<Fault> {
    let start: String = source::lines(text).take(MAX_LINES_ABOVE_HEADER).collect();
    let start = &start[..start.floor_char_boundary(1 << 16)];
    let header = start.lines().nth(table_among(start)? - 1)?;
    let titles =
        DELIMITERS.iter().filter_map(|&d| records(header, d).next()).max_by_key(|r| r.len())?;
    let has = |name: &&str| titles.iter().any(|cell| title(cell).eq_ignore_ascii_case(name));
    let column = match (NAME_COLUMNS.iter().any(has), has(&"value")) {
        _ if titles.iter().any(is_number) => return None,
        (true, false) => "`value` column; give the column of figures that title",
        (false, true) => "`name` column; give the column of names that title",
        (false, false) => "`name` column and no `value` column; give two columns those titles",
        (true, true) => return None,
    };
    Some(Fault::NoColumn(column))
}

/// An empty line or row, or the dashes under a Markdown header.
pub(super) fn is_rule(line: &str) -> bool {
    line.chars().all(|c| c.is_whitespace() || "-:`,;|".contains(c))
}

fn is_number(cell: &str) -> bool {
    Marks::Point.parse(cell).is_ok()
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

fn has_word(list: &str, title: &str) -> bool {
    title.split([' ', '_', '-']).any(|word| is_in(list, word))
}

fn title(cell: &str) -> &str {
    cell.trim_matches(['"', '#', ' '])
}

/// A column with no title, or only a sign such as `±`, is bookkeeping too.
fn is_bookkeeping(title: &str) -> bool {
    let mut words = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    title.ends_with("api_key") || words.all(|word| is_in(BOOKKEEPING, word))
}
