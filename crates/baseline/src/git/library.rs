//! Reads a repository through libgit2, which needs no `git` program and starts no process.

use std::collections::{BTreeSet, HashSet};
use std::env;
use std::path::{Component, Path, PathBuf};

use encoding_rs::{Encoding, UTF_8};
use git2::{
    Delta, Diff, DiffDelta, DiffOptions, ErrorCode, FileMode, IndexEntryExtendedFlag,
    IndexEntryFlag, ObjectType, Oid, Repository, RepositoryOpenFlags, Sort, Tree,
};

use super::reader::{Commit, IndexEntry, Parents, Reader, Ref, Unversioned, Walk};
use crate::error::Error;
use crate::files::{in_tree, path_of};

/// These give git another history than the one on disk, and libgit2 does not follow them.
const HISTORY_VARIABLES: [&str; 3] = ["GIT_GRAFT_FILE", "GIT_REPLACE_REF_BASE", "GIT_SHALLOW_FILE"];

/// git gives up on a path after following so many links.
const MOST_LINKS: usize = 40;

pub(crate) struct Library {
    /// It has the working tree's own HEAD.
    repository: Repository,
    /// The main repository. libgit2 does not see that a clone is shallow from a linked worktree.
    common: Repository,
}

impl Library {
    /// Opens the repository around a folder, unless libgit2 would read it otherwise than git.
    pub(crate) fn discover(folder: &Path) -> Result<Self, Error> {
        let ceilings = env::var_os("GIT_CEILING_DIRECTORIES").unwrap_or_default();
        let ceilings = env::split_paths(&ceilings);
        let repository = Repository::open_ext(folder, RepositoryOpenFlags::empty(), ceilings)?;
        let is_rewritten = repository.references_glob("refs/replace/*")?.next().is_some()
            || repository.commondir().join("info/grafts").exists()
            || HISTORY_VARIABLES.iter().any(|name| env::var_os(name).is_some());
        if is_rewritten {
            return Err(Error::Library("it has replace refs or grafts".into()));
        }
        // `open_bare` would not read where a shallow clone ends.
        let flags = RepositoryOpenFlags::NO_SEARCH | RepositoryOpenFlags::NO_DOTGIT;
        let common = Repository::open_ext(repository.commondir(), flags, [""; 0])?;
        Ok(Self { common, repository })
    }

    /// The top of the working tree, its `.git` folder, and that of the main working tree.
    pub(crate) fn folders(&self) -> Result<[PathBuf; 3], Error> {
        let top = self.repository.workdir();
        let top = top.ok_or_else(|| Error::Library("it has no working tree".into()))?;
        Ok([top, self.repository.path(), self.repository.commondir()].map(Path::to_owned))
    }

    fn id(&self, hash: &str) -> Result<Oid, Error> {
        Ok(Oid::from_str_ext(hash, self.common.object_format())?)
    }

    fn tree(&self, commit: &str) -> Result<Tree<'_>, Error> {
        Ok(self.common.find_commit(self.id(commit)?)?.tree()?)
    }

    /// The object at a path, and whether it is a link. libgit2's own search has one error for a
    /// path that the commit lacks and for a folder that a partial clone has not fetched.
    fn entry(&self, root: &Tree<'_>, path: &Path) -> Result<Option<(Oid, bool)>, Error> {
        let mut found = (root.id(), i32::from(FileMode::Tree));
        for name in path {
            if found.1 != i32::from(FileMode::Tree) {
                return Ok(None);
            }
            let folder = self.common.find_tree(found.0)?;
            let Some(entry) = folder.get_name_bytes(name.as_encoded_bytes()) else {
                return Ok(None);
            };
            found = (entry.id(), entry.filemode());
        }
        let is_submodule = found.1 == i32::from(FileMode::Commit);
        Ok((!is_submodule).then_some((found.0, found.1 == i32::from(FileMode::Link))))
    }

    fn touches(&self, commit: &git2::Commit<'_>, path: &Path) -> Result<bool, Error> {
        let earlier = match commit.parent_count() {
            0 => None,
            _ => self.entry(&commit.parent(0)?.tree()?, path)?,
        };
        Ok(self.entry(&commit.tree()?, path)? != earlier)
    }

    /// A new handle, so that its index is read afresh and may be changed in memory.
    fn working_tree(&self) -> Result<Repository, Error> {
        Ok(Repository::open(&self.folders()?[0])?)
    }

    /// Whether git would list nothing here. libgit2 lists a change that was staged and then undone
    /// on disk, and a submodule that only has untracked files.
    fn is_undone(&self, delta: &DiffDelta<'_>) -> Option<bool> {
        let (old, new) = (delta.old_file(), delta.new_file());
        let path = self.repository.workdir()?.join(new.path()?);
        Some(match old.mode() {
            mode if mode != new.mode() => false,
            FileMode::Commit => {
                let (inner, commit) = (Self::discover(&path).ok()?, old.id().to_string());
                inner.follow("HEAD").ok()??.commit == commit
                    && inner.edited_since(&commit, &[]).ok()?.is_empty()
            }
            _ => {
                Oid::hash_file_ext(ObjectType::Blob, path, old.id().object_format()) == Ok(old.id())
            }
        })
    }
}

impl Reader for Library {
    fn find_commit(&self, revision: &str) -> Result<String, Error> {
        Ok(self.repository.revparse_single(revision)?.peel_to_commit()?.id().to_string())
    }

    fn follow(&self, name: &str) -> Result<Option<Ref>, Error> {
        let target = self.repository.find_reference(name).and_then(|found| found.resolve());
        let Some(target) = if_found(target)? else { return Ok(None) };
        let name = String::from_utf8_lossy(target.name_bytes()).into_owned();
        Ok(Some(Ref { name, commit: target.peel_to_commit()?.id().to_string() }))
    }

    fn common_ancestor(&self, one: &str, other: &str) -> Result<Option<String>, Error> {
        match self.common.merge_base(self.id(one)?, self.id(other)?) {
            // A commit that is missing from the clone has the same code, in another class.
            Err(error) if error.class() == git2::ErrorClass::Merge => Ok(if_found(Err(error))?),
            base => Ok(Some(base?.to_string())),
        }
    }

    fn commits(&self, walk: &Walk<'_>) -> Result<Vec<Commit>, Error> {
        let mut ids = vec![self.id(walk.from)?];
        if walk.parents != Parents::None {
            let mut walker = self.common.revwalk()?;
            walker.set_sorting(Sort::TOPOLOGICAL | Sort::REVERSE)?;
            walker.push(ids[0])?;
            if let Some(hash) = walk.without {
                walker.hide(self.id(hash)?)?;
            }
            if walk.parents == Parents::First {
                walker.simplify_first_parent()?;
            }
            ids = walker.collect::<Result<_, _>>()?;
        }
        let mut commits = Vec::new();
        for id in ids {
            let commit = self.common.find_commit(id)?;
            if walk.touching.map_or(Ok(true), |path| self.touches(&commit, path))? {
                commits.push(describe(&commit, walk.with_messages));
            }
        }
        Ok(commits)
    }

    fn file(&self, commit: &str, path: &Path) -> Result<Option<Vec<u8>>, Error> {
        let (root, mut reached, mut links) = (self.tree(commit)?, PathBuf::new(), 0);
        let mut rest = path.to_owned();
        while let Some(part) = rest.components().next() {
            let mut after: PathBuf = rest.components().skip(1).collect();
            match part {
                Component::Normal(name) => reached.push(name),
                Component::CurDir => {}
                Component::ParentDir if reached.pop() => {}
                _ => return Ok(None),
            }
            match self.entry(&root, &reached)? {
                Some((_, false)) => {}
                Some((link, true)) if links < MOST_LINKS => {
                    after = path_of(self.common.find_blob(link)?.content()).join(after);
                    reached.pop();
                    links += 1;
                }
                _ => return Ok(None),
            }
            rest = after;
        }
        let Some((id, _)) = self.entry(&root, &reached)? else { return Ok(None) };
        Ok(self.common.find_object(id, None)?.as_blob().map(|blob| blob.content().to_vec()))
    }

    fn changed_paths(&self, one: &str, other: &str) -> Result<Vec<PathBuf>, Error> {
        let (one, other) = (self.tree(one)?, self.tree(other)?);
        Ok(paths(&self.common.diff_tree_to_tree(Some(&one), Some(&other), None)?, |_| true))
    }

    fn index(&self) -> Result<Vec<IndexEntry>, Error> {
        let entry = |entry: git2::IndexEntry| IndexEntry {
            path: path_of(&entry.path),
            submodule: (entry.mode == u32::from(FileMode::Commit)).then(|| entry.id.to_string()),
            assume_unchanged: entry.flags & IndexEntryFlag::VALID.bits() != 0,
            skip_worktree: entry.flags_extended & IndexEntryExtendedFlag::SKIP_WORKTREE.bits() != 0,
        };
        Ok(self.working_tree()?.index()?.iter().map(entry).collect())
    }

    /// libgit2 runs no filter of the user's, so it takes a filtered file for edited once that has
    /// been touched. It never takes an edited file for unchanged.
    fn edited_since(&self, commit: &str, distrusted: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
        let repository = self.working_tree()?;
        let mut index = repository.index()?;
        for path in distrusted {
            if let Some(mut entry) = index.get_path(in_tree(path).as_ref(), 0) {
                entry.flags &= !IndexEntryFlag::VALID.bits();
                entry.flags_extended &= !IndexEntryExtendedFlag::SKIP_WORKTREE.bits();
                index.add(&entry)?;
            }
        }
        let skipped = self.index()?.into_iter().filter(|entry| entry.skip_worktree);
        let skipped: HashSet<_> = skipped.map(|entry| entry.path).collect();
        let is_left_out = |delta: &DiffDelta<'_>| {
            delta.status() == Delta::Deleted
                && delta.old_file().path().is_some_and(|path| skipped.contains(path))
        };
        let tree = repository.find_commit(self.id(commit)?)?.tree()?;
        let diff =
            repository.diff_tree_to_workdir_with_index(Some(&tree), Some(&mut read_only()))?;
        Ok(paths(&diff, |delta| !is_left_out(delta) && self.is_undone(delta) != Some(true)))
    }

    fn unversioned(&self) -> Result<Unversioned, Error> {
        let (repository, mut options) = (self.working_tree()?, read_only());
        options.include_untracked(true).recurse_untracked_dirs(true).include_ignored(true);
        let diff = repository.diff_index_to_workdir(None, Some(options.ignore_submodules(true)))?;
        let [untracked, ignored] = [Delta::Untracked, Delta::Ignored]
            .map(|status| paths(&diff, |delta| delta.status() == status));
        Ok(Unversioned { untracked, ignored })
    }
}

fn if_found<T>(result: Result<T, git2::Error>) -> Result<Option<T>, git2::Error> {
    match result {
        Err(error) if error.code() == ErrorCode::NotFound => Ok(None),
        found => found.map(Some),
    }
}

/// By default, libgit2 writes fresh times into the user's index.
fn read_only() -> DiffOptions {
    let mut options = DiffOptions::new();
    options.update_index(false);
    options
}

fn paths(diff: &Diff<'_>, is_wanted: impl Fn(&DiffDelta<'_>) -> bool) -> Vec<PathBuf> {
    let wanted = diff.deltas().filter(is_wanted);
    let paths = wanted.filter_map(|delta| delta.new_file().path_bytes().map(path_of));
    BTreeSet::from_iter(paths).into_iter().collect()
}

fn describe(commit: &git2::Commit<'_>, with_message: bool) -> Commit {
    let label = commit.message_encoding().ok().flatten();
    let encoding = label.and_then(|label| Encoding::for_label(label.as_bytes())).unwrap_or(UTF_8);
    let text = |bytes| encoding.decode_without_bom_handling(bytes).0.into_owned();
    Commit {
        hash: commit.id().to_string(),
        subject: text(commit.summary_bytes().unwrap_or_default()),
        parents: commit.parent_ids().map(|id| id.to_string()).collect(),
        time: commit.time().seconds(),
        message: text(if with_message { commit.message_raw_bytes() } else { &[] }),
    }
}
