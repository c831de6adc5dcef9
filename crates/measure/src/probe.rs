//! What comes before a case's first pair: its size, and a look at how it uses the machine.

use iron_build::Form;
use iron_envelope::{CaseId, Clock, Method, Mode};
use iron_harness::{Purpose, Size};
use iron_process::activity::{self, Scope};
use iron_schedule::{Obstacle, Side};

use crate::lane::Lane;
use crate::obstacles;
use crate::pair_order::{Observed, PairOrder, has_failed, size_for_both};
use crate::planned::PlannedWorkload;

/// Taking turns costs much precision, so what a probe finds must show in this many in a row.
const PROBES: usize = 3;

/// A probe with more samples than this needs no repeating.
const CONCLUSIVE_SAMPLES: u32 = 500;

/// Nor does one whose other threads did more work than this share of its time.
const CONCLUSIVE_HELP: f64 = 0.5;

/// The size of a case's runs, and what keeps it from the method that was wanted.
pub(crate) type Probed = (Size, Vec<Obstacle>);

/// Probes the cases of a pair that is to come. Its size and its purpose are ignored.
pub(crate) fn probe(
    lane: &mut Lane<'_>,
    planned: &PlannedWorkload<'_>,
    wanted: PairOrder<'_>,
) -> Vec<Probed> {
    let alone = PairOrder {
        first: Side::Baseline,
        purpose: Purpose::Pair,
        size: if planned.form == Form::Live { Size::PAIR } else { Size::SNAPSHOT },
        method: Method::default(),
        shares_core: true,
        files: None,
        ..wanted
    };
    let mut prober = Prober { lane, planned, wanted: wanted.method };
    // Where a run tells its cases apart, they can all be probed in the same processes.
    let at_once = (alone.cases.len() > 1 && planned.keeps_step()).then(|| prober.probe(alone));
    at_once.flatten().unwrap_or_else(|| {
        let singly = alone.cases.chunks(1).map(|cases| prober.probe(PairOrder { cases, ..alone }));
        singly.flatten().flatten().collect()
    })
}

struct Prober<'p, 'l, 'w> {
    lane: &'p mut Lane<'l>,
    planned: &'p PlannedWorkload<'w>,
    wanted: Method,
}

impl Prober<'_, '_, '_> {
    /// There is no answer where several cases fail, or cannot be told apart.
    fn probe(&mut self, alone: PairOrder<'_>) -> Option<Vec<Probed>> {
        let sizes = self.sizes(alone)?;
        let is_wanted = self.wanted.clock == Clock::Cpu;
        let known = |(case, size)| self.known_obstacle(case, size).filter(|_| is_wanted);
        let known = alone.cases.iter().zip(sizes.iter().copied()).map(known);
        let mut found = Vec::from_iter(sizes.iter().copied().zip(known.map(Vec::from_iter)));
        let mut left =
            Vec::from_iter((0..found.len()).filter(|&at| is_wanted && found[at].1.is_empty()));
        while let Some(size) = left.first().map(|&at| sizes[at]) {
            let places = Vec::from_iter(left.extract_if(.., |at| sizes[*at] == size));
            let cases = Vec::from_iter(places.iter().map(|&at| alone.cases[at].clone()));
            let all = self.look_for_obstacles(PairOrder { cases: &cases, size, ..alone })?;
            places.into_iter().zip(all).for_each(|(at, own)| found[at] = own);
        }
        Some(found)
    }

    /// Makes short runs until the harness knows how much work each case needs.
    fn sizes(&mut self, alone: PairOrder<'_>) -> Option<Vec<Size>> {
        let (planned, harness) = (self.planned, self.planned.workload.harness());
        let trial = planned.built().find_map(|built| harness?.trial_size(built.program?));
        let trial = trial.filter(|_| planned.form == Form::Live && alone.cases[0].name.is_some());
        let (mut sizes, mut trials) =
            (vec![alone.size; alone.cases.len()], vec![trial; alone.cases.len()]);
        let mut own_clocks = vec![0; trials.len()];
        while let Some(&size) = trials.iter().flatten().next() {
            let places = Vec::from_iter((0..trials.len()).filter(|&at| trials[at] == Some(size)));
            let cases = Vec::from_iter(places.iter().map(|&at| alone.cases[at].clone()));
            let observed = self.lane.measure(planned, PairOrder { cases: &cases, size, ..alone });
            for (number, &at) in places.iter().enumerate() {
                let next = size_for_both(&observed, number).filter(|_| !has_failed(&observed));
                // One stall in so short a run can look like a clock of the case's own.
                let has_own_clock = next.is_some_and(|next| next.has_own_clock);
                own_clocks[at] += usize::from(has_own_clock);
                let is_doubtful = has_own_clock && size.speed > 1 && own_clocks[at] < PROBES;
                trials[at] = next.filter(|next| next.is_trial).or(is_doubtful.then_some(size));
                sizes[at] = next.or((places.len() == 1).then_some(alone.size))?;
            }
        }
        Some(sizes)
    }

    /// An obstacle that it takes no run to find.
    fn known_obstacle(&self, case: &CaseId, size: Size) -> Option<Obstacle> {
        let (lane, planned) = (&self.lane, self.planned);
        let has_own_clock =
            planned.workload.harness().is_some_and(|h| h.has_own_clock(case.label()));
        let known = [
            lane.is_gpu.then_some(Obstacle::Gpu),
            planned.built().find_map(|built| obstacles::in_keys(built.workload)),
            lane.cores.is_none().then_some(Obstacle::System),
            planned.lacks_cpu_clock().then_some(Obstacle::NoCpuClock),
            (size.has_own_clock || has_own_clock).then_some(Obstacle::OwnClock),
        ];
        known.into_iter().flatten().next()
    }

    /// Runs each side by itself with every core, until what that shows is certain.
    fn look_for_obstacles(&mut self, alone: PairOrder<'_>) -> Option<Vec<Probed>> {
        let mut found = vec![(alone.size, Vec::new()); alone.cases.len()];
        let (mut doubtful, mut longer) = (Vec::from_iter(0..found.len()), None);
        for _ in 0..PROBES {
            if doubtful.is_empty() || self.lane.plan.is_stopped() {
                break;
            }
            let cases = Vec::from_iter(doubtful.iter().map(|&at| alone.cases[at].clone()));
            let size = longer.unwrap_or(found[doubtful[0]].0);
            let order = PairOrder { cases: &cases, purpose: Purpose::Probe, size, ..alone };
            let observed = self.lane.measure(self.planned, order);
            if has_failed(&observed) && cases.len() > 1 {
                return None;
            }
            let mut learnt = self.planned.learnt();
            learnt.plain_check.note_probe(&cases, &observed);
            let bytes = observed.iter().filter_map(|(run, _)| run.max_rss).sum();
            learnt.peak_bytes[0] = learnt.peak_bytes[0].max(Some(bytes));
            drop(learnt);
            for (number, at) in std::mem::take(&mut doubtful).into_iter().enumerate() {
                let (obstacles, is_certain) = self.obstacles_in(&observed, &cases[number], bytes);
                let next = size_for_both(&observed, number).filter(|_| longer.is_none());
                found[at] = (next.unwrap_or(found[at].0), obstacles);
                doubtful.extend((!is_certain).then_some(at));
            }
            if let Some(&at) = doubtful.iter().find(|&&at| found[at].1[0] == Obstacle::Parallel) {
                let took = observed.iter().map(|(run, _)| run.window(&alone.cases[at]).length());
                longer.get_or_insert(found[at].0.for_recheck(took.max().unwrap_or_default()));
            }
        }
        Some(found)
    }

    /// What a probe shows of one case, and whether another probe could not show otherwise.
    fn obstacles_in(
        &self,
        observed: &Observed,
        case: &CaseId,
        bytes: u64,
    ) -> (Vec<Obstacle>, bool) {
        if has_failed(observed) {
            return (vec![Obstacle::FailedProbe], true);
        }
        if observed.iter().any(|(_, trace)| trace.uses_gpu) {
            return (vec![Obstacle::Gpu], true);
        }
        let (mut seen, mut is_conclusive) = (Vec::new(), false);
        for (run, trace) in observed.iter() {
            let window = run.window(case);
            let [counted, all] =
                [self.planned.scope(), Scope::Tree].map(|s| trace.activity(&window, s));
            let obstacle = obstacles::in_probe(counted, all, &window);
            let is_helped = window.helped() > Some(window.length().mul_f64(CONCLUSIVE_HELP));
            is_conclusive |= all.samples > CONCLUSIVE_SAMPLES
                || window.is_parallel && obstacle == Some(Obstacle::Parallel)
                || is_helped && obstacle == Some(Obstacle::Parallel) && all.waiting == 0;
            seen.extend(obstacle);
        }
        // What rules out slices on either side rules them out for both.
        let seen = seen.into_iter().min_by_key(|obstacle| obstacle.allows_slices());
        let harness = self.planned.workload.harness();
        let is_asked = harness.is_some_and(|harness| harness.wants_wall_clock(case.label()));
        let mut obstacles = Vec::from_iter(seen.or(is_asked.then_some(Obstacle::WallClock)));
        // A harness that gave no window did not read iron's clock.
        let is_unclocked =
            harness.is_some() && observed.iter().any(|(run, _)| run.windows.is_empty());
        if is_unclocked && obstacles.iter().any(|obstacle| obstacle.allows_slices()) {
            obstacles.push(Obstacle::NoCpuClock);
        }
        let is_tight = activity::free_memory().is_some_and(|free| bytes > free / 5 * 4);
        obstacles
            .extend((is_tight && self.wanted.mode == Mode::Together).then_some(Obstacle::Memory));
        (obstacles, seen.is_none() || is_conclusive)
    }
}
