//! Go's own profiler, as `go tool pprof` prints its samples.

use iron_harness::Sample;

/// The CPU time between two samples, which Go fixes.
pub(crate) const PERIOD_NANOS: u32 = 10_000_000;

/// The command that prints a profile for [`parse`].
pub(crate) fn traces(file: &str) -> [&str; 7] {
    ["go", "tool", "pprof", "-traces", "-unit=ns", "-symbolize=none", file]
}

/// The same for a profile of the heap, in bytes or in allocations.
pub(crate) fn heap_traces(file: &str, in_bytes: bool) -> [&str; 8] {
    let [index, unit] = match in_bytes {
        true => ["-sample_index=alloc_space", "-unit=B"],
        false => ["-sample_index=alloc_objects", "-unit=count"],
    };
    ["go", "tool", "pprof", "-traces", index, unit, "-symbolize=none", file]
}

/// Each stack comes after a rule. Its innermost frame is first, on one line with its cost.
pub(crate) fn parse(text: &str) -> Vec<Sample> {
    let sample = |block: &str| {
        let mut lines = block.lines().skip(1).map(str::trim).filter(|line| !line.is_empty());
        // Lines of labels may come before the cost.
        let (cost, leaf) = lines.find_map(|line| {
            let (cost, leaf) = line.split_once(' ')?;
            Some((cost.trim_end_matches(char::is_alphabetic).parse().ok()?, leaf.trim()))
        })?;
        let name = |frame: &str| frame.trim_end_matches(" (inline)").to_owned();
        let mut stack: Vec<String> = [leaf].into_iter().chain(lines).map(name).collect();
        stack.reverse();
        Some(Sample { stack, cost, time: 0.0 })
    };
    text.split("-----------+").skip(1).filter_map(sample).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inlined_functions_keep_their_names() {
        let text = "Type: cpu\n-----------+-----\n   kind:  a\n20000000ns   a.Sum (inline)\n\
                    \x20  a.BenchmarkSum\n-----------+-----\n";
        let stack = vec!["a.BenchmarkSum".into(), "a.Sum".into()];
        assert_eq!(parse(text), [Sample { stack, cost: 2e7, time: 0.0 }]);
    }
}
