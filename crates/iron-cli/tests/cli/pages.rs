//! Every kind of page, in a real browser: wide and narrow, light and dark, by keyboard and by touch.

use serde_json::json;

use crate::browser::Browser;
use crate::sandbox::{Sandbox, eventually};

const TAB: char = '\u{e004}';
const ENTER: char = '\u{e007}';
const ESCAPE: char = '\u{e00c}';
const LEFT: char = '\u{e012}';
const UP: char = '\u{e013}';

/// Gives the text on show whose contrast with its background is under the 4.5 that WCAG asks for.
const FAINT_TEXT: &str = r"
    const channels = (colour) => colour.match(/[\d.]+/g).map(Number);
    const linear = (c) => ((c /= 255) <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
    const light = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
    const behind = (element) => {
        const own = channels(getComputedStyle(element).backgroundColor);
        return own[3] === 0 ? behind(element.parentElement) : own;
    };
    return [...document.querySelectorAll('main *')]
        .filter((e) => e.checkVisibility() && [...e.childNodes].some((n) => n.nodeType === 3 && n.data.trim()))
        .filter((e) => {
            const style = getComputedStyle(e);
            const ratio = light(channels(e instanceof SVGElement ? style.fill : style.color)) / light(behind(e));
            return Math.max(ratio, 1 / ratio) < 4.5;
        })
        .map((e) => e.textContent)";

fn open(sandbox: &Sandbox, args: &[&str]) -> Browser {
    sandbox.write("page.html", sandbox.iron(&[args, &["--report=html"]].concat()).exits(0).stdout);
    Browser::open(&sandbox.path("page.html"))
}

#[track_caller]
fn assert_readable(browser: &Browser) {
    for scheme in ["light", "dark"] {
        browser.prefer(scheme);
        for resize in [Browser::become_phone, Browser::become_desktop] {
            resize(browser);
            browser.assert_within_screen("html");
            assert_eq!(browser.run(FAINT_TEXT, ""), json!([]), "{scheme}");
        }
    }
    browser.assert_no_errors();
}

fn write_sides(sandbox: &Sandbox, centres: &[f64]) {
    let names = Vec::from_iter((0..centres.len()).map(|at| format!("case-{at}")));
    for (file, is_old) in [("a.json", true), ("b.json", false)] {
        let runs =
            |centre| [0.1, -0.2, 0.0, 0.2].map(|step| step + if is_old { 100.0 } else { centre });
        let runs = Vec::from_iter(centres.iter().copied().map(runs));
        sandbox.write_runs(
            file,
            &Vec::from_iter(names.iter().zip(&runs).map(|(n, r)| (&**n, &r[..]))),
        );
    }
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn the_pages_of_results_are_readable() {
    let sandbox = Sandbox::new();
    write_sides(&sandbox, &[150.0, 105.0, 100.0, 60.0]);
    for args in
        [&["diff", "a.json", "b.json"][..], &["show", "a.json"], &["compare", "a.json", "b.json"]]
    {
        assert_readable(&open(&sandbox, args));
    }
    sandbox
        .iron(&["catalog", "add", "a.json", "--operator=lab-1", "--runtime=vllm 0.6.4"])
        .exits(0);
    sandbox.iron(&["catalog", "site", "-o", "site"]).exits(0);
    assert_readable(&Browser::open(&sandbox.path("site/index.html")));
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn printing_keeps_every_row() {
    let sandbox = Sandbox::new();
    write_sides(&sandbox, &[150.0; 230]);
    let browser = open(&sandbox, &["diff", "a.json", "b.json"]);
    let is_paged = || browser.texts("#count") == ["230 of 230; 200 are shown"];
    eventually("the rows are unpacked", is_paged);
    let count = "addEventListener('beforeprint', () => (window.printed = document.querySelectorAll(arguments[0]).length))";
    browser.run(count, "#rows > :not([hidden])");
    browser.print();
    assert_eq!(browser.run("return window.printed", ""), 230);
    eventually("the screen is as it was", is_paged);
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn a_history_fits_a_phone_and_names_its_points_by_keyboard_and_touch() {
    let run = |day: u32| {
        let commit = json!({ "id": format!("{day:x}").repeat(40), "timestamp": format!("2026-03-0{day}T12:00:00Z") });
        let value = if day < 5 { 100 } else { 130 } + day % 2;
        json!({ "commit": commit, "benches": [{ "name": "long_name".repeat(9), "value": value, "unit": "ns" }] })
    };
    let sandbox = Sandbox::new();
    sandbox.write(
        "data.js",
        json!({ "entries": { "suite": Vec::from_iter((1..=9).map(run)) } }).to_string(),
    );
    let browser = open(&sandbox, &["history", "data.js"]);
    assert_readable(&browser);
    browser.type_keys(&[TAB, LEFT]);
    assert_eq!(browser.texts("output"), ["888888888 on 2026-03-08: 130 ns"]);
    browser.become_phone();
    browser.assert_within_screen("pre");
    browser.tap("figure > svg");
    eventually("the touch is seen", || {
        browser.texts("output") == ["555555555 on 2026-03-05: 131 ns"]
    });
}

#[test]
#[ignore = "needs Chromium, chromedriver and Python"]
fn a_flame_graph_zooms_by_keyboard_and_touch() {
    let source = "def spin(count):\n    for _ in range(count):\n        pass\n\
                  def wide():\n    spin(900000)\ndef narrow():\n    for _ in range(300000):\n        pass\nwide()\nnarrow()\n";
    let config = "[[bench]]\nname = 'spin'\ncommand = 'python3 spin.py'\n";
    let sandbox = Sandbox::repository(&[("iron.toml", config), ("spin.py", source)]);
    let browser = open(&sandbox, &["explain", "--runs=3"]);
    assert_readable(&browser);
    let shows_narrow =
        || browser.texts(".flame button").iter().any(|name| name.ends_with("spin.narrow"));
    // Up leads to the widest callee, and so at last to `spin`.
    browser.type_keys(&[&[TAB, TAB][..], &[UP; 12], &[ENTER]].concat());
    assert!(browser.texts("output")[0].starts_with("spin.spin\nits own: ") && !shows_narrow());
    assert_eq!(browser.run("return document.activeElement.style.width", ""), "100%");
    browser.type_keys(&[ESCAPE]);
    assert!(shows_narrow());
    browser.become_phone();
    browser.tap("[title^='spin.wide']");
    eventually("the touch zooms in", || !shows_narrow());
    browser.assert_no_errors();
}
