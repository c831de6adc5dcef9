//! Who used the processor between two snapshots.

use std::collections::BTreeMap;

use super::processes::{Kin, Process, Table};
use super::snapshot::Snapshot;

/// Who used the machine between two snapshots. Times are in ticks.
#[derive(Debug, Default)]
pub(super) struct Usage {
    /// Other processes, added up by name.
    pub(super) named: BTreeMap<String, i64>,
    /// Other processes that ended, or that a container hides.
    pub(super) unnamed: i64,
    pub(super) own_faults: i64,
    pub(super) own_disk_bytes: i64,
}

impl Usage {
    pub(super) fn between(before: &Snapshot, now: &Snapshot) -> Self {
        let (old, new) = (&before.processes, &now.processes);
        let growth = |kin, of: fn(&Process) -> i64| total(new, kin, of) - total(old, kin, of);
        let mut usage = Self {
            own_faults: growth(Kin::Own, |process| process.stat.faults),
            own_disk_bytes: growth(Kin::Own, |process| process.disk_bytes),
            ..Self::default()
        };

        let mut named_user_time = 0;
        for (pid, process) in new.iter().filter(|(_, process)| process.kin != Kin::Own) {
            let earlier =
                old.get(pid).filter(|earlier| earlier.stat.started == process.stat.started);
            let user_time = process.stat.user_time - earlier.map_or(0, |p| p.stat.user_time);
            let time =
                user_time + process.stat.system_time - earlier.map_or(0, |p| p.stat.system_time);
            if time > 0 {
                named_user_time += user_time;
                *usage.named.entry(process.stat.name.clone()).or_default() += time;
            }
        }

        // Only user time is shared out: the kernel's threads may be working for the benchmark.
        // A benchmark's orphans are reaped by an ancestor, so what ancestors reap may be ours.
        let own =
            growth(Kin::Own, |process| process.stat.user_time + process.stat.reaped_user_time)
                + growth(Kin::Ancestor, |process| process.stat.reaped_user_time);
        // A child that nobody waits for takes its time out of the sum. Where that makes iron's own
        // time negative, nothing can be concluded from it.
        if own >= 0 {
            // The machine's total is sampled at each tick and a process's is exact, so they differ.
            let slack = own / 5;
            let machine = now.counters.user_time - before.counters.user_time;
            usage.unnamed = (machine - own - slack - named_user_time).max(0);
        }
        usage
    }

    pub(super) fn others(&self) -> i64 {
        self.named.values().sum::<i64>() + self.unnamed
    }
}

fn total(table: &Table, kin: Kin, of: fn(&Process) -> i64) -> i64 {
    table.iter().filter(|(_, process)| process.kin == kin).map(|(_, process)| of(process)).sum()
}
