//! One spelling for the parts of a key, which spreadsheets and data frames write in their own ways.

use std::borrow::Cow;

/// Every whole number up to this one is exact as a float.
const MAX_EXACT: f64 = (1_u64 << 53) as f64;

const GROUPERS: [char; 4] = [',', '\u{a0}', '\u{202f}', '\''];

/// Rewrites only what cannot be another value: `64.0`, `1,024`, `1.00E+06` and `TRUE`. `3.10` stays
/// as it is, since it may be a version that stands beside `3.1`, and `1.000` may be a thousand.
pub fn canonical(text: &str) -> Cow<'_, str> {
    if let Some(truth) = ["true", "false"].into_iter().find(|t| t.eq_ignore_ascii_case(text)) {
        return truth.into();
    }
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    if !unsigned.starts_with(|c: char| c.is_ascii_digit()) || is_digits(unsigned) {
        return text.into();
    }
    // Without a point or a sign, `12e3` is as likely to be part of a hash.
    if unsigned.contains(['e', 'E']) && unsigned.contains(['.', '+', '-']) {
        let number = text.parse::<f64>().ok().filter(|number| number.abs() <= MAX_EXACT);
        return number.map_or(text.into(), |number| number.to_string().into());
    }
    if is_grouped(unsigned, &['.']) {
        return text.into();
    }
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    if fraction.bytes().all(|byte| byte == b'0')
        && (is_digits(whole) || is_grouped(whole, &GROUPERS))
    {
        let sign = &text[..text.len() - unsigned.len()];
        return sign.chars().chain(whole.chars().filter(char::is_ascii_digit)).collect();
    }
    text.into()
}

/// As [`canonical`], and also without padding zeros or a decimal comma. Different values can share
/// this form, so it only serves to find a partner for a key that has none.
pub fn loose(text: &str) -> String {
    let text = canonical(text);
    let (sign, unsigned) = text.split_at(usize::from(text.starts_with('-')));
    let (whole, fraction) = unsigned.split_once(['.', ',']).unwrap_or((unsigned, "0"));
    if (whole.is_empty() || is_digits(whole)) && is_digits(fraction) {
        format!("{sign}{}.{}", whole.trim_start_matches('0'), fraction.trim_end_matches('0'))
    } else {
        text.into_owned()
    }
}

/// As [`loose`], for a locale in which points group thousands.
pub fn loose_without_points(text: &str) -> String {
    if is_grouped(text, &['.']) { loose(&text.replace('.', "")) } else { loose(text) }
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_grouped(text: &str, marks: &[char]) -> bool {
    let mut groups = text.split(marks);
    groups.next().is_some_and(|g| is_digits(g) && g.len() <= 3 && !g.starts_with('0'))
        && groups.all(|group| is_digits(group) && group.len() == 3)
}
