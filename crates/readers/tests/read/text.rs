//! A figure that turns into text fails, whatever the format.

use iron_verdict::{Decision, Options, compare};

use crate::parse;

#[test]
fn a_figure_that_turns_into_text_fails() {
    for template in [
        r#"{"ttft_p99_ms": "FIGURE", "ok_rate": 1, "host": "secret-host"}"#,
        r#"[{"name": "a", "unit": "ms", "value": 5}, {"name": "b", "unit": "ms", "value": "FIGURE"}]"#,
        "name,value,unit\na,5,ms\nb,FIGURE,ms\n",
        "BenchmarkA 1 5 ns/op\nBenchmarkB 1 FIGURE ns/op\n",
        "BenchmarkA-8 \t 1\t 5 ns/op\nBenchmarkB-8 \t 1\t FIGURE ns/op\nPASS\n",
        "BenchmarkA 1 5 ns/op\nBenchmarkB 1 5 ns/op FIGURE B/op\n",
        "BenchmarkB 1 5 ns/op\nBenchmarkB 1 FIGURE ns/op\nBenchmarkB 1 5 ns/op\n",
        "test a ... bench: 5 ns/iter (+/- 0)\ntest b ... bench: FIGURE ns/iter (+/- 0)\n",
    ] {
        let baseline = parse(template.replace("FIGURE", "5"));
        let decision = |figure| {
            let candidate = parse(template.replace("FIGURE", figure));
            assert!(!format!("{candidate:?}").contains("secret"));
            compare(&baseline, &candidate, &Options::default()).decision
        };
        assert_eq!(decision("5"), Decision::Pass, "{template}");
        for text in ["error", "secret timed out", "n/a"] {
            assert_eq!(decision(text), Decision::Fail, "{text} in {template}");
        }
    }
}
