//! Writes a commit and its submodules into a folder, without touching the repository it is from.

use std::fs;
use std::path::Path;

use git2::{Oid, Repository, RepositoryInitOptions};

use crate::Error;
use crate::error::{at, from_git};
use crate::git::{git, run};

/// Brings `folder` to `commit`. Files that stay the same keep their times, so builds are
/// incremental.
pub(crate) fn export(source: &Repository, commit: Oid, folder: &Path) -> Result<(), Error> {
    let copy = borrow_history(source, commit, folder)?;
    // Run from the source, git has the filters and the remotes that the files may need.
    run(git(folder)
        .env("GIT_DIR", source.path())
        .env("GIT_WORK_TREE", folder)
        .env("GIT_INDEX_FILE", copy.path().join("index"))
        .args(["read-tree", "--reset", "-u", &commit.to_string()]))?;
    run(git(folder).args(["clean", "-ffdq"]))?;

    for submodule in copy.submodules().map_err(from_git)? {
        let Some(commit) = submodule.head_id() else { continue };
        let inner = folder.join(submodule.path());
        let name = Path::new("modules").join(submodule.name().unwrap_or_default());
        let in_tree = source.workdir().map(|top| top.join(submodule.path()));
        let places = [source.path().join(&name), source.commondir().join(&name)];
        let mut local = in_tree.into_iter().chain(places).filter_map(|p| Repository::open(p).ok());
        match local.find(|local| local.find_commit(commit).is_ok()) {
            Some(local) => export(&local, commit, &inner)?,
            None => {
                let update = ["submodule", "update", "--init", "--recursive", "--force", "--"];
                run(git(folder).args(update).arg(submodule.path()))?;
            }
        }
    }
    Ok(())
}

/// Makes `folder` a repository that reads the source's objects, since builds ask git for their
/// version. A linked worktree would do that too, but it leaves a record in the source.
fn borrow_history(source: &Repository, commit: Oid, folder: &Path) -> Result<Repository, Error> {
    let mut options = RepositoryInitOptions::new();
    let fresh =
        Repository::init_opts(folder, options.external_template(false)).map_err(from_git)?;
    let write = |name: &str, bytes: &[u8]| {
        let path = fresh.path().join(name);
        fs::write(&path, bytes).map_err(at(&path))
    };
    let objects = source.commondir().join("objects");
    write("objects/info/alternates", objects.as_os_str().as_encoded_bytes())?;
    write("HEAD", format!("{commit}\n").as_bytes())?;
    match fs::read(source.commondir().join("shallow")) {
        Ok(edges) => write("shallow", &edges)?,
        Err(_) => _ = fs::remove_file(fresh.path().join("shallow")),
    }
    let tags = source.references_glob("refs/tags/*").map_err(from_git)?;
    let line = |tag: git2::Reference<'_>| Some(format!("{} {}\n", tag.target()?, tag.name()?));
    write("packed-refs", tags.flatten().filter_map(line).collect::<String>().as_bytes())?;
    // A submodule's address may be relative to this one.
    if let Some(url) = source.find_remote("origin").ok().as_ref().and_then(git2::Remote::url) {
        fresh.remote_set_url("origin", url).map_err(from_git)?;
    }
    Repository::open(folder).map_err(from_git)
}
