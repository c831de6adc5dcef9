//! Which rows could be compared across versions at all, and what the others lack.

use std::collections::HashMap;

use serde::Serialize;

use super::family;
use crate::{Configuration, Filter, Row, Version};

/// The rows of one runtime in one configuration, as far as their versions can be put in order.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Coverage {
    /// The runtime's name.
    pub runtime: Option<String>,
    /// What was measured, and on what.
    #[serde(flatten)]
    pub configuration: Configuration,
    /// The versions that have a row, oldest first.
    pub versions: Vec<Version>,
    /// The report that a comparison would take. There is none where two versions were compared.
    pub lacks: Option<String>,
}

/// The coverage of each family of which the filter keeps a row.
pub(crate) fn coverage(rows: &[Row], filter: &Filter) -> Vec<Coverage> {
    let families = rows.chunk_by(|a, b| family(a) == family(b));
    let kept = families.filter(|rows| rows.iter().any(|row| filter.keeps(row)));
    kept.map(|rows| {
        let mut versions: Vec<_> = rows.iter().filter_map(|r| r.runtime.version.clone()).collect();
        versions.dedup();
        Coverage {
            runtime: rows[0].runtime.name.clone(),
            configuration: rows[0].configuration.clone(),
            lacks: lacking_report(rows, &versions),
            versions,
        }
    })
    .collect()
}

fn lacking_report(rows: &[Row], versions: &[Version]) -> Option<String> {
    let (_, Some(runtime), Some(_)) = family(&rows[0]) else {
        let runtime = rows[0].runtime.name.as_deref().unwrap_or("their runtime");
        return Some(format!("Reports that state a numbered version of {runtime}"));
    };
    let mut first_versions = HashMap::new();
    for row in rows {
        for speed in &row.speeds {
            let version = &row.runtime.version;
            if *first_versions.entry(speed.kind()).or_insert(version) != version {
                return None;
            }
        }
    }
    let measured = rows.iter().find_map(|r| Some((r.speeds.first()?, r.runtime.version.as_ref()?)));
    Some(match (measured, versions) {
        (None, _) => format!("Reports of two versions of {runtime} with a throughput or a latency"),
        (Some(_), [only]) => format!("A report of another version of {runtime} than {only}"),
        (Some((speed, version)), _) => {
            format!("A report of {} on another version of {runtime} than {version}", speed.metric)
        }
    })
}
