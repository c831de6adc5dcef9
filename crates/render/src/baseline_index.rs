//! The part of `baselines/README.md` that lists each chip's baseline.

use std::ops::Range;

use iron_analysis::Findings;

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
    let mut lines: Vec<&str> = readme.split_inclusive('\n').collect();
    let part = marked_part(&lines);
    let model = part.as_ref().map_or(readme, |part| lines[part.start - 1]);
    let newline = if model.contains("\r\n") { "\r\n" } else { "\n" };
    let entry = entry(slug, findings).replace('\n', newline);
    let Some(part) = part else {
        let before = match readme.trim() {
            "" => format!("# Baselines{newline}{newline}"),
            _ if readme.ends_with('\n') => format!("{readme}{newline}"),
            _ => format!("{readme}{newline}{newline}"),
        };
        return format!("{before}{START}{newline}{entry}{END}{newline}");
    };

    let first = |is_wanted: &dyn Fn(&str) -> bool| {
        part.clone().find(|&at| chip_of(lines[at]).is_some_and(is_wanted))
    };
    let place = first(&|chip| chip == slug).or(first(&|chip| chip > slug)).unwrap_or(part.end);
    // An entry is a chip's line and those indented under it. A merge may have left two.
    let mut is_stale = false;
    for line in &mut lines[part] {
        is_stale = chip_of(line) == Some(slug) || is_stale && line.starts_with("  ");
        if is_stale {
            *line = "";
        }
    }
    lines.insert(place, &entry);
    lines.concat()
}

/// The lines between the last two markers that make a pair. One that has lost its partner, or
/// that a sentence mentions, marks nothing.
fn marked_part(lines: &[&str]) -> Option<Range<usize>> {
    let (mut start, mut part) = (None, None);
    for (at, line) in lines.iter().enumerate() {
        match line.trim_start_matches('\u{feff}').trim() {
            START => start = Some(at + 1),
            END => part = start.take().map(|start| start..at).or(part),
            _ => {}
        }
    }
    part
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
