//! Finds the meter of the GPU that a run's own environment gives it.

use std::collections::BTreeMap;
use std::ffi::OsStr;

use iron_host::{GpuMeter, GpuSelection};

use iron_process::Env;

/// Each meter is opened when it is first needed.
#[derive(Debug, Default)]
pub(crate) struct GpuMeters(BTreeMap<GpuSelection, Option<GpuMeter>>);

impl GpuMeters {
    /// There is none where the variables hide every card, nor for Apple's chips.
    pub(crate) fn of(&mut self, env: &Env) -> Option<&mut GpuMeter> {
        let value = |name: &str| Some(env.get(OsStr::new(name))?.to_string_lossy().into_owned());
        let meter = self.0.entry(GpuSelection::with(value));
        meter.or_insert_with_key(|selection| GpuMeter::open(selection).ok()).as_mut()
    }
}
