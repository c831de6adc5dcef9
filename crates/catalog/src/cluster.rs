//! Finds the rows that stand out from the others of their configuration.
//!
//! The same report flags rows that differ from their cluster. A row's cluster is the rows of its
//! configuration on its runtime version, or on any version if those are fewer than three. A row is
//! flagged if it is further than `band.outlier` (0.25) from the cluster's median, or if most of the
//! cluster ran on another OS. The flag names the fields that differ, and does not lower the row's
//! confidence.
//!
//! A smaller gap is enough where it has a likely cause. A row that states another driver, toolkit,
//! OS or model build than most of its cluster is flagged beyond `band.explained_outlier`. A new
//! catalog sets that to 0.10, so a row that is 15% slower on another toolkit is flagged. An older
//! catalog keeps its flags as they were until you add that key.

use std::collections::BTreeMap;

use iron_envelope::{Better, median};

use crate::outlier::{Outlier, OutlierKind};
use crate::speed::are_apart;
use crate::{Field, Row, Settings};

/// A cluster needs this many rows to have an outlier. Of two rows that disagree, either could be
/// the odd one.
const SMALLEST_CLUSTER: usize = 3;

/// The outliers among the rows of one configuration, which are in order of runtime.
pub(crate) fn find(rows: &[Row], settings: &Settings) -> Vec<Vec<Outlier>> {
    let mut found = Vec::with_capacity(rows.len());
    for family in rows.chunk_by(|a, b| a.runtime.name == b.runtime.name) {
        let any_version = Cluster::new(family);
        for release in family.chunk_by(|a, b| a.runtime == b.runtime) {
            let own = Cluster::new(release);
            let cluster = own.as_ref().or(any_version.as_ref());
            let judge = |row| cluster.map(|c| c.judge(row, settings)).unwrap_or_default();
            found.extend(release.iter().map(judge));
        }
    }
    found
}

struct Cluster<'a> {
    /// For each kind of speed, the median and how many rows it is of.
    medians: BTreeMap<(&'a str, Option<&'a str>, bool), (f64, usize)>,
    /// For each version field, what most of the rows that state it say.
    usual: [Option<&'a str>; 5],
    /// For each version field, how many rows have each value.
    counts: [BTreeMap<&'a str, usize>; 5],
}

impl<'a> Cluster<'a> {
    fn new(rows: &'a [Row]) -> Option<Self> {
        if rows.len() < SMALLEST_CLUSTER {
            return None;
        }
        let mut values: BTreeMap<_, Vec<f64>> = BTreeMap::new();
        for speed in rows.iter().filter_map(|row| row.speeds.first()) {
            values.entry(speed.kind()).or_default().push(speed.value);
        }
        let medians = values
            .into_iter()
            .filter(|(_, values)| values.len() >= SMALLEST_CLUSTER)
            .filter_map(|(kind, values)| Some((kind, (median(&values)?, values.len()))));
        let counts = Field::VERSIONS.map(|field| {
            let mut counts = BTreeMap::new();
            for value in rows.iter().filter_map(|row| row.stated(field)) {
                *counts.entry(value).or_default() += 1;
            }
            counts
        });
        let usual = counts.each_ref().map(|counts| {
            let total: usize = counts.values().sum();
            counts.iter().find(|&(_, &n)| n > 1 && 2 * n > total).map(|(&value, _)| value)
        });
        Some(Self { medians: medians.collect(), usual, counts })
    }

    fn judge(&self, row: &Row, settings: &Settings) -> Vec<Outlier> {
        let is_unusual = |field: Field| {
            let at = Field::VERSIONS.iter().position(|&known| known == field);
            let usual = at.and_then(|at| self.usual[at]);
            usual.zip(row.stated(field)).is_some_and(|(usual, own)| usual != own)
        };
        let threshold = settings.outlier(Field::STACK.into_iter().any(is_unusual));
        let far = row.speeds.first().and_then(|speed| {
            let &(median, count) = self.medians.get(&speed.kind())?;
            are_apart(speed.value, median, threshold).then_some((speed, median, count))
        });
        let odd_os = is_unusual(Field::Os);
        if far.is_none() && !odd_os {
            return Vec::new();
        }

        let (fields, phrases): (Vec<_>, Vec<_>) = self.differences(row).unzip();
        let differences = match phrases.is_empty() {
            true => "no version field explains it".into(),
            false => format!("it differs in {}", phrases.join(", ")),
        };
        let speed = far.map(|(speed, median, count)| {
            let is_faster = (speed.value > median) == (speed.better == Better::Higher);
            let message = format!(
                "{} than its cluster: {} is {:+.0}% from the median of {count} rows; {differences}",
                if is_faster { "Faster" } else { "Slower" },
                speed.metric,
                (speed.value / median - 1.0) * 100.0,
            );
            Outlier { kind: OutlierKind::Speed, fields: fields.clone(), message }
        });
        let os = odd_os.then(|| {
            let message = format!("On another OS than its cluster: {differences}");
            Outlier { kind: OutlierKind::Os, fields, message }
        });
        speed.into_iter().chain(os).collect()
    }

    /// Where the row departs from the usual value or, if there is none, has one that no other has.
    fn differences(&self, row: &Row) -> impl Iterator<Item = (Field, String)> {
        Field::VERSIONS.into_iter().enumerate().filter_map(move |(at, field)| {
            let (own, counts) = (row.stated(field), &self.counts[at]);
            let others = match self.usual[at] {
                Some(usual) if own != Some(usual) => format!("most have {usual}"),
                None if counts.len() > 1 && counts.get(own?) == Some(&1) => {
                    "no other has it".into()
                }
                _ => return None,
            };
            Some((field, format!("{field} ({}; {others})", own.unwrap_or("—"))))
        })
    }
}
