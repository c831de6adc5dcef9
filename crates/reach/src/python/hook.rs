//! Puts the hook where a watched Python finds it.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use walkdir::{DirEntry, WalkDir};

use crate::contents::have_same_bytes;
use crate::trees::Trees;

const SOURCES: [(&str, &str); 3] = [
    ("sitecustomize.py", include_str!("sitecustomize.py")),
    ("iron_reach.py", include_str!("iron_reach.py")),
    ("iron_outline.py", include_str!("iron_outline.py")),
];

#[derive(Debug)]
pub struct PythonHook {
    folder: PathBuf,
}

impl PythonHook {
    /// Writes the hook to an empty folder, with the two trees' tops and the sources that differ.
    pub fn install(trees: &Trees, folder: &Path) -> io::Result<Self> {
        trees.disregard(folder);
        for (name, source) in SOURCES {
            fs::write(folder.join(name), source)?;
        }
        let paths = trees.roots().map(Path::to_owned).into_iter().chain(changed_sources(trees));
        let paths: Vec<_> = paths.map(|path| path.into_os_string().into_encoded_bytes()).collect();
        fs::write(folder.join("changes"), paths.join(&0))?;
        Ok(Self { folder: folder.to_owned() })
    }

    /// The variables that make a run load the hook, given those that it would have had.
    pub fn variables<'v>(
        &self,
        given: impl Fn(&str) -> Option<&'v OsStr>,
    ) -> Vec<(&'static str, OsString)> {
        let others = given("PYTHONPATH").filter(|paths| !paths.is_empty());
        let paths =
            [self.folder.clone()].into_iter().chain(others.into_iter().flat_map(env::split_paths));
        let Ok(paths) = env::join_paths(paths) else { return Vec::new() };
        // Otherwise pytest loads the test modules by itself, where the hook has no say.
        let mut options = given("PYTEST_ADDOPTS").unwrap_or_default().to_owned();
        options.push(" --assert=plain");
        vec![("PYTHONPATH", paths), ("PYTEST_ADDOPTS", options)]
    }
}

/// The Python files that both trees have, with other bytes. One that this misses is only a file.
fn changed_sources(trees: &Trees) -> Vec<PathBuf> {
    let [old, new] = trees.roots();
    let twin = |entry: &DirEntry| new.join(entry.path().strip_prefix(old).unwrap_or(entry.path()));
    let may_hold_sources = |folder: &DirEntry| {
        let name = folder.file_name().to_string_lossy();
        let is_cache = folder.path().join("CACHEDIR.TAG").exists();
        !name.starts_with('.') && name != "node_modules" && !is_cache && twin(folder).is_dir()
    };
    let entries = WalkDir::new(old).into_iter().filter_entry(|entry| {
        entry.depth() == 0 || !entry.file_type().is_dir() || may_hold_sources(entry)
    });
    let is_changed = |entry: &DirEntry| {
        entry.file_type().is_file()
            && entry.path().extension().is_some_and(|ending| ending == "py")
            && twin(entry).symlink_metadata().is_ok_and(|twin| twin.is_file())
            && have_same_bytes([entry.path(), &twin(entry)]).is_ok_and(|is_same| !is_same)
    };
    let changed = entries.flatten().filter(is_changed);
    changed.filter_map(|entry| Some(entry.path().strip_prefix(old).ok()?.to_owned())).collect()
}
