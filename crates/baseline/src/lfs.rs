//! Git LFS, whose files are on disk either as their content or as small pointers to it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::error::Error;
use crate::git::command::{Git, GitTree};

const POINTER_START: &[u8] = b"version https://git-lfs.github.com/spec/";
/// The specification keeps a pointer below this many bytes.
const POINTER_LIMIT: usize = 1024;

/// Lists the files of an index that LFS keeps.
pub(crate) const LIST: [&str; 3] = ["ls-files", "-z", ":(attr:filter=lfs)"];

pub(crate) fn is_pointer(bytes: &[u8]) -> bool {
    bytes.len() < POINTER_LIMIT && bytes.starts_with(POINTER_START)
}

pub(crate) fn is_pointer_file(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|file| file.is_file() && file.len() < POINTER_LIMIT as u64)
        && fs::read(path).is_ok_and(|bytes| is_pointer(&bytes))
}

/// The content that a pointer stands for, if git-lfs has already fetched it into `git_dir`.
pub(crate) fn stored(git_dir: &Path, pointer: &[u8]) -> Option<Vec<u8>> {
    let id = str::from_utf8(pointer).ok()?.lines().find_map(|l| l.strip_prefix("oid sha256:"))?;
    let folder = git_dir.join("lfs/objects").join(id.get(..2)?).join(id.get(2..4)?);
    let is_hash = id.bytes().all(|digit| digit.is_ascii_hexdigit());
    let content = fs::read(is_hash.then(|| folder.join(id))?).ok()?;
    (format!("{:x}", Sha256::digest(&content)) == id).then_some(content)
}

/// Has git write pointers, which needs neither git-lfs nor the network.
pub(crate) fn with_pointers(git: Git) -> Git {
    git.settings(&["filter.lfs.process=", "filter.lfs.smudge=", "filter.lfs.required=false"])
}

/// Has git write content, even for a user who skips that at checkout and pulls files by hand.
pub(crate) fn with_content(git: Git) -> Git {
    git.env("GIT_LFS_SKIP_SMUDGE", "0").env("GIT_LFS_SKIP_DOWNLOAD_ERRORS", "0").settings(&[
        "filter.lfs.process=git-lfs filter-process",
        "filter.lfs.required=true",
        "lfs.fetchinclude=",
        "lfs.fetchexclude=",
        "lfs.skipdownloaderrors=false",
    ])
}

/// How a working tree has its LFS files.
#[derive(Debug, Default)]
pub(crate) struct Holdings {
    pub pointers: BTreeSet<PathBuf>,
    folders_with_content: BTreeSet<PathBuf>,
}

impl Holdings {
    pub(crate) fn of(tree: &GitTree) -> Result<Self, Error> {
        let mut holdings = Self::default();
        for path in tree.git().args(LIST).paths()? {
            let file = tree.top.join(&path);
            if is_pointer_file(&file) {
                holdings.pointers.insert(path);
            } else if file.exists() {
                holdings.folders_with_content.extend(path.parent().map(Path::to_owned));
            }
        }
        Ok(holdings)
    }

    /// Whether a file that the working tree lacks would have its content there, to judge by the
    /// files around it.
    pub(crate) fn suggest_content(&self, path: &Path) -> bool {
        self.pointers.is_empty()
            || path.parent().is_some_and(|folder| self.folders_with_content.contains(folder))
    }
}
