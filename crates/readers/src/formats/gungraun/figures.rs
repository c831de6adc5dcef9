//! Turns gungraun's figures into metrics, whichever output they came from.

use iron_envelope::{Benchmark, Better, Kind, Metric};

use crate::rows;

/// A figure's spellings in text and JSON without case or punctuation, its name, and its unit if it
/// is judged. The hits at each level of the cache are judged through the cycles that they add up to.
const FIGURES: &[(&[&str], &str, Option<&str>)] = &[
    (&["instructions", "ir"], "instructions", Some("instructions")),
    (&["estimatedcycles"], CYCLES, Some("cycles")),
    (&["l1hits", "l1accesses"], "l1_hits", None),
    (&["llhits", "l2hits", "l2accesses"], "ll_hits", None),
    (&["ramhits", "ramaccesses"], "ram_hits", None),
    (&["totalreadwrite", "totalrw"], "total_read_write", None),
    (&["totalbytes"], "allocated", Some("B")),
    (&["totalblocks"], "allocations", Some("allocs")),
    (&["attgmaxbytes"], "peak_allocated", Some("B")),
    (&["errors"], "errors", Some("errors")),
];

const CYCLES: &str = "estimated_cycles";

/// Ten reads from RAM. Moving code or data by a few bytes adds or saves some of them.
const CYCLES_RESOLUTION: f64 = 350.0;

/// The metric for one figure of a tool, both as Gungraun spells them.
pub(super) fn metric(tool: &str, label: &str, value: f64, unit: Option<&str>) -> Metric {
    let tool = tool.to_ascii_lowercase();
    let plain = label.replace(|c: char| !c.is_ascii_alphanumeric(), "").to_ascii_lowercase();
    let known = FIGURES.iter().find(|figure| tool != "perf" && figure.0.contains(&&*plain));
    let name = known.map_or(&*plain, |figure| figure.1);
    // These tools are the usual ones, and what Gungraun prints does not always name them.
    let name = match &*tool {
        "" | "callgrind" | "cachegrind" | "dhat" => name.to_owned(),
        _ => format!("{tool}_{name}"),
    };
    let Some(unit) = known.and_then(|figure| figure.2) else {
        return rows::info(&name, value, unit);
    };
    let mut metric = Metric::from_value(name, value).with_unit(unit).with_kind(Kind::Count);
    metric.resolution = (metric.name == CYCLES).then_some(CYCLES_RESOLUTION);
    metric.with_better(Better::Lower)
}

/// Keeps the first of each figure, as where both Callgrind and Cachegrind ran. A benchmark that
/// shows none of the usual figures is judged on the first that it has, unless that is a ratio.
pub(super) fn complete(mut row: Benchmark) -> Benchmark {
    let mut seen = std::collections::HashSet::new();
    row.metrics.retain(|metric| seen.insert(metric.name.clone()));
    if row.metrics.iter().all(|metric| metric.info)
        && let Some(first) = row.metrics.iter_mut().find(|metric| !metric.name.ends_with("rate"))
    {
        (first.info, first.better) = (false, Some(Better::Lower));
    }
    row
}
