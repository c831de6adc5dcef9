//! An error as the user sees it: the cause, and what to try next.

use std::any::Any;

use crate::ui;

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// A dirty tree's list of files is cut to this many.
const MOST_FILES: usize = 30;

#[derive(Debug)]
pub(crate) struct Error {
    message: String,
    hint: Option<String>,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), hint: None }
    }

    pub(crate) fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Puts the file, or whatever else was at fault, before the cause.
    pub(crate) fn about(self, subject: impl std::fmt::Display) -> Self {
        Self { message: format!("{subject}: {}", self.message), ..self }
    }

    pub(crate) fn print(&self) {
        crate::error_report::remember(&self.message, self.hint.as_deref());
        ui::error(&self.message);
        self.hint.iter().for_each(ui::hint);
    }

    /// For an error that the command can go on from.
    pub(crate) fn print_as_warning(&self) {
        ui::warn(&self.message);
        self.hint.iter().for_each(ui::hint);
    }
}

impl<E: std::error::Error + 'static> From<E> for Error {
    fn from(error: E) -> Self {
        let plain = Self::new(error.to_string());
        match (&error as &dyn Any).downcast_ref() {
            Some(error) => with_next_step(plain, error),
            None => plain,
        }
    }
}

fn with_next_step(mut plain: Error, error: &iron_gate::Error) -> Error {
    use iron_baseline::Error as Git;
    use iron_gate::Error as Gate;

    let hint = match error {
        Gate::Dirty(files) => {
            let line = |file: &std::path::PathBuf| {
                format!("\n{}", iron_render::printable(&file.to_string_lossy()))
            };
            plain.message.extend(files.iter().take(MOST_FILES).map(line));
            if files.len() > MOST_FILES {
                plain.message += &format!("\nand {} more", files.len() - MOST_FILES);
            }
            "commit or stash them, or pass --allow-dirty"
        }
        Gate::NoBaseline(_) => {
            "on the base branch, run `iron snap --baseline` and commit the file, then rebase onto \
             it; `iron bench --against BRANCH` needs no baseline"
        }
        Gate::Read(_) => {
            "`iron bench --against BRANCH` needs no baseline, and `iron snap --baseline --force` replaces it"
        }
        Gate::Git(Git::Io { .. }) => {
            "the variable IRON_CACHE_DIR names another folder for iron's checkouts"
        }
        Gate::CannotResume { .. } => {
            "--resume needs the commands, files, variables and machine of the first run; --save with another folder starts afresh"
        }
        Gate::FolderHasPairs(_) => {
            "--resume adds to them; to start afresh, name another folder or remove this one"
        }
        Gate::TreeChanged(_) => {
            "leave the tree alone while iron runs, or gate in a `git worktree` of its own"
        }
        Gate::OldBaseline(_) => "pass --force to replace it unread",
        Gate::NamelessChip => "name it in the variable IRON_DEVICE",
        Gate::Unfit(_) => "pass --force to save it all the same",
        Gate::Limit(_) => "write the limit in a unit of that row, or narrow the rule with `metric`",
        Gate::NoRepository => "`iron ab` compares two commands anywhere",
        Gate::Base { commit, .. } if !commit.starts_with('`') => {
            "if it needs files that git ignores, list them under `share` in iron.toml; if this \
             branch mends or moves a benchmark, pass --accept with its name"
        }
        Gate::Endpoint { .. } => {
            "name another commit; if it needs files that git ignores, list them under `share` in \
             iron.toml"
        }
        Gate::Git(Git::NoBaseBranch) => {
            "name one with --baseline-ref, or as baseline_ref in iron.toml"
        }
        Gate::Git(Git::UnknownRef(_)) => {
            "`git branch --all` lists the branches; fetch it if it is only on a remote"
        }
        _ => return plain,
    };
    plain.hint(hint)
}
