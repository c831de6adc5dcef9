//! A harness that has been built, and the files that iron adds to it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::link::Link;
use iron_process::{Env, Error, Untimed};

/// A harness, built.
#[derive(Debug, Clone, Default)]
pub struct Program {
    /// The program's file, and the arguments that every run starts with.
    pub words: Vec<String>,
    /// What iron's own way of running it needs.
    pub env: Vec<(&'static str, OsString)>,
    /// What the user's own command, such as `cargo bench`, would add to its environment.
    pub inherited: Env,
    /// It is of a release that lacks some of the flags that iron would like to give.
    pub is_old: bool,
    /// It can time its cases by a CPU clock.
    pub has_cpu_clock: bool,
    /// It ends each name with the count of cores that it was given, as Go does with several.
    pub names_its_cores: bool,
    /// One process of it can make run after run, as `iron_process::Worker` describes.
    pub has_worker: bool,
    /// Its clock leaves out the time for which it is stopped, as `iron_process::Slicer` describes.
    pub has_sliced_clock: bool,
    /// A run of several cases waits for the other side before each, and gives each its own window.
    pub keeps_step: bool,
    /// Ways to link it again in another layout, the best first.
    pub links: Vec<Link>,
}

impl Program {
    /// Layouts are usually linked without debug information, which is quicker.
    pub fn keep_debug_information(&mut self) {
        for link in &mut self.links {
            link.words.retain(|word| word != "-Wl,--strip-debug");
        }
    }

    /// Puts some folders before those that a variable such as `PATH` has.
    pub(crate) fn search_first(&mut self, name: &str, folders: Vec<PathBuf>, untimed: &Untimed) {
        let given = self.inherited.get(std::ffi::OsStr::new(name)).map(OsString::as_os_str);
        let given = given.or(untimed.variable(name)).into_iter().flat_map(env::split_paths);
        let all = env::join_paths(folders.into_iter().chain(given));
        self.inherited.extend(all.ok().map(|all| (name.into(), all)));
    }

    pub(crate) fn at(file: &Path) -> Self {
        Self { words: vec![text(file)], ..Self::default() }
    }
}

pub(crate) fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

/// Leaves a file that already has these contents untouched, so that no build sees a change.
pub fn write_support(path: &Path, contents: &str) -> Result<(), Error> {
    if fs::read(path).is_ok_and(|old| old == contents.as_bytes()) {
        return Ok(());
    }
    let write = || path.parent().map_or(Ok(()), fs::create_dir_all).and(fs::write(path, contents));
    write().map_err(Error::system(format!("write {}", path.display())))
}
