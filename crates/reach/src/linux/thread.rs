//! One traced thread: its stops, its registers and its memory.

use std::ffi::{c_int, c_void};
use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

/// No page is smaller, so a read that keeps within one cannot run into unmapped memory.
const PAGE: u64 = 4096;

const PTRACE_GET_SYSCALL_INFO: u32 = 0x420e;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Thread(pub i32);

/// The kernel's `ptrace_syscall_info`, of Linux 5.3. Only a stop by seccomp has the call itself.
#[derive(Debug, Default)]
#[repr(C)]
pub(super) struct Registers {
    kind: u32,
    pub architecture: u32,
    pub instruction_pointer: u64,
    stack_pointer: u64,
    pub number: u64,
    pub arguments: [u64; 6],
}

impl Thread {
    /// Traces a process and all its descendants, which the kernel kills if the calling thread ends.
    pub(super) fn seize(self) -> io::Result<()> {
        let options = libc::PTRACE_O_TRACECLONE
            | libc::PTRACE_O_TRACEFORK
            | libc::PTRACE_O_TRACEVFORK
            | libc::PTRACE_O_TRACEEXEC
            | libc::PTRACE_O_TRACESECCOMP
            | libc::PTRACE_O_TRACESYSGOOD
            | libc::PTRACE_O_EXITKILL;
        self.request(libc::PTRACE_SEIZE as _, 0, options as usize)
    }

    /// The next of the calling thread's tracees to stop or end, with its wait status.
    pub(super) fn wait_for_any() -> Option<(Self, c_int)> {
        loop {
            let mut status = 0;
            // SAFETY: the pointer is to a live value.
            let id = unsafe { libc::waitpid(-1, &mut status, libc::__WALL | libc::__WNOTHREAD) };
            if id > 0 {
                return Some((Self(id), status));
            } else if io::Error::last_os_error().kind() != io::ErrorKind::Interrupted {
                return None;
            }
        }
    }

    /// Lets it go on, with this signal unless that is zero. It may have been killed meanwhile.
    pub(super) fn resume(self, signal: c_int) {
        _ = self.request(libc::PTRACE_CONT as _, 0, signal as usize);
    }

    pub(super) fn finish_call(self) {
        _ = self.request(libc::PTRACE_SYSCALL as _, 0, 0);
    }

    /// Leaves it stopped by job control, until it is sent `SIGCONT`.
    pub(super) fn stay_stopped(self) {
        _ = self.request(libc::PTRACE_LISTEN as _, 0, 0);
    }

    pub(super) fn registers(self) -> io::Result<Registers> {
        let mut registers = Registers::default();
        let place = &raw mut registers as usize;
        self.request(PTRACE_GET_SYSCALL_INFO, size_of::<Registers>(), place)?;
        Ok(registers)
    }

    #[cfg(target_arch = "x86_64")]
    pub(super) fn jump_to(self, address: u64) -> io::Result<()> {
        let register = std::mem::offset_of!(libc::user_regs_struct, rip);
        self.request(libc::PTRACE_POKEUSER as _, register, address as usize)
    }

    fn request(self, request: u32, address: usize, data: usize) -> io::Result<()> {
        // SAFETY: only `registers` passes a pointer, and it passes the size of what that points at.
        match unsafe { libc::ptrace(request as _, self.0, address, data) } {
            -1 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }

    pub(super) fn read(self, address: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0_u8; length];
        let ours = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: length };
        let theirs = libc::iovec { iov_base: address as *mut c_void, iov_len: length };
        // SAFETY: the kernel writes at most `length` bytes, to a buffer of that length.
        let read = unsafe { libc::process_vm_readv(self.0, &ours, 1, &theirs, 1, 0) };
        bytes.truncate(usize::try_from(read).map_err(|_| io::Error::last_os_error())?);
        Ok(bytes)
    }

    /// The string at an address. The kernel refuses a path that is longer than a page.
    pub(super) fn read_string(self, address: u64) -> io::Result<Vec<u8>> {
        let mut text = self.read(address, (PAGE - address % PAGE) as usize)?;
        if !text.contains(&0) {
            text.extend(self.read(address + text.len() as u64, PAGE as usize)?);
        }
        text.truncate(memchr::memchr(0, &text).unwrap_or(text.len()));
        Ok(text)
    }

    /// Its memory, as a file through which even its code can be written.
    pub(super) fn memory(self) -> io::Result<File> {
        File::options().read(true).write(true).open(self.entry("mem"))
    }

    /// What one of its descriptors is open on, or else its current folder.
    pub(super) fn file(self, descriptor: c_int) -> io::Result<PathBuf> {
        fs::read_link(match descriptor {
            libc::AT_FDCWD => self.entry("cwd"),
            _ => self.entry(&format!("fd/{descriptor}")),
        })
    }

    pub(super) fn entry(self, name: &str) -> PathBuf {
        format!("/proc/{}/{name}", self.0).into()
    }
}
