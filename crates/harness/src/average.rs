//! Turns the samples of a harness's run into one value.

use iron_envelope::{Benchmark, Better, Kind, Values};

/// Makes each run of a timing one value: its total time over its iterations. The median of short
/// samples would skip the rare slow iteration, and with it a loss that is spread thinly.
pub fn average_samples(rows: &mut [Benchmark], has_growing_samples: bool) {
    let metrics = rows.iter_mut().flat_map(|row| &mut row.metrics);
    for metric in metrics.filter(|metric| metric.kind == Kind::Measure) {
        let (is_rate, Values::Runs(runs)) =
            (metric.better == Some(Better::Higher), &mut metric.values)
        else {
            continue;
        };
        // A rate is averaged by way of its inverse, so that it still restates its time.
        let as_time = |value: f64| if is_rate { value.recip() } else { value };
        let weight = |at: usize| if has_growing_samples { (at + 1) as f64 } else { 1.0 };
        for samples in
            runs.iter_mut().filter(|samples| samples.windows(2).any(|two| two[0] != two[1]))
        {
            let total: f64 =
                samples.iter().enumerate().map(|(at, &value)| weight(at) * as_time(value)).sum();
            *samples = vec![as_time(total / (0..samples.len()).map(weight).sum::<f64>())];
        }
    }
}

#[cfg(test)]
mod tests {
    use iron_envelope::Metric;

    use super::*;

    #[test]
    fn a_rare_slow_sample_counts_in_a_time_and_in_its_rate() {
        let time = Metric::from_runs("time", vec![vec![1.0, 1.0, 1.0, 5.0]]);
        let rate = Metric::from_runs("rate", vec![vec![10.0, 10.0, 10.0, 2.0]])
            .with_better(Better::Higher);
        let averaged = |has_growing_samples| {
            let mut rows =
                [Benchmark::new("b").with_metric(time.clone()).with_metric(rate.clone())];
            average_samples(&mut rows, has_growing_samples);
            [0, 1].map(|at| rows[0].metrics[at].centre().unwrap())
        };
        assert_eq!(averaged(false), [2.0, 5.0]);
        assert_eq!(averaged(true)[0], 2.6);
    }
}
