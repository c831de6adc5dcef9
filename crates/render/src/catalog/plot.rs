//! Speed by version, for one runtime in one configuration.

use askama::Template;
use iron_catalog::{Annotation, Finding, Row, Speed, Status, Version};
use iron_envelope::{Better, median};

use super::words::{describe, operator, or_blank, speed};
use crate::pareto::ruler::{Ruler, Tick, rounded};
use crate::text::clip;

/// The edges of the plotted area, within a picture of 520 by 250.
const LEFT: f64 = 62.0;
const RIGHT: f64 = 508.0;
const TOP: f64 = 22.0;
const BOTTOM: f64 = 220.0;

const LABEL_LENGTH: usize = 12;
const CHARACTER_WIDTH: f64 = 7.0;

#[derive(Template)]
#[template(path = "catalog_plot.html")]
pub(super) struct Plot<'a> {
    caption: String,
    measure: String,
    pub(super) version_count: usize,
    speeds: Vec<Tick>,
    versions: Vec<Tick>,
    dots: Vec<Dot<'a>>,
    /// The points of a line through the medians.
    medians: String,
    spans: Vec<Span>,
    kernel_changes: Vec<Tick>,
}

struct Dot<'a> {
    x: f64,
    y: f64,
    id: &'a str,
    title: String,
    is_flagged: bool,
}

/// The versions that a finding affects.
struct Span {
    x: f64,
    width: f64,
    status: Status,
}

/// One plot for each speed that is a row's headline, or that a finding is about. The rows are of
/// one configuration and runtime, in order of version.
pub(super) fn plots<'a>(
    rows: &[&'a Row],
    findings: &[&Finding],
    annotations: &[Annotation],
) -> Vec<Plot<'a>> {
    let headlines = rows.iter().filter_map(|row| row.speeds.first()).map(|s| (&s.metric, &s.unit));
    let mut kinds: Vec<_> =
        headlines.chain(findings.iter().map(|f| (&f.metric, &f.unit))).collect();
    kinds.sort();
    kinds.dedup();
    let plot = |kind| {
        let point =
            |row: &&'a Row| Some((*row, row.speeds.iter().find(|s| (&s.metric, &s.unit) == kind)?));
        let findings = findings.iter().copied().filter(|f| (&f.metric, &f.unit) == kind);
        Plot::new(&Vec::from_iter(rows.iter().filter_map(point)), findings, annotations)
    };
    kinds.into_iter().filter_map(plot).collect()
}

impl<'a> Plot<'a> {
    fn new<'f>(
        points: &[(&'a Row, &Speed)],
        findings: impl Iterator<Item = &'f Finding>,
        annotations: &[Annotation],
    ) -> Option<Self> {
        let &(first, Speed { metric, unit, better, .. }) = points.first()?;
        let columns: Vec<_> = points.chunk_by(|a, b| a.0.runtime == b.0.runtime).collect();
        let version = |at: usize| columns[at][0].0.runtime.version.as_ref();
        let pitch = (RIGHT - LEFT) / columns.len() as f64;
        let edge = |at: usize| rounded(LEFT + pitch * at as f64);
        let centre = |at: usize| rounded(LEFT + pitch * (at as f64 + 0.5));
        let ruler = Ruler::from_zero(points.iter().map(|(_, speed)| speed.value), BOTTOM, TOP);

        let (mut dots, mut medians) = (Vec::new(), String::new());
        for (at, column) in columns.iter().enumerate() {
            let spread = (pitch * 0.6).min(9.0 * column.len() as f64);
            dots.extend(column.iter().enumerate().map(|(place, &(row, value))| Dot {
                x: rounded(
                    centre(at) + spread * ((place as f64 + 0.5) / column.len() as f64 - 0.5),
                ),
                y: ruler.place(value.value),
                id: &row.id,
                title: format!("{}: {}, by {}", name(version(at)), speed(value), operator(row)),
                is_flagged: !row.outliers.is_empty(),
            }));
            // A line would suggest an order among versions that have none.
            if version(at).is_some_and(Version::is_ordered) {
                let level = median(&Vec::from_iter(column.iter().map(|(_, speed)| speed.value)))?;
                medians += &format!("{},{} ", centre(at), ruler.place(level));
            }
        }

        let labels: Vec<_> = (0..columns.len()).map(|at| name(version(at))).collect();
        let longest = labels.iter().map(|label| label.chars().count()).max().unwrap_or(0);
        let stride = ((longest + 2) as f64 * CHARACTER_WIDTH / pitch).ceil() as usize;
        let labels = labels.into_iter().enumerate().step_by(stride.max(1));
        let span = |finding: &Finding| {
            let is_affected = |&at: &usize| version(at).is_some_and(|v| finding.affects(v));
            let start = (0..columns.len()).find(is_affected)?;
            let end = (0..columns.len()).rfind(is_affected)? + 1;
            Some(Span {
                x: edge(start),
                width: rounded(edge(end) - edge(start)),
                status: finding.status,
            })
        };
        let kernel_change = |annotation: &Annotation| {
            let last =
                (0..columns.len()).rfind(|&at| annotation.outdates(&columns[at][0].0.runtime))?;
            Some(Tick { at: edge(last + 1), label: annotation.version.to_string() })
        };
        let unit = unit.as_ref().map(|unit| format!(" in {unit}")).unwrap_or_default();
        let better = if *better == Better::Higher { "higher" } else { "lower" };
        Some(Self {
            caption: describe(&first.configuration),
            measure: format!("{metric}{unit}; {better} is faster"),
            version_count: columns.len(),
            speeds: ruler.ticks(),
            versions: labels.map(|(at, label)| Tick { at: centre(at), label }).collect(),
            dots,
            medians,
            spans: findings.filter_map(span).collect(),
            kernel_changes: annotations.iter().filter_map(kernel_change).collect(),
        })
    }
}

fn name(version: Option<&Version>) -> String {
    or_blank(version.map(|version| clip(version.as_str(), LABEL_LENGTH)))
}
