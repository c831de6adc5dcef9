use iron_envelope::{Benchmark, CaveatKind, Envelope, Kind, Metric, Reference, Summary};
use iron_verdict::Verdict::{
    Failed, Improvement, Inconclusive, New, NoChange, Regression, Unknown,
};
use iron_verdict::{Basis, Direction, Gate, Options, Row, compare};

use crate::{named, row, rows, times};

fn has(row: &Row, kind: CaveatKind) -> bool {
    row.caveats.iter().any(|caveat| caveat.kind == kind)
}

#[test]
fn single_values_change_only_outside_the_tolerance() {
    for (new, verdict) in
        [(102.0, NoChange), (102.01, Regression), (98.0, NoChange), (97.99, Improvement)]
    {
        let row = row(times(&[100.0]), times(&[new]));
        assert_eq!((row.verdict, row.basis), (verdict, Some(Basis::Point)), "{new}");
        assert!(has(&row, CaveatKind::SingleSample));
    }
}

#[test]
fn the_policy_goes_by_name_then_by_a_declared_unit() {
    let direction = |benchmark, metric: Metric| {
        rows(vec![named(benchmark, metric.clone())], vec![named(benchmark, metric)])[0].direction
    };
    let by_name = |name| direction("b", Metric::from_value(name, 1.0));
    for name in
        ["ttft_p99_ms", "tpot_p50_ms", "total_p50_ms", "power_peak_w", "wer_mean", "timeout_rate"]
    {
        assert_eq!(by_name(name), Direction::Lower, "{name}");
    }
    for name in ["throughput_tok_per_s", "ok_rate", "goodput_at_slo", "ndcg_at_10", "pass_at_1"] {
        assert_eq!(by_name(name), Direction::Higher, "{name}");
    }
    for name in ["load_ms", "widgets", "accuracy_std", "value"] {
        assert_eq!(by_name(name), Direction::Unknown, "{name}");
    }
    assert_eq!(direction("b", Metric::from_value("load", 1.0).with_unit("ms")), Direction::Lower);
    assert_eq!(direction("accuracy", Metric::from_value("value", 1.0)), Direction::Higher);
}

#[test]
fn units_are_converted_or_there_is_no_verdict() {
    let converted = row(times(&[999.0]).with_unit("ns"), times(&[1.001]).with_unit("µs"));
    assert!((converted.delta_rel.unwrap() - 0.002).abs() < 1e-5);
    assert_eq!(converted.verdict, NoChange);
    let refused = row(times(&[1.0]).with_unit("ns"), times(&[9.0]).with_unit("B"));
    assert_eq!((refused.verdict, refused.delta_rel), (Unknown, None));
}

#[test]
fn three_noisy_runs_cannot_show_ten_per_cent_and_say_what_would() {
    let runs = [14.78, 14.67, 20.14];
    let row = row(times(&runs), times(&runs.map(|run| run * 1.1)));
    assert_eq!((row.verdict, row.basis), (Inconclusive, Some(Basis::Runs)));
    assert!(row.detectable.unwrap() > 0.1 && row.runs_needed.unwrap() > 3);
    let shares = row.probabilities.unwrap();
    assert!((shares.better + shares.equivalent + shares.worse - 1.0).abs() < 1e-9);
}

#[test]
fn many_samples_of_one_process_count_once_beside_other_processes() {
    let processes = |centres: [f64; 3]| {
        let samples = |centre: f64| (0..1000).map(|i| centre + f64::from(i) * 1e-6).collect();
        Metric::from_runs("ttft_ms", centres.map(samples).into())
    };
    let row = row(processes([100.0, 115.0, 90.0]), processes([112.0, 100.0, 120.0]));
    assert_eq!((row.verdict, row.run_counts), (Inconclusive, [3, 3]));
}

#[test]
fn one_value_is_judged_by_the_spread_that_the_other_side_shows() {
    let against = |runs: &[f64]| row(times(runs), times(&[120.0]));
    assert_eq!(against(&[100.0, 100.5, 99.5, 100.2, 99.8]).verdict, Regression);
    let noisy = against(&[100.0, 125.0, 80.0, 118.0, 90.0]);
    assert!(noisy.verdict == Inconclusive && has(&noisy, CaveatKind::FewRuns));
}

#[test]
fn one_more_run_in_the_slower_of_two_modes_is_no_regression() {
    let row = row(
        times(&[100.0, 100.0, 100.0, 115.0, 115.0]),
        times(&[100.0, 100.0, 115.0, 115.0, 115.0]),
    );
    assert_eq!(row.verdict, Inconclusive);
    assert!(row.interval.unwrap()[0] < 0.0);
}

#[test]
fn a_summary_is_evidence_too() {
    let summary = |centre, deviation| {
        Metric::from_summary("ttft_ms", Summary::new(centre, deviation, Some(5)))
    };
    assert_eq!(row(summary(100.0, 1.0), summary(120.0, 1.0)).verdict, Regression);
    assert_eq!(row(summary(100.0, 30.0), summary(120.0, 30.0)).verdict, Inconclusive);
}

#[test]
fn a_measured_floor_replaces_the_assumed_one() {
    let with_floor = |floor| {
        let mut old = times(&[100.0, 100.1, 99.9]);
        old.noise = floor;
        row(old, times(&[104.0, 104.1, 103.9]))
    };
    let outcome = |row: Row| (row.verdict, row.band.unwrap());
    assert_eq!(outcome(with_floor(None)), (Inconclusive, 0.05));
    assert_eq!(outcome(with_floor(Some(0.005))), (Regression, 0.02));
    assert_eq!(with_floor(Some(0.3)).band, Some(0.3));
}

#[test]
fn a_larger_suite_needs_stronger_evidence() {
    let verdict = |others: usize| {
        let suite = |runs: &[f64]| {
            let steady = (0..others).map(|i| named(&i.to_string(), times(&[1.0, 1.001, 1.002])));
            steady.chain([named("b", times(runs))]).collect()
        };
        rows(suite(&[100.0, 104.0, 96.0]), suite(&[115.0, 119.6, 110.4]))[0].verdict
    };
    assert_eq!([verdict(0), verdict(500)], [Regression, Inconclusive]);
}

#[test]
fn a_count_has_no_floor_unless_it_varies() {
    let count = |runs: &[f64]| times(runs).with_kind(Kind::Count);
    let exact = row(count(&[100.0, 100.0]), count(&[103.0]));
    assert_eq!(
        (exact.verdict, exact.basis, exact.caveats.len()),
        (Regression, Some(Basis::Count), 0)
    );
    let varying = row(count(&[100.0, 102.0]), count(&[103.0, 104.0]));
    assert!(varying.verdict == Inconclusive && has(&varying, CaveatKind::VaryingCount));
}

#[test]
fn nothing_below_the_resolution_is_a_change() {
    let memory = |bytes| {
        let mut metric = times(&[bytes]);
        metric.resolution = Some(1000.0);
        metric
    };
    assert_eq!(
        [2000.0, 2001.0].map(|new| row(memory(1000.0), memory(new)).verdict),
        [NoChange, Regression]
    );
}

#[test]
fn a_value_that_is_not_finite_fails_and_a_recovery_is_new() {
    assert_eq!(row(times(&[1.0]), times(&[0.5, f64::NAN])).verdict, Failed);
    assert_eq!(row(times(&[f64::INFINITY]), times(&[1.0])).verdict, New);
}

fn gate(old: [(&str, f64); 2], new: [f64; 2]) -> (Gate, Vec<Row>) {
    let snapshot = |values: [f64; 2]| {
        let metric = |(&(name, _), value): (&(&str, f64), f64)| {
            Metric::from_value(name, value).with_unit("s")
        };
        let mut result = Benchmark::new("b");
        result.metrics = old.iter().zip(values).map(metric).collect();
        Envelope::new(vec![result])
    };
    let comparison =
        compare(&snapshot(old.map(|(_, value)| value)), &snapshot(new), &Options::default());
    (comparison.gate, comparison.metrics)
}

#[test]
fn more_cpu_time_gates_unless_wall_time_improved() {
    let old = [("wall_time", 1.0), ("cpu_time", 1.0)];
    assert_eq!([gate(old, [0.5, 1.5]).0, gate(old, [1.0, 1.5]).0], [Gate::Pass, Gate::Fail]);
}

#[test]
fn lower_latency_is_no_gain_where_requests_were_lost() {
    let (_, rows) = gate([("ok_rate", 1.0), ("ttft_ms", 100.0)], [0.5, 50.0]);
    assert_eq!([rows[0].verdict, rows[1].verdict], [Regression, Inconclusive]);
}

fn with_reference(name: &str, own: f64, reference: f64) -> Benchmark {
    let mut metric = Metric::from_value("throughput", own).with_unit("GB/s");
    metric.reference = Some(Reference::new(vec![vec![reference]]));
    named(name, metric)
}

#[test]
fn a_reference_never_widens_the_floor_of_other_rows() {
    let suite = |own, drift: f64| {
        let result = |i: usize| with_reference(&i.to_string(), own, 100.0 + drift * (i % 2) as f64);
        (0..40).map(result).collect()
    };
    for drift in [-30.0, 30.0] {
        let rows = rows(suite(100.0, 0.0), suite(92.0, drift));
        let losses = rows.iter().filter(|row| row.verdict == Regression).count();
        assert_eq!(losses, if drift < 0.0 { 20 } else { 40 });
    }
}

#[test]
fn a_reference_whose_command_changed_excuses_nothing() {
    let side = |speed, command: &str| {
        let mut result = with_reference("b", speed, speed);
        result.metrics[0].reference.as_mut().unwrap().workload = Some(command.into());
        vec![result]
    };
    assert_eq!(rows(side(100.0, "old"), side(50.0, "old"))[0].verdict, Inconclusive);
    assert_eq!(rows(side(100.0, "old"), side(50.0, "new"))[0].verdict, Regression);
}
