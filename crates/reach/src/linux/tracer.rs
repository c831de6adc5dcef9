//! The thread that traces one launcher, and tells the recorder what its programs do.

use std::collections::HashMap;
use std::ffi::{OsStr, c_int};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, mpsc};
use std::{fs, io};

use iron_process::Launcher;

use super::calls::{self, Call, PathAt};
use super::sockets::Sockets;
use super::thread::Thread;
use super::traps::{self, Mapping};
use crate::python::message::Message;
use crate::reason::Reason;
use crate::recorder::{Access, Recorder};
use crate::trees::Trees;

/// The size of `sockaddr_storage`, which holds any address.
const LONGEST_ADDRESS: u64 = 128;

/// Starts a launcher and its tracer, which ends when the launcher and all its programs have.
pub(crate) fn launcher(
    recorder: Arc<Mutex<Recorder>>,
    sockets: Arc<Mutex<Sockets>>,
) -> io::Result<Launcher> {
    let mut launcher = Launcher::start()?;
    let trees = Arc::clone(&recorder.lock().expect("the tracer does not panic").trees);
    let (mapping, excused) = Default::default();
    let root = Thread(launcher.pid().cast_signed());
    let mut tracer = Tracer { launcher: root, trees, recorder, sockets, mapping, excused };
    let (send, receive) = mpsc::channel();
    std::thread::Builder::new().name("iron-tracer".into()).spawn(move || {
        _ = send.send(root.seize());
        while let Some((thread, status)) = Thread::wait_for_any() {
            tracer.on_status(thread, status);
        }
    })?;
    receive.recv().map_err(io::Error::other)??;
    launcher.filter_calls(&calls::filter())?;
    Ok(launcher)
}

struct Tracer {
    launcher: Thread,
    trees: Arc<Trees>,
    recorder: Arc<Mutex<Recorder>>,
    sockets: Arc<Mutex<Sockets>>,
    /// The threads that are in the middle of mapping a file that has traps.
    mapping: HashMap<Thread, PathBuf>,
    /// The path that each thread's next call may use without counting.
    excused: HashMap<Thread, Vec<u8>>,
}

impl Tracer {
    fn on_status(&mut self, thread: Thread, status: c_int) {
        if !libc::WIFSTOPPED(status) {
            self.mapping.remove(&thread);
            self.excused.remove(&thread);
            return;
        }
        let (signal, mut delivered) = (libc::WSTOPSIG(status), 0);
        let seen = match status >> 16 {
            libc::PTRACE_EVENT_SECCOMP if thread != self.launcher => self.on_call(thread),
            libc::PTRACE_EVENT_EXEC => self.on_exec(thread),
            libc::PTRACE_EVENT_STOP if signal != libc::SIGTRAP => return thread.stay_stopped(),
            0 if signal == libc::SIGTRAP | 0x80 => match self.mapping.remove(&thread) {
                Some(file) => traps::set(thread, &self.trees, &file),
                None => Ok(()),
            },
            0 => {
                let sprung = match signal {
                    libc::SIGTRAP => traps::spring(thread, &self.trees),
                    _ => Ok(None),
                };
                delivered = if matches!(sprung, Ok(Some(_))) { 0 } else { signal };
                sprung.map(|reason| reason.into_iter().for_each(|r| self.recorder().add(r)))
            }
            _ => Ok(()),
        };
        // A thread that was killed while it was stopped does nothing more.
        let is_gone = || thread.registers().is_err_and(|e| e.raw_os_error() == Some(libc::ESRCH));
        if let Some(cause) = seen.err().filter(|_| !is_gone()) {
            self.recorder().add(Reason::Unseen(format!("iron could not watch it: {cause}")));
        }
        match self.mapping.contains_key(&thread) {
            true => thread.finish_call(),
            false => thread.resume(delivered),
        }
    }

    /// The kernel has mapped the program and its loader, and neither has run yet.
    fn on_exec(&mut self, thread: Thread) -> io::Result<()> {
        self.excused.remove(&thread);
        if fs::metadata(thread.entry("exe"))?.permissions().mode() & 0o6000 != 0 {
            self.hidden("runs a program that takes another user's rights");
        }
        let mut files = vec![fs::read_link(thread.entry("exe"))?];
        files.extend(Mapping::all_of(thread)?.into_iter().map(|mapping| mapping.file));
        files.dedup();
        for file in files {
            self.recorder().note_real(&file, Access::Execute);
            if traps::has_traps(&self.trees, &file) {
                traps::set(thread, &self.trees, &file)?;
            }
        }
        Ok(())
    }

    fn on_call(&mut self, thread: Thread) -> io::Result<()> {
        let registers = thread.registers()?;
        let arguments = registers.arguments;
        let address =
            |at: usize| thread.read(arguments[at], arguments[at + 1].min(LONGEST_ADDRESS) as usize);
        let sockets = Arc::clone(&self.sockets);
        let sockets = || sockets.lock().expect("the tracer does not panic");
        match Call::of(registers.architecture, registers.number) {
            Call::Use(path, access) => self.on_path(thread, &arguments, path, access)?,
            Call::Open(path) => {
                let access = calls::access_of_open(arguments[path.1 + 1]);
                self.on_path(thread, &arguments, path, access)?;
            }
            Call::OpenHow => {
                let flags = thread.read(arguments[2], 8)?.try_into().map_or(0, u64::from_ne_bytes);
                self.on_path(thread, &arguments, PathAt(Some(0), 1), calls::access_of_open(flags))?;
            }
            Call::Rename(from, to, access) => {
                self.on_path(thread, &arguments, from, Access::Move)?;
                self.on_path(thread, &arguments, to, access)?;
            }
            Call::MapCode if arguments[3] as c_int & libc::MAP_ANONYMOUS != 0 => {}
            Call::MapCode => {
                let file = thread.file(arguments[4] as c_int)?;
                self.recorder().note_loaded(&file);
                if traps::has_traps(&self.trees, &file) {
                    self.mapping.insert(thread, file);
                }
            }
            Call::Bind => sockets().note_own(thread, arguments[0] as c_int, &address(1)?),
            Call::Listen => sockets().note_own(thread, arguments[0] as c_int, &[]),
            Call::Connect(at) => {
                if arguments[at] != 0 && sockets().is_foreign(thread, &address(at)?) {
                    self.hidden("talks to a server that it did not start");
                }
            }
            Call::Hide(deed) => self.hidden(deed),
        }
        Ok(())
    }

    fn on_path(
        &mut self,
        thread: Thread,
        arguments: &[u64; 6],
        PathAt(folder, text): PathAt,
        access: Access,
    ) -> io::Result<()> {
        // With no path, a call is about a descriptor, whose opening has been noted.
        if arguments[text] == 0 {
            return Ok(());
        }
        let text = thread.read_string(arguments[text])?;
        if text.is_empty() || self.excused.remove(&thread).is_some_and(|path| path == text) {
            return Ok(());
        }
        if let Some(message) = Message::parse(&text) {
            let excused = message.deliver(&mut self.recorder());
            self.excused.extend(excused.map(|path| (thread, path)));
            return Ok(());
        }
        let mut path = Path::new(OsStr::from_bytes(&text)).to_owned();
        if path.is_relative() {
            path = thread.file(folder.map_or(libc::AT_FDCWD, |at| arguments[at] as _))?.join(path);
        }
        self.recorder().note(thread.0, &path, access);
        Ok(())
    }

    fn hidden(&self, deed: &str) {
        self.recorder().add(Reason::Unseen(format!("it {deed}, so iron cannot see all it uses")));
    }

    fn recorder(&self) -> MutexGuard<'_, Recorder> {
        self.recorder.lock().expect("the tracer does not panic")
    }
}
