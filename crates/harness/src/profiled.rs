//! What it takes to profile a harness: its build, its frames, and which samples were timed.

use std::collections::BTreeMap;
use std::path::Path;

use iron_process::Place;

use crate::size::Size;

/// Has compilers keep names, debug information and frame pointers, and keeps Cargo out of the
/// user's own `target`.
pub fn ask_for_symbols(place: &mut Place, build_dir: &Path) {
    let has = |name: &str| place.variables().contains_key(std::ffi::OsStr::new(name));
    // Cargo adds the second variable to the flags in its files, but the first replaces them all.
    let rust = if has("RUSTFLAGS") { "RUSTFLAGS" } else { "CARGO_BUILD_RUSTFLAGS" };
    place.add_flags(rust, "-Cforce-frame-pointers=yes");
    place.add_flags("CFLAGS", "-g -fno-omit-frame-pointer");
    place.add_flags("CXXFLAGS", "-g -fno-omit-frame-pointer");
    place.set("CARGO_PROFILE_BENCH_DEBUG", "1");
    place.set("CARGO_PROFILE_BENCH_STRIP", "none");
    place.set("CARGO_TARGET_DIR", build_dir.join("cargo"));
}

/// What a profiler must know of a harness.
#[derive(Debug, Clone, Copy, Default)]
pub struct Profiling {
    pub frames: HarnessFrames,
    /// There is none where its code is compiled, and the system's profilers serve.
    pub own_profiler: Option<OwnProfiler>,
    /// What callgrind, and then the harness, must be given so that only timed code is counted last.
    pub callgrind_arguments: (&'static [&'static str], &'static [&'static str]),
    /// Each of its samples repeats the set-up, so a profiled run takes only one.
    pub repeats_setup: bool,
}

/// The profiler that comes with a harness's language.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OwnProfiler {
    Pprof,
    CProfile,
    V8,
}

/// What a harness left behind in one profiled run.
pub struct ProfiledRun<'a> {
    pub size: Size,
    /// The file or folder of its results.
    pub output: Option<&'a Path>,
    pub printed: &'a [u8],
    /// When it was timing, in seconds of the monotonic clock, if it says.
    pub window: Option<(f64, f64)>,
}

/// A cost, and the call stack that had it.
#[derive(Debug, Clone, PartialEq)]
pub struct Sample {
    /// The outermost function comes first.
    pub stack: Vec<String>,
    pub cost: f64,
    /// In seconds of the monotonic clock, or zero where the profiler does not say.
    pub time: f64,
}

/// Drops the samples that were not taken between these two times.
pub(crate) fn keep_within(samples: &mut Vec<Sample>, window: Option<(f64, f64)>) {
    samples.retain(|sample| window.is_none_or(|(start, end)| (start..=end).contains(&sample.time)));
}

/// Samples that have a time are chosen by it, and not by their stacks: a library that was built
/// without frame pointers hides who called it.
pub(crate) fn have_times(samples: &[Sample]) -> bool {
    samples.iter().any(|sample| sample.time > 0.0)
}

/// What the code of a benchmark is called where it was inlined into the harness's own loop.
const BODY: &str = "(the benchmark's loop, and what was inlined into it)";

/// How to tell the frames of a harness, by the starts of their names.
#[derive(Debug, Clone, Copy, Default)]
pub struct HarnessFrames {
    /// Those that call the benchmark.
    pub callers: &'static [&'static str],
    /// Any others.
    pub others: &'static [&'static str],
    /// The compiler may inline the benchmark into its caller, whose own cost must then be kept.
    pub inlines_benchmark: bool,
}

fn starts_with_any(frame: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| frame.trim_start_matches('<').starts_with(start))
}

impl HarnessFrames {
    /// Whether the harness had called the benchmark when this sample was taken.
    pub fn is_in_benchmark(&self, sample: &Sample) -> bool {
        sample.stack.iter().any(|frame| starts_with_any(frame, self.callers))
    }

    /// When the benchmark's own code last ran.
    pub(crate) fn end_of_benchmark(&self, samples: &[Sample]) -> f64 {
        let inside = || samples.iter().filter(|sample| self.is_in_benchmark(sample));
        // Where most stacks do not reach the harness, the last that does may be from long before.
        let last = inside().next_back().filter(|_| 2 * inside().count() > samples.len());
        last.or(samples.last()).map_or(0.0, |sample| sample.time)
    }

    /// The costs of one iteration, without the harness's frames.
    pub fn fold(&self, samples: Vec<Sample>, iterations: f64) -> BTreeMap<Vec<String>, f64> {
        let mut stacks = BTreeMap::new();
        for Sample { mut stack, cost, .. } in samples {
            let caller = stack.iter().rposition(|frame| starts_with_any(frame, self.callers));
            let is_harness_at_work = stack.last().is_some_and(|f| starts_with_any(f, self.others));
            if caller.is_none() && is_harness_at_work {
                continue;
            }
            stack.drain(..caller.map_or(0, |at| at + 1));
            stack.retain(|frame| !starts_with_any(frame, self.others));
            if stack.is_empty() && self.inlines_benchmark {
                stack.push(BODY.to_owned());
            }
            if !stack.is_empty() {
                *stacks.entry(stack).or_insert(0.0) += cost / iterations;
            }
        }
        stacks
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_harness_is_left_out_and_costs_are_for_one_iteration() {
        let frames =
            HarnessFrames { callers: &["h::run"], others: &["h::"], inlines_benchmark: true };
        let samples = ["main;<h::run>;f;g", "main;h::run;f;h::keep", "h::run", "main;h::report"];
        let sample = |stack: &str| Sample {
            stack: stack.split(';').map(String::from).collect(),
            cost: 10.0,
            time: 0.0,
        };
        let stacks = frames.fold(samples.map(sample).into(), 5.0);
        let stacks: Vec<_> = stacks.iter().map(|(stack, &cost)| (stack.join(";"), cost)).collect();
        assert_eq!(stacks, [(BODY.into(), 2.0), ("f".into(), 2.0), ("f;g".into(), 2.0)]);
    }
}
