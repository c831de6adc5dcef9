//! `--report junit`, read back by an XML parser.

use roxmltree::{Document, Node};
use serde_json::json;

use crate::action::project;
use crate::sandbox::Sandbox;

/// Each test's name and, if it did not pass, the element that says so.
fn tests(xml: &str) -> Vec<(String, Option<String>)> {
    let document = Document::parse(xml).unwrap_or_else(|error| panic!("{error}:\n{xml}"));
    let test = |test: Node<'_, '_>| {
        let mark = test.first_element_child().filter(|child| !child.has_tag_name("system-out"));
        // Jenkins shows the attribute, and GitLab only the text.
        mark.inspect(|mark| {
            assert!(mark.text().unwrap().starts_with(mark.attribute("message").unwrap()), "{xml}");
        });
        assert!(!test.attribute("classname").unwrap().is_empty(), "{xml}");
        (test.attribute("name").unwrap().to_owned(), mark.map(|m| m.tag_name().name().to_owned()))
    };
    let tests: Vec<_> =
        document.descendants().filter(|node| node.has_tag_name("testcase")).map(test).collect();
    let suite = document.root_element().first_element_child().unwrap();
    assert_eq!(suite.attribute("tests"), Some(&*tests.len().to_string()));
    for (attribute, element) in [("failures", "failure"), ("errors", "error")] {
        let count = tests.iter().filter(|(_, mark)| mark.as_deref() == Some(element)).count();
        assert_eq!(suite.attribute(attribute), Some(&*count.to_string()));
    }
    tests
}

/// `ELEMENT: NAME` for each test that did not pass, in alphabetical order.
pub(crate) fn not_passed(xml: &str) -> Vec<String> {
    let line = |(name, mark): (String, Option<String>)| Some(format!("{}: {name}", mark?));
    let mut lines: Vec<_> = tests(xml).into_iter().filter_map(line).collect();
    lines.sort();
    lines
}

fn one_row_of_each_kind() -> Sandbox {
    let (steady, slow, noisy) = ([1.0, 1.001, 0.999], [2.0, 2.001, 1.999], [0.5, 1.1, 2.0]);
    let sandbox = Sandbox::new();
    let old = ["slower", "same", "noisy", "gone"].map(|name| (name, &steady[..]));
    sandbox.write_runs("old.json", &old);
    sandbox.write_runs(
        "new.json",
        &[("slower", &slow), ("same", &steady), ("noisy", &noisy), ("added", &steady)],
    );
    sandbox
}

#[test]
fn each_row_is_a_test_that_follows_the_policy() {
    let sandbox = one_row_of_each_kind();
    let diff = |flags: &[&str], code| {
        let args = [&["diff", "old.json", "new.json", "--report", "junit"], flags].concat();
        sandbox.iron(&args).exits(code).stdout
    };
    let xml = diff(&["--strict"], 1);
    let expected = ["failure: slower time", "skipped: gone time", "skipped: noisy time"];
    assert_eq!((tests(&xml).len(), not_passed(&xml)), (5, expected.map(String::from).into()));
    assert!(xml.contains("+100.00%"), "{xml}");
    assert_eq!(diff(&["--only-improvements"], 0), xml);

    let xml = diff(&["--strict", "--accept", "slower", "--accept", "gone"], 0);
    assert_eq!(not_passed(&xml), ["skipped: noisy time"]);
    assert!(xml.contains("accepted"), "{xml}");
    assert_eq!(
        not_passed(&diff(&["--accept", "slower", "--fail-on", "new,inconclusive"], 1)),
        ["failure: added time", "failure: noisy time", "skipped: gone time"]
    );
}

#[test]
fn one_measurement_gives_every_form() {
    let sandbox = one_row_of_each_kind();
    let diff = |form| sandbox.iron(&["diff", "old.json", "new.json", "--report", form]).stdout;
    sandbox.write("report.json", diff("json"));
    for form in ["junit", "markdown"] {
        assert_eq!(sandbox.iron(&["merge", "report.json", "--report", form]).stdout, diff(form));
    }
}

#[test]
fn a_gate_that_judged_nothing_or_has_no_base_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.write_runs("old.json", &[("one", &[1.0])]);
    sandbox.write_runs("new.json", &[("other", &[1.0])]);
    let run = sandbox.iron(&["diff", "old.json", "new.json", "--strict", "--report", "junit"]);
    assert_eq!(not_passed(&run.exits(2).stdout), ["error: gate", "skipped: one time"]);

    let base = "echo secret$((1 + 1)); exit 1";
    let run = sandbox.iron(&["ab", base, "true", "--runs", "3", "--strict", "--report", "JUnit"]);
    let xml = run.exits(2).stdout;
    assert!(not_passed(&xml).contains(&"error: gate".into()) && !xml.contains("secret2"), "{xml}");
}

#[test]
fn any_name_is_valid_xml_and_stays_distinct() {
    let names =
        ["<a b=\"'\">&amp;]]>", "\0\x1b\r\n\u{ffff}", "a\n", "a\\n", "[[ATTACHMENT|/x]]", "µ 🦀"];
    let sandbox = Sandbox::new();
    for (file, check) in [("old.json", "fine"), ("new.json", "[[ATTACHMENT|/x]] <\u{fffe}")] {
        let results =
            names.map(|name| json!({ "name": name, "checks": { "sum": check }, "metrics": {} }));
        sandbox.write(
            file,
            json!({ "schema_version": 1, "device": null, "timestamp": null, "results": results })
                .to_string(),
        );
    }
    let xml = sandbox.iron(&["diff", "old.json", "new.json", "--report", "junit"]).exits(0).stdout;
    let mut failures = not_passed(&xml);
    failures.dedup();
    assert_eq!(failures.len(), names.len(), "{xml}");
    assert!(failures.contains(&format!("failure: {} sum", names[0])), "{xml}");
    let document = Document::parse(&xml).unwrap();
    assert!(!document.descendants().filter_map(|node| node.text()).any(|t| t.contains("[[ATT")));
}

#[test]
fn a_command_with_no_gate_refuses_before_it_measures() {
    let sandbox = project();
    sandbox.commit(&[("build.sh", "touch built")]);
    for command in ["show a", "compare a b", "snap", "history", "catalog list", "device"] {
        let args = Vec::from_iter(command.split(' ').chain(["--report", "junit"]));
        sandbox.iron(&args).exits(2).says("only bench, diff, ab and merge");
    }
    sandbox.iron(&["bench", "--no-diff", "--report", "junit"]).exits(2).says("--no-diff");
    sandbox.iron(&["bench", "--report", "junit"]).exits(2).says("--against");
    assert!(!sandbox.path("built").exists());
}

#[test]
fn an_error_before_any_comparison_is_one_test() {
    let run = Sandbox::new().iron(&["diff", "<a>.json", "b.json", "--report", "junit"]).exits(2);
    assert_eq!(tests(&run.stdout), [("gate".to_owned(), Some("error".to_owned()))]);
}
