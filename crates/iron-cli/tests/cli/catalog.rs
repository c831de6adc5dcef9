use std::fs;

use iron_envelope::signature::{self, PrivateKey};
use serde_json::{Value, json};

use crate::browser::Browser;
use crate::sandbox::{Run, Sandbox};

const STACK: &str = "--driver 550 --toolkit cuda-12.4 --os ubuntu --model-build maker/m \
                     --device RTX4090 --model m --quantization fp16 --date 2026-06-01";

fn envelope(speed: f64) -> String {
    let metrics = json!({ "throughput_tok_per_s": { "runs": [[speed]] } });
    let results = [json!({ "name": "chat", "metrics": metrics })];
    json!({ "schema_version": 1, "device": null, "timestamp": null, "results": results })
        .to_string()
}

fn catalog(sandbox: &Sandbox, line: &str) -> Run {
    let words = shell_words::split(&format!("catalog {line} --dir db --today 2026-06-01")).unwrap();
    sandbox.iron(&Vec::from_iter(words.iter().map(String::as_str)))
}

/// Submits one speed, and gives its id.
fn add(sandbox: &Sandbox, speed: f64, flags: &str) -> String {
    sandbox.write("run.json", envelope(speed));
    catalog(sandbox, &format!("add run.json {flags}")).exits(0).stdout[..16].to_owned()
}

fn rows(sandbox: &Sandbox, filters: &str) -> Vec<Value> {
    let report = catalog(sandbox, &format!("list --report json {filters}")).exits(0).json();
    report["rows"].as_array().unwrap().clone()
}

/// A confirmed slowdown of vLLM, and one bare row of llama.cpp.
fn community() -> Sandbox {
    let sandbox = Sandbox::new();
    add(&sandbox, 100.0, &format!("--operator ada --runtime 'vLLM v0.6.4' {STACK}"));
    for (operator, speed) in [("ada", 80.0), ("ada", 81.0), ("bo", 82.0)] {
        add(&sandbox, speed, &format!("--operator {operator} --runtime 'vllm 0.6.10' {STACK}"));
    }
    add(
        &sandbox,
        30.0,
        "--operator '<img src=x onerror=alert(1)>' --runtime llama.cpp --device 'Apple M2'",
    );
    sandbox
}

#[test]
fn reports_become_rows_and_a_finding() {
    let sandbox = community();
    let listed = rows(&sandbox, "--runtime 'VLLM 0.6.4'");
    let [row] = listed.as_slice() else { panic!("{listed:?}") };
    assert_eq!(
        json!([row["runtime"], row["operator"], row["confidence"], row["device"], row["date"]]),
        json!(["vllm 0.6.4", "ada", "high", "rtx 4090", "2026-06-01"])
    );
    assert_eq!(rows(&sandbox, "--confidence very-high --operator BO").len(), 1);
    catalog(&sandbox, "list --driver unknown").reports("1 of 5 rows").reports("— — — — —");
    catalog(&sandbox, &format!("show {}", &row["id"].as_str().unwrap()[..6]))
        .reports("runtime vllm 0.6.4 vLLM v0.6.4")
        .reports("No other operator has reproduced it");

    let finding = &catalog(&sandbox, "regressions --report json").exits(0).json()["findings"][0];
    assert_eq!(
        json!([finding["status"], finding["runtime"], finding["from"], finding["to"]]),
        json!(["confirmed", "vllm", "0.6.4", "0.6.10"])
    );
    catalog(&sandbox, "regressions --tolerance 30%").reports("No findings");
}

#[test]
fn having_nothing_to_compare_is_not_finding_nothing() {
    let sandbox = community();
    catalog(&sandbox, "regressions --device m2")
        .reports("Nothing could be compared")
        .reports("a numbered version of llama.cpp");
    catalog(&sandbox, "regressions --device h100")
        .reports("Nothing could be compared: there is no");

    // Two versions on different devices are not a comparison.
    add(&sandbox, 50.0, "--runtime 'sglang 0.4' --device A100");
    add(&sandbox, 20.0, "--runtime 'sglang 0.5' --device T4");
    catalog(&sandbox, "regressions --runtime sglang")
        .reports("Nothing could be compared")
        .reports("A report of another version of sglang than 0.4");
    add(&sandbox, 51.0, "--runtime 'sglang 0.5' --device A100");
    catalog(&sandbox, "regressions --runtime sglang")
        .reports("No findings: compared 1 configuration")
        .reports("Not compared (1)");
    let report = catalog(&sandbox, "regressions --runtime sglang --report json").json();
    assert_eq!(report["compared"][0]["versions"], json!(["0.4", "0.5"]));
    assert_eq!(report["not_compared"][0]["device"], "t4");
}

#[test]
fn a_row_on_another_toolkit_stands_out_sooner_but_only_in_a_new_catalog() {
    let sandbox = Sandbox::new();
    let submit =
        |speed, stack: &str| add(&sandbox, speed, &format!("--runtime 'vllm 0.6' {stack}"));
    for speed in [100.0, 100.5, 101.0, 99.5, 86.0] {
        submit(speed, STACK);
    }
    submit(95.0, &STACK.replace("12.4", "12.2"));
    let slow = submit(85.0, &STACK.replace("12.4", "12.1"));
    let flagged = || catalog(&sandbox, "regressions --report json").json()["outliers"].clone();
    let found = flagged();
    assert_eq!(found.as_array().unwrap().len(), 1, "{found}");
    assert_eq!(json!([found[0]["id"], found[0]["fields"]]), json!([slow, ["toolkit"]]));

    sandbox.write("db/catalog.toml", include_str!("../../../catalog/tests/frozen/v1/catalog.toml"));
    assert_eq!(flagged(), json!([]));
    fs::remove_file(sandbox.path("db/catalog.toml")).unwrap();
    assert_eq!(flagged(), json!([]));
}

#[test]
fn override_corrects_the_file_and_the_row_says_so() {
    let sandbox = Sandbox::new();
    let table = "| model | backend | test | t/s |\n| --- | --- | --- | --- |\n\
                 | llama 7B Q4_0 | CPU | tg128 | 39.10 ± 0.10 |\n\nbuild: 0123abc (3421)\n";
    sandbox.write("bench.md", table);
    let flags = "--runtime b9000 --model mistral-7b";
    catalog(&sandbox, &format!("add bench.md --operator ada {flags} --driver 550"))
        .says("--override");
    catalog(&sandbox, "add bench.md --operator bo --override --model other")
        .says("keeps an earlier");
    assert_eq!(rows(&sandbox, "")[0]["corrections"], json!([]));

    let run = catalog(&sandbox, &format!("add bench.md --operator ada {flags} --override"));
    let id = run.exits(0).says("which `mistral-7b` overrides").stdout[..16].to_owned();
    let listed = rows(&sandbox, "");
    let [row] = listed.as_slice() else { panic!("{listed:?}") };
    assert_eq!(
        json!([row["runtime"], row["model"], row["workload"], row["driver"], row["operator"]]),
        json!(["llama.cpp b9000", "mistral-7b", "tg128", "550", "ada"])
    );
    catalog(&sandbox, &format!("show {id}"))
        .reports("overrode the runtime with llama.cpp b9000; the file gives llama.cpp b3421");
}

#[test]
fn an_annotation_and_the_clock_lower_a_row() {
    let sandbox = community();
    let later =
        ["catalog", "list", "--dir", "db", "--today", "2028-01-01", "--confidence", "moderate"];
    sandbox.iron(&later).reports("3 of 5 rows");
    catalog(&sandbox, "annotate vLLM v0.6.10 --note attention")
        .exits(0)
        .says("lowers 1 earlier row.");
    catalog(&sandbox, "annotate --runtime 'vllm 0.6.10' --note attention").says("Already recorded");
    assert_eq!(rows(&sandbox, "--runtime 'vllm 0.6.4'")[0]["confidence"], "moderate");
    catalog(&sandbox, "annotate vllm").exits(2).says("numbered version");
    catalog(&sandbox, "annotate vlm 1.0").says("check its spelling");
}

#[test]
fn another_tools_file_goes_in_and_wins_over_a_flag() {
    let sandbox = Sandbox::new();
    let table = "| model | backend | test | t/s |\n| --- | --- | --- | --- |\n\
                 | llama 7B Q4_K - Medium | CPU | pp512 | 210.50 ± 1.20 |\n\
                 | llama 7B Q4_K - Medium | CPU | tg128 | 39.10 ± 0.10 |\n\nbuild: 0123abc (3421)\n";
    sandbox.write("runs/bench.md", table);
    sandbox.write("runs/notes.txt", "ran it twice");
    catalog(&sandbox, "add runs --runtime 'llama.cpp b9000' --driver n/a --date unknown")
        .exits(0)
        .says("as `llama.cpp b3421`, so `llama.cpp b9000` was not used")
        .says("notes.txt was passed over");
    let row = &rows(&sandbox, "--workload tg128")[0];
    assert_eq!(
        json!([row["runtime"], row["quantization"], row["workload"], row["driver"], row["os"]]),
        json!(["llama.cpp b3421", "q4_k_m", "tg128", "n/a", null])
    );
}

#[test]
fn a_copy_is_one_row_and_two_branches_merge_cleanly() {
    let sandbox = Sandbox::repository(&[(".gitignore", "run.json")]);
    for operator in ["ada", "bo"] {
        sandbox.git(&["checkout", "-q", "-b", operator, "main"]);
        add(&sandbox, 100.0, &format!("--operator {operator}"));
        sandbox.commit(&[]);
    }
    sandbox.git(&["merge", "-q", "--no-edit", "ada"]);
    catalog(&sandbox, "add run.json --operator ada").reports("unchanged run.json");
    catalog(&sandbox, "add run.json --operator cy").reports("merged run.json").says("counts once");
    assert_eq!(rows(&sandbox, "").len(), 1);
}

#[test]
fn a_signed_files_operator_is_its_key_and_a_broken_one_adds_nothing() {
    let sandbox = Sandbox::new();
    let key = PrivateKey::generate().unwrap();
    let signed = signature::sign(&envelope(123.5), &key).unwrap();
    sandbox.write("signed.json", &signed);
    sandbox.write("edited.json", signed.replace("123.5", "321.5"));
    catalog(&sandbox, "add signed.json edited.json").exits(2).says("edited.json: ");
    assert!(!sandbox.path("db").exists());
    catalog(&sandbox, "add signed.json --operator ada").exits(0).says("its operator is the key");
    assert_eq!(rows(&sandbox, "")[0]["operator"], key.public_key().fingerprint());
}

#[test]
fn mistakes_name_the_next_step() {
    let sandbox = Sandbox::new();
    catalog(&sandbox, "list").exits(2).says("no catalog in db").says("--dir");
    add(&sandbox, 100.0, "");
    catalog(&sandbox, "show xyz").exits(2).says("`iron catalog list` gives the ids");
    catalog(&sandbox, "add run.json --date 01/06/2026").exits(2).says("year-month-day");
    catalog(&sandbox, "add run.json --date 2026-06-03").exits(2).says("in the future");
    add(&sandbox, 50.0, "--date 2026-06-02 --workload concurrency=8");
    assert_eq!(rows(&sandbox, "--workload concurrency=8").len(), 1);
    catalog(&sandbox, "list --confidence top").exits(2).says("very-high");
    sandbox.write("site/index.html", "my home page");
    catalog(&sandbox, "site -o site").exits(2).says("choose another folder");
    assert_eq!(sandbox.read("site/index.html"), "my home page");
}

#[test]
fn a_removed_row_leaves_the_site_and_other_files_stay() {
    let sandbox = Sandbox::new();
    let page = sandbox.path(format!("site/rows/{}.html", add(&sandbox, 100.0, "")));
    catalog(&sandbox, "site -o site").exits(0).says("Wrote 2 pages");
    assert!(page.exists());
    sandbox.write("site/rows/about.html", "mine");
    fs::remove_dir_all(sandbox.path("db/reports")).unwrap();
    catalog(&sandbox, "site -o site").exits(0);
    assert!(!page.exists() && sandbox.path("site/rows/about.html").exists());
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn the_sites_filter_and_links_work_in_a_browser() {
    let sandbox = community();
    catalog(&sandbox, "site -o site").exits(0);
    let browser = Browser::open(&sandbox.path("site/index.html"));
    let shown = || browser.texts("#rows tbody tr").len();
    assert_eq!(shown(), 5);
    for (search, count) in
        [("vLLM V0.6.4", 1), ("0.6.10 ada", 2), ("<img", 1), ("nothing", 0), ("", 5)]
    {
        browser.fill("#search", search);
        assert_eq!(shown(), count, "{search}");
    }
    for (option, count) in [
        ("#device option[value=m2]", 1),
        ("#device option", 5),
        ("#runtime option[value=vllm]", 4),
        ("#confidence option:last-child", 3),
    ] {
        browser.click(option);
        assert_eq!(shown(), count, "{option}");
    }
    assert_eq!(browser.texts("#count"), ["3 of 5"]);
    assert!(browser.texts("img").is_empty());

    browser.click("#sort [value=newest]");
    for way_back in [|b: &Browser| b.press("back"), |b: &Browser| b.click("nav a")] {
        browser.click("#rows tbody:not([hidden]) a");
        way_back(&browser);
        assert_eq!(browser.texts("#count"), ["3 of 5"]);
        assert_eq!(
            browser.run("return document.querySelector(arguments[0]).value", "#sort"),
            "newest"
        );
    }
    browser.become_phone();
    browser.assert_within_screen("#rows td");

    browser.click("#rows tbody:not([hidden]) a");
    browser.assert_within_screen("td, dd");
    assert!(browser.texts("h2").contains(&"Confidence: very-high".into()));
    browser.click("nav a:last-child");
    assert!(browser.texts("h3")[0].starts_with("confirmed: vllm 0.6.4 → 0.6.10"));
    assert_eq!(browser.texts("svg circle").len(), 4);
    browser.assert_no_errors();
}

#[test]
fn an_interrupt_leaves_no_draft_in_the_catalog() {
    let sandbox = Sandbox::new();
    let files = Vec::from_iter((0..300).map(|number| format!("{number}.json")));
    files.iter().zip(1..).for_each(|(file, speed)| sandbox.write(file, envelope(speed.into())));
    for (signal, folder) in [libc::SIGTERM, libc::SIGINT].repeat(3).into_iter().zip('a'..) {
        let folder = folder.to_string();
        let mut add = sandbox.iron_command(&["catalog", "add", "--operator=lab", "--dir", &folder]);
        let iron = add.args(&files).spawn().unwrap();
        crate::sandbox::eventually("it writes", || sandbox.path(&folder).join("reports").exists());
        // SAFETY: it takes only integers, and the child has not been reaped, so the id is its own.
        unsafe { libc::kill(iron.id().cast_signed(), signal) };
        Run::wait(iron);
        let drafts = Run::of(sandbox.command("find").args([&folder, "-name", ".iron-*"]));
        assert_eq!(drafts.exits(0).stdout, "");
    }
}
