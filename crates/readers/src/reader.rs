use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use iron_envelope::{Caveat, CaveatKind, Envelope};

use crate::formats::{criterion, csv};
use crate::leftovers::{Leftovers, Novelty};
use crate::limits::{self, Excess, MAX_FOLDER_ENTRIES};
use crate::recognise::Choice;
use crate::{Error, Format, Mapping, failed_requests, folder, negative, source};

/// Reads results in one format, or by default in whichever their content shows.
#[derive(Debug, Clone, Default)]
pub struct Reader {
    choice: Choice,
}

impl Reader {
    /// A reader for the mapping or built-in format of this name, in that order.
    /// Without a name it goes by content, and tries each mapping whose rows are there.
    pub fn new(format: Option<&str>, mappings: &BTreeMap<String, Mapping>) -> Result<Self, Error> {
        let Some(name) = format else {
            return Ok(Self { choice: Choice::ByContent(mappings.clone()) });
        };
        let similar = || mappings.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        let choice = match mappings.get_key_value(name).or_else(similar) {
            Some((_, mapping)) => Choice::Mapping(Box::new(mapping.clone())),
            None => Choice::Format(name.parse().map_err(|mut error| {
                if let Error::UnknownFormat { known, .. } = &mut error {
                    known.extend(mappings.keys().cloned());
                }
                error
            })?),
        };
        Ok(Self { choice })
    }

    /// The built-in format that this reader was told to use.
    pub fn format(&self) -> Option<Format> {
        if let Choice::Format(format) = self.choice { Some(format) } else { None }
    }

    /// Reads a file, a criterion tree, or a folder of files as several runs.
    /// `TREE@NAME` is the baseline that criterion saved under that name.
    pub fn read_path(&self, path: &Path) -> Result<Envelope, Error> {
        match criterion::named_baseline(path) {
            Some((tree, name)) => match &criterion::find(tree, name)?[..] {
                [] => Err(criterion::no_baseline(name).of(tree.display())),
                results => criterion::read(path, results),
            },
            None => self.read_since(path, &Leftovers::default()),
        }
    }

    /// Reads what is already in memory. Errors call it `origin`.
    pub fn read_bytes(&self, bytes: &[u8], origin: &str) -> Result<Envelope, Error> {
        self.read_after(bytes, 0, origin)
    }

    /// Reads only what was written to a file or folder since it was scanned.
    /// A file that was appended to gives its new lines.
    pub fn read_new(&self, path: &Path, leftovers: &Leftovers) -> Result<Envelope, Error> {
        if matches!(path.try_exists(), Ok(false)) {
            return Err(nothing_new(path));
        }
        self.read_since(path, leftovers)
    }

    fn read_since(&self, path: &Path, leftovers: &Leftovers) -> Result<Envelope, Error> {
        if !path.is_dir() {
            return self.read_file(path, leftovers);
        }
        if matches!(self.choice, Choice::ByContent(_) | Choice::Format(Format::Criterion)) {
            let mut results = criterion::find(path, criterion::LATEST)?;
            if !results.is_empty() || self.format().is_some() {
                let on_disk = results.len();
                results.retain(|result| !leftovers.has(&result.join(criterion::SAMPLES)));
                if results.is_empty() && on_disk > 0 {
                    return Err(nothing_new(path));
                }
                let mut envelope = criterion::read(path, &results)?;
                let mut others = criterion::foreign_files(path);
                others.retain(|file| !leftovers.has(file));
                let reason = "of a folder with criterion's results, only those are read";
                envelope.caveats.extend(folder::caveat_for_unread(path, &others, reason));
                return Ok(envelope);
            }
        }
        self.read_folder(path, leftovers)
    }

    /// Notes and logs may lie beside the results. They are passed over, though not in silence.
    /// A file of the results' own extension that holds none is a run that crashed.
    fn read_folder(&self, path: &Path, leftovers: &Leftovers) -> Result<Envelope, Error> {
        let (mut snapshots, mut passed_over) = (Vec::new(), Vec::new());
        let (mut extensions, mut entries) = (HashSet::new(), 0);
        let (files, mut deeper) = folder::files(path)?;
        for file in &files {
            match self.read_file(file, leftovers) {
                Ok(snapshot) => {
                    entries += limits::entries_of(&snapshot);
                    if entries > MAX_FOLDER_ENTRIES {
                        return Err(Excess::FolderEntries.of(path.display()));
                    }
                    snapshots.push(snapshot);
                    extensions.insert(file.extension());
                }
                Err(Error::NothingNew { .. }) => {}
                Err(error) if error.holds_no_results() => {
                    passed_over.push((file.strip_prefix(path).unwrap_or(file), error));
                }
                Err(error) => return Err(error),
            }
        }
        if snapshots.is_empty() {
            return Err(match passed_over.into_iter().next() {
                Some((_, error)) => error,
                None if files.is_empty() => Error::Empty { origin: path.display().to_string() },
                None => nothing_new(path),
            });
        }
        let is_run = |file: &Path| {
            let is_readme =
                file.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("readme"));
            extensions.contains(&file.extension()) && !is_readme
        };
        if let Some(at) = passed_over.iter().position(|(file, _)| is_run(file)) {
            return Err(passed_over.swap_remove(at).1);
        }
        let mut envelope = join(snapshots)?;
        envelope.caveats.extend(passed_over.iter().map(|(file, _)| {
            let message = format!("{} was passed over: it holds no results", file.display());
            Caveat::new(CaveatKind::UnreadInput, message)
        }));
        deeper.retain(|file| !leftovers.has(file));
        for (unread, reason) in [
            (deeper, "only the files nearest the top of a folder are read"),
            (folder::unlisted_beside(&files), "hidden files and broken links are not read"),
        ] {
            envelope.caveats.extend(folder::caveat_for_unread(path, &unread, reason));
        }
        Ok(envelope)
    }

    fn read_file(&self, path: &Path, leftovers: &Leftovers) -> Result<Envelope, Error> {
        match leftovers.load(path)? {
            Novelty::None => Err(nothing_new(path)),
            Novelty::From(start, bytes) => {
                self.read_after(&bytes, start, &path.display().to_string())
            }
        }
    }

    /// Reads an input whose first `old` bytes are an earlier run's.
    fn read_after(&self, bytes: &[u8], old: usize, origin: &str) -> Result<Envelope, Error> {
        let unpacked = source::unpack(bytes, origin)?;
        let (mut text, damaged) = source::decode_limited(&unpacked, origin)?;
        if old > 0 {
            let earlier = source::unpack(&bytes[..old], origin)?;
            let (earlier, _) = source::decode(&earlier);
            // Old lines become blank ones, so that messages count lines as an editor does.
            let header = csv::header_line(&earlier).unwrap_or("");
            let blanks = "\n".repeat(earlier.matches('\n').count());
            text = [header, &blanks, text.strip_prefix(&*earlier).unwrap_or(&text)].concat().into();
        }
        let mut envelope = self.choice.read(&text).map_err(|fault| fault.of(origin))?;
        for result in &mut envelope.results {
            negative::fail_times(result);
            failed_requests::note(result);
        }
        if damaged {
            let message = "some bytes are not UTF-8 and were read as \u{fffd}; if a name or unit \
                           has one, save the file as UTF-8";
            envelope.caveats.push(Caveat::new(CaveatKind::UnreadInput, message));
        }
        Ok(envelope)
    }
}

/// One snapshot stays as it is, even where it is a single shard.
fn join(snapshots: Vec<Envelope>) -> Result<Envelope, Error> {
    match <[Envelope; 1]>::try_from(snapshots) {
        Ok([only]) => Ok(only),
        Err(snapshots) => Ok(iron_matching::merge(snapshots)?),
    }
}

fn nothing_new(path: &Path) -> Error {
    Error::NothingNew { origin: path.display().to_string() }
}
