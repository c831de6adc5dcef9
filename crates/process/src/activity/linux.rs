//! Reads the states of threads from `/proc`, keeps programs to one core, and stops them.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::fs;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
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

    /// One of the cores of this lane. No two of the `lanes` have a core in common.
    pub fn any(&self, lane: usize, lanes: usize) -> usize {
        let cores = (0..CpuSet::MAX_CPU).filter(|&core| self.0.is_set(core));
        fastrand::choice(Vec::from_iter(cores.skip(lane).step_by(lanes))).unwrap_or_default()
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

/// The processes that one launcher was running at some moment. The first is the one that it started.
#[derive(Debug, Default)]
pub struct Family {
    processes: Vec<u32>,
    /// Their threads that could run then, where that is known. The busiest is first.
    runnable: Vec<u32>,
}

impl Family {
    pub fn under(launcher: u32) -> Self {
        Self::of(&threads_under(launcher))
    }

    fn of(threads: &[(u32, u32)]) -> Self {
        let main_threads = threads.iter().filter(|(process, id)| process == id);
        Self { processes: main_threads.map(|&(id, _)| id).collect(), runnable: Vec::new() }
    }

    /// Tells whether there was any to stop.
    pub(crate) fn stop(&self) -> bool {
        self.send(Signal::STOP);
        !self.processes.is_empty()
    }

    /// Stops only the processes that it knows, which is all that an idle program has.
    pub(crate) fn stop_each(&self) {
        let all = self.processes.iter().filter_map(|&process| Pid::from_raw(process.cast_signed()));
        all.for_each(|process| _ = kill_process(process, Signal::STOP));
    }

    /// A child is born stopped if its group was stopped and continued in the middle of its `fork`.
    pub(crate) fn wake_stragglers(&self) {
        self.send(Signal::CONT);
    }

    /// Threads that wake at the same moment often pile onto one core, and a slice is over before the
    /// kernel spreads them. So each wakes on a core of its own, and is then free to move again.
    pub(crate) fn resume(&self) {
        let cores = if self.runnable.len() > 1 { core_count() } else { usize::MAX };
        let is_crowded = 2 * self.runnable.len() > cores;
        let mut busiest = Vec::from_iter(self.runnable.iter().take(cores).filter(|_| is_crowded));
        busiest.sort_unstable();
        let placed = busiest.into_iter().enumerate().filter_map(|(at, &id)| place(id, at));
        let placed = Vec::from_iter(placed);
        self.send(Signal::CONT);
        placed.iter().for_each(|(thread, own)| _ = sched_setaffinity(Some(*thread), own));
    }

    /// The first one's group also has the processes that have started since.
    fn send(&self, signal: Signal) {
        let mut all =
            self.processes.iter().filter_map(|&process| Pid::from_raw(process.cast_signed()));
        let leader = all.next().filter(|&first| kill_process_group(first, signal).is_err());
        leader.into_iter().chain(all).for_each(|process| _ = kill_process(process, signal));
    }

    /// The bytes that they have in memory.
    pub(crate) fn resident(&self) -> u64 {
        self.processes.iter().filter_map(|&process| Procfs::real().resident(process)).sum()
    }
}

/// Keeps a thread to the core at this place among those that it may use, and gives those.
fn place(id: u32, at: usize) -> Option<(Pid, CpuSet)> {
    let (thread, mut only) = (Pid::from_raw(id.cast_signed())?, CpuSet::new());
    let own = sched_getaffinity(Some(thread)).ok().filter(|own| own.count() > 1)?;
    only.set((0..CpuSet::MAX_CPU).filter(|&core| own.is_set(core)).nth(at)?);
    sched_setaffinity(Some(thread), &only).ok().map(|()| (thread, own))
}

/// Lets the calling thread wake on time on a busy machine, if the user has the right to ask that.
pub(crate) fn raise_priority() {
    // SAFETY: all zeros is a valid `sched_param`, and the call only reads it.
    unsafe {
        let mut lowest: libc::sched_param = std::mem::zeroed();
        lowest.sched_priority = 1;
        libc::sched_setscheduler(0, libc::SCHED_FIFO, &lowest);
    }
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
    pub fn sample(&mut self, launcher: u32) -> Family {
        let (time, found) = (now(), threads_under(launcher));
        let threads = Vec::from_iter(found.iter().filter_map(|&(process, id)| thread(process, id)));
        let mut runnable = Vec::from_iter(threads.iter().filter(|thread| thread.is_runnable));
        runnable.sort_unstable_by_key(|thread| Reverse(thread.used));
        let runnable = runnable.into_iter().map(|thread| thread.id).collect();
        let family = Family { runnable, ..Family::of(&found) };
        if self.trace.samples.len().is_multiple_of(SAMPLES_PER_GPU_CHECK) {
            self.trace.uses_gpu |= family.processes.iter().any(|&process| has_gpu_open(process));
        }
        if !threads.is_empty() {
            self.trace.samples.push(Sample { time, threads });
        }
        family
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
