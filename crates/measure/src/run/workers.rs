//! The workers of a suite that are waiting for another run.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, OnceLock};

use iron_process::activity::free_memory;
use iron_process::{Launch, ProcessOutcome, Worker};
use iron_schedule::Cluster;

/// Each worker takes some of the files that a process may have open, which are often only 1024.
pub(crate) const MOST_WORKERS: usize = 64;

/// The one that was used longest ago gives way first, so that those which live at once fit in memory.
#[derive(Default)]
pub(crate) struct Workers {
    idle: Mutex<Vec<Hired>>,
    allowance: OnceLock<u64>,
}

/// A worker, and the runs that it can make.
pub(crate) struct Hired {
    pub worker: Worker,
    key: Key,
    bytes: u64,
}

#[derive(PartialEq)]
struct Key {
    program: String,
    folder: PathBuf,
    /// The label of its workload.
    workload: String,
    cluster: Cluster,
    /// Those of a run's variables that are not iron's own, and so cannot change.
    variables: Vec<(&'static str, OsString)>,
}

impl Workers {
    /// The bytes that all workers together may take, which is half of what was free before the first.
    pub(crate) fn allowance(&self) -> u64 {
        *self.allowance.get_or_init(|| free_memory().map_or(u64::MAX, |free| free / 2))
    }

    /// Finds or starts the worker for a run. The error is the outcome of a program that ended before
    /// it was ready.
    pub(crate) fn hire(
        &self,
        launch: &Launch<'_>,
        (workload, cluster): (&str, Cluster),
        stop: &dyn Fn() -> bool,
    ) -> Result<Hired, Box<ProcessOutcome>> {
        let fixed = launch.extra_env.iter().filter(|(name, _)| !name.starts_with("IRON_"));
        let key = Key {
            program: launch.words[0].clone(),
            folder: launch.folder.into(),
            workload: workload.into(),
            cluster,
            variables: fixed.cloned().collect(),
        };
        let is_fit = |hired: &mut Hired| hired.key == key && hired.worker.is_alive();
        let found = self.idle().extract_if(.., is_fit).next();
        if let Some(mut hired) = found {
            hired.worker.resume();
            return Ok(hired);
        }
        self.make_room(workload);
        Ok(Hired { worker: Worker::start(launch, stop)?, key, bytes: 0 })
    }

    /// Keeps a worker for later runs, and gives the bytes that it has in memory.
    pub(crate) fn keep(&self, mut hired: Hired) -> u64 {
        hired.worker.pause();
        let bytes = hired.worker.resident();
        self.idle().push(Hired { bytes, ..hired });
        self.evict(0);
        bytes
    }

    /// Ends every idle worker, and tells whether there was any.
    pub(crate) fn dismiss(&self) -> bool {
        let all = std::mem::take(&mut *self.idle());
        let was_any = !all.is_empty();
        end(all);
        was_any
    }

    /// Both sides may be starting a worker of this workload.
    fn make_room(&self, workload: &str) {
        let own = |hired: &Hired| (hired.key.workload == workload).then_some(hired.bytes);
        let largest = self.idle().iter().filter_map(own).max();
        self.evict(2 * largest.unwrap_or(0));
    }

    fn evict(&self, wanted: u64) {
        let (allowance, mut idle) = (self.allowance(), self.idle());
        let mut bytes = wanted + idle.iter().map(|hired| hired.bytes).sum::<u64>();
        let mut count = 0;
        while count < idle.len() && (bytes > allowance || idle.len() - count > MOST_WORKERS) {
            bytes -= idle[count].bytes;
            count += 1;
        }
        let evicted = Vec::from_iter(idle.drain(..count));
        drop(idle);
        end(evicted);
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Hired>> {
        self.idle.lock().expect("no thread panics with the lock")
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.dismiss();
    }
}

/// Has them all tidy up at once, and waits for the last.
fn end(mut all: Vec<Hired>) {
    all.iter_mut().for_each(|hired| hired.worker.dismiss());
}
