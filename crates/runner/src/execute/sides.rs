//! One run of each side that has some cases, in turns or together.

use std::path::Path;
use std::time::Duration;

use iron_envelope::{Benchmark, Caveat, CaveatKind, Clock, Mode};
use iron_schedule::{BySide, Case, Side};

use super::Machine;
use super::run::{Answer, Fault, HarnessRun, Run, Tools};
use super::setup::Setup;
use super::together::{Rendezvous, run_watched};
use crate::activity::{Activity, Scope, Trace, Window};
use crate::harness::{Meeting, Order, Purpose, Size, Trial};
use crate::process::Outcome;

/// A check is one short run, so it is sampled closely. Nothing of it is timed.
const CHECK_INTERVAL: Duration = Duration::from_micros(400);

/// The pairs of a case add up, so each is sampled seldom enough not to disturb it.
const PAIR_INTERVAL: Duration = Duration::from_millis(2);

const RIVAL_SERVER: &str = "`ready` succeeded before `serve` was started, so another server may have \
                            answered; stop it, or make `ready` wait for this one";

/// How to run both sides once.
#[derive(Clone, Copy)]
pub(super) struct Turn<'a> {
    /// All are on the same sides.
    pub cases: &'a [&'a Case],
    pub first: Side,
    pub purpose: Purpose,
    pub size: Size,
    pub clock: Clock,
    pub mode: Mode,
    /// Each side's program in the layout of this pair.
    pub files: Option<BySide<&'a Path>>,
}

/// What one side's run gave.
#[derive(Default)]
pub(super) struct Ran {
    pub results: Vec<Benchmark>,
    /// There is none where it gave no figures.
    pub outcome: Option<Outcome>,
    windows: Vec<Window>,
    whole: Window,
    pub trace: Trace,
}

impl Ran {
    pub(super) fn has_failed(&self) -> bool {
        self.results.iter().any(|result| result.failure().is_some())
    }

    /// When this case was being timed, as closely as that is known.
    pub(super) fn window(&self, case: &Case) -> &Window {
        let is_own = |window: &&Window| {
            window.case.is_none() || window.case.as_deref() == case.id.name.as_deref()
        };
        self.windows.iter().find(is_own).unwrap_or(&self.whole)
    }

    pub(super) fn activity(&self, case: &Case, setup: &Setup<'_>) -> Activity {
        let scope = setup.workload().harness().map_or(Scope::Tree, |h| h.traits().scope);
        self.trace.activity(self.window(case), scope)
    }

    /// The size that its harness would choose after this run.
    pub(super) fn next_size(&self, side: Side, setup: &Setup<'_>, size: Size) -> Option<Size> {
        let (program, outcome) = (setup.trees[side].as_ref()?.program?, self.outcome.as_ref()?);
        let window = self.windows.first().map(Window::length);
        let trial = Trial { program, size, rows: &self.results, outcome, window };
        setup
            .workload()
            .harness()
            .filter(|_| !self.has_failed())
            .map(|harness| harness.size(&trial))
    }
}

impl Machine<'_> {
    pub(super) fn run_sides(&mut self, setup: &Setup<'_>, turn: Turn<'_>) -> BySide<Ran> {
        let names: Vec<&str> =
            turn.cases.iter().filter_map(|case| case.id.name.as_deref()).collect();
        let (seed, mut ran) = (fastrand::u32(1..), BySide::<Ran>::default());
        let sides = [turn.first, turn.first.other()];
        let scratch = self.tools.each_ref().map(|tools| tools.scratch.path().to_owned());
        let pins_itself = setup.workload().harness().is_some_and(|h| h.traits().pins_itself);
        let core =
            self.cores.as_ref().filter(|_| turn.mode == Mode::Together).map(|cores| cores.any());
        let folder =
            core.filter(|_| pins_itself).and_then(|_| tempfile::tempdir_in(&scratch[0]).ok());
        let meeting =
            core.zip(folder.as_ref()).map(|(core, folder)| Meeting { core, folder: folder.path() });
        let plan = self.plan;
        let run_of = |side: Side, slot: usize, rendezvous: Option<Rendezvous>| {
            let tree = setup.trees[side].as_ref().filter(|_| turn.cases[0].sides[side])?;
            let Turn { purpose, size, clock, files, .. } = turn;
            let order = Order {
                cases: &names,
                purpose,
                size,
                clock,
                scratch: &scratch[slot],
                seed,
                meeting,
            };
            let harness = tree.workload.harness().zip(tree.program);
            let file = files.map(|files| files[side]);
            Some(Run {
                workload: tree.workload,
                site: &tree.build.site,
                place: &tree.place,
                plan,
                cases: &names,
                clock,
                harness: harness.map(|(harness, program)| HarnessRun {
                    harness,
                    program,
                    file,
                    order,
                }),
                is_older: tree.is_older,
                server_warmup: setup.server_warmup,
                is_first: tree.runs == 0,
                rendezvous,
            })
        };

        let (mut answers, mut has_rival) = (Vec::new(), BySide::<bool>::default());
        if let (Some(cores), Some(core)) = (&self.cores, core) {
            let confine = |tools: &[Tools; 2], core| {
                tools.iter().for_each(|t| cores.confine(&t.launcher, core))
            };
            confine(&self.tools, Some(core).filter(|_| meeting.is_none()));
            let slots = sides.into_iter().zip(Rendezvous::pair()).enumerate();
            let runs =
                slots.filter_map(|(slot, (side, rendezvous))| run_of(side, slot, Some(rendezvous)));
            let watched = run_watched(runs.zip(&mut self.tools).collect(), PAIR_INTERVAL);
            answers.extend(sides.into_iter().zip(watched));
            confine(&self.tools, None);
        } else {
            for side in sides.into_iter().filter(|_| !plan.is_stopped()) {
                let (Some(run), Some(tree)) = (run_of(side, 0, None), &setup.trees[side]) else {
                    continue;
                };
                if run.is_first {
                    self.watcher.expect(&run.workload.label, run.programs());
                }
                let tools = &mut self.tools[0];
                let answer = match &tree.fault {
                    Some(fault) => (Err(fault.clone()), Trace::default()),
                    None if turn.purpose == Purpose::Check => {
                        run_watched(vec![(run, tools)], CHECK_INTERVAL).remove(0)
                    }
                    None if turn.clock == Clock::Cpu => {
                        run_watched(vec![(run, tools)], PAIR_INTERVAL).remove(0)
                    }
                    None => (run.with_reference(tree.runs % 2 == 1, tools), Trace::default()),
                };
                has_rival[side] = std::mem::take(&mut self.tools[0].rival_server);
                answers.push((side, answer));
            }
        }
        for (side, (answer, trace)) in answers {
            ran[side] = match answer {
                Ok(Answer { results, outcome, span, windows }) => Ran {
                    results,
                    outcome: Some(outcome),
                    windows,
                    whole: Window::of_run(span),
                    trace,
                },
                Err(fault) => {
                    let failed = |fault: &Fault| Some(run_of(side, 0, None)?.failed(fault));
                    Ran { results: failed(&fault).unwrap_or_default(), ..Ran::default() }
                }
            };
            for result in ran[side].results.iter_mut().filter(|_| has_rival[side]) {
                result.caveats.push(Caveat::new(CaveatKind::RivalProcess, RIVAL_SERVER));
            }
        }
        self.watcher.after_run(&setup.workload().label);
        ran
    }
}
