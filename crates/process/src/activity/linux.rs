//! Reads the states of threads from `/proc`, and keeps programs to one core.

use std::collections::VecDeque;
use std::fs;
use std::time::Duration;

use rustix::process::Pid;
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
use rustix::time::{ClockId, clock_gettime};

use super::{Sample, Thread, Trace};
use crate::Launcher;
use crate::procfs::{Procfs, Stat, TICKS_PER_SECOND};

/// The devices through which a program reaches a GPU.
const GPU_DEVICES: [&str; 3] = ["/dev/nvidia", "/dev/kfd", "/dev/dri/"];

/// A program keeps its GPU open, so one sample in this many looks for that.
const SAMPLES_PER_GPU_CHECK: usize = 16;

/// The monotonic clock, which harnesses read too.
pub fn now() -> Duration {
    clock_gettime(ClockId::Monotonic).try_into().unwrap_or_default()
}

/// How many cores a program may run on, whatever share of their time a container allows it.
pub fn core_count() -> usize {
    sched_getaffinity(None).map_or(1, |cores| cores.count() as usize)
}

/// The cores that iron may use.
pub struct Cores(CpuSet);

impl Cores {
    /// There are none where programs cannot be pinned, or cannot be watched.
    pub fn find() -> Option<Self> {
        let can_watch = ["children", "schedstat"]
            .iter()
            .all(|name| fs::read(format!("/proc/thread-self/{name}")).is_ok());
        sched_getaffinity(None).ok().filter(|_| can_watch).map(Self)
    }

    pub fn any(&self) -> usize {
        let cores: Vec<usize> = (0..CpuSet::MAX_CPU).filter(|&core| self.0.is_set(core)).collect();
        fastrand::choice(cores).unwrap_or_default()
    }

    /// Keeps the programs that a launcher starts to one core, or gives them all the cores back.
    pub fn confine(&self, launcher: &Launcher, core: Option<usize>) {
        self.confine_thread(launcher.pid(), core);
    }

    /// The same for every thread that is running under the launcher with this process id.
    pub(crate) fn confine_running(&self, launcher: u32, core: Option<usize>) {
        threads_under(launcher).into_iter().for_each(|(_, id)| self.confine_thread(id, core));
    }

    fn confine_thread(&self, id: u32, core: Option<usize>) {
        let mut only = CpuSet::new();
        core.into_iter().for_each(|core| only.set(core));
        if let Some(pid) = Pid::from_raw(id as i32) {
            _ = sched_setaffinity(Some(pid), if core.is_some() { &only } else { &self.0 });
        }
    }
}

/// Each thread of a launcher's descendants, after the id of its process. Parents come first.
fn threads_under(launcher: u32) -> Vec<(u32, u32)> {
    let (procfs, mut threads) = (Procfs::real(), Vec::new());
    let mut processes = VecDeque::from(procfs.children(launcher, launcher));
    while let Some(process) = processes.pop_front() {
        for id in procfs.threads(process) {
            threads.push((process, id));
            processes.extend(procfs.children(process, id));
        }
    }
    threads
}

/// The bytes that programs can still be given without swapping.
pub fn free_memory() -> Option<u64> {
    Procfs::real().memory("MemAvailable")
}

/// Watches one run.
#[derive(Default)]
pub struct Sampler {
    trace: Trace,
}

impl Sampler {
    /// Looks at whatever the launcher with this process id is running.
    pub fn sample(&mut self, launcher: u32) {
        let (time, found) = (now(), threads_under(launcher));
        let threads = Vec::from_iter(found.iter().filter_map(|&(process, id)| thread(process, id)));
        if self.trace.samples.len().is_multiple_of(SAMPLES_PER_GPU_CHECK) {
            let mut processes = found.iter().filter(|(process, id)| process == id);
            self.trace.uses_gpu |= processes.any(|&(process, _)| has_gpu_open(process));
        }
        if !threads.is_empty() {
            self.trace.samples.push(Sample { time, threads });
        }
    }

    pub fn finish(self) -> Trace {
        self.trace
    }
}

/// The processor time of whatever one launcher is running, while it runs.
#[derive(Clone, Copy)]
pub struct TreeClock {
    launcher: u32,
}

impl TreeClock {
    pub fn of(launcher: &Launcher) -> Self {
        Self { launcher: launcher.pid() }
    }

    /// Only the difference of two readings means anything. A process that has ended is counted in
    /// the one that waited for it.
    pub fn read(self) -> Option<Duration> {
        let procfs = Procfs::real();
        let ticks_of = |process| {
            let stat = procfs.stat(process)?;
            Some(
                stat.user_time + stat.system_time + stat.reaped_user_time + stat.reaped_system_time,
            )
        };
        let mut processes = procfs.children(self.launcher, self.launcher);
        let mut ticks = ticks_of(self.launcher).filter(|_| !processes.is_empty())?;
        while let Some(process) = processes.pop() {
            ticks += ticks_of(process).unwrap_or(0);
            let threads = procfs.threads(process).into_iter();
            processes.extend(threads.flat_map(|id| procfs.children(process, id)));
        }
        Some(Duration::from_secs(ticks.try_into().ok()?) / TICKS_PER_SECOND)
    }
}

/// None where it has ended.
fn thread(process: u32, id: u32) -> Option<Thread> {
    let (Stat { state, .. }, used) = Procfs::real().thread_stat(process, id)?;
    (!matches!(state, 'Z' | 'X')).then_some(Thread { process, id, is_runnable: state == 'R', used })
}

fn has_gpu_open(process: u32) -> bool {
    let mut files = Procfs::real().open_files(process);
    files.any(|file| GPU_DEVICES.iter().any(|device| file.to_string_lossy().starts_with(device)))
}
