//! Which comparison depends on which. Each is made once, and a difference then spreads to all that lead to it.

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use crate::code::listing::Usage;
use crate::name::Language;

/// The indices of a function in the baseline and of one in the candidate.
pub(super) type Functions = [u32; 2];

/// An address in each program, with what is known of its use.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Pointer {
    pub at: [u64; 2],
    pub usage: Usage,
    /// A number beside it, which may be the length of a string, or else 0.
    pub length: u32,
    pub is_guess: bool,
    pub language: Language,
}

impl Pointer {
    pub(super) fn plain(at: [u64; 2]) -> Self {
        Self { at, usage: Usage::Plain, length: 0, is_guess: false, language: Language::C }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Item {
    Bytes {
        at: [u64; 2],
        length: u64,
    },
    /// All that can be read through a pointer.
    Pointer(Pointer),
    GoType([u64; 2]),
    /// Functions with the same instructions that are not partners. Whoever leads to them answers for a difference.
    Twins(Functions),
}

/// What answers for a difference.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Owner {
    Instruction {
        functions: Functions,
        offset: u32,
    },
    /// The exception handlers of a function.
    Unwinding {
        functions: Functions,
    },
    Item(u32),
    /// Something that the loader or any code may read, by its index in the walk's roots.
    Root(u32),
}

#[derive(Default)]
pub(super) struct Graph {
    items: IndexSet<Item, RandomState>,
    compared: usize,
    dependents: Vec<(u32, Owner)>,
    blamed: Vec<Owner>,
}

impl Graph {
    pub(super) fn depend(&mut self, owner: Owner, item: Item) {
        let index = self.items.insert_full(item).0 as u32;
        self.dependents.push((index, owner));
    }

    pub(super) fn blame(&mut self, owner: Owner) {
        self.blamed.push(owner);
    }

    pub(super) fn next_pending(&mut self) -> Option<(Owner, Item)> {
        let item = *self.items.get_index(self.compared)?;
        self.compared += 1;
        Some((Owner::Item(self.compared as u32 - 1), item))
    }

    /// The owners, other than items, that differ or lead to a difference. The latter come with the item they use.
    pub(super) fn affected(mut self) -> Vec<(Owner, Option<Item>)> {
        self.dependents.sort_unstable_by_key(|&(item, _)| item);
        let mut differs = vec![false; self.items.len()];
        let mut pending = Vec::from_iter(self.blamed.iter().map(|&owner| (owner, None)));
        let mut affected = Vec::new();
        while let Some((owner, through)) = pending.pop() {
            let Owner::Item(index) = owner else {
                affected.push((owner, through));
                continue;
            };
            if !std::mem::replace(&mut differs[index as usize], true) {
                let first = self.dependents.partition_point(|&(item, _)| item < index);
                let dependents =
                    self.dependents[first..].iter().take_while(|&&(item, _)| item == index);
                pending.extend(
                    dependents.map(|&(_, owner)| (owner, Some(self.items[index as usize]))),
                );
            }
        }
        affected
    }
}
