//! Noise floors from several snapshots of unchanged code.

use std::f64::consts::SQRT_2;

use iron_envelope::{Envelope, Kind, Metric, Values};
use iron_matching::MergeError;
use iron_stats::student::critical_value;
use iron_stats::{Scale, variance};
use iron_verdict::{Options, Source, compare};
use serde::Serialize;

/// What several snapshots of unchanged code show.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Calibration {
    /// The machine and the commit.
    pub source: Source,
    /// Each metric's floor, noisiest first.
    pub floors: Vec<Floor>,
    /// All the snapshots' runs in one envelope, with `noise` filled in.
    #[serde(skip)]
    pub baseline: Envelope,
}

/// The noise floor of one metric.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Floor {
    /// The benchmark's label.
    pub benchmark: String,
    /// The metric's name.
    pub name: String,
    /// Its unit.
    pub unit: Option<String>,
    /// Its mean in each snapshot that has it.
    pub snapshots: Vec<f64>,
    /// 95% of the time, two snapshots differ by less than this fraction. It is absent for a count,
    /// for a metric that is usually zero, and where fewer than two snapshots have the metric.
    pub noise: Option<f64>,
    /// The smallest relative change that one more such snapshot could show.
    pub detectable: Option<f64>,
}

/// Measures each metric's noise floor. The snapshots must be of the same code.
pub fn calibrate(snapshots: Vec<Envelope>, options: &Options) -> Result<Calibration, MergeError> {
    let mut baseline = iron_matching::merge(snapshots.clone())?;
    let positions: Vec<Vec<Option<usize>>> =
        snapshots.iter().map(|snapshot| counterparts(&baseline, snapshot)).collect();
    let centres = |at: usize, metric: &Metric| -> Vec<f64> {
        let centre = |(snapshot, positions): (&Envelope, &Vec<Option<usize>>)| {
            let own = snapshot.results[positions[at]?].metric(&metric.name)?;
            own.converted_to(metric.unit.as_deref())?.centre()
        };
        snapshots.iter().zip(&positions).filter_map(centre).collect()
    };

    for (at, result) in baseline.results.iter_mut().enumerate() {
        result.pairing = None;
        for metric in result.metrics.iter_mut().filter(|metric| !metric.info) {
            let is_exact = metric.kind == Kind::Count && variance(&metric.run_values()) == 0.0;
            let is_number = !matches!(metric.values, Values::Text(_));
            metric.noise = floor(&centres(at, metric)).filter(|_| is_number && !is_exact);
        }
    }

    let mut options = options.clone();
    options.noise_floor = None;
    let rows = compare(&baseline, &snapshots[snapshots.len() - 1], &options).metrics;
    let mut floors: Vec<Floor> = rows
        .into_iter()
        .filter_map(|row| {
            let at = row.positions[0]? as usize;
            let metric = baseline.results[at].metric(&row.name)?;
            Some(Floor {
                snapshots: centres(at, metric),
                noise: metric.noise,
                detectable: row.detectable.or(row.band),
                benchmark: row.benchmark,
                name: row.name,
                unit: row.unit,
            })
        })
        .collect();
    floors.sort_by(|a, b| b.noise.unwrap_or(-1.0).total_cmp(&a.noise.unwrap_or(-1.0)));
    Ok(Calibration { source: (&baseline).into(), floors, baseline })
}

/// For each result of `all`, where it stands in `snapshot`.
fn counterparts(all: &Envelope, snapshot: &Envelope) -> Vec<Option<usize>> {
    let mut positions = vec![None; all.results.len()];
    for row in compare(all, snapshot, &Options::default()).metrics {
        if let [Some(at), Some(position)] = row.positions {
            positions[at as usize] = Some(position as usize);
        }
    }
    positions
}

/// The 95% prediction interval for the difference of two further snapshots. Few snapshots make it
/// wide, since they say little about the spread.
fn floor(centres: &[f64]) -> Option<f64> {
    let degrees_of_freedom = Some(centres.len()).filter(|&count| count > 1)? - 1;
    let scale = Scale::fitting(&[centres.to_vec(), Vec::new()]);
    let effects: Vec<f64> = centres.iter().map(|&centre| scale.of(centre)).collect();
    let floor = scale
        .relative(critical_value(degrees_of_freedom, 0.025) * SQRT_2 * variance(&effects).sqrt())?;
    Some((floor * 1e4).ceil() / 1e4)
}
