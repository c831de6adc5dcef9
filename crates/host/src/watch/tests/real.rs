//! Real processes on the real `/proc`. Each test watches on behalf of one child, to which the
//! test's other children are strangers.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::{fs, thread};

use super::usage::Usage;
use super::*;

/// A child that has printed its first line, and is killed when dropped.
struct Running(Child);

impl Running {
    fn new(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().ends_with("ready")));
        Self(child)
    }

    fn shell(script: &str) -> Self {
        Self::new(Command::new("sh").args(["-c", script]))
    }

    fn idle() -> Self {
        Self::shell("echo ready; read line")
    }

    fn spinning(name: &str) -> Self {
        Self::shell(&format!("printf {name} > /proc/$$/comm; echo ready; while :; do :; done"))
    }

    fn sources(&self, meeting_place: &Path) -> Sources {
        sources(Root::real(), self.0.id(), meeting_place.into())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

#[test]
fn a_spinning_stranger_is_counted_and_a_spinning_descendant_is_not() {
    let folder = tempfile::tempdir().unwrap();
    let (own, stranger) = (Running::spinning("own-spinner"), Running::spinning("other-spinner"));
    let as_child = own.sources(folder.path());
    let as_parent = sources(Root::real(), std::process::id(), folder.path().into());
    let before = [&as_child, &as_parent].map(|sources| sources.snapshot(&Table::default()));
    let used = |sources: &Sources, before: &Snapshot| {
        Usage::between(before, &sources.snapshot(&before.processes)).named
    };
    // However loaded the machine is, the stranger gets its ticks in the end.
    while used(&as_child, &before[0]).get("other-spinner").is_none_or(|&ticks| ticks < 5) {
        assert!(before[0].taken.elapsed() < Duration::from_secs(120), "it was never counted");
        thread::sleep(Duration::from_millis(20));
    }
    assert!(!used(&as_child, &before[0]).contains_key("own-spinner"));
    assert!(!used(&as_parent, &before[1]).contains_key("other-spinner"));
    drop(stranger);
}

#[test]
fn a_running_copy_is_a_rival_until_it_ends() {
    let folder = tempfile::tempdir().unwrap();
    let (script, binary) = (folder.path().join("job.sh"), folder.path().join("engine"));
    fs::write(&script, "echo ready; read line").unwrap();
    // Copied by a child, so that no other test's child can inherit it open for writing.
    assert!(Command::new("cp").arg("/bin/sed").arg(&binary).status().unwrap().success());
    fs::write(folder.path().join("input"), "ready\n").unwrap();
    let programs = [script, binary.clone(), "/bin/sh".into()];
    let own = Running::idle();
    let mut watch = Watch::silent(own.sources(folder.path()));
    let mut rivals = || said(&watch.lap(&programs), CaveatKind::RivalProcess);

    let copies = [
        Running::new(Command::new("sh").arg("./job.sh").current_dir(&folder)),
        Running::new(Command::new(&binary).args(["-u", "", "input", "-"]).current_dir(&folder)),
    ];
    fs::remove_file(&binary).unwrap();
    assert!(rivals().starts_with("Another copy of engine and of job.sh was running"));
    drop(copies);
    assert_eq!(rivals(), "");
}

#[test]
fn another_iron_is_seen_and_leaves_nothing_when_killed() {
    if let Some(folder) = std::env::var_os("IRON_TEST_MEETING_PLACE") {
        let _watch = Watch::announced(sources(Root::real(), std::process::id(), folder.into()));
        std::io::Write::write_all(&mut std::io::stdout(), b"ready\n").unwrap();
        std::io::stdin().read_line(&mut String::new()).unwrap();
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let own = Running::idle();
    let mut watch = Watch::silent(own.sources(folder.path()));
    let mut rivals = || said(&watch.lap(&[]), CaveatKind::RivalProcess);
    assert_eq!(rivals(), "");

    let other = Running::new(
        Command::new(std::env::current_exe().unwrap())
            .arg("another_iron_is_seen_and_leaves_nothing_when_killed")
            .env("IRON_TEST_MEETING_PLACE", folder.path()),
    );
    assert!(rivals().starts_with("Another iron was measuring"));
    drop(other);
    rivals();
    assert_eq!(rivals(), "");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}
