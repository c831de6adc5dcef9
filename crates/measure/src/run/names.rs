//! Gives a benchmark one name in every checkout, where its harness's name for it has the path of
//! its tree, as that of a test for each data file does.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::{MAIN_SEPARATOR, Path};

#[derive(Debug)]
pub(super) struct Names {
    /// The folders that are cut from a name, the longest first.
    folders: Vec<String>,
    /// The harness's own name for each listed case that has another.
    originals: HashMap<String, String>,
}

impl Names {
    pub(super) fn without<'a>(folders: impl IntoIterator<Item = &'a Path>) -> Self {
        let folders = folders.into_iter().filter(|folder| folder.parent().is_some());
        let mut folders =
            Vec::from_iter(folders.map(|folder| format!("{}{MAIN_SEPARATOR}", folder.display())));
        folders.sort_by_key(|folder| Reverse(folder.len()));
        Self { folders, originals: HashMap::new() }
    }

    /// Shortens the names of a listing, and remembers what they were.
    pub(super) fn learn(&mut self, listed: &mut [String]) {
        for name in listed {
            let original = name.clone();
            self.shorten(name);
            self.originals.extend((*name != original).then(|| (name.clone(), original)));
        }
    }

    pub(super) fn shorten(&self, name: &mut String) {
        for folder in &self.folders {
            // `/src/` is a container's usual tree, but no part of `parse/src/large`.
            let starts_path = |&(at, _): &(usize, &str)| {
                !name[..at].ends_with(|before: char| before.is_alphanumeric())
            };
            let starts =
                Vec::from_iter(name.match_indices(folder).filter(starts_path).map(|m| m.0));
            starts.iter().rev().for_each(|&at| name.replace_range(at..at + folder.len(), ""));
        }
    }

    pub(super) fn original<'a>(&'a self, name: &'a str) -> &'a str {
        self.originals.get(name).map_or(name, String::as_str)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_name_with_the_path_of_its_tree_is_the_same_on_both_sides_and_leads_back() {
        for tree in ["/src", "/src/cache/base"] {
            let mut names = Names::without(["/src", tree].map(Path::new));
            let original = format!("test_parse[{tree}/data/one.txt]");
            let mut listed = [original.clone(), "parse/src/large".into()];
            names.learn(&mut listed);
            assert_eq!(listed, ["test_parse[data/one.txt]", "parse/src/large"]);
            assert_eq!(names.original(&listed[0]), original);
        }
    }
}
