//! Compares what two trees hold at one path.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use iron_program_diff::Difference;

/// A generated file up to this size may name its own tree without differing for that.
const LARGEST_WITH_PATHS: u64 = 4 << 20;

/// Git, iron and Python make these in one tree and not in the other.
const BYPRODUCTS: [&str; 3] = [".git", ".iron-build", "__pycache__"];

#[derive(Debug)]
pub(crate) enum Contents {
    /// Both have the same there, or neither has anything.
    Same,
    /// Both lead to one file or folder.
    Shared,
    Folders {
        have_same_names: bool,
    },
    /// Native programs or libraries whose bytes differ.
    Programs(Difference),
    /// Files whose bytes differ.
    Files,
    /// One is absent, or is another kind of thing.
    Kinds,
}

impl Contents {
    pub(crate) fn of(paths: [&Path; 2], roots: [&Path; 2]) -> Self {
        let [old, new] = match paths.map(fs::metadata) {
            [Ok(old), Ok(new)] => [old, new],
            [Err(old), Err(new)] if old.kind() == new.kind() => return Self::Same,
            _ => return Self::Kinds,
        };
        if is_one_file(paths) {
            Self::Shared
        } else if old.is_dir() && new.is_dir() {
            match paths.map(names_in) {
                [Ok(old), Ok(new)] => Self::Folders { have_same_names: old == new },
                _ => Self::Kinds,
            }
        } else if old.is_file() && new.is_file() && is_executable(&old) == is_executable(&new) {
            Self::of_files(paths, [old.len(), new.len()], roots).unwrap_or(Self::Files)
        } else {
            Self::Kinds
        }
    }

    fn of_files(files: [&Path; 2], sizes: [u64; 2], roots: [&Path; 2]) -> io::Result<Self> {
        Ok(if sizes[0] == sizes[1] && have_same_bytes(files)? {
            Self::Same
        } else if files.into_iter().all(is_native) {
            Self::Programs(iron_program_diff::compare(files, roots))
        } else if sizes.iter().all(|&size| size <= LARGEST_WITH_PATHS)
            && are_same_but_for_roots([&fs::read(files[0])?, &fs::read(files[1])?], roots)
        {
            Self::Same
        } else {
            Self::Files
        })
    }
}

/// Whether two texts are the same once each has its own tree's path taken out.
pub(crate) fn are_same_but_for_roots(texts: [&[u8]; 2], roots: [&Path; 2]) -> bool {
    let [old, new] = [0, 1].map(|side| {
        let (text, root) = (texts[side], roots[side].as_os_str().as_encoded_bytes());
        let (mut pieces, mut start) = (Vec::new(), 0);
        for found in memchr::memmem::find_iter(text, root) {
            pieces.push(&text[start..found]);
            start = found + root.len();
        }
        pieces.push(&text[start..]);
        pieces
    });
    texts[0] == texts[1] || old == new
}

pub(crate) fn is_one_file(paths: [&Path; 2]) -> bool {
    matches!(paths.map(fs::canonicalize), [Ok(old), Ok(new)] if old == new)
}

fn names_in(folder: &Path) -> io::Result<BTreeSet<OsString>> {
    let names = fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name()));
    let mut names: BTreeSet<OsString> = names.collect::<io::Result<_>>()?;
    names.retain(|name| !BYPRODUCTS.iter().any(|byproduct| name == byproduct));
    Ok(names)
}

pub(crate) fn have_same_bytes(files: [&Path; 2]) -> io::Result<bool> {
    let open = |file| File::open(file).map(|file| BufReader::with_capacity(1 << 16, file));
    let (mut old, mut new) = (open(files[0])?, open(files[1])?);
    loop {
        let (ours, theirs) = (old.fill_buf()?, new.fill_buf()?);
        let length = ours.len().min(theirs.len());
        if length == 0 || ours[..length] != theirs[..length] {
            return Ok(ours.is_empty() && theirs.is_empty());
        }
        old.consume(length);
        new.consume(length);
    }
}

fn is_native(file: &Path) -> bool {
    let mut magic = [0; 4];
    File::open(file).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && magic == *b"\x7fELF"
}

fn is_executable(file: &Metadata) -> bool {
    cfg_select! {
        unix => std::os::unix::fs::PermissionsExt::mode(&file.permissions()) & 0o100 != 0,
        _ => file.is_file(),
    }
}
