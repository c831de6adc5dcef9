//! In the launcher: sheds the memory that the kernel would charge to every program it starts.

use std::fs;
use std::ops::Range;
use std::ptr::without_provenance_mut;

use rustix::mm::{Advice, madvise};

/// Lets go of the pages of code and data that loading brought in, and resets the recorded peak.
/// Where the kernel refuses, the smallest peak that can be measured is a few megabytes higher.
pub(super) fn shrink() {
    let unchanged = unchanged_files(&fs::read_to_string("/proc/self/smaps").unwrap_or_default());
    for range in unchanged {
        // SAFETY: nothing can write to these pages and nothing has, so whichever is needed again
        // comes back from its file as it was.
        _ = unsafe {
            madvise(without_provenance_mut(range.start), range.len(), Advice::LinuxDontNeed)
        };
    }
    const RESET_PEAK: &str = "5";
    _ = fs::write("/proc/self/clear_refs", RESET_PEAK);
}

/// The read-only mappings of files in which no page was changed, as relocation changes some.
fn unchanged_files(smaps: &str) -> Vec<Range<usize>> {
    let address = |text| usize::from_str_radix(text, 16).ok();
    let (mut found, mut candidate, mut is_changed) = (Vec::new(), None, false);
    for line in smaps.lines() {
        let mut words = line.split_ascii_whitespace();
        match (words.next().unwrap_or(""), words.next().unwrap_or("")) {
            ("Anonymous:", size) => is_changed = size != "0",
            ("Swap:", "0") if !is_changed => found.extend(candidate.take()),
            (span, rights) if !span.ends_with(':') => {
                let is_file = words.nth(3).is_some_and(|path| path.starts_with('/'));
                let ends = span.split_once('-').filter(|_| is_file && !rights.contains('w'));
                candidate = ends.and_then(|(start, end)| Some(address(start)?..address(end)?));
                is_changed = true;
            }
            _ => {}
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_pages_that_a_file_can_restore_are_shed() {
        let mappings = [
            ("1000-2000 r-xp 0 fe:00 7 /bin/a b", 0, 0),
            ("2000-3000 r--p 0 fe:00 7 /bin/relocated", 4, 0),
            ("3000-4000 r--p 0 fe:00 7 /bin/swapped", 0, 4),
            ("4000-5000 rw-p 0 fe:00 7 /bin/writable", 0, 0),
            ("5000-6000 r-xp 0 00:00 0 [vdso]", 0, 0),
            ("6000-7000 r--p 0 00:00 0", 0, 0),
            ("7000-9000 r--p 0 fe:00 8 /lib/c", 0, 0),
        ];
        let smaps = mappings.map(|(head, changed, swapped)| {
            format!("{head}\nRss: 4 kB\nAnonymous: {changed} kB\nSwap: {swapped} kB\n")
        });
        assert_eq!(unchanged_files(&smaps.concat()), [0x1000..0x2000, 0x7000..0x9000]);
    }
}
