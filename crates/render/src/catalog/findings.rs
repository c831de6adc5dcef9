use iron_catalog::{Catalog, Coverage, Difference, Filter, Finding, Row, Status};
use serde::Serialize;

use super::json::{Flagged, Report};
use super::words::{describe, figure, or_blank, version_field};
use crate::View;
use crate::document::{self, Block, Cell, Column, Document, Table, Tone};
use crate::number::{rough_percent, signed_percent, whole};
use crate::text::plural;

/// How many values of a field, or ids of rows, a line names.
const NAMED: usize = 6;
/// How many of the configurations that could not be compared are listed, unless all are asked for.
const GAPS_LISTED: usize = 20;

const RULE_OF_COMPARISON: &str =
    "Two versions are compared only on the same device, model, quantization and workload.";

#[derive(Serialize)]
struct Findings<'a> {
    #[serde(rename = "band")]
    threshold: f64,
    findings: &'a [Finding],
    outliers: Vec<Flagged<'a>>,
    compared: &'a [&'a Coverage],
    not_compared: &'a [&'a Coverage],
}

/// Renders the findings and the outliers that a filter keeps.
pub fn regressions(catalog: &Catalog, filter: &Filter, view: &View) -> String {
    let mut findings = catalog.findings();
    findings.retain(|finding| filter.keeps_finding(finding));
    let is_flagged = |row: &&Row| !row.outliers.is_empty() && filter.keeps(row);
    let flagged: Vec<_> = catalog.rows().iter().filter(is_flagged).collect();
    let outliers = flagged
        .iter()
        .flat_map(|row| row.outliers.iter().map(|outlier| Flagged { id: &row.id, outlier }));
    let threshold = catalog.settings().band();
    let coverage = catalog.coverage(filter);
    let (compared, gaps): (Vec<_>, Vec<_>) = coverage.iter().partition(|c| c.lacks.is_none());
    let data = Findings {
        threshold,
        findings: &findings,
        outliers: outliers.collect(),
        compared: &compared,
        not_compared: &gaps,
    };

    document::render(&Report::new(catalog, data), view, || {
        let mut document = Document::new("iron: regressions");
        let (tone, headline) = headline(&findings, &coverage, threshold);
        document.push(Block::Headline(tone, headline));
        for finding in &findings {
            document.push(Block::Heading(title(finding)));
            let mut facts = facts(finding);
            facts.push(("rows before".into(), some_of(&finding.rows_before)));
            facts.push(("slower rows".into(), some_of(&finding.rows_after)));
            document.push(Block::Facts(facts));
        }
        if !flagged.is_empty() {
            document.push(Block::Heading(format!("{} to check", plural(flagged.len(), "row"))));
            document.push(Block::Table(outlier_table(&flagged)));
        }
        if !gaps.is_empty() {
            let shown = if view.all { gaps.len() } else { gaps.len().min(GAPS_LISTED) };
            document.push(Block::Heading(format!("Not compared ({})", whole(gaps.len()))));
            document.push(Block::Text(Tone::Dim, RULE_OF_COMPARISON.into()));
            document.push(Block::Table(gap_table(&gaps[..shown])));
            if shown < gaps.len() {
                let more = format!("--all lists the other {}", whole(gaps.len() - shown));
                document.push(Block::Text(Tone::Dim, more));
            }
        }
        document
    })
}

pub(super) fn headline<'a>(
    findings: impl IntoIterator<Item = &'a Finding>,
    coverage: impl IntoIterator<Item = &'a Coverage>,
    threshold: f64,
) -> (Tone, String) {
    let (confirmed, candidates): (Vec<_>, Vec<_>) =
        findings.into_iter().partition(|finding| finding.status == Status::Confirmed);
    let counts = format!(
        "{}, {}",
        plural(confirmed.len(), "confirmed regression"),
        plural(candidates.len(), "candidate")
    );
    let (compared, gaps): (Vec<_>, Vec<_>) = coverage.into_iter().partition(|c| c.lacks.is_none());
    match (confirmed.len(), candidates.len()) {
        (0, 0) if compared.is_empty() => {
            let reason = match gaps.is_empty() {
                true => "there is no such row",
                false => "no configuration has a speed on two versions of a runtime",
            };
            (Tone::Warn, format!("Nothing could be compared: {reason}"))
        }
        (0, 0) => {
            let (count, threshold) =
                (plural(compared.len(), "configuration"), rough_percent(threshold));
            let found = format!("no newer version is more than {threshold} slower");
            (Tone::Plain, format!("No findings: compared {count} across versions, and {found}"))
        }
        (0, _) => (Tone::Warn, counts),
        _ => (Tone::Bad, counts),
    }
}

/// `confirmed: vllm 0.6.4 → 0.6.10, throughput -20.0%`
pub(super) fn title(finding: &Finding) -> String {
    let Finding { status, runtime, from, to, metric, .. } = finding;
    format!("{status}: {runtime} {from} → {to}, {metric} {}", signed_percent(finding.delta_rel, 1))
}

pub(super) fn facts(finding: &Finding) -> Vec<(String, String)> {
    let [before, after] = [finding.before, finding.after]
        .map(|v| figure(v, finding.unit.as_deref(), &finding.metric));
    let affected = match &finding.affected {
        [first, last] if first == last => first.to_string(),
        [first, last] => format!("{first} to {last}"),
    };
    let evidence = format!(
        "{} from {}; {} against a row that matches on the other fields",
        plural(finding.reports, "report"),
        plural(finding.operators, "operator"),
        whole(finding.matched_reports),
    );
    let mut facts = vec![
        ("on", describe(&finding.configuration)),
        ("median", format!("{before} → {after}")),
        ("affected", affected),
        ("recovered", finding.recovered.as_ref().map_or("not yet seen".into(), |v| v.to_string())),
        ("evidence", evidence),
    ];
    let differences: Vec<_> = finding.differences.iter().filter_map(difference).collect();
    facts.extend((!differences.is_empty()).then(|| ("also differs", differences.join("; "))));
    facts.extend(
        (!finding.doubts.is_empty()).then(|| ("in doubt", finding.doubts.join(". ") + ".")),
    );
    facts.extend(finding.would_settle.clone().map(|report| ("would confirm it", report)));
    facts.into_iter().map(|(name, value)| (name.into(), value)).collect()
}

fn difference(Difference { field, before, after, .. }: &Difference) -> Option<String> {
    let side = |values: &[Option<String>]| {
        some_of(&Vec::from_iter(values.iter().map(|value| or_blank(value.as_deref()))))
    };
    (before != after).then(|| format!("{field} {} → {}", side(before), side(after)))
}

fn some_of(items: &[String]) -> String {
    match items.split_at(items.len().min(NAMED)) {
        (named, []) => named.join(", "),
        (named, rest) => format!("{} and {} more", named.join(", "), whole(rest.len())),
    }
}

fn gap_table(gaps: &[&Coverage]) -> Table {
    let mut table = Table::new(["runtime", "on", "what is lacking"].map(Column::text));
    for gap in gaps {
        let versions = Vec::from_iter(gap.versions.iter().map(ToString::to_string));
        let runtime = format!("{} {}", or_blank(gap.runtime.as_deref()), some_of(&versions));
        let lacks = or_blank(gap.lacks.as_deref());
        table.push([runtime.trim_end().to_owned(), describe(&gap.configuration), lacks]);
    }
    table
}

fn outlier_table(rows: &[&Row]) -> Table {
    let mut table = Table::new([Column::word("id"), Column::text("runtime"), Column::text("on")]);
    for row in rows {
        let runtime = version_field(row, iron_catalog::Field::Runtime);
        let cells: [Cell; 3] =
            [row.id.as_str().into(), runtime.into(), describe(&row.configuration).into()];
        table.push(cells).extend(row.outliers.iter().map(|outlier| outlier.message.clone()));
    }
    table
}
