//! Names for functions that do not depend on the build or on where it was made.

use std::sync::LazyLock;

use cpp_demangle::{DemangleOptions, Symbol};
use regex::Regex;

use crate::layouts::FILE_PREFIX;

/// What compilers and linkers add to the copies and the parts of a function.
static SUFFIXES: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(\.(llvm|isra|part|constprop|cold|lto_priv|__uniq)\.\d+|\.cold|\.abi0|@.*)+$";
    Regex::new(pattern).expect("it is valid")
});

/// A symbol as people write it, without hashes and parameters.
pub(crate) fn of_symbol(symbol: &str) -> String {
    let symbol = SUFFIXES.replace(symbol, "");
    if let Ok(rust) = rustc_demangle::try_demangle(&symbol) {
        // A copy that LLVM numbered keeps its number after the name.
        let name = format!("{rust:#}");
        let is_number = |end: &str| end.bytes().all(|byte| byte.is_ascii_digit());
        let unnumbered = name.rsplit_once('.').filter(|(_, end)| is_number(end));
        return unnumbered.map_or(&*name, |(name, _)| name).to_owned();
    }
    // A short name of C, such as `f`, would pass for a mangled type.
    let cpp = symbol.starts_with("_Z").then(|| Symbol::new(symbol.as_bytes()).ok()).flatten();
    let options = DemangleOptions::new().no_params().no_return_type();
    cpp.and_then(|cpp| cpp.demangle(&options).ok()).unwrap_or_else(|| symbol.to_string())
}

/// One name for all the code of a file that has no symbol.
pub(crate) fn of_file(path: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or(path).trim_matches(['[', ']']);
    // Cargo ends a program's name with a hash, and each layout has a name of its own.
    let is_hash = |end: &str| end.len() == 16 && end.bytes().all(|byte| byte.is_ascii_hexdigit());
    let name = name.rsplit_once('-').filter(|(_, end)| is_hash(end)).map_or(name, |(name, _)| name);
    format!("[{}]", if name.starts_with(FILE_PREFIX) { "program" } else { name })
}

/// The file in a name that [`of_file`] gave.
pub(crate) fn file_of(name: &str) -> Option<&str> {
    name.strip_prefix('[')?.strip_suffix(']')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_lose_what_differs_between_builds() {
        for (symbol, name) in [
            ("_ZN5codec6decode17h0123456789abcdefE", "codec::decode"),
            ("_ZN5codec6decode17hfedcba9876543210E.llvm.1234", "codec::decode"),
            ("_ZN5codec6decode17hfedcba9876543210E.71", "codec::decode"),
            ("_ZN5codec6decodeEPKci.isra.0.cold", "codec::decode"),
            ("decode.constprop.2", "decode"),
            ("malloc@@GLIBC_2.2.5", "malloc"),
            ("example.com/codec.(*Reader).part.func1", "example.com/codec.(*Reader).part.func1"),
            ("f", "f"),
        ] {
            assert_eq!(of_symbol(symbol), name);
        }
        assert_eq!(of_file("/home/someone/target/decode-0123456789abcdef"), "[decode]");
    }
}
