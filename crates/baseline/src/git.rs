//! The `git` program, for what libgit2 lacks: filters such as LFS, and fetching.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::Error;

/// A hook that started iron sets these, and they would aim every command at the user's index.
const REPOSITORY_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"];

/// The user's settings must neither thin out a checkout nor act on their own tree.
const SETTINGS: [&str; 6] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "index.sparse=false",
    "submodule.recurse=false",
];

pub(crate) fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(folder).stdin(Stdio::null()).env("GIT_TERMINAL_PROMPT", "0");
    for name in REPOSITORY_VARIABLES {
        command.env_remove(name);
    }
    command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
    command
}

/// What the command printed.
pub(crate) fn run(command: &mut Command) -> Result<Vec<u8>, Error> {
    let output = (command.output())
        .map_err(|cause| Error::Git(format!("cannot start the `git` program: {cause}")))?;
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(Error::Git(String::from_utf8_lossy(&output.stderr).trim().to_owned()))
    }
}
