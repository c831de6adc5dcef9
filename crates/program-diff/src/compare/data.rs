//! Compares data, and all that can be read through the pointers in it.

use super::graph::{Item, Owner, Pointer};
use super::paths::equal_but_for_roots;
use super::walk::{Walk, agreed, both, each};
use crate::code::listing::Usage;
use crate::elf::image::Role;

use crate::go::Part;
use crate::name::Language;
use crate::program::Word;

/// The tables through which a Go test program finds each function by its name. The functions are compared by name.
const GO_TEST_TABLES: [&str; 4] =
    ["main.tests", "main.benchmarks", "main.fuzzTargets", "main.examples"];
/// Go's runtime finds its code, variables and types through this, and each of those is compared where it is used.
const GO_MODULE: &str = "runtime.firstmoduledata";

impl Walk<'_> {
    pub(super) fn follow(&mut self, owner: Owner, pointer: Pointer) {
        self.graph.depend(owner, Item::Pointer(pointer));
    }

    /// Compares what an instruction reads or writes at a fixed address.
    pub(super) fn compare_load(&mut self, owner: Owner, at: [u64; 2], length: u64) {
        let programs = self.programs;
        let is_same_place = match agreed(|side| programs[side].image.role_at(at[side])) {
            Some(Some(Role::Variables)) if self.is_exempt(at) => return,
            Some(Some(Role::Variables)) => self.is_same_place(at),
            Some(Some(Role::Constants | Role::Code | Role::Stamp)) => true,
            Some(_) => return self.compare_section(owner, at),
            None => false,
        };
        if is_same_place {
            self.graph.depend(owner, Item::Bytes { at, length });
        } else {
            self.graph.blame(owner);
        }
    }

    pub(super) fn compare_pointer(&mut self, owner: Owner, pointer: Pointer) {
        let (programs, at) = (self.programs, pointer.at);
        if pointer.usage == Usage::Computed {
            self.compare_neighbours(owner, pointer);
        }
        if pointer.is_guess && self.is_number(at) {
            return;
        }
        let role =
            |side: usize| programs[side].image.section_near(at[side]).map(|section| section.role);
        match agreed(role) {
            Some(Some(Role::Code | Role::Stubs)) => self.compare_code(owner, at, false),
            Some(Some(Role::Constants | Role::Variables)) => self.compare_data(owner, pointer),
            Some(_) => self.compare_section(owner, at),
            None => self.graph.blame(owner),
        }
    }

    fn compare_data(&mut self, owner: Owner, pointer: Pointer) {
        let (programs, at) = (self.programs, pointer.at);
        let is_type = |side: usize| {
            programs[side].go.as_ref().is_some_and(|go| go.is_type(&programs[side].image, at[side]))
        };
        if self.is_exempt(at) {
        } else if pointer.usage == Usage::OffsetTable {
            self.compare_offset_table(owner, pointer);
        } else if pointer.usage == Usage::Compared {
            // Nothing is read, but it matters which object the address is in, or is the end of.
            let last = at.map(|address| address.saturating_sub(1));
            if !self.is_same_named_place(at) && !self.is_same_place(last) {
                self.graph.blame(owner);
            }
        } else if (0..2).any(|side| programs[side].object_at(at[side]).is_some()) {
            self.compare_object(owner, at);
        } else if is_type(0) || is_type(1) {
            self.graph.depend(owner, Item::GoType(at));
        } else {
            self.compare_nameless(owner, pointer);
        }
    }

    pub(super) fn is_exempt(&self, at: [u64; 2]) -> bool {
        let Some(go) = &self.programs[0].go else { return false };
        let place = |side: usize| {
            let object =
                &self.programs[side].symbols.objects[self.programs[side].object_at(at[side])?];
            Some((object.name, at[side] - object.start))
        };
        agreed(place).flatten().is_some_and(|(name, _)| {
            name == GO_MODULE || (go.is_test && GO_TEST_TABLES.contains(&name))
        })
    }

    /// A value that stays the same while the symbol around it moves is not its address.
    fn is_number(&self, at: [u64; 2]) -> bool {
        let place = |side: usize| Some(at[side] - self.programs[side].symbol_at(at[side])?.start);
        let is_data = |side: usize| {
            matches!(
                self.programs[side].image.role_at(at[side]),
                Some(Role::Constants | Role::Variables)
            )
        };
        at[0] == at[1]
            && match each(place) {
                [None, None] => {
                    !is_data(0)
                        && !is_data(1)
                        && self.programs[0].image.role_at(at[0]) != Some(Role::Stubs)
                }
                [old, new] if is_data(0) || is_data(1) => {
                    old.is_some() && new.is_some() && old != new
                }
                [old, new] => old != new,
            }
    }

    /// Compares addresses in the sections that are not compared object by object, or outside all sections.
    fn compare_section(&mut self, owner: Owner, at: [u64; 2]) {
        let place = |side: usize| {
            let section = self.programs[side].image.section_near(at[side]);
            match section.map(|section| (section, section.role)) {
                Some((section, Role::Derived)) => (section.name, 0, &[][..]),
                Some((section, Role::Stamp)) => {
                    (section.name, at[side] - section.start, section.bytes)
                }
                Some((section, _)) => (section.name, at[side] - section.start, &[][..]),
                None => ("", at[side], &[][..]),
            }
        };
        if agreed(place).is_none() {
            self.graph.blame(owner);
        }
    }

    fn compare_offset_table(&mut self, owner: Owner, Pointer { at, language, .. }: Pointer) {
        let [old, new] = each(|side| Vec::from_iter(self.programs[side].offset_table(at[side])));
        if old.len() != new.len() || old.is_empty() {
            return self.graph.blame(owner);
        }
        // LLVM sends a case that cannot occur to the end of the function.
        let end = |side: usize, targets: &[u64]| {
            let program = self.programs[side];
            let holders = targets.iter().filter_map(|&target| {
                Some((target, program.symbols.functions[program.function_at(target)?]))
            });
            holders
                .filter(|(target, function)| *target > function.start)
                .map(|(_, function)| function.end)
                .next()
        };
        let ends = (end(0, &old), end(1, &new));
        let mut targets = Vec::from_iter(
            old.into_iter().zip(new).filter(|&(old, new)| (Some(old), Some(new)) != ends),
        );
        targets.dedup();
        for (old, new) in targets {
            match self.programs[0].image.role_at(old) {
                Some(Role::Code | Role::Stubs) => self.compare_code(owner, [old, new], true),
                _ => self.follow(owner, Pointer { language, ..Pointer::plain([old, new]) }),
            }
        }
    }

    pub(super) fn compare_bytes(&mut self, owner: Owner, at: [u64; 2], length: u64) {
        let programs = self.programs;
        let bytes = each(|side| programs[side].image.bytes(at[side], length));
        let [old, mut new] =
            each(|side| Vec::from_iter(programs[side].words(at[side], at[side] + length)));
        new.sort_by_key(|word| word.place);
        let known = |words: &[Word]| words.iter().filter(|word| !word.is_guess).count();
        let mut is_same = known(&old) == known(&new);
        // The candidate's bytes, with the baseline's in place of each address.
        let mut patched = std::borrow::Cow::Borrowed(bytes[1]);
        for word in old {
            let offset = word.place.wrapping_sub(at[0]);
            let other = new
                .binary_search_by_key(&offset.wrapping_add(at[1]), |word| word.place)
                .map(|index| new[index]);
            let Some(other) = other
                .ok()
                .filter(|other| (other.binding, other.is_guess) == (word.binding, word.is_guess))
            else {
                is_same &= word.is_guess;
                continue;
            };
            let clip = |offset: u64| {
                (offset as i64).clamp(0, bytes[0].len().min(bytes[1].len()) as i64) as usize
            };
            let span = clip(offset)..clip(offset.wrapping_add(8));
            patched.to_mut()[span.clone()].copy_from_slice(&bytes[0][span]);
            match (word.target, other.target) {
                (Some(old), Some(new)) => self.follow(owner, self.stored_pointer(word, [old, new])),
                (old, new) => is_same &= old == new,
            }
        }
        // A variable that starts as zeros may have no bytes in the file.
        let are_zeros = || bytes.iter().all(|bytes| bytes.iter().all(|&byte| byte == 0));
        if !is_same
            || !(equal_but_for_roots([bytes[0], &patched], programs.map(|p| p.root)) || are_zeros())
        {
            self.graph.blame(owner);
        }
    }

    /// Go and Rust keep the length of a string right after its address.
    fn stored_pointer(&self, word: Word, at: [u64; 2]) -> Pointer {
        let program = self.programs[0];
        let is_nameless_data =
            program.image.role_at(at[0]) != Some(Role::Code) && program.object_at(at[0]).is_none();
        let length = program
            .image
            .number(word.place + 8, 8)
            .filter(|&length| is_nameless_data && !program.image.may_be_address(length));
        let length = length.and_then(|length| length.try_into().ok()).unwrap_or(0);
        let language = if program.is_laid_out_by_go(at[0]) {
            Language::Go
        } else if program.has_rust && length > 0 {
            Language::Rust
        } else {
            Language::C
        };
        Pointer { at, usage: Usage::Plain, length, is_guess: word.is_guess, language }
    }

    pub(super) fn compare_go_type(&mut self, owner: Owner, at: [u64; 2]) {
        let read = |side: usize| {
            let program = self.programs[side];
            let go = program.go.as_ref().filter(|go| go.is_type(&program.image, at[side]))?;
            go.read_type(&program.image, at[side], |place| program.pointer_at(place))
        };
        let Some([old, new]) = both(read).filter(|[old, new]| old.facts == new.facts) else {
            return self.graph.blame(owner);
        };
        for parts in old.parts.into_iter().zip(new.parts) {
            match parts {
                (Part::Type(old), Part::Type(new)) => {
                    self.graph.depend(owner, Item::GoType([old, new]))
                }
                (Part::Method(old), Part::Method(new)) => {
                    self.compare_code(owner, [old, new], true)
                }
                (Part::Closure(old), Part::Closure(new)) => self.compare_load(owner, [old, new], 8),
                _ => {}
            }
        }
    }
}
