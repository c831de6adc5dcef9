//! Writes an `iron.toml` that fits the project in the current folder.

mod cargo;
mod cmake;
mod github;
mod go;
mod pytest;

use std::fs;
use std::path::{Path, PathBuf};

use iron_envelope::write_atomically;
use iron_runner::Config;
use walkdir::{DirEntry, WalkDir};

use crate::error::{Error, Result};
use crate::exit::Exit;
use crate::{environment, ui};

const EXAMPLE: &str = include_str!("example.toml");

/// Folders of other people's code, and of build output.
const SKIPPED: [&str; 8] = [
    "vendor",
    "third_party",
    "node_modules",
    "testdata",
    "target",
    "build",
    "venv",
    "site-packages",
];

/// Write an iron.toml that fits this project
///
/// It recognises criterion, Go, pytest-benchmark and Google Benchmark, and otherwise writes a
/// commented example.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  iron init
  iron init --github --source https://example.com/iron.git")]
pub(crate) struct Args {
    /// Write a GitHub workflow and its action, and an iron.toml only if there is none
    #[arg(long)]
    github: bool,
    /// The git URL that the workflow installs iron from [default: the variable IRON_SOURCE]
    #[arg(long, value_name = "URL", requires = "github", value_parser = github::source)]
    source: Option<String>,
    /// Replace an iron.toml that is there; with --github, the workflow and the action instead
    #[arg(long)]
    force: bool,
}

/// The part of the file for one harness.
struct Found {
    harness: &'static str,
    /// What is run once for all its benchmarks.
    build: Option<String>,
    share: Option<&'static str>,
    benches: String,
}

impl Args {
    pub(crate) fn run(self) -> Result<Exit> {
        let here = environment::folder()?;
        if self.github {
            let config = environment::config()?;
            let project = config.as_ref().map_or(&*here, Config::root);
            let files = github::Files::plan(project, self.source.as_deref(), self.force)?;
            if config.is_none() {
                self.write_config(&here)?;
            }
            files.write()?;
        } else {
            self.write_config(&here)?;
        }
        Ok(Exit::Success)
    }

    fn write_config(&self, root: &Path) -> Result<()> {
        let path = root.join(Config::FILE_NAME);
        if path.exists() && !self.force {
            return Err(
                Error::new("there is an iron.toml here already").hint("--force replaces it")
            );
        }
        let found = [cargo::find(root)?, go::find(root), pytest::find(root), cmake::find(root)];
        let found: Vec<Found> = found.into_iter().flatten().collect();
        write_atomically(&path, text(&found).as_bytes())?;
        if found.is_empty() {
            ui::note("wrote iron.toml as a commented example, since no known harness was found");
            ui::hint("give it a command to time, then run `iron bench`");
        } else {
            let harnesses: Vec<&str> = found.iter().map(|found| found.harness).collect();
            ui::note(format!("wrote iron.toml for {}", harnesses.join(" and ")));
            ui::hint(
                "commit it; `iron bench` measures, and on a branch `iron bench --strict` gates",
            );
        }
        Ok(())
    }
}

fn text(found: &[Found]) -> String {
    if found.is_empty() {
        return EXAMPLE.into();
    }
    let mut text =
        "# Each run is short, because iron gets its certainty from many processes.\n".to_owned();
    let builds: Vec<&str> = found.iter().filter_map(|found| found.build.as_deref()).collect();
    if !builds.is_empty() {
        text += &key("build", &builds.join(" && "));
    }
    text.extend(found.iter().filter_map(|found| Some(format!("share = [\"{}\"]\n", found.share?))));
    text + &found.iter().map(|found| found.benches.as_str()).collect::<String>()
}

fn key(name: &str, value: &str) -> String {
    format!("{name} = {}\n", toml::Value::from(value))
}

/// A `[[bench]]` table of those keys that have a value.
fn table(keys: &[(&str, &str)]) -> String {
    let lines =
        keys.iter().filter(|(_, value)| !value.is_empty()).map(|(name, value)| key(name, value));
    format!("\n[[bench]]\n{}", lines.collect::<String>())
}

/// The project's own files whose names are wanted, from `root`, with their text.
fn files(root: &Path, is_wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = (PathBuf, String)> {
    let is_own = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !name.starts_with(['.', '_']) && !SKIPPED.contains(&&*name)
    };
    let entries = WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_own).flatten();
    entries.filter(move |entry| is_wanted(&entry.file_name().to_string_lossy())).filter_map(
        move |entry| {
            let text = iron_ingest::plain::text(&fs::read(entry.path()).ok()?).into_owned();
            Some((entry.path().strip_prefix(root).ok()?.to_owned(), text))
        },
    )
}

/// A relative path as `iron.toml` has it on every system.
fn slashed(path: &Path) -> String {
    path.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}
