use std::path::{Path, PathBuf};

use iron_gate::Outcome;
use iron_render::{Compared, Invocation};
use iron_verdict::{Basis, Comparison};

use crate::error::{Error, Result};
use crate::exit::Exit;
use crate::{flags, input};

/// Join the JSON reports of a suite's shards into one report
///
/// Every shard must be there. Given the report of a whole suite, it shows that in another form.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  iron merge shard-1.json shard-2.json --strict --report markdown
  iron merge report.json --report html > report.html")]
pub(crate) struct Args {
    /// What `--report json` printed
    #[arg(value_name = "REPORT", required = true)]
    reports: Vec<PathBuf>,
    #[command(flatten)]
    outcome: flags::Verdicts,
}

impl Args {
    pub(crate) fn run(self) -> Result<Exit> {
        input::check_one_stdin(&self.reports)?;
        let reports = self.reports.iter().map(|path| read(path)).collect::<Result<_>>()?;
        let comparison = Comparison::merge(reports)?;
        let invocation = invocation(&comparison);
        self.outcome.conclude(Outcome::of(comparison, &self.outcome.policy()), invocation)
    }
}

/// What can be told from a report of the command that made it. Only a project's candidate is named
/// as the working tree, and only what iron ran has cases.
fn invocation(comparison: &Comparison) -> Invocation {
    let rows = &comparison.metrics;
    let is_live = rows.iter().any(|row| row.basis == Some(Basis::Paired));
    let compared = if comparison.candidate_path == iron_gate::WORKING_TREE {
        Compared::Project
    } else if rows.iter().any(|row| row.case.is_some()) {
        Compared::Commands
    } else {
        Compared::Files
    };
    let commit = comparison.baseline_source.git_sha.as_ref().filter(|_| is_live);
    let base = commit.map(|commit| commit.chars().take(12).collect());
    Invocation { compared, base, ..Invocation::default() }
}

fn read(path: &Path) -> Result<Comparison> {
    let bytes = input::bytes(path)?;
    let name = input::name(path);
    let report: Comparison = serde_json::from_str(&iron_readers::json_text(&bytes, &name)?)
        .map_err(|error| {
            Error::from(error).about(format!("{name} is not a comparison's JSON report")).hint(
                "reports come from `--report json`; `iron snap --from` joins the files of `--json`",
            )
        })?;
    if report.schema_version > Comparison::SCHEMA_VERSION {
        let message = format!(
            "{name} has schema_version {}, which is newer than this iron reads",
            report.schema_version
        );
        return Err(Error::new(message).hint("upgrade iron to open it"));
    }
    Ok(report)
}
