//! One overall change for each metric.

use foldhash::HashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::row::{Basis, Row};

/// The geometric mean of the changes in one metric. It decides nothing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Geomean {
    /// The metric's name.
    pub name: String,
    /// The overall change. A spared row counts as unchanged.
    pub delta_rel: f64,
    /// How many rows it is of. Those that are zero or negative on a side have no ratio, and are left out.
    pub rows: usize,
}

/// The metrics with the most rows come first.
pub(crate) fn geomeans(rows: &[Row]) -> Vec<Geomean> {
    let mut sums: HashMap<&str, (f64, usize)> = HashMap::default();
    for row in rows.iter().filter(|row| row.baseline > Some(0.0) && row.candidate > Some(0.0)) {
        let change = if row.basis == Some(Basis::SameCode) { Some(0.0) } else { row.delta_rel };
        if let Some(log_ratio) = change.map(f64::ln_1p).filter(|log| log.is_finite()) {
            let (sum, count) = sums.entry(&row.name).or_default();
            (*sum, *count) = (*sum + log_ratio, *count + 1);
        }
    }
    let mut all = Vec::from_iter(sums.into_iter().map(|(name, (sum, rows))| Geomean {
        name: name.to_owned(),
        delta_rel: (sum / rows as f64).exp_m1().min(f64::MAX),
        rows,
    }));
    all.sort_by(|a, b| b.rows.cmp(&a.rows).then(a.name.cmp(&b.name)));
    all
}
