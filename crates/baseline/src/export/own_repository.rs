//! Builds ask git for their version, so a checkout is a repository with the source's history.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use super::address::Address;
use crate::error::{Error, at};
use crate::files::remove;
use crate::git::command::{Git, GitTree};

const SHA256_DIGITS: usize = 64;

/// Makes `folder` a repository at `commit` that reads the source's objects. A linked worktree
/// would do that too, but it leaves a record in the source.
pub(super) fn make(source: &GitTree, commit: &str, folder: &Path) -> Result<(), Error> {
    let copy = source.at(folder);
    // A submodule that git itself cloned has a file here.
    if !copy.git_dir.is_dir() {
        remove(&copy.git_dir)?;
    }
    let info = copy.git_dir.join("info");
    fs::create_dir_all(&info).map_err(at(&info))?;
    // Refs are written as files below, whatever format the user prefers.
    Git::within(folder, Arc::clone(&source.stop))
        .env("GIT_DEFAULT_HASH", if commit.len() == SHA256_DIGITS { "sha256" } else { "sha1" })
        .env("GIT_DEFAULT_REF_FORMAT", "files")
        .args(["init", "-q", "--template="])
        .run()?;

    let write = |name: &str, bytes: &[u8]| {
        let path = copy.git_dir.join(name);
        fs::write(&path, bytes).map_err(at(&path))
    };
    let objects = source.git_path("objects")?;
    write("objects/info/alternates", objects.as_os_str().as_encoded_bytes())?;
    write("HEAD", format!("{commit}\n").as_bytes())?;
    match fs::read(objects.with_file_name("shallow")) {
        Ok(edges) => write("shallow", &edges)?,
        Err(_) => remove(&copy.git_dir.join("shallow"))?,
    }
    let tags = ["for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"];
    write("packed-refs", &source.git().args(tags).run()?)?;
    // A submodule's address may be relative to this one.
    if let Some(url) = source.origin_url()? {
        copy.git()
            .args(["config", "--", "remote.origin.url", &Address::of(&url).public()])
            .run()?;
    }
    Ok(())
}
