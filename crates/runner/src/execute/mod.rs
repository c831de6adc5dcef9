//! Measures workloads with real processes.

pub(crate) mod builtin;
mod harness;
mod reference;
mod run;
mod server;
mod valgrind;
mod watcher;

use std::collections::HashMap;

use iron_envelope::{Benchmark, Caveat, CaveatKind};
use iron_host::GpuMeter;
pub(crate) use run::Fault;
use run::{Run, Tools};
use sha2::{Digest, Sha256};
pub(crate) use watcher::{Watcher, programs};

use crate::process::Launcher;
use crate::site::{Place, Site};
use crate::{Config, Error, Measure, Plan, Side, Task};

/// A longer answer is saved as its start and its hash.
const LONGEST_CHECK: usize = 400;

const RIVAL_SERVER: &str = "`ready` succeeded before `serve` was started, so another server may have \
                            answered; stop it, or make `ready` wait for this one";

pub(crate) struct Executor<'a> {
    config: &'a Config,
    sites: &'a [Site; 2],
    plan: &'a Plan,
    /// For each workload.
    setups: Vec<Setup>,
    tools: Tools<'a>,
    pub watcher: Watcher,
}

/// How one workload is run.
pub(crate) struct Setup {
    pub places: [Place; 2],
    /// The base's own `iron.toml` does not have it, so the base need not be able to run it.
    pub is_new: bool,
    /// Only some of its rows are wanted.
    pub is_filtered: bool,
    /// Why a side cannot run it at all.
    pub faults: [Option<Fault>; 2],
    /// Tells its rows from another harness's.
    pub variant: Option<String>,
    /// How many runs warm up each new server.
    pub server_warmup: usize,
    /// For each side, how many runs it has had.
    pub runs: [usize; 2],
}

impl<'a> Executor<'a> {
    pub(crate) fn new(
        config: &'a Config,
        sites: &'a [Site; 2],
        launcher: &'a mut Launcher,
        setups: Vec<Setup>,
        plan: &'a Plan,
    ) -> Result<Self, Error> {
        // Apple's chips are GPUs too, but have no meter.
        let is_metered = config.target() == iron_host::Target::Gpu;
        let tools = Tools {
            launcher,
            server_launcher: None,
            rival_server: false,
            gpu: is_metered.then(GpuMeter::open).and_then(Result::ok),
            scratch: tempfile::Builder::new()
                .prefix("iron-")
                .tempdir()
                .map_err(Error::system("make a temporary folder"))?,
            instructions: HashMap::new(),
        };
        Ok(Self { config, sites, plan, setups, tools, watcher: Watcher::start(config.target()) })
    }
}

impl Measure for Executor<'_> {
    fn measure(&mut self, side: Side, task: &Task<'_>) -> Vec<Benchmark> {
        let (workload, setup) =
            (&self.config.workloads[task.workload], &mut self.setups[task.workload]);
        let run = Run {
            workload,
            site: &self.sites[side as usize],
            place: &setup.places[side as usize],
            side,
            task,
            plan: self.plan,
            server_warmup: setup.server_warmup,
            is_first: setup.runs[side as usize] == 0,
        };
        if run.is_first {
            self.watcher.expect(task.workload, run.programs());
        }
        let reference_goes_first = setup.runs[side as usize] % 2 == 1;
        let mut results = match &setup.faults[side as usize] {
            Some(fault) => run.failed(fault),
            None => run.with_reference(reference_goes_first, &mut self.tools),
        };
        setup.runs[side as usize] += usize::from(!task.is_warmup);
        self.watcher.after_run(task.workload);

        if side == Side::Baseline && setup.is_new {
            results.retain(|result| result.failure().is_none());
        }
        if setup.is_filtered {
            let is_wanted = |r: &Benchmark| self.plan.filter.finds(&[&r.label(), &r.name]);
            results.retain(|result| {
                is_wanted(result) || result.name == workload.bench.name && result.has_failed()
            });
        }
        let rival = std::mem::take(&mut self.tools.rival_server)
            .then(|| Caveat::new(CaveatKind::RivalProcess, RIVAL_SERVER));
        for result in &mut results {
            result.caveats.extend(rival.clone());
            if result.variant.is_none() && result.name != workload.bench.name {
                result.variant = setup.variant.clone();
            }
            result.checks.values_mut().for_each(shorten);
            for metric in &mut result.metrics {
                metric.tolerance = metric.tolerance.or(workload.tolerance.filter(|_| !metric.info));
            }
        }
        results
    }
}

fn shorten(answer: &mut String) {
    if answer.len() > LONGEST_CHECK {
        let start = &answer[..answer.floor_char_boundary(LONGEST_CHECK / 4)];
        *answer = format!("{start}… sha256:{:x}", Sha256::digest(&*answer));
    }
}
