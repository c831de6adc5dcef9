//! The files that pin a project's dependencies and tools.

use std::fs;
use std::path::{Path, PathBuf};

use crate::trees::Trees;

const NAMES: [&str; 20] = [
    ".node-version",
    ".nvmrc",
    ".python-version",
    ".tool-versions",
    "Cargo.lock",
    "Gemfile.lock",
    "Pipfile.lock",
    "bun.lock",
    "composer.lock",
    "conan.lock",
    "flake.lock",
    "go.sum",
    "package-lock.json",
    "pdm.lock",
    "pixi.lock",
    "pnpm-lock.yaml",
    "poetry.lock",
    "pylock.toml",
    "uv.lock",
    "yarn.lock",
];

/// A lock file that differs in `folder` or above it. What it pins may be installed where no run
/// would show the change. One that only one tree has is usually ignored by git, and pins nothing.
pub fn changed_lock_file(trees: &Trees, folder: &Path) -> Option<PathBuf> {
    let folder = folder.canonicalize().ok()?;
    let (_, folder) = trees.locate(&folder)?;
    let is_lock = |name: &String| {
        NAMES.contains(&name.as_str()) || name.starts_with("requirements") && name.ends_with(".txt")
    };
    folder.ancestors().find_map(|folder| {
        let entries = fs::read_dir(trees.roots()[1].join(folder)).ok()?.flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        names.filter(is_lock).map(|name| folder.join(name)).find(|file| {
            let [old, new] = trees.both(file).map(fs::read);
            matches!((old, new), (Ok(old), Ok(new)) if old != new)
        })
    })
}
