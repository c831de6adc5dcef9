//! Several commands that were measured against each other, in rounds.

use iron_envelope::{Caveat, Envelope};
use iron_verdict::{Duels, Ranking, Source, rank};
use schemars::JsonSchema;
use serde::Serialize;

/// What a command uses, beside its time. The fewest threads always use least, so these decide nothing.
const RESOURCES: [&str; 2] = ["cpu_time", "max_rss"];

/// How the commands stand. Serialized, it is the JSON report of `iron ab` with three or more.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Race {
    /// The version of this report's JSON.
    pub schema_version: u32,
    /// The commands, in the order given.
    pub commands: Vec<String>,
    /// The machine.
    pub source: Source,
    /// One for each metric of each benchmark, with those that decide first.
    pub rankings: Vec<Ranking>,
    /// What a reader should know.
    pub warnings: Vec<Caveat>,
}

impl Race {
    /// `whole` describes the machine, and has the caveats of the measurement.
    pub fn new(commands: &[(&str, &Envelope)], duels: &Duels, whole: &Envelope) -> Self {
        let mut rankings = rank(commands, duels);
        rankings.sort_by_key(is_resource);
        let (whole, mut warnings) = (whole.redacted(), Vec::new());
        // A command's own failure is said in its standing.
        let sound = whole.results.iter().filter(|own| own.failure().is_none());
        for caveat in whole.caveats.iter().chain(sound.flat_map(|own| &own.caveats)) {
            caveat.clone().add_to(&mut warnings);
        }
        let commands = commands.iter().map(|(own, _)| iron_redact::command(own)).collect();
        Self { schema_version: 1, commands, source: (&*whole).into(), rankings, warnings }
    }

    /// The rankings that choose between the commands.
    pub fn deciding(rankings: &[Ranking]) -> impl Iterator<Item = &Ranking> {
        let has_other = !rankings.iter().all(is_resource);
        rankings.iter().filter(move |own| !has_other || !is_resource(own))
    }
}

fn is_resource(ranking: &Ranking) -> bool {
    RESOURCES.contains(&&*ranking.name)
}
