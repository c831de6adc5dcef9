//! The command that made a comparison, as far as a report needs to know it.

use std::time::Duration;

use iron_verdict::Verdict;

/// What the two sides of a comparison were, which decides what can be done next.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Compared {
    /// Results that were measured earlier. iron can neither profile them nor measure them again.
    #[default]
    Files,
    /// Two commands.
    Commands,
    /// A project's working tree and its base branch.
    Project,
}

/// As much of the command that made a comparison as its next steps depend on.
#[derive(Debug, Clone, Default)]
pub struct Invocation {
    /// What it compared.
    pub compared: Compared,
    /// The base that it named.
    pub base: Option<String>,
    /// Its `--budget`.
    pub budget: Option<Duration>,
    /// Its `--max-runs`.
    pub max_runs: Option<usize>,
    /// The folder from which it can be resumed.
    pub saved_in: Option<String>,
    /// The verdict of its `--fail-on` that a row has.
    pub fatal: Option<Verdict>,
}
