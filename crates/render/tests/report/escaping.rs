//! Users' text stays text, in every place where a report shows it.

use iron_envelope::{Benchmark, Better, Caveat, CaveatKind, Envelope, Metric};
use iron_render::{Format, View, printable};
use iron_verdict::{Comparison, Options};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::fixtures::{parse, render, snapshot};

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "|", "\\|", "\\", "`", "```", "<b>", "</code>", "</details>", "<script>", "<!--", "\"", "&amp;",
    "@octocat", "@org/team", "me@example.com", "#1", "GH-1", "gh-2", "org/repo#3", "[a](b)", "![a](b)",
    "[^1]", "[ ] ", "https://example.com", "www.example.com", "mailto:", ":tada:", ":100:", "*", "**",
    "_", "~~", "$", "# ", "> ", "- ", "---", "1. ", "1)", "=", " ", "    ", "a", "7", "é", "Ⓐ", "\n",
    "\r", "\t", "\0", "\x1b[2J", "\x07", "\x7f", "\u{9b}", "\u{85}", "\u{202e}", "\u{2028}",
];

fn awkward_text() -> impl Strategy<Value = String> {
    let pieces = proptest::collection::vec(proptest::sample::select(PIECES), 1..6);
    pieces.prop_map(|pieces| pieces.concat()).prop_filter("blank", |text| !text.trim().is_empty())
}

/// A snapshot with the text wherever a file can put text.
fn snapshot_of(text: &str, centre: f64) -> Envelope {
    let runs = [0.0, 0.1, 0.2].map(|offset| vec![centre + offset]).to_vec();
    let metric = Metric::from_runs(text, runs).with_unit(text).with_better(Better::Lower);
    let mut envelope = snapshot([Benchmark::new(text).with_metric(metric)]);
    envelope.device = Some(text.into());
    envelope.git_sha = Some(text.into());
    envelope.note = Some(text.into());
    envelope.context.insert(format!("key {text}"), format!("{text}{centre}"));
    envelope
}

fn comparison_of(text: &str) -> Comparison {
    let [old, new] = [100.0, 200.0].map(|centre| snapshot_of(text, centre));
    let mut comparison = iron_verdict::compare(&old, &new, &Options::default());
    // After a line break, a caveat is a program's output.
    let caveat = Caveat::new(CaveatKind::Other, text.replace(":\n", ":"));
    comparison.baseline_path = text.into();
    comparison.metrics[0].caveats = vec![caveat.clone()];
    comparison.warnings = vec![caveat];
    comparison
}

fn show(text: &str, format: Format) -> String {
    let findings = iron_analysis::findings(&snapshot_of(text, 100.0), &Options::default());
    iron_render::findings(&findings, &View::new(format))
}

fn index(text: &str) -> String {
    let findings = iron_analysis::findings(&snapshot_of(text, 100.0), &Options::default());
    iron_render::baseline_index("", "chip", &findings)
}

fn markdown_reports(text: &str) -> [String; 3] {
    [render(&comparison_of(text), Format::Markdown), show(text, Format::Markdown), index(text)]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn markdown_gains_no_markup_and_pings_nobody(text in awkward_text()) {
        for (report, plain) in markdown_reports(&text).iter().zip(markdown_reports("plain")) {
            let parsed = parse(report);
            prop_assert_eq!(&parsed.markup, &parse(&plain).markup, "{}", report);
            for trigger in ["@o", "@e", "#1", "#3", "GH-1", "gh-2", "://", ":tada:", ":100:"] {
                // An emoji's name does not start in the middle of a number.
                let prose = parsed.prose.replace("7:100", "").replace("1:100", "");
                let prose = prose.replace("2:100", "").replace("3:100", "");
                prop_assert!(!prose.contains(trigger), "{} in {}", trigger, report);
            }
        }
    }

    #[test]
    fn markdown_reads_back_as_it_was_written(text in awkward_text()) {
        // What looks like a password in a URL is meant to read back otherwise.
        prop_assume!(iron_redact::text(&text) == text);
        let comparison = comparison_of(&text);
        let parsed = parse(&render(&comparison, Format::Markdown));
        let (shown, row) = (printable(&text), &parsed.tables[0][0]);
        prop_assert_eq!([row[0].trim(), row[1].trim()], [shown.trim(); 2]);
        let note = printable(&comparison.warnings[0].message);
        prop_assert_eq!(row.last().unwrap(), note.trim());
        prop_assert!(parsed.items.iter().any(|item| item == note.trim()));
        prop_assert_eq!(&parsed.items[0], &format!("machine: {}", shown.trim()));
    }

    #[test]
    fn a_page_gains_no_tags_or_attributes(text in awkward_text()) {
        let syntax = |text: &str| {
            let page = render(&comparison_of(text), Format::Html);
            page.replace(|c| !matches!(c, '<' | '>' | '"'), "")
        };
        prop_assert_eq!(syntax(&text), syntax("plain"));
    }

    #[test]
    fn no_form_holds_a_control_character(text in awkward_text()) {
        let mut comparison = comparison_of(&text);
        comparison.warn(CaveatKind::Failure, format!("its output ends:\n{text}"));
        let forms = [Format::Table, Format::Json, Format::Markdown, Format::Html];
        let reports = forms.into_iter().flat_map(|form| [render(&comparison, form), show(&text, form)]);
        for report in reports.chain([index(&text)]) {
            let acts = |c: char| c.is_control() && c != '\n' || "\u{202e}\u{2028}".contains(c);
            prop_assert!(!report.contains(acts), "{:?}", report);
        }
    }
}
