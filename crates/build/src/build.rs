//! One tree, built. A comparison has two, and a search through history has many.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use crate::recipe::BuildCommand;
use crate::recipe::Recipe;
use crate::site::Site;
use iron_config::Config;
use iron_config::Workload;
use iron_harness::Program;
use iron_process::Place;
use tempfile::TempDir;

/// The variables that change with every shell or CI job.
const FLEETING: [&str; 13] = [
    "_",
    "OLDPWD",
    "PWD",
    "SHLVL",
    "COLUMNS",
    "LINES",
    "WINDOWID",
    "DISPLAY",
    "STY",
    "GPG_TTY",
    "INVOCATION_ID",
    "JOURNAL_STREAM",
    "SECURITYSESSIONID",
];

/// The starts of the names of more of them.
const FLEETING_FAMILIES: [&str; 14] = [
    "TERM",
    "ITERM_",
    "KITTY_",
    "VSCODE_",
    "WT_",
    "SSH_",
    "TMUX",
    "DBUS_",
    "XDG_SESSION_",
    "GITHUB_",
    "RUNNER_",
    "ACTIONS_",
    "CI_",
    "SLURM_JOB",
];

/// Whether a variable is one that no build or benchmark depends on.
pub fn is_fleeting(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    FLEETING.contains(&&*name) || FLEETING_FAMILIES.iter().any(|start| name.starts_with(start))
}

/// A tree and what has been built in it. It does not know which side of a comparison it is.
#[derive(Debug)]
pub struct Build {
    /// What progress calls it.
    pub name: String,
    pub recipe: Recipe,
    pub site: Site,
    /// A moment before anything was built.
    pub began: SystemTime,
    pub(crate) has_run_commands: bool,
    /// Holds what its harnesses need, such as a plugin. All the trees of one builder share it.
    pub kit: Option<Arc<TempDir>>,
    /// The program of each workload that has a `harness`, unless this tree lacks it.
    pub(crate) programs: HashMap<(Arc<str>, Form), Option<Program>>,
}

/// What a harness is built for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Form {
    /// It is built and timed as the user would.
    Snapshot,
    /// iron chooses its clock and its layout.
    Live,
}

impl Build {
    /// The working tree.
    pub fn of_tree(config: &Config) -> Self {
        Self::new("the working tree".into(), Recipe::of(config), config.root())
    }

    /// A recipe in the working tree or, if `root` is another folder, in a checkout there.
    pub fn new(name: String, recipe: Recipe, root: &Path) -> Self {
        Self {
            name,
            recipe,
            site: Site::new(root),
            began: SystemTime::now(),
            has_run_commands: false,
            kit: None,
            programs: HashMap::new(),
        }
    }

    /// Has its commands run by another path to the same folder, as long as the other side's.
    pub fn reach_by(&mut self, alias: &Path) {
        self.site.alias = alias.to_owned();
    }

    /// All that its `build` commands depend on besides the commit. While that stays the same, they
    /// need not run again. There is none where they must run to name their programs.
    pub fn stamp(&self) -> Option<String> {
        let commands = self.recipe.commands();
        if commands.is_empty() || commands.iter().any(|(command, _)| names_programs(command)) {
            return None;
        }
        let place = self.top();
        let variables: Vec<_> =
            place.variables().iter().filter(|(name, _)| !is_fleeting(name)).collect();
        Some(format!("{commands:?} {variables:?} {:?}", iron_host::toolchain(&self.site.root)))
    }

    /// Notes that its `build` commands ran earlier, with the same stamp.
    pub fn skip_commands(&mut self) {
        self.has_run_commands = true;
    }

    /// The folders that hold what iron itself adds to its runs.
    pub fn own_folders(&self) -> impl Iterator<Item = PathBuf> {
        self.kit.iter().map(|kit| kit.path().to_owned()).chain([self.site.python_links()])
    }

    pub fn top(&self) -> Place {
        self.site.top(self.recipe.env.clone())
    }

    pub fn program(&self, workload: &Workload, form: Form) -> Option<&Program> {
        self.programs.get(&(Arc::clone(&workload.label), form))?.as_ref()
    }
}

pub(crate) fn names_programs(command: &BuildCommand) -> bool {
    command.template.contains("--message-format")
}
