//! The sentences that sum up a comparison.

use std::collections::{BTreeMap, HashMap};

use iron_envelope::{CaveatKind, Clock, Layout, Mode};
use iron_verdict::{Basis, Comparison, Decision, Row, Verdict};

use super::columns;
use crate::document::{Block, Tone};
use crate::number::{BLANK, rough_percent, whole};
use crate::source;
use crate::text::plural;

/// The gate and its reasons, in one line.
pub(super) fn headline(comparison: &Comparison) -> Block {
    let rows = &comparison.metrics;
    let is_noise_test = comparison.warnings.iter().any(|w| w.kind == CaveatKind::SameCode);
    let (tone, word) = match comparison.decision {
        Decision::Fail => (Tone::Bad, "Fail"),
        Decision::NothingJudged => (Tone::Warn, "Nothing judged"),
        Decision::Pass if is_noise_test => (Tone::Plain, "Quiet"),
        Decision::Pass => (Tone::Good, "Pass"),
        _ => (Tone::Warn, "Undecided"),
    };
    let suffix = if is_noise_test { " (the same code on both sides: a noise test)" } else { "" };
    Block::Headline(tone, format!("{word}: {}{suffix}", tally(rows.iter())))
}

/// Why the gate is undecided, where it is.
pub(super) fn why_undecided(comparison: &Comparison) -> Option<Block> {
    let text = match comparison.decision {
        Decision::BaseFailed => "Undecided, as the base did not run".to_owned(),
        Decision::NothingJudged => {
            format!("Nothing judged, as {}", comparison.why_nothing_judged())
        }
        Decision::Undecided => {
            let rows = comparison.metrics.iter().filter(|row| row.leaves_gate_undecided());
            let rows = counted_once(rows);
            let count = |verdict| rows.iter().filter(|row| row.verdict == verdict).count();
            let reasons = [
                (count(Verdict::Inconclusive), "undecided"),
                (count(Verdict::Missing), "missing"),
                (count(Verdict::Unknown), "not comparable"),
            ];
            let reasons = reasons.into_iter().filter(|&(count, _)| count > 0);
            let reasons = reasons.map(|(count, state)| format!("{} {state}", plural(count, "row")));
            let advice = if count(Verdict::Inconclusive) < rows.len() {
                "; pass --accept for a row that was removed or changed on purpose"
            } else {
                ""
            };
            format!("{}{advice}", reasons.collect::<Vec<_>>().join(", "))
        }
        _ => return None,
    };
    Some(Block::Text(Tone::Warn, text))
}

/// Leaves out each row that restates another of these rows, unless only the restatement gates.
fn counted_once<'a>(rows: impl Iterator<Item = &'a Row>) -> Vec<&'a Row> {
    let mut rows: Vec<&Row> = rows.collect();
    if rows.iter().any(|row| row.restates.is_some()) {
        let gates: HashMap<(&str, &str), bool> =
            rows.iter().map(|row| ((&*row.benchmark, &*row.name), row.gates)).collect();
        rows.retain(|row| {
            let original =
                row.restates.as_deref().and_then(|name| gates.get(&(&row.benchmark, name)));
            original.is_none_or(|&original_gates| row.gates && !original_gates)
        });
    }
    rows
}

/// `2 regressions, 5 unchanged`. Rows that restate one measurement count once.
pub(super) fn tally<'a>(rows: impl Iterator<Item = &'a Row>) -> String {
    let mut counts: BTreeMap<(Verdict, bool), [usize; 2]> = BTreeMap::new();
    for row in counted_once(rows) {
        let [all, excused] = counts.entry((row.verdict, row.no_slower)).or_default();
        *all += 1;
        *excused += usize::from(!row.gates);
    }
    let part = |((verdict, no_slower), [count, excused]): ((Verdict, bool), [usize; 2])| {
        let counted = match verdict {
            _ if no_slower => return format!("{} no slower", whole(count)),
            Verdict::Regression => plural(count, "regression"),
            Verdict::Improvement => plural(count, "improvement"),
            Verdict::Inconclusive => plural(count, "inconclusive row"),
            Verdict::NoChange => format!("{} unchanged", whole(count)),
            Verdict::Unknown => format!("{} with no verdict", whole(count)),
            other => format!("{} {other}", whole(count)),
        };
        match excused {
            1.. if verdict <= Verdict::Inconclusive => format!("{counted} ({excused} not gating)"),
            _ => counted,
        }
    };
    let parts: Vec<String> = counts.into_iter().map(part).collect();
    if parts.is_empty() { "no rows".into() } else { parts.join(", ") }
}

/// The hot rows' own tally.
pub(super) fn hot(comparison: &Comparison) -> Option<Block> {
    let mut rows = comparison.metrics.iter().filter(|row| row.hot).peekable();
    rows.peek()?;
    Some(Block::Text(Tone::Plain, format!("Hot rows: {}", tally(rows))))
}

/// What was compared with what.
pub(super) fn sides(comparison: &Comparison) -> Vec<(String, String)> {
    let side = |name: &str, path: &str, source| {
        let parts = [path.to_owned(), source::describe(source)];
        let known: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        (!known.is_empty()).then(|| (name.to_owned(), known.join(" · ")))
    };
    let shard = comparison.shard.map(|shard| ("shard".to_owned(), shard.to_string()));
    [
        side("baseline", &comparison.baseline_path, &comparison.baseline_source),
        side("candidate", &comparison.candidate_path, &comparison.candidate_source),
        shard,
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// The machine, both sides and the noise floor, for a reader who was not there.
pub(super) fn circumstances(comparison: &Comparison) -> Block {
    let machine = source::machine(&comparison.candidate_source);
    let mut facts = vec![("machine".to_owned(), machine.unwrap_or_else(|| "not stated".into()))];
    facts.extend(sides(comparison));
    facts.extend(timing(comparison));
    facts.push(("noise floor".to_owned(), noise_floor(comparison)));
    Block::Facts(facts)
}

/// The clock and mode, where all the rows that iron timed in pairs agree on them.
pub(super) fn timing(comparison: &Comparison) -> Option<(String, String)> {
    let mut methods = comparison.metrics.iter().filter_map(columns::method);
    let first = methods.next()?;
    let clock = if first.clock == Clock::Cpu { "CPU time" } else { "wall time" };
    let mode = if first.mode == Mode::Together { "together on one core" } else { "taking turns" };
    let layouts = match (first.layout, first.layouts) {
        (Layout::Shuffled, count @ 1..) => format!(", {}", plural(count, "shuffled layout")),
        (Layout::Shifted, count @ 1..) => format!(", {}", plural(count, "shifted layout")),
        _ => String::new(),
    };
    let mut same_layouts = true;
    let agree = methods.all(|method| {
        same_layouts &= method == first;
        (method.clock, method.mode) == (first.clock, first.mode)
    });
    let layouts = if same_layouts { layouts.as_str() } else { "" };
    agree.then(|| ("timing".to_owned(), format!("{clock}, {mode}{layouts}")))
}

fn noise_floor(comparison: &Comparison) -> String {
    if let Some(floor) = comparison.reference_floor {
        return format!("{}, from the movement of the references", rough_percent(floor));
    }
    let floors = || comparison.metrics.iter().filter_map(|row| row.noise_floor);
    let has = |basis| comparison.metrics.iter().any(|row| row.basis == Some(basis));
    match floors().reduce(f64::min).zip(floors().reduce(f64::max)) {
        Some((least, most)) if least == most => rough_percent(least),
        Some((least, most)) => format!("{} to {}", rough_percent(least), rough_percent(most)),
        None if has(Basis::Paired) => "none needed, as drift hits both sides of a live pair".into(),
        None if has(Basis::Point) => "not known, as single samples cannot show one".into(),
        None => "none".into(),
    }
}

pub(super) fn warnings(comparison: &Comparison) -> Block {
    Block::Notes(Tone::Warn, comparison.warnings.iter().map(|w| w.message.clone()).collect())
}

/// What differs in the context without having earned a warning.
pub(super) fn differences(comparison: &Comparison) -> Vec<String> {
    let is_warned = |key: &str| {
        let start = format!("{key} differs:");
        comparison.warnings.iter().any(|warning| warning.message.starts_with(&start))
    };
    let unwarned = comparison.context_differences.iter().filter(|(key, _)| !is_warned(key));
    unwarned
        .map(|(key, sides)| {
            let [old, new] =
                [&sides.baseline, &sides.candidate].map(|v| v.as_deref().unwrap_or(BLANK));
            format!("{key} differs: {old} → {new}")
        })
        .collect()
}
