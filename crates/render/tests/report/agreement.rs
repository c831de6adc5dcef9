//! Whatever is compared, each form of the report agrees with itself and with the others.

use std::collections::BTreeMap;

use iron_envelope::{Benchmark, Clock, Failure, Kind, Metric, Mode};
use iron_render::{Format, View};
use iron_verdict::{Comparison, Options};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::fixtures::{between, parse, snapshot, time, timed};
use crate::live::pairs;

const LABELS: [&str; 13] = [
    "failed",
    "regression",
    "probably worse",
    "possibly worse",
    "inconclusive",
    "no slower",
    "missing",
    "no verdict",
    "new",
    "within tolerance",
    "unchanged",
    "improvement",
    "spared",
];

/// The words of a note, and the only labels of the rows that may have it.
const NOTES: [(&str, &[&str]); 4] = [
    ("cannot be told", OPEN),
    ("cannot tell", OPEN),
    ("would decide it", &["probably worse", "possibly worse", "inconclusive", "no slower"]),
    ("not called", &["probably worse", "possibly worse", "inconclusive", "no slower", "unchanged"]),
];
const OPEN: &[&str] = &["probably worse", "possibly worse", "inconclusive"];

type Counts = BTreeMap<&'static str, usize>;

/// One benchmark on each side, by the kind of its evidence.
fn sides(name: &str, kind: u8, ratio: f64, noise: f64) -> [Option<Benchmark>; 2] {
    let runs = |level: f64| [0.5, -1.0, 0.0, 1.0, -0.5].map(|step| level * (1.0 + step * noise));
    let both = |side: &dyn Fn(f64) -> Benchmark| [100.0, 100.0 * ratio].map(|at| Some(side(at)));
    let with = |metric: Metric| Benchmark::new(name).with_metric(metric);
    let live = || <[Benchmark; 2]>::from(pairs(name, ratio, Clock::Cpu, Mode::Together));
    match kind {
        0 => both(&|level| timed(name, &runs(level))),
        1 => both(&|level| timed(name, &[level])),
        2 => both(&|level| with(time(&[level; 3]).with_kind(Kind::Count))),
        3 => both(&|level| with(Metric::from_value("widgets", level))),
        // The second figure restates the first.
        4 => both(&|level| {
            let named = |name: &str| {
                let mut metric = time(&runs(level));
                metric.name = name.into();
                metric
            };
            with(named("wall_time")).with_metric(named("cpu_time"))
        }),
        5 => live().map(Some),
        // Every pair differs by the very same amount.
        6 => live().map(|mut side| {
            let level = side.metrics[0].centre().unwrap();
            side.metrics[0] = time(&[level; 20]);
            Some(side)
        }),
        7 => live().map(|mut side| {
            side.spared = true;
            Some(side)
        }),
        8 => [Some(timed(name, &runs(1.0))), None],
        9 => [None, Some(timed(name, &runs(1.0)))],
        _ => {
            let mut broken = Benchmark::new(name);
            broken.fail(Failure::Exit, "it exited with status 3");
            [Some(timed(name, &runs(1.0))), Some(broken)]
        }
    }
}

fn comparisons() -> impl Strategy<Value = Comparison> {
    let ratio = prop_oneof![Just(1.0), 0.97..1.08, 0.5..2.0];
    let noise = prop_oneof![Just(0.0), 0.0..0.02, 0.0..0.3];
    (prop::collection::vec((0..11_u8, ratio, noise), 1..25), any::<bool>()).prop_map(
        |(all, has_floor)| {
            let all = all.into_iter().enumerate();
            let all =
                Vec::from_iter(all.map(|(at, own)| sides(&format!("b{at}"), own.0, own.1, own.2)));
            let [old, new] =
                [0, 1].map(|side| snapshot(all.iter().filter_map(|own| own[side].clone())));
            let mut options = Options::default();
            options.noise_floor = (!has_floor).then_some(0.0);
            options.accept.extend(["b1"]);
            iron_verdict::compare(&old, &new, &options)
        },
    )
}

fn render(comparison: &Comparison, format: Format) -> String {
    let mut view = View::new(format);
    view.all = true;
    iron_render::comparison(comparison, &view)
}

#[track_caller]
fn label_in(text: &str) -> &'static str {
    LABELS.into_iter().find(|label| text.contains(label)).unwrap_or_else(|| panic!("{text}"))
}

fn count<'a>(texts: impl IntoIterator<Item = &'a str>) -> Counts {
    let mut counts = Counts::new();
    texts.into_iter().for_each(|text| *counts.entry(label_in(text)).or_default() += 1);
    counts
}

/// `2 regressions (1 not gating), 5 unchanged`.
fn tally(text: &str) -> Counts {
    let part = |part: &str| (label_in(part), part.split(' ').next().unwrap().parse().unwrap());
    text.trim().split(", ").map(part).collect()
}

/// What stands between each `start` and the next `end`.
fn each_between<'a>(text: &'a str, start: &'a str, end: &'a str) -> impl Iterator<Item = &'a str> {
    text.split(start).skip(1).map(move |rest| rest.split_once(end).unwrap().0)
}

proptest! {
    #![proptest_config(Config { cases: 150, rng_seed: RngSeed::Fixed(24), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_tally_and_filter_counts_the_rows_that_are_listed(comparison in comparisons()) {
        let junit = iron_render::junit(&comparison, &[], false);
        let tests = each_between(&junit, "<testcase classname=\"b", "</testcase>");
        let labels = Vec::from_iter(tests.map(|test| label_in(test.lines().nth(1).unwrap())));
        let expected = count(labels.iter().copied());
        prop_assert_eq!(labels.len(), comparison.metrics.len());

        let table = render(&comparison, Format::Table);
        let is_row = |line: &&str| line.contains("  ") && line.split_whitespace().take(2).any(|word| {
            ["time", "widgets", "wall_time", "cpu_time"].contains(&word)
        });
        let listed = table.lines().skip_while(|line| !line.contains("  verdict")).filter(is_row);
        prop_assert_eq!(&count(listed), &expected, "{}", table);
        prop_assert_eq!(&tally(table.lines().last().unwrap().split_once(": ").unwrap().1), &expected);

        let markdown = render(&comparison, Format::Markdown);
        let tables = parse(&markdown).tables;
        let rows = tables.iter().flatten().filter(|row| row.len() > 4).map(|row| row[6].as_str());
        prop_assert_eq!(&count(rows), &expected, "{}", markdown);
        prop_assert_eq!(&tally(between(&markdown, "In all: ", "\n")), &expected);

        let page = render(&comparison, Format::Html);
        prop_assert_eq!(&count(each_between(&page, "<span class=\"verdict ", "<small>")), &expected);
        prop_assert_eq!(&tally(between(&page, "In all: ", "<")), &expected);
        let options = each_between(between(&page, "<select id=\"verdict\"", "</select>"), "\n<option value=\"", "</option>");
        let mut filter = Counts::new();
        for (key, text) in options.map(|option| option.split_once("\">").unwrap()) {
            let rows = between(text, "(", ")").parse().unwrap();
            prop_assert_eq!(page.matches(&format!("data-verdict=\"{key}\"")).count(), rows);
            filter.insert(label_in(text), rows);
        }
        prop_assert_eq!(&filter, &expected);

        for (row, label) in comparison.metrics.iter().zip(labels) {
            for (words, allowed) in NOTES {
                let has_note = row.caveats.iter().any(|note| note.message.contains(words));
                prop_assert!(!has_note || allowed.contains(&label), "{:?}", row);
            }
        }
    }

    #[test]
    fn no_interval_is_shown_with_zero_width(comparison in comparisons()) {
        let junit = iron_render::junit(&comparison, &[], false);
        let intervals = Vec::from_iter(each_between(&junit, "90% interval: ", "\n"));
        let others = [Format::Table, Format::Markdown, Format::Html].map(|form| render(&comparison, form));
        prop_assert_eq!(intervals.len(), comparison.metrics.iter().filter_map(|row| row.interval).count());
        for interval in intervals {
            let (low, high) = interval.split_once(" … ").unwrap();
            prop_assert_ne!(low, high);
            prop_assert!(others.iter().all(|report| report.contains(interval)), "{}", interval);
        }
    }
}
