//! The summary that k6 prints, before version 1 and since: `NAME.....: avg=3.36ms med=1.82ms`.

use std::collections::BTreeMap;

use iron_envelope::{Envelope, unit};

use super::test::{BUILT_IN, Figure, Series, Test};
use crate::error::Fault;
use crate::printed;
use crate::rows::Rows;

/// k6 cuts a figure to two decimals, in whichever unit it chose.
const STEP: f64 = 0.01;

pub(super) fn is_in(text: &str) -> bool {
    text.contains("..: ")
        && text.lines().filter_map(entry).any(|(name, _)| BUILT_IN.contains(&name))
}

pub(super) fn read(text: &str) -> Result<Envelope, Fault> {
    let (mut rows, mut test) = (Rows::new(), Test::default());
    let (mut parent, mut is_breakdown) = ("", false);
    let mut cut_lines = Vec::new();
    let mut end = |test: &mut Test| std::mem::take(test).row().map(|row| rows.push_run(row, ""));
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        if let Some(section) = line.strip_prefix("█ ") {
            // `--summary-mode full` gives the same figures again for each scenario and group.
            is_breakdown = section.starts_with("SCENARIO:") || section.starts_with("GROUP:");
            if matches!(section, "THRESHOLDS" | "TOTAL RESULTS") && !test.series.is_empty() {
                end(&mut test)?;
            }
        } else if line.starts_with("✗ '") && line.contains('=') {
            test.crossed_a_threshold = true;
        } else if let Some((name, figures)) = entry(line).filter(|_| !is_breakdown) {
            let name = match name.strip_prefix('{').and_then(|tags| tags.strip_suffix('}')) {
                Some(tags) => format!("{parent}{{{}}}", tags.trim()),
                None => {
                    parent = name;
                    name.to_owned()
                }
            };
            if test.series.contains_key(&name) {
                end(&mut test)?;
            }
            test.crossed_a_threshold |= line.starts_with('✗');
            let series = series(figures);
            let is_cut = series.values.values().any(|figure| figure.value.is_nan());
            cut_lines.extend((is_cut || figures.ends_with('/')).then_some(number));
            test.series.insert(name, series);
        }
    }
    end(&mut test)?;
    for number in cut_lines {
        let cause = "it seems to be cut short; use k6's `--summary-export FILE`";
        rows.unreadable(format!("the end of line {number}"), cause.into());
    }
    rows.finish()
}

fn entry(line: &str) -> Option<(&str, &str)> {
    let (name, figures) = line.split_once("..: ")?;
    Some((name.trim_start_matches(['✓', '✗', ' ', '\t']).trim_end_matches('.'), figures))
}

fn series(figures: &str) -> Series {
    let words = Vec::from_iter(figures.split_whitespace());
    let number = |text: &str| text.parse().unwrap_or(f64::NAN);
    let exact = |pairs: [(&str, &str); 2]| {
        let figure = |text| Figure { value: number(text), print_step: None };
        Series { is_time: false, values: pairs.map(|(k, text)| (k.into(), figure(text))).into() }
    };
    match words[..] {
        [_, yes, "out", "of", total] if number(total) < number(yes) => {
            exact([("passes", yes), ("total", "")])
        }
        [_, yes, "out", "of", total] => exact([("passes", yes), ("total", total)]),
        [_, "✓", yes, "✗", no] => exact([("passes", yes), ("fails", no)]),
        [count, rate] if let Some(rate) = rate.strip_suffix("/s") => {
            exact([("count", count), ("rate", rate)])
        }
        _ => {
            let (mut values, mut is_time) = (BTreeMap::new(), false);
            for (key, text) in words.iter().filter_map(|word| word.split_once('=')) {
                let time = duration(text);
                is_time |= time.is_some();
                // Among times, a bare number is one that was cut off.
                let value = if is_time { f64::NAN } else { number(text) };
                values.insert(key.into(), time.unwrap_or(Figure { value, print_step: None }));
            }
            // The last figure may have lost digits, and still be a number.
            if let Some((last, _)) = words.last().and_then(|word| word.split_once('='))
                && is_out_of_order(last, &values)
            {
                values.insert(last.into(), Figure { value: f64::NAN, print_step: None });
            }
            Series { is_time, values }
        }
    }
}

/// Whether this statistic is below one that it cannot be below, or above one that it cannot pass.
fn is_out_of_order(key: &str, values: &BTreeMap<String, Figure>) -> bool {
    let rank = |key: &str| match key {
        "min" => Some(0.0),
        "med" => Some(50.0),
        "max" => Some(100.0),
        _ => key.strip_prefix("p(")?.strip_suffix(')')?.parse::<f64>().ok(),
    };
    let own = values[key];
    values.iter().any(|(other_key, other)| {
        let rounding = own.print_step.unwrap_or(0.0) + other.print_step.unwrap_or(0.0);
        let gap = own.value - other.value;
        let ranks = rank(key).zip(rank(other_key));
        gap.abs() > rounding && ranks.is_some_and(|(own, other)| (own - other) * gap < 0.0)
    })
}

/// `514.53µs` or `1m2s`, in milliseconds.
fn duration(mut text: &str) -> Option<Figure> {
    let (mut total, mut step) = (0.0, None);
    while !text.is_empty() {
        let (digits, rest) = text.split_at(text.find(char::is_alphabetic)?);
        let (unit, rest) =
            rest.split_at(rest.find(|c: char| !c.is_alphabetic()).unwrap_or(rest.len()));
        // k6 follows minutes with seconds, so a last `m` is what is left of `ms`.
        if matches!(unit, "m" | "h") && rest.is_empty() {
            return None;
        }
        let scale = unit::factor(if unit == "m" { "min" } else { unit }, "ms")?;
        total += printed::scaled(digits.parse().ok()?, scale);
        // From a minute on, k6 prints whole seconds.
        step = Some(if step.is_some() { scale } else { STEP * scale });
        text = rest;
    }
    Some(Figure { value: total, print_step: Some(step?) })
}
