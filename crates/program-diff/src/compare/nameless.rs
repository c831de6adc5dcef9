//! Decides how much can be read through a pointer where no symbol says so. In doubt, it is more.

use super::graph::{Item, Owner, Pointer};
use super::paths::equal_but_for_roots;
use super::walk::{Walk, agreed, each};
use crate::elf::image::{Architecture, Role};
use crate::name::Language;
use crate::pieces::{Piece, Start};
use crate::program::Program;

/// References into the middle of one table are taken to split it into at most this many pieces.
const MOST_PIECES: usize = 16;
/// The order of sizes says nothing about Go's largest objects, which may be any number of times the one before.
const LARGE_FOR_GO: u64 = 512;

/// What a piece seems to hold. The parts of one table seem alike.
#[derive(Clone, Copy, PartialEq)]
enum Texture {
    /// Bytes that are not zero, and then perhaps zeros.
    Text,
    Numbers,
    Pointers,
    /// A symbol, a jump table, or one of Rust's vtables or source locations.
    Whole,
}

impl Walk<'_> {
    pub(super) fn compare_nameless(&mut self, owner: Owner, pointer: Pointer) {
        let (programs, at) = (self.programs, pointer.at);
        let pieces = each(|side| programs[side].pieces.at(at[side]));
        let is_variable = programs[0].image.role_at(at[0]) != Some(Role::Constants);
        if is_variable && pointer.language != Language::Go {
            // It may point at the end of the variable before it.
            let last = at.map(|address| address.saturating_sub(1));
            if self.may_be_one_object(last) {
                self.compare_object(owner, last);
            }
        }
        if programs[0].image.section_at(at[0]).is_none() {
            return;
        }
        if is_variable && !self.is_same_place(at) {
            return self.graph.blame(owner);
        }
        let sizes = each(|side| pieces[side].end - at[side]);
        let bytes = each(|side| programs[side].image.bytes(at[side], sizes[side]));
        let texts = bytes.map(without_padding);
        if texts[0] != texts[1] && equal_but_for_roots(texts, programs.map(|p| p.root)) {
            return;
        }

        if let Some(string) = self.string_length(pointer) {
            let length = sizes[0].min(sizes[1]).max(string);
            return self.graph.depend(owner, Item::Bytes { at, length });
        }
        // A table may be read up to a pointer to its end, so its size matters. Its padding does not.
        let pieces = self.rejoined(at, pieces);
        if self.is_one_longer(at, pieces) {
            return self.graph.blame(owner);
        }
        let sizes = each(|side| pieces[side].end - at[side]);
        self.graph.depend(owner, Item::Bytes { at, length: sizes[0].min(sizes[1]) });
        if sizes[0] == sizes[1] {
            self.compare_continuation(owner, pieces, at[0] + u64::from(pointer.length));
        }
    }

    /// Whether one piece goes on after the other has ended, with more than padding.
    fn is_one_longer(&self, at: [u64; 2], pieces: [Piece; 2]) -> bool {
        let length = (pieces[0].end - at[0]).min(pieces[1].end - at[1]);
        (0..2).any(|side| {
            let (program, rest) = (self.programs[side], at[side] + length..pieces[side].end);
            !without_padding(program.image.bytes(rest.start, rest.end - rest.start)).is_empty()
                || program.words(rest.start, rest.end).any(|word| rest.contains(&word.place))
        })
    }

    /// A number that only looks like an address can cut a table of Go's at another place in each program. Go has no
    /// pointers to the end of a table, so such pieces are made longer until they end alike, if they soon do.
    fn rejoined(&self, at: [u64; 2], pieces: [Piece; 2]) -> [Piece; 2] {
        let may_be_cut = || {
            pieces.iter().any(|own| !own.end.is_multiple_of(8)) || self.is_one_longer(at, pieces)
        };
        if !self.programs[0].is_laid_out_by_go(at[0]) || !may_be_cut() {
            return pieces;
        }
        let mut joined = pieces;
        for _ in 0..MOST_PIECES {
            let sizes = each(|side| joined[side].end - at[side]);
            if sizes[0] == sizes[1] {
                return joined;
            }
            let shorter = usize::from(sizes[1] < sizes[0]);
            let next = self.programs[shorter].pieces.at(joined[shorter].end);
            if next.kind == Start::Symbol || !self.programs[shorter].is_laid_out_by_go(next.start) {
                break;
            }
            joined[shorter].end = next.end;
        }
        pieces
    }

    /// The length of the string at a pointer, if a closing zero or the number beside the pointer tells it.
    fn string_length(&self, pointer: Pointer) -> Option<u64> {
        let (program, at, stated) = (self.programs[0], pointer.at, u64::from(pointer.length));
        let is_text = texture(program, program.pieces.at(at[0])) == Texture::Text;
        let is_go_string = program.go.as_ref().is_some_and(|go| go.strings.contains(&at[0]));
        let ends_piece = |side: usize| {
            let (program, end) = (self.programs[side], at[side] + stated);
            let rest = program.image.bytes(end, program.pieces.before(end).end - end);
            rest.is_empty() || (is_text && without_padding(rest).is_empty())
        };
        let bytes = program.image.bytes(at[0], u64::MAX);
        let zero = || memchr::memchr(0, bytes).unwrap_or(bytes.len());
        let is_stated = || {
            (1..=bytes.len() as u64).contains(&stated)
                && (is_go_string || !bytes[..stated as usize].contains(&0))
                && (ends_piece(0) || ends_piece(1))
        };
        match pointer.language {
            Language::C => Some(zero())
                .filter(|&zero| is_text || is_prose(&bytes[..zero]))
                .map(|zero| zero as u64 + 1),
            Language::Go | Language::Rust => is_stated().then_some(stated),
        }
    }

    /// Compares the pieces that may be the rest of a table, because another reference leads into its middle.
    /// `stated_end` is where it ends at the earliest, if the number beside the pointer is its length.
    fn compare_continuation(&mut self, owner: Owner, first: [Piece; 2], stated_end: u64) {
        let programs @ [program, _] = self.programs;
        let Some(section) =
            program.image.section_at(first[0].start).filter(|_| first[0].kind != Start::JumpTable)
        else {
            return;
        };
        let kind = texture(program, first[0]);
        let may_be_string = program
            .go
            .as_ref()
            .is_none_or(|go| go.strings.contains(&first[0].start) || !go.laid_out(first[0].start));
        let mut last = first;
        for count in 1..MOST_PIECES {
            let next = each(|side| programs[side].pieces.at(last[side].end));
            let next = self.rejoined(next.map(|piece| piece.start), next);
            let is_alike = || (0..2).all(|side| texture(programs[side], next[side]) == kind);
            let continues = match kind {
                _ if next[0].end > section.end
                    || matches!(next[0].kind, Start::Symbol | Start::JumpTable) =>
                {
                    false
                }
                _ if first[0].kind == Start::Symbol => false,
                _ if next[0].start < stated_end && may_be_string => true,
                // Go sorts data by size, so a piece that is shorter than the one before it is a part of something.
                _ if program.is_laid_out_by_go(first[0].start) => {
                    let so_far = last[0].end - first[0].start;
                    let is_part = so_far >= LARGE_FOR_GO
                        || padded(next[0].size()) < padded(first[0].size())
                        || padded(so_far) < padded(program.pieces.before(first[0].start).size());
                    // The order starts anew in each region.
                    is_part
                        && !program.symbols.markers.values().any(|&start| start == next[0].start)
                }
                Texture::Whole => false,
                Texture::Text
                    if count > 1 || program.image.number(first[0].end - 1, 1) == Some(0) =>
                {
                    false
                }
                _ => is_alike() || (count == 1 && next[0].kind == Start::Doubtful),
            };
            let Some(length) = agreed(|side| next[side].size()).filter(|_| continues) else {
                return;
            };
            self.graph.depend(owner, Item::Bytes { at: next.map(|piece| piece.start), length });
            last = next;
        }
    }

    /// A compiler may fold a constant into an address, as for `table[letter - 'a']`, which then lies outside its
    /// object. The object that is meant is as far from the address in both programs, so all such are compared.
    pub(super) fn compare_neighbours(&mut self, owner: Owner, pointer: Pointer) {
        let (program, at) = (self.programs[0], pointer.at);
        let here = program.pieces.at(at[0]);
        let is_at_start = here.start == at[0] && (here.kind == Start::Symbol || !pointer.is_guess);
        // On AArch64, GCC reaches many objects from one anchor, and LLVM does so for variables.
        let may_be_anchor = program.image.architecture == Architecture::AArch64
            && (pointer.language == Language::C
                || program.image.role_at(at[0]) == Some(Role::Variables));
        // Without relocations, even a large constant costs nothing to fold.
        let ahead = match (may_be_anchor, pointer.is_guess, is_at_start) {
            (true, ..) => 4096,
            (_, true, true) => 2048,
            (_, true, false) => 32768,
            (_, false, true) => 64,
            (_, false, false) => 1024,
        };
        let mut piece = program.pieces.before(at[0]);
        while piece.start <= at[0].saturating_add(ahead) && piece.end != u64::MAX {
            let starts = [piece.start, piece.start.wrapping_sub(at[0]).wrapping_add(at[1])];
            let other = self.programs[1].pieces.at(starts[1]);
            let is_data = matches!(
                program.image.role_at(piece.start),
                Some(Role::Constants | Role::Variables)
            );
            if self.may_be_one_object(starts) {
                self.compare_object(owner, starts);
            } else if is_data && (other.start, other.size()) == (starts[1], piece.size()) {
                let is_table = |program, piece: Piece| {
                    let is_nameless_symbol = piece.kind == Start::Symbol
                        && Program::object_at(program, piece.start).is_none();
                    is_nameless_symbol
                        || matches!(texture(program, piece), Texture::Numbers | Texture::Pointers)
                };
                if is_table(program, piece) && is_table(self.programs[1], other) {
                    self.graph.depend(owner, Item::Bytes { at: starts, length: piece.size() });
                }
            }
            piece = program.pieces.at(piece.end);
        }
    }
}

/// The room that Go's linker may give to an object of this size.
fn padded(size: u64) -> u64 {
    if size < 32 { size.next_power_of_two() } else { size.saturating_add(31) & !31 }
}

fn without_padding(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
}

fn is_prose(bytes: &[u8]) -> bool {
    let printable =
        bytes.iter().filter(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace());
    bytes.len() >= 4 && 4 * printable.count() >= 3 * bytes.len()
}

fn texture(program: &Program<'_>, piece: Piece) -> Texture {
    if matches!(piece.kind, Start::Symbol | Start::JumpTable)
        || program.image.section_at(piece.start).is_none()
    {
        return Texture::Whole;
    }
    let word_at = |offset| program.words(piece.start + offset, piece.start + offset + 8).next();
    let number_at = |offset| {
        program.image.number(piece.start + offset, 8).filter(|_| word_at(offset).is_none())
    };
    if program.words(piece.start, piece.end).next().is_none() {
        let text = without_padding(program.image.bytes(piece.start, piece.size()));
        let may_be_numbers = (piece.start | piece.end).is_multiple_of(2) && !is_prose(text);
        let is_text = !text.is_empty() && !text.contains(&0) && !may_be_numbers;
        return if is_text { Texture::Text } else { Texture::Numbers };
    }
    let (Some(size), Some(third)) = (number_at(8), number_at(16)) else { return Texture::Pointers };
    let first = program.pointer_at(piece.start);
    let is_location =
        piece.size() == 24 && without_padding(program.image.bytes(first, size)).ends_with(b".rs");
    let is_vtable = third.is_power_of_two()
        && size.is_multiple_of(third)
        && (first == 0 || program.function_at(first).is_some());
    if is_location || is_vtable { Texture::Whole } else { Texture::Pointers }
}
