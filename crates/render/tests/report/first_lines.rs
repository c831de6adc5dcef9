//! What a newcomer reads first, and whether the figures under it add up.

use std::time::Duration;

use iron_envelope::{Benchmark, Caveat, CaveatKind, Clock, Failure, Mode, Reference};
use iron_render::{Compared, Format, Invocation, View};
use iron_verdict::{Comparison, Options, Patterns};

use crate::fixtures::{compare, compare_with, moved, parse, render, steady, time, timed};
use crate::live::{FOR_PEOPLE, pairs};

fn first_line(comparison: &Comparison) -> String {
    render(comparison, Format::Table).lines().next().unwrap().to_owned()
}

fn after(invocation: Invocation, comparison: &Comparison, format: Format) -> String {
    iron_render::comparison_with_steps(comparison, &View::new(format), invocation)
}

fn of(compared: Compared) -> Invocation {
    Invocation { compared, ..Invocation::default() }
}

/// A benchmark whose runs lie a factor of `spread` to each side of 100 ms, and then of `to`.
fn noisy(name: &str, to: f64, spread: f64) -> (Benchmark, Benchmark) {
    [100.0, to].map(|centre| timed(name, &[centre / spread, centre, centre * spread])).into()
}

/// Live pairs with these runs.
fn paired(old: &[f64], new: &[f64]) -> Comparison {
    let (mut a, mut b) = pairs("a", 1.0, Clock::Wall, Mode::Turns);
    (a.metrics, b.metrics) = (vec![time(old)], vec![time(new)]);
    compare([(a, b)])
}

#[test]
fn it_names_the_worst_benchmark_even_behind_a_hot_or_an_accepted_one() {
    let mut options = Options::default();
    (options.hot, options.accept) = (Patterns::from_iter(["key"]), Patterns::from_iter(["meant"]));
    let rows = [moved("key", 130.0), moved("meant", 900.0), moved("worst", 180.0)];
    assert_eq!(
        first_line(&compare_with(&options, rows)),
        "Fail: 2 regressions. At worst, worst is 80% slower in time."
    );
    assert_eq!(
        first_line(&compare_with(&options, [moved("meant", 900.0)])),
        "Pass: meant is 800% slower in time, but that does not fail the gate."
    );
}

#[test]
fn a_crash_is_named_with_its_reason_and_is_not_to_be_accepted() {
    let mut broken = Benchmark::new("a");
    broken.fail(Failure::Exit, "it exited with status 3");
    let report =
        after(of(Compared::Project), &compare([(steady("a", 1.0), broken)]), Format::Table);
    let expected = "Fail: 1 failed. a failed: it exited with status 3.\n  \
                    To run it alone: iron bench --no-diff -f a\n\n";
    assert!(report.starts_with(expected), "{report}");
}

#[test]
fn a_probable_loss_comes_before_a_larger_one_that_may_be_noise() {
    let rows = [noisy("flat", 100.0, 1.3), noisy("wild", 130.0, 3.0), noisy("likely", 118.0, 1.1)];
    let comparison = compare(rows.clone());
    let order = Vec::from_iter(comparison.metrics.iter().map(|row| &*row.benchmark));
    assert_eq!(order, ["likely", "wild", "flat"]);
    assert!(
        render(&comparison, Format::Table)
            .ends_with("1 probably worse, 1 possibly worse, 1 inconclusive\n")
    );
    assert_eq!(
        [1, 2, 3].map(|count| first_line(&compare(rows[..count].to_vec()))),
        [
            "Undecided: no sign of a loss, but the runs cannot rule one out in flat (+0.00%).",
            "Undecided: wild may be 30% slower in time, or that may be noise.",
            "Undecided: likely is probably 18% slower in time, but that is not yet certain.",
        ]
    );
}

#[test]
fn in_a_large_suite_one_probable_loss_may_be_chance() {
    let others = (1..10).map(|at| noisy(&format!("flat{at}"), 100.0, 1.3));
    let comparison = compare(Vec::from_iter(others.chain([noisy("likely", 118.0, 1.1)])));
    assert_eq!(
        first_line(&comparison),
        "Undecided: likely is probably 18% slower in time, but among 10 rows that can be chance."
    );
}

#[test]
fn the_next_steps_fit_what_was_compared() {
    let comparison = compare([pairs("a b", 1.5, Clock::Wall, Mode::Turns)]);
    let project = Invocation { base: Some("origin/dev".into()), ..of(Compared::Project) };
    let report = after(project, &comparison, Format::Markdown);
    assert_eq!(
        parse(&report).items[..3],
        [
            "To find the function: iron explain -f 'a b' --against origin/dev",
            "If it is intended, run again with: --accept 'a b'",
            "Or accept it in a commit: git commit --allow-empty -m 'Accept the change' \
             --trailer 'Iron-Accept: a b'",
        ]
    );
    for compared in [Compared::Files, Compared::Commands] {
        let report = after(of(compared), &comparison, Format::Table);
        assert!(report.contains("--accept 'a b'"), "{report}");
        assert!(!report.contains("explain") && !report.contains("commit"), "{report}");
    }
}

#[test]
fn measuring_longer_lifts_each_limit_that_was_set() {
    let comparison = paired(&[100.0; 20], &[80.0, 125.0].repeat(10));
    let runs = comparison.metrics[0].runs_needed.unwrap();
    let (budget, max_runs) = (Some(Duration::from_secs(1200)), Some(20));
    let limited = Invocation { budget, max_runs, ..of(Compared::Commands) };
    let flags = format!("--runs {runs} --max-runs {runs} --budget {runs}m\n");
    assert!(after(limited, &comparison, Format::Table).contains(&flags));
    assert!(!after(of(Compared::Files), &comparison, Format::Table).contains("--runs"));
}

#[test]
fn the_flag_that_is_shown_accepts_that_benchmark_and_no_other() {
    let long = "x".repeat(900);
    for name in ["it's $(x) `y` @z", "-dash", "a*", "a?[1]\\", "{a,b}!", "new\n\nline", &long] {
        let rows = || [moved(name, 150.0), moved("ab", 100.0)];
        let report = after(of(Compared::Files), &compare(rows()), Format::Markdown);
        let step = parse(&report).items.remove(0);
        let words = shell_words::split(step.split_once("with: ").unwrap().1).unwrap();
        let pattern = words.get(1).map_or_else(|| &words[0]["--accept=".len()..], String::as_str);
        let mut options = Options::default();
        options.accept = Patterns::from_iter([pattern]);
        let gates = Vec::from_iter(compare_with(&options, rows()).metrics.iter().map(|r| r.gates));
        assert_eq!(gates, [false, true], "{step}");
    }
}

#[test]
fn the_levels_of_live_pairs_differ_by_the_change_where_the_means_do_not() {
    // The machine has two speeds, and every pair but one is 10% slower.
    let old = [[100.0; 9].as_slice(), &[200.0; 11]].concat();
    let mut new = Vec::from_iter(old.iter().map(|run| run * 1.1));
    new[19] = 110.0;
    let comparison = paired(&old, &new);
    let row = &comparison.metrics[0];
    assert!(row.candidate < row.levels()[1]);
    let cells = parse(&render(&comparison, Format::Markdown)).tables.remove(0).remove(0);
    let figure = |at: usize| cells[at].trim_end_matches([' ', 'm', 's']).parse::<f64>().unwrap();
    assert!(figure(4) > 15.0 && (figure(3) - figure(2) - figure(4)).abs() < 0.1, "{cells:?}");
    assert!(render(&comparison, Format::Html).contains(&format!("→ {}", cells[3])));
}

#[test]
fn a_threshold_has_its_real_edges() {
    let mut options = Options::default();
    options.noise_floor = Some(1.39);
    let mut comparison = compare_with(&options, [(timed("a", &[100.0]), timed("a", &[34.0]))]);
    for _ in ["as judged", "as an earlier release saved it"] {
        for report in FOR_PEOPLE.map(|form| render(&comparison, form)) {
            assert!(report.contains("-58.2% … +139.0%") && !report.contains('±'), "{report}");
        }
        comparison.metrics[0].threshold = None;
    }
}

#[test]
fn a_row_shows_how_its_reference_moved() {
    let side = |value: f64, reference: f64| {
        let mut metric = time(&[value]);
        metric.reference = Some(Reference::new(vec![vec![reference]]));
        Benchmark::new("a").with_metric(metric)
    };
    let comparison = compare([(side(100.0, 50.0), side(130.0, 64.0))]);
    assert!(first_line(&comparison).starts_with("Undecided: a may be 30% slower"));
    assert!(FOR_PEOPLE.iter().all(|&form| render(&comparison, form).contains("+28.00%")));
}

#[test]
fn a_caveat_of_many_rows_is_said_once() {
    let mut comparison =
        compare((0..9).map(|at| moved(&format!("b{at}"), 60.0 + 20.0 * at as f64)));
    for (at, row) in comparison.metrics.iter_mut().enumerate() {
        row.caveats = vec![Caveat::new(CaveatKind::Undecided, "on all of them")];
        row.caveats.extend((at % 2 == 0).then(|| Caveat::new(CaveatKind::Other, "on half")));
    }
    for report in FOR_PEOPLE.map(|form| render(&comparison, form)) {
        let counts = ["on all of them", "on half"].map(|text| report.matches(text).count());
        assert_eq!(counts, [1, 1], "{report}");
        assert_eq!(report.replace("\\]", "]").matches("[1]").count(), 6, "{report}");
    }
}

#[test]
fn a_changed_or_lost_check_is_accepted_by_its_own_name() {
    let with = |answer: Option<&str>| {
        let mut result = steady("a", 1.0);
        result.checks.extend(answer.map(|answer| ("answer".into(), answer.into())));
        result
    };
    for answer in [Some("41"), None] {
        let comparison = compare([(with(Some("42")), with(answer))]);
        let report = after(of(Compared::Project), &comparison, Format::Table);
        assert!(report.contains("run again with: --accept answer\n"), "{report}");
    }
}
