//! Values that people write in more than one way.

use std::time::Duration;

use iron_envelope::Agreement;
use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Error;

/// Reads a time such as `90s`, `10m` or `1h30m`. A bare number is seconds.
pub fn parse_duration(text: &str) -> Result<Duration, Error> {
    let time = match text.trim().parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => text.trim().parse::<SignedDuration>().ok().and_then(|time| time.try_into().ok()),
    };
    time.filter(|time| !time.is_zero()).ok_or_else(|| {
        Error::Invalid(format!("`{text}` is not a length of time; write it as 90s, 10m or 1h30m"))
    })
}

/// Reads a fraction such as `0.02` or `2%`.
pub fn parse_fraction(text: &str) -> Result<f64, Error> {
    let (number, whole) = text.trim().strip_suffix('%').map_or((text, 1.0), |n| (n, 100.0));
    let fraction = number.trim().parse::<f64>().ok().filter(|n| n.is_finite() && *n >= 0.0);
    fraction.map(|fraction| fraction / whole).ok_or_else(|| {
        Error::Invalid(format!(
            "`{text}` is not a fraction of zero or more; write it as 0.02 or 2%"
        ))
    })
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected text, a number, true or false")]
#[schemars(inline)]
pub enum Scalar {
    Text(String),
    Whole(i64),
    Decimal(f64),
    Flag(bool),
}

impl Scalar {
    pub fn text(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Whole(number) => number.to_string(),
            Self::Decimal(number) => format!("{number:?}"),
            Self::Flag(flag) => flag.to_string(),
        }
    }
}

/// Seconds, or a time such as "90s", "10m" or "1h30m".
#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "Scalar")]
pub struct Time(pub Duration);

impl TryFrom<Scalar> for Time {
    type Error = Error;

    fn try_from(value: Scalar) -> Result<Self, Error> {
        parse_duration(&value.text()).map(Self)
    }
}

/// A fraction below 1 such as 0.02, or a percentage such as "2%".
#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "Scalar")]
pub struct Fraction(pub f64);

impl TryFrom<Scalar> for Fraction {
    type Error = Error;

    fn try_from(value: Scalar) -> Result<Self, Error> {
        let text = value.text();
        match parse_fraction(&text)? {
            fraction if fraction >= 1.0 && !text.contains('%') => Err(Error::Invalid(format!(
                "{text} as a fraction is {}%; write \"{text}%\" if you mean that many per cent",
                fraction * 100.0
            ))),
            fraction => Ok(Self(fraction)),
        }
    }
}

/// One value, or a list of them.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected one value, or a list of values")]
#[schemars(inline)]
pub enum Several<T> {
    One(T),
    List(Vec<T>),
}

impl<T> Default for Several<T> {
    fn default() -> Self {
        Self::List(Vec::new())
    }
}

impl<T> std::ops::Deref for Several<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match self {
            Self::One(value) => std::slice::from_ref(value),
            Self::List(values) => values,
        }
    }
}

/// How far numbers may differ: a fraction such as "1%", or a table with `relative` and `absolute`.
#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(from = "Bounds")]
pub struct Within(pub Agreement);

#[derive(Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a fraction such as \"1%\", or { relative = …, absolute = … }"
)]
#[schemars(inline)]
enum Bounds {
    Relative(Fraction),
    Both(Agreement),
}

impl From<Bounds> for Within {
    fn from(bounds: Bounds) -> Self {
        Self(match bounds {
            Bounds::Relative(Fraction(relative)) => Agreement { relative, absolute: 0.0 },
            Bounds::Both(both) => both,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_as_people_write_them() {
        for (text, millis) in [
            ("90", 90_000),
            ("1.5s", 1500),
            ("500ms", 500),
            ("10 min", 600_000),
            ("1h30m", 5_400_000),
        ] {
            assert_eq!(parse_duration(text).unwrap().as_millis(), millis, "{text}");
        }
        for text in ["", "0", "-5s", "soon", "NaN", "1e400"] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }

    #[test]
    fn fractions_may_be_percentages() {
        assert_eq!(["0.02", "2%", " 2 % "].map(|text| parse_fraction(text).unwrap()), [0.02; 3]);
        for text in ["-0.1", "inf", "NaN", "0,02"] {
            assert!(parse_fraction(text).is_err(), "{text}");
        }
    }
}
