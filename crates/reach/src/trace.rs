//! What a watched run touched.

use crate::footprint::Footprint;
use crate::reason::Reason;

/// More reasons than this for one case say nothing new.
const MOST_REASONS: usize = 64;

#[derive(Debug, Clone)]
pub struct Trace {
    /// The start of the run, and then each case that its harness announced, in their order.
    pub(crate) stages: Vec<Stage>,
    pub footprint: Footprint,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Stage {
    pub case: Option<String>,
    pub reasons: Vec<Reason>,
    /// It changed a global variable, which any later case may read.
    pub is_lasting: bool,
}

impl Default for Trace {
    fn default() -> Self {
        Self { stages: vec![Stage::default()], footprint: Footprint::default() }
    }
}

impl Trace {
    /// The trace of a run that could not be watched.
    pub fn of(reason: Reason) -> Self {
        let mut trace = Self::default();
        trace.add(reason);
        trace
    }

    /// The differences that it touched, in the order in which it did.
    pub fn reasons(&self) -> impl Iterator<Item = &Reason> {
        self.stages.iter().flat_map(|stage| &stage.reasons)
    }

    pub fn is_reached(&self) -> bool {
        self.reasons().next().is_some()
    }

    pub(crate) fn add(&mut self, reason: Reason) {
        let reasons = &mut self.stage().reasons;
        if reasons.len() < MOST_REASONS && !reasons.contains(&reason) {
            reasons.push(reason);
        }
    }

    pub(crate) fn stage(&mut self) -> &mut Stage {
        self.stages.last_mut().expect("the start is always there")
    }

    /// Whether its harness says when each case begins.
    pub(crate) fn has_cases(&self) -> bool {
        self.stages.len() > 1
    }
}
