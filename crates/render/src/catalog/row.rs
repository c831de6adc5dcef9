use iron_catalog::{Catalog, Conflict, Field, Row};
use iron_envelope::{CaveatKind, Values};

use super::json::{Report, Shown};
use super::words::{INHERITED, describe, or_blank, version_field};
use crate::View;
use crate::document::{self, Block, Cell, Column, Document, Table, Tone};
use crate::number::{quantity, whole};

pub(super) const LIMITS: &str = "Version metadata cannot tell compiler flags, thermal state, \
    background load or firmware. Two rows that agree on every field may still differ in these.";

/// Renders one row: its fields, every reason for its tier, and its figures.
pub fn show(catalog: &Catalog, row: &Row, view: &View) -> String {
    document::render(&Report::new(catalog, Shown::new(row)), view, || document(row))
}

pub(super) fn document(row: &Row) -> Document {
    let runtime = version_field(row, Field::Runtime);
    let mut document = Document::new(format!("{runtime}: row {}", row.id));
    document.push(Block::Headline(Tone::Plain, format!("Row {}", row.id)));
    document
        .push(Block::Text(Tone::Plain, format!("{runtime} on {}", describe(&row.configuration))));
    document.push(Block::Table(fields(row)));
    document.push(Block::Notes(Tone::Warn, warnings(row)));
    document.push(Block::Heading(format!("Confidence: {}", row.confidence.tier)));
    document.push(Block::Table(reasons(row)));
    document.push(Block::Heading("Figures".into()));
    document.push(Block::Table(figures(row)));
    document.push(Block::Heading("What the versions do not say".into()));
    document.push(Block::Text(Tone::Dim, LIMITS.into()));
    document.push(Block::Facts(circumstances(row)));
    document
}

fn fields(row: &Row) -> Table {
    let mut table =
        Table::new([Column::word("field"), Column::name("value"), Column::text("as submitted")]);
    let subject = [Field::Device, Field::Model, Field::Quantization];
    for field in Field::VERSIONS.into_iter().chain(subject).chain([Field::Operator]) {
        let original = row.submitted.original(field).filter(|text| !text.trim().is_empty());
        let value = match (field, row.known(field)) {
            (Field::Runtime, Some(_))
                if row.stated(field).is_none() && row.inherited.is_empty() =>
            {
                version_field(row, field)
            }
            (_, value) => or_blank(value),
        };
        let notes = table.push([field.to_string(), value, or_blank(original)]);
        if let Some(inherited) = row.inherited.get(&field) {
            notes.push(format!("{INHERITED}, in {}", inherited.from.join(", ")));
        }
        if field == Field::Operator && row.signed {
            notes.push("the key that signed the file".into());
        }
    }
    let date = or_blank(row.date.map(|date| date.to_string()));
    table.push(["date", &date, &date]);
    table
}

fn warnings(row: &Row) -> Vec<String> {
    let outliers = row.outliers.iter().map(|outlier| outlier.message.clone());
    let senders = (!row.also_sent_by.is_empty())
        .then(|| format!("The same measurement was also sent by {}", row.also_sent_by.join(", ")));
    let conflicts = row.conflicts.iter().map(|conflict| {
        format!("Another submission of it gives the {} as {}", conflict.about, conflict.ignored)
    });
    let corrections = row.corrections.iter().map(|Conflict { about, kept, ignored, .. }| {
        format!("The submitter overrode the {about} with {kept}; the file gives {ignored}")
    });
    outliers.chain(corrections).chain(senders).chain(conflicts).collect()
}

fn reasons(row: &Row) -> Table {
    let mut table = Table::new([Column::number("points"), Column::text("reason")]);
    for reason in &row.confidence.reasons {
        let (tone, points) = match reason.points {
            Some(0) => (Tone::Dim, "0".into()),
            Some(points) => (Tone::Plain, format!("{points:+}")),
            None if reason.kind == "score" => (Tone::Plain, String::new()),
            None => (Tone::Warn, String::new()),
        };
        table.push([Cell::toned(tone, points), Cell::toned(tone, &reason.message)]);
    }
    table
}

fn figures(row: &Row) -> Table {
    let mut table = Table::new([
        Column::name("metric"),
        Column::number("median"),
        Column::number("samples"),
        Column::word("role"),
    ]);
    for metric in &row.result.metrics {
        let value = or_blank(metric.median().map(|value| quantity(value, metric.unit.as_deref())));
        let (value, samples) = match &metric.values {
            Values::Text(_) => continue,
            Values::Runs(runs) => (value, Some(whole(runs.iter().map(Vec::len).sum()))),
            Values::Summary(summary) => (value, summary.count.map(|count| count.to_string())),
            _ => (value, None),
        };
        let is_speed = row.speeds.iter().any(|speed| speed.metric == metric.name);
        table.push([
            metric.name.as_str(),
            &value,
            &or_blank(samples),
            if is_speed { "compared" } else { "" },
        ]);
    }
    table
}

/// The four things that versions cannot tell, where they were recorded, then all else that was.
fn circumstances(row: &Row) -> Vec<(String, String)> {
    const TOPICS: [&str; 4] = ["compiler flags", "thermal state", "background load", "firmware"];
    let context = row.context.iter().map(|(key, value)| match key.as_str() {
        "compiler_flags" => (TOPICS[0], value.clone()),
        _ if ["firmware", "microcode", "bios"].iter().any(|word| key.contains(word)) => {
            (TOPICS[3], format!("{key} {value}"))
        }
        _ => (key.as_str(), value.clone()),
    });
    let caveats = row.caveats.iter().map(|caveat| {
        use CaveatKind::{BusyGpu, BusyMachine, CpuSteal, Pressure, RivalProcess, Swapping};
        let topic = match caveat.kind {
            CaveatKind::Throttling => TOPICS[1],
            BusyGpu | BusyMachine | CpuSteal | Pressure | RivalProcess | Swapping => TOPICS[2],
            _ => "caveat",
        };
        (topic, caveat.message.clone())
    });
    let (main, rest): (Vec<_>, Vec<_>) =
        context.chain(caveats).partition(|(t, _)| TOPICS.contains(t));
    let recorded = TOPICS.map(|topic| {
        let values: Vec<_> = main.iter().filter(|(t, _)| *t == topic).map(|(_, v)| &**v).collect();
        (topic, if values.is_empty() { "not recorded".into() } else { values.join("; ") })
    });
    recorded.into_iter().chain(rest).map(|(topic, value)| (topic.into(), value)).collect()
}
