//! What a caller asks the gate.

use std::path::Path;

use iron_config::Config;
use iron_envelope::Envelope;

use crate::settings::Settings;
use crate::status::Policy;

/// Two sides, and what is to fail.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Request<'a> {
    /// The old side.
    pub baseline: Source<'a>,
    /// The new side.
    pub candidate: Source<'a>,
    /// The project. It is needed unless both sides are results already.
    pub config: Option<&'a Config>,
    /// How to measure and compare.
    pub settings: &'a Settings,
    /// What is to fail.
    pub policy: Policy,
    /// The regressions are profiled, to name their functions. That never changes the outcome's status.
    pub explain: bool,
    /// Where two commands keep each pair as soon as it has ended.
    pub keep: Option<Keep<'a>>,
}

impl<'a> Request<'a> {
    /// What `iron bench --strict` asks: whether the working tree is slower than where its branch
    /// began.
    pub fn new(config: &'a Config, settings: &'a Settings) -> Self {
        Self {
            config: Some(config),
            ..Self::between(Source::Baseline, Source::WorkingTree, settings)
        }
    }

    /// A strict comparison of any two sides. Set `config` if one of them is to be measured.
    pub fn between(baseline: Source<'a>, candidate: Source<'a>, settings: &'a Settings) -> Self {
        Self {
            baseline,
            candidate,
            config: None,
            settings,
            policy: Policy::default(),
            explain: false,
            keep: None,
        }
    }
}

/// Where one side's figures come from. Two sides that are both code are measured live, in pairs.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Source<'a> {
    /// The project as it is on disk.
    WorkingTree,
    /// A commit, by any name that git knows.
    Commit(&'a str),
    /// The merge-base of HEAD and this ref, or of HEAD and the usual base branch.
    MergeBase(Option<&'a str>),
    /// This chip's stored baseline at the merge-base. Where the policy confirms, the merge-base
    /// is also measured live, and then no baseline needs to be stored.
    Baseline,
    /// A result file or folder of any known format.
    File(&'a Path),
    /// Results that have been read already.
    Results {
        /// What the report calls them.
        name: &'a str,
        /// The results.
        envelope: &'a Envelope,
    },
}

/// Where a comparison of two commands keeps each pair as soon as it has ended.
#[derive(Debug, Clone, Copy)]
pub enum Keep<'a> {
    /// In a folder that has no pairs yet.
    Afresh(&'a Path),
    /// After the pairs that the folder has.
    Resumed(&'a Path),
}
