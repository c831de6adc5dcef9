//! Whether two answers are the same, where their numbers may differ a little.

use std::sync::LazyLock;

use iron_envelope::Agreement;
use regex::Regex;

/// A number, a word, or one other character.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?\b|\w+|\S")
        .expect("it is valid")
});

/// How much of a wrong answer is quoted.
const LONGEST_QUOTE: usize = 120;

/// Whether two values of one check agree. Where an answer has several numbers, the whole ones are
/// ids or counts, such as a model's tokens, and those must be equal.
pub fn is_same_answer(ours: &str, theirs: &str, within: Option<Agreement>) -> bool {
    let has_other_id = || {
        let both = TOKEN.find_iter(ours).zip(TOKEN.find_iter(theirs));
        let mut numbers = Vec::from_iter(both.map(|(a, b)| [a.as_str(), b.as_str()]));
        numbers.retain(|[own, _]| own.parse::<f64>().is_ok());
        let is_whole = |number: &&str| number.parse::<i128>().is_ok();
        numbers.len() > 1 && numbers.iter().any(|two| two[0] != two[1] && two.iter().all(is_whole))
    };
    ours == theirs || first_difference(ours, theirs, within).is_none() && !has_other_id()
}

/// Both answers from the line where they part, if they do.
pub fn first_difference(
    ours: &str,
    theirs: &str,
    within: Option<Agreement>,
) -> Option<[String; 2]> {
    let places = match within {
        _ if ours == theirs => return None,
        None => {
            let same = ours.chars().zip(theirs.chars()).take_while(|(a, b)| a == b);
            [same.map(|(c, _)| c.len_utf8()).sum(); 2]
        }
        Some(within) => {
            let (mut left, mut right) = (TOKEN.find_iter(ours), TOKEN.find_iter(theirs));
            loop {
                match (left.next(), right.next()) {
                    (None, None) => return None,
                    (Some(a), Some(b)) if agree(a.as_str(), b.as_str(), within) => {}
                    (a, b) => {
                        break [
                            a.map_or(ours.len(), |a| a.start()),
                            b.map_or(theirs.len(), |b| b.start()),
                        ];
                    }
                }
            }
        }
    };
    Some([(ours, places[0]), (theirs, places[1])].map(|(text, at)| {
        let line = text[..at].rfind('\n').map_or(0, |end| end + 1);
        let start = text.ceil_char_boundary(line.max(at.saturating_sub(LONGEST_QUOTE / 2)));
        let quote: String =
            text[start..].lines().next().unwrap_or("").chars().take(LONGEST_QUOTE).collect();
        if start > line { format!("…{quote}") } else { quote }
    }))
}

fn agree(ours: &str, theirs: &str, within: Agreement) -> bool {
    ours == theirs
        || ours.parse::<f64>().ok().zip(theirs.parse::<f64>().ok()).is_some_and(|(ours, theirs)| {
            theirs.is_finite()
                && (ours - theirs).abs() <= within.absolute.max(within.relative * theirs.abs())
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_whole_numbers_of_a_list_are_ids_and_must_be_equal() {
        let within = Some(Agreement { relative: 0.02, absolute: 0.0 });
        assert!(is_same_answer("1010", "1000", within));
        assert!(is_same_answer("ppl 6.05 over 300 chunks", "ppl 6.0 over 300 chunks", within));
        assert!(!is_same_answer("12 7 1001", "12 7 1000", within));
        assert!(!is_same_answer("6.2", "6.0", within) && !is_same_answer("6.05", "6.0", None));
    }

    #[test]
    fn numbers_agree_within_either_bound_and_words_exactly() {
        let within = Some(Agreement { relative: 1e-3, absolute: 1e-6 });
        let differ = |ours, theirs| first_difference(ours, theirs, within);
        assert_eq!(differ("sum=[1000.9, 5e-7]", "sum=[1e3,  0.0]\n"), None);
        assert_eq!(
            differ("ok\nx 1001.1", "ok\nx 1000"),
            Some(["x 1001.1".into(), "x 1000".into()])
        );
        for (ours, theirs) in
            [("sum 1", "total 1"), ("1 2", "1"), ("NaN", "1"), ("1", "inf"), ("a1000", "a1001")]
        {
            assert!(differ(ours, theirs).is_some(), "{ours} and {theirs}");
        }
        assert!(first_difference("1.0", "1.00", None).is_some());
    }
}
