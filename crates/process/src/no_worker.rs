//! Outside Linux no program is kept alive, so every run has a process of its own.

use std::convert::Infallible;

use crate::Launcher;
use crate::launch::{Launch, ProcessOutcome};

#[derive(Debug)]
pub struct Worker(Infallible);

impl Worker {
    pub fn start(
        launch: &Launch<'_>,
        stop: &dyn Fn() -> bool,
    ) -> Result<Self, Box<ProcessOutcome>> {
        Err(Box::new(match Launcher::start() {
            Ok(mut launcher) => launcher.run(launch, stop),
            Err(cause) => ProcessOutcome::not_started(launch, &cause),
        }))
    }

    pub fn launcher(&self) -> u32 {
        match self.0 {}
    }

    pub fn is_alive(&self) -> bool {
        match self.0 {}
    }

    pub fn pause(&mut self) {
        match self.0 {}
    }

    pub fn resume(&mut self) {
        match self.0 {}
    }

    pub fn resident(&self) -> u64 {
        match self.0 {}
    }

    pub fn dismiss(&mut self) {
        match self.0 {}
    }

    pub fn run(
        &mut self,
        _: &Launch<'_>,
        _: Option<usize>,
        _: &dyn Fn() -> bool,
    ) -> ProcessOutcome {
        match self.0 {}
    }
}
