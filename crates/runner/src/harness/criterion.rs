//! criterion, in a Cargo workspace.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use cargo_metadata::{Metadata, MetadataCommand, Package, Target};
use iron_envelope::{Benchmark, Clock, Values, unit};
use iron_verdict::Patterns;
use regex::Regex;

use super::search::slashed;
use super::{
    BuildJob, FoundBench, Harness, Invocation, Lister, Order, Program, Purpose, SPAN, Size, Traits,
    Trial, file_stem, text, write_support,
};
use crate::activity::Scope;
use crate::execute::Fault;
use crate::layout::Link;
use crate::{Error, cargo, command};

/// The fewest that criterion allows. A benchmark starts afresh for each, so more and shorter ones
/// would meet its rare slow iterations less often.
const SAMPLES: u32 = 10;

/// The warm-up is this many times shorter than the measurement.
const WARM_UP_DIVISOR: u32 = 5;

/// The speed of the clock in a sizing run, in which a fixed time of seconds takes milliseconds.
const TRIAL_SPEED: u32 = 100;

/// Before 0.5 the shortest warm-up and measurement are a second each. This speed makes them short.
const OLD_SPEED: u32 = 64;

/// A case whose samples cannot fit in this many spans is run with `--quick`.
const MOST_SPANS: f64 = 10.0;

/// Linux moves the heap by whole pages anyway, so only the place within one needs varying.
const PAGE: u32 = 4096;

/// What criterion says of its plan, which shows the times and the count that the source has fixed.
static ANNOUNCEMENT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?s)Warming up for ([\d.]+) (\S+).*Collecting (\d+) samples in estimated +([\d.]+) (\S+) \(([\d.]+)([kMB]?) iter";
    Regex::new(pattern).expect("it is valid")
});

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
        }
    }

    fn find(&self, root: &Path) -> Result<Vec<FoundBench>, Error> {
        if !root.join("Cargo.toml").exists() {
            return Ok(Vec::new());
        }
        let workspace = MetadataCommand::new().no_deps().current_dir(root).exec();
        let workspace = workspace
            .map_err(|cause| Error::Invalid(format!("cannot read the Cargo project: {cause}")))?;
        let targets: Vec<_> =
            bench_targets(&workspace).filter(|(p, t)| is_criterion(p, t)).collect();
        let table = |&(package, target): &(&Package, &Target)| {
            let folder = package.manifest_path.parent()?.canonicalize().ok()?;
            let is_unique = targets.iter().filter(|(_, t)| t.name == target.name).count() == 1;
            let features = target.required_features.iter();
            let (name, target) = match is_unique {
                true => (target.name.clone(), String::new()),
                false => (format!("{}/{}", package.name, target.name), target.name.clone()),
            };
            Some(FoundBench {
                name,
                target,
                cwd: slashed(folder.strip_prefix(root.canonicalize().ok()?).ok()?),
                build_args: features.map(|feature| format!("--features={feature}")).collect(),
                ..FoundBench::default()
            })
        };
        Ok(targets.iter().filter_map(table).collect())
    }

    fn build(&self, job: &mut BuildJob<'_>) -> Result<Option<Program>, Error> {
        let Some(package) = package_of(job)? else { return Ok(None) };
        let relinkable = job.wants_layouts.then(|| build_relinkable(job, &package).ok()).flatten();
        let mut program = match relinkable {
            Some(program) => program,
            None => Program::at(&run_cargo(job, &package, &["bench", "--no-run"], &[])?),
        };
        // Benchmarks find their files by it, as they do under `cargo bench`.
        let folder = package.manifest_path.parent().map(|folder| folder.as_os_str().to_owned());
        program.env.extend(folder.map(|folder| ("CARGO_MANIFEST_DIR", folder)));
        Ok(Some(program))
    }

    fn equip(&self, program: &mut Program, job: &mut BuildJob<'_>) -> Result<(), Error> {
        program.words.push("--bench".into());
        let probe = ["--list", "--warm-up-time", "0.5", "^$"];
        let words = program.words.iter().map(String::as_str).chain(probe);
        let env = [&program.env[..], &[("CRITERION_HOME", job.kit.into())]].concat();
        program.is_old = job.untimed.run(words, &env).failure().is_some();
        // The user's own command may be a script, which would take the clock in the program's place.
        if job.is_live && cfg!(target_os = "linux") && job.bench.command.is_empty() {
            preload_clock(program, job)?;
        }
        Ok(())
    }

    fn list(&self, lister: &mut Lister<'_>, _: &Patterns) -> Result<Vec<String>, Fault> {
        // Without a home criterion asks Cargo for one, which takes longer than a short run does.
        let lines = lister.lines(&["--list"], &[("CRITERION_HOME", lister.scratch.into())])?;
        let name = |line: &String| {
            line.strip_suffix(": benchmark").or(line.strip_suffix(": bench")).map(String::from)
        };
        Ok(lines.iter().filter_map(name).collect())
    }

    fn trial_size(&self, program: &Program) -> Option<Size> {
        let (span, speed) = (SPAN / TRIAL_SPEED, TRIAL_SPEED);
        program.has_cpu_clock.then_some(Size { span, speed, ..Size::PAIR })
    }

    fn size(&self, trial: &Trial<'_>) -> Size {
        let (Some(plan), Some(iteration)) = (Announced::in_output(trial), trial.iteration("time"))
        else {
            return Size { span: SPAN, ..trial.size };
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
        let can_hurry = trial.program.has_cpu_clock && !has_own_clock;
        let needed = ((fixed_seconds / (1.5 * span)) as u32).next_power_of_two();
        let kept = if trial.size.span == SPAN { trial.size.speed } else { 1 };
        let elapsed = estimate / speed;
        Size {
            speed: if can_hurry { needed.max(kept) } else { 1 },
            is_brief: elapsed * plan.samples > MOST_SPANS * span || needed > 1 && !can_hurry,
            has_own_clock,
            ..Size::PAIR
        }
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
        args.push(command::any_of(order.cases.iter().copied()));
        let home = order.scratch.join("criterion");
        let mut env = vec![("CRITERION_HOME", home.clone().into())];
        if order.purpose != Purpose::Capture {
            env.push(("IRON_CLOCK", if order.clock == Clock::Cpu { "cpu" } else { "wall" }.into()));
            env.push(("IRON_HEAP_SHIFT", format!("{:04}", order.seed % PAGE).into()));
            env.push(("IRON_CLOCK_SPEED", speed(program, order.size).to_string().into()));
        }
        Invocation { args, env, output: Some(home) }
    }

    fn correct(&self, program: &Program, order: &Order<'_>, rows: &mut Vec<Benchmark>) {
        let speed = f64::from(speed(program, order.size));
        for metric in rows.iter_mut().flat_map(|row| &mut row.metrics) {
            if let Values::Runs(runs) = &mut metric.values {
                runs.iter_mut().flatten().for_each(|sample| *sample /= speed);
            }
        }
    }
}

fn bench_targets(workspace: &Metadata) -> impl Iterator<Item = (&Package, &Target)> {
    workspace.packages.iter().flat_map(|package| {
        package.targets.iter().filter(|target| target.is_bench()).map(move |t| (package, t))
    })
}

fn is_criterion(package: &Package, target: &Target) -> bool {
    let source = fs::read(&target.src_path).unwrap_or_default();
    package.dependencies.iter().any(|needed| needed.name.contains("criterion"))
        && String::from_utf8_lossy(&source).to_lowercase().contains("criterion")
}

/// The package that has the target. Where several have, it is the one in the benchmark's folder.
fn package_of(job: &mut BuildJob<'_>) -> Result<Option<Package>, Error> {
    let workspace = cargo::metadata(&mut job.untimed)?;
    let folder = job.untimed.folder().canonicalize().unwrap_or_default();
    let is_here = |package: &&Package| {
        package.manifest_path.parent().is_some_and(|p| p.canonicalize().is_ok_and(|p| p == folder))
    };
    let owners = bench_targets(&workspace).filter(|(_, target)| target.name == job.target());
    let owners: Vec<&Package> = owners.map(|(package, _)| package).collect();
    let only = owners.first().filter(|_| owners.len() == 1);
    Ok(owners.iter().copied().find(is_here).or(only.copied()).cloned())
}

/// Builds in a folder of iron's own, keeping the object files and the command that links them.
fn build_relinkable(job: &mut BuildJob<'_>, package: &Package) -> Result<Program, Error> {
    let folder = job.build_dir.join("cargo");
    let record = folder.join(format!("{}.link", file_stem(job.bench)));
    let (target_dir, print) = (text(&folder), format!("link-args={}", text(&record)));
    let action = ["rustc", "--profile=bench", "--target-dir", &target_dir];
    let file = run_cargo(job, package, &action, &["--", "-Csave-temps", "--print", &print])?;
    // rustc prints its linker's variables and words, each quoted much as a shell would have it.
    let words = shell_words::split(&fs::read_to_string(record).unwrap_or_default());
    let words = ["env".to_owned()].into_iter().chain(words.unwrap_or_default()).collect();
    Ok(Program { links: Link::replaying(words, job.untimed.folder()), ..Program::at(&file) })
}

/// Gives the file of the benchmark's program.
fn run_cargo(
    job: &mut BuildJob<'_>,
    package: &Package,
    action: &[&str],
    last: &[&str],
) -> Result<PathBuf, Error> {
    let target = job.target().to_owned();
    // Its name alone is ambiguous where criterion itself depends on a release of the package.
    let selection = ["-p", &package.id.repr, "--bench", &target, cargo::JSON_MESSAGES];
    let own = job.build_args.iter().map(String::as_str);
    let words = ["cargo"].iter().chain(action).chain(&selection).copied().chain(own);
    let outcome = job.untimed.require(words.chain(last.iter().copied()))?;
    let mut programs = cargo::programs(outcome.stdout.bytes());
    let built = programs.find(|program| program.is_bench && program.name == target);
    built.map(|program| program.file).ok_or_else(|| {
        Error::Invalid(format!("cargo built no program for the benchmark target `{target}`"))
    })
}

/// With no C compiler the program keeps the wall clock.
fn preload_clock(program: &mut Program, job: &mut BuildJob<'_>) -> Result<(), Error> {
    let (source, library) = (job.kit.join("clock.c"), job.kit.join("clock.so"));
    if !library.exists() {
        write_support(&source, include_str!("criterion_clock.c"))?;
        let (source, library) = (text(&source), text(&library));
        job.untimed.run(["cc", "-O2", "-shared", "-fPIC", "-o", &library, &source, "-ldl"], &[]);
    }
    let mut preload = library.into_os_string();
    if let Some(others) = job.untimed.variable("LD_PRELOAD") {
        preload.extend([":".as_ref(), others]);
    }
    // A static program ignores the library, and one with a sanitizer refuses it.
    let proof = job.kit.join("preloaded");
    _ = fs::remove_file(&proof);
    let mut env = program.env.clone();
    env.push(("LD_PRELOAD", preload));
    let probe =
        [("CRITERION_HOME", job.kit.into()), (super::WINDOWS_VARIABLE, proof.clone().into())];
    let words = program.words.iter().map(String::as_str).chain(["--list"]);
    let has_run = job.untimed.run(words, &[&env[..], &probe].concat()).failure().is_none();
    if has_run && proof.exists() {
        (program.env, program.has_cpu_clock) = (env, true);
    }
    Ok(())
}

fn speed(program: &Program, size: Size) -> u32 {
    match program.has_cpu_clock {
        false => 1,
        true if program.is_old && !size.has_own_clock => size.speed.max(OLD_SPEED),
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
        let streams = [&trial.outcome.stderr, &trial.outcome.stdout];
        streams.iter().find_map(|stream| Self::parse(&iron_ingest::plain::text(stream.bytes())))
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
    fn the_plan_is_read_from_what_criterion_prints() {
        let output = "Benchmarking a/b\nBenchmarking a/b: Warming up for 500.00 ms\n\
                      Benchmarking a/b: Collecting 100 samples in estimated 3.0000 s (1.5M iterations)\n";
        let plan = Announced { warm_up: 0.5, measurement: 3.0, samples: 100.0, iterations: 1.5e6 };
        assert_eq!(Announced::parse(output), Some(plan));
        let short = "Warming up for 250.00 µs\nCollecting 10 samples in estimated 2.0000 ms (55 iterations)";
        assert_eq!(Announced::parse(short).map(|plan| plan.iterations), Some(55.0));
    }
}
