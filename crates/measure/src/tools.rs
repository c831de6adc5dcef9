//! The launchers, meters and folders that runs reuse.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use iron_envelope::Metric;
use tempfile::TempDir;

use crate::gpu_meters::GpuMeters;
use crate::run::Workers;
use iron_process::Error;
use iron_process::activity::TreeClock;
use iron_process::temporary_folder;
use iron_process::{Launcher, Usage};

/// What lasts from one run to the next. Two runs at once have a set each.
pub struct Tools {
    pub(crate) launcher: Launcher,
    /// The id of the launcher whose threads are those of the present run, which may be a worker's.
    pub(crate) sampled: Arc<AtomicU32>,
    pub(crate) server_launcher: Option<Launcher>,
    /// In this run, `ready` succeeded before the server was started.
    pub(crate) rival_server: bool,
    /// Reads the processor time of the server that is up.
    pub(crate) server_clock: Option<TreeClock>,
    /// What the last server used in its whole life.
    pub(crate) server_usage: Option<Usage>,
    /// Present where the GPU does the work.
    pub(crate) gpus: Option<GpuMeters>,
    /// The idle workers, which all the tools of a suite share.
    pub(crate) workers: Arc<Workers>,
    pub(crate) scratch: TempDir,
    /// valgrind's count for each workload, tree and command.
    pub(crate) instructions: HashMap<(Arc<str>, PathBuf, String), Metric>,
}

impl Tools {
    pub(crate) fn new(is_gpu: bool) -> Result<Self, Error> {
        let launcher = Launcher::start().map_err(Error::system("start a process"))?;
        Ok(Self {
            sampled: Arc::new(launcher.pid().into()),
            launcher,
            server_launcher: None,
            rival_server: false,
            server_clock: None,
            server_usage: None,
            gpus: is_gpu.then(GpuMeters::default),
            workers: Arc::default(),
            scratch: temporary_folder()?,
            instructions: HashMap::new(),
        })
    }
}
