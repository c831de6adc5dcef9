//! Compares what the instructions of two functions refer to.

use gimli::Pointer as Unwind;

use super::graph::{Functions, Owner, Pointer};
use super::walk::{Walk, both, each};
use crate::code::listing::{Access, Reference};
use crate::name::Language;

/// GCC's start-up code takes the bounds of `.tm_clone_table`, which is compared as a whole. The section is nearly always
/// empty, so its bounds are the addresses of unrelated variables.
const READERS_OF_CLONE_TABLE: [&str; 2] = ["register_tm_clones", "deregister_tm_clones"];

impl Walk<'_> {
    /// Compares what two functions that line up refer to. Unless `owner` answers for all, each instruction does.
    pub(super) fn compare_references(&mut self, functions: Functions, owner: Option<Owner>) {
        let (programs, symbols) = (self.programs, self.functions(functions));
        if READERS_OF_CLONE_TABLE.contains(&symbols[0].name) {
            return;
        }
        let mut rest = each(|side| programs[side].references(functions[side] as usize));
        while let Some(offset) =
            rest.iter().filter_map(|references| Some(references.first()?.offset)).min()
        {
            let owner = owner.unwrap_or(Owner::Instruction { functions, offset });
            let [old, new] = rest.each_mut().map(|rest| {
                let (here, later) =
                    rest.split_at(rest.iter().take_while(|r| r.offset == offset).count());
                *rest = later;
                here
            });
            if old.len() == new.len() {
                for (&old, &new) in old.iter().zip(new) {
                    self.compare_reference(owner, [old, new], symbols[0].language);
                }
            } else {
                self.graph.blame(owner);
            }
        }
        if let Some([old, new]) = both(|side| programs[side].handlers_of(symbols[side])) {
            let owner = owner.unwrap_or(Owner::Unwinding { functions });
            for pointers in old.pointers.iter().zip(&new.pointers) {
                match pointers {
                    (&Unwind::Direct(old), &Unwind::Direct(new)) => {
                        self.follow(owner, Pointer::plain([old, new]))
                    }
                    (&Unwind::Indirect(old), &Unwind::Indirect(new)) => {
                        self.compare_load(owner, [old, new], 8)
                    }
                    _ => self.graph.blame(owner),
                }
            }
        }
    }

    fn compare_reference(&mut self, owner: Owner, [old, new]: [Reference; 2], language: Language) {
        let at = [old.target, new.target];
        match (old.access, new.access) {
            (Access::Branch, Access::Branch) => self.compare_code(owner, at, true),
            (Access::Bytes(size), Access::Bytes(other)) => {
                self.compare_load(owner, at, size.max(other).into())
            }
            (Access::Address { usage, length, is_guess }, Access::Address { usage: other, .. }) => {
                self.follow(
                    owner,
                    Pointer {
                        at,
                        usage: usage.max(other),
                        length: length.into(),
                        is_guess,
                        language,
                    },
                );
            }
            _ => self.graph.blame(owner),
        }
    }
}
