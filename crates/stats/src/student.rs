//! Student's t distribution.

use std::cell::RefCell;
use std::f64::consts::FRAC_PI_2;

use foldhash::HashMap;
use statrs::function::beta::beta_reg;

/// From here on a Student-t is as good as normal.
const MOST_DEGREES_OF_FREEDOM: usize = 200;

thread_local! {
    /// A critical value is slow to find, and a large suite asks for the same few again and again.
    static CRITICAL_VALUES: RefCell<HashMap<(usize, u64), f64>> = RefCell::default();
}

/// The value that a Student-t exceeds with probability `tail`.
pub fn critical_value(degrees_of_freedom: usize, tail: f64) -> f64 {
    let degrees_of_freedom = degrees_of_freedom.clamp(1, MOST_DEGREES_OF_FREEDOM);
    // Bisection stays exact in the far tails that a large suite asks for.
    let bisect = || {
        let (mut low, mut high) = (-20.0_f64, 60.0_f64);
        for _ in 0..48 {
            let middle = low.midpoint(high);
            if far_tail(middle.exp(), degrees_of_freedom) > tail {
                low = middle;
            } else {
                high = middle;
            }
        }
        high.exp()
    };
    let key = (degrees_of_freedom, tail.to_bits());
    CRITICAL_VALUES.with_borrow_mut(|known| *known.entry(key).or_insert_with(bisect))
}

/// The chance that a Student-t exceeds a positive `score`, however small that chance is.
fn far_tail(score: f64, degrees_of_freedom: usize) -> f64 {
    let degrees_of_freedom = degrees_of_freedom as f64;
    beta_reg(
        degrees_of_freedom / 2.0,
        0.5,
        degrees_of_freedom / (degrees_of_freedom + score * score),
    ) / 2.0
}

/// The chance that a Student-t exceeds `score`, to about 1e-15. Every row needs two, and the finite
/// series for whole degrees of freedom is ten times as fast as the beta function.
pub fn upper_tail(score: f64, degrees_of_freedom: usize) -> f64 {
    let degrees_of_freedom = degrees_of_freedom.clamp(1, MOST_DEGREES_OF_FREEDOM);
    let angle = (score / (degrees_of_freedom as f64).sqrt()).atan();
    let ((sine, cosine), is_odd) = (angle.sin_cos(), degrees_of_freedom % 2 == 1);
    let (mut sum, mut term) = (0.0, if is_odd { cosine } else { 1.0 });
    for step in (2 + degrees_of_freedom % 2..=degrees_of_freedom).step_by(2) {
        sum += term;
        term *= cosine * cosine * (step - 1) as f64 / step as f64;
    }
    let central = if is_odd { (angle + sine * sum) / FRAC_PI_2 } else { sine * sum };
    ((1.0 - central) / 2.0).clamp(0.0, 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn critical_values_match_the_textbook() {
        for (degrees_of_freedom, tail, expected) in
            [(1, 0.05, 6.314), (4, 0.025, 2.776), (30, 0.0005, 3.646)]
        {
            assert!((critical_value(degrees_of_freedom, tail) - expected).abs() < 1e-3);
        }
    }

    #[test]
    fn the_series_agrees_with_the_beta_function() {
        for degrees_of_freedom in 1..=MOST_DEGREES_OF_FREEDOM {
            for score in [0.1, 1.0, 2.5, 9.0, f64::INFINITY] {
                let tail = far_tail(score, degrees_of_freedom);
                assert!(
                    (upper_tail(score, degrees_of_freedom) - tail).abs() < 1e-11,
                    "{score} {degrees_of_freedom}"
                );
                assert!((upper_tail(-score, degrees_of_freedom) + tail - 1.0).abs() < 1e-11);
            }
        }
    }
}
