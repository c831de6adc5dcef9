use crate::descriptive::{Moments, mean};

/// The scale on which two values are subtracted to give an effect.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scale {
    /// Logarithms, so that rates and times behave alike.
    Log,
    /// For zeros and negative values: differences, in units of the first side's size, which is
    /// this. From a size of zero they stay absolute.
    Linear(f64),
}

impl Scale {
    pub fn fitting(values: &[Vec<f64>; 2]) -> Self {
        if values.iter().flatten().all(|&value| value > 0.0) {
            Self::Log
        } else {
            Self::Linear(mean(&values[0]).abs())
        }
    }

    pub fn of(self, value: f64) -> f64 {
        match self {
            Self::Log => value.ln(),
            Self::Linear(0.0) => value,
            Self::Linear(size) => value / size,
        }
    }

    /// A sample's mean on this scale, with the variance that the delta method gives.
    pub fn of_moments(self, sample: Moments) -> Moments {
        let deviation = sample.variance.sqrt();
        let deviation =
            if self == Self::Log { deviation / sample.mean } else { self.of(deviation) };
        Moments { mean: self.of(sample.mean), variance: deviation.powi(2), ..sample }
    }

    /// The second value of each pair less the first.
    pub fn differences(self, [first, second]: &[Vec<f64>; 2]) -> impl Iterator<Item = f64> {
        first.iter().zip(second).map(move |(&first, &second)| self.of(second) - self.of(first))
    }

    /// The effect that stands for a change of 100%. From a size of zero any change is total.
    pub fn whole(self, effects: &[f64]) -> f64 {
        if self == Self::Linear(0.0) { mean(effects).abs() } else { 1.0 }
    }

    /// An effect as a fraction of the first side, where there is such a thing.
    pub fn relative(self, effect: f64) -> Option<f64> {
        let fraction = match self {
            Self::Log => effect.exp_m1(),
            Self::Linear(0.0) => return None,
            Self::Linear(_) => effect,
        };
        fraction.is_finite().then_some(fraction)
    }
}
