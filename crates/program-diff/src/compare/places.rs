//! Tells whether two addresses of data stand for each other.

use super::graph::{Item, Owner};
use super::walk::{Walk, agreed, both, each};
use crate::elf::image::Role;

impl Walk<'_> {
    /// Compares the whole of the named objects that hold the addresses.
    pub(super) fn compare_object(&mut self, owner: Owner, at: [u64; 2]) {
        let pieces = each(|side| self.programs[side].pieces.at(at[side]));
        match agreed(|side| pieces[side].size()) {
            Some(length) if self.is_same_named_place(at) => {
                self.graph
                    .depend(owner, Item::Bytes { at: pieces.map(|piece| piece.start), length });
            }
            _ => self.graph.blame(owner),
        }
    }

    /// Whether the addresses lie in named objects that may be builds of one, at the same offset.
    pub(super) fn may_be_one_object(&self, at: [u64; 2]) -> bool {
        let Some(indices) = both(|side| Some(self.programs[side].object_at(at[side])? as u32))
        else {
            return false;
        };
        let objects = each(|side| &self.programs[side].symbols.objects[indices[side] as usize]);
        agreed(|side| at[side] - objects[side].start).is_some()
            && (self.object_partners.of_old(indices[0]) == Some(indices[1])
                || self.object_partners.are_single(indices))
    }

    pub(super) fn is_same_named_place(&mut self, at: [u64; 2]) -> bool {
        self.may_be_one_object(at) && self.is_same_place(at)
    }

    /// Whether the addresses are as far into pieces that stand for each other.
    pub(super) fn is_same_place(&mut self, at: [u64; 2]) -> bool {
        let programs = self.programs;
        let starts = each(|side| programs[side].pieces.at(at[side]).start);
        let has_partner = || {
            programs[0]
                .object_at(at[0])
                .is_some_and(|old| self.object_partners.of_old(old as u32).is_some())
        };
        let is_named = (0..2).any(|side| programs[side].object_at(at[side]).is_some());
        agreed(|side| at[side] - starts[side]).is_some()
            && (!is_named || self.may_be_one_object(at))
            && (programs[0].image.role_at(at[0]) != Some(Role::Variables)
                || has_partner()
                || self.claim(starts))
    }
}
