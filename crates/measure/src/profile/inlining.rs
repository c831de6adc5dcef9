//! Finds the functions that were inlined at an address, from a program's debug information.

use std::collections::HashMap;
use std::fs;

use addr2line::Loader;
use object::{Object, ObjectSymbol, ReadCache};

use super::names;

/// Parts of the paths of the standard libraries' sources. What was inlined from these counts as
/// its caller's own, since `wrapping_mul` or `operator++` would say nothing of where to look.
const STANDARD_SOURCES: [&str; 5] =
    ["/rustc/", "/rustlib/", "/rust/deps/", "/usr/include/", "/usr/lib/"];

/// The programs and libraries that a profile has named so far.
#[derive(Default)]
pub(crate) struct Symbols {
    files: HashMap<String, Option<DebugInfo>>,
}

struct DebugInfo {
    loader: Loader,
    /// Several functions can have the same name, and that name then has no address.
    addresses: HashMap<String, Option<u64>>,
}

impl Symbols {
    /// The function `symbol` of `file`, and then those inlined `offset` bytes into it.
    pub(crate) fn frames(&mut self, file: &str, symbol: &str, offset: u64) -> Vec<String> {
        let info = self.files.entry(file.to_owned()).or_insert_with(|| DebugInfo::read(file));
        let inlined = info.as_ref().and_then(|info| info.inlined(symbol, offset));
        let mut frames = vec![names::of_symbol(symbol)];
        frames.extend(inlined.into_iter().flatten());
        // A closure that was inlined into its own function is only a part of that.
        frames.dedup_by(|inner, outer| {
            inner.strip_prefix(outer.as_str()).is_some_and(|end| end.starts_with("::{"))
        });
        frames
    }
}

impl DebugInfo {
    fn read(path: &str) -> Option<Self> {
        let bytes = ReadCache::new(fs::File::open(path).ok()?);
        let file = object::File::parse(&bytes).ok()?;
        file.section_by_name(".debug_info").or_else(|| file.section_by_name(".zdebug_info"))?;
        let mut addresses = HashMap::new();
        for symbol in file.symbols().filter(|symbol| symbol.is_definition()) {
            let Ok(name) = symbol.name() else { continue };
            let known = addresses.entry(name.to_owned());
            known.and_modify(|address| *address = None).or_insert(Some(symbol.address()));
        }
        Some(Self { loader: Loader::new(path).ok()?, addresses })
    }

    fn inlined(&self, symbol: &str, offset: u64) -> Option<Vec<String>> {
        let address = self.addresses.get(symbol).copied()??.checked_add(offset)?;
        let (mut found, mut frames) = (self.loader.find_frames(address).ok()?, Vec::new());
        while let Some(frame) = found.next().ok()? {
            let source = frame.location.and_then(|location| location.file).unwrap_or_default();
            let is_standard = STANDARD_SOURCES.iter().any(|part| source.contains(part));
            let function = frame.function.filter(|_| !is_standard);
            frames.push(function.and_then(|f| Some(names::of_symbol(&f.raw_name().ok()?))));
        }
        // The last frame is the symbol's own function.
        Some(frames.into_iter().rev().skip(1).flatten().collect())
    }
}
