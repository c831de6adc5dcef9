//! The Markdown table that llama-bench prints by default.

use std::collections::HashMap;

use iron_envelope::{Benchmark, Envelope};
use iron_matching::Params;

use super::row::{in_tokens_per_second, named, state_build, state_model, summarised};
use super::settings::{self, FLASH_ATTENTION, GPU_LAYERS};
use crate::error::Fault;
use crate::number::{BadNumber, Marks};
use crate::rows::{DEVICE, Rows};
use crate::source::after;

pub(super) fn is_table(text: &str) -> bool {
    text.lines().filter_map(cells).any(|cells| is_header(&cells))
}

pub(super) fn read_table(text: &str) -> Result<Envelope, Fault> {
    let last_cells = text.lines().filter_map(|line| cells(line)?.pop());
    let numbers = last_cells.flat_map(|cell| <[&str; 2]>::from(split_figures(cell)));
    let marks = Marks::UnsureOfComma.unless_shown_by(numbers);
    let mut rows = Rows::new();
    let mut header: Vec<String> = Vec::new();
    let is_auto_by_default = has_auto_flash_attention(text);
    let mut seen_in_table: HashMap<String, usize> = HashMap::new();
    for (number, line) in (1..).zip(text.lines()) {
        let place = || format!("line {number}");
        rows.check_room_for(0)?;
        let Some(cells) = cells_under(&header, line) else {
            note_log_line(line.trim(), &mut rows);
            continue;
        };
        if is_header(&cells) {
            header = cells.iter().map(|cell| cell.to_lowercase()).collect();
            seen_in_table.clear();
        } else if header.is_empty() || cells.iter().all(|c| c.trim_matches(['-', ':']).is_empty()) {
            continue;
        } else if cells.len() != header.len() || !line.trim_end().ends_with('|') {
            rows.unreadable(place(), format!("expected {} cells between bars", header.len()));
        } else {
            let (mut result, mut circumstances) = key(&header, &cells, &mut rows);
            if is_auto_by_default && result.param(FLASH_ATTENTION).is_none() {
                settings::set(&mut result, FLASH_ATTENTION, "auto");
            }
            // The key leaves out both defaults of each of these, but they are not repeats.
            circumstances.extend([FLASH_ATTENTION, result.param(FLASH_ATTENTION).unwrap_or("0")]);
            circumstances.extend([GPU_LAYERS, result.param(GPU_LAYERS).unwrap_or("")]);
            if hides_gpu_layers(&header, &cells) {
                let seen = seen_in_table.entry(cells[..cells.len() - 1].join("|")).or_default();
                *seen += 1;
                circumstances.push_str(&seen.to_string());
            }
            let (mean, deviation) = split_figures(cells[cells.len() - 1]);
            match marks.parse(mean).and_then(|mean| Ok(summarised(mean, marks.parse(deviation)?))) {
                Ok(mut metric) => {
                    metric.print_step =
                        metric.centre().and_then(|v| crate::number::print_step(mean, v));
                    rows.push_run(result.with_metric(in_tokens_per_second(metric)), &circumstances);
                }
                Err(bad @ BadNumber::NotANumber) => rows.broken(place(), result, bad.to_string()),
                Err(ambiguous) => return Err(Fault::at(place(), ambiguous.to_string())),
            }
        }
    }
    rows.finish()
}

/// A row's key, and the cells outside it that tell a repeat from another model or build.
fn key(header: &[String], cells: &[&str], rows: &mut Rows) -> (Benchmark, String) {
    let cell = |column| cell_in(column, header, cells).unwrap_or("");
    // Old versions wrote `pp 512`.
    let test = cell("test").replace("pp ", "pp").replace("tg ", "tg");
    let (mut result, mut circumstances) = (named(cell("model"), &test), String::new());
    for (column, &cell) in header.iter().zip(cells) {
        match column.as_str() {
            "model" => state_model(cell, rows),
            "backend" => {
                circumstances.push_str(cell);
                rows.state("backend", Some(cell));
            }
            "size" | "params" => circumstances.push_str(cell),
            "test" | "t/s" => {}
            setting => settings::set(&mut result, setting, cell),
        }
    }
    // The key leaves out the addresses that tell two remote devices apart.
    circumstances.push_str(Some(cell("dev")).filter(|dev| dev.contains('[')).unwrap_or(""));
    (result, circumstances)
}

fn cell_in<'a>(column: &str, header: &[impl AsRef<str>], cells: &[&'a str]) -> Option<&'a str> {
    cells.get(header.iter().position(|title| title.as_ref().eq_ignore_ascii_case(column))?).copied()
}

/// A build for both a GPU and BLAS, as on a Mac, has no `ngl` column. Rows of one table that look
/// the same may then be of different numbers of layers.
fn hides_gpu_layers(header: &[String], cells: &[&str]) -> bool {
    let backend = cell_in("backend", header, cells).unwrap_or("CPU");
    cell_in(GPU_LAYERS, header, cells).is_none() && !backend.split(',').all(settings::is_cpu)
}

/// Whether these tables are of a version in which flash attention is `auto` unless it is set. Such
/// a version prints -1 for that and for all layers, and only it shows a column of nothing but 0.
fn has_auto_flash_attention(text: &str) -> bool {
    let (mut header, mut is_always_off) = (Vec::new(), None);
    for cells in text.lines().filter_map(cells) {
        if is_header(&cells) {
            if is_always_off.take() == Some(true) {
                return true;
            }
            header = cells;
            continue;
        }
        match [FLASH_ATTENTION, GPU_LAYERS].map(|column| cell_in(column, &header, &cells)) {
            [Some("-1"), _] | [_, Some("-1")] => return true,
            [Some("0"), _] => _ = is_always_off.get_or_insert(true),
            [Some("1"), _] => is_always_off = Some(false),
            _ => {}
        }
    }
    is_always_off == Some(true)
}

/// The cells of a line. The patterns in the `ot` column may hold bars, which are not escaped.
fn cells_under<'a>(header: &[String], line: &'a str) -> Option<Vec<&'a str>> {
    let mut cells = cells(line)?;
    let patterns = header.iter().position(|title| title == "ot");
    if let Some(at) = patterns.filter(|_| cells.len() > header.len() && !is_header(&cells)) {
        let from_patterns = line.trim().splitn(at + 2, '|').last()?;
        let patterns = from_patterns.rsplitn(header.len() - at + 1, '|').last()?;
        cells.splice(at..=at + cells.len() - header.len(), [patterns.trim()]);
    }
    Some(cells)
}

/// Takes facts from `build: e77056f (4461)` and `Device 0: Radeon 8060S Graphics, gfx1151, …`.
fn note_log_line(line: &str, rows: &mut Rows) {
    if let Some((commit, number)) = after(line, "build: ").and_then(|rest| rest.split_once(" (")) {
        state_build(Some(commit.into()), Some(number.trim_end_matches(')').into()), rows);
    } else if let Some((index, rest)) = after(line, "Device ").and_then(|r| r.split_once(": "))
        && index.parse::<u32>().is_ok()
    {
        rows.state(DEVICE, rest.split_once(',').map(|(name, _)| name));
    }
}

fn cells(line: &str) -> Option<Vec<&str>> {
    let inside = line.trim().strip_prefix('|')?;
    Some(inside.strip_suffix('|').unwrap_or(inside).split('|').map(str::trim).collect())
}

fn is_header(cells: &[&str]) -> bool {
    matches!(cells, [.., test, rate]
        if test.eq_ignore_ascii_case("test") && rate.eq_ignore_ascii_case("t/s"))
}

/// Consoles and editors turn the `±` into all sorts of things, so any word stands for it.
fn split_figures(cell: &str) -> (&str, &str) {
    let is_sign = |word: &&str| !word.contains(|c: char| c.is_ascii_alphanumeric());
    let sign = cell.split_whitespace().find(is_sign).unwrap_or("±");
    cell.split_once(sign).unwrap_or((cell, "0"))
}
