//! One row of a comparison, in words and figures.

use iron_envelope::{Clock, Method, Mode};
use iron_verdict::{Basis, Row};

use super::label;
use crate::document::{Cell, Column};
use crate::number::{BLANK, ScaledUnit, difference, signed_percent, told_apart};
use crate::text::plural;

pub(super) fn columns() -> [Column; 11] {
    [
        Column::name("benchmark"),
        Column::name("metric"),
        Column::number("baseline"),
        Column::number("candidate"),
        Column::number("Δ abs"),
        Column::number("Δ rel"),
        Column::word("verdict"),
        Column::number("90% interval").detail(),
        Column::number("threshold").detail(),
        Column::number("Δ reference").detail(),
        Column::word("runs").detail(),
    ]
}

/// `with_method` is for a report whose rows differ in their clock or mode.
pub(super) fn cells(row: &Row, benchmark: &str, with_method: bool) -> [Cell; 11] {
    let ([baseline, candidate], tone) = (levels(row), label::tone(row));
    let has_posterior = row.basis.is_some_and(Basis::has_posterior);
    let threshold = threshold(row).filter(|_| shows_threshold(row));
    let or_blank = |text: Option<String>| text.unwrap_or_else(|| BLANK.to_owned());
    [
        benchmark.into(),
        row.name.as_str().into(),
        baseline.into(),
        candidate.into(),
        or_blank(row.delta_abs.map(|delta| difference(delta, row.unit.as_deref()))).into(),
        Cell::toned(tone, or_blank(row.delta_rel.map(|delta| signed_percent(delta, 2)))),
        Cell::toned(tone, label::marked(row)),
        row.interval.map(range).unwrap_or_default().into(),
        threshold.map(range).unwrap_or_default().into(),
        row.reference_delta_rel.map(|delta| signed_percent(delta, 2)).unwrap_or_default().into(),
        if has_posterior { evidence(row, with_method) } else { String::new() }.into(),
    ]
}

/// The two figures of which the change is the difference.
pub(crate) fn levels(row: &Row) -> [String; 2] {
    let levels = row.levels();
    let scale = ScaledUnit::fitting(row.unit.as_deref(), levels.into_iter().flatten());
    levels.map(|level| scale.show_or_blank(level))
}

/// The change in per cent or, from a baseline of zero, in the row's unit.
pub(super) fn change(row: &Row) -> String {
    match (row.delta_rel, row.delta_abs) {
        (Some(relative), _) => signed_percent(relative, 2),
        (None, Some(absolute)) => difference(absolute, row.unit.as_deref()),
        (None, None) => BLANK.to_owned(),
    }
}

/// `-4.8% … +5.0%`.
pub(crate) fn range(edges: [f64; 2]) -> String {
    told_apart(edges, signed_percent).join(" … ")
}

/// The changes, down and up, that a change must pass. The JSON reports of earlier releases have
/// only the width, which is a ratio unless it is the tolerance on single values.
pub(crate) fn threshold(row: &Row) -> Option<[f64; 2]> {
    row.threshold.or_else(|| {
        let width = row.band.filter(|_| row.delta_rel.is_some())?;
        let is_ratio = (row.basis.is_some_and(Basis::has_posterior) || row.noise_floor == row.band)
            && row.values.iter().flatten().all(|&value| value > 0.0);
        Some([if is_ratio { 1.0 / (1.0 + width) - 1.0 } else { -width }, width])
    })
}

/// Where the threshold is the plain tolerance on two values, it tells the reader nothing new.
pub(super) fn shows_threshold(row: &Row) -> bool {
    row.basis.is_some_and(Basis::has_posterior) || row.noise_floor.is_some()
}

pub(super) fn scale(row: &Row) -> ScaledUnit<'_> {
    ScaledUnit::fitting(row.unit.as_deref(), [row.baseline, row.candidate].into_iter().flatten())
}

/// How the pairs were timed, where the verdict rests on pairs.
pub(super) fn method(row: &Row) -> Option<Method> {
    row.method.filter(|_| row.basis == Some(Basis::Paired))
}

/// What the verdict rests on.
pub(super) fn evidence(row: &Row, with_method: bool) -> String {
    let [old, new] = row.run_counts;
    match row.basis {
        Some(Basis::Paired) => match method(row).filter(|_| with_method) {
            Some(method) => {
                let clock = if method.clock == Clock::Cpu { "CPU" } else { "wall" };
                let mode = match method.mode {
                    Mode::Together => "together",
                    Mode::Slices => "in slices",
                    _ => "in turns",
                };
                format!("{}, {clock}, {mode}", plural(new, "pair"))
            }
            None => plural(new, "pair"),
        },
        Some(Basis::Runs) => format!("{old} v {new}"),
        Some(Basis::Samples) => "1 v 1".to_owned(),
        Some(Basis::Point) => "single sample".to_owned(),
        Some(Basis::Count) => "count".to_owned(),
        _ => String::new(),
    }
}
