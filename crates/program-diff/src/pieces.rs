//! Divides data into pieces. Strings, constants and jump tables have no symbols, so a piece of them runs from one
//! address that something refers to up to the next. A reference into the middle of a table splits it in two.

use crate::elf::image::Image;
use crate::elf::symbols::{Symbol, index_at};
use crate::search::Finger;

/// Where several reasons start a piece at one address, the first of these counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Start {
    Symbol,
    JumpTable,
    Other,
    /// An address that is only indexed or compared, which a compiler may have moved off its object.
    Doubtful,
}

#[derive(Clone, Copy)]
pub(crate) struct Piece {
    pub start: u64,
    pub end: u64,
    pub kind: Start,
}

impl Piece {
    pub(crate) fn size(self) -> u64 {
        self.end - self.start
    }
}

#[derive(Default)]
pub(crate) struct Pieces {
    starts: Vec<(u64, Start)>,
    finger: Finger,
}

impl Pieces {
    pub(crate) fn new(
        mut starts: Vec<(u64, Start)>,
        image: &Image<'_>,
        objects: &[Symbol<'_>],
    ) -> Self {
        starts.sort_unstable();
        starts.dedup_by_key(|start| start.0);
        let finger = Finger::default();
        starts.retain(|start| index_at(objects, start.0, &finger).is_none());
        starts.extend(
            objects
                .iter()
                .flat_map(|object| [(object.start, Start::Symbol), (object.end, Start::Other)]),
        );
        starts.extend(
            image.sections.iter().flat_map(|s| [(s.start, Start::Other), (s.end, Start::Other)]),
        );
        starts.extend([(0, Start::Other), (u64::MAX, Start::Other)]);
        starts.sort_unstable();
        starts.dedup_by_key(|start| start.0);
        starts.shrink_to_fit();
        Self { starts, finger: Finger::default() }
    }

    /// Adds starts that were found with the help of the others.
    pub(crate) fn split(&mut self, mut starts: Vec<u64>) {
        starts.retain(|&start| self.at(start).kind != Start::Symbol);
        self.starts.extend(starts.into_iter().map(|start| (start, Start::Other)));
        self.starts.sort();
        self.starts.dedup_by_key(|start| start.0);
    }

    pub(crate) fn at(&self, address: u64) -> Piece {
        let next = self
            .finger
            .partition_point(&self.starts, |start| start.0 <= address)
            .min(self.starts.len() - 1);
        Piece {
            start: self.starts[next - 1].0,
            end: self.starts[next].0,
            kind: self.starts[next - 1].1,
        }
    }

    pub(crate) fn before(&self, address: u64) -> Piece {
        self.at(address.saturating_sub(1))
    }
}
