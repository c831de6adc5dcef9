//! The commands, each with an example.

use clap::{CommandFactory, Parser, Subcommand};

use crate::commands::{
    ab, bench, bisect, calibrate, catalog, compare, device, diff, doctor, explain, history, init,
    manual, merge, show, signing, snap,
};
use crate::error::Result;
use crate::exit::Exit;

/// A benchmark regression gate that almost never fails on noise
#[derive(Debug, Parser)]
#[command(
    name = "iron",
    version,
    max_term_width = 100,
    // A report's advice, such as a larger `--budget`, can then be added to the end of a command.
    args_override_self = true,
    after_help = "\
Examples:
  iron bench --strict
  iron ab './old --gen 64' './new --gen 64'
  iron diff before.txt after.txt

Exit codes:
  0    The gate passed or is undecided, or --strict was not given
  1    The gate failed under --strict or --fail-on, a benchmark that iron ran
       failed, or bisect found no culprit
  2    An error, such as bad input or a base that does not build or run
  130  iron was interrupted"
)]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    Init(init::Args),
    Bench(bench::Args),
    Snap(snap::Args),
    Diff(diff::Args),
    Ab(Box<ab::Args>),
    Explain(explain::Args),
    History(history::Args),
    Bisect(bisect::Args),
    Show(show::Args),
    Merge(merge::Args),
    Calibrate(calibrate::Args),
    Compare(compare::Args),
    Catalog(catalog::Args),
    Device(device::Args),
    Doctor(doctor::Args),
    Keygen(signing::Keygen),
    Sign(signing::Sign),
    Verify(signing::Verify),
    Completions(manual::Completions),
    Man(manual::Man),
}

impl Cli {
    pub(crate) fn run(self) -> Result<Exit> {
        match self.command {
            Command::Init(args) => args.run(),
            Command::Bench(args) => args.run(),
            Command::Snap(args) => args.run(),
            Command::Diff(args) => args.run(),
            Command::Ab(args) => args.run(),
            Command::Explain(args) => args.run(),
            Command::History(args) => args.run(),
            Command::Bisect(args) => args.run(),
            Command::Show(args) => args.run(),
            Command::Merge(args) => args.run(),
            Command::Calibrate(args) => args.run(),
            Command::Compare(args) => args.run(),
            Command::Catalog(args) => args.run(),
            Command::Device(args) => args.run(),
            Command::Doctor(args) => args.run(),
            Command::Keygen(args) => args.run(),
            Command::Sign(args) => args.run(),
            Command::Verify(args) => args.run(),
            Command::Completions(args) => args.run(Self::command()),
            Command::Man(args) => args.run(Self::command()),
        }
    }
}
