//! Envelopes to and from JSON text, and onto disk.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use tempfile::NamedTempFile;

use crate::signature::PrivateKey;
use crate::{Envelope, Error, SCHEMA_VERSION, layout};

impl Envelope {
    /// Reads an envelope. Fields that this release does not know are ignored.
    pub fn from_json(text: &str) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Version {
            schema_version: u64,
        }

        let parsed = serde_json::from_str::<Self>(text);
        // A later version may not fit these types at all, and must still be refused by name.
        let version = match &parsed {
            Ok(envelope) => Some(envelope.schema_version.into()),
            Err(_) => serde_json::from_str::<Version>(text).ok().map(|v| v.schema_version),
        };
        match version {
            Some(0) => Err(Error::Invalid {
                place: "schema_version: ".into(),
                cause: "versions start at 1".into(),
            }),
            Some(version) if version > SCHEMA_VERSION.into() => Err(Error::TooNew(version)),
            _ => parsed.map_err(|error| locate(text, &error)),
        }
    }

    /// The envelope as JSON, in a stable order, with one run a line so that diffs read well.
    pub fn to_json(&self) -> String {
        layout::to_text(&serde_json::to_value(self).expect("an envelope has only text keys"))
    }

    /// Writes the envelope with [`write_atomically`].
    pub fn save(&self, path: &Path) -> Result<(), Error> {
        write_atomically(path, self.to_json().as_bytes())
    }
}

/// Tracking the path slows parsing, so it is done only once the text is known to be wrong.
fn locate(text: &str, error: &serde_json::Error) -> Error {
    let mut json = serde_json::Deserializer::from_str(text);
    let place = match serde_path_to_error::deserialize::<_, Envelope>(&mut json) {
        Err(error) if error.path().iter().len() > 0 => format!("{}: ", error.path()),
        _ => String::new(),
    };
    let cause = if error.is_eof() {
        format!("the file ends too early, at line {}; it may be truncated", error.line())
    } else {
        error.to_string()
    };
    Error::Invalid { place, cause }
}

/// Writes a file so that a crash leaves the old one whole. Missing folders are made, a symbolic
/// link is followed, and an existing file keeps its permissions. A private key is refused.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    replace(path, bytes).map_err(|cause| Error::Write { path: path.to_owned(), cause })
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    let target = match &existing {
        // A pipe or a device must be written to, not replaced.
        Some(metadata) if !metadata.is_file() => return fs::write(path, bytes),
        Some(_) if PrivateKey::load(path).is_ok() => {
            return Err(io::Error::other("it is a private key, which is never overwritten"));
        }
        Some(_) => fs::canonicalize(path)?,
        None => std::path::absolute(path)?,
    };
    draft(&target, bytes, existing.map(|metadata| metadata.permissions()))?.persist(&target)?;
    Ok(())
}

/// Writes a whole file under the first of `paths` that is free, and gives that path. Of several
/// processes that try one name at once, only one gets it.
#[doc(hidden)]
pub fn write_under_free_name(
    paths: impl IntoIterator<Item = PathBuf>,
    bytes: &[u8],
) -> Result<PathBuf, Error> {
    let mut last = PathBuf::new();
    for path in paths {
        match create(&path, bytes) {
            Ok(()) => return Ok(path),
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists && is_taken(&path) => {}
            Err(cause) => return Err(Error::Write { path, cause }),
        }
        last = path;
    }
    Err(Error::Write { path: last, cause: io::ErrorKind::AlreadyExists.into() })
}

fn is_taken(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn create(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if is_taken(path) {
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    let path = std::path::absolute(path)?;
    let Err(refusal) = draft(&path, bytes, None)?.persist_noclobber(&path) else { return Ok(()) };
    // Some file systems cannot rename without replacing. There an empty file claims the name.
    fs::File::create_new(&path)?;
    refusal.file.persist(&path)?;
    Ok(())
}

/// A hidden file beside `target`, whose bytes have reached the disk.
fn draft(
    target: &Path,
    bytes: &[u8],
    permissions: Option<fs::Permissions>,
) -> io::Result<NamedTempFile> {
    let folder = target.parent().unwrap_or(target);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new()
        .prefix(".iron-")
        .make_in(folder, |path| fs::File::create_new(path))?;
    if let Some(permissions) = permissions {
        file.as_file().set_permissions(permissions)?;
    }
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    Ok(file)
}
