//! Energy, power, clocks and temperature over one run.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use iron_envelope::{Better, Caveat, CaveatKind, Metric, median};

use super::card::{Gpu, Sample};
use super::select::GpuSelection;
use crate::error::Error;

/// The driver updates its energy counter and power sensor every 20 to 100 ms, depending on the card.
const SENSOR_PERIOD: Duration = Duration::from_millis(100);
/// A run must span ten updates of the energy counter to be measured exactly, so that the update
/// which is cut off at its end is at most a tenth of it.
const SHORTEST_EXACT_RUN: Duration = Duration::from_secs(1);

/// Measures the GPU around each run. Between [`begin`](Self::begin) and [`end`](Self::end) a
/// thread reads the card's sensors ten times a second, as peaks cannot be had afterwards.
#[derive(Debug)]
pub struct GpuMeter {
    gpu: Arc<dyn Gpu>,
    run: Option<Sampling>,
}

/// What the GPU did during one run.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct GpuReading {
    /// Each holds one run of one value. A figure that cannot be had is left out.
    pub metrics: Vec<Metric>,
    /// Why figures are missing, and whether the card was throttled.
    pub caveats: Vec<Caveat>,
}

#[derive(Debug)]
struct Sampling {
    energy_before: Option<u64>,
    began: Instant,
    /// Dropping this ends the sampler.
    stop: mpsc::Sender<()>,
    sampler: Option<JoinHandle<Vec<Sample>>>,
}

impl GpuMeter {
    /// Opens the card that a program with this selection would use.
    pub fn open(selection: &GpuSelection) -> Result<Self, Error> {
        Ok(Self { gpu: super::nvml::open(selection)?, run: None })
    }

    /// Call this just before a run. A run that was begun and not ended is forgotten.
    pub fn begin(&mut self) {
        let (stop, stopped) = mpsc::channel();
        let gpu = Arc::clone(&self.gpu);
        let sampler = thread::Builder::new().spawn(move || {
            let mut samples = Vec::new();
            while stopped.recv_timeout(SENSOR_PERIOD) == Err(RecvTimeoutError::Timeout) {
                samples.push(gpu.sample());
            }
            samples
        });
        let energy_before = self.gpu.energy_millijoules();
        self.run =
            Some(Sampling { energy_before, began: Instant::now(), stop, sampler: sampler.ok() });
    }

    /// Call this just after the run. Without a `begin` the reading is empty.
    pub fn end(&mut self) -> GpuReading {
        let Some(run) = self.run.take() else { return GpuReading::default() };
        let elapsed = run.began.elapsed();
        let counter = run.energy_before.zip(self.gpu.energy_millijoules());
        drop(run.stop);
        let mut samples = run.sampler.and_then(|sampler| sampler.join().ok()).unwrap_or_default();
        if samples.is_empty() {
            samples.push(self.gpu.sample());
        }
        // A counter that stood still or was reset has measured nothing. Within a shorter run than
        // its period it jumps, if at all, by the energy of a whole period.
        let used = counter.filter(|(before, after)| after > before && elapsed >= SENSOR_PERIOD);
        let joules = used.map(|(before, after)| (after - before) as f64 / 1e3);
        summarise(elapsed, joules, &samples, self.gpu.is_partitioned())
    }
}

fn summarise(
    elapsed: Duration,
    counted_joules: Option<f64>,
    samples: &[Sample],
    is_partitioned: bool,
) -> GpuReading {
    let values = |of: fn(&Sample) -> Option<f64>| samples.iter().filter_map(of).collect::<Vec<_>>();
    let highest = |values: Vec<f64>| values.into_iter().reduce(f64::max);
    let mut reading = GpuReading::default();

    let seconds = elapsed.as_secs_f64();
    let powers = values(|sample| sample.power_w);
    // Cards before Volta have no counter.
    let sampled_joules =
        || (!powers.is_empty()).then(|| powers.iter().sum::<f64>() / powers.len() as f64 * seconds);
    let unavailable = |message| Caveat::new(CaveatKind::Unavailable, message);
    match counted_joules.or_else(sampled_joules) {
        _ if is_partitioned => reading.caveats.push(unavailable(
            "A MIG instance has no energy or power figure, since the card's sensors count the \
             other instances too. Measure on a whole card to get them.",
        )),
        None => reading.caveats.push(unavailable(
            "This GPU reports neither energy nor power. Measure on a whole card, not a virtual \
             one, to get them.",
        )),
        Some(joules) => {
            // A short run gets a rough figure and a caveat. With no figure, a candidate would fail
            // for having become quick.
            if elapsed < SHORTEST_EXACT_RUN {
                reading.caveats.push(Caveat::new(
                    CaveatKind::Method,
                    "A run was so short that its energy and power are rough: the GPU may update \
                     them only every 100 ms. Make each run last a second or more.",
                ));
            }
            let mean = joules / seconds;
            let peak = highest(powers).map(|peak| peak.max(mean));
            let figures = [
                metric("energy_joules_total", "J", Some(joules)),
                metric("power_avg_w", "W", Some(mean)),
                metric("power_peak_w", "W", peak),
            ];
            let figures = figures.into_iter().flatten();
            reading.metrics.extend(figures.map(|metric| metric.with_better(Better::Lower)));
        }
    }

    let conditions = [
        metric("gpu_clock_mhz", "MHz", median(&values(|sample| sample.clock_mhz))),
        metric("gpu_memory_clock_mhz", "MHz", median(&values(|sample| sample.memory_clock_mhz))),
        metric("gpu_temperature_c", "°C", highest(values(|sample| sample.temperature_c))),
    ];
    for mut condition in conditions.into_iter().flatten() {
        condition.info = true;
        reading.metrics.push(condition);
    }

    let throttles: BTreeSet<_> = samples.iter().flat_map(|sample| &sample.throttles).collect();
    reading.caveats.extend(throttles.into_iter().map(|throttle| throttle.caveat()));
    reading
}

fn metric(name: &str, unit: &str, value: Option<f64>) -> Option<Metric> {
    Some(Metric::from_value(name, value?).with_unit(unit))
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::Ordering;

    use super::*;
    use crate::gpu::Throttle;
    use crate::gpu::fake::FakeGpu;

    fn drawing(watts: f64) -> Sample {
        Sample { power_w: Some(watts), clock_mhz: Some(1980.0), ..Sample::default() }
    }

    fn figures(reading: &GpuReading) -> Vec<(&str, f64, bool)> {
        reading.metrics.iter().map(|m| (m.name.as_str(), m.centre().unwrap(), m.info)).collect()
    }

    #[test]
    fn energy_comes_from_the_counter_and_the_peak_from_samples() {
        let samples = [drawing(100.0), drawing(450.0)];
        let reading = summarise(Duration::from_secs(2), Some(600.0), &samples, false);
        let expected = [
            ("energy_joules_total", 600.0, false),
            ("power_avg_w", 300.0, false),
            ("power_peak_w", 450.0, false),
            ("gpu_clock_mhz", 1980.0, true),
        ];
        assert_eq!(figures(&reading), expected);
        assert_eq!(reading.caveats, []);
    }

    #[test]
    fn without_a_counter_power_is_integrated() {
        let reading =
            summarise(Duration::from_secs(2), None, &[drawing(100.0), drawing(300.0)], false);
        assert_eq!(figures(&reading)[0], ("energy_joules_total", 400.0, false));
    }

    #[test]
    fn a_run_just_under_a_second_has_its_energy_and_a_caveat() {
        let reading = summarise(Duration::from_millis(999), Some(90.0), &[drawing(100.0)], false);
        assert_eq!(figures(&reading)[0], ("energy_joules_total", 90.0, false));
        assert!(reading.caveats[0].message.contains("rough"));
    }

    #[test]
    fn a_run_that_ends_before_the_first_sample_has_its_power() {
        let gpu = FakeGpu::new();
        *gpu.state.lock().unwrap() = drawing(300.0);
        let mut meter = GpuMeter { gpu, run: None };
        meter.begin();
        let reading = meter.end();
        let (name, watts, _) = figures(&reading)[1];
        assert_eq!((name, watts.round()), ("power_avg_w", 300.0));
    }

    #[test]
    fn a_mig_instance_is_not_charged_with_its_cards_energy() {
        let gpu = Arc::new(FakeGpu { is_partitioned: true, ..FakeGpu::default() });
        *gpu.state.lock().unwrap() = drawing(300.0);
        let mut meter = GpuMeter { gpu, run: None };
        meter.begin();
        let reading = meter.end();
        assert_eq!(figures(&reading), [("gpu_clock_mhz", 1980.0, true)]);
        assert!(reading.caveats[0].message.contains("MIG"));
    }

    #[test]
    fn a_card_without_sensors_gives_a_caveat_and_no_zero() {
        let reading = summarise(Duration::from_secs(5), None, &[Sample::default()], false);
        assert_eq!(reading.metrics, []);
        assert_eq!(reading.caveats[0].kind, CaveatKind::Unavailable);
    }

    #[test]
    fn the_card_is_sampled_while_the_run_lasts() {
        let gpu = FakeGpu::new();
        *gpu.energy.lock().unwrap() = Some(5_000);
        *gpu.state.lock().unwrap() = Sample { throttles: vec![Throttle::Heat], ..drawing(700.0) };
        let mut meter = GpuMeter { gpu: gpu.clone(), run: None };
        meter.begin();
        while gpu.samples_taken.load(Ordering::SeqCst) < 11 {
            thread::sleep(SENSOR_PERIOD);
        }
        *gpu.energy.lock().unwrap() = Some(255_000);
        let reading = meter.end();
        assert_eq!(figures(&reading)[0], ("energy_joules_total", 250.0, false));
        assert_eq!(figures(&reading)[2], ("power_peak_w", 700.0, false));
        assert_eq!(reading.caveats, [Throttle::Heat.caveat()]);
        assert_eq!(meter.end(), GpuReading::default());
    }
}
