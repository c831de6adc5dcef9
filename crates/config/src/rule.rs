//! The `[[rule]]` tables of `iron.toml`.

use iron_envelope::unit;
use iron_verdict::{Bound, Rule};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::values::{Fraction, Scalar, Several};

/// A rule for some rows.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RuleTable {
    /// Globs for the whole name of a benchmark or of a metric.
    #[serde(rename = "match")]
    pub rows: Several<String>,
    /// Globs that narrow those rows to some of their metrics.
    #[serde(default)]
    pub metric: Several<String>,
    /// The smallest change that matters.
    pub tolerance: Option<Fraction>,
    /// With false, a change in these rows is shown but does not gate.
    pub gates: Option<bool>,
    /// A row fails if it is shown to be above this, such as "20 ms".
    pub max: Option<Quantity>,
    /// A row fails if it is shown to be below this, such as "900 tok/s".
    pub min: Option<Quantity>,
}

/// A number and its unit.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(try_from = "Scalar")]
pub struct Quantity(f64, Option<String>);

impl TryFrom<Scalar> for Quantity {
    type Error = String;

    fn try_from(value: Scalar) -> Result<Self, String> {
        let text = value.text();
        let text = text.trim();
        let split = |end| Some((text.get(..end)?.parse::<f64>().ok()?, text[end..].trim()));
        let (number, unit) =
            (1..=text.len().min(40)).rev().find_map(split).unwrap_or((f64::NAN, ""));
        // The rest of `1,500 ms` or `1 500 ms` is no unit.
        if !number.is_finite()
            || unit.starts_with(|c: char| c.is_ascii_digit() || ",._'".contains(c))
        {
            return Err(format!(
                "`{text}` is not a limit; write a plain number and its unit, such as \"1500 ms\" or \"0.5 MiB\""
            ));
        }
        Ok(Self(number, (!unit.is_empty()).then(|| unit.to_owned())))
    }
}

impl Quantity {
    /// Its size in the unit of another.
    pub(crate) fn beside(&self, other: &Self) -> Option<[f64; 2]> {
        let [from, to] = [self, other].map(|own| own.1.as_deref().unwrap_or(""));
        Some([self.0 * unit::factor(from, to)?, other.0])
    }
}

impl RuleTable {
    /// Refuses a rule that would do nothing, or that nothing could meet.
    pub(crate) fn check(&self) -> Result<(), &'static str> {
        let both = self.min.as_ref().zip(self.max.as_ref()).and_then(|(min, max)| min.beside(max));
        match self {
            _ if self.rows.is_empty() => Err("a rule needs a glob in `match`"),
            Self { tolerance: None, gates: None | Some(true), max: None, min: None, .. } => {
                Err("a rule needs `tolerance`, `gates = false`, `max` or `min`")
            }
            _ if both.is_some_and(|[min, max]| min > max) => {
                Err("this rule's `min` is above its `max`")
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn has_same_rows(&self, other: &Self) -> bool {
        (&*self.rows, &*self.metric) == (&*other.rows, &*other.metric)
    }

    pub(crate) fn to_rule(&self) -> Rule {
        let mut rule = Rule::default();
        rule.name = format!("`{}`", self.rows.join("`, `"));
        (rule.rows, rule.metrics) = (self.rows.iter().collect(), self.metric.iter().collect());
        (rule.tolerance, rule.is_exempt) =
            (self.tolerance.map(|own| own.0), self.gates == Some(false));
        for (is_max, limit) in [(true, &self.max), (false, &self.min)] {
            rule.bounds.extend(limit.clone().map(|Quantity(value, unit)| Bound {
                is_max,
                value,
                unit,
            }));
        }
        rule
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_is_one_plain_number_and_its_unit() {
        let read = |text: &str| {
            Quantity::try_from(Scalar::Text(text.into())).ok().map(|own| (own.0, own.1))
        };
        assert_eq!(read("20ms"), Some((20.0, Some("ms".into()))));
        assert_eq!(read(" 1.5e3\u{a0}tok/s"), Some((1500.0, Some("tok/s".into()))));
        assert_eq!(read("3 elem/s"), Some((3.0, Some("elem/s".into()))));
        assert_eq!(read("0"), Some((0.0, None)));
        for bad in ["1,5 ms", "1 500 ms", "1.500.000 B", "ms", "", "inf s"] {
            assert_eq!(read(bad), None, "{bad}");
        }
    }
}
