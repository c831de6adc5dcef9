//! Result files named on the command line.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use clap::Args;
use iron_envelope::Envelope;
use iron_envelope::signature::PublicKey;
use iron_ingest::Reader;
use iron_runner::Config;

use crate::error::{Error, Result};
use crate::signature;

pub(crate) const STDIN: &str = "-";

#[derive(Debug, Args)]
pub(crate) struct Format {
    /// The inputs' format, or a mapping of iron.toml [default: by content]
    #[arg(long, value_name = "NAME")]
    format: Option<String>,
}

impl Format {
    pub(crate) fn inputs<'a>(&self, config: Option<&'a Config>) -> Result<Inputs<'a>> {
        let none = BTreeMap::new();
        let reader = Reader::new(self.format.as_deref(), config.map_or(&none, Config::formats))?;
        Ok(Inputs { reader, config, trusted: None, refuses_broken_signature: false })
    }
}

pub(crate) struct Inputs<'a> {
    reader: Reader,
    config: Option<&'a Config>,
    /// Where this is set, every file must be signed, and by one of these if there are any.
    pub trusted: Option<Vec<PublicKey>>,
    /// A file need not be signed, but one that is must be intact.
    pub refuses_broken_signature: bool,
}

impl Inputs<'_> {
    /// A file, a folder, or stdin.
    pub(crate) fn read(&self, path: &Path) -> Result<Envelope> {
        if self.trusted.is_some() && path.is_dir() {
            let message = format!("{} is a folder, and a signature covers one file", name(path));
            return Err(Error::new(message).hint("name its files, with --vs between the sides"));
        }
        let mut envelope = if path == STDIN
            || self.trusted.is_some()
            || self.refuses_broken_signature && path.is_file()
        {
            let (bytes, origin) = (bytes(path)?, name(path));
            if let Some(trusted) = &self.trusted {
                signature::check(&bytes, &origin, trusted)?;
            } else if self.refuses_broken_signature {
                signature::check_intact(&bytes, &origin)?;
            }
            self.reader.read_bytes(&bytes, &origin)?
        } else {
            self.reader.read_path(path)?
        };
        self.config.inspect(|config| config.apply_tolerance(&mut envelope));
        Ok(envelope)
    }

    /// Several runs of one suite, or the shards of a split one.
    pub(crate) fn read_all(&self, paths: &[PathBuf]) -> Result<Envelope> {
        match paths {
            [only] => self.read(only),
            _ => Ok(Envelope::merge(
                paths.iter().map(|path| self.read(path)).collect::<Result<_>>()?,
            )?),
        }
    }
}

/// The bytes of a file, or of stdin.
pub(crate) fn bytes(path: &Path) -> Result<Vec<u8>> {
    if path == STDIN {
        Ok(iron_ingest::load_stream(io::stdin(), &name(path))?)
    } else {
        Ok(iron_ingest::load_bytes(path)?)
    }
}

pub(crate) fn name(path: &Path) -> String {
    if path == STDIN { "stdin".into() } else { path.display().to_string() }
}

pub(crate) fn names(paths: &[PathBuf]) -> String {
    paths.iter().map(|path| name(path)).collect::<Vec<_>>().join(", ")
}

pub(crate) fn check_one_stdin<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    if paths.into_iter().filter(|path| *path == STDIN).count() > 1 {
        return Err(
            Error::new("stdin can be only one of the inputs").hint("save the others to files")
        );
    }
    Ok(())
}
