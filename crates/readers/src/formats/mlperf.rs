//! The `mlperf_log_summary.txt` of MLPerf's LoadGen. A row's name is its scenario.
//!
//! iron judges the rates, and outside Offline also the mean latency and the scenario's percentile.
//! An `INVALID` result is a failure.

use iron_envelope::{Benchmark, Caveat, CaveatKind, Envelope, Failure, Metric};

use crate::error::Fault;
use crate::number::Marks;
use crate::printed::cost;
use crate::requests;
use crate::rows::Rows;
use crate::spec::Spec;

pub(crate) const FORMAT: Spec = Spec::text("mlperf", is_in, read);

const TITLE: &str = "MLPerf Results Summary";

/// Each rate's labels, of which the first that is there counts, and its name and unit. The rate at
/// which samples were scheduled is the load, and not a result.
const RATES: [(&[&str], &str, &str); 2] = [
    (&["completed samples per second", "samples per second"], "samples_per_second", "items/s"),
    (&["completed tokens per second", "tokens per second"], "tokens_per_second", "tok/s"),
];
/// The Server scenario prints its rates with two decimals.
const SERVER_STEP: f64 = 0.01;
/// What a latency's label ends with, and its name.
const LATENCIES: [(&str, &str); 4] = [
    ("latency (ns)", "latency"),
    ("first token latency (ns)", "ttft"),
    ("time to output token (ns)", "tpot"),
    ("time per output token (ns)", "tpot"),
];

fn is_in(text: &str) -> bool {
    text.contains(TITLE) && text.contains("Scenario")
}

fn read(text: &str) -> Result<Envelope, Fault> {
    let mut rows = Rows::new();
    for (number, summary) in (1..).zip(text.split(TITLE).skip(1)) {
        rows.check_room_for(0)?;
        let fields = summary.lines().filter_map(|line| line.split_once(':'));
        let fields = Fields(fields.map(|(k, v)| (k.trim().to_lowercase(), v.trim())).collect());
        let Some(scenario) = fields.get("scenario").filter(|scenario| !scenario.is_empty()) else {
            rows.unreadable(format!("summary {number}"), "it names no scenario".into());
            continue;
        };
        let mut row = Benchmark::new(scenario.replace(' ', ""));
        fill(&fields, &mut row);
        match fields.get("result is") {
            Some("VALID") if row.metrics.iter().any(|metric| !metric.info) => {}
            Some("INVALID") => row.fail(Failure::Error, invalidity(&fields)),
            _ => row.fail(Failure::NoResult, "the summary has no result; it may be truncated"),
        }
        if summary.contains(" ERROR encountered") || summary.contains(" ERRORS encountered") {
            let message = "LoadGen met errors, which `mlperf_log_detail.txt` lists";
            Caveat::new(CaveatKind::Incomplete, message).add_to(&mut row.caveats);
        }
        // Summaries of other systems or loads in one file are not repeats.
        let circumstances = ["sut name", "target_qps"].map(|key| fields.get(key).unwrap_or(""));
        if row.name == "Server" {
            rows.state("target_qps", fields.get("target_qps"));
            row.metrics.extend(requests::load("target_qps", self::number(circumstances[1])));
        }
        rows.push_run(row, &circumstances.join("\0"));
    }
    rows.finish()
}

/// The `label : value` lines, with each label in lower case.
struct Fields<'a>(Vec<(String, &'a str)>);

impl Fields<'_> {
    fn get(&self, label: &str) -> Option<&str> {
        self.0.iter().find(|field| field.0 == label).map(|field| field.1)
    }
}

fn number(text: &str) -> f64 {
    Marks::Point.parse(text).unwrap_or(f64::NAN)
}

fn fill(fields: &Fields, row: &mut Benchmark) {
    for (labels, name, unit) in RATES {
        if let Some(value) = labels.iter().find_map(|label| fields.get(label)) {
            let mut rate = requests::rate(name, number(value), unit);
            rate.print_step = Some(SERVER_STEP).filter(|_| row.name == "Server");
            row.metrics.push(rate);
        }
    }
    // The percentile by which MLPerf scores or bounds the scenario. In Offline all samples are
    // issued at once, so its latencies are its rate again.
    let judged: &[&str] = match &*row.name {
        "Offline" => &[],
        "SingleStream" => &["mean", "p90"],
        _ => &["mean", "p99"],
    };
    for (label, value) in &fields.0 {
        let Some((statistic, quantity)) = statistic(label) else { continue };
        let Some((_, name)) = LATENCIES.iter().find(|known| known.0 == quantity) else { continue };
        let name = format!("{statistic}_{name}");
        // The headline is repeated further down. Older MultiStream summaries list the latencies of
        // queries, and then those of samples.
        if row.metric(&name).is_none() {
            let mut latency = cost(Metric::from_value(name, number(value)), "ns");
            latency.info = !judged.contains(&statistic);
            row.metrics.push(latency);
        }
    }
}

/// `p90` and `latency (ns)`, from `90.00 percentile latency (ns)` or `90th percentile latency (ns)`.
fn statistic(label: &str) -> Option<(&'static str, &str)> {
    let Some((rank, quantity)) = label.split_once(" percentile ") else {
        return Some(("mean", label.strip_prefix("mean ")?));
    };
    let statistic = match rank.trim_end_matches("th").parse::<f64>().ok()? {
        50.0 => "median",
        90.0 => "p90",
        95.0 => "p95",
        99.0 => "p99",
        _ => return None,
    };
    Some((statistic, quantity))
}

fn invalidity(fields: &Fields) -> String {
    let conditions = ["performance constraints", "min duration", "min queries", "early stopping"];
    let is_unmet = |condition: &&str| fields.get(&format!("{condition} satisfied")) == Some("NO");
    match &Vec::from_iter(conditions.into_iter().filter(is_unmet))[..] {
        [] => "LoadGen calls the run INVALID".into(),
        unmet => format!("LoadGen calls the run INVALID; not satisfied: {}", unmet.join(", ")),
    }
}
