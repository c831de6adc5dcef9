//! The files that two commands depend on, as far as their text shows.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use iron_build::Site;
use iron_config::Config;
use iron_host::digest::{digest_of_file, short_digest};
use iron_process::Place;
use walkdir::WalkDir;

/// A first argument that ends in one of these is code. Any other may be data.
const SCRIPTS: [&str; 10] = ["sh", "bash", "py", "js", "mjs", "ts", "rb", "pl", "jl", "jar"];

/// What stands between the names of files in a command or a script.
const SEPARATORS: &str = ";&|()<>=,:'\"`[]{}@";

/// A larger file would be slow to hash, so its size and time stand for its content.
const LARGEST_HASHED: u64 = 512 << 20;

/// A larger text is data, and is not searched for the names of other files.
const LARGEST_SCRIPT: u64 = 1 << 20;

/// The search ends after this many files, and a folder stands for at most this many of its own.
const MOST_FILES: usize = 5000;

/// Each file or folder that a command names, that a script among them names, or that a program among
/// them is linked to. Folders around `saved_in` are left out, since saving changes them.
pub(super) fn find(config: &Config, saved_in: &Path) -> Vec<PathBuf> {
    let saved_in = config.root().join(saved_in);
    let mut search =
        Search { place: Site::new(config.root()).top([]), saved_in, found: Vec::new() };
    let prepare = config.workloads.iter().filter_map(|own| own.bench.prepare.as_deref());
    for command in config.commands().into_iter().flatten().chain(prepare) {
        let words = shell_words::split(command).unwrap_or_default();
        words.iter().for_each(|word| search.add_named(word, config.root(), true));
        words
            .iter()
            .flat_map(|word| parts(word))
            .for_each(|part| search.add_named(part, config.root(), true));
    }
    let mut next = 0;
    while let Some(file) = search.found.get(next).cloned() {
        search.follow(&file);
        next += 1;
    }
    search.found
}

/// A hash of a file's content, or of the names, sizes and times of what a folder holds.
pub(super) fn digest(path: &Path) -> Option<String> {
    match path.metadata().ok()? {
        file if file.is_file() && file.len() <= LARGEST_HASHED => {
            Some(short_digest(&digest_of_file(path).ok()?))
        }
        _ => Some(stamp(path)),
    }
}

/// A hash that changes whenever the file, or anything in the folder, is written.
pub(super) fn stamp(path: &Path) -> String {
    let entries = WalkDir::new(path).sort_by_file_name().into_iter().flatten().take(MOST_FILES);
    let stamps = entries.filter_map(|entry| {
        let file = entry.path().metadata().ok().filter(|file| file.is_file())?;
        let time = file.modified().ok()?.duration_since(SystemTime::UNIX_EPOCH).ok()?;
        Some((entry.path().to_string_lossy().into_owned(), (file.len(), time)))
    });
    short_digest(&BTreeMap::from_iter(stamps))
}

pub(super) fn is_script(file: &Path) -> bool {
    file.extension().is_some_and(|end| SCRIPTS.iter().any(|script| end == *script))
}

struct Search {
    place: Place,
    saved_in: PathBuf,
    found: Vec<PathBuf>,
}

impl Search {
    /// Adds what a word names in `folder`, in the commands' own folder, or on the PATH. Only a word of
    /// a command may name a folder or a program, since a script's words are mostly not names at all.
    fn add_named(&mut self, word: &str, folder: &Path, is_of_command: bool) {
        let launch = self.place.launch(vec![word.to_owned()], None);
        let module = format!("{}.py", word.replace('.', "/"));
        let beside = [folder.join(word), launch.folder.join(word), folder.join(module)];
        let on_path = is_of_command.then(|| launch.program().ok()).flatten();
        let on_path = on_path.map(|program| launch.folder.join(program));
        for path in beside.into_iter().chain(on_path) {
            if path.is_file() || is_of_command && path.is_dir() {
                self.add(&path);
            }
        }
    }

    fn add(&mut self, path: &Path) {
        let Ok(real) = dunce::canonicalize(path) else { return };
        let is_volatile = ["/proc", "/sys", "/dev"].iter().any(|top| real.starts_with(top));
        let path = PathBuf::from_iter(path.components());
        let is_around_saved = self.saved_in.starts_with(&real) || self.saved_in.starts_with(&path);
        if !is_volatile
            && !is_around_saved
            && self.found.len() < MOST_FILES
            && !self.found.contains(&path)
        {
            self.found.push(path);
        }
    }

    /// Adds the libraries of a program, or the files that a script names.
    fn follow(&mut self, file: &Path) {
        let (mut start, folder) = ([0; 4], file.parent().unwrap_or(file));
        _ = File::open(file).and_then(|mut file| file.read_exact(&mut start));
        if matches!(&start, b"\x7fELF" | b"\xcf\xfa\xed\xfe" | b"\xca\xfe\xba\xbe") {
            if !is_library(file) {
                libraries_of(file, folder).iter().for_each(|library| self.add(library));
            }
        } else if (is_script(file) || start.starts_with(b"#!") || file.extension().is_none())
            && file.metadata().is_ok_and(|file| file.len() <= LARGEST_SCRIPT)
        {
            let text = fs::read_to_string(file).unwrap_or_default();
            parts(&text).for_each(|part| self.add_named(part, folder, false));
        }
    }
}

fn parts(text: &str) -> impl Iterator<Item = &str> {
    let parts = text.split(|c: char| c.is_whitespace() || SEPARATORS.contains(c));
    parts.filter(|part| !part.is_empty())
}

fn is_library(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.split('.').skip(1).any(|end| ["so", "dylib", "dll"].contains(&end))
}

/// Those that the loader finds for a program, and those beside it, which it may load as plugins.
fn libraries_of(program: &Path, folder: &Path) -> Vec<PathBuf> {
    let mut lister = Command::new(if cfg!(target_os = "macos") { "otool" } else { "ldd" });
    lister.args(cfg!(target_os = "macos").then_some("-L")).arg(program);
    let listed = iron_process::output(&lister, &[], &|| false).map(|output| output.stdout);
    let listed = String::from_utf8_lossy(&listed.unwrap_or_default()).into_owned();
    let linked = listed.lines().filter_map(|line| {
        let path = line.rsplit(" => ").next()?.rsplit_once(" (")?.0.trim();
        path.contains('/').then(|| PathBuf::from(path))
    });
    let beside = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    linked.chain(beside.filter(|file| is_library(file))).collect()
}
