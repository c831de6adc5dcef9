use serde_json::json;

use crate::browser::Browser;
use crate::sandbox::{Run, Sandbox};

fn runs() -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, throughput, latency) in [
        ("close", 890.0, 81.0),
        ("fast", 900.0, 80.0),
        ("prompt", 500.0, 20.0),
        ("slow", 400.0, 90.0),
    ] {
        let metrics =
            json!({ "throughput_tok_per_s": throughput, "ttft_p99_ms": latency, "widgets": 1 });
        sandbox.write(format!("runs/{name}.json"), metrics.to_string());
    }
    sandbox.write("runs/untimed.json", r#"{"throughput_tok_per_s": 999}"#);
    sandbox
}

fn frontier(run: Run) -> String {
    let report = run.exits(0).json();
    let runs = report["runs"].as_array().unwrap().iter().filter(|run| run["frontier"] == true);
    let paths: Vec<_> = runs.map(|run| run["path"].as_str().unwrap()).collect();
    paths.join(" ").replace("runs/", "").replace(".json", "")
}

#[test]
fn marks_the_frontier_over_the_default_or_the_chosen_metrics() {
    let sandbox = runs();
    for (flags, expected) in [
        (&[][..], "close fast prompt"),
        (&["--tolerance", "1%"], "fast prompt"),
        (&["--metrics", "throughput_tok_per_s"], "untimed"),
        (&["--metrics", "ttft_p99_ms,widgets", "--lower-is-better", "widgets"], "prompt"),
    ] {
        let args = [&["compare", "runs", "--report", "json"], flags].concat();
        assert_eq!(frontier(sandbox.iron(&args)), expected, "{flags:?}");
    }
    sandbox
        .iron(&["compare", "runs"])
        .reports("Not ranked")
        .reports("untimed.json 999 — lacks ttft_p99_ms");
}

#[test]
fn a_metric_that_cannot_be_used_names_the_next_step() {
    let sandbox = runs();
    sandbox
        .iron(&["compare", "runs", "--metrics", "ttft"])
        .exits(2)
        .says("they have throughput_tok_per_s");
    sandbox.iron(&["compare", "runs", "--metrics", "widgets"]).exits(2).says("--higher-is-better");
    sandbox.iron(&["compare", "runs", "absent.json"]).exits(2).says("absent.json");
}

#[test]
fn one_file_of_several_benchmarks_compares_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("one.csv", "name,value,unit\na,1,s\nb,2,s\n");
    sandbox.iron(&["compare", "one.csv"]).reports("Nothing was compared").reports("--within");
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn the_plots_labels_do_not_overlap_in_a_browser() {
    let sandbox = runs();
    sandbox
        .write("plot.html", sandbox.iron(&["compare", "runs", "--report", "html"]).exits(0).stdout);
    let browser = Browser::open(&sandbox.path("plot.html"));
    assert_eq!(browser.texts("svg .frontier text"), ["#3 prompt", "#2 close", "#1 fast"]);
    let overlaps =
        "const boxes = [...document.querySelectorAll(arguments[0])].map((e) => e.getBBox());
        const meet = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width
            && Math.abs(a.y - b.y) < a.height - 1;
        return boxes.filter((a) => boxes.some((b) => a !== b && meet(a, b))).length";
    assert_eq!(browser.run(overlaps, "svg g text"), 0);
    browser.become_phone();
    browser.assert_within_screen("td");
    browser.assert_no_errors();
}

#[test]
fn runs_within_their_own_spread_cannot_be_told_apart() {
    let sandbox = Sandbox::new();
    sandbox.write_runs("a.json", &[("chat", &[1.0, 1.33, 1.15])]);
    sandbox.write_runs("b.json", &[("chat", &[1.1, 1.45, 1.3])]);
    sandbox.write_runs("c.json", &[("chat", &[3.0, 3.3, 3.1])]);
    let compare = |form| sandbox.iron(&["compare", "a.json", "b.json", "c.json", "--report", form]);
    assert_eq!(frontier(compare("json")), "a b");
    assert_eq!(compare("json").json()["runs"][0]["tied_with"], json!([1]));
    let run = compare("table").reports("2 cannot be told apart").reports("tied with #2");
    run.reports("beaten by #1 in time; 1 other too").reports("more runs of each");
}
