//! No source files import each other in a circle, so each can be read after those that it needs.
//!
//! A path counts against the file that defines its item, however often that is re-exported. A call
//! counts against the file that has the method, where that is not the file of its type.

mod source;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;

use source::{Path, Source};
use walkdir::WalkDir;

/// The files of one crate, by their module's path from its root.
struct Modules(BTreeMap<Path, Source>);

impl Modules {
    /// `files` gives each file's place under `src`, and its text.
    fn parse(files: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) -> Self {
        let module = |file: &str| {
            let parts = file.trim_end_matches(".rs").split(['/', '\\']);
            Path::from_iter(parts.filter(|p| !["lib", "main", "mod"].contains(p)).map(String::from))
        };
        let sources = files
            .into_iter()
            .map(|(file, text)| (module(file.as_ref()), Source::parse(text.as_ref())));
        Self(sources.filter(|(path, _)| path.last().is_none_or(|name| name != "tests")).collect())
    }

    /// The module that defines what `path` names in the module `from`, if it is in this crate.
    fn home(&self, from: &[String], path: &[String], is_start: bool) -> Option<Path> {
        let (name, rest) = path.split_first()?;
        let child = [from, &path[..1]].concat();
        let import = self.0.get(from)?.imports.get(name).filter(|_| name != "*");
        match name.as_str() {
            "crate" => self.home(&[], rest, false),
            "self" => self.home(from, rest, false),
            "super" => self.home(from.split_last()?.1, rest, false),
            _ if self.0.contains_key(&child) && (import.is_none() || !rest.is_empty()) => {
                self.home(&child, rest, false)
            }
            // In `use walkdir::walkdir`, the first name is another crate's.
            _ if let Some(import) = import => {
                let is_foreign = import[0] == *name && !self.0.contains_key(&child);
                (!is_foreign).then(|| self.home(from, &[import, rest].concat(), true))?
            }
            _ => (!is_start).then(|| from.to_vec()),
        }
    }

    /// The other modules that one needs.
    fn needs(&self, from: &Path) -> BTreeSet<Path> {
        let Source { mentions, calls, .. } = &self.0[from];
        let mut needed =
            BTreeSet::from_iter(mentions.iter().filter_map(|p| self.home(from, p, true)));
        let names = BTreeSet::from_iter(mentions.iter().flatten());
        // Another crate may have a type of the same name.
        let is_foreign = |name: &String| {
            self.0[from].imports.contains_key(name)
                && self.home(from, std::slice::from_ref(name), true).is_none()
        };
        for (module, source) in &self.0 {
            let is_called = |(owner, method): &(String, String)| {
                let is_away = source.imports.contains_key(owner);
                is_away && names.contains(owner) && !is_foreign(owner) && calls.contains(method)
            };
            needed.extend(source.methods.iter().any(is_called).then(|| module.clone()));
        }
        needed.remove(from);
        needed
    }

    /// The shortest circle through each file, such as `a -> b -> a`.
    fn circles(&self) -> BTreeSet<String> {
        let graph = BTreeMap::from_iter(self.0.keys().map(|from| (from, self.needs(from))));
        let through = |start: &Path| {
            let (mut trails, mut seen) = (VecDeque::from([vec![start.clone()]]), BTreeSet::new());
            while let Some(trail) = trails.pop_front() {
                for next in &graph[trail.last()?] {
                    if next == start {
                        return Some(trail);
                    } else if seen.insert(next) {
                        trails.push_back([&trail, std::slice::from_ref(next)].concat());
                    }
                }
            }
            None
        };
        self.0.keys().filter_map(through).map(describe).collect()
    }
}

/// A circle reads the same from whichever of its files it was found.
fn describe(mut circle: Vec<Path>) -> String {
    let first = (0..circle.len()).min_by_key(|&at| &circle[at]).unwrap_or(0);
    circle.rotate_left(first);
    let name = |path: &Path| if path.is_empty() { "crate".to_owned() } else { path.join("::") };
    Vec::from_iter(circle.iter().chain(circle.first()).map(name)).join(" -> ")
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let xtask = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let crates = fs::read_dir(xtask.with_file_name("crates")).unwrap();
    let mut found = Vec::new();
    for folder in crates.map(|entry| entry.unwrap().path()).chain([xtask.to_owned()]) {
        let src = folder.join("src");
        let files = WalkDir::new(&src).into_iter().map(|entry| entry.unwrap().into_path());
        let files = files.filter(|file| file.extension().is_some_and(|end| end == "rs"));
        let modules = Modules::parse(files.map(|file| {
            (
                file.strip_prefix(&src).unwrap().display().to_string(),
                fs::read_to_string(file).unwrap(),
            )
        }));
        let name = folder.file_name().unwrap().display();
        found.extend(modules.circles().iter().map(|circle| format!("{name}: {circle}")));
    }
    assert!(found.is_empty(), "move what they share to a file of its own:\n{}", found.join("\n"));
}

#[test]
fn a_circle_is_found_through_re_exports_and_not_through_tests() {
    let root = "mod a; mod b; pub use a::A; pub(crate) use b::{c::C as Renamed};";
    let circles = |c: &str| {
        let a = "pub struct A(crate::Renamed);";
        let files = [("lib.rs", root), ("a.rs", a), ("b/mod.rs", "pub mod c;"), ("b/c.rs", c)];
        Vec::from_iter(Modules::parse(files).circles())
    };
    for c in ["use crate::{b, A};", "fn f(_: super::super::a::A) {}", "use crate::a; m!(a::A);"] {
        assert_eq!(circles(c), ["a -> b::c -> a"], "{c}");
    }
    for c in
        ["pub struct C;", "#[cfg(test)] mod tests { use crate::A; }", "/// [crate::A]\nfn f() {}"]
    {
        assert_eq!(circles(c), [] as [&str; 0], "{c}");
    }
}

#[test]
fn a_circle_is_found_through_a_method_that_lies_apart_from_its_type() {
    let owner = "mod step; struct Walk; impl Walk { fn run(&self) { self.step() } }";
    let step = "use super::Walk; impl Walk { pub(super) fn step(&self) {} }";
    let circles = Modules::parse([("lib.rs", owner), ("step.rs", step)]).circles();
    assert_eq!(Vec::from_iter(circles), ["crate -> step -> crate"]);
}
