//! One row of a comparison, in words and figures.

use iron_envelope::{Clock, Method, Mode};
use iron_verdict::{Basis, Row, Verdict};

use crate::document::{Cell, Column, Tone};
use crate::number::{BLANK, Scale, difference, rough_percent, signed_percent};
use crate::text::plural;

pub(super) fn columns() -> [Column; 10] {
    [
        Column::name("benchmark"),
        Column::name("metric"),
        Column::number("baseline"),
        Column::number("candidate"),
        Column::number("Δ abs"),
        Column::number("Δ rel"),
        Column::word("verdict"),
        Column::number("90% interval").detail(),
        Column::number("band").detail(),
        Column::word("runs").detail(),
    ]
}

/// `with_method` is for a report whose rows differ in their clock or mode.
pub(super) fn cells(row: &Row, label: &str, with_method: bool) -> [Cell; 10] {
    let (scale, tone) = (scale(row), tone(row));
    let has_posterior = row.basis.is_some_and(Basis::has_posterior);
    // Where the band is the plain tolerance on two values, it tells the reader nothing new.
    let band = row.band.filter(|_| has_posterior || row.noise_floor.is_some());
    let interval = |edges: [f64; 2]| edges.map(|edge| signed_percent(edge, 1)).join(" … ");
    let or_blank = |text: Option<String>| text.unwrap_or_else(|| BLANK.to_owned());
    [
        label.into(),
        row.name.as_str().into(),
        scale.show_or_blank(row.baseline).into(),
        scale.show_or_blank(row.candidate).into(),
        or_blank(row.delta_abs.map(|delta| difference(delta, row.unit.as_deref()))).into(),
        Cell::toned(tone, or_blank(row.delta_rel.map(|delta| signed_percent(delta, 2)))),
        Cell::toned(tone, verdict(row)),
        row.interval.map(interval).unwrap_or_default().into(),
        band.map(|band| format!("±{}", rough_percent(band))).unwrap_or_default().into(),
        if has_posterior { evidence(row, with_method) } else { String::new() }.into(),
    ]
}

pub(super) fn scale(row: &Row) -> Scale<'_> {
    Scale::fitting(row.unit.as_deref(), [row.baseline, row.candidate].into_iter().flatten())
}

/// The arrow is the way that the value went.
pub(super) fn verdict(row: &Row) -> String {
    let arrow = if row.delta_abs.is_some_and(|delta| delta < 0.0) { "↓" } else { "↑" };
    match row.verdict {
        Verdict::Regression | Verdict::Improvement => format!("{arrow} {}", row.verdict),
        Verdict::NoChange => "≈".to_owned(),
        Verdict::Failed => "✗ failed".to_owned(),
        Verdict::Inconclusive if row.no_slower => "no slower".to_owned(),
        Verdict::Inconclusive => "? inconclusive".to_owned(),
        other => other.to_string(),
    }
}

pub(super) fn tone(row: &Row) -> Tone {
    match row.verdict {
        _ if row.no_slower => Tone::Plain,
        Verdict::Failed | Verdict::Regression if row.gates => Tone::Bad,
        Verdict::Failed | Verdict::Regression | Verdict::Inconclusive | Verdict::Missing => {
            Tone::Warn
        }
        Verdict::Improvement => Tone::Good,
        _ => Tone::Plain,
    }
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
                let mode = if method.mode == Mode::Together { "together" } else { "in turns" };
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
