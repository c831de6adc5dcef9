//! What a comment says, and in what order.

use iron_envelope::{Benchmark, CaveatKind, Failure, Metric};
use iron_render::{Format, View};
use iron_verdict::{Comparison, Options, Patterns};

use crate::fixtures::{between, compare, compare_with, moved, parse, render, steady, timed};

fn markdown(comparison: &Comparison) -> String {
    render(comparison, Format::Markdown)
}

fn names(table: &[Vec<String>]) -> Vec<&str> {
    table.iter().map(|row| row[0].as_str()).collect()
}

fn crashed(name: &str) -> (Benchmark, Benchmark) {
    let mut result = Benchmark::new(name);
    result.fail(Failure::Exit, "it exited with status 3");
    result.failure_output = Some("token=hunter2".into());
    (steady(name, 100.0), result)
}

#[test]
fn the_first_line_is_the_verdict() {
    for (to, line) in [
        (150.0, "### ❌ Fail: 1 regression. b is 50% slower in time."),
        (105.0, "### ⚠️ Undecided: b is probably 5% slower in time, but that is not yet certain."),
        (50.0, "### ✅ Pass: no regression. b is 50% better in time."),
    ] {
        let text = markdown(&compare([moved("a", 100.0), moved("b", to)]));
        assert!(text.starts_with(&format!("{line}\n\n")), "{text}");
    }
    assert!(markdown(&compare([])).starts_with("### ⚠️ Nothing judged: the two sides have no row"));
}

#[test]
fn losses_come_next_with_hot_rows_first_and_the_rest_is_folded() {
    let mut options = Options::default();
    options.hot = Patterns::from_iter(["key*"]);
    let pairs = [
        moved("same", 100.0),
        moved("slower", 150.0),
        moved("faster", 50.0),
        moved("slowest", 300.0),
        moved("probable", 105.0),
        (steady("unsure", 100.0), timed("unsure", &[80.0, 100.0, 125.0])),
        moved("key", 130.0),
        crashed("broken"),
        (steady("gone", 1.0), steady("added", 1.0)),
    ];
    let text = markdown(&compare_with(&options, pairs));
    let (open, folded) = text.split_once("<details>").unwrap();
    let tables = parse(open).tables;
    assert_eq!(tables.len(), 2);
    assert_eq!(names(&tables[1]), ["probable"]);
    assert_eq!(names(&tables[0]), ["key", "broken", "slowest", "slower"]);
    assert!(tables[0][0].contains(&"↑ regression (hot)".to_owned()));
    assert!(open.find("`slower`").unwrap() < open.find("- machine").unwrap());
    for (title, expected) in [
        ("Inconclusive (1)", &["unsure"][..]),
        ("Improvements (1)", &["faster"]),
        ("Missing, new, or with no verdict (2)", &["gone", "added"]),
        ("Unchanged (1)", &["same"]),
    ] {
        let fold = between(folded, &format!("<summary>{title}</summary>"), "</details>");
        assert_eq!(names(&parse(fold).tables[0]), expected);
    }
}

#[test]
fn it_states_the_machine_the_noise_floor_and_the_warnings() {
    let mut options = Options::default();
    options.noise_floor = Some(0.12);
    let mut comparison = compare_with(&options, [moved("a", 100.0)]);
    comparison.warn(CaveatKind::Battery, "it ran on its battery");
    let text = markdown(&comparison);
    let items = parse(text.split("<details>").next().unwrap()).items;
    assert_eq!(items, ["machine: Test Chip 9", "noise floor: 12%", "it ran on its battery"]);
}

#[test]
fn single_samples_and_single_processes_are_marked() {
    let sampled = |centre: f64| {
        let samples = (0..10).map(|at| centre + f64::from(at) * 0.1).collect();
        Benchmark::new("sampled")
            .with_metric(Metric::from_runs("time", vec![samples]).with_unit("ms"))
    };
    let pairs = [
        (timed("once", &[100.0]), timed("once", &[400.0])),
        (sampled(100.0), sampled(300.0)),
        moved("repeated", 200.0),
    ];
    let table = &parse(&markdown(&compare(pairs))).tables[0];
    let marks: Vec<_> = table.iter().map(|row| row.last().unwrap().as_str()).collect();
    assert_eq!(marks, ["single sample", "one process", "5 v 5"]);
}

#[test]
fn what_survives_the_floor_is_apart_from_what_does_not() {
    let mut options = Options::default();
    options.noise_floor = Some(0.3);
    let pair = |(name, to)| (timed(name, &[100.0]), timed(name, &[to]));
    let pairs = [("beyond", 150.0), ("within", 120.0), ("still", 101.0)].map(pair);
    let text = markdown(&compare_with(&options, pairs));
    let tables = parse(&text).tables;
    assert_eq!(
        Vec::from_iter(tables.iter().map(|t| names(t))),
        [["beyond"], ["within"], ["still"]]
    );
    assert!(between(&text, "within the noise floor (1)", "</details>").contains("`within`"));
}

#[test]
fn every_run_of_each_arm_is_listed_in_order() {
    let pairs = [
        (timed("slow", &[12.0, 10.0, 11.0]), timed("slow", &[51.0, 52.0, 50.0])),
        (timed("same", &[101.0, 100.0, 102.0]), timed("same", &[100.0, 102.0, 101.0])),
    ];
    let text = markdown(&compare(pairs));
    let runs = |title| parse(between(&text, title, "</details>")).tables.remove(0);
    let of_losses = runs("Every run of the regressions and failures</summary>");
    assert_eq!(of_losses, [["slow", "time", "12 · 10 · 11 ms", "51 · 52 · 50 ms"]]);
    let of_others = runs("Every run of the other rows</summary>");
    assert_eq!(of_others, [["same", "time", "101 · 100 · 102 ms", "100 · 102 · 101 ms"]]);
}

#[test]
fn long_lists_of_runs_are_whole_or_counted() {
    let listed = |count: u32, all| {
        let runs = (0..count).map(|at| vec![1e12 + f64::from(at)]).collect();
        let result = Benchmark::new("a").with_metric(Metric::from_runs("cycles", runs));
        let mut view = View::new(Format::Markdown);
        view.all = all;
        let text = iron_render::comparison(&compare([(result.clone(), result)]), &view);
        parse(&text).tables.pop().unwrap().remove(0).remove(3)
    };
    assert!(listed(200, false).ends_with(" · 1,000,000,000,199"));
    assert!(listed(900, false).ends_with(" · 1,000,000,000,199 · and 700 more"));
    assert_eq!(listed(900, true).split(" · ").count(), 900);
}

#[test]
fn a_failure_gives_its_reason_but_not_the_programs_output() {
    let text = markdown(&compare([crashed("broken")]));
    assert!(text.contains("it exited with status 3") && text.contains("see the log"), "{text}");
    assert!(!text.contains("hunter2"));
}
