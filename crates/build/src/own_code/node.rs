//! A package manager links a workspace's own packages into `node_modules`. Through a shared
//! `node_modules`, the base would follow those links to the candidate's code.

#[cfg(unix)]
use std::os::unix::fs::symlink;
#[cfg(windows)]
use std::os::windows::fs::symlink_dir as symlink;
use std::path::Path;
use std::{fs, io};

use crate::dependencies::unshare;
use crate::trees::Trees;

const PACKAGES: &str = "node_modules";

/// Turns a shared `node_modules` into a folder of links, in which each of the workspace's own
/// packages leads to this side's copy. Any other shared path is left as it is.
pub(crate) fn relink_packages(shared: &Path, link: &Path, trees: &Trees) -> io::Result<()> {
    if !shared.ends_with(PACKAGES) {
        return Ok(());
    }
    unshare(link)?;
    mirror(shared, link, trees)
}

fn mirror(source: &Path, copy: &Path, trees: &Trees) -> io::Result<()> {
    fs::create_dir(copy)?;
    for entry in fs::read_dir(source)? {
        let entry = entry?;
        let (name, link) = (entry.file_name(), copy.join(entry.file_name()));
        let Ok(real) = entry.path().canonicalize() else { continue };
        match name.to_string_lossy() {
            // Vite keeps what it has compiled here, which each side needs for itself.
            name if name.starts_with(".vite") || name == ".cache" => {}
            name if name.starts_with('@') || name == ".bin" => mirror(&real, &link, trees)?,
            _ => {
                let inner = real.strip_prefix(&trees.working).unwrap_or(&real);
                let is_installed = inner.iter().any(|part| part == PACKAGES);
                symlink(trees.twin(&real).filter(|_| !is_installed).unwrap_or(real), link)?;
            }
        }
    }
    Ok(())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_workspace_package_leads_to_the_own_copy_and_an_installed_one_stays_shared() {
        let top = tempfile::tempdir().unwrap();
        let [working, own] = ["working", "own"].map(|name| top.path().join(name));
        for folder in ["working/node_modules/@a", "working/node_modules/dep", "working/b", "own/b"]
        {
            fs::create_dir_all(top.path().join(folder)).unwrap();
        }
        let (shared, link) = (working.join(PACKAGES), own.join(PACKAGES));
        symlink("../../b", shared.join("@a/b")).unwrap();
        symlink(&shared, &link).unwrap();
        let trees = Trees::around(&working, &own);
        for _ in 0..2 {
            relink_packages(&shared, &link, &trees).unwrap();
            let real = |name: &str| link.join(name).canonicalize().unwrap();
            assert_eq!(real("@a/b"), trees.own.join("b"));
            assert_eq!(real("dep"), trees.working.join("node_modules/dep"));
        }
    }
}
