//! In the launcher: totals that the kernel keeps for a process and the children that it reaped.

use std::fs::File;
use std::os::unix::fs::FileExt;

use crate::Usage;
use crate::procfs::parse_io;

pub(super) struct Meters {
    io: Option<File>,
    instructions: Option<counter::Counter>,
}

#[derive(Default)]
pub(super) struct Reading {
    io: [Option<u64>; 4],
    /// Reading the totals adds this much to them.
    own_bytes: u64,
    /// The count, and for how long the processor had no counter to spare for it.
    instructions: Option<(u64, u64)>,
}

impl Meters {
    pub(super) fn open() -> Self {
        Self { io: File::open("/proc/self/io").ok(), instructions: counter::open() }
    }

    pub(super) fn read(&mut self) -> Reading {
        let mut bytes = [0; 512];
        let length =
            self.io.as_ref().and_then(|file| file.read_at(&mut bytes, 0).ok()).unwrap_or(0);
        let io = parse_io(str::from_utf8(&bytes[..length]).unwrap_or(""));
        let instructions = self.instructions.as_mut().and_then(counter::read);
        let own_bytes = length as u64 + instructions.map_or(0, |_| counter::BYTES_READ);
        Reading { io, own_bytes, instructions }
    }
}

impl Reading {
    /// Puts what was added since `before` into the usage, less the launcher's own reads.
    pub(super) fn fill(&self, before: &Self, own_reads: u64, usage: &mut Usage) {
        usage.io = std::array::from_fn(|at| self.io[at]?.checked_sub(before.io[at]?));
        usage.io[0] = usage.io[0].map(|read| read.saturating_sub(before.own_bytes + own_reads));
        let both = self.instructions.zip(before.instructions);
        // A counter that was shared, or that only some cores have, has missed part of the run.
        let whole = both.filter(|(after, before)| after.1 == before.1 && after.0 > before.0);
        usage.instructions = whole.map(|(after, before)| after.0 - before.0);
    }
}

#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod counter {
    pub(super) use perf_event::Counter;
    use perf_event::events::Hardware;

    /// The count and its two times.
    pub(super) const BYTES_READ: u64 = 24;

    /// It counts in user space only, and only once a child starts a program.
    pub(super) fn open() -> Option<Counter> {
        let mut builder = perf_event::Builder::new(Hardware::INSTRUCTIONS);
        builder.inherit(true).enable_on_exec(true).build().ok()
    }

    pub(super) fn read(counter: &mut Counter) -> Option<(u64, u64)> {
        let reading = counter.read_count_and_time().ok()?;
        Some((reading.count, reading.time_enabled.saturating_sub(reading.time_running)))
    }
}

#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
mod counter {
    pub(super) enum Counter {}

    pub(super) const BYTES_READ: u64 = 0;

    pub(super) fn open() -> Option<Counter> {
        None
    }

    pub(super) fn read(counter: &mut Counter) -> Option<(u64, u64)> {
        match *counter {}
    }
}
