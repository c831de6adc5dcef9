//! The long-lived workers of one session, for a harness that has them.

use std::ffi::OsString;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use iron_process::activity::free_memory;
use iron_process::{Launch, ProcessOutcome, Worker};

/// Sizing, probing and each clock need a worker of their own, and a layout may have twins.
const MOST_WORKERS: usize = 6;

/// A worker makes one pair's run of each case and is then replaced. So the pairs of a case are as
/// independent as if each run were a process, and start-up is paid once a round.
#[derive(Default)]
pub(crate) struct Workers {
    /// The one that was used last is at the end.
    alive: Vec<Entry>,
    /// The memory that was free before the first was started.
    room: Option<u64>,
    /// How many cases share a start.
    pub cases: usize,
}

struct Entry {
    worker: Worker,
    /// The program's file, and the variables of its runs.
    key: (String, Vec<(&'static str, OsString)>),
    /// The cases that it has run for a pair.
    paired: Vec<String>,
    start_up: Duration,
}

impl Workers {
    /// Finds or starts the worker for the next run. `paired` has the cases whose figures will count.
    /// The error is the outcome of a program that ended before it was ready.
    pub(crate) fn prepare(
        &mut self,
        launch: &Launch<'_>,
        paired: &[&str],
        stop: &dyn Fn() -> bool,
    ) -> Result<(), Box<ProcessOutcome>> {
        let key = (launch.words[0].clone(), launch.extra_env.clone());
        let has_paired =
            |entry: &Entry| paired.iter().any(|case| entry.paired.iter().any(|own| own == case));
        self.alive
            .retain(|entry| entry.worker.is_alive() && !(entry.key == key && has_paired(entry)));
        let mut entry = match self.alive.iter().position(|entry| entry.key == key) {
            Some(at) => self.alive.remove(at),
            None => {
                self.room = self.room.or_else(free_memory);
                self.alive.drain(..(self.alive.len() + 1).saturating_sub(MOST_WORKERS));
                let began = Instant::now();
                let worker = Worker::start(launch, stop)?;
                Entry { worker, key, paired: Vec::new(), start_up: began.elapsed() }
            }
        };
        entry.paired.extend(paired.iter().map(|&case| case.to_owned()));
        self.alive.push(entry);
        Ok(())
    }

    /// Makes the run that was prepared. Its wall time includes its share of the worker's start-up.
    /// `sampled` is told whose threads are the run's.
    pub(crate) fn run(
        &mut self,
        launch: &Launch<'_>,
        core: Option<usize>,
        sampled: &AtomicU32,
        stop: &dyn Fn() -> bool,
    ) -> ProcessOutcome {
        let Entry { worker, start_up, .. } = self.alive.last_mut().expect("the run was prepared");
        let usual = sampled.swap(worker.launcher(), Ordering::Relaxed);
        let mut outcome = worker.run(launch, core, stop);
        sampled.store(usual, Ordering::Relaxed);
        outcome.usage.wall += *start_up / self.cases.max(1) as u32;
        // Programs that load a large model are not kept, so that the next one has room for its own.
        if self.room.zip(free_memory()).is_some_and(|(room, free)| free < room / 3 * 2) {
            self.dismiss();
        }
        outcome
    }

    pub(crate) fn dismiss(&mut self) {
        self.alive.clear();
    }
}
