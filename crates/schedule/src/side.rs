use std::ops::{Index, IndexMut};

/// One of the two things that are compared.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Side {
    /// The old code.
    Baseline,
    /// The new code.
    Candidate,
}

impl Side {
    /// The baseline, then the candidate.
    pub const BOTH: [Self; 2] = [Self::Baseline, Self::Candidate];

    /// The side that this one is compared with.
    #[must_use]
    pub fn other(self) -> Self {
        match self {
            Self::Baseline => Self::Candidate,
            Self::Candidate => Self::Baseline,
        }
    }
}

/// One value for each side.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct BySide<T> {
    pub baseline: T,
    pub candidate: T,
}

impl<T> BySide<T> {
    pub fn from_fn(mut value_of: impl FnMut(Side) -> T) -> Self {
        Self { baseline: value_of(Side::Baseline), candidate: value_of(Side::Candidate) }
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> + Clone {
        [&self.baseline, &self.candidate].into_iter()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        [&mut self.baseline, &mut self.candidate].into_iter()
    }
}

impl<T> Index<Side> for BySide<T> {
    type Output = T;

    fn index(&self, side: Side) -> &T {
        match side {
            Side::Baseline => &self.baseline,
            Side::Candidate => &self.candidate,
        }
    }
}

impl<T> IndexMut<Side> for BySide<T> {
    fn index_mut(&mut self, side: Side) -> &mut T {
        match side {
            Side::Baseline => &mut self.baseline,
            Side::Candidate => &mut self.candidate,
        }
    }
}
