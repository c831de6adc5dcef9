//! llama-bench's CSV and SQL. They hold the fields of its JSON, as text and without the samples.

use csv::{ReaderBuilder, Trim};
use iron_envelope::Envelope;

use super::row::add_row;
use crate::error::Fault;
use crate::json::Json;
use crate::rows::Rows;

pub(super) fn is_in(text: &str) -> bool {
    text.contains("avg_ts")
        && text.lines().any(|line| Header::of(line).is_some() || insertion(line).is_some())
}

pub(super) fn read(text: &str) -> Result<Envelope, Fault> {
    let mut rows = Rows::new();
    let mut header = None;
    for (number, line) in (1..).zip(text.lines()) {
        rows.check_room_for(0)?;
        if let Some(found) = Header::of(line) {
            header = Some(found);
        } else if let Some(row) = insertion(line).or_else(|| header.as_ref()?.row(line)) {
            match row {
                Ok(row) => _ = add_row(format!("line {number}"), &row, &mut rows),
                Err(cause) => rows.unreadable(format!("line {number}"), cause),
            }
        }
    }
    rows.finish()
}

struct Header {
    delimiter: u8,
    fields: Vec<String>,
}

impl Header {
    fn of(line: &str) -> Option<Self> {
        let rest = line.trim_start_matches([' ', '"']).strip_prefix("build_commit")?;
        let delimiter =
            rest.trim_start_matches('"').bytes().next().filter(|d| b",;\t".contains(d))?;
        let fields = cells(line, delimiter);
        fields.iter().any(|field| field == "avg_ts").then_some(Self { delimiter, fields })
    }

    /// None for a line of the log. A row starts with a commit, which is one word.
    fn row(&self, line: &str) -> Option<Result<Json, String>> {
        let (commit, _) = line.split_once(char::from(self.delimiter))?;
        let is_row = !commit.trim().contains(' ');
        let is_cut = line.trim_start().starts_with('"') && line.matches('"').count() % 2 == 1;
        let cells = if is_cut { Vec::new() } else { cells(line, self.delimiter) };
        is_row.then(|| object(&self.fields, cells))
    }
}

/// The row of a line such as `INSERT INTO llama_bench (build_commit, …) VALUES ('3c585b3', …);`.
/// Quotes within a value are not escaped there, so this is no job for an SQL parser.
fn insertion(line: &str) -> Option<Result<Json, String>> {
    let (_, rest) = line.trim().strip_prefix("INSERT INTO ")?.split_once('(')?;
    rest.strip_prefix("build_commit,")?;
    let (fields, values) = rest.split_once(") VALUES ('").unwrap_or((rest, ""));
    let values = values.strip_suffix("');").into_iter().flat_map(|values| values.split("', '"));
    let fields = Vec::from_iter(fields.split(", ").map(str::to_owned));
    Some(object(&fields, values.map(str::to_owned).collect()))
}

fn object(fields: &[String], values: Vec<String>) -> Result<Json, String> {
    if fields.len() != values.len() {
        return Err(format!("expected {} whole values; the line may be cut off", fields.len()));
    }
    let entry = |(field, value): (&String, String)| (field[..].into(), Json::Text(value.into()));
    Ok(Json::Object(fields.iter().zip(values).map(entry).collect()))
}

fn cells(line: &str, delimiter: u8) -> Vec<String> {
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).trim(Trim::All).delimiter(delimiter);
    let record = builder.from_reader(line.as_bytes()).into_records().flatten().next();
    record.iter().flatten().map(str::to_owned).collect()
}
