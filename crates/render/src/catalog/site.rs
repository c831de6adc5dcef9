//! The static site. Its paths are made of hashes, so no submitted text ever becomes one.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use askama::Template;
use iron_catalog::{Annotation, Catalog, Coverage, Field, Filter, Finding, Row, Tier};
use sha2::{Digest, Sha256};

use super::plot::{Plot, plots};
use super::{findings, row};
use crate::document::{Choice, Controls, LIST_SCRIPT, Order, Page, Tone};

/// The folders of a site. Each holds only pages named by 16 hexadecimal digits.
pub const SITE_FOLDERS: [&str; 2] = ["rows", "runtimes"];

const TITLE: &str = "Benchmark catalog";
const STYLE: &str = include_str!("../../templates/catalog.css");
const LINK_SCRIPT: &str = include_str!("../../templates/catalog_links.js");

/// How many rows each side of a finding links to.
const LINKS: usize = 12;

/// Renders every page of a catalog's site, each with its path within the site.
pub fn site(catalog: &Catalog) -> impl Iterator<Item = (String, String)> {
    let (findings, coverage) = (catalog.findings(), catalog.coverage(&Filter::default()));
    let mut runtimes: BTreeMap<&str, Runtime<'_>> = BTreeMap::new();
    for row in catalog.rows() {
        if let Some(name) = row.runtime.name.as_deref() {
            runtimes
                .entry(name)
                .or_insert_with(|| Runtime::new(name, catalog, &findings, &coverage))
                .rows
                .push(row);
        }
    }
    let mut pages = vec![("index.html".into(), index(catalog, &runtimes))];
    pages.extend(runtimes.values().map(|runtime| (runtime.path.clone(), runtime.page(catalog))));
    pages.into_iter().chain(catalog.rows().iter().map(row_page))
}

/// Whether a page is the index of a catalog's site, and so may be replaced.
pub fn is_site_index(page: &str) -> bool {
    page.contains(&format!("<title>{TITLE}</title>"))
}

fn runtime_path(name: &str) -> String {
    format!("runtimes/{}.html", &format!("{:x}", Sha256::digest(name))[..16])
}

struct Runtime<'a> {
    name: &'a str,
    path: String,
    rows: Vec<&'a Row>,
    findings: Vec<Finding>,
    headline: (Tone, String),
}

#[derive(Template)]
#[template(path = "catalog_index.html")]
struct Index<'a> {
    catalog: &'a Catalog,
    runtimes: Vec<&'a Runtime<'a>>,
    devices: BTreeSet<&'a str>,
}

#[derive(Template)]
#[template(path = "catalog_runtime.html")]
struct RuntimePage<'a> {
    runtime: &'a Runtime<'a>,
    annotations: Vec<&'a Annotation>,
    /// Those with something to compare, or else all.
    plots: Vec<Plot<'a>>,
    folded_plots: Vec<Plot<'a>>,
}

#[derive(Template)]
#[template(path = "catalog_row.html")]
struct RowPage<'a> {
    row: &'a Row,
    body: &'a str,
}

fn index(catalog: &Catalog, runtimes: &BTreeMap<&str, Runtime<'_>>) -> String {
    let devices = catalog.rows().iter().filter_map(|row| row.stated(Field::Device)).collect();
    let body = Index { catalog, runtimes: runtimes.values().collect(), devices }.to_string();
    Page { title: TITLE.into(), body, style: STYLE, scripts: &[LINK_SCRIPT, LIST_SCRIPT] }.finish()
}

impl Index<'_> {
    fn controls(&self) -> Controls {
        let tier = |tier: &Tier| (rank(tier).to_string(), format!("at least {tier}"));
        let tiers = Choice::new("confidence", "Confidence", Tier::ALL.iter().skip(1).map(tier));
        Controls {
            placeholder: "any field",
            choices: vec![
                Choice::among("runtime", "Runtime", self.runtimes.iter().map(|one| one.name)),
                Choice::among("device", "Device", self.devices.iter().copied()),
                Choice { is_minimum: true, ..tiers },
            ],
            orders: vec![
                Order::falling("newest", "newest", "day"),
                Order::falling("confidence", "highest confidence", "confidence"),
            ],
            rows_open: false,
        }
    }
}

fn row_page(row: &Row) -> (String, String) {
    let page = row::document(row).to_page();
    let body = RowPage { row, body: &page.body }.to_string();
    (
        format!("rows/{}.html", row.id),
        Page { body, style: STYLE, scripts: &[LINK_SCRIPT], ..page }.finish(),
    )
}

impl<'a> Runtime<'a> {
    fn new(name: &'a str, catalog: &Catalog, all: &[Finding], coverage: &[Coverage]) -> Self {
        let findings: Vec<_> = all.iter().filter(|f| f.runtime == name).cloned().collect();
        let coverage = coverage.iter().filter(|c| c.runtime.as_deref() == Some(name));
        let headline = findings::headline(&findings, coverage, catalog.settings().band());
        Self { name, path: runtime_path(name), rows: Vec::new(), findings, headline }
    }

    fn page(&self, catalog: &Catalog) -> String {
        let mut findings: HashMap<_, Vec<_>> = HashMap::new();
        for finding in &self.findings {
            findings.entry(&finding.configuration).or_default().push(finding);
        }
        let groups = self.rows.chunk_by(|a, b| a.configuration == b.configuration);
        let all = groups.flat_map(|rows| {
            let findings = findings.get(&rows[0].configuration).map_or(&[][..], Vec::as_slice);
            plots(rows, findings, catalog.annotations())
        });
        let (mut plots, mut folded_plots): (Vec<_>, Vec<_>) =
            all.partition(|p| p.version_count > 1);
        if plots.is_empty() {
            plots.append(&mut folded_plots);
        }
        let annotations = catalog.annotations().iter().filter(|a| a.runtime == self.name).collect();
        let body = RuntimePage { runtime: self, annotations, plots, folded_plots }.to_string();
        Page {
            title: format!("{} by version", self.name),
            body,
            style: STYLE,
            scripts: &[LINK_SCRIPT],
        }
        .finish()
    }
}

/// The submitter's own spellings, so that a search finds those too.
fn spellings(row: &Row) -> String {
    let fields =
        Field::VERSIONS.into_iter().chain([Field::Device, Field::Model, Field::Quantization]);
    Vec::from_iter(fields.filter_map(|field| row.submitted.original(field))).join(" ")
}

fn rank(tier: &Tier) -> usize {
    *tier as usize
}
