//! Starts programs through a small process of iron's own, the launcher.
//!
//! The kernel charges a new program with the peak memory of the process that started it, so that
//! process must be tiny. The launcher also adopts the program's orphans, and ends them all even if
//! iron is killed.

mod entry;
#[cfg(target_os = "linux")]
mod footprint;
mod launcher;
mod meters;
#[cfg(test)]
mod tests;
mod tree;
mod wire;

use std::ffi::OsStr;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus, Stdio};
use std::time::Instant;

use nix::sys::signal::kill;
use nix::unistd::Pid;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{OFlags, fcntl_setfl};

use crate::launch::STOP_CHECK;
use crate::{Ending, Launch, ProcessOutcome, Stream};

#[derive(Debug)]
pub struct Launcher {
    process: Child,
    requests: PipeWriter,
    replies: PipeReader,
    /// Every program's stdout and stderr.
    outputs: [PipeReader; 2],
    /// The launcher is signalled when this closes.
    _lifeline: PipeWriter,
    chunk: Box<[u8]>,
}

impl Launcher {
    /// Any thread may call this at any time. The launcher shares no memory with this process.
    pub fn start() -> io::Result<Self> {
        Self::with_input(Stdio::null())
    }

    /// Its programs read their standard input from here.
    pub(crate) fn with_input(input: Stdio) -> io::Result<Self> {
        let (their_requests, requests) = io::pipe()?;
        let (replies, their_replies) = io::pipe()?;
        let (their_lifeline, lifeline) = io::pipe()?;
        let ((stdout, their_stdout), (stderr, their_stderr)) = (io::pipe()?, io::pipe()?);
        for output in [&stdout, &stderr] {
            fcntl_setfl(output, OFlags::NONBLOCK)?;
            // A program that prints much then seldom has to wait for iron.
            #[cfg(target_os = "linux")]
            let _ = rustix::pipe::fcntl_setpipe_size(output, 1 << 20);
        }
        let theirs = launcher::Channels {
            requests: their_requests,
            replies: their_replies,
            lifeline: their_lifeline,
        };
        let mut launcher = Self {
            process: entry::spawn(theirs, input, their_stdout, their_stderr)?,
            requests,
            replies,
            outputs: [stdout, stderr],
            _lifeline: lifeline,
            chunk: vec![0; 1 << 16].into(),
        };
        launcher.wait_until_ready()?;
        Ok(launcher)
    }

    /// The launcher's process. Each program is its direct child, and inherits its CPU affinity.
    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    /// Puts the launcher and all its later programs under a seccomp filter, given as the bytes of
    /// its instructions. From then on no program can gain rights, as `sudo` would.
    #[cfg(target_os = "linux")]
    pub fn filter_calls(&mut self, filter: &[u8]) -> io::Result<()> {
        self.requests.write_all(&wire::encode_filter(filter))?;
        wire::read_reply(&mut self.replies)?.map(drop)
    }

    /// What the loader or a library prints meanwhile must not pass for the first program's output.
    fn wait_until_ready(&mut self) -> io::Result<()> {
        let mut printed = Stream::new(false);
        loop {
            let [has_reply, ..] = self.poll();
            (0..2).for_each(|at| self.drain(at, &mut printed));
            if has_reply {
                return self.replies.read_exact(&mut [0; wire::READY.len()]).map_err(|_| {
                    let cause = "this program could not be started again as iron's launcher";
                    io::Error::other(format!("{cause}\n{}", printed.tail()).trim_end())
                });
            }
        }
    }

    /// Runs a program to its end, or until `stop` says so.
    pub fn run(&mut self, launch: &Launch<'_>, stop: &dyn Fn() -> bool) -> ProcessOutcome {
        self.run_into(launch, launch.keeps.map(Stream::new), stop)
            .unwrap_or_else(|cause| ProcessOutcome::not_started(launch, &cause))
    }

    pub(crate) fn run_into(
        &mut self,
        launch: &Launch<'_, impl AsRef<OsStr>>,
        mut streams: [Stream; 2],
        stop: &dyn Fn() -> bool,
    ) -> io::Result<ProcessOutcome> {
        let request = wire::encode_request(launch)?;
        let lost =
            |_| io::Error::other("something ended the process that iron starts programs with");
        self.requests.write_all(&request).map_err(lost)?;
        let began = Instant::now();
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
            reason =
                reason.or_else(|| Ending::of_waiting(launch.timeout, began, stop(), is_flooded));
            if reason.is_some() {
                _ = kill(Pid::from_raw(self.pid().cast_signed()), launcher::CANCEL);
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
        Ok(ProcessOutcome { ending, usage, stdout, stderr })
    }

    /// Waits a moment for the reply, stdout and stderr, and says which can be read.
    fn poll(&self) -> [bool; 3] {
        let mut watched = [&self.replies, &self.outputs[0], &self.outputs[1]]
            .map(|pipe| PollFd::new(pipe, PollFlags::IN));
        _ = poll(&mut watched, STOP_CHECK.try_into().ok().as_ref());
        watched.map(|entry| !entry.revents().is_empty())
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
        // The launcher is idle, so it has nothing to end.
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
