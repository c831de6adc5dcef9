use iron_envelope::{Better, Envelope, Kind, Metric, Pairing};
use iron_verdict::{Comparison, Options, Verdict, compare};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::named;

type Runs = Vec<Vec<f64>>;

#[derive(Debug, Clone, Copy)]
struct Setting {
    better: Better,
    kind: Kind,
    is_paired: bool,
}

fn setting() -> impl Strategy<Value = Setting> {
    any::<[bool; 3]>().prop_map(|[is_lower, is_count, is_paired]| Setting {
        better: if is_lower { Better::Lower } else { Better::Higher },
        kind: if is_count { Kind::Count } else { Kind::Measure },
        is_paired,
    })
}

/// Two sides of equal shape, from steady to very noisy, and up to a third apart.
fn sides() -> impl Strategy<Value = [Runs; 2]> {
    let spread = prop::sample::select(vec![0.0, 0.003, 0.03, 0.3]);
    (1..25_usize, 1..14_usize, spread, 0.75..1.33_f64).prop_flat_map(
        |(runs, samples, spread, shift)| {
            let side = move |centre: f64| {
                let value = (-1.0..1.0_f64).prop_map(move |noise| centre * (1.0 + spread * noise));
                prop::collection::vec(prop::collection::vec(value, samples), runs)
            };
            [side(100.0), side(100.0 * shift)]
        },
    )
}

fn wild() -> impl Strategy<Value = Runs> {
    let value =
        prop_oneof![Just(0.0), -5.0..5.0_f64, prop::num::f64::NORMAL, prop::num::f64::SUBNORMAL];
    prop::collection::vec(prop::collection::vec(value, 1..12), 1..16)
}

fn snapshot(runs: &Runs, factor: f64, unit: &str, setting: Setting) -> Envelope {
    let scaled = runs.iter().map(|run| run.iter().map(|value| value * factor).collect()).collect();
    let metric = Metric::from_runs("m", scaled).with_unit(unit).with_kind(setting.kind);
    let mut result = named("b", metric.with_better(setting.better));
    let mut pairing = Pairing::default();
    pairing.order = "AB".chars().cycle().take(runs.len()).collect();
    result.pairing = setting.is_paired.then(|| pairing.into());
    Envelope::new(vec![result])
}

fn verdict(old: &Envelope, new: &Envelope) -> Verdict {
    compare(old, new, &Options::default()).metrics[0].verdict
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_file_against_itself_has_no_change(runs in wild(), setting in setting()) {
        let file = snapshot(&runs, 1.0, "ns", setting);
        prop_assert!(matches!(verdict(&file, &file), Verdict::NoChange | Verdict::Inconclusive));
    }

    /// `inconclusive` claims nothing, so it is neither better nor worse than another verdict; but
    /// a regression must stay one.
    #[test]
    fn a_worse_candidate_never_gets_a_better_verdict([old, new] in sides(), setting in setting(), loss in 1.0..1.3_f64) {
        let factor = if setting.better == Better::Lower { loss } else { 1.0 / loss };
        let old = snapshot(&old, 1.0, "ns", setting);
        let [before, after] = [1.0, factor].map(|factor| verdict(&old, &snapshot(&new, factor, "ns", setting)));
        prop_assert!(before != Verdict::Regression || after == before, "{before} became {after}");
        prop_assert!(after != Verdict::Improvement || after == before, "{before} became {after}");
    }

    #[test]
    fn a_change_of_unit_changes_no_verdict([old, new] in sides(), setting in setting()) {
        let plain = verdict(&snapshot(&old, 1.0, "µs", setting), &snapshot(&new, 1.0, "µs", setting));
        prop_assert_eq!(verdict(&snapshot(&old, 1e3, "ns", setting), &snapshot(&new, 1e-6, "s", setting)), plain);
    }

    #[test]
    fn every_figure_is_finite_so_the_report_reads_back(old in wild(), new in wild(), setting in setting()) {
        let [old, new] = [old, new].map(|runs| snapshot(&runs, 1.0, "ns", setting));
        let mut report = compare(&old, &new, &Options::default());
        report.metrics[0].positions = [None; 2];
        let read: Comparison = serde_json::from_str(&serde_json::to_string(&report).unwrap()).unwrap();
        prop_assert_eq!(read, report);
    }
}
