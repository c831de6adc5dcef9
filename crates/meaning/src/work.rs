//! Whether two results did the same work. A server that drops requests, or cuts its answers short,
//! gets through the rest sooner.
//!
//! The work differs in these cases:
//!
//! - `ok_rate`, `success_rate`, `completed` or k6's share of passed checks fell, or a figure such
//!   as `failed`, `error_count` or `error_rate` rose.
//! - The load differs by more than 2%, as k6's virtual users or MLPerf's `target_qps` show it.
//! - The tokens that a request took in or gave out differ by more than 2%, or SGLang was sent more
//!   requests.
//! - The bytes or items of one iteration differ by more than 4%. iron works them out from a rate
//!   and its time in Go, Google Benchmark and nvbench.

use iron_envelope::{Benchmark, Kind, Metric, unit};
use iron_stats::percent;

/// Sampled answers vary a little in length, so amounts of work may differ by this much.
const SAME_AMOUNT: f64 = 0.02;

/// Metrics that count the requests that succeeded. Any fall in one means that requests were lost.
const SUCCESSES: [&str; 4] = ["ok_rate", "success_rate", "completed", "n_ok"];

/// Metrics that count the requests that failed, without separators and with any of `TALLIES` around
/// them. Any rise in one means that requests were lost.
const FAILURES: [&str; 13] = [
    "failed",
    "failures",
    "fails",
    "errors",
    "errored",
    "timeouts",
    "errorcount",
    "errorrate",
    "failurecount",
    "failurerate",
    "failcount",
    "timeoutcount",
    "timeoutrate",
];
const TALLIES: [&str; 8] = ["num", "n", "total", "count", "requests", "request", "reqs", "http"];

/// Numbers of tokens, again with any of `TALLIES`. They may be of one request or of all.
const TOKENS: [&str; 9] = [
    "outputtokens",
    "completiontokens",
    "generatedtokens",
    "tokensgenerated",
    "tokensout",
    "newtokens",
    "inputtokens",
    "prompttokens",
    "tokens",
];

/// The load that was asked for. A lighter one lowers latencies, and a heavier one raises rates.
const LOADS: [&str; 3] = ["vus_max", "vus", "target_qps"];

/// How much was asked for or made, in all and in one request.
const TOTALS: [&str; 4] =
    ["total_input_tokens", "total_output_tokens", "tokens_out_total", "total_audio_duration_s"];
const LENGTHS: [&str; 2] = ["input_len", "output_len"];

/// Rates that a harness computes from the work of one iteration and from one of these times.
const RATES: [(&str, &[&str]); 4] = [
    ("MB/s", &["ns/op"]),
    ("bytes_per_second", &["real_time", "cpu_time"]),
    ("items_per_second", &["real_time", "cpu_time"]),
    ("item_rate", &["cold_gpu_time"]),
];

type Both<'a> = [&'a Benchmark; 2];

/// How the candidate's work differs from the baseline's, if it does.
pub fn difference(results: Both<'_>) -> Option<String> {
    described(results, "the candidate", false)
}

/// How the second result did less work than the first, if it did.
pub fn shortfall(results: Both<'_>) -> Option<String> {
    described(results, "it", true)
}

/// Whether the second result was given less to do, or made less of it.
pub fn is_smaller(results: Both<'_>) -> bool {
    other_amount(results, true).or_else(|| other_iteration(results, true)).is_some()
}

/// Whether a metric of this name says how many requests succeeded or failed.
pub fn is_reliability(name: &str) -> bool {
    name.ends_with("_rate") && SUCCESSES.contains(&name) || is_tally_of(&FAILURES, name)
}

fn described(results: Both<'_>, subject: &str, allows_more: bool) -> Option<String> {
    lost_requests(results)
        .or_else(|| Some(format!("{subject} did {}", other_amount(results, allows_more)?)))
        .or_else(|| other_iteration(results, allows_more))
}

/// Whether a name is one of `things` with only `TALLIES` around it, however its words are joined.
fn is_tally_of(things: &[&str], name: &str) -> bool {
    let letters = name.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase());
    let joined = String::from_iter(letters);
    let is_end = |rest: &str| rest.is_empty() || TALLIES.contains(&rest);
    let is_thing = |rest: &str| things.iter().any(|t| rest.strip_prefix(t).is_some_and(is_end));
    name.ends_with(char::is_alphanumeric)
        && (is_thing(&joined)
            || TALLIES.iter().any(|w| joined.strip_prefix(w).is_some_and(is_thing)))
}

/// The names of the candidate's metrics that count one of `things`.
fn tallies<'a>(results: Both<'a>, things: &'a [&str]) -> impl Iterator<Item = &'a str> {
    let is_time = |metric: &Metric| {
        metric.unit.as_deref().is_some_and(|unit| matches!(unit, "s" | "ms" | "ns" | "ns/op"))
    };
    let metrics = results[1].metrics.iter().filter(move |metric| !is_time(metric));
    metrics.map(|metric| metric.name.as_str()).filter(move |name| is_tally_of(things, name))
}

fn lost_requests(results: Both<'_>) -> Option<String> {
    let change = |name: &str| {
        let [old, new] = means(results, name)?;
        let resolution = results[1].metric(name)?.resolution.unwrap_or(0.0);
        Some(new - old).filter(|change| change.abs() > resolution)
    };
    let fell = |name: &&str| change(name).is_some_and(|change| change < 0.0);
    let rose = |name: &str| change(name).is_some_and(|change| change > 0.0);
    if SUCCESSES.iter().any(fell) || tallies(results, &FAILURES).any(rose) {
        Some("fewer requests completed".into())
    } else {
        fell(&"checks_passed").then(|| "fewer checks passed".into())
    }
}

/// A run of a fixed length gets through more requests when it is faster. So totals are compared for
/// one request, and more requests are other work only where their number is a count.
fn other_amount(results: Both<'_>, allows_more: bool) -> Option<String> {
    let requests = SUCCESSES.iter().rev().find_map(|name| means(results, name));
    let differs = |name: &str, requests: Option<[f64; 2]>, may_rise: bool| {
        let ([old, new], [of_old, of_new]) = (means(results, name)?, requests.unwrap_or([1.0; 2]));
        let change = (new / of_new) / (old / of_old) - 1.0;
        let work = if change < 0.0 { "less" } else { "other" };
        let digits = if old.max(new) < 10.0 && old.fract() + new.fract() > 0.0 { 2 } else { 0 };
        (change < -SAME_AMOUNT || change > SAME_AMOUNT && !may_rise && !allows_more)
            .then(|| format!("{work} work: {name} is {new:.digits$}, not {old:.digits$}"))
    };
    let is_count = results[1].metric("completed").is_some_and(|metric| metric.kind == Kind::Count);
    differs("completed", None, !is_count)
        .or_else(|| TOTALS.iter().find_map(|name| differs(name, requests, requests.is_none())))
        .or_else(|| LENGTHS.iter().chain(&LOADS).find_map(|name| differs(name, None, false)))
        .or_else(|| {
            let is_unsure = |name: &&str| !TOTALS.contains(name);
            tallies(results, &TOKENS).filter(is_unsure).find_map(|name| {
                differs(name, requests, requests.is_none()).and(differs(name, None, false))
            })
        })
}

/// A rate times its time is the work of one iteration. Where that could be either of two times,
/// both must show a difference.
fn other_iteration(results: Both<'_>, allows_more: bool) -> Option<String> {
    RATES.iter().find_map(|&(rate, times)| {
        let rates = both(results, rate)?;
        let ratios = times.iter().filter_map(|time| {
            let times = both(results, time)?;
            let [old, new] = [0, 1].map(|side| steady_work(rates[side], times[side]));
            Some(new? / old?)
        });
        let change = ratios.map(|ratio| ratio - 1.0).min_by(|a, b| a.abs().total_cmp(&b.abs()))?;
        let work = if change < 0.0 { "less" } else { "more" };
        (change.abs() > 2.0 * SAME_AMOUNT && (change < 0.0 || !allows_more)).then(|| {
            format!("by its {rate}, an iteration did {} {work} work", percent(change.abs()))
        })
    })
}

/// None where the samples disagree, or are rounded too coarsely to tell.
fn steady_work(rate: &Metric, time: &Metric) -> Option<f64> {
    const SLACK: f64 = SAME_AMOUNT / 2.0;
    let seconds = unit::factor(time.unit.as_deref()?, "s")?;
    let (mut least, mut most) = (f64::INFINITY, 0.0_f64);
    for (its_rate, its_time) in rate.samples().zip(time.samples()) {
        let is_coarse = |metric: &Metric, value| metric.print_step > Some(value * SLACK);
        if is_coarse(rate, its_rate) || is_coarse(time, its_time) {
            return None;
        }
        (least, most) = (least.min(its_rate * its_time), most.max(its_rate * its_time));
    }
    (least.is_normal() && least > 0.0 && most <= least * (1.0 + SLACK)).then_some(least * seconds)
}

fn both<'a>([old, new]: Both<'a>, name: &str) -> Option<[&'a Metric; 2]> {
    Some([old.metric(name)?, new.metric(name)?])
}

fn means(results: Both<'_>, name: &str) -> Option<[f64; 2]> {
    let [old, new] = both(results, name)?;
    Some([old.centre()?, new.centre()?])
}
