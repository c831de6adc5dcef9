//! The CSV that a tool writes in a layout of its own, also once a spreadsheet has saved it again.

use csv::{ReaderBuilder, StringRecord, Trim};

use crate::error::Fault;
use crate::limits;
use crate::number::{BadNumber, Marks};
use crate::source::lines;

const DELIMITERS: [u8; 3] = [b',', b';', b'\t'];

/// A text from its first header on.
pub(crate) struct Delimited<'a> {
    body: &'a str,
    first_line: usize,
    delimiter: u8,
    columns: usize,
}

impl<'a> Delimited<'a> {
    /// Looks for a header among the first `within` lines. Empty cells at its end are left off.
    pub(crate) fn find(
        text: &'a str,
        within: usize,
        is_header: impl Fn(&[&str]) -> bool,
    ) -> Option<Self> {
        Self::candidates(text, within, is_header).next()
    }

    /// As [`find`](Self::find), for a header that a title could be taken for.
    pub(crate) fn candidates(
        text: &'a str,
        within: usize,
        is_header: impl Fn(&[&str]) -> bool,
    ) -> impl Iterator<Item = Self> {
        let mut rest = text;
        (1..).zip(lines(text).take(within)).filter_map(move |(first_line, line)| {
            let body = rest;
            rest = &rest[line.len()..];
            DELIMITERS.into_iter().filter(|d| line.as_bytes().contains(d)).find_map(|delimiter| {
                let cells = line.trim_end().trim_end_matches(delimiter as char);
                let cells = cells.split(delimiter as char).map(|c| c.trim().trim_matches('"'));
                let cells = Vec::from_iter(cells);
                is_header(&cells).then_some(Self {
                    body,
                    first_line,
                    delimiter,
                    columns: cells.len(),
                })
            })
        })
    }

    pub(crate) fn check_size(&self) -> Result<(), Fault> {
        Ok(limits::check_table(self.body, self.delimiter, self.columns)?)
    }

    /// Each record, the headers too, with the number of its line. Empty ones and a Markdown fence
    /// are left out.
    pub(crate) fn records(&self) -> impl Iterator<Item = (usize, StringRecord)> {
        let has_content = |cell: &str| !cell.is_empty() && !cell.starts_with("```");
        let records = placed_records(self.body, self.first_line, self.delimiter);
        records.map(|(line, _, record)| (line, record)).filter(move |r| r.1.iter().any(has_content))
    }

    /// Reads the table's numbers. The tools write a decimal point; a spreadsheet may not.
    pub(crate) fn numbers(&self) -> impl Fn(&str) -> Result<f64, BadNumber> + use<> {
        let records = Vec::from_iter(self.records().take(1000).map(|(_, record)| record));
        let marks = Marks::Point.unless_shown_by(records.iter().flatten());
        move |cell| marks.parse(cell)
    }
}

/// The column of a header that has this title, in whatever letter case.
pub(crate) fn column(header: &[&str], title: &str) -> Option<usize> {
    header.iter().position(|cell| cell.eq_ignore_ascii_case(title))
}

/// With rows of any length allowed, text cannot fail to parse.
pub(crate) fn records(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).trim(Trim::All).delimiter(delimiter);
    builder.from_reader(text.as_bytes()).into_records().flatten()
}

/// Each record, after the number of its line and the byte at which it starts.
pub(crate) fn placed_records(
    text: &str,
    first_line: usize,
    delimiter: u8,
) -> impl Iterator<Item = (usize, usize, StringRecord)> {
    let (bytes, mut line, mut counted) = (text.as_bytes(), first_line, 0);
    records(text, delimiter).map(move |record| {
        // The parser's own position is that of the blank lines before a record.
        let start = record.position().map_or(0, |position| position.byte() as usize);
        let start = start + bytes[start..].iter().take_while(|&&byte| byte == b'\n').count();
        line += memchr::memchr_iter(b'\n', &bytes[counted..start]).count();
        counted = start;
        (line, start, record)
    })
}
