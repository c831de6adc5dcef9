//! Other copies of a benchmark's program, and other users of its GPU.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use iron_envelope::{Caveat, CaveatKind};
use iron_process::procfs::Procfs;

use super::processes::{Kin, Process, Table};
use crate::system::{Root, one_line};

/// Programs whose first operand is the program that matters.
const INTERPRETERS: &str = "sh ash bash dash fish ksh zsh busybox pwsh python pypy node nodejs \
     bun deno ruby perl php lua luajit java julia dotnet";
/// Programs that start all kinds of others, so that two copies have nothing in common.
const LAUNCHERS: &str =
    "env time timeout nice taskset numactl sudo coreutils make cargo rustup go npm npx uv docker";

pub(super) fn finding(root: &Root, processes: &Table, programs: &[PathBuf]) -> Option<Caveat> {
    let wanted: BTreeSet<_> = (programs.iter())
        .map(|program| resolve(program.clone()))
        .filter(|program| !is_among(INTERPRETERS, program) && !is_among(LAUNCHERS, program))
        .collect();
    if wanted.is_empty() {
        return None;
    }
    let names: BTreeSet<_> = (processes.iter())
        .filter(|(_, process)| process.kin == Kin::Stranger)
        .filter_map(|(pid, process)| program_of(root, pid, process))
        .filter(|program| wanted.contains(program))
        .filter_map(|program| one_line(&program.file_name()?.to_string_lossy()))
        .collect();
    let message = format!(
        "Another copy of {} was running, perhaps left from an earlier run. Stop it, then measure \
         again.",
        Vec::from_iter(names.iter().cloned()).join(" and of ")
    );
    (!names.is_empty()).then(|| Caveat::new(CaveatKind::RivalProcess, message))
}

/// The executable that a process runs or, for an interpreter, the script.
fn program_of(root: &Root, pid: u32, process: &Process) -> Option<PathBuf> {
    if process.executable.is_some() {
        return process.executable.clone();
    }
    let folder = root.path("proc");
    let procfs = Procfs(&folder);
    let executable = match procfs.link(pid, "exe") {
        // Linux marks the path of a program whose file was replaced. Such a copy has outlived a
        // rebuild, and is the likeliest rival of all.
        Some(path) => path
            .to_str()
            .and_then(|p| p.strip_suffix(" (deleted)"))
            .map_or(&*path, Path::new)
            .to_owned(),
        // Another user's process shows only its command line.
        None => procfs.command_line(pid)?.first()?.into(),
    };
    if !is_among(INTERPRETERS, &executable) {
        return Some(executable);
    }
    let script = procfs.command_line(pid)?.into_iter().skip(1).find(|w| !w.starts_with('-'))?;
    let directory = procfs.link(pid, "cwd").unwrap_or_default();
    Some(directory.join(script)).filter(|script| script.is_absolute()).map(resolve)
}

fn resolve(path: PathBuf) -> PathBuf {
    path.canonicalize().unwrap_or(path)
}

/// Whether the file is one of these programs, in any version: `python3.12` is `python`.
fn is_among(names: &str, program: &Path) -> bool {
    let file = program.file_name().unwrap_or_default().to_string_lossy();
    let stem = file.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    names.split(' ').any(|name| name == stem)
}

/// In a container the driver's ids match no process, not even our own. Such an id counts only if
/// it is among the `residents`, which were there before any benchmark started.
pub(super) fn on_gpu(
    users: &BTreeSet<u32>,
    residents: &BTreeSet<u32>,
    processes: &Table,
) -> Option<Caveat> {
    let name = |pid: &u32| match processes.get(*pid) {
        Some(process) => (process.kin != Kin::Own).then_some(process.stat.name.as_str()),
        None => residents.contains(pid).then_some("one that iron cannot name"),
    };
    let names: BTreeSet<_> = users.iter().filter_map(name).collect();
    let message = format!(
        "Other processes were on the GPU: {}. Stop them, or choose a free card with \
         CUDA_VISIBLE_DEVICES.",
        Vec::from_iter(names.iter().copied()).join(", ")
    );
    (!names.is_empty()).then(|| Caveat::new(CaveatKind::BusyGpu, message))
}
