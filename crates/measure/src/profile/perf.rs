//! Linux's `perf`, sampling by a software clock so that it works in a virtual machine.

use std::collections::HashMap;

use super::callers::{Callers, Place};
use super::inlining::Symbols;
use super::names;
use iron_harness::Sample;

/// The least CPU time between two samples. It is prime, so that it keeps in step with no timer.
pub(crate) const SHORTEST_PERIOD_NANOS: u32 = 200_003;

/// More samples than this in one run would only fill the disk and the memory.
const MOST_SAMPLES: f64 = 5_000.0;

/// The nanoseconds between two samples of a run that takes this many.
pub(crate) fn period_for(run_nanos: f64) -> u32 {
    ((run_nanos / MOST_SAMPLES) as u32).max(SHORTEST_PERIOD_NANOS)
}

/// The words that come before a command to record it. An ordinary user may not sample the kernel.
pub(crate) fn record(file: &str, period: u32) -> Vec<String> {
    let flags = "perf record -q -g -e cpu-clock:u -k mono --no-buildid --no-buildid-cache -m 64 -c";
    let last = [&period.to_string(), "-o", file, "--"];
    flags.split(' ').chain(last).map(String::from).collect()
}

/// The command that prints a record for [`parse`].
pub(crate) fn script(file: &str) -> impl Iterator<Item = &str> {
    "perf script --no-inline --no-demangle -F time,ip,sym,symoff,dso -i".split(' ').chain([file])
}

/// Each sample is a line with its time, and then a line for each frame, the innermost first.
pub(crate) fn parse(text: &str, period: u32, symbols: &mut Symbols) -> Vec<Sample> {
    let mut known: HashMap<(&str, bool), Option<Vec<String>>> = HashMap::new();
    let (mut callers, mut skipped) = (Callers::default(), HashMap::new());
    let mut sample = |block| {
        let mut lines = str::lines(block).map(str::trim).filter(|line| !line.is_empty());
        let time = lines.next()?.split(':').next()?.parse().ok()?;
        let (mut stack, mut leaf) = (Vec::new(), "");
        for (depth, line) in lines.enumerate() {
            let is_caller = depth > 0;
            let frames = known.entry((line, is_caller));
            // Without frame pointers the chain runs into data, and nothing beyond that is true.
            let Some(frames) = frames.or_insert_with(|| frames_of(line, is_caller, symbols)) else {
                break;
            };
            match depth {
                0 => leaf = line,
                1 => {
                    let find = || callers.skipped(place_of(leaf), place_of(line));
                    let symbol = skipped.entry((leaf, line)).or_insert_with(find);
                    stack.extend(symbol.as_deref().map(names::of_symbol));
                }
                _ => {}
            }
            stack.extend(frames.iter().rev().cloned());
        }
        if stack.is_empty() {
            stack.push(names::of_file("unknown"));
        }
        stack.reverse();
        Some(Sample { stack, cost: period.into(), time })
    };
    text.split("\n\n").filter_map(&mut sample).collect()
}

/// A line is `ADDRESS SYMBOL+0xOFFSET (FILE)`. This gives the middle part and the file.
fn parts_of(line: &str) -> Option<(&str, &str)> {
    let (_, rest) = line.strip_suffix(')')?.split_once(' ')?;
    let (place, file) = rest.split_at(rest.find(" (/").or_else(|| rest.rfind(" ("))?);
    Some((place, &file[2..])).filter(|&(_, file)| file != "[unknown]")
}

fn place_of(line: &str) -> Option<Place<'_>> {
    let (place, file) = parts_of(line)?;
    let (symbol, offset) = place.rsplit_once("+0x")?;
    Some(Place { file, symbol, offset: u64::from_str_radix(offset, 16).ok()? })
}

fn frames_of(line: &str, is_caller: bool, symbols: &mut Symbols) -> Option<Vec<String>> {
    let Some(Place { file, symbol, offset }) = place_of(line) else {
        // perf names the map of a just-in-time compiler after the process, which no side shares.
        let (_, file) = parts_of(line)?;
        let is_compiled_late = file.ends_with(".map") || file.starts_with("//anon");
        return Some(vec![names::of_file(if is_compiled_late { "jit" } else { file })]);
    };
    // A caller's address is that of the instruction after its call.
    Some(symbols.frames(file, symbol, offset.saturating_sub(is_caller.into())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stack_ends_where_its_chain_breaks_and_keeps_no_path() {
        let text = "  12.500000: \n\t 11a0 _ZN1a1bEv+0x10 (/no/such (1)/app)\n\t 9f [unknown] (/no/libz.so)\n\
                    \t 7f00 [unknown] ([unknown])\n\t 12 main+0x4 (/no/app)\n\n  12.6: \n\nnonsense\n";
        let samples = parse(text, 1, &mut Symbols::default());
        let seen: Vec<_> = samples.iter().map(|s| (s.time, s.stack.join(";"))).collect();
        assert_eq!(
            seen,
            [(12.5, "[libz.so];(unknown caller);a::b".into()), (12.6, "[unknown]".into())]
        );
    }
}
