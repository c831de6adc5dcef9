//! Text and numbers that are in no format, such as what a program prints, read as the formats are.

use std::borrow::Cow;

use crate::number::Marks;
use crate::{Error, source};

/// Bytes as text whose lines end in `\n`, without colour codes.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    source::decode(bytes).0
}

/// Numbers as one program spells them. `1,234` is refused as ambiguous, unless the other numbers
/// show what the comma means, or they are known to be whole.
///
/// ```
/// assert_eq!(iron_readers::plain::numbers(&["1,234", "2.5"], false)?, [1234.0, 2.5]);
/// assert!(iron_readers::plain::numbers(&["1,234"], false).is_err());
/// # Ok::<(), iron_readers::Error>(())
/// ```
pub fn numbers(texts: &[impl AsRef<str>], are_whole: bool) -> Result<Vec<f64>, Error> {
    let texts = || texts.iter().map(AsRef::as_ref);
    let marks =
        if are_whole { Marks::Point } else { Marks::UnsureOfComma }.unless_shown_by(texts());
    let number = |text| {
        let (origin, place) = ("the output".into(), String::new());
        marks.parse(text).map_err(|bad| Error::Invalid { origin, place, cause: bad.to_string() })
    };
    texts().map(number).collect()
}
