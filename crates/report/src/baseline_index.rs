//! The part of `baselines/README.md` that lists each chip's baseline.

use std::collections::BTreeMap;

use iron_verdict::Findings;

use crate::document::{Block, Document, Tone};
use crate::findings::{standing, tally};
use crate::number::percent;
use crate::{View, source};

const START: &str = "<!-- iron:baselines:start -->";
const END: &str = "<!-- iron:baselines:end -->";

/// How many of the worst rows a chip's entry names.
const WORST_ROWS: usize = 3;

/// The text of a README with the entry for the chip `slug` brought up to date. Everything outside
/// the marked part, and every other chip's entry, stays as it is. A README that has no marked part
/// gets one at its end.
pub fn baseline_index(readme: &str, slug: &str, findings: &Findings) -> String {
    let newline = if readme.contains("\r\n") { "\r\n" } else { "\n" };
    let marked = readme.rmatch_indices(END).find_map(|(end, _)| {
        let start = readme[..end].rfind(START)?;
        Some((&readme[..start], &readme[start + START.len()..end], &readme[end + END.len()..]))
    });
    let appended = match readme.trim() {
        "" => format!("# Baselines{newline}{newline}"),
        _ if readme.ends_with('\n') => format!("{readme}{newline}"),
        _ => format!("{readme}{newline}{newline}"),
    };
    let (before, inside, after) = marked.unwrap_or((&appended, "", newline));

    let mut entries: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    let mut chip = "";
    for line in inside.lines().filter(|line| !line.trim().is_empty()) {
        chip = chip_of(line).unwrap_or(chip);
        entries.entry(chip).or_default().push(line);
    }
    let entry = entry(slug, findings);
    entries.insert(slug, entry.lines().collect());
    let lines: Vec<&str> = entries.into_values().flatten().collect();
    format!("{before}{START}{newline}{}{newline}{END}{after}", lines.join(newline))
}

fn chip_of(line: &str) -> Option<&str> {
    Some(line.strip_prefix("- [")?.split_once(".json]")?.0)
}

fn entry(slug: &str, findings: &Findings) -> String {
    let mut about: Vec<String> = source::machine(&findings.source).into_iter().collect();
    about.push(source::describe(&findings.source));
    about.retain(|part| !part.is_empty());
    let mut lines = vec![about.join(" · "), tally(findings.tally)];
    lines.extend(findings.hot_reference.map(|hot| format!("Hot rows: {}", standing(hot))));
    lines.extend(findings.reference.map(|all| format!("All rows: {}", standing(all))));
    let mut behind: Vec<(f64, &str)> = (findings.metrics.iter())
        .filter_map(|row| Some((row.percent_of_reference.filter(|&p| p < 100.0)?, &*row.benchmark)))
        .collect();
    behind.sort_by(|a, b| a.0.total_cmp(&b.0));
    let worst = behind.into_iter().take(WORST_ROWS);
    lines.extend(
        worst.map(|(share, name)| format!("Behind: {name}, {}", percent(share / 100.0, 0))),
    );
    lines.extend(findings.note.clone().map(|note| format!("Note: {}", note.replace('\n', " "))));

    let escaped = |line: String| {
        let blocks = vec![Block::Text(Tone::Plain, line)];
        Document { blocks, ..Document::default() }.to_markdown(&View::default())
    };
    let lines: Vec<String> = lines.into_iter().map(escaped).collect();
    format!("- [{slug}.json]({slug}.json): {}", lines.join("  - "))
}
