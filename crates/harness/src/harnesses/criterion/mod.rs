//! criterion, in a Cargo workspace.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use iron_envelope::{Benchmark, Values, unit};
use iron_verdict::Patterns;
use regex::Regex;
use serde_json::Value;

use crate::build_job::BuildJob;
use crate::found::FoundBench;
use crate::interface::{Harness, Traits};
use crate::lister::Lister;
use crate::order::{Invocation, Order, Purpose};
use crate::profiled::{HarnessFrames, ProfiledRun, Profiling, Sample, have_times, keep_within};
use crate::program::Program;
use crate::shared::cargo;
use crate::shared::{cargo_bench, preload};
use crate::size::{SPAN, Size, Trial, Watching};
use iron_process::Error;
use iron_process::RunFault;
use iron_process::activity::Scope;

/// The fewest that criterion allows. A benchmark starts afresh for each, so more and shorter ones
/// would meet its rare slow iterations less often.
const SAMPLES: u32 = 10;

/// The warm-up is this many times shorter than the measurement.
const WARM_UP_DIVISOR: u32 = 5;

/// The speed of the clock in a sizing run, in which a fixed time of seconds takes milliseconds.
const TRIAL_SPEED: u32 = 100;

/// How long criterion measures a case unless it is told otherwise.
const USUAL_MEASUREMENT: Duration = Duration::from_secs(5);

/// Before 0.5 the shortest warm-up and measurement are a second each. This speed makes them short.
const OLD_SPEED: u32 = 64;

/// A case whose samples cannot fit in this many spans is run with `--quick`.
const MOST_SPANS: f64 = 10.0;

/// criterion itself reads the clock this often to run a benchmark for one iteration.
const READS_OF_TEST: u64 = 4;

/// The first trial, in which the case runs once by the true clock.
const DRY_RUN: Size = Size { iterations: Some(1), is_trial: true, ..Size::PAIR };

/// The listing has only this many bytes of a name, give or take a character, and then dots.
const LONGEST_TITLE: usize = 100;

/// What criterion says of its plan, which shows the times and the count that the source has fixed.
static ANNOUNCEMENT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?s)Warming up for ([\d.]+) (\S+).*Collecting (\d+) samples in estimated +([\d.]+) (\S+) \(([\d.]+)([kMB]?) iter";
    Regex::new(pattern).expect("it is valid")
});

const FRAMES: HarnessFrames = HarnessFrames {
    callers: &["criterion::bencher::"],
    others: &["criterion::"],
    inlines_benchmark: true,
};

pub(super) struct Criterion;

impl Harness for Criterion {
    fn traits(&self) -> Traits {
        Traits {
            key: "criterion",
            title: "criterion",
            scope: Scope::Process,
            runs_batches: true,
            pins_itself: false,
            skips_in_silence: false,
            has_growing_samples: true,
            is_compiled: true,
            is_python: false,
        }
    }

    fn find(&self, root: &Path) -> Result<Vec<FoundBench>, Error> {
        cargo_bench::find(root, "criterion")
    }

    fn build(&self, job: &mut BuildJob<'_>) -> Result<Option<Program>, Error> {
        cargo_bench::build(job)
    }

    fn equip(&self, program: &mut Program, job: &mut BuildJob<'_>) -> Result<(), Error> {
        program.words.push("--bench".into());
        let probe = ["--list", "--warm-up-time", "0.5", "^$"];
        let words = program.words.iter().map(String::as_str).chain(probe);
        let env = [&program.env[..], &[("CRITERION_HOME", job.kit.into())]].concat();
        program.is_old = job.untimed.run(words, &env).failure().is_some();
        let home = [("CRITERION_HOME", job.kit.into())];
        preload::give_cpu_clock(program, job, "--list", &home)?;
        program.keeps_step = program.has_cpu_clock;
        Ok(())
    }

    fn list(&self, lister: &mut Lister<'_>, _: &Patterns) -> Result<Vec<String>, RunFault> {
        // Without a home criterion asks Cargo for one, which takes longer than a short run does.
        let lines = lister.lines(&["--list"], &[("CRITERION_HOME", lister.scratch.into())])?;
        Ok(cases(lines.iter().filter_map(|line| cargo::listed_benchmark(line))))
    }

    fn trial_size(&self, program: &Program) -> Option<Size> {
        program.has_cpu_clock.then_some(DRY_RUN)
    }

    fn is_dry(&self, size: Size) -> bool {
        size == DRY_RUN
    }

    fn size(&self, trial: &Trial<'_>) -> Size {
        if trial.size == DRY_RUN {
            let printed = iron_readers::plain::text(trial.outcome.stdout.bytes());
            let tests = printed.lines().filter(|line| line.starts_with("Testing ")).count();
            let is_own = trial.window.is_some_and(|window| window.case.is_some());
            let tests = if is_own { 1 } else { tests };
            return after_dry_run(tests as u64, trial.window.map_or(0, |w| w.clock_reads));
        }
        let (Some(plan), Some(iteration)) = (Announced::in_output(trial), trial.iteration("time"))
        else {
            return Size { span: SPAN, is_trial: false, ..trial.size };
        };
        let (span, asked) = (SPAN.as_secs_f64(), times(trial.program, trial.size));
        let speed = f64::from(speed(trial.program, trial.size));
        // With one iteration a sample, the estimate says nothing of the time that was aimed at.
        let is_time_bound = plan.iterations > 1.5 * plan.samples;
        let fixed = |announced: f64, asked: Duration| {
            if announced > 4.0 * asked.as_secs_f64() { announced } else { 0.0 }
        };
        let fixed_seconds = fixed(plan.warm_up, asked.warm_up)
            + if is_time_bound { fixed(plan.measurement, asked.measurement) } else { 0.0 };
        // What the case reported did not follow the fast clock, which criterion's estimate did.
        let estimate = plan.measurement / plan.iterations;
        let has_own_clock = trial.size.has_own_clock
            || speed == f64::from(TRIAL_SPEED) && iteration * speed * 20.0 < estimate;
        let needs_true_speed = trial.size.needs_true_speed;
        let can_hurry = trial.program.has_cpu_clock && !has_own_clock && !needs_true_speed;
        let needed = ((fixed_seconds / (1.5 * span)) as u32).next_power_of_two();
        let kept = if trial.size.span == SPAN { trial.size.speed } else { 1 };
        let elapsed = estimate / speed;
        Size {
            speed: if can_hurry { needed.max(kept) } else { 1 },
            is_brief: elapsed * plan.samples > MOST_SPANS * span || needed > 1 && !can_hurry,
            has_own_clock,
            needs_true_speed,
            ..Size::PAIR
        }
    }

    /// The fast clock also shortens a time that the source has fixed.
    fn watching(&self, _: &Program, span: Duration) -> Watching {
        let speed = (USUAL_MEASUREMENT.div_duration_f64(span) as u32).max(1);
        Watching { size: Size { span, speed, ..Size::PAIR }, takes_several: true }
    }

    fn invoke(&self, program: &Program, order: &Order<'_>) -> Invocation {
        let Times { warm_up, measurement } = times(program, order.size);
        let mut args = vec![
            "--noplot".to_owned(),
            "--color=never".to_owned(),
            // iron reads the samples themselves, so criterion's own analysis is wasted time.
            "--nresamples=10".to_owned(),
            format!("--measurement-time={}", measurement.as_secs_f64()),
            format!("--warm-up-time={}", warm_up.as_secs_f64()),
            match order.size.is_brief && !program.is_old {
                true => "--quick".to_owned(),
                false => format!("--sample-size={SAMPLES}"),
            },
        ];
        // A brief run would otherwise go on for as long as a noisy machine keeps its samples apart.
        args.extend(order.size.is_brief.then(|| "--significance-level=0.9".to_owned()));
        args.extend((order.size == DRY_RUN).then(|| "--test".to_owned()));
        args.push(filter(order.cases));
        let home = order.scratch.join("criterion");
        let mut env = vec![("CRITERION_HOME", home.clone().into())];
        if order.purpose != Purpose::Snapshot {
            env.extend(preload::variables(order.clock, order.seed));
            let steps = order.meeting.map(|meeting| meeting.folder.join("steps"));
            env.push(("IRON_STEPS", steps.unwrap_or_default().into()));
            env.push(("IRON_CLOCK_SPEED", speed(program, order.size).to_string().into()));
        }
        Invocation { args, env, output: (order.size != DRY_RUN).then_some(home) }
    }

    fn correct(&self, program: &Program, order: &Order<'_>, rows: &mut Vec<Benchmark>) {
        let speed = f64::from(speed(program, order.size));
        for metric in rows.iter_mut().flat_map(|row| &mut row.metrics) {
            if let Values::Runs(runs) = &mut metric.values {
                runs.iter_mut().flatten().for_each(|sample| *sample /= speed);
            }
        }
    }

    /// Counts are exact, so under callgrind the one iteration of a test is enough.
    fn profiling(&self) -> Option<Profiling> {
        Some(Profiling {
            frames: FRAMES,
            callgrind_arguments: (&[], &["--test"]),
            ..Profiling::default()
        })
    }

    fn keep_timed(&self, samples: &mut Vec<Sample>, run: &ProfiledRun<'_>) -> Option<f64> {
        if !have_times(samples) {
            samples.retain(|sample| FRAMES.is_in_benchmark(sample));
            return Some(1.0);
        }
        let is_warm_up = |s: &&Sample| s.stack.iter().any(|f| f.ends_with(">::warm_up"));
        let first = || samples.iter().find(|sample| FRAMES.is_in_benchmark(sample));
        let start = samples.iter().rfind(is_warm_up).or_else(first);
        let window = start.map(|start| (start.time, FRAMES.end_of_benchmark(samples)));
        keep_within(samples, window);
        iterations(run.output?)
    }
}

/// The size that follows a dry run of this many benchmarks. Any read of the clock beyond criterion's
/// own is by the code under test, whose timers and time-outs a fast clock would upset.
fn after_dry_run(tests: u64, clock_reads: u64) -> Size {
    match clock_reads > tests * READS_OF_TEST {
        true => Size { needs_true_speed: true, is_brief: true, ..Size::PAIR },
        false => {
            Size { span: SPAN / TRIAL_SPEED, speed: TRIAL_SPEED, is_trial: true, ..Size::PAIR }
        }
    }
}

/// The listing numbers a title that it has had before, but no filter can tell the two apart.
fn cases(titles: impl Iterator<Item = String>) -> Vec<String> {
    let mut known = HashSet::new();
    let is_new = |title: &String| {
        let numbered = title.rsplit_once(" #").filter(|(_, count)| count.parse::<u32>().is_ok());
        !numbered.is_some_and(|(stem, _)| known.contains(stem)) && known.insert(title.clone())
    };
    titles.filter(is_new).collect()
}

/// A title that was cut short stands for all the benchmarks whose names start so.
fn filter(cases: &[&str]) -> String {
    let pattern = |case: &&str| match case.strip_suffix("...") {
        Some(start) if case.len() >= LONGEST_TITLE => format!("^{}.", regex::escape(start)),
        _ => format!("^{}$", regex::escape(case)),
    };
    Vec::from_iter(cases.iter().map(pattern)).join("|")
}

fn iterations(home: &Path) -> Option<f64> {
    let mut files = walkdir::WalkDir::new(home).into_iter().flatten();
    let file = files.find(|file| file.path().ends_with("new/sample.json"))?;
    serde_json::from_slice::<Value>(&fs::read(file.path()).ok()?).ok()?["iters"]
        .as_array()?
        .iter()
        .map(Value::as_f64)
        .sum()
}

fn speed(program: &Program, size: Size) -> u32 {
    match program.has_cpu_clock {
        false => 1,
        true if program.is_old
            && !(size.has_own_clock || size.needs_true_speed || size == DRY_RUN) =>
        {
            size.speed.max(OLD_SPEED)
        }
        true => size.speed,
    }
}

/// What criterion is asked for, by the clock that it reads.
struct Times {
    warm_up: Duration,
    measurement: Duration,
}

fn times(program: &Program, size: Size) -> Times {
    let measurement = size.span * speed(program, size);
    let allowed = |time: Duration| match program.is_old {
        true => Duration::from_secs(time.as_secs().max(1)),
        false => time,
    };
    Times { warm_up: allowed(measurement / WARM_UP_DIVISOR), measurement: allowed(measurement) }
}

/// The plan that criterion printed, in seconds of the clock that it reads.
#[derive(Debug, PartialEq)]
struct Announced {
    warm_up: f64,
    measurement: f64,
    samples: f64,
    iterations: f64,
}

impl Announced {
    fn in_output(trial: &Trial<'_>) -> Option<Self> {
        if let Some(window) = trial.window.filter(|window| window.case.is_some()) {
            return Self::parse(&window.plan);
        }
        let streams = [&trial.outcome.stderr, &trial.outcome.stdout];
        streams.iter().find_map(|stream| Self::parse(&iron_readers::plain::text(stream.bytes())))
    }

    fn parse(output: &str) -> Option<Self> {
        let found = ANNOUNCEMENT.captures(output)?;
        let number = |at: usize| found[at].parse::<f64>().ok();
        let seconds = |at: usize| Some(number(at)? * unit::factor(&found[at + 1], "s")?);
        let thousands = ["", "k", "M", "B"].iter().position(|&suffix| suffix == &found[7])?;
        Some(Self {
            warm_up: seconds(1)?,
            samples: number(3)?,
            measurement: seconds(4)?,
            iterations: number(6)? * 1000_f64.powi(thousands as i32),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_case_that_reads_the_clock_never_gets_a_fast_one() {
        let old = Program { has_cpu_clock: true, is_old: true, ..Program::default() };
        let (silent, reading) = (after_dry_run(1, 4), after_dry_run(1, 5));
        let speeds = [silent, reading, silent.for_both(reading), DRY_RUN].map(|s| speed(&old, s));
        assert_eq!(speeds, [TRIAL_SPEED, 1, 1, 1]);
    }

    #[test]
    fn a_title_that_is_cut_short_or_numbered_still_finds_its_benchmarks() {
        let long = "long".repeat(25);
        let titles = ["a", "a #2", "b #2", &format!("{long}..."), &format!("{long}... #2")];
        let cases = cases(titles.into_iter().map(String::from));
        assert_eq!(cases, ["a", "b #2", &format!("{long}...")]);
        let filter = Regex::new(&filter(&[&cases[1], &cases[2]])).unwrap();
        assert!(filter.is_match("b #2") && filter.is_match(&format!("{long}/large")));
        assert!(!filter.is_match("b #22") && !filter.is_match(&long));
    }

    #[test]
    fn the_plan_is_read_from_what_criterion_prints() {
        let output = "Benchmarking a/b\nBenchmarking a/b: Warming up for 500.00 ms\n\
                      Benchmarking a/b: Collecting 100 samples in estimated 3.0000 s (1.5M iterations)\n";
        let plan = Announced { warm_up: 0.5, measurement: 3.0, samples: 100.0, iterations: 1.5e6 };
        assert_eq!(Announced::parse(output), Some(plan));
        let short = "Warming up for 250.00 µs\nCollecting 10 samples in estimated 2.0000 ms (55 iterations)";
        assert_eq!(Announced::parse(short).map(|plan| plan.iterations), Some(55.0));
    }
}
