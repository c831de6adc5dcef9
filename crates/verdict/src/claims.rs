//! The model behind every verdict. The figures support some claims, doubts undermine some of those,
//! and the strongest claim that is left is the verdict.

use iron_envelope::{Caveat, CaveatKind};

use crate::remedy::Remedy;
use crate::row::{Row, Verdict};

bitflags::bitflags! {
    /// What can be said of a row, strongest first.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
    pub(crate) struct Claims: u8 {
        const LOSS = 1;
        const GAIN = 1 << 1;
        const UNCHANGED = 1 << 2;
        /// Any loss is under the tolerance.
        const NO_SLOWER = 1 << 3;
    }
}

impl Claims {
    pub(crate) const CHANGE: Self = Self::LOSS.union(Self::GAIN);
    /// The claims that let a row pass the gate.
    pub(crate) const PASSING: Self = Self::LOSS.complement();

    pub(crate) fn strongest(self) -> Self {
        self.iter().next().unwrap_or_default()
    }
}

/// A reason not to trust some claims, whatever the figures show.
#[derive(Clone)]
pub(crate) struct Doubt {
    undermines: Claims,
    /// A clause that can follow "because".
    reason: Caveat,
    is_always_said: bool,
}

impl Doubt {
    pub(crate) fn new(undermines: Claims, kind: CaveatKind, reason: impl Into<String>) -> Self {
        Self { undermines, reason: Caveat::new(kind, reason), is_always_said: false }
    }

    /// Makes it a caveat of the row even where it does not change the verdict.
    pub(crate) fn always_said(self) -> Self {
        Self { is_always_said: true, ..self }
    }
}

/// What the figures of a row support, and what speaks against trusting them.
#[derive(Default)]
pub(crate) struct Evidence {
    pub claims: Claims,
    pub doubts: Vec<Doubt>,
    /// What would decide the row, where its figures do not.
    pub remedy: Option<Remedy>,
}

impl Evidence {
    pub(crate) fn of(claims: Claims) -> Self {
        Self { claims, ..Self::default() }
    }

    fn trusted(&self) -> Claims {
        self.doubts.iter().fold(self.claims, |claims, doubt| claims - doubt.undermines)
    }

    /// Whether a doubt has taken away the strongest claim.
    fn is_undermined(&self) -> bool {
        self.trusted().strongest() != self.claims.strongest()
    }
}

/// All that is known of a row before it is classified.
pub(crate) enum Finding {
    /// Its figures are not weighed, as when a run failed or only one side has it.
    Ruled(Verdict),
    Weighed(Evidence),
}

impl Finding {
    /// Gives a row its verdict. Nothing else sets one.
    pub(crate) fn classify(&self, row: &mut Row) {
        (row.verdict, row.no_slower) = match self {
            Self::Ruled(verdict) => (*verdict, false),
            Self::Weighed(_) if row.lacks_direction() => (Verdict::Unknown, false),
            Self::Weighed(evidence) => match evidence.trusted().strongest() {
                Claims::LOSS => (Verdict::Regression, false),
                Claims::GAIN => (Verdict::Improvement, false),
                Claims::UNCHANGED => (Verdict::NoChange, false),
                claim => (Verdict::Inconclusive, claim == Claims::NO_SLOWER),
            },
        };
        row.runs_needed = self.remedy(row).map(Remedy::runs);
    }

    /// Says on a classified row which doubts weakened its verdict, or what would decide it.
    pub(crate) fn explain(&self, row: &mut Row) {
        let Self::Weighed(evidence) = self else { return };
        let withheld = evidence.claims.strongest();
        for Doubt { undermines, reason, is_always_said } in &evidence.doubts {
            if undermines.intersects(withheld) && !row.lacks_direction() {
                let name = match withheld {
                    Claims::LOSS => "a regression",
                    Claims::GAIN => "an improvement",
                    Claims::UNCHANGED => "unchanged",
                    _ => "no slower",
                };
                row.warn(reason.kind, format!("not called {name}, because {}", reason.message));
            } else if *is_always_said {
                row.warn(reason.kind, &reason.message);
            }
        }
        if let Some(remedy) = self.remedy(row) {
            row.warn(CaveatKind::Undecided, remedy.advice(row));
        }
    }

    /// More runs help only where the figures are what is lacking.
    fn remedy(&self, row: &Row) -> Option<Remedy> {
        match self {
            Self::Weighed(evidence) if row.verdict == Verdict::Inconclusive => {
                evidence.remedy.filter(|_| !evidence.is_undermined())
            }
            _ => None,
        }
    }
}
