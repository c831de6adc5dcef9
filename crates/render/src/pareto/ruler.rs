//! The scale of one side of a plot.

use crate::number::number;

/// Values spread more widely than this are drawn by their logarithm.
const WIDEST_LINEAR: f64 = 30.0;

/// Places values between two ends of a picture.
pub(crate) struct Ruler {
    least: f64,
    most: f64,
    /// The distance between ticks, or nothing on a logarithmic scale.
    step: Option<f64>,
    ends: (f64, f64),
}

pub(crate) struct Tick {
    pub at: f64,
    pub label: String,
}

impl Ruler {
    /// A scale that holds these values with some room to spare.
    pub(crate) fn fitting(values: impl IntoIterator<Item = f64>, start: f64, end: f64) -> Self {
        let (least, most) = range(values);
        if least > 0.0 && most / least > WIDEST_LINEAR {
            let (least, most) = (least.log10() - 0.15, most.log10() + 0.15);
            return Self { least, most, step: None, ends: (start, end) };
        }
        let room = (most * 0.06 - least * 0.06).max(most.abs() * 0.02);
        let floor = if least >= 0.0 { 0.0 } else { f64::MIN };
        Self::linear((least - room).max(floor), most + room, (start, end))
    }

    /// A scale from zero, on which a loss looks as large as it is.
    pub(crate) fn from_zero(values: impl IntoIterator<Item = f64>, start: f64, end: f64) -> Self {
        Self::linear(0.0, range(values).1 * 1.03, (start, end))
    }

    fn linear(least: f64, most: f64, ends: (f64, f64)) -> Self {
        let most = if most > least { most.min(f64::MAX) } else { least + 1.0 };
        let rough = most / 6.0 - least / 6.0;
        let power = 10f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0].into_iter().find(|n| n * power >= rough).unwrap_or(10.0) * power;
        let (least, most) = ((least / step).floor() * step, (most / step).ceil() * step);
        Self { least, most: most.min(f64::MAX), step: Some(step), ends }
    }

    pub(crate) fn is_logarithmic(&self) -> bool {
        self.step.is_none()
    }

    pub(crate) fn place(&self, value: f64) -> f64 {
        let value = if self.is_logarithmic() { value.log10() } else { value };
        let share = (value - self.least) / (self.most - self.least);
        let share = if share.is_finite() { share } else { 0.5 };
        rounded(self.ends.0 + share * (self.ends.1 - self.ends.0))
    }

    pub(crate) fn ticks(&self) -> Vec<Tick> {
        let values: Vec<f64> = match self.step {
            Some(step) => {
                let count = ((self.most - self.least) / step).round().min(10.0) as u32;
                (0..=count).map(|at| ((self.least / step).round() + f64::from(at)) * step).collect()
            }
            None => {
                let decades = self.most - self.least;
                let multiples: &[f64] = if decades < 3.0 { &[1.0, 2.0, 5.0] } else { &[1.0] };
                let powers = (self.least.floor() as i32..=self.most as i32)
                    .step_by((decades / 8.0).ceil() as usize);
                let values = powers.flat_map(|p| multiples.iter().map(move |m| m * 10f64.powi(p)));
                values.filter(|value| (self.least..=self.most).contains(&value.log10())).collect()
            }
        };
        values
            .into_iter()
            .map(|value| Tick { at: self.place(value), label: label(value) })
            .collect()
    }
}

fn range(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let widen = |(least, most): (f64, f64), value: f64| (least.min(value), most.max(value));
    values.into_iter().fold((f64::MAX, f64::MIN), widen)
}

/// A round value, as short as it can be.
fn label(value: f64) -> String {
    let prefixes = [(1e12, "T"), (1e9, "G"), (1e6, "M")];
    let large = prefixes.into_iter().find(|(size, _)| (*size..size * 1e3).contains(&value.abs()));
    let (size, prefix) = large.unwrap_or((1.0, ""));
    let text = number(value / size);
    let has_zeros = text.contains('.') && !text.contains('e');
    let text = if has_zeros { text.trim_end_matches('0').trim_end_matches('.') } else { &text };
    format!("{text}{prefix}")
}

/// To a tenth of a pixel, which keeps a page short.
pub(crate) fn rounded(position: f64) -> f64 {
    (position * 10.0).round() / 10.0
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(ruler: &Ruler) -> String {
        Vec::from_iter(ruler.ticks().into_iter().map(|tick| tick.label)).join(" ")
    }

    #[test]
    fn ticks_are_round() {
        assert_eq!(labels(&Ruler::from_zero([80.0, 101.0], 0.0, 1.0)), "0 20 40 60 80 100 120");
        assert_eq!(labels(&Ruler::from_zero([2.4e6], 0.0, 1.0)), "0 500,000 1M 1.5M 2M 2.5M");
        assert_eq!(labels(&Ruler::fitting([0.31, 0.58], 0.0, 1.0)), "0.2 0.3 0.4 0.5 0.6");
        assert_eq!(labels(&Ruler::fitting([12.0, 600.0], 0.0, 1.0)), "10 20 50 100 200 500");
    }

    #[test]
    fn every_value_is_placed_within_the_ends() {
        for values in [[0.0, 0.0], [5.0, 5.0], [-3.0, 8.0], [1e-320, 1e308], [f64::MIN, f64::MAX]] {
            let ruler = Ruler::fitting(values, 10.0, 90.0);
            assert!(values.iter().all(|&v| (10.0..=90.0).contains(&ruler.place(v))), "{values:?}");
            assert!((1..=12).contains(&ruler.ticks().len()), "{values:?}");
        }
    }
}
