//! What every form of report says, and leaves out, about live pairs.

use iron_envelope::{Benchmark, Clock, Failure, Method, Mode, Pairing};
use iron_render::{Format, View};
use iron_verdict::Options;

use crate::fixtures::{compare, moved, render, snapshot, steady, timed};

pub(crate) const FOR_PEOPLE: [Format; 3] = [Format::Table, Format::Markdown, Format::Html];

/// Twenty pairs whose ratios lie closely around `ratio`.
pub(crate) fn pairs(name: &str, ratio: f64, clock: Clock, mode: Mode) -> (Benchmark, Benchmark) {
    let (mut pairing, mut method) = (Pairing::default(), Method::default());
    (method.clock, method.mode) = (clock, mode);
    (pairing.order, pairing.method) = ("AB".repeat(10), Some(method));
    let runs = Vec::from_iter((-10..10).map(|step| ratio + 0.001 * f64::from(step)));
    let mut sides = [timed(name, &[1.0; 20]), timed(name, &runs)];
    sides.iter_mut().for_each(|side| side.pairing = Some(pairing.clone().into()));
    sides.into()
}

#[test]
fn a_row_that_is_no_slower_is_shown_and_tallied_as_such() {
    let comparison = compare([pairs("a", 0.981, Clock::Wall, Mode::Turns)]);
    for report in FOR_PEOPLE.map(|form| render(&comparison, form)) {
        assert!(report.contains(": 1 no slower") && !report.contains("inconclusive"), "{report}");
    }
}

#[test]
fn the_clock_and_mode_are_said_once_or_else_on_each_row() {
    let together = |name| pairs(name, 1.0, Clock::Cpu, Mode::Together);
    let alike = compare([together("a"), together("b")]);
    let mixed = compare([together("a"), pairs("b", 1.0, Clock::Wall, Mode::Turns)]);
    for form in FOR_PEOPLE {
        assert_eq!(render(&alike, form).matches("together").count(), 1);
        let report = render(&mixed, form);
        assert!(report.contains("20 pairs, CPU, together"), "{report}");
        assert!(report.contains("20 pairs, wall, in turns"), "{report}");
    }
}

#[test]
fn figures_that_restate_one_measurement_are_tallied_as_the_rows_that_they_are() {
    let clocks = |mut result: Benchmark| {
        let time = result.metrics.remove(0);
        for name in ["wall_time", "cpu_time"] {
            result.metrics.push(time.clone());
            result.metrics.last_mut().unwrap().name = name.into();
        }
        result
    };
    let (old, new) = moved("a", 150.0);
    let comparison = compare([(clocks(old), clocks(new))]);
    assert_eq!(comparison.metrics.len(), 2);
    assert!(FOR_PEOPLE.iter().all(|&form| {
        render(&comparison, form)
            .contains("Fail: 2 regressions. At worst, a is 50% slower in wall_time")
    }));
}

#[test]
fn a_failed_programs_output_is_in_no_report() {
    let mut broken = Benchmark::new("a");
    broken.fail(Failure::Exit, "it exited with status 3");
    broken.failure_output = Some("token=hunter2".into());
    let findings = iron_analysis::findings(&snapshot([broken.clone()]), &Options::default());
    let comparison = compare([(steady("a", 1.0), broken)]);
    for form in FOR_PEOPLE.into_iter().chain([Format::Json]) {
        for report in
            [render(&comparison, form), iron_render::findings(&findings, &View::new(form))]
        {
            assert!(report.contains("status 3") && !report.contains("hunter2"), "{report}");
        }
    }
}
