//! Writes an `iron.toml` that fits the project in the current folder.

mod ci;
mod github;
mod gitlab;
mod tables;
mod toolchains;

use std::path::Path;

use iron_baseline::Repository;
use iron_envelope::write_atomically;
use iron_runner::Config;
use tables::{Table, summarise, text};

use crate::error::{Error, Result};
use crate::exit::Exit;
use crate::{environment, ui};

const EXAMPLE: &str = include_str!("example.toml");

/// Write an iron.toml that fits this project
///
/// It recognises criterion, divan, libtest, Gungraun, Go, pytest-benchmark, pytest-codspeed, asv,
/// Google Benchmark, Catch2 and vitest, and otherwise writes a commented example. It then builds what it found, and counts the benchmarks.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  iron init
  iron init --github --source https://example.com/iron.git")]
pub(crate) struct Args {
    /// Write a GitHub workflow and its action, and an iron.toml only if there is none
    #[arg(long, group = "ci")]
    github: bool,
    /// Write a GitLab job for merge requests, and an iron.toml only if there is none
    #[arg(long, group = "ci")]
    gitlab: bool,
    /// The git URL that the job installs iron from [default: the variable IRON_SOURCE]
    #[arg(long, value_name = "URL", requires = "ci", value_parser = ci::source)]
    source: Option<String>,
    /// Write the file without building the benchmarks to try it
    #[arg(long)]
    no_build: bool,
    /// Replace an iron.toml that is there; with --github or --gitlab, iron's CI files instead
    #[arg(long)]
    force: bool,
}

impl Args {
    pub(crate) fn run(self) -> Result<Exit> {
        let here = environment::folder()?;
        if self.github || self.gitlab {
            let config = match environment::config()? {
                Some(config) => config,
                None => {
                    // A file that cannot be written should be found out before any other is.
                    self.plan_job(&Config::parse(b"", &here)?)?;
                    self.write_config(&here)?;
                    environment::config_or_empty()?
                }
            };
            self.plan_job(&config)?.write()?;
        } else {
            self.write_config(&here)?;
        }
        Ok(Exit::Success)
    }

    fn plan_job(&self, config: &Config) -> Result<ci::Files> {
        let plan = if self.gitlab { gitlab::plan } else { github::plan };
        plan(config, self.source.as_deref(), self.force)
    }

    fn write_config(&self, root: &Path) -> Result<()> {
        let path = root.join(Config::FILE_NAME);
        if path.exists() && !self.force {
            return Err(
                Error::new("there is an iron.toml here already").hint("--force replaces it")
            );
        }
        let mut tables = Table::all_in(root);
        if tables.is_empty() {
            write_atomically(&path, EXAMPLE.as_bytes())?;
            ui::note("wrote iron.toml as a commented example, since no known harness was found");
            ui::hint("give it a command to time, then run `iron bench`");
            return Ok(());
        }
        let repository = Repository::discover(root).ok().flatten();
        let base = repository.and_then(|found| found.branch_hidden_by_old_dev());
        base.iter()
            .for_each(|base| ui::note(format!("`dev` seems abandoned, so the base is {base}")));
        // The file is there even if the builds are interrupted.
        write_atomically(&path, text(&tables, base.as_deref()).as_bytes())?;
        if !self.no_build {
            tables.iter_mut().try_for_each(|table| table.try_out(root))?;
            write_atomically(&path, text(&tables, base.as_deref()).as_bytes())?;
        }
        summarise(&tables);
        Ok(())
    }
}
