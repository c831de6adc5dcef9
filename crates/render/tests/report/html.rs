//! What a comparison's page draws. The `iron` binary's tests drive it in a browser.

use iron_envelope::{Benchmark, Better, Failure, Metric};
use iron_render::Format;
use iron_verdict::Comparison;

use crate::fixtures::{between, compare, moved, render, steady, timed};

fn page(comparison: &Comparison) -> String {
    render(comparison, Format::Html)
}

fn row<'a>(page: &'a str, name: &str) -> &'a str {
    between(page, &format!("<code>{name}</code>"), "</details>")
}

/// A position in the forest plot, in per cent.
fn position(row: &str, element: &str, attribute: &str) -> f64 {
    between(between(row, element, "/>"), &format!("{attribute}=\""), "%").parse().unwrap()
}

fn points(row: &str, side: &str) -> Vec<(f64, f64)> {
    let series = between(row, &format!("<g class=\"{side}\">"), "</g>");
    let point =
        |text: &str| text.split_once(',').map(|(x, y)| (x.parse().unwrap(), y.parse().unwrap()));
    between(series, "points=\"", "\"").split(' ').filter_map(point).collect()
}

#[test]
fn the_summary_comes_first_and_nothing_is_fetched() {
    let page = page(&compare([moved("a", 150.0)]));
    let summary = between(&page, "<main>", "<form");
    for text in ["Fail: 1 regression", "Test Chip 9", "<dt>noise floor</dt><dd>5%"] {
        assert!(summary.contains(text), "{summary}");
    }
    for reference in ["src=", "://", "@import"] {
        assert!(!page.contains(reference), "{reference}");
    }
}

#[test]
fn worse_is_to_the_right_for_times_and_rates_alike() {
    let rate = |value| {
        Benchmark::new("rate")
            .with_metric(Metric::from_value("r", value).with_better(Better::Higher))
    };
    let pairs = [moved("slower", 125.0), moved("faster", 80.0), moved("same", 100.0)];
    let page = page(&compare(pairs.into_iter().chain([(rate(100.0), rate(80.0))])));
    let centre = |name| position(row(&page, name), "<circle", "cx");
    let edges = |name, line| ["x1", "x2"].map(|x| position(row(&page, name), line, x));
    assert_eq!(centre("rate"), centre("slower"));
    assert_eq!([centre("same"), centre("faster").midpoint(centre("slower")).round()], [50.0; 2]);
    assert!(edges("slower", "\"interval")[0] > edges("slower", "\"threshold")[1]);
    assert!(edges("faster", "\"interval")[1] < edges("faster", "\"threshold")[0]);
    assert!(edges("same", "\"interval")[1] < edges("same", "\"threshold")[1]);
    assert!(row(&page, "rate").contains("\"alone\"") && !row(&page, "rate").contains("\"interval"));
}

#[test]
fn what_runs_off_the_scale_is_marked() {
    let single = |name, old, new| (timed(name, &[old]), timed(name, &[new]));
    let pairs = [moved("huge", 9e4), single("to zero", 5.0, 0.0), single("from zero", 0.0, 5.0)];
    let page = page(&compare(pairs.into_iter().chain([moved("modest", 120.0)])));
    for (name, at) in [("huge", 95.0), ("to zero", 5.0), ("from zero", 95.0)] {
        assert_eq!(position(row(&page, name), "\"clipped", "x"), at);
        assert!(!row(&page, name).contains("<circle"));
    }
    assert!(!row(&page, "modest").contains("clipped"));
}

#[test]
fn drift_and_two_modes_are_drawn() {
    let drifting = Vec::from_iter((0..30).map(|at| 100.0 + f64::from(at)));
    let page = page(&compare([(timed("a", &drifting), timed("a", &[100.0, 140.0].repeat(15)))]));
    let row = row(&page, "a");
    let [old, new] = ["baseline", "candidate"].map(|side| points(row, side));
    assert_eq!([old.len(), new.len()], [30; 2]);
    assert!(old.is_sorted_by(|a, b| a.0 < b.0 && a.1 > b.1));
    assert_eq!(old[0].1, new[0].1);
    let bars = between(between(row, "<g class=\"candidate\">", "</g>"), "\"bars\"", "/>");
    assert_eq!(bars.matches('M').count(), 2);
    assert!(row.contains("candidate, 30 runs:</b> 100.0 · 140.0 · 100.0"), "{row}");
    assert!(row.contains("<dt>probability</dt><dd>worse "));
}

#[test]
fn the_samples_of_one_process_are_not_called_runs() {
    let result =
        Benchmark::new("a").with_metric(Metric::from_runs("time", vec![vec![1.0, 2.0, 3.0]]));
    let page = page(&compare([(result.clone(), result)]));
    assert!(page.contains("baseline, 3 samples of one process") && page.contains("understates"));
}

#[test]
fn a_failure_is_open_and_shows_its_reason() {
    let mut broken = Benchmark::new("a");
    broken.fail(Failure::Exit, "it exited with status 3");
    let others = (0..9).map(|at| moved(&format!("b{at}"), 100.0));
    let page = page(&compare(others.chain([(steady("a", 100.0), broken)])));
    assert!(row(&page, "a").contains("it exited with status 3"));
    assert!(between(&page, "data-verdict=\"failed\"", ">").ends_with(" open"));
}

#[test]
fn extreme_values_give_finite_positions() {
    for runs in [[0.0; 3], [-5.0, 0.0, 5.0], [1e-300, 1.0, 1e300], [f64::MIN, 1.0, f64::MAX]] {
        let reversed = [runs[2], runs[2], runs[0]];
        let page = page(&compare([(timed("a", &runs), timed("a", &reversed))]));
        let list = between(&page, "id=\"rows\"", "</main>");
        assert!(!list.contains("NaN") && !list.contains("inf"), "{list}");
    }
}
