//! Where a project's commands run.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::time::Duration;

use crate::{Env, Launch};

/// The folder and variables of some commands.
#[derive(Debug, Clone)]
pub struct Place {
    pub folder: PathBuf,
    pub env: Env,
}

impl Place {
    pub fn in_folder(&self, folder: PathBuf) -> Self {
        let mut env = self.env.clone();
        env.insert("PWD".into(), folder.clone().into());
        Self { folder, env }
    }

    pub fn launch(&self, words: Vec<String>, timeout: Option<Duration>) -> Launch<'_> {
        let (folder, env) = (&self.folder, Cow::Borrowed(&self.env));
        Launch { words, folder, env, extra_env: Vec::new(), timeout, keeps: [false; 2] }
    }

    pub fn variables(&self) -> &Env {
        &self.env
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.env.insert(name.into(), value.into());
    }

    /// Adds to a variable that holds flags, after those that it has.
    pub fn add_flags(&mut self, name: &str, flags: &str) {
        let value = self.env.entry(name.into()).or_default();
        value.extend([if value.is_empty() { "" } else { " " }, flags].map(OsStr::new));
    }

    /// Makes two environments the same size, since that moves the stack.
    pub fn even_out(places: [&mut Self; 2]) {
        let size =
            |place: &Self| place.env.iter().map(|(k, v)| k.len() + v.len() + 2).sum::<usize>();
        let sizes = [size(places[0]), size(places[1])];
        for (place, own) in places.into_iter().zip(sizes).filter(|_| sizes[0] != sizes[1]) {
            place.env.insert(PADDING.into(), "_".repeat(sizes[0].max(sizes[1]) - own).into());
        }
    }
}

/// Evens out the size of the two sides' environments.
const PADDING: &str = "IRON_PADDING";
