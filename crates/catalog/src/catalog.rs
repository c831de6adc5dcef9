use std::collections::{BTreeMap, HashMap};

use jiff::civil::Date;

use crate::cluster::find;
use crate::rating::Rater;
use crate::{
    Annotation, Coverage, Error, Filter, Finding, Row, Settings, Submission, findings, reproduction,
};

/// Every row of a catalog, rated as of one day.
#[derive(Debug, Clone, PartialEq)]
pub struct Catalog {
    rows: Vec<Row>,
    annotations: Vec<Annotation>,
    settings: Settings,
    today: Date,
}

impl Catalog {
    /// Works out a catalog from its files' contents, whatever their order.
    pub fn new(
        submissions: Vec<Submission>,
        mut annotations: Vec<Annotation>,
        settings: Settings,
        today: Date,
    ) -> Self {
        annotations.sort_by_cached_key(|a| (a.clone(), a.version.to_string()));
        annotations.dedup();
        let mut by_id: BTreeMap<String, Vec<Submission>> = BTreeMap::new();
        for submission in submissions {
            let accounts = by_id.entry(submission.id.clone());
            accounts.or_insert_with(|| Vec::with_capacity(1)).push(submission);
        }
        let mut by_configuration: HashMap<_, Vec<Row>> = HashMap::new();
        let count = by_id.len();
        for row in by_id.into_values().filter_map(Row::merge) {
            let group = by_configuration.entry(row.configuration.clone());
            group.or_insert_with(|| Vec::with_capacity(1)).push(row);
        }
        let mut groups: Vec<_> = by_configuration.into_values().collect();
        groups.sort_by_cached_key(|rows| {
            let configuration = rows[0].configuration.clone();
            (configuration.device.is_none(), configuration.model.is_none(), configuration)
        });

        let rater = Rater { settings: &settings, annotations: &annotations, today };
        let mut rows = Vec::with_capacity(count);
        for mut group in groups {
            group.sort_by_cached_key(|row| (row.runtime.clone(), row.date));
            share_units(&mut group);
            assess(&mut group, &rater);
            rows.append(&mut group);
        }
        Self { rows, annotations, settings, today }
    }

    /// The rows, in order of configuration (blank ones last), runtime, version, date and id.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// The row whose id is this, or starts with it.
    pub fn row(&self, id: &str) -> Result<&Row, Error> {
        let prefix = id.trim().to_ascii_lowercase();
        let fits = |row: &&Row| !prefix.is_empty() && row.id.starts_with(&prefix);
        match self.rows.iter().filter(fits).collect::<Vec<_>>().as_slice() {
            [] => Err(Error::NoSuchRow(id.into())),
            [row] => Ok(row),
            several => Err(Error::AmbiguousId { prefix, count: several.len() }),
        }
    }

    /// Where a newer version is slower: confirmed findings first, then the largest loss.
    pub fn findings(&self) -> Vec<Finding> {
        findings::find(&self.rows, self.settings.band())
    }

    /// What could and could not be compared across versions, among the rows that a filter keeps.
    pub fn coverage(&self, filter: &Filter) -> Vec<Coverage> {
        findings::coverage(&self.rows, filter)
    }

    /// The kernel changes, in order of runtime and version.
    pub fn annotations(&self) -> &[Annotation] {
        &self.annotations
    }

    /// The rules that it was rated under.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The day from which ages are counted.
    pub fn today(&self) -> Date {
        self.today
    }
}

/// Restates each speed in the unit of the first row that has that metric.
fn share_units(rows: &mut [Row]) {
    let mut units: HashMap<String, String> = HashMap::new();
    for speed in rows.iter_mut().flat_map(|row| &mut row.speeds) {
        match (units.get(&speed.metric), &speed.unit) {
            (Some(unit), _) => speed.convert(unit),
            (None, Some(unit)) => drop(units.insert(speed.metric.clone(), unit.clone())),
            (None, None) => {}
        }
    }
}

/// Fills in each row's reproductions, inherited fields, outliers and confidence, all of which
/// depend on the other rows of its configuration.
fn assess(rows: &mut [Row], rater: &Rater<'_>) {
    let support = reproduction::find(rows, rater.settings);
    let outliers = find(rows, rater.settings);
    for (at, (support, outliers)) in support.into_iter().zip(outliers).enumerate() {
        let confidence = rater.rate(&rows[at], &support, rows);
        let reproduced_by = support.reproductions.iter().map(|&at| rows[at].id.clone()).collect();
        let row = &mut rows[at];
        (row.confidence, row.reproduced_by) = (confidence, reproduced_by);
        (row.inherited, row.outliers) = (support.inherited, outliers);
    }
}
