//! The launcher's own life: it waits for a request, runs the program, and replies.

use std::io::{self, PipeReader, PipeWriter};
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::time::Instant;
use std::{fs, panic, ptr};

use libc::{c_int, c_short, pid_t};

use super::meters::Meters;
use super::tree::{self, Tree};
use super::wire::{self, Reply, Request};

/// Ends the current program. The kernel sends this signal itself when the lifeline closes.
pub(super) const CANCEL: c_int = libc::SIGIO;

pub(super) struct Channels {
    pub requests: PipeReader,
    pub replies: PipeWriter,
    pub lifeline: PipeReader,
    /// What every program gets as stdin, stdout and stderr.
    pub standard: [OwnedFd; 3],
}

pub(super) fn serve(channels: Channels) -> ! {
    // Unwinding would run on into the code of the process that this one is a copy of.
    _ = panic::catch_unwind(|| answer(channels));
    // SAFETY: this skips the exit handlers and buffers, which are that process's too.
    unsafe { libc::_exit(0) }
}

fn answer(channels: Channels) -> io::Result<()> {
    let Channels { mut requests, mut replies, lifeline, standard } = channels;
    tree::take_charge([CANCEL, libc::SIGTERM, libc::SIGINT, libc::SIGHUP]);
    // SAFETY: all of these take open descriptors and integers.
    unsafe {
        // The terminal's signals go to iron alone, and a prompt on /dev/tty fails at once.
        libc::setsid();
        for (number, source) in (0..).zip(standard) {
            libc::dup2(source.as_raw_fd(), number);
        }
        libc::fcntl(lifeline.as_raw_fd(), libc::F_SETOWN, libc::getpid());
        libc::fcntl(lifeline.as_raw_fd(), libc::F_SETFL, libc::O_ASYNC);
    }
    close_all_but(&[0, 1, 2, requests.as_raw_fd(), replies.as_raw_fd(), lifeline.as_raw_fd()]);
    let (mut meters, mut buffer) = (Meters::open(), Vec::new());
    loop {
        let request = wire::read_request(&mut requests, &mut buffer)?;
        wire::write_reply(&mut replies, &run(&request, &mut meters))?;
    }
}

/// Copies of iron's descriptors would keep its locks held, its pipes open and the lifeline whole.
fn close_all_but(kept: &[RawFd]) {
    let names =
        fs::read_dir("/dev/fd").into_iter().flatten().flatten().map(|entry| entry.file_name());
    let highest = names.filter_map(|name| name.to_str()?.parse::<RawFd>().ok()).max();
    for number in (0..=highest.unwrap_or(0).max(255)).filter(|number| !kept.contains(number)) {
        // SAFETY: what owns these descriptors lives on only in the parent.
        unsafe { libc::close(number) };
    }
}

fn run(request: &Request<'_>, meters: &mut Meters) -> Reply {
    // SAFETY: the folder is a C string, and the others take open descriptors and integers.
    unsafe {
        if libc::chdir(request.folder.as_ptr()) != 0 {
            return Err(io::Error::last_os_error());
        }
        // The last program may have made the pipes non-blocking.
        libc::fcntl(1, libc::F_SETFL, 0);
        libc::fcntl(2, libc::F_SETFL, 0);
    }
    let before = meters.read();
    let began = Instant::now();
    let mut tree = Tree::start(|| spawn(request))?;
    let status = tree.wait_for_root();
    let wall = began.elapsed();
    let (mut usage, own_reads) = tree.end();
    usage.wall = wall;
    meters.read().fill(&before, own_reads, &mut usage);
    Ok((status, usage))
}

/// Starts the program in a process group of its own, with no signal blocked or ignored.
fn spawn(request: &Request<'_>) -> io::Result<pid_t> {
    let (mut attributes, mut signals, mut pid) = (MaybeUninit::uninit(), MaybeUninit::uninit(), 0);
    let (attributes, signals) = (attributes.as_mut_ptr(), signals.as_mut_ptr());
    let flags =
        libc::POSIX_SPAWN_SETPGROUP | libc::POSIX_SPAWN_SETSIGMASK | libc::POSIX_SPAWN_SETSIGDEF;
    // SAFETY: both structures are initialised before use, and both lists end in a null.
    let error = unsafe {
        libc::posix_spawnattr_init(attributes);
        libc::posix_spawnattr_setflags(attributes, flags as c_short);
        libc::sigemptyset(signals);
        libc::posix_spawnattr_setsigmask(attributes, signals);
        libc::sigaddset(signals, libc::SIGPIPE);
        libc::posix_spawnattr_setsigdefault(attributes, signals);
        let (arguments, variables) = (request.arguments.as_ptr(), request.variables.as_ptr());
        let file = request.file.as_ptr();
        let error =
            libc::posix_spawn(&mut pid, file, ptr::null(), attributes, arguments, variables);
        libc::posix_spawnattr_destroy(attributes);
        error
    };
    if error == 0 { Ok(pid) } else { Err(io::Error::from_raw_os_error(error)) }
}
