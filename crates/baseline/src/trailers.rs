//! Trailers: the `Key: value` lines that end a commit's message.

use crate::error::Error;
use crate::git::reader::{Commit, Walk};
use crate::repository::Repository;

/// One line of a commit's message that starts with the key.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Trailer {
    /// The commit's full hash.
    pub commit: String,
    /// What follows the key.
    pub value: String,
}

/// What a range of commits says under one key, oldest first.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Trailers {
    /// The lines that git takes for trailers.
    pub found: Vec<Trailer>,
    /// Lines that look the same, but are not in a last paragraph of trailers.
    pub misplaced: Vec<Trailer>,
    /// A shallow clone ends within the range, so some of its commits were not read.
    pub is_partial: bool,
}

impl Repository {
    /// The trailers with this key, in any case, of the commits that `end` has and `start` lacks.
    pub fn trailers(&self, key: &str, start: &str, end: &str) -> Result<Trailers, Error> {
        let (start, end) = (self.resolve(start)?, self.resolve(end)?);
        let walk =
            Walk { from: &end, without: Some(&start), with_messages: true, ..Walk::default() };
        let mut commits = self.commits(walk)?;
        let is_root = |commit: &Commit| commit.parents.is_empty();
        let is_partial = commits.iter().any(is_root) && self.is_shallow();
        if let Some(tip) = commits.last().filter(|_| is_partial).cloned() {
            // The walk may have gone on into the history of `start`, where the clone no longer
            // shows it to be that. Such commits are no newer than the last that it does show, and
            // the head of a branch that `end` merges is not among them.
            let shown = self.commits(Walk { from: &start, ..Walk::default() })?;
            let edge = shown.into_iter().filter(is_root).map(|root| root.time).max().unwrap_or(0);
            commits
                .retain(|c| c.time > edge || c.hash == tip.hash || tip.parents.contains(&c.hash));
        }
        let mut trailers = Trailers { is_partial, ..Trailers::default() };
        for Commit { hash, message, .. } in &commits {
            let trailer = |value: &str| Trailer { commit: hash.clone(), value: value.into() };
            let values = values(message, key)?;
            trailers.found.extend(values.iter().map(|value| trailer(value)));
            let keyed = message.lines().filter_map(|line| line.split_once(':'));
            let keyed = keyed.filter(|(name, _)| name.trim_end().eq_ignore_ascii_case(key));
            let is_found = |value: &&str| values.iter().any(|found| found.starts_with(value));
            let misplaced = keyed.map(|(_, value)| value.trim()).filter(|value| !is_found(value));
            trailers.misplaced.extend(misplaced.map(trailer));
        }
        Ok(trailers)
    }
}

/// What `git log --format='%(trailers:key=KEY,valueonly,unfold)'` prints.
fn values(message: &str, key: &str) -> Result<Vec<String>, Error> {
    // libgit2 differs from git in four ways, which are evened out here. It ends a message at `---`
    // as if a patch followed, folds only lines that start with a space, runs an empty value on into
    // the next line, and drops a last line that has no line break.
    let mut is_conflict = false;
    let line = |line: &str| match line {
        "Conflicts:" => {
            is_conflict = true;
            format!("{line}\n")
        }
        _ if line.starts_with("---") => format!("_{line}\n"),
        _ if line.starts_with('\t') && !is_conflict => format!(" {line}\n"),
        _ if line.trim_end().ends_with(':') => format!("{line}\r\n"),
        _ => format!("{line}\n"),
    };
    let trailers = git2::message_trailers_strs(&String::from_iter(message.lines().map(line)))?;
    let keyed = trailers.iter().filter(|(name, _)| name.eq_ignore_ascii_case(key));
    Ok(keyed.map(|(_, value)| Vec::from_iter(value.lines().map(str::trim)).join(" ")).collect())
}
