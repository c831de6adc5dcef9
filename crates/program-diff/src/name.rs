//! The names of symbols.

/// The compiler that a symbol comes from, which decides what can be assumed about the addresses in its code.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Language {
    /// C, C++, assembly, and whatever else is not known.
    C,
    Go,
    Rust,
}

pub(crate) fn is_rust(symbol: &str) -> bool {
    symbol.starts_with("_R") || without_hash(symbol).is_some()
}

/// Whether the compiler made this name up for a constant that has none in the source.
pub(crate) fn is_made_up(symbol: &str) -> bool {
    let prefixes = [".L", "anon.", "alloc_", "str.", "vtable.", "switch.table.", "CSWTCH.", "$"];
    prefixes.iter().any(|prefix| symbol.starts_with(prefix))
}

/// The name for a person, without hashes.
pub(crate) fn demangle(symbol: &str) -> String {
    if is_rust(symbol)
        && let Ok(name) = rustc_demangle::try_demangle(symbol)
    {
        return format!("{name:#}");
    }
    let cpp = symbol.starts_with("_Z").then(|| cpp_demangle::Symbol::new(symbol).ok()).flatten();
    cpp.and_then(|name| name.demangle(&Default::default()).ok()).unwrap_or_else(|| symbol.into())
}

/// The name without the serial numbers that change when other code does.
pub(crate) fn unnumbered(mut symbol: &str) -> &str {
    while let Some((rest, last)) = symbol.rsplit_once('.')
        && (last == "llvm" || last.bytes().all(|byte| byte.is_ascii_digit()))
    {
        symbol = rest;
    }
    symbol
}

/// The name without its serial numbers and its hash.
pub(crate) fn stem(symbol: &str) -> &str {
    without_hash(symbol).unwrap_or_else(|| unnumbered(symbol))
}

/// The path in one of Rust's legacy names.
fn without_hash(symbol: &str) -> Option<&str> {
    let name = unnumbered(symbol.strip_prefix("_ZN")?).strip_suffix('E')?;
    let (path, hash) = name.split_at_checked(name.len().checked_sub(19)?)?;
    hash.strip_prefix("17h")?.bytes().all(|byte| byte.is_ascii_hexdigit()).then_some(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn have_one_stem(old: &str, new: &str) -> bool {
        stem(old) == stem(new)
    }

    #[test]
    fn a_stem_drops_hashes_and_serial_numbers_only() {
        let (old, new) =
            ("_ZN1k4spin17h0123456789abcdefE", "_ZN1k4spin17hfedcba9876543210E.llvm.77");
        assert!(have_one_stem(old, new));
        assert_eq!(demangle(new), "k::spin");
        assert!(have_one_stem("sum.constprop.0", "sum.constprop.12"));
        assert!(!have_one_stem("table1", "table2"));
        assert!(!have_one_stem("_Z4spini", "_Z4spinl"));
        assert_eq!(demangle("_Z4spini"), "spin(int)");
    }
}
