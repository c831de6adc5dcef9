//! Puts what disturbed the machine on the workloads that were running then.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use iron_envelope::Caveat;
use iron_host::Watch;

use iron_config::Config;

/// A look at the machine takes a few milliseconds, and only ever comes between two runs.
const LAP: Duration = Duration::from_secs(1);

pub(crate) struct Watcher {
    watch: Watch,
    lap_began: Instant,
    programs: BTreeMap<Arc<str>, Vec<PathBuf>>,
    /// The workloads that ran in this lap.
    running: BTreeSet<Arc<str>>,
    /// For each workload, the first finding of each kind.
    findings: BTreeMap<Arc<str>, Vec<Caveat>>,
}

impl Watcher {
    pub(crate) fn start(config: &Config) -> Self {
        Self {
            watch: Watch::start(config.target(), &config.gpu_selections()),
            lap_began: Instant::now(),
            programs: BTreeMap::new(),
            running: BTreeSet::new(),
            findings: BTreeMap::new(),
        }
    }

    /// Another copy of one of these programs would be the workload's rival.
    pub(crate) fn expect(&mut self, workload: &Arc<str>, programs: Vec<PathBuf>) {
        let known = self.programs.entry(Arc::clone(workload)).or_default();
        known.extend(programs);
        known.sort_unstable();
        known.dedup();
    }

    pub(crate) fn after_run(&mut self, workload: &Arc<str>) {
        self.running.insert(Arc::clone(workload));
        if self.lap_began.elapsed() > LAP {
            self.lap();
        }
    }

    fn lap(&mut self) {
        let running = std::mem::take(&mut self.running);
        let programs = running.iter().filter_map(|workload| self.programs.get(workload));
        let programs: Vec<PathBuf> = programs.flatten().cloned().collect();
        for caveat in self.watch.lap(&programs) {
            for workload in &running {
                let known = self.findings.entry(Arc::clone(workload)).or_default();
                if !known.iter().any(|other| other.kind == caveat.kind) {
                    known.push(caveat.clone());
                }
            }
        }
        self.lap_began = Instant::now();
    }

    pub(crate) fn finish(mut self) -> BTreeMap<Arc<str>, Vec<Caveat>> {
        self.lap();
        self.findings
    }
}
