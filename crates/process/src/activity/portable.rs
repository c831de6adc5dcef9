//! Outside Linux, iron can neither pin a program nor watch its threads, so the sides take turns.

use std::time::Duration;

use super::Trace;
use crate::Launcher;

pub fn now() -> Duration {
    Duration::ZERO
}

pub fn core_count() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub fn free_memory() -> Option<u64> {
    None
}

pub(crate) fn raise_priority() {}

/// The processes of a running program cannot be found here.
#[derive(Debug)]
pub struct Family;

impl Family {
    pub(crate) fn stop(&self) -> bool {
        false
    }

    pub(crate) fn resume(&self) {}

    pub(crate) fn wake_stragglers(&self) {}
}

pub enum Cores {}

impl Cores {
    pub fn find() -> Option<Self> {
        None
    }

    pub fn any(&self, _: usize, _: usize) -> usize {
        match *self {}
    }

    pub fn confine(&self, _: &Launcher, _: Option<usize>) {
        match *self {}
    }
}

#[derive(Default)]
pub struct Sampler {}

impl Sampler {
    pub fn sample(&mut self, _: u32) -> Family {
        Family
    }

    pub fn finish(self) -> Trace {
        Trace::default()
    }
}

/// The processor time of a running program cannot be read here.
#[derive(Clone, Copy)]
pub struct TreeClock;

impl TreeClock {
    pub fn of(_: &Launcher) -> Self {
        Self
    }

    pub fn read(self) -> Option<Duration> {
        None
    }
}
