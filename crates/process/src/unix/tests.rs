//! Launchers that are started by this test program, whose `main` knows nothing of them.

use std::hint::black_box;
use std::path::Path;
use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use super::Launcher;
use crate::{Ending, Launch, ProcessOutcome};

fn run(launcher: &mut Launcher, words: &[&str]) -> ProcessOutcome {
    let launch = Launch {
        words: words.iter().map(|&word| word.into()).collect(),
        folder: Path::new("/"),
        env: Default::default(),
        extra_env: Vec::new(),
        timeout: None,
        keeps: [true; 2],
    };
    launcher.run(&launch, &|| false)
}

fn printed(launcher: &mut Launcher, words: &[&str]) -> String {
    String::from_utf8(run(launcher, words).stdout.bytes().into()).unwrap()
}

#[test]
fn threads_that_allocate_can_start_and_use_launchers_at_once() {
    let (is_done, all_started) = (AtomicBool::new(false), Barrier::new(4));
    let answer = |word| {
        let launcher = Launcher::start();
        all_started.wait();
        launcher.map(|mut launcher| printed(&mut launcher, &["echo", word])).ok()
    };
    let words = ["a", "b", "c", "d"];
    let answers = thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                black_box(vec![1_u8; 100_000]);
            }
        });
        let answers = words.map(|word| scope.spawn(move || answer(word))).map(|t| t.join().ok());
        is_done.store(true, Ordering::Relaxed);
        answers
    });
    assert_eq!(answers.map(Option::flatten), words.map(|word| Some(format!("{word}\n"))));
}

#[test]
fn a_program_is_the_launchers_child_and_inherits_no_variable() {
    let mut launcher = Launcher::start().unwrap();
    let parent = printed(&mut launcher, &["sh", "-c", "echo $PPID"]);
    assert_eq!(parent.trim(), launcher.pid().to_string());
    assert_eq!(printed(&mut launcher, &["env"]), "");
}

#[test]
fn a_program_that_cannot_start_leaves_the_launcher_usable() {
    let mut launcher = Launcher::start().unwrap();
    assert!(matches!(run(&mut launcher, &["/dev/null"]).ending, Ending::NotStarted(_)));
    assert!(matches!(run(&mut launcher, &["false"]).ending, Ending::Exit(1)));
}

#[test]
#[cfg(target_os = "linux")]
fn a_program_inherits_only_the_standard_streams() {
    let (inheritable, _) = std::io::pipe().unwrap();
    rustix::io::fcntl_setfd(&inheritable, rustix::io::FdFlags::empty()).unwrap();
    let listing = printed(&mut Launcher::start().unwrap(), &["sh", "-c", "ls /proc/$$/fd; :"]);
    assert_eq!(listing, "0\n1\n2\n");
}

#[test]
#[cfg(target_os = "linux")]
fn a_host_that_has_grown_adds_nothing_to_a_programs_peak() {
    let ballast = black_box(vec![1_u8; 100 << 20]);
    let peak = run(&mut Launcher::start().unwrap(), &["true"]).usage.max_rss.unwrap();
    assert!(peak < ballast.len() as u64 / 4, "{peak}");
}
