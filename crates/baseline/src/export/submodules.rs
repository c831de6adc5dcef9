//! Which of a commit's submodules a checkout gets, and from where.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::address::Address;
use super::model::Model;
use crate::error::Error;
use crate::files::remove;
use crate::git::command::{Git, GitTree};
use crate::git::reader::Reader;

/// Where a submodule of the checkout comes from.
pub(super) enum Origin<'a> {
    /// The working tree has it checked out, at this path or at another.
    Present(&'a Model),
    /// The working tree has since dropped it. Its repository may have stayed behind.
    Dropped(Option<Model>),
    /// The working tree does without it, and so does the checkout.
    Unused,
}

impl Model {
    pub(super) fn origin(&self, path: &Path, folder: &Path) -> Result<Origin<'_>, Error> {
        fn like(model: &Option<Model>) -> Origin<'_> {
            model.as_ref().map_or(Origin::Unused, Origin::Present)
        }
        if let Some(model) = self.submodules.get(path) {
            return Ok(like(model));
        }
        // A submodule keeps its name when it is moved.
        let name = self.names(folder).into_iter().find(|(_, named)| named == path).unzip().0;
        let Some(name) = name else { return Ok(Origin::Unused) };
        let moved = self.names(&self.tree.top).into_iter().find(|(other, _)| *other == name);
        if let Some(model) = moved.and_then(|(_, path)| self.submodules.get(&path)) {
            return Ok(like(model));
        }
        let git_dir = self.tree.git_path("modules")?.join(&name);
        let is_inside = Path::new(&name).components().all(|c| matches!(c, Component::Normal(_)));
        if is_inside && git_dir.join("HEAD").exists() {
            let tree = GitTree { top: git_dir.clone(), git_dir, stop: Arc::clone(&self.tree.stop) };
            return Ok(Origin::Dropped(Some(Self::without_files(tree))));
        }
        let uses_none =
            !self.submodules.is_empty() && self.submodules.values().all(Option::is_none);
        Ok(if uses_none { Origin::Unused } else { Origin::Dropped(None) })
    }

    /// The name and the path of each submodule in a folder's `.gitmodules`.
    fn names(&self, folder: &Path) -> Vec<(String, PathBuf)> {
        let git =
            self.tree.git().args(["config", "-z", "--file"]).args([folder.join(".gitmodules")]);
        let listed =
            git.args(["--get-regexp", r"^submodule\..*\.path$"]).text().unwrap_or_default();
        let entry = |entry: &str| {
            let (name, path) = entry.strip_prefix("submodule.")?.split_once(".path\n")?;
            Some((name.to_owned(), path.into()))
        };
        listed.split('\0').filter_map(entry).collect()
    }

    /// Whether this repository has the commit, or could fetch it. A shallow one seldom has it, but
    /// knows the address and the credentials. The fetch adds objects, and moves no ref.
    pub(super) fn obtain(&self, commit: &str) -> Result<bool, Error> {
        let has_it = || self.tree.find_commit(commit).is_ok();
        if has_it() {
            return Ok(true);
        }
        let fetch =
            ["fetch", "-q", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
        match self.tree.git().args(fetch).args(["--", &self.tree.remote(), commit]).run() {
            Err(Error::Interrupted) => Err(Error::Interrupted),
            _ => Ok(has_it()),
        }
    }

    /// Clones a submodule from the address that the checkout's own commit gives.
    pub(super) fn clone_submodule(&self, path: &Path, folder: &Path) -> Result<(), Error> {
        remove(&folder.join(path))?;
        let update =
            ["submodule", "update", "--init", "--checkout", "--recursive", "--force", "--"];
        let git = Git::within(folder, Arc::clone(&self.tree.stop));
        let origin = Address::of(&self.tree.origin_url()?.unwrap_or_default());
        origin.sign_in(git).args(update).args([path]).run().map(drop)
    }
}
