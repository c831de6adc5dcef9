//! Two envelopes into one comparison.

use std::collections::BTreeMap;

use foldhash::HashSet;
use iron_envelope::{Benchmark, Caveat, CaveatKind, Envelope};

use crate::benchmark::Matched;
use crate::comparison::Comparison;
use crate::decision::{Decision, Gate};
use crate::evidence::Analysis;
use crate::matching::match_results;
use crate::options::Options;
use crate::parallel::{in_halves, on_both};
use crate::rule::{Bound, Rule};
use crate::{context, reference};

/// Judges every metric of `candidate` against `baseline`.
pub fn compare(baseline: &Envelope, candidate: &Envelope, options: &Options) -> Comparison {
    compare_at([baseline, candidate], options, false)
}

/// Makes an interim analysis of live pairs, by the stricter rules that make it safe to stop early.
/// A row that is not inconclusive here is decided: [`compare`] gives it the same verdict.
pub fn compare_so_far(baseline: &Envelope, candidate: &Envelope, options: &Options) -> Comparison {
    compare_at([baseline, candidate], options, true)
}

fn compare_at(envelopes: [&Envelope; 2], options: &Options, is_interim: bool) -> Comparison {
    // A stored baseline is redacted, so today's rows match its own only if they are too.
    let redacted = on_both(envelopes, envelopes[1].results.len(), Envelope::redacted);
    let envelopes @ [baseline, candidate] = [&*redacted[0], &*redacted[1]];
    let (matches, respelled, param_warnings) =
        match_results([&baseline.results, &candidate.results], options);
    let sides = [&*respelled, &candidate.results];
    let (absent, benchmarks): (Vec<_>, Vec<_>) = (matches.iter())
        .map(|found| {
            let results = [0, 1].map(|side| found.positions[side].map(|at| &sides[side][at]));
            Matched { found, results, options }
        })
        .partition(|benchmark| benchmark.results.iter().flatten().all(|result| is_absent(result)));

    let tests =
        in_halves(benchmarks.len(), |part| benchmarks[part].iter().map(Matched::tests).sum());
    let shards = candidate.shard.map_or(1, |shard| shard.count as usize);
    let analysis = Analysis { is_interim, tests: (tests.iter().sum::<usize>() * shards).max(1) };

    // A command that fails early gives no rows, so its result may have no counterpart by name.
    let pairings = candidate.results.iter().filter_map(|result| result.pairing.as_deref());
    let live = HashSet::from_iter(pairings.map(|pairing| &pairing.id));
    let has_failed_live = |old: &Benchmark| {
        old.failure().is_some() && old.pairing.as_ref().is_some_and(|own| live.contains(&own.id))
    };
    let expected_rows: usize = candidate.results.iter().map(|result| result.metrics.len()).sum();
    let [mut rows, more_rows] = in_halves(benchmarks.len(), |part| {
        // The first half has room for both, so that joining them moves only the second.
        let room = if part.start == 0 { expected_rows } else { part.len() };
        let mut rows = Vec::with_capacity(room);
        for benchmark in &benchmarks[part] {
            let has_base_failed = benchmark.results[0].is_some_and(has_failed_live);
            benchmark.add_rows(&mut rows, has_base_failed, analysis);
        }
        rows
    });
    rows.extend(more_rows);
    let mut gating_bases = rows.iter().filter(|row| row.gates).filter_map(|row| row.positions[0]);
    let base_failed =
        !live.is_empty() && gating_bases.any(|at| has_failed_live(&sides[0][at as usize]));

    let context_differences = context::differences(envelopes);
    let drift = reference::drift_warning(&rows, options.tolerance_of(None));
    let mut comparison = Comparison {
        schema_version: Comparison::SCHEMA_VERSION,
        gate: Gate::Pass,
        decision: Decision::Pass,
        baseline_path: String::new(),
        candidate_path: String::new(),
        baseline_source: baseline.into(),
        candidate_source: candidate.into(),
        shard: candidate.shard,
        base_failed,
        context_match: context::matching(envelopes),
        warnings: drift.into_iter().chain(context::warnings(&context_differences)).collect(),
        context_differences,
        reference_floor: None,
        metrics: rows,
        cases: BTreeMap::new(),
        profiles: Vec::new(),
        time: None,
        geomean: Vec::new(),
        rankings: Vec::new(),
    };
    // Labels are unique, so these warnings cannot repeat.
    comparison.warnings.extend(benchmarks.iter().flat_map(Matched::changed_texts));
    if !absent.is_empty() {
        let message =
            format!("benchmarks skipped or not implemented on either side: {}", absent.len());
        comparison.warn(CaveatKind::Skipped, message);
    }
    comparison.warnings.extend(param_warnings);
    let is_whole = options.filter.is_empty() && !candidate.partial && candidate.shard.is_none();
    let idle = options.rules.iter().filter_map(|rule| idle_rule(rule, &benchmarks, is_whole));
    comparison.warnings.extend(idle);
    pass_on_caveats(envelopes, &mut comparison);
    if base_failed {
        comparison.warn(CaveatKind::Failure, "the baseline did not run, so this is no pass");
    }
    comparison.conclude();
    comparison
}

/// Says so if a rule matches no row of a whole suite, or has a limit that fits no row of a benchmark.
fn idle_rule(rule: &Rule, benchmarks: &[Matched<'_>], is_whole: bool) -> Option<Caveat> {
    let mut is_used = false;
    for benchmark in benchmarks {
        let metrics = benchmark.matched_by(rule);
        let Some(first) = metrics.first() else { continue };
        is_used = true;
        let is_misfit = |bound: &&Bound| metrics.iter().all(|own| bound.in_unit_of(own).is_none());
        if let Some(bound) = rule.bounds.iter().find(is_misfit) {
            let unit = first.unit.as_ref().map_or("has no unit".into(), |it| format!("is in {it}"));
            let (name, label) = (&rule.name, &benchmark.found.label);
            let message = format!(
                "the rule for {name} has a limit of {bound}, but {} of {label} {unit}",
                first.name
            );
            return Some(Caveat::new(CaveatKind::Limit, message));
        }
    }
    let message = || format!("the rule for {} matches no row", rule.name);
    (is_whole && !is_used).then(|| Caveat::new(CaveatKind::Rule, message()))
}

fn is_absent(result: &Benchmark) -> bool {
    result.unimplemented && result.failure().is_none()
}

fn pass_on_caveats([baseline, candidate]: [&Envelope; 2], comparison: &mut Comparison) {
    for (side, envelope, other) in
        [("baseline", baseline, candidate), ("candidate", candidate, baseline)]
    {
        for caveat in &envelope.caveats {
            let Caveat { kind, message, .. } = caveat;
            if other.caveats.contains(caveat) {
                comparison.warn(*kind, message);
            } else {
                comparison.warn(*kind, format!("{side}: {message}"));
            }
        }
        if envelope.dirty {
            comparison.warn(CaveatKind::Dirty, format!("the {side} had uncommitted changes"));
        }
    }
}
