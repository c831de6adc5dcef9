//! The flags that say how large a change must be to count.

use clap::Args;
use iron_config::parse_fraction;
use iron_verdict::Options;

use crate::ui;

/// The tolerance and the noise floor, the larger of which is the threshold.
#[derive(Debug, Args)]
#[command(next_help_heading = "Verdicts")]
pub(crate) struct Threshold {
    /// The smallest change that counts, as 0.02 or 2% [default: 2%]
    #[arg(long, value_name = "FRACTION", value_parser = fraction, allow_negative_numbers = true)]
    tolerance: Option<Fraction>,
    /// How far two snapshots of unchanged code differ [default: as measured, else 5%]
    #[arg(long, value_name = "FRACTION", value_parser = fraction, allow_negative_numbers = true)]
    noise_floor: Option<Fraction>,
}

#[derive(Debug, Clone, Copy)]
struct Fraction {
    value: f64,
    /// It may have been meant as a percentage.
    is_doubtful: bool,
}

fn fraction(text: &str) -> std::result::Result<Fraction, iron_runner::Error> {
    parse_fraction(text)
        .map(|value| Fraction { value, is_doubtful: value >= 1.0 && !text.contains('%') })
}

impl Threshold {
    pub(crate) fn apply(&self, options: &mut Options) {
        let value = |flag: &str, given: Option<Fraction>| {
            let Fraction { value, is_doubtful } = given?;
            if is_doubtful {
                ui::warn(format!(
                    "{flag} {value} is {}%; write {value}% if you mean that",
                    value * 100.0
                ));
            }
            Some(value)
        };
        options.tolerance = value("--tolerance", self.tolerance);
        options.noise_floor = value("--noise-floor", self.noise_floor);
    }
}
