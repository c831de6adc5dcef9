//! The HTML report of a comparison, in a real browser.

use serde_json::json;

use crate::browser::Browser;
use crate::sandbox::Sandbox;

const NAMES: &str = "#rows summary code";

/// Opens the report of benchmarks that each went from 100 s to their own value.
fn report(sandbox: &Sandbox, results: &[(&str, f64)]) -> Browser {
    let runs = |centre: f64| [0.1, -0.2, 0.0, 0.2, -0.1].map(|offset| centre + offset);
    let new = Vec::from_iter(results.iter().map(|&(name, centre)| (name, runs(centre))));
    let old = runs(100.0);
    sandbox.write_runs("a.json", &Vec::from_iter(new.iter().map(|row| (row.0, &old[..]))));
    sandbox.write_runs("b.json", &Vec::from_iter(new.iter().map(|row| (row.0, &row.1[..]))));
    let run = sandbox.iron(&["diff", "a.json", "b.json", "--report", "html"]).exits(0);
    sandbox.write("report.html", run.stdout);
    Browser::open(&sandbox.path("report.html"))
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn the_page_sorts_filters_and_opens_by_keyboard() {
    let markup = "<img src=x onerror=alert(1)>";
    let results = [("parse 10", 150.0), ("parse 9", 120.0), ("Encode", 40.0), (markup, 100.0)];
    let sandbox = Sandbox::new();
    let browser = report(&sandbox, &[&results[..], &[("sort", 105.0)]].concat());
    assert_eq!(browser.texts(NAMES), ["parse 10", "parse 9", "sort", markup, "Encode"]);
    for (order, expected) in [
        ("gain", ["Encode", markup, "sort", "parse 9", "parse 10"]),
        ("change", ["Encode", "parse 10", "parse 9", "sort", markup]),
        ("loss", ["parse 10", "parse 9", "sort", markup, "Encode"]),
        ("name", [markup, "Encode", "parse 9", "parse 10", "sort"]),
    ] {
        browser.click(&format!("#sort [value={order}]"));
        assert_eq!(browser.texts(NAMES), expected, "{order}");
    }

    browser.click("#verdict [value=regression]");
    assert_eq!(browser.texts(NAMES), ["parse 9", "parse 10"]);
    browser.fill("#search", "10 PARSE");
    assert_eq!(browser.texts(NAMES), ["parse 10"]);
    assert_eq!(browser.texts("#count"), ["1 of 5"]);

    // Past the two lists and the two buttons is the first row on show.
    const TAB: &str = "\u{e004}";
    const ENTER: &str = "\u{e007}";
    assert!(browser.texts(".runs").is_empty());
    browser.fill("#search", &format!("parse 10{}{ENTER}", TAB.repeat(5)));
    assert_eq!(browser.texts("[open] > summary code"), ["parse 10"]);
    assert_eq!(browser.texts(".runs").len(), 1);
    browser.click("#close");
    assert!(browser.texts(".runs").is_empty());
    browser.assert_no_errors();
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn any_of_five_thousand_rows_can_be_found() {
    let names = Vec::from_iter((0..5_000).map(|at| format!("case-{at}")));
    let results = Vec::from_iter(names.iter().zip(50..).map(|(name, to)| (&**name, f64::from(to))));
    let sandbox = Sandbox::new();
    let browser = report(&sandbox, &results);
    browser.click("#sort [value=gain]");
    let first = browser.run("return document.querySelector(arguments[0]).textContent", NAMES);
    assert_eq!(first, json!("case-0"));
    browser.fill("#search", "case-4321");
    browser.click("#open");
    assert_eq!(browser.texts("[open] > summary code"), ["case-4321"]);
    assert_eq!(browser.texts("#count"), ["1 of 5,000"]);
    browser.assert_no_errors();
}
