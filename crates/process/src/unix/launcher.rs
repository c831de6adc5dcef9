//! The launcher's own life: it waits for a request, runs the program, and replies.

use std::ffi::CStr;
use std::fs;
use std::io::{self, PipeReader, PipeWriter, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::time::Instant;

use nix::spawn::{PosixSpawnAttr, PosixSpawnFileActions, PosixSpawnFlags, posix_spawn};
use nix::sys::signal::{SigSet, Signal};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{OFlags, fcntl_setfl};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::stdio::{stderr, stdout};

use super::meters::Meters;
use super::tree::{self, ProcessTree};
use super::wire::{self, Message, Reply, Request};

/// What lists of processes call it.
pub(super) const NAME: &CStr = c"iron-launcher";

/// Ends the current program. The kernel sends this signal itself when the lifeline closes.
pub(super) const CANCEL: Signal = Signal::SIGIO;

/// The launcher's ends of its pipes to iron.
pub(super) struct Channels {
    pub requests: PipeReader,
    pub replies: PipeWriter,
    pub lifeline: PipeReader,
}

impl Channels {
    pub(super) fn descriptors(&self) -> [RawFd; 3] {
        [self.requests.as_raw_fd(), self.replies.as_raw_fd(), self.lifeline.as_raw_fd()]
    }
}

/// Answers requests until iron is gone.
pub(super) fn serve(channels: Channels) -> io::Result<()> {
    close_all_but(&channels.descriptors());
    let Channels { mut requests, mut replies, lifeline } = channels;
    fcntl_setfd(&requests, FdFlags::CLOEXEC)?;
    fcntl_setfd(&replies, FdFlags::CLOEXEC)?;
    fcntl_setfd(&lifeline, FdFlags::CLOEXEC)?;
    tree::take_charge([CANCEL, Signal::SIGTERM, Signal::SIGINT, Signal::SIGHUP])?;
    // SAFETY: it takes an open descriptor and integers.
    unsafe { libc::fcntl(lifeline.as_raw_fd(), libc::F_SETOWN, std::process::id()) };
    fcntl_setfl(&lifeline, OFlags::ASYNC)?;
    let (spawner, mut meters, mut buffer) = (Spawner::new()?, Meters::open(), Vec::new());
    #[cfg(target_os = "linux")]
    {
        _ = rustix::thread::set_name(NAME);
        super::footprint::shrink();
    }
    replies.write_all(&wire::READY)?;
    loop {
        let message = wire::read_message(&mut requests, &mut buffer)?;
        // In this order, iron's death is either seen here or cancels the program.
        tree::forget_signals();
        if is_closed(&lifeline) {
            return Ok(());
        }
        let reply = match message {
            Message::Run(request) => run(&request, &spawner, &mut meters),
            Message::Filter(filter) => install(filter).map(|()| Default::default()),
        };
        wire::write_reply(&mut replies, &reply)?;
    }
}

/// Puts this process and all its later descendants under a seccomp filter.
#[cfg(target_os = "linux")]
fn install(filter: &[u8]) -> io::Result<()> {
    let program = libc::sock_fprog {
        len: (filter.len() / size_of::<libc::sock_filter>()) as u16,
        filter: filter.as_ptr().cast_mut().cast(),
    };
    rustix::thread::set_no_new_privs(true)?;
    // SAFETY: the kernel only copies the filter, which holds as many instructions as `len` says.
    match unsafe { libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &program) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

#[cfg(not(target_os = "linux"))]
fn install(_: &[u8]) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Descriptors that iron left inheritable would keep its locks held and its pipes open.
fn close_all_but(kept: &[RawFd]) {
    let entries = fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let open: Vec<RawFd> = entries.filter_map(|e| e.file_name().to_str()?.parse().ok()).collect();
    for number in open.into_iter().filter(|number| *number > 2 && !kept.contains(number)) {
        // The listing's own descriptor is among them, and is closed already.
        _ = nix::unistd::close(number);
    }
}

fn is_closed(lifeline: &PipeReader) -> bool {
    let mut watched = [PollFd::new(lifeline, PollFlags::IN)];
    poll(&mut watched, Some(&Timespec::default())).is_ok_and(|ready| ready > 0)
}

fn run(request: &Request<'_>, spawner: &Spawner, meters: &mut Meters) -> Reply {
    rustix::process::chdir(request.folder)?;
    // The last program may have made the pipes non-blocking.
    fcntl_setfl(stdout(), OFlags::empty())?;
    fcntl_setfl(stderr(), OFlags::empty())?;
    let before = meters.read();
    let began = Instant::now();
    let mut tree = ProcessTree::of(spawner.spawn(request)?);
    let status = tree.wait_for_root();
    let wall = began.elapsed();
    let (mut usage, own_reads) = tree.end();
    usage.wall = wall;
    meters.read().fill(&before, own_reads, &mut usage);
    Ok((status, usage))
}

/// Starts each program in a process group of its own, with no signal blocked and SIGPIPE fatal.
struct Spawner {
    actions: PosixSpawnFileActions,
    attributes: PosixSpawnAttr,
}

impl Spawner {
    fn new() -> nix::Result<Self> {
        let mut attributes = PosixSpawnAttr::init()?;
        attributes.set_flags(
            PosixSpawnFlags::POSIX_SPAWN_SETPGROUP
                | PosixSpawnFlags::POSIX_SPAWN_SETSIGMASK
                | PosixSpawnFlags::POSIX_SPAWN_SETSIGDEF,
        )?;
        attributes.set_sigmask(&SigSet::empty())?;
        attributes.set_sigdefault(&Signal::SIGPIPE.into())?;
        Ok(Self { actions: PosixSpawnFileActions::init()?, attributes })
    }

    fn spawn(&self, request: &Request<'_>) -> nix::Result<i32> {
        let Request { file, arguments, variables, .. } = request;
        Ok(posix_spawn(*file, &self.actions, &self.attributes, arguments, variables)?.as_raw())
    }
}
