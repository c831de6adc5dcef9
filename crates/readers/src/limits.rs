//! How much one input may hold. A few bytes of input can stand for hundreds in memory, so a limit
//! on size alone is not enough. Within these limits, reading an input takes a few GB at most.

use iron_envelope::{Benchmark, Envelope, Metric};
use iron_matching::Params;
use memchr::{memchr_iter, memchr2, memrchr};

/// The size of an input, also once it is unpacked or decoded.
pub(crate) const MAX_BYTES: u64 = 512 << 20;
/// The values of JSON, the cells of a table, or the figures of repeated runs.
pub(crate) const MAX_VALUES: usize = 16_000_000;
/// The keys of one JSON object.
pub(crate) const MAX_KEYS: usize = 1_000_000;
/// Results, metrics and params, taken together.
pub(crate) const MAX_ENTRIES: usize = 2_000_000;
/// The same for all the files of a folder, which are often runs of one suite.
pub(crate) const MAX_FOLDER_ENTRIES: usize = 4 * MAX_ENTRIES;
/// The files and subfolders under a folder.
pub(crate) const MAX_FILES: usize = 1_000_000;
/// The lines of a format that is not JSON, and the length of each.
const MAX_LINES: usize = 16_000_000;
const MAX_LINE_BYTES: usize = 16 << 20;

/// A long name counts as one more entry for each so many bytes, since many rows may copy it.
const BYTES_PER_ENTRY: usize = 256;

/// serde makes room for several items in even the shortest list, so one counts as this many values.
const VALUES_PER_LIST: usize = 3;

/// A limit that an input is past.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Excess {
    #[error(
        "it holds more than {} million values, the limit for one input; split it into several \
         files, or leave out raw samples",
        MAX_VALUES / 1_000_000
    )]
    Values,
    #[error(
        "an object has more than {} million keys, the limit; split it into several files",
        MAX_KEYS / 1_000_000
    )]
    Keys,
    #[error(
        "it holds more than {} million results, metrics and params, the limit for one input; \
         split the suite and compare each part",
        MAX_ENTRIES / 1_000_000
    )]
    Entries,
    #[error(
        "its files hold more than {} million results, metrics and params, the limit for one \
         folder; give fewer runs",
        MAX_FOLDER_ENTRIES / 1_000_000
    )]
    FolderEntries,
    #[error(
        "it holds more than {} million files, the limit; name the folder that has the results",
        MAX_FILES / 1_000_000
    )]
    Files,
    #[error(
        "a line is longer than {} MiB, the limit for anything but JSON; remove that line",
        MAX_LINE_BYTES >> 20
    )]
    LongLine,
    #[error(
        "it has more than {} million lines, the limit for one input; split it into several files",
        MAX_LINES / 1_000_000
    )]
    Lines,
}

pub(crate) fn check_values(count: usize) -> Result<(), Excess> {
    if count > MAX_VALUES { Err(Excess::Values) } else { Ok(()) }
}

pub(crate) fn check_entries(count: usize) -> Result<(), Excess> {
    if count > MAX_ENTRIES { Err(Excess::Entries) } else { Ok(()) }
}

/// What one result, metric or param counts as, given the length of its text.
pub(crate) fn entry(text_bytes: usize) -> usize {
    1 + text_bytes / BYTES_PER_ENTRY
}

pub(crate) fn entries_of_row(row: &Benchmark) -> usize {
    let length = |text: &Option<String>| text.as_ref().map_or(0, String::len);
    let metric = |metric: &Metric| entry(metric.name.len() + length(&metric.unit));
    let params = row.params.iter().chain(&row.notes().defaults).chain(&row.notes().in_name);
    let params = params.map(|(name, value)| entry(name.len() + value.len()));
    let parts: usize = row.metrics.iter().map(metric).chain(params).sum();
    entry(row.name.len() + length(&row.variant)) + parts
}

pub(crate) fn entries_of(envelope: &Envelope) -> usize {
    envelope.results.iter().map(entries_of_row).sum()
}

pub(crate) fn check_lines(text: &str) -> Result<(), Excess> {
    if text.len() <= MAX_LINES.min(MAX_LINE_BYTES) {
        Ok(())
    } else if memchr_iter(b'\n', text.as_bytes()).count() > MAX_LINES {
        Err(Excess::Lines)
    } else if has_long_line(text.as_bytes()) {
        Err(Excess::LongLine)
    } else {
        Ok(())
    }
}

/// Leaps to the last line that starts within the limit, so that most lines are never looked at.
fn has_long_line(mut rest: &[u8]) -> bool {
    while rest.len() > MAX_LINE_BYTES {
        match memrchr(b'\n', &rest[..MAX_LINE_BYTES]) {
            Some(newline) => rest = &rest[newline + 1..],
            None => return true,
        }
    }
    false
}

/// A row that is shorter than the header costs as much as a whole one.
pub(crate) fn check_table(text: &str, delimiter: u8, columns: usize) -> Result<(), Excess> {
    let count = |byte| memchr_iter(byte, text.as_bytes()).count();
    check_values(count(delimiter).max(count(b'\n').saturating_mul(columns)))
}

/// Checks JSON before it goes to a parser that has no limits of its own. It need not be valid.
pub(crate) fn check_json(text: &str) -> Result<(), Excess> {
    // A list is the densest thing, at two bytes, so a file of ordinary size needs no counting.
    if text.len() / 2 * VALUES_PER_LIST < MAX_VALUES {
        return Ok(());
    }
    let (mut values, mut objects) = (1, 0);
    let mut keys_of_open_objects = Vec::new();
    let mut rest = text.as_bytes();
    while let [byte, after @ ..] = rest {
        rest = after;
        match byte {
            b'"' => rest = after_string(rest),
            b',' => values += 1,
            b'[' => values += VALUES_PER_LIST,
            b'{' => {
                (values, objects) = (values + 1, objects + 1);
                keys_of_open_objects.push(0);
                // In iron's own files an entry takes two objects at most.
                check_entries(objects / 2)?;
            }
            b'}' => _ = keys_of_open_objects.pop(),
            b':' => match keys_of_open_objects.last_mut() {
                Some(&mut MAX_KEYS) => return Err(Excess::Keys),
                Some(keys) => *keys += 1,
                None => {}
            },
            _ => {}
        }
        check_values(values)?;
    }
    Ok(())
}

/// What follows the quote that closes a JSON string.
fn after_string(mut inside: &[u8]) -> &[u8] {
    while let Some(at) = memchr2(b'"', b'\\', inside) {
        if inside[at] == b'"' {
            return &inside[at + 1..];
        }
        inside = inside.get(at + 2..).unwrap_or_default();
    }
    &[]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_with_its_newline_may_be_exactly_as_long_as_the_limit() {
        for (before, after) in [("", ""), ("a\nb\n", ""), ("", "\n"), ("a\n", "\nb\n")] {
            let longest = MAX_LINE_BYTES - usize::from(!after.is_empty());
            for length in [longest, longest + 1] {
                let text = [before, &"x".repeat(length), after].concat();
                assert_eq!(has_long_line(text.as_bytes()), length > longest);
            }
        }
    }
}
