//! Numbers, scaled and grouped for reading.

use iron_envelope::unit;

/// What stands where there is no value.
pub(crate) const BLANK: &str = "—";

/// A float has no more digits than this.
const MOST_DECIMALS: usize = 17;

/// Families of units, smallest first, and how many of each make the next.
const LADDERS: [(&[&str], f64); 3] = [
    (&["ns", "µs", "ms", "s"], 1e3),
    (&["B", "KiB", "MiB", "GiB", "TiB"], 1024.0),
    (&["B/s", "kB/s", "MB/s", "GB/s", "TB/s"], 1e3),
];

/// The unit in which related values are shown.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ScaledUnit<'a> {
    unit: &'a str,
    factor: f64,
    is_whole: bool,
}

impl<'a> ScaledUnit<'a> {
    /// The scale at which the smallest of `values` has between one and four digits.
    pub(crate) fn fitting(unit: Option<&'a str>, values: impl IntoIterator<Item = f64>) -> Self {
        let (mut least, mut is_whole) = (f64::INFINITY, true);
        for value in values {
            is_whole &= value.fract() == 0.0;
            least = if value == 0.0 { least } else { least.min(value.abs()) };
        }
        // Every figure is for one operation, and a scaled one would not say so either.
        let unit = unit.map_or("", |unit| {
            let unit = unit.strip_suffix("/op").unwrap_or(unit);
            unit.strip_suffix("/iter").unwrap_or(unit)
        });
        let own = Self { unit, factor: 1.0, is_whole };
        if own.unit.is_empty() || least.is_infinite() || (1.0..1e3).contains(&least) {
            return own;
        }
        let best = LADDERS.iter().find_map(|&(units, step)| {
            let smallest = unit::factor(own.unit, units[0])?;
            let rung = |at: usize| (units[at], smallest / step.powi(at as i32));
            let fits = |&(_, factor): &(&str, f64)| least * factor >= 1.0;
            Some((1..units.len()).rev().map(rung).find(fits).unwrap_or(rung(0)))
        });
        match best {
            Some((unit, factor)) if (factor - 1.0).abs() > 1e-9 => {
                Self { unit, factor, is_whole: false }
            }
            _ => own,
        }
    }

    pub(crate) fn unit(self) -> &'a str {
        self.unit
    }

    /// The number alone.
    pub(crate) fn bare(self, value: f64) -> String {
        if self.is_whole && value.fract() == 0.0 && value.abs() < 1e15 {
            fixed(value, 0)
        } else {
            number(value * self.factor)
        }
    }

    /// The number and its unit.
    pub(crate) fn show(self, value: f64) -> String {
        let mut text = self.bare(value);
        if !self.unit.is_empty() {
            text.extend([" ", self.unit]);
        }
        text
    }

    pub(crate) fn show_or_blank(self, value: Option<f64>) -> String {
        value.map_or_else(|| BLANK.to_owned(), |value| self.show(value))
    }
}

/// A value in the unit that suits it.
pub(crate) fn quantity(value: f64, unit: Option<&str>) -> String {
    ScaledUnit::fitting(unit, [value]).show(value)
}

/// A difference, with its sign.
pub(crate) fn difference(value: f64, unit: Option<&str>) -> String {
    let mut text = quantity(value, unit);
    if value > 0.0 {
        text.insert(0, '+');
    }
    text
}

/// At least three significant digits, with thousands grouped.
pub(crate) fn number(value: f64) -> String {
    match value.abs() {
        size if !size.is_finite() => BLANK.to_owned(),
        0.0 => "0".to_owned(),
        ..1e-4 | 1e15.. => format!("{value:.2e}"),
        ..0.001 => fixed(value, 6),
        ..0.01 => fixed(value, 5),
        ..1.0 => fixed(value, 4),
        ..100.0 => fixed(value, 2),
        ..1e5 => fixed(value, 1),
        _ => fixed(value, 0),
    }
}

pub(crate) fn whole(count: usize) -> String {
    fixed(count as f64, 0)
}

/// A fraction in per cent, with this many decimals.
pub(crate) fn percent(fraction: f64, decimals: usize) -> String {
    match fraction * 100.0 {
        size if size.abs() < 1e6 => fixed(size, decimals) + "%",
        size => number(size.clamp(f64::MIN, f64::MAX)) + "%",
    }
}

/// A relative change in per cent, with its sign.
pub(crate) fn signed_percent(fraction: f64, decimals: usize) -> String {
    let mut text = percent(fraction, decimals);
    if !text.starts_with('-') {
        text.insert(0, '+');
    }
    text
}

/// The two ends of an interval, with one decimal or as many more as it takes for them to differ.
pub(crate) fn told_apart(edges: [f64; 2], show: fn(f64, usize) -> String) -> [String; 2] {
    let with = |decimals| edges.map(|edge| show(edge, decimals));
    (1..=MOST_DECIMALS).map(with).find(|[low, high]| low != high).unwrap_or_else(|| with(1))
}

/// A size in per cent, as short as it can be: `2%`, `5.4%`, `139%`.
pub(crate) fn rough_percent(fraction: f64) -> String {
    percent(fraction, usize::from(fraction.abs() < 0.0995)).replace(".0%", "%")
}

fn fixed(value: f64, decimals: usize) -> String {
    let mut text = format!("{:.decimals$}", value.abs());
    let digits = text.bytes().take_while(|&byte| byte != b'.').count();
    for at in (1..digits.saturating_sub(2)).rev().step_by(3) {
        text.insert(at, ',');
    }
    if value < 0.0 && text.contains(|c| matches!(c, '1'..='9')) {
        text.insert(0, '-');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_grouped_and_keep_their_digits() {
        for (value, shown) in [
            (64.71, "64.71"),
            (78.5, "78.50"),
            (1384.2, "1,384.2"),
            (-1234567.8, "-1,234,568"),
            (0.7, "0.7000"),
            (0.00676, "0.00676"),
            (-0.000123, "-0.000123"),
            (0.0000123, "1.23e-5"),
            (1e300, "1.00e300"),
            (f64::NAN, BLANK),
        ] {
            assert_eq!(number(value), shown);
        }
    }

    #[test]
    fn quantities_take_the_unit_that_suits_them() {
        for (value, unit, shown) in [
            (0.0123, "s", "12.30 ms"),
            (1500.0, "ns/op", "1.50 µs"),
            (999.0, "ns/op", "999 ns"),
            (0.25, "ns", "0.2500 ns"),
            (3145728.0, "B", "3.00 MiB"),
            (2500.5, "MB/s", "2.50 GB/s"),
            (12345.0, "tok/s", "12,345 tok/s"),
            (0.0, "B/op", "0 B"),
        ] {
            assert_eq!(quantity(value, Some(unit)), shown);
        }
    }

    #[test]
    fn a_change_that_rounds_to_nothing_is_not_negative() {
        assert_eq!(signed_percent(-1e-9, 2), "+0.00%");
        assert_eq!(signed_percent(0.2131, 2), "+21.31%");
        assert_eq!([0.02, 0.054, 1.39].map(rough_percent), ["2%", "5.4%", "139%"]);
    }
}
