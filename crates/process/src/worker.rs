//! A program that stays alive between runs, so that its start-up is paid once.
//!
//! The variable `IRON_WORKER` names a folder with two named pipes. The program writes one byte to
//! `replies` when it is ready. For each byte that it then reads from `requests`, it takes the
//! arguments in the file `arguments` and the `NAME=value` entries in `variables`, which NULs end. It
//! runs with its output sent to `stdout` and `stderr`, and replies with the exit code that it would
//! have had. A request's byte is the number of cores that it may use, at most 255. A zero asks it to end.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{CWD, Mode, mkfifoat};
use tempfile::TempDir;

use crate::activity::{self, Cores, Family};
use crate::launch::{Ending, Launch, ProcessOutcome, STOP_CHECK, Usage};
use crate::stream::{MOST_KEPT, Stream};
use crate::unix::Launcher;

const FOLDER_VARIABLE: &str = "IRON_WORKER";
const OUTPUTS: [&str; 2] = ["stdout", "stderr"];

/// How long a worker gets to tidy up once it is asked to end.
const TIME_TO_END: Duration = Duration::from_secs(5);

/// A program that is ready for another run. It ends, with all that it started, when this is dropped.
#[derive(Debug)]
pub struct Worker {
    folder: TempDir,
    requests: File,
    replies: File,
    launcher: u32,
    must_end: Arc<AtomicBool>,
    /// Its processes, while they are stopped.
    paused: Family,
    /// Waits for the program. There is none once that has ended.
    life: Option<JoinHandle<ProcessOutcome>>,
}

impl Worker {
    /// Waits until the program is ready. If it ends before that, the error is the outcome of its run.
    pub fn start(
        launch: &Launch<'_>,
        stop: &dyn Fn() -> bool,
    ) -> Result<Self, Box<ProcessOutcome>> {
        let mut worker =
            Self::spawn(launch).map_err(|cause| ProcessOutcome::not_started(launch, &cause))?;
        worker.await_reply(launch.timeout, stop).map(|_| worker)
    }

    /// The process of which it is the only child.
    pub fn launcher(&self) -> u32 {
        self.launcher
    }

    pub fn is_alive(&self) -> bool {
        self.life.as_ref().is_some_and(|life| !life.is_finished())
    }

    /// Stops its threads, so that none can disturb another program's run.
    pub fn pause(&mut self) {
        self.paused = Family::under(self.launcher);
        self.paused.stop_each();
    }

    pub fn resume(&mut self) {
        std::mem::take(&mut self.paused).resume();
    }

    /// The bytes that it has in memory.
    pub fn resident(&self) -> u64 {
        Family::under(self.launcher).resident()
    }

    /// Asks it to end, and does not wait for that.
    pub fn dismiss(&mut self) {
        self.resume();
        _ = self.requests.write_all(&[0]);
    }

    /// Has it make the run of a launch that differs from its own only in the arguments and in iron's
    /// variables, on one core or on all of them. Of the run's usage, only the wall time is known.
    pub fn run(
        &mut self,
        launch: &Launch<'_>,
        core: Option<usize>,
        stop: &dyn Fn() -> bool,
    ) -> ProcessOutcome {
        Cores::find().inspect(|cores| cores.confine_running(self.launcher, core));
        let cores = if core.is_some() { 1 } else { activity::core_count().min(255) as u8 };
        let arguments = String::from_iter(launch.words[1..].iter().flat_map(|word| [word, "\0"]));
        let entries = launch
            .extra_env
            .iter()
            .map(|(name, value)| [name.as_bytes(), b"=", value.as_encoded_bytes(), b"\0"].concat());
        let (began, folder) = (Instant::now(), self.folder.path());
        // ext4 sends a file to the disk as soon as it has been truncated and written again.
        for name in ["arguments", "variables"].iter().chain(&OUTPUTS) {
            _ = fs::remove_file(folder.join(name));
        }
        let sent = fs::write(folder.join("arguments"), arguments)
            .and_then(|()| fs::write(folder.join("variables"), Vec::from_iter(entries).concat()));
        if let Err(cause) = sent.and_then(|()| self.requests.write_all(&[cores])) {
            return ProcessOutcome::not_started(launch, &cause);
        }
        let ending = match self.await_reply(launch.timeout, stop) {
            Ok(code) => Ending::Exit(code.into()),
            Err(outcome) => outcome.ending,
        };
        let usage = Usage { wall: began.elapsed(), ..Usage::default() };
        let [stdout, stderr] = [0, 1].map(|at| {
            let mut stream = Stream::new(launch.keeps[at]);
            stream.push(&fs::read(self.folder.path().join(OUTPUTS[at])).unwrap_or_default());
            stream
        });
        ProcessOutcome { ending, usage, stdout, stderr }
    }

    fn spawn(launch: &Launch<'_>) -> io::Result<Self> {
        let folder = tempfile::tempdir()?;
        // A pipe that is open for both reading and writing never waits for its other end.
        let pipe = |name: &str| {
            let path = folder.path().join(name);
            mkfifoat(CWD, &path, Mode::RUSR | Mode::WUSR)?;
            File::options().read(true).write(true).open(path)
        };
        let (requests, replies) = (pipe("requests")?, pipe("replies")?);
        let (words, place, keeps) = (launch.words.clone(), launch.folder.to_owned(), launch.keeps);
        let (env, mut extra_env) = (Cow::Owned((*launch.env).clone()), launch.extra_env.clone());
        extra_env.push((FOLDER_VARIABLE, folder.path().into()));
        let (mut launcher, must_end) = (Launcher::start()?, Arc::new(AtomicBool::new(false)));
        let (pid, has_to_end) = (launcher.pid(), Arc::clone(&must_end));
        let life = thread::spawn(move || {
            let launch = Launch { words, folder: &place, env, extra_env, timeout: None, keeps };
            launcher.run(&launch, &|| has_to_end.load(Ordering::Relaxed))
        });
        let (paused, life) = (Family::default(), Some(life));
        Ok(Self { folder, requests, replies, launcher: pid, must_end, paused, life })
    }

    /// Its next byte. If there is none in time, it is ended, and the error is the outcome of its life.
    fn await_reply(
        &mut self,
        timeout: Option<Duration>,
        stop: &dyn Fn() -> bool,
    ) -> Result<u8, Box<ProcessOutcome>> {
        let (began, mut reason) = (Instant::now(), None);
        while reason.is_none() && self.is_alive() {
            let (mut watched, mut reply) = ([PollFd::new(&self.replies, PollFlags::IN)], [0]);
            let is_ready = poll(&mut watched, STOP_CHECK.try_into().ok().as_ref()) == Ok(1);
            if is_ready && self.replies.read_exact(&mut reply).is_ok() {
                return Ok(reply[0]);
            }
            let size = |name| self.folder.path().join(name).metadata().map_or(0, |file| file.len());
            let is_flooded = OUTPUTS.map(size).iter().any(|&size| size > MOST_KEPT as u64);
            reason = Ending::of_waiting(timeout, began, stop(), is_flooded);
        }
        self.must_end.store(true, Ordering::Relaxed);
        let life = self.life.take().expect("a worker that has ended is asked for nothing");
        let outcome = life.join().expect("running a program does not panic");
        Err(ProcessOutcome { ending: reason.unwrap_or(outcome.ending), ..outcome }.into())
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let began = Instant::now();
        self.dismiss();
        while self.is_alive() && began.elapsed() < TIME_TO_END {
            thread::sleep(Duration::from_micros(500));
        }
        self.must_end.store(true, Ordering::Relaxed);
        _ = self.life.take().map(JoinHandle::join);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::place::Place;

    /// It prints its process id and its arguments, and the last of those is a command to run.
    const SCRIPT: &str = r#"cd "$IRON_WORKER"; printf 1 > replies
        while [ "$(dd if=requests bs=1 count=1 2> /dev/null | od -An -tu1)" -gt 0 ]; do
            echo $$ $(tr '\0' '\n' < arguments | tail -n 1) > stdout
            eval "$(tr '\0' '\n' < arguments | tail -n 1)"; printf '\3' > replies
        done"#;

    fn launch<'a>(place: &'a Place, script: &str, last: &str) -> Launch<'a> {
        place.launch(["sh", "-c", script, last].map(String::from).into(), None)
    }

    fn place() -> Place {
        Place { folder: ".".into(), env: std::env::vars_os().collect() }
    }

    #[test]
    fn one_process_makes_several_runs_until_one_ends_it() {
        let place = place();
        let mut worker = Worker::start(&launch(&place, SCRIPT, ""), &|| false).unwrap();
        let [first, second, last] = ["true", ":", "exit 7"].map(|command| {
            worker.resume();
            let outcome = worker.run(&launch(&place, SCRIPT, command), None, &|| false);
            worker.pause();
            (outcome.stdout.tail(), outcome.failure().unwrap().1)
        });
        assert_eq!(first.0.strip_suffix("true"), second.0.strip_suffix(':'));
        assert_eq!([second.1, last.1], ["exited with status 3", "exited with status 7"]);
        assert!(!worker.is_alive());
    }

    #[test]
    fn a_run_that_hangs_times_out_and_a_program_that_is_no_worker_just_runs() {
        let place = place();
        let mut worker = Worker::start(&launch(&place, SCRIPT, ""), &|| false).unwrap();
        let hang = Launch { timeout: Some(Duration::ZERO), ..launch(&place, SCRIPT, "sleep 600") };
        assert!(matches!(worker.run(&hang, None, &|| false).ending, Ending::TimedOut(_)));
        let plain = Worker::start(&launch(&place, "echo plain", ""), &|| false).unwrap_err();
        assert_eq!(plain.stdout.tail(), "plain");
    }
}
