//! A change of machine or context is marked, and no commit is blamed for it.

use iron_envelope::Envelope;
use iron_history::ChangeKind::{Drift, Step};

use crate::{history, outline, snapshot, time};

fn on(device: &str, value: f64) -> Envelope {
    let mut snapshot = snapshot(time(value));
    snapshot.device = Some(device.into());
    snapshot
}

fn with_fact(fact: impl ToString, value: f64) -> Envelope {
    let mut snapshot = snapshot(time(value));
    snapshot.context.insert("fact".into(), fact.to_string());
    snapshot
}

#[test]
fn a_new_machine_is_marked_and_a_later_step_is_still_found() {
    let point = |at| match at {
        ..10 => on("old", 100.0),
        10..20 => on("new", 150.0),
        _ => on("new", 180.0),
    };
    let series = &history((0..30).map(point)).series[0];
    assert_eq!(outline(series), [(Step, 20, 20)]);
    let [mark] = &series.context_changes[..] else { panic!("{series:?}") };
    assert_eq!((mark.at, mark.delta_rel, &*mark.differences[0].key), (10, Some(0.5), "device"));
}

#[test]
fn machines_that_take_turns_keep_their_own_levels() {
    let point = |at| if at / 3 % 2 == 0 { on("a", 100.0) } else { on("b", 150.0) };
    assert_eq!(outline(&history((0..60).map(point)).series[0]), []);
}

#[test]
fn another_command_is_another_context() {
    let point = |at: usize| {
        let mut snapshot = snapshot(time([100.0, 200.0][at / 10]));
        snapshot.results[0].workload = Some(["a", "b"][at / 10].into());
        snapshot
    };
    let series = &history((0..20).map(point)).series[0];
    assert_eq!(outline(series), []);
    assert_eq!(series.context_changes[0].differences[0].key, "workload");
}

#[test]
fn harmless_updates_do_not_hide_a_drift() {
    let point = |at: i32| with_fact(at / 3, 100.0 * 1.003f64.powi(at));
    assert_eq!(outline(&history((0..60).map(point)).series[0]), [(Drift, 59, 19)]);
}

#[test]
fn a_build_number_or_a_newly_stated_fact_is_no_change_of_context() {
    let level = |at| if at < 10 { 100.0 } else { 130.0 };
    let numbered = history((0..20).map(|at| with_fact(at, level(at))));
    assert!(numbered.caveats[0].message.starts_with("fact is new in most snapshots"));
    let stated = |at| if at < 10 { snapshot(time(level(at))) } else { with_fact("x", level(at)) };
    for found in [numbered, history((0..20).map(stated))] {
        assert_eq!(outline(&found.series[0]), [(Step, 10, 30)]);
    }
}
