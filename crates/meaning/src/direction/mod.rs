//! The direction policy: which way is better for a metric whose file does not say.
//!
//! By its words, a name should fall if it is a latency, a time spent, an error, a loss or a peak of
//! memory, such as `itl_p99_ms`, `ms_per_token`, `perplexity` or `error_rate`. It should rise if it
//! is a rate or a share of successes, such as `requestsPerSecond`, `qps` or `cache_hit_rate`. A
//! name that could be a setting, a spread, a tally or a comparison gets no direction, such as
//! `load_ms`, `duration_s`, `request_rate`, `target_qps`, `latency_std` or `score`. Neither does
//! one that can be read two ways, such as `avg_it_s`.

mod words;

use iron_envelope::Better::{self, Higher, Lower};
use iron_envelope::{Metric, unit};

/// Metric names, in which `*` stands for any text. Letter case does not matter.
#[rustfmt::skip]
const POLICY: &[(Better, &[&str])] = &[
    // Latency
    (Lower, &["ttft_*", "tpot_*", "total_*_ms"]),
    // Energy and cost
    (Lower, &["joules_per_token", "energy_joules_total", "power_avg_w", "power_peak_w"]),
    (Lower, &["cost_usd_per_million_tokens"]),
    // Errors
    (Lower, &["wer", "wer_*", "cer", "cer_*", "timeout_rate"]),
    // Throughput
    (Higher, &["throughput_tok_per_s", "req_per_s_passing", "req_per_s_all", "goodput_at_slo"]),
    // Success
    (Higher, &["compliance_rate", "ok_rate"]),
    // Quality
    (Higher, &["accuracy", "accuracy_*", "*_accuracy", "exact_match_rate", "pass_at*", "pass@*"]),
    (Higher, &["recall", "recall_*", "recall@*", "mrr", "mrr_*", "mrr@*"]),
    (Higher, &["ndcg", "ndcg_*", "ndcg@*", "chrf", "chrf_*", "bleu", "bleu_*"]),
];

/// Endings that make a name something other than the quality that it starts with.
const NOT_A_QUALITY: &[&str] =
    &["_std", "_stddev", "_ms", "_s", "_time", "_loss", "_error", "_drop"];

/// Formats that have one figure a row give the metric this name. The benchmark's name then says
/// what the figure is.
const NAMELESS: &str = "value";

pub fn of(metric: &Metric, benchmark: &str) -> Option<Better> {
    let unit = metric.unit.as_deref().unwrap_or("");
    let by_unit = || unit::better(unit).or_else(|| words::of_unit(unit));
    metric.better.or_else(|| match metric.name.as_str() {
        // A benchmark's name is only a hint: `recall_index` may be a time, and `latency test` may
        // report a count of anything.
        NAMELESS => by_unit().or_else(|| by_name(benchmark)).or_else(|| {
            let is_plain = ["", "%", "percent"].iter().any(|p| p.eq_ignore_ascii_case(unit));
            is_plain.then(|| words::of_name(benchmark))?
        }),
        name => by_name(name)
            .or_else(|| by_name(&metric.percentile.as_ref()?.of))
            .or_else(by_unit)
            .or_else(|| words::of_name(name)),
    })
}

fn by_name(name: &str) -> Option<Better> {
    let name = name.to_ascii_lowercase();
    let matches = |better: Better, pattern: &str| match pattern.split_once('*') {
        None => name == pattern,
        Some(_) if better == Higher && NOT_A_QUALITY.iter().any(|end| name.ends_with(end)) => false,
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
    };
    let found = POLICY.iter().find(|(better, names)| names.iter().any(|p| matches(*better, p)));
    found.map(|&(better, _)| better)
}
