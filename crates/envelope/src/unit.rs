//! Units: which can be converted into which, and what they measure.
//!
//! A unit is a quantity, or one quantity per another. "Per operation" is what a benchmark means
//! anyway, so `ns`, `ns/op` and `ns/iter` are one unit.

use crate::Better;

/// Spellings, the base that they measure, and their size in that base.
const QUANTITIES: &[(&[&str], &str, f64)] = &[
    (&["ps", "picosecond"], "s", 1e-12),
    (&["ns", "nsec", "nanosecond"], "s", 1e-9),
    (&["µs", "μs", "us", "usec", "microsecond"], "s", 1e-6),
    (&["ms", "msec", "millisecond"], "s", 1e-3),
    (&["s", "sec", "second"], "s", 1.0),
    (&["min", "minute"], "s", 60.0),
    (&["h", "hr", "hour"], "s", 3600.0),
    (&["day"], "s", 86400.0),
    (&["byte"], "B", 1.0),
    (&["kilobyte"], "B", 1e3),
    (&["megabyte"], "B", 1e6),
    (&["gigabyte"], "B", 1e9),
    (&["kib"], "B", 1024.0),
    (&["mib"], "B", 1048576.0),
    (&["gib"], "B", 1073741824.0),
    (&["tib"], "B", 1099511627776.0),
    (&["joule"], "J", 1.0),
    (&["watt"], "W", 1.0),
    (&["op", "operation", "iter", "iteration", "it", "call"], "op", 1.0),
    (&["t", "tok", "token"], "tok", 1.0),
    (&["req", "request"], "req", 1.0),
    (&["item", "elem", "element"], "item", 1.0),
    (&["frame"], "frame", 1.0),
    (&["alloc", "allocation"], "alloc", 1.0),
    (&["cycle"], "cycle", 1.0),
    (&["instr", "instruction"], "instruction", 1.0),
    (&["%", "percent"], "%", 1.0),
];

/// Symbols that take a prefix. Their case matters: `Mb` is not `MB`, nor `mJ` `MJ`.
const SYMBOLS: &[(&str, &str)] = &[
    ("B", "B"),
    ("J", "J"),
    ("W", "W"),
    ("FLOP", "FLOP"),
    ("op", "op"),
    ("ops", "op"),
    ("elem", "item"),
];
const PREFIXES: &[(&str, f64)] =
    &[("", 1.0), ("k", 1e3), ("K", 1e3), ("M", 1e6), ("G", 1e9), ("T", 1e12)];
const SMALL_PREFIXES: &[(&str, f64)] = &[("m", 1e-3), ("µ", 1e-6), ("μ", 1e-6), ("u", 1e-6)];

/// What is spent, and what is got done.
const COSTS: &[&str] = &["s", "B", "J", "W", "alloc", "cycle", "instruction"];
const WORK: &[&str] = &["op", "B", "FLOP", "tok", "req", "item", "frame"];

struct Unit<'a> {
    of: &'a str,
    per: &'a str,
    size: f64,
}

fn parse(unit: &str) -> Unit<'_> {
    let unit = unit.trim();
    let (of, per) = match unit.split_once('/').or_else(|| unit.split_once(" per ")) {
        Some(halves) => halves,
        None if unit.ends_with("FLOPS") => (&unit[..unit.len() - 1], "s"),
        None if unit.eq_ignore_ascii_case("fps") => ("frame", "s"),
        None => (unit, "op"),
    };
    let ((of, above), (per, below)) = (quantity(of.trim()), quantity(per.trim()));
    Unit { of, per, size: above / below }
}

/// A quantity's base and size. One that is not known is its own base.
fn quantity(text: &str) -> (&str, f64) {
    let prefixed = SYMBOLS.iter().find_map(|&(symbol, base)| {
        let prefix = text.strip_suffix(symbol)?;
        let small = if matches!(base, "J" | "W") { SMALL_PREFIXES } else { &[] };
        let &(_, size) = PREFIXES.iter().chain(small).find(|(known, _)| *known == prefix)?;
        Some((base, size))
    });
    let spelled = |text: &str| {
        let is_text = |spelling: &&str| spelling.eq_ignore_ascii_case(text);
        let &(_, base, size) = QUANTITIES.iter().find(|entry| entry.0.iter().any(is_text))?;
        Some((base, size))
    };
    let singular = text.strip_suffix(['s', 'S']).filter(|stem| stem.len() > 1);
    prefixed.or_else(|| spelled(text)).or_else(|| spelled(singular?)).unwrap_or((text, 1.0))
}

/// What a value in `from` is multiplied by to give it in `to`, if they measure the same thing.
///
/// ```
/// assert_eq!(iron_envelope::unit::factor("KiB", "B/op"), Some(1024.0));
/// assert_eq!(iron_envelope::unit::factor("s", "B"), None);
/// ```
pub fn factor(from: &str, to: &str) -> Option<f64> {
    if from == to {
        return Some(1.0);
    }
    let (from, to) = (parse(from), parse(to));
    (from.of == to.of && from.per == to.per).then(|| from.size / to.size)
}

/// Which way is better for this unit: less cost for the work, or more work for the time or energy.
pub fn better(unit: &str) -> Option<Better> {
    let Unit { of, per, .. } = parse(unit);
    if WORK.contains(&of) && matches!(per, "s" | "J" | "cycle") {
        Some(Better::Higher)
    } else if COSTS.contains(&of) && WORK.contains(&per) && of != per {
        Some(Better::Lower)
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn converts_within_a_dimension() {
        for (from, to, expected) in [
            ("µs", "ns", 1e3),
            ("us/op", "ns/iter", 1e3),
            ("Seconds", "ms", 1e3),
            ("ops/ms", "ops/s", 1e3),
            ("GB/s", "MB/sec", 1e3),
            ("MiB", "bytes", 1048576.0),
            ("TFLOPS", "GFLOP/s", 1e3),
            ("t/s", "tokens per second", 1.0),
            ("MJ", "mJ", 1e9),
            ("widgets/ms", "widgets/s", 1e3),
        ] {
            let found = factor(from, to).unwrap();
            assert!((found / expected - 1.0).abs() < 1e-12, "{from} to {to}: {found}");
        }
    }

    #[test]
    fn refuses_across_dimensions() {
        for (from, to) in
            [("s", "B"), ("ns/op", "ops/s"), ("Mb/s", "MB/s"), ("", "s"), ("ms/tok", "ms")]
        {
            assert_eq!(factor(from, to), None, "{from} to {to}");
        }
    }

    #[test]
    fn direction_needs_a_known_cost_or_rate() {
        for unit in ["ns/op", "B/op", "allocs/op", "MiB", "cycles/iter", "J/tok", "W"] {
            assert_eq!(better(unit), Some(Better::Lower), "{unit}");
        }
        for unit in ["MB/s", "ops/ms", "GFLOPS", "tok/J", "req/s", "fps"] {
            assert_eq!(better(unit), Some(Better::Higher), "{unit}");
        }
        for unit in ["", "%", "errors/s", "widgets", "items/op", "tokens"] {
            assert_eq!(better(unit), None, "{unit}");
        }
    }
}
