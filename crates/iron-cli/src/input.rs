//! Result files named on the command line.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use clap::Args;
use iron_envelope::Envelope;
use iron_readers::Reader;
use iron_runner::Config;

use crate::error::{Error, Result};
use crate::signature::Trust;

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
        Ok(Inputs { reader, config, trust: None })
    }
}

pub(crate) struct Inputs<'a> {
    reader: Reader,
    config: Option<&'a Config>,
    /// Where this is set, every file must be signed.
    pub trust: Option<Trust>,
}

impl Inputs<'_> {
    /// A file, a folder, or stdin.
    pub(crate) fn read(&self, path: &Path) -> Result<Envelope> {
        if self.trust.is_some() && path.is_dir() {
            let message = format!("{} is a folder, and a signature covers one file", name(path));
            return Err(Error::new(message).hint("name its files, with --vs between the sides"));
        }
        let mut envelope = if path == STDIN || self.trust.is_some() {
            let (bytes, origin) = (bytes(path)?, name(path));
            if let Some(trust) = &self.trust {
                trust.check(&bytes, &origin)?;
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
            _ => Ok(iron_matching::merge(
                paths.iter().map(|path| self.read(path)).collect::<Result<_>>()?,
            )?),
        }
    }
}

/// The bytes of a file, or of stdin.
pub(crate) fn bytes(path: &Path) -> Result<Vec<u8>> {
    if path == STDIN {
        Ok(iron_readers::load_stream(io::stdin(), &name(path))?)
    } else {
        Ok(iron_readers::load_bytes(path)?)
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
