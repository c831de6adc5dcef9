//! Catch2, version 2 or 3, in a CMake project. Its filter picks test cases, so a case is one test
//! case with all the benchmarks in it.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::time::Duration;

use iron_envelope::Benchmark;
use iron_verdict::Patterns;
use quick_xml::events::Event;
use regex::Regex;

use crate::build_job::BuildJob;
use crate::found::FoundBench;
use crate::interface::{Harness, Traits, rows_in};
use crate::lister::Lister;
use crate::order::{Invocation, Order, Purpose};
use crate::profiled::{HarnessFrames, ProfiledRun, Profiling, Sample};
use crate::program::{Program, text};
use crate::shared::{cmake, preload};
use crate::size::{SPAN, Size, Trial};
use iron_process::Ending;
use iron_process::Error;
use iron_process::RunFault;
use iron_process::activity::Scope;

/// How long a sample is with the resolution that `catch2_prelude.hpp` states.
const SHORTEST_SAMPLE: Duration = Duration::from_micros(250);

/// The fewest samples of a run, however slow an iteration is.
const FEWEST_SAMPLES: u64 = 2;

/// Catch2's own default, which a snapshot keeps.
const SNAPSHOT_SAMPLES: u64 = 100;

/// Before the samples of each benchmark, Catch2 reads the clock this often to warm it up.
const WARM_UP_READS: u64 = 10_000;

const FRAMES: HarnessFrames = HarnessFrames {
    callers: &["Catch::Benchmark::"],
    others: &["Catch::"],
    inlines_benchmark: true,
};

pub(super) struct Catch2;

impl Harness for Catch2 {
    fn traits(&self) -> Traits {
        Traits {
            key: "catch2",
            title: "Catch2",
            scope: Scope::Process,
            runs_batches: false,
            pins_itself: false,
            skips_in_silence: true,
            has_growing_samples: false,
            is_compiled: true,
            is_python: false,
        }
    }

    fn find(&self, root: &Path) -> Result<Vec<FoundBench>, Error> {
        let benchmark = Regex::new(r"\b(CATCH_)?BENCHMARK(_ADVANCED)?\s*\(");
        let benchmark = benchmark.expect("it is valid");
        let uses_it = |source: &str| {
            benchmark.is_match(source)
                && (source.contains("TEST_CASE") || source.contains("SCENARIO"))
        };
        cmake::find(root, uses_it, &["BENCH", "TEST"])
    }

    /// A project that the prelude does not suit is built without it, and is slower to start.
    fn build(&self, job: &mut BuildJob<'_>) -> Result<Option<Program>, Error> {
        let prelude = include_str!("prelude.hpp");
        let quick = (job.is_live && cfg!(unix)).then(|| cmake::build(job, Some(prelude)).ok());
        quick.flatten().map_or_else(|| cmake::build(job, None), Ok)
    }

    fn equip(&self, program: &mut Program, job: &mut BuildJob<'_>) -> Result<(), Error> {
        let words = program.words.iter().map(String::as_str).chain(["--help"]);
        let help = job.untimed.run(words, &program.env);
        program.is_old =
            iron_readers::plain::text(help.stdout.bytes()).contains("--list-test-names-only");
        preload::give_cpu_clock(program, job, "--libidentify", &[])
    }

    /// Only a run shows which test cases have benchmarks. Those that may are run, for one sample.
    fn list(&self, lister: &mut Lister<'_>, filter: &Patterns) -> Result<Vec<String>, RunFault> {
        let mut sources = HashMap::new();
        let mentions_it = |text: &str| text.to_lowercase().contains("bench");
        let mut may_have_benchmark = |test: &TestCase| {
            let read = || {
                fs::read(&test.file).map(|source| iron_readers::plain::text(&source).into_owned())
            };
            mentions_it(&test.name)
                || *sources
                    .entry(test.file.clone())
                    .or_insert_with(|| read().map_or(true, |s| mentions_it(&s)))
        };
        let tests = test_cases(lister)?.into_iter().filter(|test| may_have_benchmark(test));
        let mut names: Vec<String> = tests.map(|test| test.name).collect();
        if names.is_empty() {
            return Ok(names);
        }
        let output = lister.scratch.join("listing.xml");
        let args = arguments(names.iter().map(String::as_str), 1, &output);
        let outcome = lister.run(&Vec::from_iter(args.iter().map(String::as_str)), &[]);
        // After a crash all of them stay, so that the one at fault reports it.
        let written = fs::read(output).ok().filter(|_| matches!(outcome.ending, Ending::Exit(_)));
        let Some(mut rows) = written.and_then(|xml| rows_in(&xml, self)) else { return Ok(names) };
        rows.retain(|row| !row.unimplemented);
        let is_wanted = |row: &Benchmark| filter.finds(&[&row.name]);
        if rows.iter().any(is_wanted) {
            rows.retain(is_wanted);
        }
        names.retain(|name| rows.iter().any(|row| is_row_of(row, name)));
        Ok(names)
    }

    fn trial_size(&self, _: &Program) -> Option<Size> {
        Some(Size { iterations: Some(FEWEST_SAMPLES), span: SPAN / 2, ..Size::PAIR })
    }

    fn size(&self, trial: &Trial<'_>) -> Size {
        match trial.iteration("time").filter(|_| trial.size.span < SPAN) {
            Some(each) => {
                let count = SPAN.as_secs_f64() / each.max(SHORTEST_SAMPLE.as_secs_f64());
                Size { iterations: Some((count as u64).max(FEWEST_SAMPLES)), ..Size::PAIR }
            }
            None => Size { span: SPAN, ..trial.size },
        }
    }

    fn invoke(&self, _: &Program, order: &Order<'_>) -> Invocation {
        let output = order.scratch.join("output.xml");
        let samples = order.size.iterations.unwrap_or(SNAPSHOT_SAMPLES);
        let args = arguments(order.cases.iter().copied(), samples, &output);
        let is_live = order.purpose != Purpose::Snapshot;
        let env = is_live.then(|| preload::variables(order.clock, order.seed));
        Invocation { args, env: env.into_iter().flatten().collect(), output: Some(output) }
    }

    /// Catch2's filter ignores case, and takes a `*` at either end of a name for a wildcard.
    fn correct(&self, _: &Program, order: &Order<'_>, rows: &mut Vec<Benchmark>) {
        rows.retain(|row| order.cases.iter().any(|case| is_row_of(row, case)));
    }

    fn untimed_clock_reads(&self, rows: &[Benchmark]) -> u64 {
        WARM_UP_READS * rows.len() as u64
    }

    fn profiling(&self) -> Option<Profiling> {
        Some(Profiling { frames: FRAMES, ..Profiling::default() })
    }

    fn keep_timed(&self, samples: &mut Vec<Sample>, run: &ProfiledRun<'_>) -> Option<f64> {
        samples.retain(|sample| FRAMES.is_in_benchmark(sample));
        iterations(&fs::read(run.output?).ok()?)
    }
}

fn is_row_of(row: &Benchmark, case: &str) -> bool {
    row.name.strip_prefix(case).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn arguments<'a>(cases: impl Iterator<Item = &'a str>, samples: u64, output: &Path) -> Vec<String> {
    let escape = |name: &str| -> String {
        let escaped = |c| r#"\,[]"~-"#.contains(c).then_some('\\').into_iter().chain([c]);
        name.chars().flat_map(escaped).collect()
    };
    let flags = ["--reporter=xml", "--benchmark-no-analysis", "--benchmark-warmup-time=0"];
    let mut args = Vec::from(flags.map(String::from));
    args.push(format!("--benchmark-samples={samples}"));
    args.extend([
        "--out".to_owned(),
        text(output),
        cases.map(escape).collect::<Vec<_>>().join(","),
    ]);
    args
}

struct TestCase {
    name: String,
    file: String,
}

/// The pattern `*` brings in the hidden ones, which those tagged `[!benchmark]` are.
fn test_cases(lister: &mut Lister<'_>) -> Result<Vec<TestCase>, RunFault> {
    if !lister.program.is_old {
        let xml = lister.lines(&["--list-tests", "--reporter=xml", "*"], &[])?.concat();
        return Ok(test_cases_in_xml(&xml));
    }
    // Version 2 exits with the count of the test cases.
    let outcome = lister.run(&["--list-test-names-only", "--verbosity=high", "*"], &[]);
    if !matches!(outcome.ending, Ending::Exit(_)) {
        RunFault::of(&outcome, "listing the test cases")?;
    }
    let test_case = |line: &str| {
        let (name, place) = line.rsplit_once("\t@")?;
        let name = if name.starts_with("\"#") { name.trim_matches('"') } else { name };
        Some(TestCase { name: name.into(), file: place.rsplit_once([':', '('])?.0.into() })
    };
    Ok(iron_readers::plain::text(outcome.stdout.bytes()).lines().filter_map(test_case).collect())
}

fn test_cases_in_xml(xml: &str) -> Vec<TestCase> {
    let (mut reader, mut tests) = (quick_xml::Reader::from_str(xml), Vec::<TestCase>::new());
    while let Some(event) = reader.read_event().ok().filter(|event| *event != Event::Eof) {
        let Event::Start(element) = event else { continue };
        let mut content = || {
            let escaped = reader.read_text(element.name()).ok()?;
            Some(quick_xml::escape::unescape(&escaped).ok()?.into_owned())
        };
        match (element.name().as_ref(), tests.last_mut()) {
            ("Name", _) => {
                tests.extend(content().map(|name| TestCase { name, file: String::new() }))
            }
            ("File", Some(test)) => test.file = content().unwrap_or_default(),
            _ => {}
        }
    }
    tests
}

/// How often a run called its benchmark. There is no answer for several benchmarks.
fn iterations(xml: &[u8]) -> Option<f64> {
    let plan = Regex::new(r#"<BenchmarkResults .*? samples="(\d+)" .*?iterations="(\d+)""#);
    let (plan, xml) = (plan.expect("it is valid"), iron_readers::plain::text(xml));
    let [found] = &Vec::from_iter(plan.captures_iter(&xml))[..] else { return None };
    Some(found[1].parse::<f64>().ok()? * found[2].parse::<f64>().ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_from_the_listing_is_plain_text_in_the_filter() {
        let xml = "<MatchingTests><TestCase><Name>a &lt; b, [c]</Name><Tags>[x]</Tags>\
                   <SourceInfo><File>a.cpp</File></SourceInfo></TestCase></MatchingTests>";
        let [test] = &test_cases_in_xml(xml)[..] else { panic!() };
        assert_eq!(test.file, "a.cpp");
        let args = arguments([test.name.as_str(), "~d"].into_iter(), 1, "out".as_ref());
        assert_eq!(args.last().unwrap(), r"a < b\, \[c\],\~d");
    }
}
