//! The sentences that sum up a comparison.

use iron_envelope::{CaveatKind, Clock, Layout, Mode};
use iron_verdict::{Basis, Comparison, Decision, Geomean, Row};

use super::label::Tally;
use super::{columns, reach};
use crate::document::{Block, Tone};
use crate::number::{BLANK, rough_percent, signed_percent};
use crate::source;
use crate::text::{clip, plural};

/// A line has the overall changes of no more metrics than this.
const MOST_GEOMEANS: usize = 6;

/// The least time of a comparison that is worth a line.
const NOTABLE_SECONDS: f64 = 5.0;

fn is_same_code(comparison: &Comparison) -> bool {
    comparison.warnings.iter().any(|warning| warning.kind == CaveatKind::SameCode)
}

pub(super) fn is_noise_test(comparison: &Comparison) -> bool {
    is_same_code(comparison) && !comparison.metrics.iter().all(reach::is_spared)
}

/// The decision in a word or two, with which the first line and the last both begin.
pub(super) fn decision(comparison: &Comparison) -> (Tone, &'static str) {
    match comparison.decision {
        Decision::Fail => (Tone::Bad, "Fail"),
        Decision::NothingJudged => (Tone::Warn, "Nothing judged"),
        Decision::Pass if is_same_code(comparison) => (Tone::Plain, "Same code"),
        Decision::Pass => (Tone::Good, "Pass"),
        _ => (Tone::Warn, "Undecided"),
    }
}

/// The decision and the count of each verdict. It is the last line in a terminal.
pub(super) fn last_line(comparison: &Comparison) -> Block {
    let (tone, word) = decision(comparison);
    let is_noise_test = is_noise_test(comparison);
    let suffix = if is_noise_test { " (the same code on both sides: a noise test)" } else { "" };
    Block::Headline(tone, format!("{word}: {}{suffix}", Tally::of(&comparison.metrics)))
}

/// Explains those terms of a table that these rows use.
pub(super) fn legend(rows: &[&Row]) -> Vec<String> {
    let any = |test: fn(&Row) -> bool| rows.iter().any(|row| test(row));
    let sentences = [
        (
            any(|row| row.interval.is_some()),
            "The true change lies in the interval, with a probability of 90%.",
        ),
        (any(columns::shows_threshold), "A change counts only beyond the threshold."),
        (
            any(|row| row.noise_floor.is_some()),
            "It is never under the noise floor, which is how far stored results move by themselves.",
        ),
        (
            any(|row| row.basis == Some(Basis::Paired)),
            "A pair is one run of each side. The change is measured within pairs, and the \
             candidate's figure is the baseline's mean plus that change.",
        ),
        (
            any(|row| row.caveats.iter().any(|caveat| caveat.kind == CaveatKind::Undecided)),
            "A row is decided once it has enough runs for a verdict.",
        ),
        (
            any(|row| row.reference_delta_rel.is_some()),
            "A reference is unchanged code, so its movement is the machine's.",
        ),
    ];
    sentences.into_iter().filter(|&(is_used, _)| is_used).map(|(_, text)| text.into()).collect()
}

/// The overall change of each metric that has several rows.
pub(crate) fn geomean(comparison: &Comparison) -> Option<String> {
    let all = comparison.geomean.iter().filter(|own| own.rows > 1).take(MOST_GEOMEANS);
    let part =
        |own: &Geomean| format!("{} {}", clip(&own.name, 40), signed_percent(own.delta_rel, 2));
    let parts = Vec::from_iter(all.map(part));
    (!parts.is_empty()).then(|| format!("Geometric mean: {}", parts.join(", ")))
}

/// The hot rows' own tally.
pub(super) fn hot(comparison: &Comparison) -> Option<Block> {
    let mut rows = comparison.metrics.iter().filter(|row| row.hot).peekable();
    rows.peek()?;
    Some(Block::Text(Tone::Plain, format!("Hot rows: {}", Tally::of(rows))))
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
    facts.extend(time_spent(comparison));
    facts.extend(noise_floor(comparison).map(|floor| ("noise floor".to_owned(), floor)));
    Block::Facts(facts)
}

/// The clock and mode, where all the rows that iron timed in pairs agree on them.
pub(super) fn timing(comparison: &Comparison) -> Option<(String, String)> {
    let mut methods = comparison.metrics.iter().filter_map(columns::method);
    let first = methods.next()?;
    let clock = if first.clock == Clock::Cpu { "CPU time" } else { "wall time" };
    let mode = match first.mode {
        Mode::Together => "together on one core",
        Mode::Slices => "sharing the machine in slices",
        _ => "taking turns",
    };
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

/// How much of the time was measuring. A comparison that took only a moment says nothing of it.
pub(super) fn time_spent(comparison: &Comparison) -> Option<(String, String)> {
    let time = comparison.time.filter(|time| time.seconds >= NOTABLE_SECONDS)?;
    let (seconds, share) = (time.seconds, time.measuring * 100.0);
    Some((
        "time".to_owned(),
        format!("{seconds:.0} s after the builds, {share:.0}% of it measuring"),
    ))
}

fn noise_floor(comparison: &Comparison) -> Option<String> {
    if let Some(floor) = comparison.reference_floor {
        return Some(format!("{}, from the movement of the references", rough_percent(floor)));
    }
    let floors = || comparison.metrics.iter().filter_map(|row| row.noise_floor);
    let has = |basis| comparison.metrics.iter().any(|row| row.basis == Some(basis));
    Some(match floors().reduce(f64::min).zip(floors().reduce(f64::max)) {
        Some((least, most)) if least == most => rough_percent(least),
        Some((least, most)) => format!("{} to {}", rough_percent(least), rough_percent(most)),
        None if has(Basis::Paired) => "none, as both sides were measured at the same time".into(),
        None if has(Basis::Point) => {
            "not known, as one value a side cannot show how far results move by themselves".into()
        }
        None => return None,
    })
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
