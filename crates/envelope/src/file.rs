//! Envelopes to and from JSON text, and onto disk.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::signature::{self, PrivateKey};
use crate::{Envelope, Error, layout, parse};

impl Envelope {
    /// Reads an envelope. Fields that this release does not know are ignored. A signed one
    /// that was edited is refused.
    pub fn from_json(text: &str) -> Result<Self, Error> {
        let envelope = parse::envelope(text)?;
        signature::refuse_if_edited(text)?;
        Ok(envelope)
    }

    /// The envelope as JSON, in a stable order, with one run a line so that diffs read well.
    /// It is [redacted](Self::redacted).
    pub fn to_json(&self) -> String {
        layout::to_text(
            &serde_json::to_value(self.redacted()).expect("an envelope has only text keys"),
        )
    }

    /// Writes the envelope with [`write_atomically`].
    pub fn save(&self, path: &Path) -> Result<(), Error> {
        write_atomically(path, self.to_json().as_bytes())
    }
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
    let _held = hold_interrupts();
    draft(&target, bytes, existing.map(|metadata| metadata.permissions()))?.persist(&target)?;
    Ok(())
}

/// Writes a whole file under the first of `paths` that is free, and gives that path. Of several
/// processes that try one name at once, only one gets it.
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
    let _held = hold_interrupts();
    let Err(refusal) = draft(&path, bytes, None)?.persist_noclobber(&path) else { return Ok(()) };
    // Some file systems cannot rename without replacing. There an empty file claims the name.
    fs::File::create_new(&path)?;
    refusal.file.persist(&path)?;
    Ok(())
}

/// Until the result is dropped, this thread puts off the signals that ask a program to end, so that
/// an interrupt leaves no draft in a folder that people commit.
fn hold_interrupts() -> impl Sized {
    #[cfg(unix)]
    {
        use nix::sys::signal::{SigSet, SigmaskHow, Signal};
        struct Restore(SigSet);
        impl Drop for Restore {
            fn drop(&mut self) {
                _ = self.0.thread_set_mask();
            }
        }
        let interrupts = SigSet::from_iter([Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP]);
        interrupts.thread_swap_mask(SigmaskHow::SIG_BLOCK).map(Restore)
    }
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
