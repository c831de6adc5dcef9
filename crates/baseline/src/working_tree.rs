//! How the files on disk differ from the commit that is checked out.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use crate::error::Error;
use crate::git::reader::{IndexEntry, Unversioned};
use crate::repository::Repository;

/// HEAD and the tracked files at one moment. It shows a later edit or switch of branch even once
/// that has been undone, since it rests on the times of files and not on their content.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fingerprint {
    pub head: Option<String>,
    files: BTreeMap<PathBuf, Option<Stamp>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct Stamp {
    size: u64,
    modified: Option<SystemTime>,
    /// The inode and when it last changed, which no program can set back.
    #[cfg(unix)]
    inode: (u64, i64, i64),
}

impl Stamp {
    fn of(file: Metadata) -> Self {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        Self {
            size: file.len(),
            modified: file.modified().ok(),
            #[cfg(unix)]
            inode: (file.ino(), file.ctime(), file.ctime_nsec()),
        }
    }
}

impl Fingerprint {
    /// The files that were written, added or removed since an earlier fingerprint, from the top of
    /// the working tree.
    pub fn touched_since(&self, earlier: &Self) -> Vec<PathBuf> {
        let paths = BTreeSet::from_iter(self.files.keys().chain(earlier.files.keys()));
        let is_touched = |path: &&PathBuf| self.files.get(*path) != earlier.files.get(*path);
        paths.into_iter().filter(is_touched).cloned().collect()
    }
}

impl Repository {
    /// The tracked files and submodules that differ from HEAD, from the top of the working tree.
    /// Those that git is told to overlook count too, since a build does not overlook them.
    pub fn changed_files(&self) -> Result<Vec<PathBuf>, Error> {
        let index = self.index()?;
        let Some(head) = self.head()? else {
            return Ok(index.into_iter().map(|entry| entry.path).collect());
        };
        let is_overlooked = |entry: &&IndexEntry| match entry.skip_worktree {
            true => self.top().join(&entry.path).symlink_metadata().is_ok(),
            false => entry.assume_unchanged,
        };
        let overlooked = Vec::from_iter(index.iter().filter(is_overlooked).map(|e| e.path.clone()));
        let edited = self.ask_of_files(|git| git.edited_since(&head, &overlooked))?;
        let mut changed = BTreeSet::from_iter(edited);
        for (entry, submodule) in self.submodules(&index) {
            if submodule.head()? != entry.submodule {
                changed.insert(entry.path.clone());
            }
        }
        Ok(changed.into_iter().collect())
    }

    /// The untracked and the ignored files of the working tree and its submodules.
    pub fn unversioned(&self) -> Result<Unversioned, Error> {
        let mut all = self.ask_of_files(|git| git.unversioned())?;
        for (entry, submodule) in self.submodules(&self.index()?) {
            let Unversioned { untracked, ignored } = submodule.unversioned()?;
            all.untracked.extend(untracked.iter().map(|path| entry.path.join(path)));
            all.ignored.extend(ignored.iter().map(|path| entry.path.join(path)));
        }
        for paths in [&mut all.untracked, &mut all.ignored] {
            // This drops the slash at the end of a folder's name.
            paths.iter_mut().for_each(|path| *path = path.components().collect());
            paths.sort();
        }
        Ok(all)
    }

    /// It reads the index and the times of files, and no content.
    pub fn fingerprint(&self) -> Result<Fingerprint, Error> {
        let stamp = |path: &Path| self.top().join(path).symlink_metadata().ok().map(Stamp::of);
        let files = self.tracked_files()?.into_iter().map(|path| (path.clone(), stamp(&path)));
        Ok(Fingerprint { head: self.head()?, files: files.collect() })
    }

    /// The files in the index and in those of the submodules, from the top of the working tree.
    pub(crate) fn tracked_files(&self) -> Result<Vec<PathBuf>, Error> {
        let (index, mut files) = (self.index()?, Vec::new());
        for (entry, submodule) in self.submodules(&index) {
            files.extend(submodule.tracked_files()?.iter().map(|path| entry.path.join(path)));
        }
        files.extend(index.into_iter().filter(|e| e.submodule.is_none()).map(|e| e.path));
        Ok(files)
    }

    pub(crate) fn index(&self) -> Result<Vec<IndexEntry>, Error> {
        self.ask(|git| git.index())
    }

    /// Those that are checked out.
    fn submodules<'a>(&self, index: &'a [IndexEntry]) -> Vec<(&'a IndexEntry, Self)> {
        let open = |entry: &'a IndexEntry| {
            Some((entry, Self::nested(&self.top().join(&entry.path), Arc::clone(&self.tree.stop))?))
        };
        index.iter().filter(|entry| entry.submodule.is_some()).filter_map(open).collect()
    }
}
