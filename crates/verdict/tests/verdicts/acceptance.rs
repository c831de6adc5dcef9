//! Accepting a slowdown never accepts a crash or a wrong answer.

use iron_envelope::{Benchmark, Failure};
use iron_verdict::Comparison;
use iron_verdict::Decision::{Fail, Pass, Undecided};

use crate::{accepting, named, times};

fn decode(time: f64, answer: Option<&str>) -> Vec<Benchmark> {
    let mut result = named("decode", times(&[time]));
    result.checks.extend(answer.map(|answer| ("answer".into(), answer.into())));
    vec![result]
}

#[test]
fn a_check_is_accepted_only_by_its_own_name() {
    let decided = |pattern, time, answer| {
        accepting(pattern, decode(1.0, Some("42")), decode(time, answer)).decision
    };
    for glob in ["decode", "decode*", "time", "*", "answ*"] {
        assert_eq!(decided(glob, 1.0, Some("41")), Fail, "{glob}");
        assert_eq!(decided(glob, 1.0, None), Undecided, "{glob}");
        assert_eq!(decided(glob, 2.0, None), Fail, "{glob}");
    }
    assert_eq!(decided("decode*", 2.0, Some("42")), Pass);
    assert_eq!(decided("answer", 1.0, Some("41")), Pass);
    assert_eq!(decided("answer", 1.0, None), Pass);
    assert_eq!(decided("answer", 2.0, Some("41")), Fail);
}

#[test]
fn an_accepted_benchmark_that_breaks_fails_its_report_and_the_merge_of_it() {
    let breakages: [fn(&mut Benchmark); 3] = [
        |result| result.fail(Failure::Exit, "it exited with status 1"),
        |result| result.correct = Some(false),
        |result| result.metrics[0] = times(&[f64::NAN]),
    ];
    for break_it in breakages {
        let mut new = decode(1.0, None);
        break_it(&mut new[0]);
        let report = accepting("*", decode(1.0, None), new);
        let read = serde_json::from_str(&serde_json::to_string(&report).unwrap()).unwrap();
        let merged = Comparison::merge(vec![read]).unwrap();
        assert_eq!((report.decision, merged.decision), (Fail, Fail));
    }
}
