//! Runs the commands that prepare a measurement, such as builds and listings.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::{Error, Launcher, Place, ProcessOutcome};

pub struct Untimed<'a> {
    pub launcher: &'a mut Launcher,
    /// Once this is set, the command is ended.
    pub stop: &'a AtomicBool,
    pub place: &'a Place,
    pub timeout: Option<Duration>,
}

impl Untimed<'_> {
    pub fn folder(&self) -> &Path {
        &self.place.folder
    }

    /// A variable of the commands' environment, unless it is empty.
    pub fn variable(&self, name: &str) -> Option<&OsStr> {
        let value = self.place.variables().get(OsStr::new(name));
        value.map(OsString::as_os_str).filter(|value| !value.is_empty())
    }

    /// Runs a program with some more variables, and keeps all that it prints.
    pub fn run<'w>(
        &mut self,
        words: impl IntoIterator<Item = &'w str>,
        env: &[(&'static str, OsString)],
    ) -> ProcessOutcome {
        let mut launch =
            self.place.launch(words.into_iter().map(String::from).collect(), self.timeout);
        (launch.keeps, launch.extra_env) = ([true; 2], env.to_vec());
        self.launcher.run(&launch, &|| self.stop.load(Ordering::Relaxed))
    }

    /// Runs a program that must succeed.
    pub fn require<'w>(
        &mut self,
        words: impl IntoIterator<Item = &'w str>,
    ) -> Result<ProcessOutcome, Error> {
        let words = Vec::from_iter(words.into_iter().map(String::from));
        self.require_as(&shell_words::join(&words), words, true)
    }

    /// The same, where `command` names the program in an error. All of its stdout is kept only if
    /// it `is_read`.
    pub fn require_as(
        &mut self,
        command: &str,
        words: Vec<String>,
        is_read: bool,
    ) -> Result<ProcessOutcome, Error> {
        let mut launch = self.place.launch(words, self.timeout);
        launch.keeps[0] = is_read;
        let is_stopped = || self.stop.load(Ordering::Relaxed);
        let outcome = self.launcher.run(&launch, &is_stopped);
        match outcome.failure() {
            _ if is_stopped() => Err(Error::Interrupted),
            Some((_, reason)) => {
                // What is printed for iron to read would only bury the error.
                let errors = Some(outcome.stderr.tail()).filter(|e| is_read && !e.is_empty());
                let output = errors.unwrap_or_else(|| outcome.tail());
                Err(Error::Command { command: command.into(), reason, output })
            }
            None => Ok(outcome),
        }
    }
}
