//! In the launcher: one program and all its descendants, until the last is gone.

use std::ffi::c_int;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI32};
use std::time::{Duration, Instant};
use std::{io, mem, process, thread};

use nix::errno::Errno;
use nix::sys::signal::{SigHandler, SigSet, Signal, kill, killpg, signal};
use nix::unistd::{Pid, alarm};

use crate::Usage;
use crate::procfs::{Procfs, parse_io, read_text};

/// A cancelled program has this many seconds to stop its containers or free its GPU.
const GRACE_SECONDS: u32 = 2;

/// What has not died by now belongs to another user, or is stuck in the kernel.
const PATIENCE: Duration = Duration::from_secs(10);

/// The process group of the current program, or zero.
static GROUP: AtomicI32 = AtomicI32::new(0);
static IN_GRACE: AtomicBool = AtomicBool::new(false);
static IS_CANCELLED: AtomicBool = AtomicBool::new(false);
static IS_WANTED_GONE: AtomicBool = AtomicBool::new(false);

/// Makes this process the parent of its descendants' orphans, and `signals` end the program.
pub(super) fn take_charge(signals: [Signal; 4]) -> io::Result<()> {
    // An emulator may refuse this, and programs can still be measured there.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
    // SAFETY: the handler touches only atomics, and calls only functions that are safe in one.
    unsafe {
        signal(Signal::SIGCHLD, SigHandler::SigDfl)?;
        for caught in signals.into_iter().chain([Signal::SIGALRM]) {
            signal(caught, SigHandler::Handler(on_signal))?;
        }
    }
    Ok(SigSet::empty().thread_set_mask()?)
}

/// Forgets the signals that were meant for the last program. Any that follows ends the next.
pub(super) fn forget_signals() {
    for flag in [&IS_WANTED_GONE, &IS_CANCELLED, &IN_GRACE] {
        flag.store(false, SeqCst);
    }
}

extern "C" fn on_signal(signal: c_int) {
    // The interrupted code may be about to read `errno`.
    let errno = Errno::last_raw();
    if signal == Signal::SIGALRM as c_int {
        IN_GRACE.store(false, SeqCst);
        send(GROUP.load(SeqCst), Signal::SIGKILL);
    } else {
        cancel();
    }
    Errno::set_raw(errno);
}

fn cancel() {
    let group = GROUP.load(SeqCst);
    if group == 0 {
        IS_WANTED_GONE.store(true, SeqCst);
    } else if !IS_CANCELLED.swap(true, SeqCst) {
        IN_GRACE.store(true, SeqCst);
        send(group, Signal::SIGTERM);
        send(group, Signal::SIGCONT);
        alarm::set(GRACE_SECONDS);
    }
}

/// Signals a process and the group that it leads, or led before it moved to another.
fn send(pid: i32, signal: Signal) {
    if pid > 0 && (killpg(Pid::from_raw(pid), signal).is_err() || signal == Signal::SIGKILL) {
        _ = kill(Pid::from_raw(pid), signal);
    }
}

pub(super) struct ProcessTree {
    root: i32,
    usage: Usage,
}

impl ProcessTree {
    /// Takes on a program that has just started. A signal that came meanwhile still ends it.
    pub(super) fn of(root: i32) -> Self {
        GROUP.store(root, SeqCst);
        if IS_WANTED_GONE.load(SeqCst) {
            cancel();
        }
        Self { root, usage: Usage::default() }
    }

    /// The program's wait status.
    pub(super) fn wait_for_root(&mut self) -> c_int {
        loop {
            match self.reap(0) {
                Some((pid, status)) if pid == self.root => return status,
                Some(_) => {}
                None => return Signal::SIGKILL as c_int,
            }
        }
    }

    /// Ends what is left. Gives what the tree used, and the bytes that finding it took to read.
    pub(super) fn end(mut self) -> (Usage, u64) {
        GROUP.store(0, SeqCst);
        let (mut searched, began) = (0, Instant::now());
        while let Some((pid, _)) = self.reap(libc::WNOHANG).filter(|_| began.elapsed() < PATIENCE) {
            if pid == 0 {
                self.usage.left_descendants = true;
                if !IN_GRACE.load(SeqCst) {
                    let [before, _] = own_reads();
                    children().for_each(|child| send(child, Signal::SIGKILL));
                    searched += own_reads()[1].saturating_sub(before);
                }
                thread::sleep(Duration::from_millis(1));
            }
        }
        // Elsewhere orphans go to init, and only their group still marks them.
        if cfg!(not(target_os = "linux")) {
            self.usage.left_descendants = killpg(Pid::from_raw(self.root), Signal::SIGKILL).is_ok();
        }
        if IS_CANCELLED.load(SeqCst) {
            alarm::cancel();
        }
        (self.usage, searched)
    }

    /// Waits for any child and adds what it used. The pid is zero if none has ended yet, and there
    /// is none if no child is left.
    fn reap(&mut self, options: c_int) -> Option<(i32, c_int)> {
        // SAFETY: all zeros is a valid `rusage`.
        let (mut status, mut used) = (0, unsafe { mem::zeroed::<libc::rusage>() });
        // SAFETY: both pointers are to live values.
        let pid = unsafe { libc::wait4(-1, &mut status, options, &mut used) };
        if pid < 0 {
            let is_interrupted = io::Error::last_os_error().kind() == io::ErrorKind::Interrupted;
            return if is_interrupted { self.reap(options) } else { None };
        }
        let time =
            |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
        let usage = &mut self.usage;
        *usage.cpu.get_or_insert_default() += time(used.ru_utime) + time(used.ru_stime);
        let rss_unit = if cfg!(target_vendor = "apple") { 1 } else { 1024 };
        usage.max_rss = usage.max_rss.max(Some(used.ru_maxrss as u64 * rss_unit));
        *usage.page_faults.get_or_insert(0) += (used.ru_minflt + used.ru_majflt) as u64;
        *usage.major_page_faults.get_or_insert(0) += used.ru_majflt as u64;
        *usage.context_switches.get_or_insert(0) += (used.ru_nvcsw + used.ru_nivcsw) as u64;
        Some((pid, status))
    }
}

/// This process's children, among them the orphans that it adopted. Not every kernel lists them, so
/// all processes are searched.
fn children() -> impl Iterator<Item = i32> {
    let procfs = Procfs::real();
    let is_child = move |&pid: &u32| procfs.stat(pid).is_some_and(|s| s.parent == process::id());
    procfs.processes().into_iter().filter(is_child).map(u32::cast_signed)
}

/// The bytes that this thread alone has read, before this call and after it.
fn own_reads() -> [u64; 2] {
    let text = read_text("/proc/thread-self/io".as_ref()).unwrap_or_default();
    let read = parse_io(&text)[0].unwrap_or(0);
    [read, read + text.len() as u64]
}
