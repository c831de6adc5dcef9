//! A catalog's reports as JSON. A blank is null.

use std::collections::BTreeMap;

use iron_catalog::{Catalog, Conflict, Details, Field, Outlier, Reason, Row, Speed, Tier};
use iron_envelope::{Benchmark, Caveat};
use serde::Serialize;

use super::words::INHERITED;

/// What every report of a catalog starts with.
#[derive(Serialize)]
pub(super) struct Report<T> {
    schema_version: u32,
    today: String,
    #[serde(flatten)]
    body: T,
}

impl<T> Report<T> {
    pub(super) fn new(catalog: &Catalog, body: T) -> Self {
        Self { schema_version: 1, today: catalog.today().to_string(), body }
    }
}

/// A row in a list. Its version fields include those that it inherited.
#[derive(Serialize)]
pub(super) struct Listed<'a> {
    id: &'a str,
    runtime: Option<&'a str>,
    runtime_name: Option<&'a str>,
    runtime_version: Option<&'a str>,
    operator: Option<&'a str>,
    signed: bool,
    confidence: Tier,
    score: i64,
    date: Option<String>,
    device: Option<&'a str>,
    model: Option<&'a str>,
    quantization: Option<&'a str>,
    workload: &'a str,
    driver: Option<&'a str>,
    toolkit: Option<&'a str>,
    os: Option<&'a str>,
    model_build: Option<&'a str>,
    speed: Option<&'a Speed>,
    inherited: BTreeMap<Field, Inherited<'a>>,
    reproduced_by: &'a [String],
    outliers: &'a [Outlier],
    corrections: &'a [Conflict],
}

#[derive(Serialize)]
struct Inherited<'a> {
    #[serde(flatten)]
    field: &'a iron_catalog::Inherited,
    note: &'static str,
}

impl<'a> Listed<'a> {
    pub(super) fn new(row: &'a Row) -> Self {
        let inherited = |(&name, field)| (name, Inherited { field, note: INHERITED });
        Self {
            id: &row.id,
            runtime: row.known(Field::Runtime),
            runtime_name: row.runtime.name.as_deref(),
            runtime_version: row.runtime.version.as_ref().map(|version| version.as_str()),
            operator: row.operator.as_deref(),
            signed: row.signed,
            confidence: row.confidence.tier,
            score: row.confidence.score,
            date: row.date.map(|date| date.to_string()),
            device: row.known(Field::Device),
            model: row.known(Field::Model),
            quantization: row.known(Field::Quantization),
            workload: &row.configuration.workload,
            driver: row.known(Field::Driver),
            toolkit: row.known(Field::Toolkit),
            os: row.known(Field::Os),
            model_build: row.known(Field::ModelBuild),
            speed: row.speeds.first(),
            inherited: row.inherited.iter().map(inherited).collect(),
            reproduced_by: &row.reproduced_by,
            outliers: &row.outliers,
            corrections: &row.corrections,
        }
    }
}

/// All that is known of a row.
#[derive(Serialize)]
pub(super) struct Shown<'a> {
    #[serde(flatten)]
    listed: Listed<'a>,
    reasons: &'a [Reason],
    submitted: &'a Details,
    also_sent_by: &'a [String],
    conflicts: &'a [Conflict],
    context: &'a BTreeMap<String, String>,
    caveats: &'a [Caveat],
    result: &'a Benchmark,
}

impl<'a> Shown<'a> {
    pub(super) fn new(row: &'a Row) -> Self {
        Self {
            listed: Listed::new(row),
            reasons: &row.confidence.reasons,
            submitted: &row.submitted,
            also_sent_by: &row.also_sent_by,
            conflicts: &row.conflicts,
            context: &row.context,
            caveats: &row.caveats,
            result: &row.result,
        }
    }
}

#[derive(Serialize)]
pub(super) struct Flagged<'a> {
    pub(super) id: &'a str,
    #[serde(flatten)]
    pub(super) outlier: &'a Outlier,
}
