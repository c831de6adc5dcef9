//! Ranks commands by comparing each with each.

use std::collections::BTreeMap;

use iron_envelope::{Benchmark, CaveatKind, Envelope};

use crate::comparison::Comparison;
use crate::ranking::{Ranking, Standing};
use crate::row::{Row, Verdict};

/// The comparison of each command with each later one, by their places.
pub type Duels = BTreeMap<[usize; 2], Comparison>;

/// `commands` has each command with its results, of which the duels have the same ones in the same
/// order. A command that failed, or whose answer is not that of the first, beats no other.
pub fn rank(commands: &[(&str, &Envelope)], duels: &Duels) -> Vec<Ranking> {
    let crash = |results: &Envelope| {
        let failed = results.results.iter().find(|result| result.failure().is_some())?;
        let failed = failed.redacted();
        let mut caveats = failed.caveats.iter();
        let reason =
            caveats.find(|own| matches!(own.kind, CaveatKind::Failure | CaveatKind::Check));
        reason.map(|own| own.message.clone()).or(failed.failure().map(|own| own.to_string()))
    };
    let mut failures = Vec::from_iter(commands.iter().map(|(_, results)| crash(results)));
    let first = failures.iter().position(Option::is_none).unwrap_or(0);
    let against_first = |at: usize| duels.get(&[first, at]).map_or(&[][..], |duel| &duel.metrics);
    for (at, failure) in failures.iter_mut().enumerate() {
        let caveats = against_first(at).iter().filter(|row| row.verdict == Verdict::Failed);
        let wrong = caveats.flat_map(|row| &row.caveats).find(|own| own.kind == CaveatKind::Check);
        *failure = failure.take().or(wrong.map(|caveat| caveat.message.clone()));
    }

    // The rows of the first command, each with its counterpart in every other.
    let mut keyed: BTreeMap<(u32, &str), Vec<Option<&Row>>> = BTreeMap::new();
    for at in first + 1..commands.len() {
        for row in against_first(at).iter().filter(|row| row.baseline.is_some()) {
            let Some(place) = row.positions[0] else { continue };
            keyed.entry((place, &row.name)).or_insert_with(|| vec![None; commands.len()])[at] =
                Some(row);
        }
    }
    let ranking = |((place, name), rows): ((u32, &str), Vec<Option<&Row>>)| {
        let any = rows.iter().flatten().max_by_key(|row| row.run_counts[0])?;
        let places = Vec::from_iter((0..commands.len()).map(|at| match at == first {
            true => Some(place),
            false => rows[at].filter(|row| row.basis.is_some())?.positions[1],
        }));
        let mut standings = Vec::from_iter((0..commands.len()).map(|at| {
            let row = rows[at].filter(|_| places[at].is_some());
            let (value, delta_rel, runs) = match row {
                Some(row) => (row.candidate, row.delta_rel, row.run_counts[1]),
                None if at == first => (any.baseline, Some(0.0), any.run_counts[0]),
                None => (None, None, 0),
            };
            Standing {
                command: iron_redact::command(commands[at].0),
                value,
                delta_rel,
                interval: row.and_then(|row| row.interval),
                runs,
                failure: failures[at].clone(),
                ..Standing::default()
            }
        }));
        for (&[one, other], duel) in duels {
            let is_it =
                |row: &&Row| row.name == name && row.positions == [places[one], places[other]];
            let is_sound = failures[one].is_none() && failures[other].is_none();
            let Some(row) = duel.metrics.iter().find(is_it).filter(|_| is_sound) else { continue };
            for (at, runs) in [one, other].into_iter().zip(row.run_counts) {
                standings[at].runs = standings[at].runs.max(runs);
            }
            match row.verdict {
                Verdict::Regression => standings[other].beaten_by.push(one),
                Verdict::Improvement => standings[one].beaten_by.push(other),
                Verdict::Inconclusive => {
                    standings[one].open_against.push(other);
                    standings[other].open_against.push(one);
                }
                _ => {}
            }
        }
        for own in &mut standings {
            own.best = own.value.is_some() && own.failure.is_none() && own.beaten_by.is_empty();
        }
        let results = places
            .iter()
            .zip(commands)
            .filter_map(|(place, (_, own))| own.results.get((*place)? as usize));
        Some(Ranking {
            benchmark: shared_label(results)?,
            name: name.to_owned(),
            unit: any.unit.clone(),
            direction: any.direction,
            commands: standings,
        })
    };
    keyed.into_iter().filter_map(ranking).collect()
}

/// The first result's label, with only the params in which all agree.
fn shared_label<'a>(mut results: impl Iterator<Item = &'a Benchmark>) -> Option<String> {
    let (first, mut key) = (results.next()?, Benchmark::default());
    (key.name, key.params, key.variant) =
        (first.name.clone(), first.params.clone(), first.variant.clone());
    for other in results {
        key.params.retain(|name, value| other.params.get(name) == Some(value));
    }
    Some(key.redacted().label())
}
