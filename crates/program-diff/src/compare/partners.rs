//! Finds the symbols that both programs have.

use foldhash::HashMap;

use crate::elf::symbols::Symbol;

/// For each side, the index on the other side of the one symbol with the same name.
pub(super) struct Partners([Vec<Option<u32>>; 2]);

impl Partners {
    /// A key that several symbols of one side share pairs none of them.
    pub(super) fn by(key: fn(&str) -> &str, symbols: [&[Symbol<'_>]; 2]) -> Self {
        let mut named = HashMap::<&str, [(u32, u32); 2]>::default();
        for (side, symbols) in symbols.iter().enumerate() {
            for (index, symbol) in
                symbols.iter().enumerate().filter(|(_, symbol)| !symbol.name.is_empty())
            {
                let (count, last) = &mut named.entry(key(symbol.name)).or_default()[side];
                (*count, *last) = (*count + 1, index as u32);
            }
        }
        let mut partners = symbols.map(|symbols| vec![None; symbols.len()]);
        for found in named.into_values() {
            if let [(1, old), (1, new)] = found {
                (partners[0][old as usize], partners[1][new as usize]) = (Some(new), Some(old));
            }
        }
        Self(partners)
    }

    pub(super) fn of_old(&self, old: u32) -> Option<u32> {
        self.0[0][old as usize]
    }

    pub(super) fn are_single(&self, [old, new]: [u32; 2]) -> bool {
        self.0[0][old as usize].is_none() && self.0[1][new as usize].is_none()
    }
}
