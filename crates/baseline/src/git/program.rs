//! Reads a repository through the `git` program, which can read any.

use std::fs::{self, File};
use std::io::{self, BufRead};
use std::path::{Path, PathBuf};

use super::command::{Git, GitTree, records};
use super::reader::{Commit, IndexEntry, Parents, Reader, Ref, Unversioned, Walk};
use crate::error::{Error, at};
use crate::files::{in_tree, path_of};

/// The mode of a submodule in the index.
const GITLINK: &str = "160000";

impl Reader for GitTree {
    fn find_commit(&self, revision: &str) -> Result<String, Error> {
        let unknown = || Error::UnknownRef(revision.into());
        // git would take these for a flag, and for a commit to leave out.
        if revision.starts_with(['-', '^']) {
            return Err(unknown());
        }
        // A search of messages, such as `:/fix`, would take the suffix for part of its pattern.
        let suffix = if revision.starts_with(":/") { "" } else { "^{commit}" };
        let parse = ["rev-parse", "--verify", "-q", &format!("{revision}{suffix}")];
        self.git().args(parse).answer()?.ok_or_else(unknown)
    }

    fn follow(&self, name: &str) -> Result<Option<Ref>, Error> {
        let commit = match self.find_commit(name) {
            Err(Error::UnknownRef(_)) => return Ok(None),
            commit => commit?,
        };
        let target = self.git().args(["symbolic-ref", "-q", name]).answer()?;
        Ok(Some(Ref { name: target.unwrap_or_else(|| name.into()), commit }))
    }

    fn common_ancestor(&self, one: &str, other: &str) -> Result<Option<String>, Error> {
        self.git().args(["merge-base", one, other]).answer()
    }

    fn commits(&self, walk: &Walk<'_>) -> Result<Vec<Commit>, Error> {
        let message = if walk.with_messages { "%B" } else { "" };
        let format = format!("--format=%x00%H%x00%s%x00%P%x00%ct%x00{message}%x00");
        let order = match walk.parents {
            Parents::All => "--topo-order",
            Parents::First => "--first-parent",
            Parents::None => "--no-walk",
        };
        let list = ["rev-list", "--reverse", "--encoding=UTF-8", &format, order, walk.from];
        let git = self.git().args(list).args(walk.without.map(|hash| format!("^{hash}")));
        let path = walk.touching.map(|path| format!(":(literal){}", in_tree(path)));
        let text = git.args(["--"]).args(path).text()?;
        // git puts a line of its own before the fields of each commit.
        let commit = |&[_, hash, subject, parents, time, message]: &[&str; 6]| Commit {
            hash: hash.into(),
            subject: subject.into(),
            parents: parents.split_whitespace().map(str::to_owned).collect(),
            time: time.parse().unwrap_or(0),
            message: message.into(),
        };
        Ok(Vec::from_iter(text.split('\0')).as_chunks().0.iter().map(commit).collect())
    }

    fn file(&self, commit: &str, path: &Path) -> Result<Option<Vec<u8>>, Error> {
        let git = self.git().args(["cat-file", "--batch", "--follow-symlinks"]);
        let output = git.input(format!("{commit}:{}\n", in_tree(path))).run()?;
        // A file's header is `HASH blob SIZE`. Other headers tell of a folder, or of nothing.
        let (mut header, mut rest) = (String::new(), &output[..]);
        _ = rest.read_line(&mut header);
        let size = header.trim_end().rsplit_once(" blob ").and_then(|(_, size)| size.parse().ok());
        Ok(size.and_then(|size| rest.get(..size)).map(<[u8]>::to_vec))
    }

    fn changed_paths(&self, one: &str, other: &str) -> Result<Vec<PathBuf>, Error> {
        let compare = ["diff-tree", "-r", "-z", "--name-only", "--ignore-submodules=none"];
        self.git().args(compare).args([one, other, "--"]).paths()
    }

    fn index(&self) -> Result<Vec<IndexEntry>, Error> {
        index_of(self.git())
    }

    fn edited_since(&self, commit: &str, distrusted: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
        // `git diff` rewrites the index where the times in it are stale, so it is given a copy.
        let scratch = tempfile::tempdir().map_err(at(&std::env::temp_dir()))?;
        let (index, copy) = (self.git_dir.join("index"), scratch.path().join("index"));
        if index.exists() {
            copy_with_time(&index, &copy).map_err(at(&copy))?;
        }
        let git = || self.git().env("GIT_INDEX_FILE", &copy);
        for flag in ["--no-assume-unchanged", "--no-skip-worktree"] {
            git().args(["update-index", flag]).run_on(distrusted)?;
        }
        git().diff().args([commit, "--"]).paths()
    }

    fn unversioned(&self) -> Result<Unversioned, Error> {
        let status = ["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules"];
        let listed = self.git().args(status).args(["-uall", "--ignored=matching"]).run()?;
        let marked = |mark: &[u8]| {
            records(&listed).filter_map(|record| record.strip_prefix(mark)).map(path_of).collect()
        };
        Ok(Unversioned { untracked: marked(b"?? "), ignored: marked(b"!! ") })
    }
}

/// Each entry is listed as `TAG MODE HASH STAGE`, a tab and its path.
pub(crate) fn index_of(git: Git) -> Result<Vec<IndexEntry>, Error> {
    let entry = |record: &[u8]| {
        let mut halves = record.splitn(2, |&byte| byte == b'\t');
        let mut fields = str::from_utf8(halves.next()?).ok()?.split(' ');
        let (tag, mode, hash) = (fields.next()?, fields.next()?, fields.next()?);
        Some(IndexEntry {
            path: path_of(halves.next()?),
            submodule: (mode == GITLINK).then(|| hash.into()),
            assume_unchanged: tag.starts_with(char::is_lowercase),
            skip_worktree: tag.eq_ignore_ascii_case("s"),
        })
    };
    Ok(records(&git.args(["ls-files", "-z", "-v", "--stage"]).run()?).filter_map(entry).collect())
}

/// git rereads the files that are as new as the index, since their times prove nothing. With a
/// later time on the copy, it would miss an edit that was made just after the index was written.
fn copy_with_time(from: &Path, to: &Path) -> io::Result<()> {
    let time = from.metadata()?.modified()?;
    fs::write(to, fs::read(from)?)?;
    File::options().write(true).open(to)?.set_modified(time)
}
