//! Inputs that stay apart: here a folder stands for the files in it, and not for runs to be merged.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use iron_envelope::{CaveatKind, Envelope};
use iron_readers::Reader;
use iron_runner::Config;

use crate::error::{Error, Result};
use crate::{input, ui};

#[derive(Debug, clap::Args)]
pub(super) struct Files {
    /// Files of any known format, folders of them, or - for stdin
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// The inputs' format, or a mapping of iron.toml [default: by content]
    #[arg(long, value_name = "NAME")]
    format: Option<String>,
}

impl Files {
    /// Reads each file, and hands `take` its name, its results and the bytes that they came from.
    pub(super) fn read<T>(
        &self,
        config: Option<&Config>,
        take: impl Fn(String, Envelope, &[u8]) -> Result<T>,
    ) -> Result<Vec<T>> {
        input::check_one_stdin(&self.files)?;
        let none = BTreeMap::new();
        let reader = Reader::new(self.format.as_deref(), config.map_or(&none, Config::formats))?;
        let take = |name: String, envelope: Envelope, bytes: &[u8]| {
            let unread = envelope.caveats.iter().filter(|c| c.kind == CaveatKind::UnreadInput);
            unread.for_each(|caveat| ui::warn(format!("{name}: {}", caveat.message)));
            take(name, envelope, bytes)
        };
        let mut taken = Vec::new();
        for given in &self.files {
            let before = taken.len();
            for path in files_of(given)? {
                let (bytes, name) = (input::bytes(&path)?, input::name(&path));
                match reader.read_bytes(&bytes, &name) {
                    Err(error) if error.holds_no_results() && path != *given => {
                        ui::warn(format!("{name} was passed over: it holds no results"));
                    }
                    envelope => taken.push(take(name, envelope?, &bytes)?),
                }
            }
            if taken.len() == before {
                return Err(Error::new(format!("{} holds no result file", given.display()))
                    .hint("name its subfolders, or save it as one file with `iron snap --from`"));
            }
        }
        Ok(taken)
    }
}

fn files_of(given: &Path) -> Result<Vec<PathBuf>> {
    if !given.is_dir() {
        return Ok(vec![given.to_owned()]);
    }
    let entries = fs::read_dir(given).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
    let entries = entries.map_err(|cause| Error::from(cause).about(given.display()))?;
    let visible = entries.iter().filter(|e| !e.file_name().as_encoded_bytes().starts_with(b"."));
    let mut files: Vec<_> = visible.map(fs::DirEntry::path).filter(|path| path.is_file()).collect();
    files.sort();
    Ok(files)
}
