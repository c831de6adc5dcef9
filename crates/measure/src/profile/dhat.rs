//! valgrind's DHAT, which tells who allocated the blocks that were on the heap at its peak.

use iron_harness::Sample;
use serde::Deserialize;

use super::names;

/// The starts of the names of allocators and standard containers, which would say nothing of where
/// to look. What they allocate counts as their caller's own.
const STANDARD: [&str; 9] = [
    "std::",
    "alloc::",
    "core::",
    "hashbrown::",
    "__gnu_cxx::",
    "__rust",
    "__rdl",
    "operator new",
    "[",
];

#[derive(Deserialize)]
struct Written {
    #[serde(rename = "pps")]
    sites: Vec<Site>,
    #[serde(rename = "ftbl")]
    frames: Vec<String>,
}

#[derive(Deserialize)]
struct Site {
    #[serde(rename = "gb")]
    bytes_at_peak: f64,
    /// Places in the table of frames, the innermost first.
    #[serde(rename = "fs")]
    stack: Vec<usize>,
}

/// The words that come before a command to record it, with one file in `folder` for each process.
pub(crate) fn record(folder: &str) -> Vec<String> {
    let flags = "valgrind -q --tool=dhat --trace-children=yes --demangle=no --num-callers=64 \
                 --read-inline-info=no";
    flags.split(' ').map(String::from).chain([format!("--dhat-out-file={folder}/%p")]).collect()
}

pub(crate) fn parse(bytes: &[u8]) -> Option<Vec<Sample>> {
    let Written { sites, frames } = serde_json::from_slice(bytes).ok()?;
    let sample = |site: &Site| {
        // The first frame is valgrind's own `malloc`.
        let names = site.stack.iter().skip(1).filter_map(|&at| name_of(frames.get(at)?));
        let mut stack = Vec::from_iter(names.rev());
        let is_own = |name: &String| {
            !STANDARD.iter().any(|start| name.trim_start_matches('<').starts_with(start))
        };
        stack.truncate(stack.iter().rposition(is_own).map_or(stack.len(), |at| at + 1));
        Sample { stack, cost: site.bytes_at_peak, time: 0.0 }
    };
    Some(sites.iter().filter(|site| site.bytes_at_peak > 0.0).map(sample).collect())
}

/// A frame is `0xADDRESS: SYMBOL (FILE:LINE)` or `0xADDRESS: SYMBOL (in PROGRAM)`.
fn name_of(frame: &str) -> Option<String> {
    match frame.split_once(": ")?.1.split_once(" (")? {
        ("???", place) => Some(names::of_file(place.strip_prefix("in ")?.strip_suffix(')')?)),
        (symbol, _) => Some(names::of_symbol(symbol)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_container_allocates_is_its_callers_own() {
        let text = r#"{"pps": [{"gb": 64, "fs": [1, 2, 3, 4]}, {"gb": 0, "fs": [1, 4]}], "ftbl": ["[root]",
            "0x1: malloc (in /no/vgpreload.so)", "0x2: _ZN5alloc3vec4grow17h0123456789abcdefE (vec.rs:1)",
            "0x3: load (a.c:3)", "0x4: ??? (in /no/app)"]}"#;
        let stack = vec!["[app]".into(), "load".into()];
        assert_eq!(parse(text.as_bytes()), Some(vec![Sample { stack, cost: 64.0, time: 0.0 }]));
    }
}
