//! The reports of what a machine is, and of what disturbs it.

use std::collections::BTreeMap;

use iron_envelope::{Caveat, CaveatKind, Envelope};
use serde::Serialize;

use crate::View;
use crate::document::{self, Block, Column, Document, Table, Tone};
use crate::text::plural;

const SCHEMA_VERSION: u32 = 1;

#[derive(Serialize)]
struct Device<'a> {
    schema_version: u32,
    device: Option<&'a str>,
    slug: Option<&'a str>,
    gpu_family: Option<&'a str>,
    context: &'a BTreeMap<String, String>,
}

#[derive(Serialize)]
struct Examination<'a> {
    schema_version: u32,
    findings: &'a [Caveat],
}

/// Renders the chip and the context of a snapshot. `slug` names the chip's baseline.
pub fn device(snapshot: &Envelope, slug: Option<&str>, view: &View) -> String {
    let device = Device {
        schema_version: SCHEMA_VERSION,
        device: snapshot.device.as_deref(),
        slug,
        gpu_family: snapshot.gpu_family.as_deref(),
        context: &snapshot.context,
    };
    document::render(&device, view, || {
        let mut document = Document::new("iron: device");
        document.push(match device.device {
            Some(name) => Block::Headline(Tone::Plain, name.into()),
            None => Block::Headline(Tone::Warn, "The chip's name cannot be read".into()),
        });
        let named = [("slug", device.slug), ("gpu_family", device.gpu_family)];
        let named = named.into_iter().filter_map(|(key, value)| Some((key.into(), value?.into())));
        document.push(Block::Facts(named.chain(snapshot.context.clone()).collect()));
        document
    })
}

/// Renders what would disturb a measurement.
pub fn disturbances(findings: &[Caveat], view: &View) -> String {
    document::render(&Examination { schema_version: SCHEMA_VERSION, findings }, view, || {
        let mut document = Document::new("iron: doctor");
        document.push(match findings.len() {
            0 => {
                Block::Headline(Tone::Good, "Found nothing that would disturb a measurement".into())
            }
            count => Block::Headline(
                Tone::Warn,
                format!("Found {} that could disturb a measurement", plural(count, "thing")),
            ),
        });
        let mut table = Table::new([Column::word("cause"), Column::text("what to know and do")]);
        for finding in findings {
            table.push([cause(finding.kind), &finding.message]);
        }
        document.push(Block::Table(table));
        document
    })
}

fn cause(kind: CaveatKind) -> &'static str {
    match kind {
        CaveatKind::BusyMachine => "load",
        CaveatKind::CpuSteal => "steal",
        CaveatKind::Pressure => "stalls",
        CaveatKind::Swapping => "swap",
        CaveatKind::Throttling => "throttling",
        CaveatKind::Battery => "battery",
        CaveatKind::FrequencyScaling => "clock",
        CaveatKind::RivalProcess => "rival",
        CaveatKind::BusyGpu => "GPU",
        CaveatKind::Unavailable => "missing",
        _ => "other",
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::Format;

    fn snapshot(device: Option<&str>) -> Envelope {
        let mut snapshot = Envelope::new(Vec::new());
        snapshot.device = device.map(str::to_owned);
        snapshot.context.insert("os".into(), "macOS 26.1".into());
        snapshot
    }

    fn parsed(report: &str) -> Value {
        serde_json::from_str(report).unwrap()
    }

    #[test]
    fn the_chip_comes_first_and_what_is_unknown_is_left_out() {
        let report = device(&snapshot(Some("Apple M5")), Some("apple-m5"), &View::default());
        assert_eq!(
            Vec::from_iter(report.lines().filter(|line| !line.is_empty())),
            ["Apple M5", "slug  apple-m5", "os    macOS 26.1"]
        );
        assert!(device(&snapshot(None), None, &View::default()).contains("cannot be read"));
    }

    #[test]
    fn json_always_has_every_field() {
        let view = View::new(Format::Json);
        let expected = json!({
            "schema_version": 1, "device": null, "slug": null, "gpu_family": null,
            "context": { "os": "macOS 26.1" },
        });
        assert_eq!(parsed(&device(&snapshot(None), None, &view)), expected);
        let findings = [Caveat::new(CaveatKind::Battery, "Plug it in.")];
        let expected = json!({
            "schema_version": 1, "findings": [{ "kind": "battery", "message": "Plug it in." }],
        });
        assert_eq!(parsed(&disturbances(&findings, &view)), expected);
    }

    #[test]
    fn the_first_line_counts_the_findings() {
        assert!(disturbances(&[], &View::default()).starts_with("Found nothing"));
        let findings = [Caveat::new(CaveatKind::Battery, "Plug it in.")];
        let report = disturbances(&findings, &View::default());
        assert!(report.starts_with("Found 1 thing ") && report.contains("battery  Plug it in."));
    }

    #[test]
    fn names_stay_text() {
        let name = "<img src=x>\x1b[2J";
        for format in [Format::Table, Format::Markdown, Format::Html] {
            let view = View::new(format);
            let findings = [Caveat::new(CaveatKind::BusyMachine, name)];
            for report in
                [device(&snapshot(Some(name)), None, &view), disturbances(&findings, &view)]
            {
                assert!(report.contains("img src") && !report.contains('\x1b'), "{report}");
                assert!(
                    format == Format::Table
                        || !report.contains(" <img") && !report.contains("><img"),
                    "{report}"
                );
            }
        }
    }
}
