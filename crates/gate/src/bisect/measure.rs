//! Answers the search's questions by building commits and comparing them live.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use iron_bisect::{Answer, Graph, Measure, Purpose, RowId, Step};
use iron_build::Builder;
use iron_envelope::CaseId;
use iron_measure::Processes;
use iron_schedule::{Event, Goal, Live, Plan, Progress};

use super::journal::{Entry, Journal};
use super::readings::{self, Try};
use crate::error::{Error, short};
use crate::measure::measure;
use crate::plan::{Trees, plan};
use crate::project::Project;
use crate::relabel::drop_ignored_params;
use crate::settings::Settings;
use crate::tree::BuiltTree;

/// A case that crashes is measured this many times before its commit is blamed, since it may be flaky.
const MOST_TRIES: usize = 3;

pub(super) struct Commits<'a, 'p> {
    project: &'a Project<'a>,
    builder: Builder<'a>,
    graph: &'a Graph,
    progress: &'a mut Progress<'p>,
    /// The commits of the last comparison. The checkouts of all others are free to be reused.
    built: HashMap<usize, BuiltTree>,
    /// The time spent measuring, builds aside.
    spent: Duration,
    steps: usize,
    pub journal: Journal,
    /// What ended the search, if it was neither the budget nor an interruption.
    pub error: Option<Error>,
    /// Why the last build failed, with the end of its output.
    pub last_failure: Option<String>,
}

impl Measure for Commits<'_, '_> {
    fn compare(&mut self, step: &Step) -> Option<Answer> {
        self.steps += 1;
        if let Some(answer) = self.journal.replay(step) {
            if self.steps == 1 {
                let steps = self.journal.unused() + 1;
                self.say(&format!("going on with an earlier search, after its step {steps}"));
            }
            return Some(answer);
        }
        let plan = &self.project.settings.plan;
        let is_out_of_time = self.steps > 1 && plan.budget.is_some_and(|all| self.spent >= all);
        if plan.is_stopped() || is_out_of_time {
            return None;
        }
        let entry = self.measure(step);
        // A step that was cut short may look like a failure, and must be taken again.
        if plan.is_stopped() {
            return None;
        }
        let entry = entry.map_err(|error| self.error = Some(error)).ok()?;
        let answer = entry.answer.clone();
        if let Err(cause) = self.journal.record(entry) {
            self.say(&format!("this step cannot be saved for resuming: {cause}"));
        }
        Some(answer)
    }
}

impl<'a, 'p> Commits<'a, 'p> {
    pub(super) fn new(
        project: &'a Project<'a>,
        graph: &'a Graph,
        journal: Journal,
        progress: &'a mut Progress<'p>,
    ) -> Result<Self, Error> {
        let (built, spent, steps, error, last_failure) = Default::default();
        let builder = project.builder()?;
        Ok(Self {
            project,
            builder,
            graph,
            progress,
            built,
            spent,
            steps,
            journal,
            error,
            last_failure,
        })
    }

    fn measure(&mut self, step: &Step) -> Result<Entry, Error> {
        let entry = |answer, warnings| Ok(Entry { step: step.clone(), answer, warnings });
        self.announce(step);
        self.built.retain(|&commit, _| commit == step.old || commit == step.new);
        let (mut tries, mut had_full_disk) = (Vec::<Try>::new(), false);
        let mut only = step.rows.iter().map(case).collect::<Option<HashSet<_>>>();
        for commit in [step.old, step.new] {
            // The search cannot do without an end, so a build that may be flaky gets a second try.
            if !(self.build(commit)? || step.purpose == Purpose::Show && self.build(commit)?) {
                return entry(Answer::Unbuilt(commit), Vec::new());
            }
        }
        loop {
            match self.try_once(step, only.as_ref().filter(|only| !only.is_empty())) {
                Ok(own) => tries.push(own),
                // Neither commit has the benchmark.
                Err(Error::NothingSelected)
                    if step.purpose != Purpose::Show || !tries.is_empty() =>
                {
                    break;
                }
                // The idle checkouts have made way by now.
                Err(Error::Git(iron_baseline::Error::DiskFull(_))) if !had_full_disk => {
                    had_full_disk = true;
                    continue;
                }
                Err(other) => return Err(other),
            }
            only = tries.last().map(Try::crashed).filter(|crashed| !crashed.is_empty());
            if only.is_none()
                || tries.len() == MOST_TRIES
                || self.project.settings.plan.is_stopped()
            {
                break;
            }
            self.say("measuring again what crashed");
        }
        let warnings = match step.purpose {
            Purpose::Show => readings::warnings(&tries),
            _ => Vec::new(),
        };
        match tries.is_empty() {
            true => {
                entry(Answer::Ran { readings: Vec::new(), lacking_in_old: Vec::new() }, warnings)
            }
            false => entry(readings::answer(step, &tries), warnings),
        }
    }

    /// Compares the step's two commits, which are built, in these cases or else in all.
    fn try_once(&mut self, step: &Step, only: Option<&HashSet<CaseId>>) -> Result<Try, Error> {
        let settings = Settings { plan: self.plan(step.purpose), ..self.project.settings.clone() };
        let (project, options) =
            (&Project::open(&self.project.config, &settings)?, &settings.options);
        let (old, new) = (&self.built[&step.old], &self.built[&step.new]);
        let began = Instant::now();
        let trees = Trees { baseline: Some(old), candidate: new };
        let sides = plan(project, trees, &Processes, self.progress).and_then(|mut planned| {
            only.inspect(|only| planned.keep_only(only));
            planned.spare(self.progress)?;
            measure(project, planned, Goal::Comparison(options), None, self.progress)
        });
        self.spent += began.elapsed();
        // A checkout that was deleted has no benchmarks to list, which is not its commit's fault.
        [old, new].into_iter().try_for_each(BuiltTree::verify)?;
        let live = Live::from(sides?.0);
        old.check_after(&live.baseline, None, project)?;
        new.check_after(&live.candidate, None, project)?;
        let mut comparison = live.compare(options);
        drop_ignored_params(&mut comparison, [&live.baseline, &live.candidate], options);
        Ok(Try { comparison, live })
    }

    /// Gives false for a commit that does not build.
    fn build(&mut self, commit: usize) -> Result<bool, Error> {
        if self.built.contains_key(&commit) {
            return Ok(true);
        }
        let hash = &self.graph.commit(commit).commit;
        match BuiltTree::of_commit(
            hash,
            short(hash),
            (self.project, &mut self.builder),
            self.progress,
        ) {
            Ok(tree) => _ = self.built.insert(commit, tree),
            Err(Error::Base { cause, .. }) => {
                if self.steps > 1 {
                    self.say(&format!("skipping {}: {cause}", short(hash)));
                }
                self.last_failure = Some(cause);
                return Ok(false);
            }
            Err(other) => return Err(other),
        }
        Ok(true)
    }

    /// Each step may take a share of the time that is left, so that some is kept for the last.
    fn plan(&self, purpose: Purpose) -> Plan {
        let mut plan = self.project.settings.plan.clone();
        let shares = match purpose {
            Purpose::Probe(pairs) => {
                let pairs = pairs.min(plan.runs.or(plan.max_runs).unwrap_or(pairs));
                (plan.runs, plan.max_runs) = (plan.runs.map(|_| pairs), Some(pairs));
                6
            }
            Purpose::Show | Purpose::Confirm => 2,
        };
        plan.budget = plan.budget.map(|all| all.saturating_sub(self.spent) / shares);
        plan.may_overrun = true;
        plan
    }

    fn announce(&mut self, step: &Step) {
        let [old, new] = [step.old, step.new].map(|at| self.graph.commit(at));
        let verb = match step.purpose {
            Purpose::Show => "looking for a loss in",
            Purpose::Probe(_) => "trying",
            Purpose::Confirm => "confirming",
        };
        let (number, subject) = (self.steps, &new.subject);
        let (old, new) = (short(&old.commit), short(&new.commit));
        self.say(&format!("step {number}: {verb} {new} against {old}: {subject}"));
    }

    fn say(&mut self, text: &str) {
        (self.progress)(Event::Preparing(text));
    }
}

fn case(row: &RowId) -> Option<CaseId> {
    let (bench, name) = row.case.as_ref()?;
    Some(CaseId { bench: bench.as_str().into(), name: name.as_deref().map(Into::into) })
}
