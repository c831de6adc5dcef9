use std::collections::BTreeMap;

use iron_catalog::{Annotation, Catalog, Details, Field, Filter, Intake, Settings};
use iron_envelope::{Benchmark, Caveat, CaveatKind, Envelope, Metric};
use serde_json::{Value, json};

use super::{list, regressions, show, site};
use crate::{Format, View};

fn file(name: &str, speed: f64) -> Envelope {
    let metric = Metric::from_value("throughput", speed).with_unit("t/s");
    Envelope::new(vec![Benchmark::new(name).with_metric(metric)])
}

fn catalog(reports: &[(Envelope, Details)], annotations: Vec<Annotation>) -> Catalog {
    let submit = |(file, details): &(_, _)| Intake::new(file, None, details).unwrap().submissions;
    let submissions = reports.iter().flat_map(submit).collect();
    Catalog::new(submissions, annotations, Settings::default(), "2026-06-01".parse().unwrap())
}

/// A row with no driver, its complete reproduction, and a slower release.
fn sample() -> Catalog {
    let details = |operator, runtime, driver| {
        let rest = [Field::Toolkit, Field::Os, Field::ModelBuild, Field::Device];
        let details = rest.into_iter().fold(Details::default(), |d, field| d.with(field, "x"));
        let details = details.with(Field::Operator, operator).with(Field::Runtime, runtime);
        details.with(Field::Driver, driver)
    };
    let mut recorded = file("tg128", 100.0);
    recorded.context.insert("compiler_flags".into(), "-O3".into());
    recorded.context.insert("gpu_firmware".into(), "96.00".into());
    recorded.caveats.push(Caveat::new(CaveatKind::Throttling, "it ran hot"));
    let dated = details("bo", "vllm 0.6.4", "550").with_date("2026-05-01".parse().unwrap());
    let slow = (file("tg128", 85.0), details("cy", "vllm 0.6.10", "560"));
    let original = (recorded, details("Ada", "vLLM v0.6.4", "unknown"));
    catalog(&[original, (file("tg128", 101.0), dated), slow], Vec::new())
}

fn words(report: &str) -> String {
    Vec::from_iter(report.split_whitespace()).join(" ")
}

#[test]
fn json_has_the_promised_fields_and_null_for_a_blank() {
    let (catalog, view) = (sample(), View::new(Format::Json));
    let parse = |text: String| serde_json::from_str::<Value>(&text).unwrap();
    let row = &parse(list(&catalog, &Filter::default(), &view))["rows"][0];
    assert_eq!(
        json!([row["runtime"], row["operator"], row["confidence"], row["model"], row["driver"]]),
        json!(["vllm 0.6.4", "ada", "high", null, "550"])
    );
    assert_eq!(row["inherited"]["driver"]["note"], "observed during reproduction");
    let shown = parse(show(&catalog, &catalog.rows()[0], &view));
    assert_eq!((&shown["id"], &shown["submitted"]["driver"]), (&row["id"], &json!("unknown")));
    let finding = &parse(regressions(&catalog, &Filter::default(), &view))["findings"][0];
    assert_eq!(
        json!([finding["status"], finding["runtime"], finding["from"], finding["to"]]),
        json!(["candidate", "vllm", "0.6.4", "0.6.10"])
    );
}

#[test]
fn a_list_marks_blanks_and_inherited_fields() {
    let filter = Filter::default().with(Field::Operator, "ada");
    let report = words(&list(&sample(), &filter, &View::default()));
    assert!(report.starts_with("1 of 3 rows"), "{report}");
    assert!(
        report.contains("x · — · — · tg128 vllm 0.6.4 100 t/s high ada — 550* x x x"),
        "{report}"
    );
    assert!(report.ends_with("* observed during reproduction"));
}

#[test]
fn a_row_gives_every_reason_and_what_was_recorded() {
    let catalog = sample();
    let row = &catalog.rows()[0];
    let report = words(&show(&catalog, row, &View::default()));
    assert!(row.confidence.reasons.iter().all(|reason| report.contains(&reason.message)));
    for expected in [
        "runtime vllm 0.6.4 vLLM v0.6.4",
        "driver 550 unknown observed during reproduction",
        "compiler flags -O3 thermal state it ran hot background load not recorded firmware gpu_firmware 96.00",
    ] {
        assert!(report.contains(expected), "{report}");
    }
}

#[test]
fn a_candidate_names_what_differs_and_what_would_settle_it() {
    let report = words(&regressions(&sample(), &Filter::default(), &View::default()));
    for expected in [
        "0 confirmed regressions, 1 candidate candidate: vllm 0.6.4 → 0.6.10, throughput -15.4%",
        "The driver changed too, from 550 to 560",
        "would confirm it A report of vllm 0.6.10 with driver 550",
    ] {
        assert!(report.contains(expected), "{report}");
    }
}

#[test]
fn every_link_of_the_site_leads_to_one_of_its_pages() {
    let catalog = sample();
    let pages: BTreeMap<_, _> = site(&catalog).collect();
    assert_eq!(pages.len(), 1 + 1 + 3);
    for (path, page) in &pages {
        assert!(page.contains("cannot tell compiler flags"), "{path}");
        assert_eq!(
            page.matches("<circle").count(),
            if path.starts_with("runtimes") { 3 } else { 0 }
        );
        for link in page.split("<a href=\"").skip(1).filter_map(|rest| rest.split('"').next()) {
            let folder = &path[..path.rfind('/').map_or(0, |at| at + 1)];
            let target = link.strip_prefix("../").map_or(format!("{folder}{link}"), Into::into);
            assert!(pages.contains_key(&target), "{path}: {link}");
        }
    }
}

#[test]
fn submitted_text_is_neither_markup_nor_a_path() {
    let hostile = "../\"><evil>\x1b";
    let fields = Field::VERSIONS.into_iter().chain([Field::Device, Field::Model, Field::Operator]);
    let details = fields.fold(Details::default(), |details, field| details.with(field, hostile));
    let reports =
        [("1.0", 100.0), ("2.0", 50.0), ("2.0", 5.0), (hostile, 51.0)].map(|(version, speed)| {
            let mut file = file(hostile, speed);
            file.results[0].metrics[0].name = format!("throughput{hostile}");
            file.context.insert(hostile.into(), hostile.into());
            file.context.insert("engine_name".into(), hostile.into());
            file.context.insert("engine_version".into(), version.into());
            (file, details.clone())
        });
    let annotation = Annotation::new(&format!("{hostile} 2.0"), Some(hostile)).unwrap();
    let catalog = catalog(&reports, vec![annotation]);
    assert_eq!(catalog.findings().len(), 1);
    for (path, page) in site(&catalog) {
        assert!(!path.contains("..") && !path.contains("evil"), "{path}");
        assert!(
            page.contains("evil") && !page.contains("<evil") && !page.contains('\x1b'),
            "{path}"
        );
    }
    let (all, view) = (Filter::default(), View::default());
    let row = show(&catalog, &catalog.rows()[0], &view);
    assert!(
        !(row + &list(&catalog, &all, &view) + &regressions(&catalog, &all, &view))
            .contains('\x1b')
    );
}
