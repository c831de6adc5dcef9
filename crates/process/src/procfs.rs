//! What Linux tells of processes and memory in `/proc`. Elsewhere it finds nothing.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The unit of times in `/proc`. It is fixed, whatever rate the kernel's timer runs at.
pub const TICKS_PER_SECOND: u32 = 100;

const KERNEL_THREAD_FLAG: i64 = 0x0020_0000;

/// The folder `/proc`, or one that a test has made up.
#[derive(Debug, Clone, Copy)]
pub struct Procfs<'a>(pub &'a Path);

/// The `stat` of a process or a thread. Times are in ticks, and "reaped" figures are those of
/// children that ended and were waited for.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Stat {
    /// The program may have set it to any text.
    pub name: String,
    /// Such as `R` for running or ready to run, and `Z` for ended.
    pub state: char,
    pub parent: u32,
    pub is_kernel_thread: bool,
    /// Its page faults, with the reaped ones.
    pub faults: i64,
    pub user_time: i64,
    pub system_time: i64,
    pub reaped_user_time: i64,
    pub reaped_system_time: i64,
    /// When it started, which tells apart two processes that were given the same id.
    pub started: i64,
}

impl Stat {
    fn parse(line: &str) -> Option<Self> {
        let (name, rest) = line.split_once('(')?.1.rsplit_once(") ")?;
        let fields = Vec::from_iter(rest.split_ascii_whitespace().take(20));
        // They are numbered as in proc_pid_stat(5).
        let number = |position: usize| fields.get(position - 3)?.parse::<i64>().ok();
        Some(Self {
            name: name.into(),
            state: rest.chars().next()?,
            parent: number(4)?.try_into().ok()?,
            is_kernel_thread: number(9)? & KERNEL_THREAD_FLAG != 0,
            faults: (10..=13).map(number).sum::<Option<_>>()?,
            user_time: number(14)?,
            system_time: number(15)?,
            reaped_user_time: number(16)?,
            reaped_system_time: number(17)?,
            started: number(22)?,
        })
    }
}

/// From the text of a process's `io`: the bytes read and written by calls, and then those that
/// reached a disk.
pub(crate) fn parse_io(text: &str) -> [Option<u64>; 4] {
    ["rchar", "wchar", "read_bytes", "write_bytes"].map(|key| value(text, key)?.parse().ok())
}

fn value<'a>(table: &'a str, key: &str) -> Option<&'a str> {
    table.lines().find_map(|line| Some(line.strip_prefix(key)?.strip_prefix(':')?.trim()))
}

impl Procfs<'_> {
    pub fn real() -> Procfs<'static> {
        Procfs("/proc".as_ref())
    }

    pub fn processes(self) -> Vec<u32> {
        self.numbers_in("")
    }

    pub fn threads(self, process: u32) -> Vec<u32> {
        self.numbers_in(&format!("{process}/task"))
    }

    /// The processes that one thread has started or adopted.
    pub fn children(self, process: u32, thread: u32) -> Vec<u32> {
        let list = self.text(&format!("{process}/task/{thread}/children")).unwrap_or_default();
        list.split_whitespace().filter_map(|pid| pid.parse().ok()).collect()
    }

    pub fn stat(self, process: u32) -> Option<Stat> {
        Stat::parse(&self.text(&format!("{process}/stat"))?)
    }

    /// With the processor time that the thread has used, in finer steps than ticks.
    pub fn thread_stat(self, process: u32, thread: u32) -> Option<(Stat, Duration)> {
        let file = |name| self.text(&format!("{process}/task/{thread}/{name}"));
        let stat = Stat::parse(&file("stat")?)?;
        Some((stat, Duration::from_nanos(file("schedstat")?.split(' ').next()?.parse().ok()?)))
    }

    /// The bytes that a process and its reaped children have read from disks and written to them.
    pub fn disk_bytes(self, process: u32) -> u64 {
        let totals = parse_io(&self.text(&format!("{process}/io")).unwrap_or_default());
        totals[2..].iter().flatten().sum()
    }

    pub fn command_line(self, process: u32) -> Option<Vec<String>> {
        let line = self.text(&format!("{process}/cmdline"))?;
        Some(line.split_terminator('\0').map(str::to_owned).collect())
    }

    /// Where one of a process's links leads, such as `exe` or `cwd`.
    pub fn link(self, process: u32, name: &str) -> Option<PathBuf> {
        fs::read_link(self.0.join(format!("{process}/{name}"))).ok()
    }

    pub fn open_files(self, process: u32) -> impl Iterator<Item = PathBuf> {
        let numbers = self.numbers_in(&format!("{process}/fd")).into_iter();
        numbers.filter_map(move |number| self.link(process, &format!("fd/{number}")))
    }

    /// A line of `meminfo`, such as `MemTotal`, in bytes.
    pub fn memory(self, key: &str) -> Option<u64> {
        self.bytes("meminfo", key)
    }

    /// The bytes of a process that are in memory.
    pub fn resident(self, process: u32) -> Option<u64> {
        self.bytes(&format!("{process}/status"), "VmRSS")
    }

    fn bytes(self, file: &str, key: &str) -> Option<u64> {
        let table = self.text(file)?;
        value(&table, key)?.strip_suffix(" kB")?.parse::<u64>().ok()?.checked_mul(1024)
    }

    fn numbers_in(self, folder: &str) -> Vec<u32> {
        let entries = fs::read_dir(self.0.join(folder)).into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
    }

    fn text(self, file: &str) -> Option<String> {
        read_text(&self.0.join(file))
    }
}

/// Reads a file that claims a size of zero, as those in `/proc` do, in as few calls as it can.
pub fn read_text(path: &Path) -> Option<String> {
    let mut bytes = Vec::with_capacity(4096);
    File::open(path).ok()?.take(u64::MAX).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_may_look_like_the_fields_that_follow_it() {
        let line = "7 (a) S 9 (b) R 1 7 7 0 -1 2097216 1 2 3 4 50 60 70 80 20 0 1 0 999 0 0\n";
        let expected = Stat {
            name: "a) S 9 (b".into(),
            state: 'R',
            parent: 1,
            is_kernel_thread: true,
            faults: 10,
            user_time: 50,
            system_time: 60,
            reaped_user_time: 70,
            reaped_system_time: 80,
            started: 999,
        };
        assert_eq!(Stat::parse(line), Some(expected));
        assert_eq!(Stat::parse("7 (a) R 1"), None);
    }
}
