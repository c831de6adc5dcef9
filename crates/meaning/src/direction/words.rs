//! The direction that the words of a name or a unit give, where they can mean only one thing.

use iron_envelope::Better::{self, Higher, Lower};
use iron_envelope::unit;

/// What should fall, wherever in a name it stands.
const COSTS: &str = "latency latencies lat ttft ttfb tpot itl e2el rtt elapsed walltime jitter \
    perplexity ppl rmse mse mae rss maxrss";

/// What should rise, wherever in a name it stands.
const GAINS: &str = "throughput thrpt goodput bandwidth qps rps tps fps iops gflops tflops \
    bps kbps mbps gbps mpps speedup rtfx auc auroc rouge rouge1 rouge2 rougel psnr ssim";

/// Words for faults, of which fewer is better even as a rate, as in `errors_per_second`.
const FAULTS: &str = "error errors err errs failure failures fail fails failed timeouts retries \
    drops dropped rejected rejections";

/// Words for by-products such as allocations. Their rate has no direction, since it rises both when
/// code gets faster and when it gets more wasteful.
const BY_PRODUCTS: &str = "alloc allocs allocation allocations allocated gc gcs collections \
    fault faults miss misses switches interrupts evictions cycles instructions syscalls joules j \
    cost usd dollars stall stalls preemptions contention contentions conflicts collisions aborts \
    rollbacks deadlocks retransmits retransmissions wakeups migrations spills swaps throttles \
    pauses restarts crashes exceptions violations underruns overruns waits spins";

/// These make a name a setting, a spread, a tally or a comparison, and no longer the figure itself.
const QUALIFIERS: &str = "target limit budget threshold slo sla timeout deadline offered requested \
    expected configured config allowed injected simulated interval window weight scale \
    std stddev stdev sd var variance cv count samples num n id index \
    ratio delta diff change gain drop reduction improvement saved savings headroom remaining \
    score penalty utilization";

/// With `time`, these name a moment, or a time of which less is not better.
const NOT_A_COST: &str = "start end stop finish current unix epoch creation created date zone \
    stamp idle up sleep think warmup audio video simulation sim step steps battery life lifetime \
    uptime survival mtbf mttf";

const STATISTICS: &str = "mean avg average median";
const WORK: &str = "tok toks token tokens req reqs requests op ops queries items samples rows \
    images imgs frames iters iterations msgs messages records events packets b kb mb gb tb kib \
    mib gib tib bytes kbit mbit gbit bits flop mflop gflop tflop";

/// `avg_it_s` may be iterations in a second, or the seconds of one. So may any plural.
const ONE_PIECE: &str = "it iter img image frame msg sample item row query txn tx pkt px pixel";

/// After one of these, a cost is a bound that something else is counted against.
const BOUNDS: &str = "under within below above over exceeding meeting";

/// `rows/s`, `queries per second`, `qps`, `ns/row`.
pub(super) fn of_unit(unit: &str) -> Option<Better> {
    match words(unit).as_slice() {
        [only] if is_in("hz khz mhz ghz", only) => Some(Higher),
        _ => of_name(unit),
    }
}

pub(super) fn of_name(name: &str) -> Option<Better> {
    let words = words(name);
    let has = |list: &str| words.iter().any(|word| is_in(list, word));
    // `samples_per_second` is a rate, though `latency_samples` is a tally.
    let is_qualifier = |at: usize| is_in(QUALIFIERS, &words[at]) && !is_part_of_rate(&words, at);
    // `GFLOPs` is the usual spelling for the size of a model, and `GFLOPS` for a speed.
    if (0..words.len()).any(is_qualifier) || name.ends_with("FLOPs") {
        return None;
    }
    let mut bounded = words.iter().skip_while(|word| !is_in(BOUNDS, word));
    if bounded.any(|word| is_in(COSTS, word)) || has(GAINS) && has("used usage consumed") {
        return None;
    }
    let ratio = ratio(&words);
    let is_cost = has(COSTS) || ratio.is_none() && is_time_or_loss(&words);
    let said = [is_cost.then_some(Lower), (has(GAINS) && !has(FAULTS)).then_some(Higher), ratio];
    let mut said = said.into_iter().flatten();
    said.next().filter(|&first| said.all(|other| other == first))
}

fn is_part_of_rate(words: &[String], at: usize) -> bool {
    let next = words.get(at + 1).map_or("", String::as_str);
    words[at] == "samples" && (next == "per" || is_time(next))
}

/// The direction of `A_per_B`, and of the short forms `tok_s` and `error_rate`.
fn ratio(words: &[String]) -> Option<Better> {
    let has = |list: &str| words.iter().any(|word| is_in(list, word));
    let per = |at: usize| {
        let above = at.checked_sub(1).map_or("", |before| words[before].as_str());
        let below = words.get(at + 1)?.as_str();
        match (is_time(above), is_time(below)) {
            (true, true) => None,
            (false, true) if has(FAULTS) => Some(Lower),
            (false, true) => (!has(BY_PRODUCTS)).then_some(Higher),
            (true, false) => Some(Lower),
            (false, false) => unit::better(&format!("{above}/{below}")),
        }
    };
    let statistics = words.iter().rev().take_while(|word| is_statistic(word)).count();
    match &words[..words.len() - statistics] {
        _ if has("per") => (0..words.len()).filter(|&at| words[at] == "per").find_map(per),
        // After other words, as in `time_to_first_token_s`, the `s` is the unit of a time.
        [.., work, time] if is_in(WORK, work) && is_in("s sec", time) => {
            (!has("time first duration") && !has(COSTS) && !has(FAULTS) && !has(BY_PRODUCTS))
                .then_some(Higher)
        }
        [.., what, rate] if rate == "rate" && (is_in(FAULTS, what) || what == "miss") => {
            Some(Lower)
        }
        [.., what, rate] if rate == "rate" && is_in("success hit", what) => Some(Higher),
        _ => None,
    }
}

/// `build_time`, `p99_ms`, `val_loss` and `peak_memory`. A unit alone, as in `load_ms`, could be
/// that of a setting.
fn is_time_or_loss(words: &[String]) -> bool {
    let has = |list: &str| words.iter().any(|word| is_in(list, word));
    let may_be_rate = words.windows(2).any(|pair| {
        let is_plural = pair[0].ends_with('s') && !pair[0].ends_with("ss");
        is_in("s sec", &pair[1])
            && (is_plural || is_in(WORK, &pair[0]) || is_in(ONE_PIECE, &pair[0]))
    });
    let is_summary = words.iter().any(|word| is_statistic(word)) && (!may_be_rate || has("first"));
    let is_until_fault =
        has("to between until before") && (has(FAULTS) || has("crash crashes fault faults oom"));
    let has_time_unit = has("ns us µs μs ms s sec secs seconds");
    let is_step_time = words.windows(2).any(|pair| pair == ["step", "time"]);
    let is_named_time = has("time") && words.len() > 1 || has("runtime") && has_time_unit;
    (is_named_time || is_summary && has_time_unit)
        && !is_until_fault
        && (!has(NOT_A_COST) || is_step_time)
        || words.last().is_some_and(|last| last == "loss") && !has(GAINS)
        || has("memory mem vram") && has("peak used usage") && !has("free available avail unused")
}

fn is_statistic(word: &str) -> bool {
    is_in(STATISTICS, word)
        || word.strip_prefix('p').is_some_and(|rank| rank.len() > 1 && rank.parse::<u16>().is_ok())
}

fn is_time(word: &str) -> bool {
    unit::factor(word, "s").is_some()
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

/// The words of `tokensPerSecond`, `tokens_per_second` or `tokens/second`, in lower case.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::with_capacity(name.len());
    let mut is_after_lower = false;
    for c in name.chars() {
        match c {
            '/' => spaced.push_str(" per "),
            _ if c.is_uppercase() && is_after_lower => spaced.extend([' ', c]),
            _ => spaced.push(if c.is_alphanumeric() { c } else { ' ' }),
        }
        is_after_lower = c.is_lowercase();
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}
