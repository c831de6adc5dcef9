//! The two ways in which facts are read: from files under a root, and from a program's output.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::str::FromStr;

use iron_process::procfs::read_text;

/// The folder that holds `proc`, `sys` and `etc`. Tests make their own.
#[derive(Debug, Clone)]
pub(crate) struct Root(PathBuf);

impl Root {
    pub(crate) fn real() -> Self {
        Self("/".into())
    }

    pub(crate) fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref();
        self.0.join(path.strip_prefix("/").unwrap_or(path))
    }

    /// A file's text, trimmed. A blank file is as good as none.
    pub(crate) fn text(&self, path: impl AsRef<Path>) -> Option<String> {
        text(&self.path(path))
    }

    pub(crate) fn number<T: FromStr>(&self, path: impl AsRef<Path>) -> Option<T> {
        self.text(path)?.parse().ok()
    }

    /// The names in a folder, sorted.
    pub(crate) fn list(&self, folder: impl AsRef<Path>) -> Vec<String> {
        list(&self.path(folder))
    }
}

pub(crate) fn text(path: &Path) -> Option<String> {
    not_blank(&read_text(path)?)
}

pub(crate) fn list(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.filter_map(|e| e.file_name().into_string().ok()).collect();
    names.sort_unstable();
    names
}

/// What a program prints. Its status is ignored: `sysctl` fails if one key of many is unknown.
pub(crate) fn output(command: &Command) -> Option<String> {
    let output = iron_process::output(command, &[], &|| false).ok()?;
    not_blank(&String::from_utf8_lossy(&output.stdout))
}

/// The values of the lines that read `key`, `separator`, value.
pub(crate) fn fields<'a>(
    text: &'a str,
    key: &str,
    separator: char,
) -> impl Iterator<Item = &'a str> {
    text.lines().filter_map(move |line| {
        let (found, value) = line.split_once(separator)?;
        (found.trim() == key).then(|| value.trim())
    })
}

pub(crate) fn field<'a>(text: &'a str, key: &str, separator: char) -> Option<&'a str> {
    fields(text, key, separator).next()
}

/// Text on one line, with single spaces and no control characters.
pub(crate) fn one_line(text: &str) -> Option<String> {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    not_blank(&words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" "))
}

fn not_blank(text: &str) -> Option<String> {
    Some(text.trim()).filter(|text| !text.is_empty()).map(str::to_owned)
}

#[cfg(test)]
pub(crate) mod fake {
    use super::*;

    /// A made-up file tree.
    pub(crate) struct FakeRoot(tempfile::TempDir);

    impl FakeRoot {
        pub(crate) fn new(files: &[(&str, &str)]) -> Self {
            let tree = Self(tempfile::tempdir().unwrap());
            files.iter().for_each(|(path, text)| tree.write(path, text));
            tree
        }

        pub(crate) fn root(&self) -> Root {
            Root(self.0.path().canonicalize().unwrap())
        }

        pub(crate) fn write(&self, path: &str, text: &str) {
            fs::write(self.place(path), text).unwrap();
        }

        #[cfg(unix)]
        pub(crate) fn link(&self, path: &str, target: impl AsRef<Path>) {
            std::os::unix::fs::symlink(target, self.place(path)).unwrap();
        }

        fn place(&self, path: &str) -> PathBuf {
            let path = self.root().path(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            path
        }
    }
}
