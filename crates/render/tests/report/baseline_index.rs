//! Refreshing one chip's entry in a README touches nothing else.

use iron_envelope::Reference;
use iron_verdict::Options;

use crate::fixtures::{snapshot, timed};

const START: &str = "<!-- iron:baselines:start -->\n";
const END: &str = "<!-- iron:baselines:end -->\n";
const ENTRY: &str = "- [m2.json](m2.json): Test Chip 9\n  - 1 benchmark, 0 failed\n";
const STALE: &str = "- [m2.json](m2.json): old\n  - 9 benchmarks\n  - Note: old\n";

fn refreshed(readme: &str) -> String {
    let findings = iron_analysis::findings(&snapshot([timed("a", &[1.0])]), &Options::default());
    let once = iron_render::baseline_index(readme, "m2", &findings);
    assert_eq!(iron_render::baseline_index(&once, "m2", &findings), once);
    once
}

#[test]
fn a_readme_without_the_part_gains_it_at_its_end() {
    assert_eq!(refreshed(""), format!("# Baselines\n\n{START}{ENTRY}{END}"));
    for readme in ["Ours.", "Ours.\n"] {
        assert_eq!(refreshed(readme), format!("Ours.\n\n{START}{ENTRY}{END}"));
    }
}

#[test]
fn only_that_chips_entry_changes() {
    let readme = |entry| {
        let others = "- [m2-max.json](m2-max.json): kept\n  - kept too\n\n";
        let after = "A remark of ours.\n- [a1.json](a1.json): out of order\n";
        format!("\u{feff}# Ours  \n\n{START}{others}{entry}{after}{END}\nNo final newline")
    };
    assert_eq!(refreshed(&readme(STALE)), readme(ENTRY));
    let doubled = STALE.repeat(2);
    assert_eq!(refreshed(&readme(&doubled)), readme(ENTRY));
}

#[test]
fn a_new_chip_takes_its_place_by_name() {
    let readme = |entry| format!("{START}- [m1.json](m1.json)\n{entry}- [m3.json](m3.json)\n{END}");
    assert_eq!(refreshed(&readme("")), readme(ENTRY));
}

#[test]
fn line_endings_stay_as_they_are() {
    let windows = |entry| format!("Ours.\n\n{START}{entry}{END}").replace('\n', "\r\n");
    assert_eq!(refreshed(&windows(STALE)), windows(ENTRY));
    assert_eq!(refreshed("Ours.\r\n"), windows(ENTRY));
    let mixed = |entry| format!("Ours.\r\n{START}{entry}{END}");
    assert_eq!(refreshed(&mixed(STALE)), mixed(ENTRY));
}

#[test]
fn damaged_markers_cost_no_text() {
    for readme in [
        format!("{START}{STALE}Ours.\n"),
        format!("{STALE}{END}Ours.\n"),
        format!("{END}{STALE}{START}Ours.\n"),
        format!("Between `{}` and `{}` is a list.\n", START.trim(), END.trim()),
    ] {
        assert_eq!(refreshed(&readme), format!("{readme}\n{START}{ENTRY}{END}"));
    }
    for stray in [START, END] {
        let readme = |entry| format!("{stray}Ours.\n{START}{entry}{END}Also ours.\n{stray}");
        assert_eq!(refreshed(&readme(STALE)), readme(ENTRY));
    }
}

#[test]
fn an_entry_has_the_headline_findings() {
    let mut result = timed("softmax", &[200.0]);
    result.metrics[0].reference = Some(Reference::new(vec![vec![100.0]]));
    let findings = iron_analysis::findings(&snapshot([result]), &Options::default());
    let readme = iron_render::baseline_index("", "m2", &findings);
    assert!(readme.contains("  - All rows: geometric mean 50% of reference"), "{readme}");
    assert!(readme.contains("  - Behind: softmax, 50%\n"), "{readme}");
}
