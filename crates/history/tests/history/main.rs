//! Seeded histories whose changes are known.

mod contexts;
mod live;
mod series;
mod simulations;

use fastrand::Rng;
use iron_envelope::{Benchmark, Envelope, Metric};
use iron_history::{ChangeKind, History, Revision, Series, Timeline};
use iron_verdict::Options;

fn time(value: f64) -> Metric {
    Metric::from_value("time", value).with_unit("ms")
}

fn snapshot(metric: Metric) -> Envelope {
    Envelope::new(vec![Benchmark::new("parse").with_metric(metric)])
}

fn history_with(options: &Options, snapshots: impl IntoIterator<Item = Envelope>) -> History {
    let mut timeline = Timeline::new(options);
    for (at, snapshot) in snapshots.into_iter().enumerate() {
        timeline.add_snapshot(Revision::of_commit(format!("{at:040x}")), &snapshot);
    }
    timeline.analyse()
}

fn history(snapshots: impl IntoIterator<Item = Envelope>) -> History {
    history_with(&Options::default(), snapshots)
}

fn series(values: impl IntoIterator<Item = f64>) -> Series {
    history(values.into_iter().map(time).map(snapshot)).series.remove(0)
}

/// Each change as its kind, its place and its size in whole per cent.
fn outline(series: &Series) -> Vec<(ChangeKind, usize, i32)> {
    let percent = |delta: Option<f64>| delta.map_or(i32::MAX, |d| (100.0 * d).round() as i32);
    series.changes.iter().map(|c| (c.kind, c.at, percent(c.delta_rel))).collect()
}

/// A standard normal value, by the Box-Muller transform.
fn normal(random: &mut Rng) -> f64 {
    (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (std::f64::consts::TAU * random.f64()).cos()
}
