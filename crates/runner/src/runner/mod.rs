//! A project's benchmarks, from their build to their results.

mod build;
mod context;
mod select;

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use iron_envelope::{Benchmark, Caveat, Envelope};
use iron_verdict::Options;

use crate::execute::{self, Executor};
use crate::process::{Launch, Launcher, Outcome};
use crate::schedule::{Ledger, Rounds};
use crate::site::Site;
use crate::{Config, Error, Live, Plan, Progress, Side};

/// Builds and measures a project with real processes, none of which outlives its run.
#[derive(Debug)]
pub struct Runner<'a> {
    config: &'a Config,
    plan: &'a Plan,
    launcher: Launcher,
    /// Both are the working tree until a base is set.
    sites: [Site; 2],
    /// The benchmarks that the base's own `iron.toml` lacks.
    new_benchmarks: Vec<&'a str>,
    /// Those that only it has.
    removed_benchmarks: Vec<Benchmark>,
    /// Where each result of the last capture came from.
    captured: Vec<Origin>,
    digests: HashMap<PathBuf, String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Origin {
    workload: usize,
    part: Option<String>,
    label: String,
}

/// Which benchmarks a live comparison is about, after a capture.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
#[doc(hidden)]
pub struct Focus {
    /// The places in the capture of the results that go first.
    pub suspects: Vec<usize>,
    /// No others run.
    pub only_suspects: bool,
}

impl<'a> Runner<'a> {
    /// Make it early: no program's peak memory reads lower than what this process holds now.
    pub fn new(config: &'a Config, plan: &'a Plan) -> Result<Self, Error> {
        Ok(Self {
            config,
            plan,
            launcher: Launcher::start().map_err(Error::system("start a process"))?,
            sites: [(); 2].map(|()| Site::new(config.root())),
            new_benchmarks: Vec::new(),
            removed_benchmarks: Vec::new(),
            captured: Vec::new(),
            digests: HashMap::new(),
        })
    }

    /// Measures the working tree, each benchmark in turn.
    pub fn capture(&mut self, progress: &mut Progress<'_>) -> Result<Envelope, Error> {
        let sides = [Side::Candidate];
        let described = self.describe(Side::Candidate)?;
        let (jobs, setups) = self.select(&sides, &Focus::default(), progress)?;
        let budget = self.plan.whole_budget(&self.config.file, false);
        let mut executor =
            Executor::new(self.config, &self.sites, &mut self.launcher, setups, self.plan)?;
        let (mut ledgers, header) =
            Rounds::new(&mut executor, jobs, &sides, self.plan, budget).capture(progress);
        self.captured = origins(&ledgers);
        let findings = executor.watcher.finish();
        let capture = assemble(described, &header, &mut ledgers, Side::Candidate, &findings);
        self.check_any(&[&capture]).map(|()| capture)
    }

    /// Measures the base and the working tree in pairs, until every row is settled.
    #[doc(hidden)]
    pub fn live(
        &mut self,
        focus: &Focus,
        options: &Options,
        progress: &mut Progress<'_>,
    ) -> Result<Live, Error> {
        let (old, new) = (self.describe(Side::Baseline)?, self.describe(Side::Candidate)?);
        let (jobs, setups) = self.select(&Side::BOTH, focus, progress)?;
        let budget = self.plan.whole_budget(&self.config.file, true);
        let mut executor =
            Executor::new(self.config, &self.sites, &mut self.launcher, setups, self.plan)?;
        let rounds = Rounds::new(&mut executor, jobs, &Side::BOTH, self.plan, budget);
        let (mut ledgers, header) = rounds.live(options, progress);
        let findings = executor.watcher.finish();

        let mut places: HashMap<&Origin, Vec<usize>> = HashMap::new();
        for (at, origin) in self.captured.iter().enumerate().rev() {
            places.entry(origin).or_default().push(at);
        }
        let fresh = origins(&ledgers);
        let origins = fresh.iter().map(|origin| places.get_mut(origin)?.pop()).collect();
        let mut baseline = assemble(old, &header, &mut ledgers, Side::Baseline, &findings);
        let candidate = assemble(new, &header, &mut ledgers, Side::Candidate, &findings);
        self.check_any(&[&baseline, &candidate])?;
        let is_first_shard = self.plan.shard.is_none_or(|shard| shard.index == 1);
        if self.plan.filter.is_empty() && is_first_shard && !focus.only_suspects {
            baseline.results.extend(self.removed_benchmarks.iter().cloned());
        }
        Ok(Live { baseline, candidate, origins })
    }

    /// The files of the benchmarks' programs, as far as they can be told before a build.
    #[doc(hidden)]
    pub fn programs(&self) -> Vec<PathBuf> {
        let site = &self.sites[Side::Candidate as usize];
        let files = self.config.workloads.iter().filter_map(|workload| {
            let (place, value) =
                (site.place_of(workload), |name: &str| workload.params.get(name).cloned());
            let words = site.words(&workload.bench.command, &place, value).ok()?;
            Some(execute::programs(place.launch(words, None)))
        });
        files.flatten().collect()
    }

    fn check_any(&self, sides: &[&Envelope]) -> Result<(), Error> {
        match sides.iter().all(|side| side.results.is_empty()) {
            true if self.plan.is_stopped() => Err(Error::Interrupted),
            true => Err(Error::NothingSelected),
            false => Ok(()),
        }
    }
}

/// Runs a command that must succeed before anything can be measured.
fn run_required(
    launcher: &mut Launcher,
    launch: &Launch<'_>,
    command: &str,
    plan: &Plan,
) -> Result<Outcome, Error> {
    let outcome = launcher.run(launch, &|| plan.is_stopped());
    match outcome.failure() {
        _ if plan.is_stopped() => Err(Error::Interrupted),
        Some((_, reason)) => {
            // What is printed for iron to read would only bury the error.
            let output = if launch.keeps[0] { outcome.stderr.tail() } else { outcome.tail() };
            Err(Error::Command { command: command.into(), reason, output })
        }
        None => Ok(outcome),
    }
}

/// Where each of the candidate's results came from.
fn origins(ledgers: &[Ledger]) -> Vec<Origin> {
    let of_job = |Ledger { job, sides: [_, side], entries: [_, entries] }: &Ledger| {
        let origin = |(result, part): (&Benchmark, usize)| Origin {
            workload: job.workload,
            part: job.parts[part].name.clone(),
            label: result.label(),
        };
        side.results
            .iter()
            .zip(entries.iter().map(|entry| entry.part))
            .map(origin)
            .collect::<Vec<_>>()
    };
    ledgers.iter().flat_map(of_job).collect()
}

fn assemble(
    mut envelope: Envelope,
    header: &Envelope,
    ledgers: &mut [Ledger],
    side: Side,
    findings: &BTreeMap<usize, Vec<Caveat>>,
) -> Envelope {
    (envelope.shard, envelope.partial) = (header.shard, header.partial);
    envelope.caveats.extend(header.caveats.iter().cloned());
    for ledger in ledgers {
        for mut result in ledger.sides[side as usize].results.drain(..) {
            result
                .caveats
                .extend(findings.get(&ledger.job.workload).into_iter().flatten().cloned());
            envelope.results.push(result);
        }
    }
    envelope
}
