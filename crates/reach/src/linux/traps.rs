//! Breakpoints that fire once, at the code that differs.
//!
//! Nothing is remembered of a process. A trap is recognised by the file and the offset that its
//! address maps, which stays right across threads, forks and unloaded libraries.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use iron_program_diff::{Cause, Difference, Trap};

use super::thread::Thread;
use crate::contents::Contents;
use crate::reason::Reason;
use crate::trees::Trees;

/// `int3`, or `brk #0`.
const BREAKPOINT: &[u8] = if cfg!(target_arch = "x86_64") { &[0xCC] } else { &[0, 0, 0x20, 0xD4] };

/// How far the instruction pointer is past a breakpoint that has fired.
const OVERSHOOT: u64 = if cfg!(target_arch = "x86_64") { 1 } else { 0 };

/// Traps within this many bytes are written at once.
const STRETCH: u64 = 4096;

/// A part of a file that a process can execute.
pub(super) struct Mapping {
    start: u64,
    end: u64,
    offset: u64,
    is_private: bool,
    pub file: PathBuf,
}

impl Mapping {
    pub(super) fn all_of(thread: Thread) -> io::Result<Vec<Self>> {
        let maps = fs::read(thread.entry("maps"))?;
        Ok(maps.split(|&byte| byte == b'\n').filter_map(Self::parse).collect())
    }

    /// Reads a line such as `55d0-55e0 r-xp 00001000 fe:00 123   /bin/sh`.
    fn parse(line: &[u8]) -> Option<Self> {
        let (fields, file) = line.split_at(memchr::memchr(b'/', line)?);
        let mut fields = str::from_utf8(fields).ok()?.split([' ']);
        let ((start, end), rights) = (fields.next()?.split_once('-')?, fields.next()?);
        let number = |text| u64::from_str_radix(text, 16).ok();
        rights.contains('x').then_some(Self {
            start: number(start)?,
            end: number(end)?,
            offset: number(fields.next()?)?,
            is_private: rights.contains('p'),
            file: OsStr::from_bytes(file).into(),
        })
    }

    fn address_of(&self, trap: &Trap) -> Option<u64> {
        let address = self.start.checked_add(trap.file_offset.checked_sub(self.offset)?)?;
        (address < self.end).then_some(address)
    }
}

/// Gives `act` the traps of a file. There are none unless it is a program whose code differs.
fn with_traps<T>(trees: &Trees, file: &Path, act: impl FnOnce(&[Trap]) -> T) -> T {
    match trees.contents(file).as_ref().map(|(side, contents)| (*side, &**contents)) {
        Some((side, Contents::Programs(Difference::Code(sides)))) => act(&sides[side].traps),
        _ => act(&[]),
    }
}

pub(super) fn has_traps(trees: &Trees, file: &Path) -> bool {
    with_traps(trees, file, |traps| !traps.is_empty())
}

/// Sets the traps of a file, wherever the thread has mapped it.
pub(super) fn set(thread: Thread, trees: &Trees, file: &Path) -> io::Result<()> {
    let mut mappings = Mapping::all_of(thread)?;
    mappings.retain(|mapping| mapping.file == file);
    // A write to a shared mapping would change the file itself.
    if mappings.is_empty() || mappings.iter().any(|mapping| !mapping.is_private) {
        return Err(io::Error::other("its code is not mapped in the usual way"));
    }
    let mut addresses: Vec<u64> = with_traps(trees, file, |traps| {
        mappings.iter().flat_map(|m| traps.iter().filter_map(|trap| m.address_of(trap))).collect()
    });
    addresses.sort_unstable();
    let memory = thread.memory()?;
    for stretch in addresses.chunk_by(|one, next| one / STRETCH == next / STRETCH) {
        let first = stretch[0];
        let mut code = vec![0; (stretch[stretch.len() - 1] - first) as usize + BREAKPOINT.len()];
        memory.read_exact_at(&mut code, first)?;
        for address in stretch {
            code[(address - first) as usize..][..BREAKPOINT.len()].copy_from_slice(BREAKPOINT);
        }
        memory.write_all_at(&code, first)?;
    }
    Ok(())
}

/// Takes away the trap at which a thread has stopped, and readies it to run the real instruction.
/// There is no reason if the signal was the program's own.
pub(super) fn spring(thread: Thread, trees: &Trees) -> io::Result<Option<Reason>> {
    let address = thread.registers()?.instruction_pointer.wrapping_sub(OVERSHOOT);
    let mappings = Mapping::all_of(thread)?;
    let Some(mapping) = mappings.iter().find(|m| (m.start..m.end).contains(&address)) else {
        return Ok(None);
    };
    let is_here = |trap: &&Trap| mapping.address_of(trap) == Some(address);
    let trap = with_traps(trees, &mapping.file, |traps| traps.iter().find(is_here).cloned());
    let Some(Trap { file_offset, function, cause, .. }) = trap else { return Ok(None) };
    let mut original = [0; BREAKPOINT.len()];
    File::open(&mapping.file)?.read_exact_at(&mut original, file_offset)?;
    if original == BREAKPOINT {
        return Err(io::Error::other("it stops at a breakpoint of its own"));
    }
    thread.memory()?.write_all_at(&original, address)?;
    #[cfg(target_arch = "x86_64")]
    thread.jump_to(address)?;
    Ok(Some(match cause {
        Cause::Data(data) => Reason::Data { function, data },
        Cause::Code | Cause::Unmatched => Reason::Function(function),
    }))
}
