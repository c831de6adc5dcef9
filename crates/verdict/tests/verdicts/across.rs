//! Rows that differ in a param.

use iron_envelope::{Benchmark, Better, CaveatKind, Envelope, Metric};
use iron_matching::Params;
use iron_verdict::{Comparison, Decision, Options, Verdict, compare};

/// A result for each key such as `pp fa=1 threads=2`. Its settings are `fa` and `threads`.
fn side(keys: &[&str]) -> Envelope {
    let result = |key: &&str| {
        let mut words = key.split(' ');
        let time = Metric::from_value("time", 1.0).with_better(Better::Lower);
        let mut result = Benchmark::new(words.next().unwrap()).with_metric(time);
        let params = words.filter_map(|word| word.split_once('='));
        result.params.extend(params.map(|(name, value)| (name.into(), value.into())));
        result.notes_mut().settings.extend(["fa", "threads"].map(String::from));
        result.workload = Some(key.to_string());
        result
    };
    Envelope::new(keys.iter().map(result).collect())
}

fn ignoring(names: &[&str], old: &[&str], new: &[&str]) -> Comparison {
    let mut options = Options::default();
    options.ignore_params.extend(names.iter().map(|name| name.to_string()));
    compare(&side(old), &side(new), &options)
}

fn as_two_commands(old: &[&str], new: &[&str]) -> Comparison {
    let mut options = Options::default();
    options.across_settings = true;
    let [old, new] = [old, new].map(|keys| {
        let mut side = side(keys);
        side.results.iter_mut().for_each(|result| result.workload = None);
        side
    });
    compare(&old, &new, &options)
}

fn judged(comparison: &Comparison) -> Vec<&str> {
    let rows = comparison.metrics.iter().filter(|row| row.verdict == Verdict::NoChange);
    rows.map(|row| row.benchmark.as_str()).collect()
}

fn warnings(comparison: &Comparison) -> Vec<&str> {
    comparison.warnings.iter().map(|warning| warning.message.as_str()).collect()
}

#[test]
fn an_ignored_param_pairs_rows_that_are_otherwise_alike() {
    let found =
        ignoring(&["FA"], &["pp n=1", "pp n=2", "tg"], &["pp fa=1 n=2", "pp fa=1 n=1", "tg"]);
    assert_eq!(judged(&found), ["pp fa=default→1 n=1", "pp fa=default→1 n=2", "tg"]);
    assert_eq!(found.metrics[0].positions, [Some(0), Some(1)]);
    assert_eq!(warnings(&found), ["fa differs: default → 1"]);
    assert_eq!(found.decision, Decision::Pass);
}

#[test]
fn rows_that_would_collide_are_not_paired_by_guess() {
    for (old, new, paired) in [
        (&["pp n=1", "pp n=2"][..], &["pp n=3"][..], &[][..]),
        (&["pp n=1", "pp n=2"], &["pp n=3", "pp n=4"], &[]),
        (&["pp n=1", "pp n=2"], &["pp n=2", "pp n=4"], &["pp n=2"]),
    ] {
        let found = ignoring(&["n"], old, new);
        assert_eq!(judged(&found), paired);
        assert_ne!(found.decision, Decision::Pass);
        let mut unpaired = found.metrics.iter().filter(|row| row.verdict != Verdict::NoChange);
        assert!(unpaired.all(|row| row.caveats[0].kind == CaveatKind::AmbiguousKey));
    }
    let added = ignoring(&["n"], &["pp n=1"], &["pp n=1", "pp n=2"]);
    assert_eq!((judged(&added), added.decision), (vec!["pp n=1"], Decision::Pass));
}

#[test]
fn where_nothing_pairs_the_cause_is_named() {
    let advice = |old, new| warnings(&ignoring(&[], old, new)).concat();
    let swept = advice(&["pp a=1 n=1", "pp a=2 n=1"], &["pp a=1 n=2", "pp a=2 n=2"]);
    assert_eq!(swept, "the rows differ only in n; pass `--ignore-param n` to compare them");
    assert!(advice(&["pp n=1", "tg n=2"], &["pp n=2", "tg n=3"]).contains("`--ignore-param n`"));
    assert!(advice(&["pp n=1"], &["pp a=1 n=2"]).contains("--ignore-param a --ignore-param n"));
    assert_eq!(advice(&["pp n=1"], &["tg n=2"]), "");
    assert_eq!(advice(&["pp n=1", "pp n=2"], &["pp n=3"]), "");
    assert_eq!(advice(&["pp n=1", "tg"], &["pp n=2", "tg"]), "");
}

#[test]
fn a_param_that_no_row_has_gets_a_warning() {
    let found = ignoring(&["m"], &["pp n=1"], &["pp n=1"]);
    assert_eq!(warnings(&found), ["no row has the param `m`; the params are n"]);
}

#[test]
fn two_commands_pair_across_settings_and_nothing_else() {
    let swept = as_two_commands(
        &["pp threads=1", "pp threads=2"],
        &["pp fa=1 threads=2", "pp fa=1 threads=1", "pp fa=1 threads=4"],
    );
    assert_eq!(judged(&swept), ["pp fa=default→1 threads=1", "pp fa=default→1 threads=2"]);
    let both = as_two_commands(&["pp fa=0 threads=1"], &["pp fa=1 threads=2"]);
    assert_eq!(judged(&both), ["pp fa=0→1 threads=1→2"]);

    let resized = as_two_commands(&["pp fa=0 tokens=1"], &["pp fa=1 tokens=2"]);
    assert_eq!(resized.decision, Decision::NothingJudged);
    assert!(warnings(&resized)[0].contains("`--ignore-param tokens`"));
    assert_eq!(ignoring(&[], &["pp fa=0"], &["pp fa=1"]).decision, Decision::NothingJudged);
}
