//! Starts programs where there is no `fork`. It measures wall time alone.

use std::ffi::OsStr;
use std::io::{self, Read};
use std::os::windows::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::Instant;

use crate::launch::STOP_CHECK;
use crate::{Ending, Launch, ProcessOutcome, Stream, Usage};
use iron_shell::cmd;

#[derive(Debug)]
pub struct Launcher {
    /// The standard input of the next program.
    input: Option<Stdio>,
}

impl Launcher {
    /// The parent of its programs, which here is iron itself.
    pub fn pid(&self) -> u32 {
        std::process::id()
    }

    pub fn start() -> io::Result<Self> {
        Self::with_input(Stdio::null())
    }

    pub(crate) fn with_input(input: Stdio) -> io::Result<Self> {
        Ok(Self { input: Some(input) })
    }

    pub fn run(&mut self, launch: &Launch<'_>, stop: &dyn Fn() -> bool) -> ProcessOutcome {
        self.run_into(launch, launch.keeps.map(Stream::new), stop)
            .unwrap_or_else(|cause| ProcessOutcome::not_started(launch, &cause))
    }

    pub(crate) fn run_into(
        &mut self,
        launch: &Launch<'_, impl AsRef<OsStr>>,
        streams: [Stream; 2],
        stop: &dyn Fn() -> bool,
    ) -> io::Result<ProcessOutcome> {
        run(launch, self.input.take().unwrap_or_else(Stdio::null), streams, stop)
    }
}

fn run(
    launch: &Launch<'_, impl AsRef<OsStr>>,
    input: Stdio,
    streams: [Stream; 2],
    stop: &dyn Fn() -> bool,
) -> io::Result<ProcessOutcome> {
    let mut command = Command::new(program(launch)?);
    match &Vec::from_iter(launch.words.iter().map(AsRef::as_ref))[..] {
        // `args` escapes quotes for the C runtime, and cmd does not read them so.
        [shell @ .., script] if shell == cmd::SHELL.map(OsStr::new) => {
            command.args(&shell[1..]).raw_arg(format!("\"{}\"", script.display()))
        }
        words => command.args(&words[1..]),
    };
    command.current_dir(launch.folder).env_clear().envs(launch.variables());
    let began = Instant::now();
    let mut child = command.stdin(input).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let streams = streams.map(|stream| Arc::new(Mutex::new(stream)));
    let (drained, all_drained) = mpsc::channel::<()>();
    drain(child.stdout.take(), &streams[0], drained.clone());
    drain(child.stderr.take(), &streams[1], drained);

    let (id, (ended, has_ended)) = (child.id().to_string(), mpsc::channel());
    thread::spawn(move || ended.send((child.wait(), began.elapsed())));
    let mut reason = None;
    let (status, wall) = loop {
        if let Ok(ending) = has_ended.recv_timeout(STOP_CHECK) {
            break ending;
        }
        let is_flooded = streams.iter().any(|stream| stream.lock().is_ok_and(|s| s.is_flooded()));
        reason = reason.or(Ending::of_waiting(launch.timeout, began, stop(), is_flooded));
        if reason.is_some() {
            Command::new("taskkill").args(["/T", "/F", "/PID", &id]).output()?;
        }
    };
    // A descendant that outlives the program keeps the pipes open.
    _ = all_drained.recv_timeout(STOP_CHECK * 20);
    let [stdout, stderr] = streams.map(|stream| {
        let taken =
            stream.lock().map(|mut stream| std::mem::replace(&mut *stream, Stream::new(false)));
        taken.unwrap_or(Stream::new(false))
    });
    let ending = reason.unwrap_or(Ending::Exit(status?.code().unwrap_or(-1)));
    Ok(ProcessOutcome { ending, usage: Usage { wall, ..Usage::default() }, stdout, stderr })
}

/// Rust adds only `.exe` to a program's name, but such programs as `npm` are batch files.
fn program(launch: &Launch<'_, impl AsRef<OsStr>>) -> io::Result<PathBuf> {
    let name = launch.program()?;
    if name.components().count() > 1 {
        return Ok(launch.folder.join(name));
    }
    let path = launch.variables().filter(|(name, _)| name.eq_ignore_ascii_case("PATH")).last();
    let folders = path.into_iter().flat_map(|(_, path)| std::env::split_paths(path));
    let mut files = folders.flat_map(|folder| {
        ["exe", "bat", "cmd"].map(|ending| folder.join(&name).with_added_extension(ending))
    });
    Ok(files.find(|file| file.is_file()).unwrap_or(name.clone()))
}

fn drain(
    pipe: Option<impl Read + Send + 'static>,
    into: &Arc<Mutex<Stream>>,
    done: mpsc::Sender<()>,
) {
    let (Some(mut pipe), stream) = (pipe, Arc::clone(into)) else { return };
    thread::spawn(move || {
        let (mut chunk, _done) = (vec![0; 1 << 16], done);
        while let (Ok(length @ 1..), Ok(mut stream)) = (pipe.read(&mut chunk), stream.lock()) {
            stream.push(&chunk[..length]);
        }
    });
}
