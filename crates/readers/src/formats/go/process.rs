//! The rows of one test binary's run.

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use iron_envelope::{Benchmark, Better, Failure, Kind, Metric, unit};
use smallvec::SmallVec;

use super::configuration::Settings;
use super::line::{Figure, Line, classify, numeric_suffix};
use crate::rows;

/// The units that Go's own harness reports.
pub(super) const STANDARD_UNITS: [(&str, Better, Kind); 4] = [
    ("ns/op", Better::Lower, Kind::Measure),
    ("MB/s", Better::Higher, Kind::Measure),
    ("B/op", Better::Lower, Kind::Count),
    ("allocs/op", Better::Lower, Kind::Count),
];

/// The row of a failure that no one benchmark is to blame for.
const WHOLE_PACKAGE: &str = "go test";

#[derive(Default)]
pub(super) struct Process<'a> {
    /// It printed its own `pkg:`.
    pub has_package: bool,
    /// It printed `PASS` or `FAIL`, so later rows are another process's.
    pub has_ended: bool,
    pub passed: Option<bool>,
    pub crash: Option<Failure>,
    /// The first benchmark function in the stack trace of a crash.
    culprit: Option<&'a str>,
    /// What the configuration lines say now, of the keys that may tell rows apart.
    pub settings: Settings<'a>,
    rows: IndexMap<Key<'a>, Row<'a>, RandomState>,
    /// Where each row keeps each unit, for lines that list them in an unusual order.
    by_unit: HashMap<(usize, &'a str), usize>,
    latest: usize,
    metrics: usize,
    has_figures: bool,
}

#[derive(PartialEq, Eq, Hash)]
struct Key<'a> {
    name: &'a str,
    settings: Settings<'a>,
}

#[derive(Default)]
struct Row<'a> {
    /// Most rows have one unit, and many small lists would fragment the heap when they are freed.
    samples: SmallVec<[Series<'a>; 1]>,
    failure: Option<Failure>,
    is_skipped: bool,
    /// Go printed this name to head a result, so it has the GOMAXPROCS suffix.
    has_full_name: bool,
}

struct Series<'a> {
    unit: &'a str,
    values: Vec<f64>,
    /// The finest of any value, since some writers drop the zeros at the end.
    print_step: Option<f64>,
}

/// Up to this many units, a search of the row is faster than a table.
const FEW_UNITS: usize = 8;
const MAX_RESERVED: usize = 32;

impl<'a> Process<'a> {
    fn row(&mut self, name: &'a str) -> &mut Row<'a> {
        let settings = &self.settings;
        // The reader mostly passes the very name that `latest_name` gave it.
        let is_latest = |key: &Key<'_>| {
            (std::ptr::eq(key.name, name) || key.name == name) && key.settings == *settings
        };
        if !self.rows.get_index(self.latest).is_some_and(|(key, _)| is_latest(key)) {
            let entry = self.rows.entry(Key { name, settings: settings.clone() });
            self.latest = entry.index();
            entry.or_insert_with(|| {
                self.metrics += settings.len();
                Row::default()
            });
        }
        &mut self.rows[self.latest]
    }

    /// The benchmark that the last line was about.
    pub(super) fn latest_name(&self) -> Option<&'a str> {
        self.rows.get_index(self.latest).map(|(key, _)| key.name)
    }

    pub(super) fn add(&mut self, name: &'a str, pairs: &[Figure<'a>]) {
        self.has_figures = true;
        // It is still running, so that was only a log line.
        self.crash = None;
        self.row(name).has_full_name = true;
        // Every benchmark has the same -count, so the first shows how much room each needs.
        let repeats =
            self.rows[0].samples.first().map_or(1, |first| first.values.len().min(MAX_RESERVED));
        let samples = &mut self.rows[self.latest].samples;
        if samples.is_empty() {
            samples.reserve_exact(pairs.len());
        }
        for &Figure { value, unit, print_step } in pairs {
            let near = samples.iter().take(FEW_UNITS).position(|known| known.unit == unit);
            let at = match near {
                Some(at) => at,
                None if samples.len() < FEW_UNITS => samples.len(),
                None => *self.by_unit.entry((self.latest, unit)).or_insert(samples.len()),
            };
            if at == samples.len() {
                samples.push(Series { unit, values: Vec::with_capacity(repeats), print_step });
                self.metrics += 1;
            }
            let series = &mut samples[at];
            series.values.push(value);
            if print_step < series.print_step {
                series.print_step = print_step;
            }
        }
    }

    pub(super) fn fail(&mut self, name: &'a str, failure: Failure) {
        if is_benchmark(name) {
            self.row(name).failure = Some(failure);
        } else {
            self.passed = Some(false);
        }
    }

    pub(super) fn skip(&mut self, name: &'a str) {
        if is_benchmark(name) {
            self.row(name).is_skipped = true;
        }
    }

    /// A line of this benchmark could not be read. It has failed if no other could.
    pub(super) fn note_gap(&mut self, name: &'a str) {
        self.row(name).has_full_name = true;
    }

    /// Looks for `example.com/pkg.BenchmarkFoo(0xc000…)`, or `….BenchmarkFoo.func1(…)`.
    pub(super) fn note_stack_frame(&mut self, line: &'a str) {
        if self.crash.is_some() && self.culprit.is_none() && line.trim_end().ends_with(')') {
            let function = line.rfind(".Benchmark").map(|dot| &line[dot + 1..]);
            self.culprit = function.and_then(|function| function.split(['(', '.']).next());
        }
    }

    /// How many results and metrics it holds.
    pub(super) fn entries(&self) -> usize {
        self.rows.len() + self.metrics
    }

    pub(super) fn is_blank(&self) -> bool {
        self.rows.is_empty() && !self.has_package && self.failure().is_none()
    }

    pub(super) fn has_figures(&self) -> bool {
        self.has_figures
    }

    pub(super) fn failure(&self) -> Option<Failure> {
        match self.passed {
            Some(true) => None,
            Some(false) => self.crash.or(Some(Failure::Error)),
            None => self.crash,
        }
    }

    /// The suffix that all its results share. `-cpu 1,2` leaves none in common.
    pub(super) fn common_suffix(&self) -> Option<&'a str> {
        let mut named = self.rows.iter().filter(|(_, row)| row.has_full_name);
        let first = numeric_suffix(named.next()?.0.name);
        Some(if named.all(|(key, _)| key.name.ends_with(first)) { first } else { "" })
    }

    /// Go leaves `suffix` off a benchmark that fails in its first iteration. It is put back, so
    /// that the failure meets the baseline's row.
    pub(super) fn into_rows(mut self, suffix: &str) -> impl ExactSizeIterator<Item = Benchmark> {
        if let Some(failure) = self.failure()
            && self.rows.values().all(|row| row.failure.is_none())
        {
            let name = self.culprit.unwrap_or(WHOLE_PACKAGE);
            let row = self.row(name);
            row.failure = Some(failure);
            row.has_full_name |= name == WHOLE_PACKAGE;
        }
        // Go reports a group as failed along with its member.
        let failed = self.rows.iter().filter(|(_, row)| row.failure.is_some());
        let groups: HashSet<&str> =
            failed.filter_map(|(key, _)| Some(key.name.rsplit_once('/')?.0)).collect();
        if !groups.is_empty() {
            self.rows.retain(|key, row| row.has_full_name || !groups.contains(key.name));
        }
        self.rows.into_iter().map(move |(key, row)| row.into_benchmark(key, suffix))
    }
}

impl Row<'_> {
    fn into_benchmark(self, key: Key<'_>, suffix: &str) -> Benchmark {
        let mut row = Benchmark::new(key.name);
        if !self.has_full_name && !key.name.ends_with(suffix) {
            row.name.push_str(suffix);
        }
        row.params.extend(key.settings.iter().map(|&(key, value)| (key.into(), value.into())));
        row.metrics.reserve_exact(self.samples.len());
        row.metrics.extend(self.samples.into_iter().map(metric));
        match self.failure {
            Some(Failure::NoResult) => {
                row.fail(Failure::NoResult, "its line has text in place of a figure")
            }
            Some(failure) => row.fail(failure, "go test reported a failure or a panic"),
            None if !row.metrics.is_empty() => {}
            None if self.is_skipped => rows::skip(&mut row),
            None => row.fail(Failure::NoResult, "its line holds no figures that can be read"),
        }
        row
    }
}

fn metric(Series { unit, values: mut samples, print_step }: Series<'_>) -> Metric {
    samples.shrink_to_fit();
    // Case tells bits from bytes, so it is only forgiven in the other units.
    let is_unit =
        |known: &str| known == unit || !known.contains('B') && known.eq_ignore_ascii_case(unit);
    let mut metric = match STANDARD_UNITS.iter().find(|known| is_unit(known.0)) {
        Some(&(unit, better, kind)) => Metric::from_runs(unit, vec![samples])
            .with_unit(unit)
            .with_better(better)
            .with_kind(kind),
        None => Metric::from_runs(unit, vec![samples]).with_unit(unit),
    };
    // Go gives other units four digits, so a whole number there is a script's exact tally.
    let is_rounded = metric.better.is_some() || unit::better(unit).is_some();
    metric.print_step = print_step.filter(|_| is_rounded);
    metric
}

fn is_benchmark(name: &str) -> bool {
    matches!(classify(name), Line::Named(..))
}
