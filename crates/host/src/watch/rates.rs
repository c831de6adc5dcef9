//! Findings that rest on how fast a counter grew, and the thresholds for each.

use std::cmp::Reverse;

use iron_envelope::{Caveat, CaveatKind};
use iron_process::procfs::TICKS_PER_SECOND;

use super::counters::Counters;
use super::snapshot::Snapshot;
use super::usage::Usage;

/// Times come in steps of 10 ms, so in a shorter window rounding alone looks like load.
const SHORTEST_WINDOW_SECONDS: f64 = 0.25;
/// The share of one core from which a program is named.
const BUSY_PROGRAM: f64 = 0.2;
/// The share of one core from which all the rest together are mentioned.
const BUSY_REST: f64 = 0.5;
const MAX_NAMES: usize = 5;
/// Steal time is reported once it is this share of the time that the machine wanted a processor.
const STEAL: f64 = 0.05;
/// Steal time must also reach this many ticks, since on an idle machine a few are a large share.
const MIN_STOLEN_TICKS: i64 = 5;
/// The share of the window in which some task waited.
const STALL: f64 = 0.1;
const SWAPPED_PAGES_PER_SECOND: f64 = 256.0;

struct Window<'a> {
    seconds: f64,
    before: &'a Counters,
    now: &'a Counters,
    usage: Usage,
}

pub(super) fn findings(before: &Snapshot, now: &Snapshot) -> Vec<Caveat> {
    let window = Window {
        seconds: now.taken.duration_since(before.taken).as_secs_f64(),
        before: &before.counters,
        now: &now.counters,
        usage: Usage::between(before, now),
    };
    let mut findings = vec![window.heat(), window.quota()];
    if window.seconds >= SHORTEST_WINDOW_SECONDS {
        findings.extend([window.busy(), window.steal(), window.pressure(), window.swapping()]);
    }
    findings.into_iter().flatten().collect()
}

impl Window<'_> {
    fn growth(&self, of: fn(&Counters) -> i64) -> i64 {
        of(self.now) - of(self.before)
    }

    fn cores(&self, ticks: i64) -> f64 {
        ticks as f64 / f64::from(TICKS_PER_SECOND) / self.seconds
    }

    fn busy(&self) -> Option<Caveat> {
        let mut busiest: Vec<_> = self.usage.named.iter().map(|(name, t)| (name, *t)).collect();
        busiest.retain(|&(_, ticks)| self.cores(ticks) >= BUSY_PROGRAM);
        busiest.sort_by_key(|&(_, ticks)| Reverse(ticks));
        busiest.truncate(MAX_NAMES);
        let rest = self.usage.others() - busiest.iter().map(|(_, ticks)| ticks).sum::<i64>();
        let share = |ticks| format!("at {} of a core", percent(self.cores(ticks)));
        let mut parts: Vec<_> = busiest.iter().map(|&(n, t)| format!("{n} {}", share(t))).collect();
        if self.cores(rest) >= BUSY_REST {
            parts.push(format!("small, short-lived or hidden ones {}", share(rest)));
        }
        let message = format!(
            "Other processes were busy: {}. Stop them or let them finish, then measure again.",
            parts.join(", ")
        );
        (!parts.is_empty()).then(|| Caveat::new(CaveatKind::BusyMachine, message))
    }

    fn steal(&self) -> Option<Caveat> {
        let stolen = self.growth(|c| c.stolen_time);
        let share = stolen as f64 / (stolen + self.growth(|c| c.user_time + c.system_time)) as f64;
        (stolen >= MIN_STOLEN_TICKS && share >= STEAL).then(|| {
            let message = format!(
                "The hypervisor withheld the processor for {} of the time that it was wanted (CPU \
                 steal). Live pairs and counts allow for that, but a stored baseline needs a dedicated machine.",
                percent(share)
            );
            Caveat::new(CaveatKind::CpuSteal, message)
        })
    }

    /// Stalls are counted for the whole machine, so those that the benchmark may have caused
    /// itself, with more threads than cores or by waiting for its own reads, are left out.
    fn pressure(&self) -> Option<Caveat> {
        // A journal can turn one synchronous write into several.
        let owns_disk = self.usage.own_disk_bytes * 10 >= self.growth(|c| c.disk_bytes);
        let owns_memory = self.usage.own_faults * 2 >= self.growth(|c| c.faults)
            || owns_disk && self.usage.own_disk_bytes > 0;
        let others = self.cores(self.usage.others());
        let stalled =
            |microseconds| (self.growth(microseconds) as f64 / 1e6 / self.seconds).min(1.0);
        let stalls = [
            // Two sides on one core always wait for each other, and other work can only add to
            // that while it runs.
            ("a processor", stalled(|c| c.cpu_stall).min(others), others < BUSY_PROGRAM),
            ("memory", stalled(|c| c.memory_stall), owns_memory),
            ("the disk", stalled(|c| c.disk_stall), owns_disk),
        ];
        let describe = |(resource, share, is_own): (&str, f64, bool)| {
            (!is_own && share >= STALL).then(|| format!("{resource} {}", percent(share)))
        };
        let parts: Vec<_> = stalls.into_iter().filter_map(describe).collect();
        let message = format!(
            "Other work made tasks wait for {} of the time. Let it finish, then measure again.",
            parts.join(" and for ")
        );
        (!parts.is_empty()).then(|| Caveat::new(CaveatKind::Pressure, message))
    }

    fn swapping(&self) -> Option<Caveat> {
        let rate = self.growth(|c| c.swapped_pages) as f64 / self.seconds;
        let message = format!(
            "The machine was swapping {rate:.0} pages a second. Close other programs to free \
             memory, or make the benchmark smaller."
        );
        (rate >= SWAPPED_PAGES_PER_SECOND).then(|| Caveat::new(CaveatKind::Swapping, message))
    }

    fn heat(&self) -> Option<Caveat> {
        let message =
            "The processor slowed down because it was hot. Let it cool, or turn turbo off.";
        (self.growth(|c| c.heat_throttles) > 0)
            .then(|| Caveat::new(CaveatKind::Throttling, message))
    }

    fn quota(&self) -> Option<Caveat> {
        let message = "The container ran out of its CPU quota and was paused. Raise the limit, or \
                       give it whole cores (`--cpuset-cpus`) instead.";
        (self.growth(|c| c.quota_throttles) > 0)
            .then(|| Caveat::new(CaveatKind::Throttling, message))
    }
}

fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}
