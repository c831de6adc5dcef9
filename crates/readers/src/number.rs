//! Numbers as tools, locales and spreadsheets spell them.

use std::fmt;

use crate::source::{after, excerpt};

/// Separators that only ever group digits.
const GROUPERS: [char; 7] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’', '_'];

/// What one input means by `1.234` and `1,234`. Every other spelling speaks for itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Marks {
    /// A point is the decimal mark, and a comma groups.
    Point,
    /// A comma is the decimal mark, and a point groups.
    Comma,
    /// A point is the decimal mark, and a comma could be either.
    UnsureOfComma,
    /// Both could be either.
    Unsure,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum BadNumber {
    Ambiguous(String),
    NotANumber,
}

impl fmt::Display for BadNumber {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ambiguous(text) => write!(
                f,
                "`{text}` is ambiguous: its separator may group thousands or be the decimal mark; \
                 write it as {} or {}0",
                text.replace([',', '.'], ""),
                text.replace(',', "."),
            ),
            Self::NotANumber => f.write_str("the value is not a number"),
        }
    }
}

impl Marks {
    /// The convention that an input's numbers show, or `self` where none of them shows one.
    pub(crate) fn unless_shown_by<'a>(self, numbers: impl Iterator<Item = &'a str>) -> Self {
        let mut shown = numbers.filter_map(|text| match decimal_mark(text) {
            Spelling::Decimal(mark) if Self::Unsure.parse(text).is_ok() => Some(mark),
            _ => None,
        });
        match shown.next() {
            None => self,
            Some(first) if shown.any(|mark| mark != first) => Self::Unsure,
            Some(',') => Self::Comma,
            Some(_) => Self::Point,
        }
    }

    /// `NaN` and `inf` are numbers here; the metric that holds one has failed.
    pub(crate) fn parse(self, text: &str) -> Result<f64, BadNumber> {
        if matches!(self, Self::Point | Self::UnsureOfComma)
            && let Ok(value) = text.parse()
        {
            return Ok(value);
        }
        if let Some(value) = non_finite(text) {
            return Ok(value);
        }
        let decimal = match (decimal_mark(text), self) {
            (Spelling::Decimal(mark), _) => mark,
            (Spelling::Either(_), Self::Comma) => ',',
            (Spelling::Either(','), Self::UnsureOfComma) | (Spelling::Either(_), Self::Unsure) => {
                return Err(BadNumber::Ambiguous(excerpt(text.trim())));
            }
            _ => '.',
        };
        let (sign, digits) = split_sign(text);
        let (whole, fraction) = digits.split_once(decimal).unwrap_or((digits, ""));
        let groups: Vec<&str> =
            whole.split(|c| c == '.' || c == ',' || GROUPERS.contains(&c)).collect();
        // Groups of two are the Indian way: 12,34,567.
        if let [first, middle @ .., last] = &groups[..]
            && !(is_digits(first, 1..=3)
                && middle.iter().all(|group| is_digits(group, 2..=3))
                && is_digits(last, 3..=3))
        {
            return Err(BadNumber::NotANumber);
        }
        let point = if fraction.is_empty() { "" } else { "." };
        let plain = format!("{sign}{}{point}{fraction}", groups.concat());
        plain.parse().map_err(|_| BadNumber::NotANumber)
    }
}

/// What is not finite, as C, Microsoft's C, Go, Python and Java print it.
pub(crate) fn non_finite(text: &str) -> Option<f64> {
    let (sign, word) = split_sign(text);
    let is = |known: &[&str]| known.iter().any(|known| known.eq_ignore_ascii_case(word));
    let starts = |known: &[&str]| known.iter().any(|known| after(word, known).is_some());
    if is(&["inf", "infinity", "∞"]) || starts(&["1.#INF"]) {
        Some(if sign.is_empty() { f64::INFINITY } else { f64::NEG_INFINITY })
    } else {
        (is(&["nan"]) || starts(&["nan(", "1.#IND", "1.#QNAN", "1.#SNAN"])).then_some(f64::NAN)
    }
}

/// The step of a printed number's last digit: 0.01 for `2.50`. An exponent leaves it unknown.
pub(crate) fn print_step(text: &str, value: f64) -> Option<f64> {
    let digits = text.chars().filter(char::is_ascii_digit).collect::<String>();
    if text.contains(['e', 'E']) || !value.is_finite() {
        return None;
    }
    // The digits alone are the value counted in steps, whichever mark groups them.
    let decimals = match digits.parse::<f64>().ok()? {
        0.0 => digits.len() as f64 - 1.0,
        steps => (steps / value.abs()).log10().round(),
    };
    Some(10_f64.powi(decimals as i32).recip())
}

enum Spelling {
    Unmarked,
    /// The decimal mark is this one, or would be if there were a fraction.
    Decimal(char),
    /// One mark, with three digits after it.
    Either(char),
}

fn decimal_mark(text: &str) -> Spelling {
    let (_, digits) = split_sign(text);
    let Some(at) = digits.rfind(['.', ',']) else { return Spelling::Unmarked };
    let (before, after) = (&digits[..at], &digits[at + 1..]);
    let (mark, other) = if digits[at..].starts_with('.') { ('.', ',') } else { (',', '.') };
    if before.contains(mark) {
        Spelling::Decimal(other)
    } else if is_digits(before, 1..=3) && !before.starts_with('0') && is_digits(after, 3..=3) {
        Spelling::Either(mark)
    } else {
        Spelling::Decimal(mark)
    }
}

fn split_sign(text: &str) -> (&'static str, &str) {
    let text = text.trim();
    match text.strip_prefix(['-', '−']) {
        Some(digits) => ("-", digits),
        None => ("", text.strip_prefix('+').unwrap_or(text)),
    }
}

fn is_digits(text: &str, lengths: std::ops::RangeInclusive<usize>) -> bool {
    lengths.contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spelling_that_speaks_for_itself_needs_no_convention() {
        for (text, value) in [
            ("13,967,756.30", 13967756.3),
            ("13.967.756,30", 13967756.3),
            ("1,234,567", 1234567.0),
            ("12,34,567", 1234567.0),
            ("1\u{202f}234,5", 1234.5),
            ("1'234.5", 1234.5),
            ("0,125", 0.125),
            ("1234,567", 1234.567),
            ("−2,5", -2.5),
            ("1,5E+03", 1500.0),
            (" 7 ", 7.0),
        ] {
            for marks in [Marks::Point, Marks::Comma, Marks::UnsureOfComma, Marks::Unsure] {
                assert_eq!(marks.parse(text), Ok(value), "{text} with {marks:?}");
            }
        }
    }

    #[test]
    fn one_mark_before_three_digits_follows_the_other_numbers() {
        let read = |others: &[&str], text| {
            Marks::UnsureOfComma.unless_shown_by(others.iter().copied()).parse(text).ok()
        };
        assert_eq!(read(&["2.5"], "1,234"), Some(1234.0));
        assert_eq!(read(&["2,5"], "1,234"), Some(1.234));
        assert_eq!(read(&["2,5"], "1.234"), Some(1234.0));
        assert_eq!(read(&["7", "v1.2"], "1.234"), Some(1.234));
        assert_eq!(read(&["7", "v1.2"], "1,234"), None);
        assert_eq!(read(&["2.5", "2,5"], "1.234"), None);
    }

    #[test]
    fn misplaced_separators_are_not_numbers() {
        for text in ["", ",", "1,2,3", "1.2.3", "12 34", "1,23.4", "--1", "1.5 ms"] {
            assert_eq!(Marks::Point.parse(text), Err(BadNumber::NotANumber), "{text}");
        }
    }
}
