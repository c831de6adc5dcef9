//! The verdict on one metric: picks the rule that its evidence supports, and applies it.

use iron_envelope::{CaveatKind, Kind, Metric, Pairing, Values};

use crate::options::ASSUMED_FLOOR;
use crate::stats::paired::{self, Look};
use crate::stats::{Assessment, Band, Scale, Shift, Tables, percent, stored};
use crate::{Basis, Direction, Options, Probabilities, Row, Verdict};

/// A change of exactly the tolerance is inside it, whatever rounding makes of it.
const ROUNDING: f64 = 1e-9;

pub(crate) struct Judge<'a> {
    pub options: &'a Options,
    look: Look,
    reference_floor: Option<f64>,
    /// How many rows share the allowance for false alarms.
    family: usize,
    tables: Tables,
}

/// Fills in what each side measured, with no judgement.
pub(crate) fn describe(row: &mut Row, metrics: [Option<&Metric>; 2]) {
    row.unit = metrics[0].or(metrics[1]).and_then(|metric| metric.unit.clone());
    let converted = match metrics {
        [Some(old), Some(new)] if old.unit != new.unit => {
            Some(new.converted_to(old.unit.as_deref()))
        }
        _ => None,
    };
    let metrics = [metrics[0], converted.as_ref().map_or(metrics[1], Option::as_ref)];
    row.values = metrics.map(|metric| metric.map(evidence).unwrap_or_default());
    row.run_counts = metrics.map(|metric| metric.map_or(0, processes));
    [row.baseline, row.candidate] = [0, 1].map(|side| iron_envelope::median(&row.values[side]));
}

/// The samples of a lone process, or else one value for each process.
fn evidence(metric: &Metric) -> Vec<f64> {
    match &metric.values {
        Values::Runs(runs) if runs.len() == 1 && !metric.has_failed() => runs[0].clone(),
        _ => metric.run_values().into_iter().filter(|value| value.is_finite()).collect(),
    }
}

fn processes(metric: &Metric) -> usize {
    match &metric.values {
        Values::Runs(runs) => runs.iter().filter(|run| !run.is_empty()).count(),
        Values::Summary(summary) if summary.processes => summary.count.map_or(1, |n| n as usize),
        Values::Summary(_) => 1,
        _ => 0,
    }
}

fn has_spread(metric: &Metric) -> bool {
    match &metric.values {
        Values::Runs(runs) => runs.iter().map(Vec::len).sum::<usize>() > 1,
        _ => true,
    }
}

fn is_constant(metric: &Metric) -> bool {
    match &metric.values {
        Values::Runs(runs) => {
            runs.iter().flatten().all(|v| Some(v) == runs.iter().flatten().next())
        }
        Values::Summary(summary) => summary.deviation == 0.0,
        _ => false,
    }
}

fn is_count(old: &Metric, new: &Metric) -> bool {
    old.kind == Kind::Count || new.kind == Kind::Count
}

pub(crate) fn stored_basis(old: &Metric, new: &Metric) -> Basis {
    if is_count(old, new) && is_constant(old) && is_constant(new) {
        Basis::Count
    } else if processes(old) > 1 || processes(new) > 1 {
        Basis::Runs
    } else if has_spread(old) || has_spread(new) {
        Basis::Samples
    } else {
        Basis::Point
    }
}

impl<'a> Judge<'a> {
    pub(crate) fn new(options: &'a Options, look: Look, floor: Option<f64>, family: usize) -> Self {
        Self {
            options,
            look,
            reference_floor: floor,
            family: family.max(1),
            tables: Tables::default(),
        }
    }

    pub(crate) fn judge(
        &mut self,
        row: &mut Row,
        metrics: [Option<&Metric>; 2],
        pairing: Option<&Pairing>,
    ) {
        describe(row, metrics);
        let is_number = |metric: &&Metric| !matches!(metric.values, Values::Text(_));
        row.verdict = match metrics.map(|metric| metric.filter(is_number)) {
            [_, Some(new)] if new.has_failed() => {
                row.warn(CaveatKind::Failure, "a run gave no finite value for it");
                Verdict::Failed
            }
            [_, None] => Verdict::Missing,
            [Some(old), Some(new)] if row.baseline.is_some() => match row.candidate {
                Some(_) => self.compare(row, old, new, pairing),
                None => {
                    let [old, new] = [old, new].map(|m| m.unit.as_deref().unwrap_or("no unit"));
                    let value = metrics[1].and_then(Metric::centre).unwrap_or_default();
                    let message = format!(
                        "the candidate is {value} {new}, which cannot be converted to {old}"
                    );
                    row.warn(CaveatKind::Unit, message);
                    Verdict::Unknown
                }
            },
            _ => Verdict::New,
        };
    }

    fn compare(
        &mut self,
        row: &mut Row,
        old: &Metric,
        new: &Metric,
        pairing: Option<&Pairing>,
    ) -> Verdict {
        let (base, candidate) = (row.baseline.unwrap_or(0.0), row.candidate.unwrap_or(0.0));
        row.delta_abs = finite(candidate - base);
        row.delta_rel = finite((candidate - base) / base.abs());
        let basis = stored_basis(old, new);
        row.basis = Some(basis);
        if old.has_failed() {
            row.warn(CaveatKind::Incomplete, "some runs of the baseline gave no value for it");
        }
        if old.better.zip(new.better).is_some_and(|(old, new)| old != new) {
            row.warn(
                CaveatKind::Direction,
                "the sides disagree on which way is better; the candidate's word counts",
            );
        }
        if basis != Basis::Count && is_count(old, new) {
            row.warn(
                CaveatKind::VaryingCount,
                "this count varies between runs, so it is judged as a measure",
            );
        }

        let converted =
            (old.unit != new.unit).then(|| new.converted_to(old.unit.as_deref())).flatten();
        let new = converted.as_ref().unwrap_or(new);
        let measured =
            [old.noise, new.noise, self.reference_floor].into_iter().flatten().reduce(f64::max);
        let limits = Limits {
            tolerance: self.options.tolerance_of(new.tolerance.or(old.tolerance)),
            floor: self.options.noise_floor.or(measured),
            resolution: old.resolution.unwrap_or(0.0).max(new.resolution.unwrap_or(0.0)),
        };
        let shift = match basis {
            Basis::Count => single_values(row, Limits { floor: None, ..limits }),
            Basis::Point if self.look == Look::Interim && pairing.is_some() => Shift::Unclear,
            Basis::Point => {
                row.warn(
                    CaveatKind::SingleSample,
                    "one value a side, so noise cannot be told from change",
                );
                single_values(row, limits)
            }
            _ => match pairing.and_then(|pairing| self.live_pairs(row, pairing, limits)) {
                Some(shift) => shift,
                None => self.stored_runs(row, [old, new], limits),
            },
        };
        match (shift, row.direction) {
            (_, Direction::Unknown) => {
                row.caveats.retain(|caveat| caveat.kind != CaveatKind::Undecided);
                row.runs_needed = None;
                Verdict::Unknown
            }
            (Shift::Inside, _) => Verdict::NoChange,
            (Shift::Unclear, _) => Verdict::Inconclusive,
            (Shift::Up, Direction::Lower) | (Shift::Down, Direction::Higher) => Verdict::Regression,
            _ => Verdict::Improvement,
        }
    }

    fn stored_runs(&mut self, row: &mut Row, metrics: [&Metric; 2], limits: Limits) -> Shift {
        let scale = Scale::fitting(&row.values);
        let floor = limits.floor.unwrap_or(ASSUMED_FLOOR);
        row.noise_floor = Some(floor);
        let band = limits.band(row, scale, floor);
        let by_process = row.basis == Some(Basis::Runs);
        let sides = [0, 1]
            .map(|side| stored::Side::new(metrics[side], &row.values[side], by_process, scale));
        let evidence = stored::Evidence { sides, floor, band, rows: self.family };
        let tolerance =
            Band::new(scale, limits.tolerance, limits.resolution, row.baseline.unwrap_or(0.0));
        let assessment = stored::assess(&evidence, tolerance, &mut self.tables);
        if !by_process {
            row.warn(CaveatKind::OneProcess, "one process a side, which understates the noise");
        } else if row.run_counts.iter().any(|&runs| runs < 3) {
            row.warn(
                CaveatKind::FewRuns,
                "fewer than three runs on a side, so the spread is barely known",
            );
        }
        self.record(row, &assessment, scale, band)
    }

    /// None where the pairs cannot be judged as pairs.
    fn live_pairs(&mut self, row: &mut Row, pairing: &Pairing, limits: Limits) -> Option<Shift> {
        let pairs = pairing.order.len();
        if row.run_counts != [pairs, pairs] || row.values.iter().any(|values| values.len() != pairs)
        {
            return (self.look == Look::Interim).then_some(Shift::Unclear);
        }
        let scale = Scale::fitting(&row.values);
        let [old, new] = &row.values;
        let differences: Vec<f64> =
            old.iter().zip(new).map(|(&a, &b)| scale.of(b) - scale.of(a)).collect();
        let base = row.baseline.unwrap_or(0.0);
        let band = Band::new(scale, limits.tolerance, limits.resolution, base);
        let evidence = paired::Evidence {
            differences: &differences,
            pairing,
            rows: if pairing.rows > 0 { pairing.rows } else { self.family },
            band,
            worse_is_up: row.direction != Direction::Higher,
            is_below_resolution: limits.resolution > 0.0
                && old.iter().zip(new).all(|(a, b)| (b - a).abs() <= limits.resolution),
        };
        let Some(assessment) = paired::assess(&evidence, self.look, &mut self.tables) else {
            let message = format!(
                "{pairs} pairs are too few for the paired test, so they are judged as runs"
            );
            row.warn(CaveatKind::FewRuns, message);
            return (self.look == Look::Interim).then_some(Shift::Unclear);
        };
        row.basis = Some(Basis::Paired);
        limits.band(row, scale, 0.0);
        row.delta_rel = scale.relative(assessment.posterior.centre);
        row.delta_abs =
            row.delta_rel.map_or(finite(assessment.posterior.centre), |d| finite(d * base.abs()));
        if let Some(mean) = assessment.uneven_mean {
            let size = scale.relative(mean).map(|mean| format!(" by {}", percent(mean.abs())));
            let message = format!(
                "the typical run has not changed, but the mean is worse{}: a loss may hit only some runs",
                size.unwrap_or_default()
            );
            row.warn(CaveatKind::UnevenLoss, message);
        }
        Some(self.record(row, &assessment, scale, band))
    }

    fn record(
        &mut self,
        row: &mut Row,
        assessment: &Assessment,
        scale: Scale,
        band: Band,
    ) -> Shift {
        let posterior = assessment.posterior;
        let [low, high] = posterior.interval(&mut self.tables).map(|edge| scale.relative(edge));
        row.interval = low.zip(high).map(Into::into);
        let (up, down) = (posterior.above(band.upper), 1.0 - posterior.at_least(band.lower));
        let equivalent = (1.0 - up - down).max(0.0);
        row.probabilities = match row.direction {
            _ if !(up + down).is_finite() => None,
            Direction::Lower => Some(Probabilities { better: down, equivalent, worse: up }),
            Direction::Higher => Some(Probabilities { better: up, equivalent, worse: down }),
            Direction::Unknown => None,
        };
        row.detectable = scale.relative(assessment.detectable);
        if assessment.shift == Shift::Unclear && assessment.uneven_mean.is_none() {
            row.runs_needed = Some(assessment.remedy.runs());
            let shown = match row.detectable {
                Some(size) => {
                    format!("this data could show a change of {} or more; ", percent(size))
                }
                None => String::new(),
            };
            row.warn(CaveatKind::Undecided, format!("{shown}{}", assessment.remedy));
        }
        assessment.shift
    }
}

/// What a difference has to exceed.
#[derive(Clone, Copy)]
struct Limits {
    tolerance: f64,
    floor: Option<f64>,
    resolution: f64,
}

impl Limits {
    /// Notes the band on the row, and gives it on the scale.
    fn band(self, row: &mut Row, scale: Scale, floor: f64) -> Band {
        let (width, base) = (self.tolerance.max(floor), row.baseline.unwrap_or(0.0));
        row.band = Some(width.max(finite(self.resolution / base.abs()).unwrap_or(0.0)));
        Band::new(scale, width, self.resolution, base)
    }
}

fn single_values(row: &mut Row, limits: Limits) -> Shift {
    let (base, candidate) = (row.baseline.unwrap_or(0.0), row.candidate.unwrap_or(0.0));
    let scale = Scale::fitting(&row.values);
    let floor = limits.floor.unwrap_or(0.0);
    row.noise_floor = limits.floor;
    limits.band(row, scale, floor);
    let exceeds = |size: f64, limit: f64| size > limit * (1.0 + ROUNDING);
    let difference = (candidate - base).abs();
    let beyond_floor = match scale {
        Scale::Log => exceeds((candidate / base).ln().abs(), floor.ln_1p()),
        // As a ratio, a move to, from or through zero is beyond any floor.
        Scale::Linear(_) if base * candidate <= 0.0 => true,
        Scale::Linear(_) => exceeds(difference, floor * base.abs()),
    };
    // Converting a unit can move a value by its last bit, which a tolerance of zero must not see.
    let rounding = base.abs() * f64::EPSILON * 4.0;
    let limit = (limits.tolerance * base.abs()).max(limits.resolution).max(rounding);
    match beyond_floor && exceeds(difference, limit) {
        false => Shift::Inside,
        true if candidate > base => Shift::Up,
        true => Shift::Down,
    }
}

fn finite(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}
