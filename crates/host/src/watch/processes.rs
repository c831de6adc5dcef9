//! The machine's processes, and how each is related to this one.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::process::Command;

use iron_process::procfs::{Procfs, Stat, TICKS_PER_SECOND};

use crate::system::{self, Root, one_line};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Kin {
    /// This process or a descendant.
    Own,
    Ancestor,
    #[default]
    Stranger,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Process {
    pub(super) stat: Stat,
    pub(super) kin: Kin,
    /// Its disk traffic, with that of its reaped children. It is read only for iron's own
    /// processes.
    pub(super) disk_bytes: i64,
    /// Its program's file, where the listing of processes gives that.
    pub(super) executable: Option<PathBuf>,
}

#[derive(Debug, Default)]
pub(super) struct Table {
    processes: HashMap<u32, Process>,
    /// They work for the benchmark as much as for anyone, and are most of what `/proc` lists, so
    /// each is read once and then passed over.
    kernel_threads: HashSet<u32>,
}

impl Table {
    pub(super) fn read(root: &Root, own_pid: u32, previous: &Self) -> Self {
        let folder = root.path("proc");
        let procfs = Procfs(&folder);
        let mut table = if cfg!(target_os = "macos") {
            let mut ps = Command::new("/bin/ps");
            let listing = system::output(ps.args(["-axww", "-o", "pid=,ppid=,time=,comm="]));
            Self::from_ps(&listing.unwrap_or_default())
        } else {
            Self::from_proc(procfs, previous)
        };
        table.find_kin(own_pid);
        for (pid, process) in table.processes.iter_mut().filter(|(_, p)| p.kin == Kin::Own) {
            process.disk_bytes = procfs.disk_bytes(*pid).cast_signed();
        }
        table
    }

    pub(super) fn get(&self, pid: u32) -> Option<&Process> {
        self.processes.get(&pid)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (u32, &Process)> {
        self.processes.iter().map(|(pid, process)| (*pid, process))
    }

    fn from_proc(procfs: Procfs<'_>, previous: &Self) -> Self {
        let mut table = Self::default();
        for pid in procfs.processes() {
            if previous.kernel_threads.contains(&pid) {
                table.kernel_threads.insert(pid);
                continue;
            }
            match procfs.stat(pid) {
                Some(stat) if stat.is_kernel_thread => _ = table.kernel_threads.insert(pid),
                Some(mut stat) => {
                    // A program that sets its own title may put its arguments or its user there.
                    let name = stat.name.split([' ', ':', '/']).find_map(one_line);
                    stat.name = name.unwrap_or_else(|| "?".into());
                    table.processes.insert(pid, Process { stat, ..Process::default() });
                }
                None => {}
            }
        }
        table
    }

    pub(super) fn from_ps(listing: &str) -> Self {
        Self { processes: listing.lines().filter_map(parse_ps).collect(), ..Self::default() }
    }

    fn find_kin(&mut self, own_pid: u32) {
        let is_own = |&pid: &u32| self.lineage(pid).any(|forebear| forebear == own_pid);
        let own: Vec<_> = self.processes.keys().copied().filter(is_own).collect();
        // Process 1 adopts our orphans even where it is not in our line, as under `docker exec`.
        let ancestors: Vec<_> = self.lineage(own_pid).chain([1]).collect();
        for (pids, kin) in [(ancestors, Kin::Ancestor), (own, Kin::Own)] {
            for pid in pids {
                self.processes.entry(pid).and_modify(|process| process.kin = kin);
            }
        }
    }

    /// A process and its ancestors. The table is not read in an instant, so it may hold a cycle.
    fn lineage(&self, pid: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(pid), |pid| Some(self.processes.get(pid)?.stat.parent))
            .take(self.processes.len())
    }
}

/// A line such as `  412     1   3:07.25 /usr/libexec/some daemon`.
fn parse_ps(line: &str) -> Option<(u32, Process)> {
    let (pid, rest) = line.trim_start().split_once(' ')?;
    let (parent, rest) = rest.trim_start().split_once(' ')?;
    let (time, path) = rest.trim_start().split_once(' ')?;
    let (minutes, seconds) = time.split_once(':')?;
    let seconds = minutes.parse::<f64>().ok()? * 60.0 + seconds.parse::<f64>().ok()?;
    let path = PathBuf::from(path.trim());
    let stat = Stat {
        name: path.file_name()?.to_string_lossy().split(':').find_map(one_line)?,
        parent: parent.parse().ok()?,
        user_time: (seconds * f64::from(TICKS_PER_SECOND)).round() as i64,
        ..Stat::default()
    };
    let process = Process { stat, executable: Some(path), ..Process::default() };
    Some((pid.parse().ok()?, process))
}
