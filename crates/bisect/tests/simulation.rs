//! Searches through made-up histories. Each comparison has the real gate's stopping rule and
//! verdict, and only the times are invented.

use fastrand::Rng;
use iron_bisect::{Answer, Bisection, Graph, Measure, Purpose, RangeKind, Reading, Step, search};
use iron_envelope::{Benchmark, Better, Metric};
use iron_schedule::{Plan, Side, live};
use iron_verdict::Options;

/// Commit 0 is the good one, unless `boundary` says that there are older ones before it.
#[derive(Clone)]
struct History {
    parents: Vec<Vec<usize>>,
    boundary: usize,
    /// Each commit's true time.
    times: Vec<f64>,
    broken: Vec<usize>,
    /// The standard deviation of the logarithm of one run's time.
    noise: f64,
    /// The step at which the sides' times are swapped for those that mislead the most.
    lie_at: Option<usize>,
    stop_at: Option<usize>,
    steps: usize,
    rng: Rng,
}

impl History {
    /// `losses` has the fraction that some commits add to their own time and their descendants'.
    fn new(parents: Vec<Vec<usize>>, losses: &[(usize, f64)]) -> Self {
        fn has(parents: &[Vec<usize>], commit: usize, other: usize) -> bool {
            commit == other || parents[commit].iter().any(|&parent| has(parents, parent, other))
        }
        let time = |commit| {
            let inside = losses.iter().filter(|(at, _)| has(&parents, commit, *at));
            inside.map(|(_, loss)| 1.0 + loss).product()
        };
        Self {
            times: (0..parents.len()).map(time).collect(),
            parents,
            boundary: 1,
            broken: Vec::new(),
            noise: 0.02,
            lie_at: None,
            stop_at: None,
            steps: 0,
            rng: Rng::with_seed(0),
        }
    }

    fn line(commits: usize, losses: &[(usize, f64)]) -> Self {
        Self::new((0..=commits).map(|at| at.checked_sub(1).into_iter().collect()).collect(), losses)
    }

    /// Commits 1 to 4 are the main line and 5 to 8 a branch from 2. They merge in 9, before 10.
    fn merged(losses: &[(usize, f64)]) -> Self {
        let parents: [&[usize]; 11] =
            [&[], &[0], &[1], &[2], &[3], &[2], &[5], &[6], &[7], &[4, 8], &[9]];
        Self::new(parents.map(Vec::from).into(), losses)
    }

    fn search(&self, seed: u64) -> Bisection {
        let mut graph = Graph::default();
        for (at, parents) in self.parents.iter().enumerate() {
            match at < self.boundary {
                true => graph.add_boundary(&at.to_string(), ""),
                false => graph.add(&at.to_string(), "", parents.clone()),
            };
        }
        search(&graph, &mut Self { rng: Rng::with_seed(seed), ..self.clone() }).unwrap()
    }

    #[track_caller]
    fn always_blames(&self, expected: &[usize]) {
        for seed in 0..10 {
            let found = self.search(seed);
            assert_eq!(culprits(&found), expected, "seed {seed}: {found:?}");
        }
    }
}

impl Measure for History {
    fn compare(&mut self, step: &Step) -> Option<Answer> {
        self.steps += 1;
        if self.stop_at == Some(self.steps) {
            return None;
        }
        if let Some(commit) = [step.old, step.new].into_iter().find(|at| self.broken.contains(at)) {
            return Some(Answer::Unbuilt(commit));
        }
        let (old, mut new) = (self.times[step.old], self.times[step.new]);
        if self.lie_at == Some(self.steps) {
            new = if new > old { old } else { self.times[self.times.len() - 1] };
        }
        let mut plan = Plan::default();
        plan.seed = Some(self.rng.u64(..));
        if let Purpose::Probe(pairs) = step.purpose {
            plan.max_runs = Some(pairs);
        }
        let mut run = |side| {
            let radius = (-2.0 * (1.0 - self.rng.f64()).ln()).sqrt();
            let normal = radius * (std::f64::consts::TAU * self.rng.f64()).cos();
            let time = if side == Side::Baseline { old } else { new } * (self.noise * normal).exp();
            let metric = Metric::from_value("time", time).with_better(Better::Lower);
            vec![Benchmark::new("work").with_metric(metric)]
        };
        let options = Options::default();
        let rows = live(&mut run, &plan, &options, &mut |_| {}).compare(&options).metrics;
        let readings = rows.iter().filter_map(Reading::of).collect();
        Some(Answer::Ran { readings, lacking_in_old: Vec::new() })
    }
}

fn culprits(found: &Bisection) -> Vec<usize> {
    found.culprits.iter().map(|culprit| culprit.commit.commit.parse().unwrap()).collect()
}

fn ranges(found: &Bisection) -> Vec<(RangeKind, Vec<usize>)> {
    let numbers = |range: &iron_bisect::Range| {
        (range.kind, range.commits.iter().map(|at| at.commit.parse().unwrap()).collect())
    };
    found.ranges.iter().map(numbers).collect()
}

/// `SEARCHES=1000 cargo test -p iron-bisect a_step -- --nocapture` gives the manual's figures.
#[test]
#[allow(clippy::print_stdout)]
fn a_step_of_twice_the_noise_is_found_among_64_commits() {
    let searches = std::env::var("SEARCHES").map_or(100, |count| count.parse().unwrap());
    let (mut right, mut wrong, mut with_range, mut comparisons) = (0, 0, 0, 0);
    for seed in 0..searches {
        let culprit = 1 + seed as usize % 64;
        let found = History { noise: 0.05, ..History::line(64, &[(culprit, 0.1)]) }.search(seed);
        right += u64::from(culprits(&found) == [culprit]);
        wrong += u64::from(culprits(&found).iter().any(|&named| named != culprit));
        with_range += u64::from(!found.ranges.is_empty());
        comparisons += found.comparisons;
    }
    println!("{right} right, {wrong} wrong, {with_range} with a range, {comparisons} comparisons");
    assert!(
        right * 100 >= searches * 95 && wrong * 100 <= searches,
        "{right} right, {wrong} wrong"
    );
}

#[test]
fn with_no_loss_nothing_is_searched() {
    let found = History::line(20, &[]).search(0);
    assert!(found.regressions.is_empty() && found.culprits.is_empty() && found.ranges.is_empty());
    assert_eq!(found.comparisons, 1);
}

#[test]
fn the_only_commit_needs_no_second_comparison() {
    let found = History::line(1, &[(1, 0.2)]).search(0);
    assert_eq!((culprits(&found), found.comparisons), (vec![1], 1));
}

#[test]
fn one_false_reading_does_not_lose_the_culprit() {
    for step in 2..=7 {
        History { lie_at: Some(step), ..History::line(64, &[(23, 0.2)]) }.always_blames(&[23]);
    }
}

#[test]
fn two_losses_give_two_culprits() {
    History::line(64, &[(12, 0.1), (45, 0.1)]).always_blames(&[12, 45]);
    History::line(64, &[(30, 0.5), (31, 0.1)]).always_blames(&[30, 31]);
    History::line(64, &[(5, 0.1), (50, 0.3)]).always_blames(&[5, 50]);
}

#[test]
fn a_loss_that_creeps_is_called_spread() {
    let creep: Vec<_> = (20..35).map(|commit| (commit, 0.01)).collect();
    for seed in 0..10 {
        let found = History { noise: 0.01, ..History::line(64, &creep) }.search(seed);
        assert_eq!(culprits(&found), [0; 0]);
        let [(RangeKind::Spread, commits)] = &ranges(&found)[..] else { panic!("{found:?}") };
        assert!((23..32).all(|commit| commits.contains(&commit)), "{commits:?}");
    }
}

#[test]
fn skipped_commits_are_passed_over_or_named_as_a_range() {
    let broken = History { broken: (28..36).collect(), ..History::line(64, &[(50, 0.2)]) };
    broken.always_blames(&[50]);
    assert!((1..4).contains(&broken.search(0).skipped.len()));

    for seed in 0..10 {
        let found = History { broken: (28..36).collect(), ..History::line(64, &[(30, 0.2)]) };
        let found = found.search(seed);
        assert_eq!(culprits(&found), [0; 0]);
        assert_eq!(ranges(&found)[0], (RangeKind::Hidden, (28..=36).collect()));
        assert_eq!(found.skipped.len(), 8);
    }
}

#[test]
fn a_merge_is_blamed_only_for_its_own_loss() {
    for commit in 1..=10 {
        History::merged(&[(commit, 0.2)]).always_blames(&[commit]);
    }
    History::merged(&[(4, 0.2), (8, 0.2)]).always_blames(&[4, 8]);
    History::merged(&[(6, 0.2), (9, 0.2)]).always_blames(&[6, 9]);
}

#[test]
fn a_branch_is_not_blamed_for_lacking_a_gain_that_came_after_its_fork() {
    let parents: [&[usize]; 8] = [&[], &[0], &[0], &[2], &[3], &[1], &[5, 4], &[6]];
    for commit in 2..=7 {
        let history = History::new(parents.map(Vec::from).into(), &[(1, -0.5), (commit, 0.2)]);
        History { boundary: 2, ..history }.always_blames(&[commit]);
    }
}

#[test]
fn a_search_that_is_stopped_names_the_commits_that_are_left() {
    let found = History { stop_at: Some(4), ..History::line(64, &[(40, 0.3)]) }.search(0);
    assert!(!found.finished && found.culprits.is_empty());
    assert_eq!(ranges(&found), [(RangeKind::Undecided, (33..=48).collect())]);
}
