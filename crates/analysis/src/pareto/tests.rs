use iron_envelope::{Failure, Metric};

use iron_envelope::Values;

use super::*;

const METRICS: [&str; 4] =
    ["throughput_tok_per_s", "ttft_p99_ms", "joules_per_token", "cost_usd_per_million_tokens"];

fn files(runs: &[&[f64]]) -> Vec<(String, Envelope)> {
    let file = |(at, values): (usize, &&[f64])| {
        let mut result = Benchmark::new("chat");
        result.metrics.extend(METRICS.iter().zip(*values).map(|(&n, &v)| Metric::from_value(n, v)));
        (format!("{at}.json"), Envelope::new(vec![result]))
    };
    runs.iter().enumerate().map(file).collect()
}

fn ranked(files: &[(String, Envelope)]) -> Ranking {
    rank(files, &[], &[], &Options::default()).unwrap()
}

fn frontier(ranking: &Ranking) -> Vec<usize> {
    (0..ranking.runs.len()).filter(|&at| ranking.runs[at].frontier).collect()
}

#[test]
fn a_trade_off_keeps_both_and_names_who_beats_the_rest() {
    let ranking = ranked(&files(&[&[900.0, 80.0], &[500.0, 20.0], &[600.0, 90.0]]));
    assert_eq!((frontier(&ranking), &*ranking.runs[2].dominated_by), (vec![0, 1], &[0][..]));
}

#[test]
fn a_defeat_names_a_run_of_the_frontier_and_only_the_metrics_that_it_leads_in() {
    let ranking = ranked(&files(&[&[700.0, 80.0], &[900.0, 80.0], &[500.0, 80.5]]));
    let defeat = Defeat { by: 1, metrics: vec![METRICS[0].into()] };
    assert_eq!([&ranking.runs[1].beaten, &ranking.runs[2].beaten], [&None, &Some(defeat)]);
}

#[test]
fn a_difference_inside_the_threshold_neither_wins_nor_saves() {
    for (other, expected) in [
        ([102.0, 50.0], &[0, 1][..]),
        ([102.1, 50.0], &[1]),
        ([150.0, 51.0], &[1]),
        ([150.0, 51.1], &[0, 1]),
    ] {
        assert_eq!(frontier(&ranked(&files(&[&[100.0, 50.0], &other]))), expected, "{other:?}");
    }
    let mut noisy = files(&[&[100.0, 50.0], &[109.0, 50.0]]);
    noisy[0].1.results[0].metrics[0].noise = Some(0.1);
    assert_eq!(frontier(&ranked(&noisy)), [0, 1]);
}

#[test]
fn samples_get_the_assumed_floor() {
    for (speed, expected) in [(105.0, &[0, 1][..]), (115.0, &[1])] {
        let mut files = files(&[&[100.0], &[speed]]);
        files[0].1.results[0].metrics[0].values = Values::Runs(vec![vec![99.0, 100.0, 101.0]]);
        assert_eq!(frontier(&ranked(&files)), expected);
    }
}

#[test]
fn runs_that_beat_each_other_in_a_circle_share_the_frontier() {
    let circle: [&[f64]; 4] = [
        &[50.0, 200.0, 200.0],
        &[103.0, 101.5, 103.0],
        &[101.5, 103.0, 100.0],
        &[100.0, 100.0, 101.5],
    ];
    assert_eq!(frontier(&ranked(&files(&circle))), [1, 2, 3]);
    let outsider: &[f64] = &[200.0, 50.0, 50.0];
    assert_eq!(frontier(&ranked(&files(&[&circle[..], &[outsider]].concat()))), [4]);
}

#[test]
fn a_run_that_lacks_a_metric_or_failed_is_not_ranked() {
    let mut files =
        files(&[&[100.0, 50.0, 2.0], &[90.0, 60.0, 3.0], &[999.0, 1.0], &[999.0, 0.0, 0.0]]);
    files[3].1.results[0].fail(Failure::NoResult, "it answered nothing");
    let ranking = ranked(&files);
    assert_eq!(frontier(&ranking), [0]);
    assert_eq!(ranking.runs[2].missing, ["joules_per_token"]);
    assert!(!ranking.runs[2].ranked && !ranking.runs[3].ranked && ranking.runs[3].failed);
}

#[test]
fn a_default_metric_needs_half_the_runs() {
    let (with, without): (&[f64], &[f64]) = (&[1.0; 4], &[1.0; 3]);
    for (runs, count) in
        [(&[with, with, without, without][..], 4), (&[with, with, without, without, without], 3)]
    {
        let ranking = ranked(&files(runs));
        assert_eq!((ranking.metrics.len(), ranking.warnings.len()), (count, 4 - count));
    }
}

#[test]
fn chosen_metrics_need_a_value_and_a_direction() {
    let mut files = files(&[&[900.0, 80.0], &[500.0, 20.0]]);
    files.iter_mut().for_each(|f| f.1.results[0].metrics.push(Metric::from_value("widgets", 1.0)));
    let by = |name: &str, options: &Options| rank(&files, &[name.into()], &[], options);
    let mut options = Options::default();
    assert_eq!(frontier(&by(" TTFT_p99_ms", &options).unwrap()), [1]);
    assert!(matches!(by("ttft", &options), Err(Error::NoSuchMetric { .. })));
    assert!(matches!(by("widgets", &options), Err(Error::NoDirection(_))));
    options.higher_is_better.extend(["widgets"]);
    assert_eq!(frontier(&by("widgets", &options).unwrap()), [0, 1]);
}

#[test]
fn units_are_converted_or_the_run_is_listed_apart() {
    let file = |value, unit| {
        let time = Metric::from_value("wall_time", value).with_unit(unit);
        (String::new(), Envelope::new(vec![Benchmark::new("a").with_metric(time)]))
    };
    let ranking = ranked(&[file(2.0, "s"), file(900.0, "ms"), file(0.1, "widgets")]);
    assert_eq!((frontier(&ranking), ranking.runs[2].ranked), (vec![1], false));
}

#[test]
fn different_work_is_ranked_apart() {
    let file = |model: &str, speeds: [f64; 2]| {
        let result = |(test, speed)| {
            let metric = Metric::from_value("throughput", speed).with_unit("t/s");
            Benchmark::new(format!("{model} {test}")).with_metric(metric)
        };
        let mut file =
            Envelope::new(["pp512", "tg128"].into_iter().zip(speeds).map(result).collect());
        file.context.insert(context::ENGINE_NAME.into(), "llama.cpp".into());
        (model.to_owned(), file)
    };
    let ranking = ranked(&[file("m Q8_0", [900.0, 20.0]), file("m Q4_0", [800.0, 30.0])]);
    assert_eq!((frontier(&ranking), ranking.runs[3].group.as_deref()), (vec![0, 3], Some("tg128")));
}

#[test]
fn the_frontier_is_never_empty_and_owes_nothing_to_order() {
    let mut random = fastrand::Rng::with_seed(6);
    for _ in 0..200 {
        let runs: Vec<[f64; 4]> =
            (0..12).map(|_| [(); 4].map(|()| 100.0 + 4.0 * random.f64())).collect();
        let mut files = files(&Vec::from_iter(runs.iter().map(|run| &run[..])));
        let winners = |files: &[_]| -> std::collections::BTreeSet<_> {
            ranked(files).runs.into_iter().filter(|run| run.frontier).map(|run| run.path).collect()
        };
        let before = winners(&files);
        random.shuffle(&mut files);
        assert!(!before.is_empty() && before == winners(&files));
    }
}

#[test]
fn a_run_that_answered_less_does_not_beat_one_that_answered_more() {
    for (rates, expected) in [([1.0, 0.5], &[0, 1][..]), ([0.5, 0.5], &[1]), ([0.5, 1.0], &[1])] {
        let mut files = files(&[&[640.0, 120.0], &[640.0, 20.0]]);
        for ((_, file), rate) in files.iter_mut().zip(rates) {
            file.results[0].metrics.push(Metric::from_value("ok_rate", rate));
        }
        assert_eq!(frontier(&ranked(&files)), expected, "{rates:?}");
    }
}

#[test]
fn a_run_is_beaten_only_where_a_comparison_of_the_two_shows_a_regression() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut outcomes = [0, 0];
    for _ in 0..300 {
        let (spread, count) = (0.4 * random.f64(), random.usize(2..12));
        let mut files = files(&[&[0.0], &[0.0]]);
        for ((_, file), level) in files.iter_mut().zip([100.0, 100.0 + 60.0 * random.f64()]) {
            let run = |_| vec![level * (1.0 + spread * (random.f64() - 0.5))];
            file.results[0].metrics[0].values = Values::Runs((0..count).map(run).collect());
        }
        let row =
            iron_verdict::compare(&files[1].1, &files[0].1, &Options::default()).metrics.remove(0);
        let is_beaten = ranked(&files).runs[0].dominated_by == [1];
        assert_eq!(is_beaten, row.verdict == iron_verdict::Verdict::Regression, "{row:?}");
        outcomes[usize::from(is_beaten)] += 1;
    }
    assert!(outcomes.iter().all(|&count| count > 50), "{outcomes:?}");
}
