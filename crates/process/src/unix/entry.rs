//! How a second start of this program becomes a launcher.
//!
//! A forked copy of a threaded program may not allocate, and it holds all that program's memory.
//! So the program's file is executed afresh, and a constructor takes over before `main`. The
//! program that links this crate need not know.

use std::ffi::{CStr, OsStr, c_void};
use std::fs::File;
use std::io::{self, PipeReader, PipeWriter};
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::{env, hint, panic};

use rustix::io::{FdFlags, fcntl_setfd};

use super::launcher::{self, Channels};

/// Marks a process as a launcher, and holds the descriptors of its [`Channels`].
const VARIABLE: &str = "IRON_LAUNCHER_CHANNELS";

const PRELOAD: &str =
    if cfg!(target_vendor = "apple") { "DYLD_INSERT_LIBRARIES" } else { "LD_PRELOAD" };

/// The low number puts it ahead of the program's own constructors.
#[used]
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array.00200"))]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
static CONSTRUCTOR: extern "C" fn() = serve_if_asked;

/// Starts a launcher, whose standard streams every program inherits.
pub(super) fn spawn(
    channels: Channels,
    stdin: Stdio,
    stdout: PipeWriter,
    stderr: PipeWriter,
) -> io::Result<Child> {
    // Naming the constructor keeps the linker from leaving it out.
    let constructor = *hint::black_box(&CONSTRUCTOR);
    // The open file is still this program after a build has replaced or removed its path.
    let own_file = File::open("/proc/self/exe");
    let mut command = Command::new(match &own_file {
        Ok(file) => format!("/proc/self/fd/{}", file.as_raw_fd()).into(),
        Err(_) => env::current_exe()?,
    });
    if let Some(library) = shared_library(constructor as *const c_void) {
        command.env(PRELOAD, library);
    }
    let numbers = channels.descriptors();
    command.env(VARIABLE, numbers.map(|number| number.to_string()).join(","));
    command.arg0(OsStr::from_bytes(launcher::NAME.to_bytes()));
    command.stdin(stdin).stdout(stdout).stderr(stderr);
    // SAFETY: between fork and exec this makes only system calls that are async-signal-safe, and
    // `channels` keeps the descriptors open until the spawn has returned.
    unsafe {
        command.pre_exec(move || {
            // The terminal's signals go to iron alone, and a prompt on /dev/tty fails at once.
            rustix::process::setsid()?;
            for number in numbers {
                fcntl_setfd(BorrowedFd::borrow_raw(number), FdFlags::empty())?;
            }
            Ok(())
        });
    }
    command.spawn()
}

extern "C" fn serve_if_asked() {
    let Some(numbers) = env::var_os(VARIABLE) else { return };
    // Whoever sets the variable could otherwise run anything with a set-user-ID program's rights.
    if !is_privileged() {
        _ = panic::catch_unwind(|| inherited(&numbers).map(launcher::serve));
    }
    // SAFETY: it takes an integer. It skips the exit handlers of a program that never began.
    unsafe { libc::_exit(1) }
}

fn inherited(numbers: &OsStr) -> Option<Channels> {
    let numbers: Option<Vec<RawFd>> =
        numbers.to_str()?.split(',').map(|n| n.parse().ok()).collect();
    let [requests, replies, lifeline] = numbers?.try_into().ok()?;
    // SAFETY: `spawn` left these three open for this process, in which nothing else owns them.
    Some(unsafe {
        Channels {
            requests: PipeReader::from_raw_fd(requests),
            replies: PipeWriter::from_raw_fd(replies),
            lifeline: PipeReader::from_raw_fd(lifeline),
        }
    })
}

/// The shared library that holds `code`, unless the program's own file does. A library that was
/// loaded as a plugin is not part of a second start unless it is preloaded.
fn shared_library(code: *const c_void) -> Option<&'static OsStr> {
    let object_at = |address| {
        let mut object = MaybeUninit::uninit();
        // SAFETY: the address is only looked up, and success means that the structure is filled.
        unsafe { (libc::dladdr(address, object.as_mut_ptr()) != 0).then(|| object.assume_init()) }
    };
    let (own, program) = (object_at(code)?, object_at(program_header())?);
    // SAFETY: the loader keeps the name for as long as the library's code can run.
    let name = || OsStr::from_bytes(unsafe { CStr::from_ptr(own.dli_fname) }.to_bytes());
    (own.dli_fbase != program.dli_fbase).then(name)
}

/// An address within the program's own file, or null where the system does not tell.
fn program_header() -> *const c_void {
    #[cfg(target_vendor = "apple")]
    unsafe extern "C" {
        safe fn _dyld_get_image_header(index: u32) -> *const c_void;
    }
    cfg_select! {
        // SAFETY: it takes an integer.
        target_os = "linux" => unsafe { libc::getauxval(libc::AT_PHDR) as *const c_void },
        target_vendor = "apple" => _dyld_get_image_header(0),
        _ => std::ptr::null(),
    }
}

/// Whether this program has rights that the user who started it lacks.
fn is_privileged() -> bool {
    use rustix::process::{getegid, geteuid, getgid, getuid};

    #[cfg(target_os = "linux")]
    // SAFETY: it takes an integer. Unlike the identities below, it also tells of file capabilities.
    if unsafe { libc::getauxval(libc::AT_SECURE) } != 0 {
        return true;
    }
    (getuid(), getgid()) != (geteuid(), getegid())
}
