//! What one line of `go test -bench` says.

use iron_envelope::Failure;

use crate::number::{BadNumber, Marks, print_step};
use crate::source::after;

pub(super) enum Line<'a> {
    /// A benchmark's name, and whatever follows it.
    Named(&'a str, &'a str),
    /// `--- FAIL: NAME`
    Failed(&'a str),
    /// `--- SKIP: NAME`
    Skipped(&'a str),
    /// The process died.
    Crash(Failure),
    /// `PASS` or `FAIL` alone, from the test binary.
    Outcome {
        passed: bool,
    },
    /// `ok PACKAGE 1.2s` or `FAIL PACKAGE …`, from the go command.
    Trailer {
        package: &'a str,
        passed: bool,
    },
    /// `goos:`, `goarch:`, `cpu:` or `pkg:`, and its value.
    Header(&'static str, &'a str),
    /// `Unit NAME better=higher assume=exact`, after the first word.
    Unit(&'a str),
    Other,
}

pub(super) struct Figure<'a> {
    pub value: f64,
    pub unit: &'a str,
    pub print_step: Option<f64>,
}

pub(super) fn classify(line: &str) -> Line<'_> {
    let mut rest = line;
    let first = next_word(&mut rest);
    // As in Go, `Benchmarking` is a word and not a benchmark.
    if after(first, "Benchmark").is_some_and(|own| !own.starts_with(char::is_lowercase)) {
        return Line::Named(first, rest);
    }
    let mut words = rest.split_ascii_whitespace();
    let header =
        ["goos:", "goarch:", "cpu:", "pkg:"].iter().find(|k| k.eq_ignore_ascii_case(first));
    match (first, words.next(), words.next()) {
        _ if let Some(key) = header => Line::Header(key, rest.trim()),
        ("---", Some("FAIL:"), Some(name)) => Line::Failed(name),
        ("---", Some("SKIP:"), Some(name)) => Line::Skipped(name),
        ("panic:", ..) | ("fatal", Some("error:"), _) => Line::Crash(Failure::Exit),
        ("exit", Some("status"), Some(_)) if words.next().is_none() => Line::Crash(Failure::Exit),
        ("signal:", Some(_), _) => Line::Crash(Failure::Signal),
        ("***", Some("Test"), Some("killed" | "killed:")) => Line::Crash(Failure::Timeout),
        ("PASS" | "FAIL", None, _) => Line::Outcome { passed: first == "PASS" },
        ("ok" | "FAIL", Some(package), Some(detail)) if is_trailer_detail(detail) => {
            Line::Trailer { package, passed: first == "ok" }
        }
        ("Unit", Some(_), Some(_)) => Line::Unit(rest),
        _ => Line::Other,
    }
}

/// Takes a word off the front, or nothing at the end. Most of the time of reading is spent here,
/// and this is faster than `split_ascii_whitespace`.
#[inline]
fn next_word<'a>(text: &mut &'a str) -> &'a str {
    let bytes = text.as_bytes();
    let start = bytes.iter().take_while(|&&byte| byte <= b' ').count();
    let end = start + word_length(&bytes[start..]);
    let word = &text[start..end];
    *text = &text[end..];
    word
}

/// How many bytes come before the first space or control character. It tests eight at a time in one
/// integer (SWAR): the subtraction sets the top bit of the first byte that is too small.
#[inline]
fn word_length(bytes: &[u8]) -> usize {
    const FIRST_VISIBLE: u64 = u64::from_le_bytes([b'!'; 8]);
    const TOP_BITS: u64 = u64::from_le_bytes([0x80; 8]);
    let (chunks, tail) = bytes.as_chunks::<8>();
    for (index, &chunk) in chunks.iter().enumerate() {
        let chunk = u64::from_le_bytes(chunk);
        let blanks = chunk.wrapping_sub(FIRST_VISIBLE) & !chunk & TOP_BITS;
        if blanks != 0 {
            return index * 8 + blanks.trailing_zeros() as usize / 8;
        }
    }
    chunks.len() * 8 + tail.iter().take_while(|&&byte| byte > b' ').count()
}

/// `0.17s`, `(cached)` or `[build failed]`.
fn is_trailer_detail(word: &str) -> bool {
    word.starts_with(['(', '['])
        || word.ends_with('s') && word.starts_with(|c: char| c.is_ascii_digit())
}

/// Reads `ITERATIONS VALUE UNIT VALUE UNIT…` into `pairs`.
pub(super) fn figures<'a>(
    text: &'a str,
    marks: Marks,
    pairs: &mut Vec<Figure<'a>>,
) -> Result<(), BadNumber> {
    pairs.clear();
    let mut rest = text;
    if !is_count(next_word(&mut rest)) {
        return Err(BadNumber::NotANumber);
    }
    loop {
        let (value, print_step) = match next_word(&mut rest) {
            "" if !pairs.is_empty() => return Ok(()),
            word if marks == Marks::Point
                && let Some((value, step)) = short_decimal(word) =>
            {
                (value, Some(step))
            }
            word => marks.parse(word).map(|value| (value, print_step(word, value)))?,
        };
        let unit = next_word(&mut rest);
        if is_numeral(unit) {
            return Err(BadNumber::NotANumber);
        }
        pairs.push(Figure { value, unit, print_step });
    }
}

/// Nearly every value that Go prints, with the step of its last digit. Up to 15 digits and their
/// power of ten are exact in a float, so one division rounds as a full parser does, but faster.
#[inline]
fn short_decimal(word: &str) -> Option<(f64, f64)> {
    if !(1..=15).contains(&word.len()) || word == "." {
        return None;
    }
    let (mut digits, mut scale) = (0_i64, None);
    for byte in word.bytes() {
        match byte {
            b'0'..=b'9' => {
                digits = digits * 10 + i64::from(byte - b'0');
                scale = scale.map(|scale: i64| scale * 10);
            }
            b'.' if scale.is_none() => scale = Some(1),
            _ => return None,
        }
    }
    let scale = scale.unwrap_or(1) as f64;
    Some((digits as f64 / scale, scale.recip()))
}

/// Whether a name without figures starts a result all the same. It may also be a title, a log
/// line, or the name alone that `-v` prints before each benchmark and group.
pub(super) fn heads_a_result(name: &str, rest: &str) -> bool {
    name.strip_prefix("Benchmark").is_some_and(|own| !own.is_empty())
        && (rest.trim_start_matches(' ').starts_with('\t')
            || !numeric_suffix(name).is_empty() && !rest.trim().is_empty())
}

/// Whether a count is followed by text where a figure should be, as in `1 timed out ns/op`.
pub(super) fn has_text_for_a_figure(rest: &str) -> bool {
    let words = || rest.split_ascii_whitespace();
    let is_unit = |word: &str| word.ends_with("/op") || word.ends_with("/s");
    let is_text = |word: &str| !word.starts_with(|c: char| c.is_ascii_digit());
    words().next().is_some_and(is_count)
        && words().zip(words().skip(1)).any(|(value, unit)| is_text(value) && is_unit(unit))
}

/// The figures at the end of a line that starts with what the benchmark printed. Go pads the
/// count with spaces and ends it with a tab.
pub(super) fn after_log_text(text: &str) -> &str {
    let count_end = text.find(" ns/op").and_then(|unit| text[..unit].rfind('\t'));
    let count_start = count_end.and_then(|end| text[..end].rfind([' ', '\t']));
    &text[count_start.unwrap_or(0)..]
}

/// Whether a line holds a count, a value and a unit per operation, whatever stands before them.
pub(super) fn has_stray_figures(text: &str) -> bool {
    let words = || text.split_ascii_whitespace();
    let mut threes = words().zip(words().skip(1)).zip(words().skip(2));
    threes.any(|((count, value), unit)| {
        unit.ends_with("/op") && is_count(count) && Marks::Point.parse(value).is_ok()
    })
}

fn is_count(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit())
        || [Marks::Point, Marks::Comma]
            .iter()
            .any(|m| m.parse(word).is_ok_and(|n| n.fract() == 0.0))
}

fn is_numeral(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.' || byte == b',')
}

/// The `-8` that stands for GOMAXPROCS, or for whatever else a name ends in.
pub(super) fn numeric_suffix(name: &str) -> &str {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    if stem.len() < name.len() && stem.ends_with('-') { &name[stem.len() - 1..] } else { "" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_ends_at_the_first_space_or_control_character() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let bytes: Vec<u8> = (0..rng.usize(..30)).map(|_| rng.u8(..)).collect();
            let expected = bytes.iter().take_while(|&&byte| byte > b' ').count();
            assert_eq!(word_length(&bytes), expected, "{bytes:?}");
        }
    }

    #[test]
    fn a_short_decimal_is_the_float_that_a_full_parser_gives() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let mut word: String = (0..rng.usize(1..15)).map(|_| rng.digit(10)).collect();
            word.insert(rng.usize(..=word.len()), '.');
            assert_eq!(short_decimal(&word).map(|read| read.0), word.parse().ok(), "{word}");
        }
        for other in ["", ".", "1.2.3", "-1", "1e3", "1234567890123456"] {
            assert_eq!(short_decimal(other), None, "{other}");
        }
    }
}
