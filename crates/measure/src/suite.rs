//! Turns workloads into cases: lists each harness, then applies the filter and the shard.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Instant;

use iron_build::{Build, Form};
use iron_config::{Config, Part, Workload};
use iron_envelope::{CaseId, Caveat, CaveatKind, Clock, Method, Mode};
use iron_harness::Size;
use iron_host::Target;
use iron_process::{Error, Place};
use iron_schedule::{Budget, BySide, Case, Event, Group, Limits, Plan, Progress, Side, method};

use crate::built::BuiltWorkload;
use crate::lane::Lane;
use crate::list::list;
use crate::planned::{PlannedSide, PlannedWorkload};
use crate::runner::{Runner, Workloads};
use crate::session::Sessions;

/// The runs of a harness are so short that a hard case can afford this many.
const MOST_RUNS_OF_HARNESS: usize = 400;

/// Unless more are asked for, no more cores measure at once. More would mostly compete for memory.
const MOST_LANES: usize = 8;

/// Where each workload is in the builds of one side.
type Places<'b> = HashMap<&'b str, (&'b Build, &'b Workload)>;

/// The cases that are to be measured, and a session for each of their workloads.
pub struct Suite<'a> {
    /// One for each workload. A case that is taken out of its group is not measured.
    pub groups: Vec<Group>,
    pub(crate) budget: Budget,
    /// When the budget's time began.
    began: Instant,
    /// The harnesses that were left out.
    pub caveats: Vec<Caveat>,
    /// The workloads, by their labels.
    pub workloads: Workloads<'a>,
    pub(crate) config: &'a Config,
    sessions: &'a dyn Sessions,
    pub(crate) lane: Lane<'a>,
}

impl<'a> Suite<'a> {
    /// A side has several builds where its benchmarks need several recipes. With no baseline, the
    /// cases are those of a snapshot.
    pub fn list(
        config: &'a Config,
        plan: &'a Plan,
        builds: BySide<&'a [Build]>,
        sessions: &'a dyn Sessions,
        progress: &mut Progress<'_>,
    ) -> Result<Self, Error> {
        let form = if builds.baseline.is_empty() { Form::Snapshot } else { Form::Live };
        let places = BySide::from_fn(|side| places_in(builds[side]));
        let mut suite = Self {
            groups: Vec::new(),
            budget: plan.whole_budget(config.file.budget.map(|time| time.0), form == Form::Live),
            began: sessions.now(),
            caveats: Vec::new(),
            workloads: HashMap::new(),
            config,
            sessions,
            lane: Lane::new(plan, config.target() == Target::Gpu, &Arc::default())?,
        };
        let harnesses = config.workloads.iter().filter(|workload| workload.has_cases());
        let has_several = harnesses.map(|w| &w.bench.name).collect::<HashSet<_>>().len() > 1;
        let is_named =
            |w: &Workload| plan.filter.is_empty() || plan.filter.finds(&[&w.label, &w.bench.name]);
        let mut unnamed = Vec::new();
        for workload in config.selected().filter(|w| is_named(w) || w.has_cases()) {
            let (mut group, mut planned) = suite.open(workload, &places, form);
            planned.variant = has_several.then(|| workload.bench.name.clone());
            let label = &workload.label;
            if workload.bench.list.is_some() || workload.bench.harness.is_some() {
                progress(Event::Preparing(&format!("listing the benchmarks of {label}")));
                // A harness that skips everything must not fail the project's other benchmarks.
                list(&mut group, &mut planned, config.workloads.len() > 1, &mut suite.lane);
            }
            group.has_workers = planned.may_use_workers();
            if plan.is_stopped() {
                return Err(Error::Interrupted);
            }
            if group.cases.is_empty() {
                let message =
                    format!("{label} was left out, because it has no benchmark that runs here");
                suite.caveats.push(Caveat::new(CaveatKind::Skipped, message));
            }
            unnamed.extend((!is_named(workload)).then_some((suite.groups.len(), label)));
            suite.groups.push(group);
            suite.workloads.insert(Arc::clone(label), planned);
        }
        suite.filter_cases(&unnamed, progress);
        shard(plan, &mut suite.groups, &suite.workloads)?;
        Ok(suite)
    }

    /// Keeps only the cases that are wanted.
    pub fn retain(&mut self, mut is_wanted: impl FnMut(&mut Case) -> bool) {
        self.groups.iter_mut().for_each(|group| group.cases.retain_mut(&mut is_wanted));
    }

    /// When the budget runs out, if it holds even for cases that have not run.
    pub(crate) fn deadline(&self) -> Option<Instant> {
        self.began.checked_add(self.budget.limit.filter(|_| self.budget.is_firm)?)
    }

    /// Gives the groups for the schedule, and what carries out its jobs.
    pub fn start(mut self) -> Result<(Vec<Group>, Runner<'a>), Error> {
        self.groups.retain(|group| !group.cases.is_empty());
        let labels: HashSet<_> = self.groups.iter().map(|group| &group.cases[0].id.bench).collect();
        self.workloads.retain(|label, _| labels.contains(label));
        let cases = self.groups.iter().map(|group| group.cases.len()).sum();

        let (plan, is_gpu) = (self.lane.plan, self.lane.is_gpu);
        let may_overlap =
            |group: &Group| group.may_overlap && group.quietest.mode == Mode::Together;
        if self.groups.iter().any(may_overlap) && self.lane.cores.is_some() && !is_gpu {
            let cores = std::thread::available_parallelism().map_or(1, usize::from);
            self.budget.lanes = plan.jobs.unwrap_or(MOST_LANES).clamp(1, cores);
        }
        let others = (1..self.budget.lanes).map(|_| Lane::new(plan, is_gpu, self.lane.workers()));
        let mut lanes = Result::<Vec<_>, _>::from_iter(others)?;
        lanes.push(self.lane);
        for (at, lane) in lanes.iter_mut().enumerate() {
            lane.place = (at, self.budget.lanes);
        }
        let (work, time) = ((self.workloads, cases), (self.budget, self.began));
        Ok((self.groups, Runner::new(work, lanes, self.sessions, self.config, time)))
    }

    /// Applies the filter to the harnesses that it does not name. They run whole, with their rows
    /// filtered afterwards, only if it names nothing at all.
    fn filter_cases(&mut self, unnamed: &[(usize, &Arc<str>)], progress: &mut Progress<'_>) {
        let filter = &self.lane.plan.filter;
        let is_wanted =
            |case: &Case| case.id.name.as_ref().is_some_and(|name| filter.finds(&[name]));
        let cases = || self.groups.iter().flat_map(|group| &group.cases);
        let names_any = unnamed.len() < self.groups.len() || cases().any(is_wanted);
        if !names_any && let Some(name) = cases().find_map(|case| case.id.name.as_ref()) {
            let note = format!("the filter matches no listed benchmark; one of them is `{name}`");
            progress(Event::Preparing(&note));
        }
        for &(at, label) in unnamed {
            self.groups[at].cases.retain(|case| !names_any || is_wanted(case));
            self.workloads.entry(Arc::clone(label)).and_modify(|own| own.is_filtered = !names_any);
        }
    }

    /// A workload as one case, and its sessions.
    fn open(
        &self,
        workload: &'a Workload,
        places: &BySide<Places<'a>>,
        form: Form,
    ) -> (Group, PlannedWorkload<'a>) {
        let (config, plan, bench) = (self.config, self.lane.plan, &workload.bench);
        let mut built = BySide::from_fn(|side| {
            let &(build, workload) = places[side].get(&*workload.label)?;
            Some(BuiltWorkload::new(
                build,
                workload,
                form,
                side == Side::Baseline && config.is_project(),
            ))
        });
        if let BySide { baseline: Some(old), candidate: Some(new) } = &mut built {
            Place::even_out([&mut old.place, &mut new.place]);
        }
        let id = CaseId { bench: Arc::clone(&workload.label), name: None };
        let case = Case { id, sides: BySide::from_fn(|side| built[side].is_some()) };
        let mut group = Group::plain(vec![case], limits(config, plan, workload, form));
        group.has_cpu_clock = bench.harness.is_some();
        group.quietest = match plan.together.or(bench.together).or(config.file.together) {
            _ if workload.harness().is_some_and(|harness| !harness.is_timed()) => Method::default(),
            Some(true) => method(Clock::Cpu, Mode::Together),
            _ if bench.harness.is_none() => Method::default(),
            Some(false) => method(Clock::Cpu, Mode::Turns),
            None => method(Clock::Cpu, Mode::Together),
        };
        let open = |built: BuiltWorkload<'a>| {
            let session = self.sessions.open(built.clone(), plan);
            PlannedSide { built, session, fault: None, runs: 0.into() }
        };
        // Each run has a new server, which is what needs warming up.
        let server_warmup =
            if bench.serve.is_some() { std::mem::take(&mut group.limits.warmup) } else { 0 };
        let planned = PlannedWorkload {
            workload,
            sides: BySide::from_fn(|side| built[side].take().map(open)),
            form,
            is_filtered: false,
            variant: None,
            server_warmup,
            layouts_wanted: plan.layouts.or(config.layouts_of(workload)),
            layouts: Default::default(),
            startup: Default::default(),
            seed: fastrand::u64(..),
            learnt: Default::default(),
        };
        // Other commands may share files, so they run side by side only if that is asked for.
        group.may_overlap =
            form == Form::Live && (planned.is_bare_harness() || plan.jobs > Some(1));
        group.may_slice = bench.harness.is_none() || planned.is_all(|it| it.has_sliced_clock);
        if bench.harness.is_some() {
            group.least_pair = 2 * Size::PAIR.span * planned.twins();
        }
        (group, planned)
    }
}

/// The flags, then the benchmark's keys, then the file's, then the defaults.
fn limits(config: &Config, plan: &Plan, workload: &Workload, form: Form) -> Limits {
    let (bench, file) = (&workload.bench, &config.file);
    let (usual, runs) = match form {
        Form::Snapshot => (Limits::SNAPSHOT, bench.runs.or(file.runs)),
        // The runs that size and probe a harness's case also warm it up.
        Form::Live if bench.harness.is_some() => {
            let usual = Limits { most_runs: MOST_RUNS_OF_HARNESS, warmup: 0, budget: None };
            (usual, bench.max_runs.or(file.max_runs))
        }
        Form::Live => (Limits::LIVE, bench.max_runs.or(file.max_runs)),
    };
    let asked = Limits {
        most_runs: runs.map_or(usual.most_runs, usize::from),
        warmup: bench.warmup.or(file.warmup).unwrap_or(usual.warmup),
        budget: bench.budget.map(|time| time.0),
    };
    plan.limits(asked, form == Form::Live)
}

/// Deals the cases out in turn, among the shards that have built their workload. Those of the base
/// alone come last, so that a snapshot and a live comparison deal alike.
fn shard(plan: &Plan, groups: &mut [Group], workloads: &Workloads<'_>) -> Result<(), Error> {
    let Some(whole) = plan.shard else { return Ok(()) };
    let mut dealt = [0, 0];
    for in_candidate in [true, false] {
        for group in groups.iter_mut() {
            group.cases.retain(|case| {
                let (shard, dealt) = match workloads[&case.id.bench].workload.part {
                    Part::Dealt(own) => (own, &mut dealt[1]),
                    _ => (whole, &mut dealt[0]),
                };
                *dealt += u32::from(case.sides.candidate == in_candidate);
                case.sides.candidate != in_candidate
                    || *dealt % shard.count == shard.index % shard.count
            });
        }
    }
    let advice = match dealt {
        _ if groups.iter().any(|group| !group.cases.is_empty()) => return Ok(()),
        [0, 0] => return Ok(()),
        [count, 0] => format!("at most {count}"),
        _ => "fewer".to_owned(),
    };
    Err(Error::Invalid(format!("shard {whole} has nothing to run; use {advice} shards")))
}

fn places_in(builds: &[Build]) -> Places<'_> {
    let workloads =
        builds.iter().flat_map(|build| build.recipe.workloads.iter().map(move |w| (build, w)));
    workloads.map(|(build, workload)| (&*workload.label, (build, workload))).collect()
}
