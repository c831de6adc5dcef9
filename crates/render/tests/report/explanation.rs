//! The functions behind a loss, in each form.

use iron_analysis::profile::{Explanation, ProfilePairs};
use iron_envelope::{Benchmark, Envelope, Metric};
use iron_render::{Format, View};
use iron_verdict::Comparison;
use iron_verdict::{BenchmarkProfile, Stacks};

const HOSTILE: &str = "<img src=x>\"|\x1b[2J";

fn profile() -> BenchmarkProfile {
    let side = |grown: f64, removed: f64| {
        let costs = [("hot", 900.0), (HOSTILE, grown), ("removed", removed)];
        Stacks::from(costs.map(|(name, cost)| (vec!["main".into(), name.into()], cost)))
    };
    let mut pairs = ProfilePairs::default();
    (0..3).for_each(|_| pairs.push(side(50.0, 20.0), side(100.0, 0.0), 0.0));
    pairs.conclude("decode", "perf", "ns")
}

fn render(format: Format) -> String {
    let mut explanation = Explanation::default();
    explanation.benchmarks.push(profile());
    iron_render::explanation(&explanation, &View::new(format))
}

#[test]
fn a_name_stays_text_in_every_form() {
    for format in [Format::Table, Format::Json, Format::Markdown, Format::Html] {
        assert!(!render(format).contains('\x1b'));
    }
    let from_markdown = comrak::markdown_to_html(&render(Format::Markdown), &Default::default());
    assert!(from_markdown.contains("&lt;img src=x&gt;") && !from_markdown.contains("<img"));
    assert!(!render(Format::Html).contains("<img"));
}

#[test]
fn the_flame_graph_colours_only_what_changed_and_shows_what_was_removed() {
    let page = render(Format::Html);
    let count = |class: &str| page.matches(&format!("class=\"{class}\" style")).count();
    assert_eq!((count("loss"), count("gain"), count("same")), (1, 1, 3));
    assert!(page.contains("▼ removed"));
}

#[test]
fn a_comparison_keeps_its_functions_through_json_and_a_merge() {
    let snapshot = |time| {
        Envelope::new(vec![
            Benchmark::new("decode").with_metric(Metric::from_value("time_ms", time)),
        ])
    };
    let mut comparison = iron_verdict::compare(&snapshot(1.0), &snapshot(2.0), &Default::default());
    let json = |comparison: &_| iron_render::comparison(comparison, &View::new(Format::Json));
    assert!(!json(&comparison).contains("profiles"));
    comparison.profiles.push(profile());
    let merged =
        Comparison::merge(vec![serde_json::from_str(&json(&comparison)).unwrap()]).unwrap();
    for format in [Format::Table, Format::Markdown, Format::Html] {
        let report = iron_render::comparison(&merged, &View::new(format));
        assert!(report.contains("Functions of decode") && report.contains("+100.0%"), "{report}");
    }
}
