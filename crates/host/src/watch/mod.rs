//! What disturbs a measurement: two snapshots of the machine, and what changed between them.
//!
//! | Kind | It is reported when |
//! |---|---|
//! | `busy_machine` | One program used 20% of a core, or all the others together used 50%. |
//! | `cpu_steal` | The hypervisor withheld 5% of the time that the machine wanted, and at least 50 ms. |
//! | `pressure` | Tasks waited for a processor, for memory or for the disk 10% of the time, and the benchmark does not explain that. |
//! | `swapping` | The kernel swapped 256 pages a second. |
//! | `throttling` | An Intel processor slowed down for heat, a container ran out of CPU quota, or the GPU held its clock down. |
//! | `battery` | The machine's own battery is discharging. |
//! | `rival_process` | Another copy of the benchmark's program or script is running, or another iron is measuring. |
//! | `busy_gpu` | Another process is using the card. |
//! | `frequency_scaling` | The governor is neither `performance` nor `userspace`, or turbo is on. Only `iron doctor` reports this. |
//! | `unavailable` | You asked `iron doctor` about the GPU, and it cannot be opened. |
//!
//! The first four are rates, so iron needs a quarter of a second to see them. Processes of one name
//! are added up, and the five busiest are named. Inside a container iron cannot name the host's
//! processes, so it reports their load as "small, short-lived or hidden ones".
//!
//! Two shells, two interpreters or two launchers such as `cargo` are not rivals unless they run the
//! same script. An iron that is measuring holds a lock on a file in `/tmp/iron-measuring`, which is
//! how others see it.

mod conditions;
mod counters;
mod presence;
mod processes;
mod rates;
mod rivals;
mod snapshot;
#[cfg(all(test, target_os = "linux"))]
mod tests;
mod usage;

use std::collections::BTreeSet;
use std::mem;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use iron_envelope::{Caveat, CaveatKind};

use self::counters::{Counters, ThrottleFiles};
use self::presence::Presence;
use self::processes::{Kin, Table};
use self::snapshot::Snapshot;
use crate::gpu::{self, Gpu, GpuSelection};
use crate::system::Root;
use crate::target::Target;

/// Watches the machine from one lap to the next. It does nothing in between.
///
/// While it exists, other irons on the machine can tell that this one is measuring.
#[derive(Debug)]
pub struct Watch {
    sources: Sources,
    last: Snapshot,
    /// Processes that were on the GPU before any benchmark was.
    gpu_residents: BTreeSet<u32>,
    _presence: Option<Presence>,
}

#[derive(Debug)]
struct Sources {
    root: Root,
    pid: u32,
    /// Where measuring irons announce themselves.
    meeting_place: PathBuf,
    throttle_files: ThrottleFiles,
    gpus: Vec<Arc<dyn Gpu>>,
}

impl Watch {
    /// Starts the first window, and watches the GPUs of benchmarks with these selections. A GPU that
    /// cannot be opened is not watched.
    pub fn start(target: Target, selections: &[GpuSelection]) -> Self {
        Self::announced(Sources::real(target, selections))
    }

    /// What disturbed the machine since the previous lap, or the start. Call it between runs.
    ///
    /// `programs` are the absolute paths of the benchmarks' executables or scripts. This process
    /// and its descendants never count as a disturbance. A window under a quarter of a second is
    /// too short to judge rates. Figures in messages differ from lap to lap.
    pub fn lap(&mut self, programs: &[PathBuf]) -> Vec<Caveat> {
        let now = self.sources.snapshot(&self.last.processes);
        let before = mem::replace(&mut self.last, now);
        let (now, root) = (&self.last, &self.sources.root);

        let mut findings = rates::findings(&before, now);
        findings.extend(rivals::finding(root, &now.processes, programs));
        if before.has_other_iron || now.has_other_iron {
            let message = "Another iron was measuring on this machine. Run one at a time.";
            findings.push(Caveat::new(CaveatKind::RivalProcess, message));
        }
        findings.extend(conditions::battery(root));
        for gpu in &self.sources.gpus {
            findings.extend(rivals::on_gpu(&gpu.processes(), &self.gpu_residents, &now.processes));
            findings.extend(gpu.sample().throttles.into_iter().map(gpu::Throttle::caveat));
        }
        findings
    }

    fn announced(sources: Sources) -> Self {
        let presence = Presence::announce(&sources.meeting_place, sources.pid).ok();
        Self { _presence: presence, ..Self::silent(sources) }
    }

    fn silent(sources: Sources) -> Self {
        let gpu_residents = sources.gpus.iter().flat_map(|gpu| gpu.processes()).collect();
        Self { last: sources.snapshot(&Table::default()), sources, gpu_residents, _presence: None }
    }
}

/// What would disturb a measurement now: the findings of a [`Watch`] that waits for `window`, and
/// the settings that let the clock vary. Other irons do not see this one as measuring.
pub fn examine(
    target: Target,
    selections: &[GpuSelection],
    programs: &[PathBuf],
    window: Duration,
) -> Vec<Caveat> {
    let mut watch = Watch::silent(Sources::real(target, selections));
    std::thread::sleep(window);
    let mut findings = watch.lap(programs);
    findings.extend(conditions::clock(&watch.sources.root));
    findings
}

impl Sources {
    fn real(target: Target, selections: &[GpuSelection]) -> Self {
        let gpus = (target == Target::Gpu).then(|| gpu::open_each(selections));
        let root = Root::real();
        Self {
            throttle_files: ThrottleFiles::find(&root),
            root,
            pid: std::process::id(),
            meeting_place: presence::meeting_place(),
            gpus: gpus.and_then(Result::ok).unwrap_or_default(),
        }
    }

    fn snapshot(&self, previous: &Table) -> Snapshot {
        let processes = Table::read(&self.root, self.pid, previous);
        let is_other = |&pid: &u32| {
            pid != self.pid && processes.get(pid).is_none_or(|p| p.kin == Kin::Stranger)
        };
        Snapshot {
            taken: Instant::now(),
            counters: Counters::read(&self.root, &self.throttle_files),
            has_other_iron: presence::measuring(&self.meeting_place).iter().any(is_other),
            processes,
        }
    }
}
