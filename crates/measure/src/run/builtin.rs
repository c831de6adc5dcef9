//! The figures that every timed command gets.

use iron_envelope::{Better, Clock, Kind, Metric};

use iron_process::{Usage, cpu_resolution};

pub(crate) const INSTRUCTIONS: &str = "instructions";

struct Figure {
    name: &'static str,
    unit: Option<&'static str>,
    kind: Kind,
    /// Judged without being asked for.
    is_judged: bool,
    resolution: Option<f64>,
    read: fn(&Usage) -> Option<f64>,
}

impl Figure {
    const fn new(
        name: &'static str,
        unit: Option<&'static str>,
        read: fn(&Usage) -> Option<f64>,
    ) -> Self {
        Self { name, unit, kind: Kind::Measure, is_judged: false, resolution: None, read }
    }

    const fn judged(self, resolution: Option<f64>) -> Self {
        Self { is_judged: true, resolution, ..self }
    }

    const fn count(self) -> Self {
        Self { kind: Kind::Count, ..self }
    }
}

const WALL_TIME: &str = "wall_time";
const CPU_TIME: &str = "cpu_time";

/// Less processor time than this is the kernel's own work in starting and ending a process.
const MILLISECOND: f64 = 0.001;

/// Peak memory moves by this much with the layout of the address space alone.
pub(crate) const MEBIBYTE: f64 = (1 << 20) as f64;

/// What reaches the disk depends on the page cache, and a hardware counter takes in interrupts, so
/// only the bytes of calls are counts.
const FIGURES: [Figure; 11] = [
    Figure::new(WALL_TIME, Some("s"), |u| Some(u.wall.as_secs_f64())).judged(None),
    Figure::new(CPU_TIME, Some("s"), |u| Some(u.cpu?.as_secs_f64())).judged(None),
    Figure::new("max_rss", Some("B"), |u| Some(u.max_rss? as f64)).judged(Some(MEBIBYTE)),
    Figure::new("read_bytes", Some("B"), |u| Some(u.io[0]? as f64)).count(),
    Figure::new("written_bytes", Some("B"), |u| Some(u.io[1]? as f64)).count(),
    Figure::new("disk_read_bytes", Some("B"), |u| Some(u.io[2]? as f64)),
    Figure::new("disk_written_bytes", Some("B"), |u| Some(u.io[3]? as f64)),
    Figure::new("page_faults", None, |u| Some(u.page_faults? as f64)),
    Figure::new("major_page_faults", None, |u| Some(u.major_page_faults? as f64)),
    Figure::new("context_switches", None, |u| Some(u.context_switches? as f64)),
    Figure::new(INSTRUCTIONS, None, |u| Some(u.instructions? as f64)),
];

/// The figures that the system told. Those that are not judged are marked as information.
///
/// By the CPU clock, `wall_time` is the time that the run would have taken with a core to itself.
pub(crate) fn metrics(usage: &Usage, clock: Clock) -> impl Iterator<Item = Metric> {
    let wall = usage.cpu.filter(|_| clock == Clock::Cpu).unwrap_or(usage.wall);
    let usage = Usage { wall, ..*usage };
    FIGURES.iter().filter_map(move |figure| {
        let mut metric = Metric::from_value(figure.name, (figure.read)(&usage)?);
        metric.unit = figure.unit.map(String::from);
        (metric.better, metric.kind) = (Some(Better::Lower), figure.kind);
        (metric.info, metric.resolution) = (!figure.is_judged, figure.resolution);
        if figure.name == CPU_TIME {
            metric.resolution = Some(cpu_resolution().as_secs_f64().max(MILLISECOND));
        } else if figure.name == WALL_TIME && clock == Clock::Cpu {
            metric.resolution = Some(cpu_resolution().as_secs_f64());
        }
        Some(metric)
    })
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn iron_toml_knows_every_figure() {
        assert_eq!(FIGURES.map(|figure| figure.name), iron_config::figures::OF_PROCESS);
    }

    #[test]
    fn a_round_cpu_time_has_the_resolution_of_any_other() {
        let resolution = |microseconds| {
            let usage =
                Usage { cpu: Some(Duration::from_micros(microseconds)), ..Usage::default() };
            metrics(&usage, Clock::Wall)
                .find(|metric| metric.name == CPU_TIME)
                .unwrap()
                .resolution
                .unwrap()
        };
        assert_eq!(resolution(20_000), resolution(20_001));
        assert!(resolution(20_000) >= MILLISECOND);
    }
}
