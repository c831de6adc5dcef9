//! What differs between the working tree and commits.

use std::path::{Path, PathBuf};

use git2::{
    AttrCheckFlags, Delta, DiffDelta, DiffOptions, FileMode, Index, IndexEntryExtendedFlag,
};

use crate::error::from_git;
use crate::git::{git, run};
use crate::{Error, Repository};

impl Repository {
    /// The files that `git diff HEAD` would list, from the top of the working tree.
    pub fn changed_files(&self) -> Result<Vec<PathBuf>, Error> {
        let tree = self.head_commit()?.map(|head| head.tree()).transpose().map_err(from_git)?;
        let index = self.git.index().map_err(from_git)?;
        let mut options = DiffOptions::new();
        options.include_typechange(true);
        let diff = self.git.diff_tree_to_workdir_with_index(tree.as_ref(), Some(&mut options));
        let mut files = Vec::new();
        for delta in diff.map_err(from_git)?.deltas() {
            if let Some(path) = path_of(&delta)
                && self.git_agrees(&delta, path, &index)?
            {
                files.push(path.to_owned());
            }
        }
        Ok(files)
    }

    /// Whether two commits hold the same files, apart from the project's baselines. Committing a
    /// baseline makes a new commit of the very code that it measured.
    pub fn is_same_code(&self, one: &str, other: &str) -> Result<bool, Error> {
        let [one, other] = [one, other].map(|name| self.commit(name)?.tree().map_err(from_git));
        let diff =
            self.git.diff_tree_to_tree(Some(&one?), Some(&other?), None).map_err(from_git)?;
        Ok(diff.deltas().all(|delta| path_of(&delta).is_some_and(|path| self.is_baseline(path))))
    }

    /// Whether a path from the top of the working tree is one of the project's baselines, or
    /// their README.
    #[doc(hidden)]
    pub fn is_baseline(&self, path: &Path) -> bool {
        path.parent() == Some(&self.prefix.join("baselines"))
            && (path.extension().is_some_and(|ending| ending == "json")
                || path.ends_with("README.md"))
    }

    /// libgit2 reports some files as changed that git does not.
    fn git_agrees(&self, delta: &DiffDelta<'_>, path: &Path, index: &Index) -> Result<bool, Error> {
        let (old, new) = (delta.old_file(), delta.new_file());
        let is_left_out = index.get_path(path, 0).is_some_and(|entry| {
            let flags = IndexEntryExtendedFlag::from_bits_truncate(entry.flags_extended);
            flags.is_skip_worktree() && entry.id == old.id()
        });
        if is_left_out || !old.exists() && !new.exists() {
            return Ok(false);
        }
        if delta.status() != Delta::Modified || old.mode() != new.mode() {
            return Ok(true);
        }
        let file = self.top.join(path);
        match new.mode() {
            // To git, untracked files do not make a submodule dirty.
            FileMode::Commit => match Self::discover(&file)? {
                Some(inner) if inner.head()? == Some(old.id().to_string()) => {
                    Ok(!inner.changed_files()?.is_empty())
                }
                _ => Ok(true),
            },
            // libgit2 runs no filter, so it compares an LFS file with its pointer.
            _ if matches!(
                self.git.get_attr(path, "filter", AttrCheckFlags::default()),
                Ok(Some(_))
            ) =>
            {
                let id = run(git(&self.top).args(["hash-object", "--"]).arg(path))?;
                Ok(id.trim_ascii() != old.id().to_string().as_bytes())
            }
            FileMode::Link => Ok(true),
            // A change that was staged and then undone in the file.
            _ => Ok(new.id() != old.id()
                && git2::Oid::hash_file(git2::ObjectType::Blob, &file).ok() != Some(old.id())),
        }
    }
}

fn path_of<'a>(delta: &DiffDelta<'a>) -> Option<&'a Path> {
    delta.new_file().path().or(delta.old_file().path())
}
