//! Several envelopes into one: further runs of one suite, or the shards of a split one.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};

use iron_envelope::{Benchmark, Caveat, CaveatKind, Envelope, Failure, Metric, Shard, Values};

use crate::params::spell_out_clashing_defaults;
use crate::spelling;

/// Why envelopes cannot be merged.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum MergeError {
    /// No envelope was given.
    #[error("there are no results to merge")]
    Empty,
    /// A part of a split suite is absent.
    #[error("shard {0} is missing; give the results of every shard")]
    MissingShard(Shard),
    /// The inputs are not the parts of one split.
    #[error("these are not the shards of one run; give each shard once, and nothing else")]
    MixedShards,
}

/// Checks that these are all the parts of one split, each once.
pub fn check_shards(shards: &[Option<Shard>]) -> Result<(), MergeError> {
    let count = shards.iter().flatten().next().ok_or(MergeError::MixedShards)?.count;
    if shards.iter().any(|shard| shard.is_none_or(|shard| shard.count != count)) {
        return Err(MergeError::MixedShards);
    }
    match (1..=count)
        .filter_map(|index| Shard::new(index, count))
        .find(|s| !shards.contains(&Some(*s)))
    {
        Some(missing) => Err(MergeError::MissingShard(missing)),
        None if shards.len() == count as usize => Ok(()),
        None => Err(MergeError::MixedShards),
    }
}

/// Joins snapshots into one, in which each snapshot's runs stay runs of their own.
/// Shards must all be there. What the snapshots disagree on becomes a caveat.
pub fn merge(mut snapshots: Vec<Envelope>) -> Result<Envelope, MergeError> {
    let shards: Vec<_> = snapshots.iter().map(|snapshot| snapshot.shard).collect();
    let is_split = shards.iter().any(Option::is_some);
    if is_split {
        check_shards(&shards)?;
        snapshots.sort_by_key(|snapshot| snapshot.shard.map(|shard| shard.index));
    }
    // A saved file is redacted, and its rows must still meet those of another tool's.
    for snapshot in &mut snapshots {
        if let Cow::Owned(redacted) = snapshot.redacted() {
            *snapshot = redacted;
        }
    }
    let total = snapshots.len();
    spell_out_clashing_defaults(snapshots.iter_mut().flat_map(|c| &mut c.results));
    let results: Vec<_> = snapshots.iter_mut().map(|c| std::mem::take(&mut c.results)).collect();
    let mut snapshots = snapshots.into_iter();
    let mut merged = snapshots.next().ok_or(MergeError::Empty)?;
    merged.shard = None;
    snapshots.for_each(|snapshot| absorb_header(&mut merged, snapshot));
    let mut seen = HashSet::new();
    merged.caveats.retain(|caveat| seen.insert((caveat.kind, caveat.message.clone())));

    let mut appearances = Vec::new();
    for (position, result) in positions(&results).into_iter().zip(results.into_iter().flatten()) {
        if position == merged.results.len() {
            merged.results.push(result);
            appearances.push(1);
        } else {
            absorb(&mut merged.results[position], result);
            appearances[position] += 1;
        }
    }
    for (benchmark, seen) in merged.results.iter_mut().zip(appearances) {
        if !is_split && seen < total {
            let message = format!("only {seen} of the {total} inputs have this benchmark");
            Caveat::new(CaveatKind::Incomplete, message).add_to(&mut benchmark.caveats);
        }
    }
    Ok(merged)
}

fn absorb_header(merged: &mut Envelope, other: Envelope) {
    let mut agree = |key: &str, mine: &str, theirs: &str| {
        if mine != theirs {
            let message = format!("the merged inputs differ in {key}: {mine} and {theirs}");
            merged.caveats.push(Caveat::new(CaveatKind::Context, message));
        }
    };
    for (key, mine, theirs) in [
        ("device", &mut merged.device, other.device),
        ("gpu_family", &mut merged.gpu_family, other.gpu_family),
        ("git_sha", &mut merged.git_sha, other.git_sha),
    ] {
        if let Some(theirs) = theirs {
            agree(key, mine.get_or_insert_with(|| theirs.clone()), &theirs);
        }
    }
    for (key, theirs) in other.context {
        agree(&key, merged.context.entry(key.clone()).or_insert_with(|| theirs.clone()), &theirs);
    }
    merged.dirty |= other.dirty;
    merged.partial |= other.partial;
    merged.timestamp = merged.timestamp.max(other.timestamp);
    merged.note = merged.note.take().or(other.note);
    merged.caveats.extend(other.caveats);
}

/// A result's name, variant and params.
type Key<'a> = (&'a str, &'a Option<String>, &'a BTreeMap<String, String>);

/// Where each result of each snapshot goes in the merged list. Results that share a key are matched
/// in order. One index serves all the snapshots, so many small ones cost no more than one large one.
fn positions(snapshots: &[Vec<Benchmark>]) -> Vec<usize> {
    let mut known = HashMap::new();
    let mut positions = Vec::new();
    for results in snapshots {
        let mut occurrences: HashMap<_, usize> = HashMap::new();
        for result in results {
            let params = result.params.iter().map(|(name, v)| (name, spelling::canonical(v)));
            let key = (spelling::canonical(&result.name), &result.variant, Vec::from_iter(params));
            let occurrence =
                *occurrences.entry(key.clone()).and_modify(|count| *count += 1).or_default();
            let next = known.len();
            positions.push(*known.entry((key, occurrence)).or_insert(next));
        }
    }
    positions
}

/// Adds each of `later` to the result of the same key as further runs, or as a new result.
/// Results that share a key are matched in order. Returns where each one went.
pub fn absorb_all(results: &mut Vec<Benchmark>, later: Vec<Benchmark>) -> Vec<usize> {
    let mut free: HashMap<Key<'_>, Vec<usize>> = HashMap::new();
    for (position, known) in results.iter().enumerate().rev() {
        free.entry((&known.name, &known.variant, &known.params)).or_default().push(position);
    }
    let matches: Vec<Option<usize>> = later
        .iter()
        .map(|new| free.get_mut(&(&new.name, &new.variant, &new.params))?.pop())
        .collect();
    let place = |(new, found): (Benchmark, Option<usize>)| match found {
        Some(position) => {
            absorb(&mut results[position], new);
            position
        }
        None => {
            results.push(new);
            results.len() - 1
        }
    };
    later.into_iter().zip(matches).map(place).collect()
}

fn absorb(result: &mut Benchmark, later: Benchmark) {
    if result.workload.is_some() && later.workload.is_some() && result.workload != later.workload {
        let message = "the merged runs were made with different commands";
        Caveat::new(CaveatKind::Workload, message).add_to(&mut result.caveats);
    }
    result.failure = result.failure.or(later.failure);
    result.failure_output = result.failure_output.take().or(later.failure_output);
    // One figure that is no measurement spoils the others.
    result.spared |= later.spared;
    result.unimplemented &= later.unimplemented;
    result.correct = [result.correct, later.correct].into_iter().flatten().min();
    result.pairing = None;
    later.caveats.into_iter().for_each(|caveat| caveat.add_to(&mut result.caveats));
    for (name, value) in later.checks {
        let first = result.checks.entry(name.clone()).or_insert_with(|| value.clone());
        // The first value may come from a saved file, where a secret is redacted.
        let differs = || iron_redact::value(&name, first) != iron_redact::value(&name, &value);
        let is_same =
            crate::answers::is_same_answer(&value, first, later.agree_within.get(&name).copied());
        if !is_same && differs() && result.failure != Some(Failure::Check) {
            let [first, value] = [&*first, &value].map(|text| iron_redact::value(&name, text));
            let reason = format!("check {name} changed between runs: {first}, then {value}");
            result.fail(Failure::Check, reason);
        }
    }
    // Runs nearly always list their metrics alike, and then no index is needed.
    let is_alike = result.metrics.iter().map(|m| &m.name).eq(later.metrics.iter().map(|m| &m.name));
    let names = result.metrics.iter().filter(|_| !is_alike).map(|known| known.name.clone());
    let index: HashMap<String, usize> = names.zip(0..).collect();
    for (usual, metric) in later.metrics.into_iter().enumerate() {
        match if is_alike { Some(usual) } else { index.get(&metric.name).copied() } {
            Some(position) => {
                if let Err(caveat) = absorb_metric(&mut result.metrics[position], metric) {
                    caveat.add_to(&mut result.caveats);
                }
            }
            None => result.metrics.push(metric),
        }
    }
}

fn absorb_metric(metric: &mut Metric, later: Metric) -> Result<(), Caveat> {
    if let (Values::Text(_), Values::Text(_)) = (&metric.values, &later.values) {
        return Ok(());
    }
    let mut runs = take_runs(metric);
    let converted = later.converted_to(metric.unit.as_deref());
    let outcome = match converted {
        Some(mut later) => {
            runs.append(&mut take_runs(&mut later));
            if let Some(mut reference) = later.reference {
                let own = metric.reference.get_or_insert_default();
                own.runs.append(&mut reference.runs);
                own.workload = own.workload.take().or(reference.workload);
            }
            metric.noise = metric.noise.or(later.noise);
            metric.print_step =
                [metric.print_step, later.print_step].into_iter().flatten().reduce(f64::min);
            if let (Some(own), Some(later)) = (&mut metric.percentile, later.percentile) {
                own.samples = own.samples.min(later.samples);
            }
            Ok(())
        }
        None => {
            runs.push(Vec::new());
            let [first, then] = [&metric.unit, &later.unit].map(|u| u.as_deref().unwrap_or("none"));
            let message = format!("the unit of {} changed from {first} to {then}", metric.name);
            Err(Caveat::new(CaveatKind::Unit, message))
        }
    };
    metric.values = Values::Runs(runs);
    outcome
}

/// Beside other processes, a summary counts as one run and text as a failed one.
fn take_runs(metric: &mut Metric) -> Vec<Vec<f64>> {
    match &mut metric.values {
        Values::Runs(runs) => std::mem::take(runs),
        Values::Summary(summary) => vec![vec![summary.centre]],
        _ => vec![Vec::new()],
    }
}
