//! The system calls that a watched program is stopped at, and what each means.

use libc::{c_long, sock_filter};

use crate::recorder::Access;

/// The kernel's name for the calling convention of this architecture.
pub(super) const ARCHITECTURE: u32 =
    if cfg!(target_arch = "x86_64") { 0xC000_003E } else { 0xC000_00B7 };

/// `mseal`, of Linux 6.10. A later call may take a path in a way that iron does not know.
const LAST_KNOWN: u32 = 462;

/// The arguments that name a path: the descriptor of its folder, if it has one, and its text.
#[derive(Debug, Clone, Copy)]
pub(super) struct PathAt(pub Option<usize>, pub usize);

#[cfg_attr(target_arch = "aarch64", allow(dead_code))]
#[derive(Debug, Clone, Copy)]
pub(super) enum Call {
    Use(PathAt, Access),
    /// Its flags follow its path.
    Open(PathAt),
    /// A structure that begins with its flags follows its path.
    OpenHow,
    /// It gives the first path's file the second as a name, which it uses in this way.
    Rename(PathAt, PathAt, Access),
    MapCode,
    Bind,
    Listen,
    /// The argument with the address, which its length follows.
    Connect(usize),
    /// What it does, which hides what the program uses from then on.
    Hide(&'static str),
}

const PLAIN: PathAt = PathAt(None, 0);
const AT: PathAt = PathAt(Some(0), 1);
const REMOUNTS: Call = Call::Hide("changes its view of the file system");

const CALLS: &[(c_long, Call)] = &[
    (libc::SYS_openat, Call::Open(AT)),
    (libc::SYS_openat2, Call::OpenHow),
    (libc::SYS_newfstatat, Call::Use(AT, Access::Inspect)),
    (libc::SYS_statx, Call::Use(AT, Access::Inspect)),
    (libc::SYS_faccessat, Call::Use(AT, Access::Inspect)),
    (libc::SYS_faccessat2, Call::Use(AT, Access::Inspect)),
    (libc::SYS_readlinkat, Call::Use(AT, Access::Inspect)),
    (libc::SYS_fchmodat, Call::Use(AT, Access::Inspect)),
    (libc::SYS_fchownat, Call::Use(AT, Access::Inspect)),
    (libc::SYS_utimensat, Call::Use(AT, Access::Inspect)),
    (libc::SYS_chdir, Call::Use(PLAIN, Access::Inspect)),
    (libc::SYS_statfs, Call::Use(PLAIN, Access::Inspect)),
    (libc::SYS_getxattr, Call::Use(PLAIN, Access::Inspect)),
    (libc::SYS_lgetxattr, Call::Use(PLAIN, Access::Inspect)),
    (libc::SYS_listxattr, Call::Use(PLAIN, Access::Inspect)),
    (libc::SYS_llistxattr, Call::Use(PLAIN, Access::Inspect)),
    (libc::SYS_inotify_add_watch, Call::Use(PathAt(None, 1), Access::Inspect)),
    (libc::SYS_execve, Call::Use(PLAIN, Access::Execute)),
    (libc::SYS_execveat, Call::Use(AT, Access::Execute)),
    (libc::SYS_truncate, Call::Use(PLAIN, Access::Update)),
    (libc::SYS_mkdirat, Call::Use(AT, Access::Update)),
    (libc::SYS_mknodat, Call::Use(AT, Access::Update)),
    (libc::SYS_symlinkat, Call::Use(PathAt(Some(1), 2), Access::Update)),
    (libc::SYS_unlinkat, Call::Use(AT, Access::Remove)),
    (libc::SYS_linkat, Call::Rename(AT, PathAt(Some(2), 3), Access::Update)),
    (RENAMEAT, Call::Rename(AT, PathAt(Some(2), 3), Access::Replace)),
    (libc::SYS_renameat2, Call::Rename(AT, PathAt(Some(2), 3), Access::Update)),
    (libc::SYS_mmap, Call::MapCode),
    (libc::SYS_bind, Call::Bind),
    (libc::SYS_listen, Call::Listen),
    (libc::SYS_connect, Call::Connect(1)),
    (libc::SYS_sendto, Call::Connect(4)),
    (libc::SYS_io_uring_setup, Call::Hide("uses io_uring")),
    (libc::SYS_open_by_handle_at, Call::Hide("opens a file by its handle")),
    (libc::SYS_ptrace, Call::Hide("traces a process")),
    (libc::SYS_chroot, REMOUNTS),
    (libc::SYS_pivot_root, REMOUNTS),
    (libc::SYS_mount, REMOUNTS),
    (libc::SYS_move_mount, REMOUNTS),
    (libc::SYS_setns, REMOUNTS),
];

/// The libc crate lacks its number on AArch64.
const RENAMEAT: c_long = if cfg!(target_arch = "x86_64") { 264 } else { 38 };

/// AArch64 never had these.
const OLDER_CALLS: &[(c_long, Call)] = cfg_select! {
    target_arch = "x86_64" => &[
        (libc::SYS_open, Call::Open(PLAIN)),
        (libc::SYS_creat, Call::Use(PLAIN, Access::Replace)),
        (libc::SYS_stat, Call::Use(PLAIN, Access::Inspect)),
        (libc::SYS_lstat, Call::Use(PLAIN, Access::Inspect)),
        (libc::SYS_access, Call::Use(PLAIN, Access::Inspect)),
        (libc::SYS_readlink, Call::Use(PLAIN, Access::Inspect)),
        (libc::SYS_chmod, Call::Use(PLAIN, Access::Inspect)),
        (libc::SYS_chown, Call::Use(PLAIN, Access::Inspect)),
        (libc::SYS_lchown, Call::Use(PLAIN, Access::Inspect)),
        (libc::SYS_utime, Call::Use(PLAIN, Access::Inspect)),
        (libc::SYS_utimes, Call::Use(PLAIN, Access::Inspect)),
        (libc::SYS_mkdir, Call::Use(PLAIN, Access::Update)),
        (libc::SYS_mknod, Call::Use(PLAIN, Access::Update)),
        (libc::SYS_symlink, Call::Use(PathAt(None, 1), Access::Update)),
        (libc::SYS_unlink, Call::Use(PLAIN, Access::Remove)),
        (libc::SYS_rmdir, Call::Use(PLAIN, Access::Remove)),
        (libc::SYS_link, Call::Rename(PLAIN, PathAt(None, 1), Access::Update)),
        (libc::SYS_rename, Call::Rename(PLAIN, PathAt(None, 1), Access::Replace)),
    ],
    _ => &[],
};

impl Call {
    /// The meaning of a call at which the filter has stopped a program.
    pub(super) fn of(architecture: u32, number: u64) -> Self {
        let known = CALLS.iter().chain(OLDER_CALLS).find(|(known, _)| *known as u64 == number);
        let known = known.filter(|_| architecture == ARCHITECTURE);
        known.map_or(Self::Hide("makes a system call that iron does not know"), |(_, call)| *call)
    }
}

pub(super) fn access_of_open(flags: u64) -> Access {
    let has = |flag: i32| flags as i32 & flag == flag;
    if has(libc::O_PATH) || has(libc::O_TMPFILE) {
        Access::Inspect
    } else if has(libc::O_TRUNC | libc::O_CREAT) && !has(libc::O_EXCL) {
        Access::Replace
    } else if has(libc::O_WRONLY | libc::O_APPEND) {
        Access::Append
    } else if has(libc::O_WRONLY) || has(libc::O_RDWR) || has(libc::O_CREAT) {
        Access::Update
    } else {
        Access::Read
    }
}

/// The bytes of a seccomp filter that hands those calls to the tracer.
pub(super) fn filter() -> Vec<u8> {
    let statement = |code: u32, k: u32| sock_filter { code: code as u16, jt: 0, jf: 0, k };
    // The data begins with the call's number and the architecture. The arguments start at 16.
    let load = |offset| statement(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset);
    let jump = |test, k, jt, jf| sock_filter { jt, jf, ..statement(libc::BPF_JMP | test, k) };
    let trace = statement(libc::BPF_RET, libc::SECCOMP_RET_TRACE);
    let allow = statement(libc::BPF_RET, libc::SECCOMP_RET_ALLOW);
    let trace_if_set = |argument: u32, bits: u32| {
        vec![load(16 + 8 * argument), jump(libc::BPF_JSET, bits, 0, 1), trace, allow]
    };
    let mut program = vec![load(4), jump(libc::BPF_JEQ, ARCHITECTURE, 1, 0), trace];
    program.extend([load(0), jump(libc::BPF_JGT, LAST_KNOWN, 0, 1), trace]);
    for (number, call) in CALLS.iter().chain(OLDER_CALLS) {
        let body = match *call {
            Call::MapCode => trace_if_set(2, libc::PROT_EXEC as u32),
            Call::Connect(address) => trace_if_set(address as u32 + 1, u32::MAX),
            _ => vec![trace],
        };
        program.push(jump(libc::BPF_JEQ, *number as u32, 0, body.len() as u8));
        program.extend(body);
    }
    program.push(allow);
    let bytes = |step: &sock_filter| {
        [&step.code.to_ne_bytes()[..], &[step.jt, step.jf], &step.k.to_ne_bytes()].concat()
    };
    program.iter().flat_map(bytes).collect()
}
