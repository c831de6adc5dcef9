//! divan, in a Cargo workspace.

use std::path::Path;
use std::time::Duration;

use iron_envelope::{Benchmark, Clock};
use iron_verdict::Patterns;

use crate::build_job::BuildJob;
use crate::found::FoundBench;
use crate::interface::{Harness, Traits, rows_in};
use crate::lister::Lister;
use crate::order::{Invocation, Order, Purpose};
use crate::profiled::{HarnessFrames, ProfiledRun, Profiling, Sample};
use crate::program::Program;
use crate::shared::cargo;
use crate::shared::{cargo_bench, preload};
use crate::size::{SPAN, Size, Trial};
use iron_process::Error;
use iron_process::RunFault;
use iron_process::activity::Scope;

/// How long a sample is to last, so that reading a CPU clock is a small part of it. Left to itself,
/// divan chooses other iterations from run to run, and those change what a benchmark allocates.
const SAMPLE: Duration = Duration::from_micros(100);

/// divan makes all the inputs of a sample before it times them. With them a sample may take this
/// long, which bounds the memory that they fill.
const SAMPLE_WITH_INPUTS: Duration = Duration::from_millis(2);

/// A run ends after this many spans even if it lacks samples, as when its inputs are slow to make.
const MOST_SPANS: u32 = 15;

/// divan measures the clock's precision in at most 102 rounds of 200 reads, and its own overhead in
/// 800 more.
const CALIBRATION_READS: u64 = 102 * 200 + 800;

const FRAMES: HarnessFrames = HarnessFrames {
    callers: &[
        "divan::benchmark::BenchContext::sample_recorder",
        "divan::bench::BenchContext::sample_recorder",
    ],
    others: &["divan::"],
    inlines_benchmark: true,
};

pub(super) struct Divan;

impl Harness for Divan {
    fn traits(&self) -> Traits {
        Traits {
            key: "divan",
            title: "divan",
            scope: Scope::Process,
            runs_batches: false,
            pins_itself: false,
            skips_in_silence: false,
            has_growing_samples: false,
            is_compiled: true,
            is_python: false,
        }
    }

    fn find(&self, root: &Path) -> Result<Vec<FoundBench>, Error> {
        cargo_bench::find(root, "divan")
    }

    fn build(&self, job: &mut BuildJob<'_>) -> Result<Option<Program>, Error> {
        cargo_bench::build(job)
    }

    fn equip(&self, program: &mut Program, job: &mut BuildJob<'_>) -> Result<(), Error> {
        program.words.push("--bench".into());
        preload::give_cpu_clock(program, job, "--list", &[])
    }

    /// Only the listing that divan makes for nextest has each argument of a benchmark. An older
    /// release lacks it, and shows them when each benchmark is run once.
    fn list(&self, lister: &mut Lister<'_>, _: &Patterns) -> Result<Vec<String>, RunFault> {
        if let Ok(lines) = lister.lines(&["--list", "--format=terse"], &[("NEXTEST", "1".into())]) {
            return Ok(lines.iter().filter_map(|line| cargo::listed_benchmark(line)).collect());
        }
        let outcome = lister.run(&["--sample-count=1", "--sample-size=1", "--min-time=0"], &[]);
        RunFault::of(&outcome, "listing the benchmarks")?;
        let rows = rows_in(outcome.stdout.bytes(), self).unwrap_or_default();
        let measured = rows.iter().filter(|row| !row.unimplemented);
        let mut names: Vec<String> =
            measured.map(|row| without_threads(&row.name).into()).collect();
        names.dedup();
        Ok(names)
    }

    fn trial_size(&self, _: &Program) -> Option<Size> {
        Some(Size { span: SPAN / 2, ..Size::PAIR })
    }

    fn size(&self, trial: &Trial<'_>) -> Size {
        let Some(timed) = trial.iteration("time") else { return Size { span: SPAN, ..trial.size } };
        let ran = trial.window.zip(iterations(trial.outcome.stdout.bytes()));
        // The window is true time, of which a busy machine gives this process only a share.
        let usage = trial.outcome.usage;
        let share = usage.cpu.map_or(1.0, |cpu| cpu.div_duration_f64(usage.wall).min(1.0));
        let with_inputs =
            ran.map_or(timed, |(own, count)| own.length().as_secs_f64() * share / count);
        let most = SAMPLE_WITH_INPUTS.as_secs_f64() / with_inputs;
        let count = (SAMPLE.as_secs_f64() / timed).min(most).max(1.0).round();
        let samples = SPAN.as_secs_f64() / (count * timed).max(SAMPLE.as_secs_f64());
        Size { iterations: Some(count as u64), samples: (samples as u32).max(1), ..Size::PAIR }
    }

    /// Longer samples would hold more inputs in memory at once.
    fn lengthen(&self, size: Size, factor: u32) -> Size {
        Size { span: size.span * factor, samples: size.samples * factor, ..size }
    }

    fn invoke(&self, _: &Program, order: &Order<'_>) -> Invocation {
        let Size { span, samples, iterations, .. } = order.size;
        // divan counts its own calibration as part of this time.
        let is_sized = matches!(order.purpose, Purpose::Pair | Purpose::Probe);
        let least = if is_sized { Duration::ZERO } else { span * 2 };
        let mut args = vec![
            "--color=never".to_owned(),
            format!("--sample-count={samples}"),
            format!("--min-time={}", least.as_secs_f64()),
            format!("--max-time={}", (span * MOST_SPANS).as_secs_f64()),
            "--skip-ext-time=false".to_owned(),
        ];
        args.extend(iterations.map(|count| format!("--sample-size={count}")));
        let mut env = Vec::new();
        if order.purpose != Purpose::Snapshot {
            args.push("--timer=os".to_owned());
            env.extend(preload::variables(order.clock, order.seed));
            // divan's calibration keeps a core busy, which would hide a benchmark that waits.
            env.push(("IRON_TIMED_READS", (2 * samples).to_string().into()));
        }
        args.extend(["--exact", "--"].iter().chain(order.cases).map(|&word| word.to_owned()));
        Invocation { args, env, output: None }
    }

    /// By a CPU clock the mean is as steady as the median, and it has the rare slow iteration too.
    fn correct(&self, _: &Program, order: &Order<'_>, rows: &mut Vec<Benchmark>) {
        for row in rows.iter_mut().filter(|_| order.clock == Clock::Cpu) {
            let Some(mean) = row.metric("mean").map(|mean| mean.values.clone()) else { continue };
            let time = row.metrics.iter_mut().filter(|metric| metric.name == "time");
            time.for_each(|time| time.values = mean.clone());
        }
    }

    fn untimed_clock_reads(&self, _: &[Benchmark]) -> u64 {
        CALIBRATION_READS
    }

    fn profiling(&self) -> Option<Profiling> {
        Some(Profiling { frames: FRAMES, ..Profiling::default() })
    }

    fn keep_timed(&self, samples: &mut Vec<Sample>, run: &ProfiledRun<'_>) -> Option<f64> {
        samples.retain(|sample| FRAMES.is_in_benchmark(sample));
        iterations(run.printed)
    }
}

/// A benchmark with several counts of threads has a row for each, but one name in a filter.
fn without_threads(row: &str) -> &str {
    let split = row.rsplit_once("::t=").filter(|(_, count)| count.parse::<u32>().is_ok());
    split.map_or(row, |(name, _)| name)
}

/// How many iterations a run had, from the last column of its rows. There is no answer for several
/// rows.
fn iterations(printed: &[u8]) -> Option<f64> {
    let text = iron_readers::plain::text(printed);
    let mut counts = text.lines().filter_map(|line| line.rsplit_once('│')?.1.trim().parse().ok());
    counts.next().filter(|_| counts.next().is_none())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_count_of_threads_is_cut_from_a_name() {
        assert_eq!(without_threads("locks::read::t=4"), "locks::read");
        assert_eq!(without_threads("parse::t=four"), "parse::t=four");
    }
}
