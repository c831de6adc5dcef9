//! Starts programs through a small process of iron's own, the launcher.
//!
//! The kernel charges a new program with the peak memory of the process that started it, so that
//! process must be tiny. The launcher also adopts the program's orphans, and ends them all even if
//! iron is killed.

mod launcher;
mod meters;
mod tree;
mod wire;

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Instant;

use super::{Ending, Launch, Outcome, STOP_CHECK, Stream};

#[derive(Debug)]
pub(crate) struct Launcher {
    pid: libc::pid_t,
    requests: PipeWriter,
    replies: PipeReader,
    /// Every program's stdout and stderr.
    outputs: [PipeReader; 2],
    /// The launcher is signalled when this closes.
    _lifeline: PipeWriter,
    chunk: Box<[u8]>,
}

impl Launcher {
    /// The less memory this process has used so far, the smaller the launcher is.
    pub(crate) fn start() -> io::Result<Self> {
        let (their_requests, requests) = io::pipe()?;
        let (replies, their_replies) = io::pipe()?;
        let (their_lifeline, lifeline) = io::pipe()?;
        let ((stdout, their_stdout), (stderr, their_stderr)) = (io::pipe()?, io::pipe()?);
        let empty = std::fs::File::open("/dev/null")?;
        let theirs = launcher::Channels {
            requests: their_requests,
            replies: their_replies,
            lifeline: their_lifeline,
            standard: [OwnedFd::from(empty), their_stdout.into(), their_stderr.into()],
        };
        for output in [&stdout, &stderr] {
            // SAFETY: the descriptor is open, and these commands take an integer.
            unsafe {
                libc::fcntl(output.as_raw_fd(), libc::F_SETFL, libc::O_NONBLOCK);
                // A program that prints much then seldom has to wait for iron.
                #[cfg(target_os = "linux")]
                libc::fcntl(output.as_raw_fd(), libc::F_SETPIPE_SZ, 1 << 20);
            }
        }
        // SAFETY: the child never returns, and takes no lock that another thread could have held
        // but the allocator's, which the C library makes safe across a fork.
        match unsafe { libc::fork() } {
            -1 => Err(io::Error::last_os_error()),
            0 => launcher::serve(theirs),
            pid => Ok(Self {
                pid,
                requests,
                replies,
                outputs: [stdout, stderr],
                _lifeline: lifeline,
                chunk: vec![0; 1 << 16].into(),
            }),
        }
    }

    /// Runs a program to its end, or until `stop` says so.
    pub(crate) fn run(&mut self, launch: &Launch<'_>, stop: &dyn Fn() -> bool) -> Outcome {
        self.try_run(launch, stop).unwrap_or_else(|cause| Outcome::not_started(launch, &cause))
    }

    fn try_run(&mut self, launch: &Launch<'_>, stop: &dyn Fn() -> bool) -> io::Result<Outcome> {
        let request = wire::encode_request(launch)?;
        let lost =
            |_| io::Error::other("something ended the process that iron starts programs with");
        self.requests.write_all(&request).map_err(lost)?;
        let began = Instant::now();
        let mut streams = launch.keeps.map(Stream::new);
        let mut reason = None;
        loop {
            let [has_reply, ready @ ..] = self.poll();
            for at in (0..2).filter(|&at| ready[at] || has_reply) {
                self.drain(at, &mut streams[at]);
            }
            let is_flooded = streams.iter().any(Stream::is_flooded);
            if has_reply {
                reason = reason.or(is_flooded.then_some(Ending::Flooded));
                break;
            }
            reason = reason.or_else(|| Ending::of_waiting(launch, began, stop(), is_flooded));
            if reason.is_some() {
                // SAFETY: the launcher is this process's child, and has not been waited for.
                unsafe { libc::kill(self.pid, launcher::CANCEL) };
            }
        }
        let reply = wire::read_reply(&mut self.replies).map_err(lost)?;
        let (status, usage) = reply?;
        let status = ExitStatus::from_raw(status);
        let ending = reason.unwrap_or(match status.signal() {
            Some(signal) => Ending::Signal(signal),
            None => Ending::Exit(status.code().unwrap_or(-1)),
        });
        let [stdout, stderr] = streams;
        Ok(Outcome { ending, usage, stdout, stderr })
    }

    /// Waits a moment for the reply, stdout and stderr, and says which can be read.
    fn poll(&self) -> [bool; 3] {
        let mut watched = [&self.replies, &self.outputs[0], &self.outputs[1]]
            .map(|pipe| libc::pollfd { fd: pipe.as_raw_fd(), events: libc::POLLIN, revents: 0 });
        // SAFETY: the array holds three entries.
        unsafe { libc::poll(watched.as_mut_ptr(), 3, STOP_CHECK.as_millis() as libc::c_int) };
        watched.map(|entry| entry.revents != 0)
    }

    /// Reads a whole pipe's worth at most, so that a flood cannot keep iron from its clock.
    fn drain(&mut self, at: usize, stream: &mut Stream) {
        for _ in 0..=(1 << 20) / self.chunk.len() {
            let length = self.outputs[at].read(&mut self.chunk).unwrap_or(0);
            stream.push(&self.chunk[..length]);
            if length < self.chunk.len() {
                break;
            }
        }
    }
}

impl Drop for Launcher {
    fn drop(&mut self) {
        // SAFETY: the launcher is this process's child. It is idle, so it has nothing to end.
        unsafe {
            libc::kill(self.pid, libc::SIGKILL);
            libc::waitpid(self.pid, std::ptr::null_mut(), 0);
        }
    }
}
