//! The flags that say how a snapshot is saved, and what is said of one that was.

use std::path::{Path, PathBuf};

use iron_envelope::signature::PrivateKey;
use iron_gate::{Destination, Settings, SnapOutcome, SnapRequest};
use iron_runner::Config;

use crate::error::{Error, Result};
use crate::exit::Exit;
use crate::{environment, ui};

/// How a snapshot is written.
#[derive(Debug, clap::Args)]
pub(crate) struct Save {
    /// Words to keep with it
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    /// Sign it with this private key
    #[arg(long, value_name = "FILE", allow_hyphen_values = true)]
    key: Option<PathBuf>,
    /// Make a baseline even of a filtered, dirty, noisy or failed measurement
    #[arg(long)]
    pub force: bool,
}

impl Save {
    /// Call it first, so that a key that cannot be used is found out before anything is measured.
    pub(crate) fn key(&self) -> Result<Option<PrivateKey>> {
        self.key.as_deref().map(crate::signature::private_key).transpose()
    }

    pub(crate) fn request<'a>(
        &self,
        (config, settings): (&'a Config, &'a Settings),
        key: Option<&'a PrivateKey>,
        destination: Destination<'a>,
    ) -> SnapRequest<'a> {
        let mut request = SnapRequest::new(config, settings);
        (request.destination, request.key) = (destination, key);
        (request.note, request.force) = (self.note.clone(), self.force);
        request
    }
}

/// Says where a snapshot went, and gives the exit code.
pub(crate) fn announce(saved: SnapOutcome) -> Exit {
    ui::note(format!("saved {}", shown(&saved.path)));
    saved.warning.iter().for_each(ui::warn);
    if saved.is_baseline {
        ui::hint("commit baselines/ on the base branch: iron reads it at the merge-base");
    }
    saved.refusal.into_iter().for_each(|refusal| Error::from(refusal).print());
    saved.status.into()
}

/// A path as the user would type it.
fn shown(path: &Path) -> String {
    let here = environment::folder().unwrap_or_default();
    path.strip_prefix(here).unwrap_or(path).display().to_string()
}
