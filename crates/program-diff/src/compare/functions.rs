//! Pairs functions, and compares their instructions and the addresses that lead into them.

use foldhash::HashMap;

use super::graph::{Functions, Item, Owner};
use super::walk::{Walk, agreed, both, each};
use crate::code::flow::Flow;
use crate::code::listing::Access;
use crate::difference::Cause;
use crate::elf::image::Role;
use crate::elf::symbols::Symbol;
use crate::name::{self, Language};

/// Go's linker puts this in place of a method that nothing can call.
const LEFT_OUT: &str = "runtime.unreachableMethod";

impl Walk<'_> {
    pub(super) fn pair_partners(&mut self) {
        for old in 0..self.is_matched[0].len() as u32 {
            if let Some(new) = self.function_partners.of_old(old) {
                self.pair([old, new]);
            }
        }
    }

    /// Pairs, in their order, the functions that look alike and that no reference has led to.
    pub(super) fn pair_leftovers(&mut self) {
        let key = |side: usize, index: usize| {
            let program = self.programs[side];
            (name::stem(program.symbols.functions[index].name), program.body_hash(index))
        };
        let mut waiting = HashMap::<_, Vec<_>>::default();
        for old in self.unmatched(0).into_iter().rev() {
            waiting.entry(key(0, old)).or_default().push(old as u32);
        }
        let news = self.unmatched(1).into_iter();
        let pairs = Vec::from_iter(
            news.filter_map(|new| Some([waiting.get_mut(&key(1, new))?.pop()?, new as u32])),
        );
        for functions in pairs {
            self.pair(functions);
        }
    }

    pub(super) fn trap_unmatched(&mut self) {
        for side in 0..2 {
            for index in self.unmatched(side) {
                self.traps[side]
                    .insert(self.programs[side].symbols.functions[index].start, Cause::Unmatched);
            }
        }
    }

    /// Code without a name is left out. It may be padding or data, and whoever refers to it answers for it.
    fn unmatched(&self, side: usize) -> Vec<usize> {
        let functions = &self.programs[side].symbols.functions;
        (0..functions.len())
            .filter(|&at| !self.is_matched[side][at] && !functions[at].name.is_empty())
            .collect()
    }

    fn have_one_body(&self, functions: Functions) -> bool {
        agreed(|side| self.programs[side].body_hash(functions[side] as usize)).is_some()
    }

    /// Takes two functions for builds of one, and traps where they differ. Tells whether their instructions line up.
    fn pair(&mut self, functions: Functions) -> bool {
        if let Some(&line_up) = self.pairs.get(&functions) {
            return line_up;
        }
        each(|side| self.is_matched[side][functions[side] as usize] = true);
        let changed = if self.have_one_body(functions) {
            Some(Vec::new())
        } else {
            self.changed_instructions(functions)
        };
        self.pairs.insert(functions, changed.is_some());
        self.pending.extend(changed.is_some().then_some(functions));
        for &offset in changed.as_deref().unwrap_or(&[0]) {
            self.trap(functions, [offset; 2], Cause::Code);
        }
        changed.is_some()
    }

    /// The offsets of the instructions that differ, if all start at the same offsets.
    fn changed_instructions(&mut self, functions: Functions) -> Option<Vec<u32>> {
        let (programs, symbols) = (self.programs, self.functions(functions));
        agreed(|side| symbols[side].end - symbols[side].start)?;
        agreed(|side| programs[side].handlers_of(symbols[side]).map(|handlers| handlers.tables))?;
        let [old, new] = &mut self.decoders;
        let (old, new) = (
            old.decode(&programs[0].image, symbols[0]),
            new.decode(&programs[1].image, symbols[1]),
        );
        let line_up =
            old.steps.iter().map(|step| step.offset).eq(new.steps.iter().map(|step| step.offset));
        let changed =
            (0..old.steps.len()).filter(|&index| old.instruction(index) != new.instruction(index));
        (line_up && !old.may_hold_data && !new.may_hold_data)
            .then(|| changed.map(|at| old.steps[at].offset).collect())
    }

    /// An exception reaches a function only through one of its calls.
    pub(super) fn trap_calls(&mut self, functions: Functions, cause: Cause) {
        let symbol = self.functions(functions)[0];
        let steps = self.decoders[0].decode(&self.programs[0].image, symbol).steps.clone();
        for step in steps.iter().filter(|step| step.flow == Flow::Call) {
            self.trap(functions, [step.offset; 2], cause.clone());
        }
    }

    /// Compares two addresses of code. Unless `is_jumped_to`, one in the middle of a function may be that of data.
    pub(super) fn compare_code(&mut self, owner: Owner, at: [u64; 2], is_jumped_to: bool) {
        let programs = self.programs;
        let Some(functions) = both(|side| Some(programs[side].function_at(at[side])? as u32))
        else {
            return match both(|side| self.slot_of_stub(side, at[side])) {
                Some(slots) => self.graph.depend(owner, Item::Bytes { at: slots, length: 8 }),
                None => self.graph.blame(owner),
            };
        };
        let symbols = self.functions(functions);
        let offsets = each(|side| (at[side] - symbols[side].start) as u32);
        let is_named = !symbols[0].name.is_empty();
        let is_instruction = is_jumped_to || (is_named && offsets == [0, 0]);
        let is_one_function = self.function_partners.of_old(functions[0]) == Some(functions[1])
            || (is_named
                && self.function_partners.are_single(functions)
                && agreed(|side| name::stem(symbols[side].name)).is_some());
        let has_same_data = || match is_named {
            true => self.have_one_body(functions),
            false => {
                agreed(|side| programs[side].image.bytes(at[side], symbols[side].end - at[side]))
                    .is_some()
            }
        };
        let is_same = if !is_instruction && !has_same_data() {
            false
        } else if is_one_function {
            let line_up = self.pair(functions);
            if !line_up {
                self.trap(functions, offsets, Cause::Code);
            }
            !line_up || offsets[0] == offsets[1]
        } else if self.have_one_body(functions) && offsets[0] == offsets[1] {
            each(|side| self.is_matched[side][functions[side] as usize] = true);
            self.graph.depend(owner, Item::Twins(functions));
            true
        } else {
            symbols.iter().any(|symbol| symbol.name == LEFT_OUT)
        };
        if !is_same {
            self.graph.blame(owner);
        }
    }

    /// The slot that a stub of the procedure linkage table jumps through.
    fn slot_of_stub(&mut self, side: usize, start: u64) -> Option<u64> {
        let image = &self.programs[side].image;
        image.role_at(start).filter(|&role| role == Role::Stubs)?;
        let stub = Symbol { start, end: start + 16, name: "", language: Language::C };
        let references = &self.decoders[side].decode(image, &stub).references;
        references
            .iter()
            .find(|reference| reference.access == Access::Bytes(8))
            .map(|reference| reference.target)
    }
}
