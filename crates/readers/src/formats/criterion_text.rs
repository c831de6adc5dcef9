//! What criterion.rs prints: `NAME   time:   [LOW ESTIMATE HIGH]`. Its `thrpt:` lines are the time
//! again, and its `change:` lines compare with a baseline of its own.
//!
//! Its interval is taken to be criterion's usual 95%.

use std::collections::BTreeMap;

use iron_envelope::{Benchmark, Envelope, Failure, Metric, Summary, unit};

use crate::cargo_target::target_of;
use crate::error::Fault;
use crate::namesakes::Namesakes;
use crate::printed::{self, cost};
use crate::rows::{self, Rows};
use crate::spec::Spec;

pub(crate) const FORMAT: Spec = Spec::text("criterion-text", is_in, read);

/// criterion's default. Another count would give the same standard error.
const SAMPLES: u64 = 100;
/// The width of a 95% confidence interval, criterion's default, in standard errors.
const INTERVAL_WIDTH: f64 = 2.0 * 1.96;

fn is_in(text: &str) -> bool {
    let is_result = |line| result(line).is_some_and(|(_, figures)| time(figures).is_some());
    (text.contains("time:") || text.contains("Warming up"))
        && text.lines().any(|line| is_result(line) || progress(line, ": Warming up for").is_some())
}

fn read(text: &str) -> Result<Envelope, Fault> {
    let (mut rows, mut namesakes) = (Rows::new(), Namesakes::default());
    // Progress goes to stderr, so in a log it may run ahead of the results or lag behind them.
    let mut unfinished: BTreeMap<&str, i64> = BTreeMap::new();
    let mut line_above = None;
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        rows.check_room_for(unfinished.len())?;
        if let Some((target, hash)) = target_of(line) {
            namesakes.start_target(target, hash);
        } else if let Some(name) = progress(line, ": Warming up for") {
            *unfinished.entry(name).or_default() += 1;
        } else if let Some((name, figures)) = result(line) {
            let place = format!("line {number}");
            // A long name has a line of its own.
            let above = line_above.take();
            let Some(name) = Some(name).filter(|name| !name.is_empty()).or(above) else {
                rows.unreadable(place, "its figures have no name".into());
                continue;
            };
            *unfinished.entry(name).or_default() -= 1;
            let row = Benchmark::new(name);
            match time(figures) {
                Some(time) => namesakes.push(row.with_metric(time), &mut rows),
                None => rows.broken(place, row, "expected `time: [LOW ESTIMATE HIGH]`".into()),
            }
        } else if !line.is_empty() && !line.starts_with("Benchmarking ") {
            line_above = Some(line);
        }
    }
    for (name, _) in unfinished.into_iter().filter(|&(_, count)| count > 0) {
        let mut row = Benchmark::new(name);
        row.fail(Failure::NoResult, "it has no time; it crashed, or the output is truncated");
        rows.push(row);
    }
    rows.finish()
}

fn progress<'a>(line: &'a str, stage: &str) -> Option<&'a str> {
    Some(line.trim_start().strip_prefix("Benchmarking ")?.rsplit_once(stage)?.0.trim())
}

/// The name, which may be empty, and what follows the bracket.
fn result(line: &str) -> Option<(&str, &str)> {
    let (name, rest) = line.rsplit_once("time:")?;
    let figures = rest.trim_start().strip_prefix('[')?;
    let is_change = figures.split_whitespace().next().is_some_and(|first| first.ends_with('%'));
    let is_column = name.is_empty() || name.ends_with(char::is_whitespace);
    // A log may have `time: [` too, but not with criterion's padding.
    let is_padded = rest.starts_with("   ") || time(figures).is_some();
    (is_column && is_padded && !is_change).then(|| (name.trim(), figures))
}

fn time(figures: &str) -> Option<Metric> {
    let words = Vec::from_iter(figures.split_once(']')?.0.split_whitespace().take(7));
    let [low, low_unit, centre, unit, high, high_unit] = words[..] else { return None };
    // A custom measurement, such as cycles, keeps its own unit.
    let target = if unit::factor(unit, "ns").is_some() { "ns" } else { unit };
    let read =
        |value: &str, unit| Some(printed::scaled(value.parse().ok()?, unit::factor(unit, target)?));
    let standard_error = (read(high, high_unit)? - read(low, low_unit)?) / INTERVAL_WIDTH;
    let deviation = standard_error * (SAMPLES as f64).sqrt();
    let summary = Summary::new(read(centre, unit)?, deviation, Some(SAMPLES));
    Some(cost(Metric::from_summary(rows::name_for(Some(target)), summary), target))
}
