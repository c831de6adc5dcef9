//! What a report says of results whose params differ.

use std::collections::{BTreeMap, BTreeSet};

use iron_envelope::{Benchmark, Caveat, CaveatKind};
use iron_matching::Params;

use super::keys::Match;

/// A warning lists no more of one param's changes than this.
const MOST_CHANGES_SHOWN: usize = 5;

pub(super) fn ambiguity([old, new]: [usize; 2], ignored: &[&str]) -> Caveat {
    let message = format!(
        "not compared, because the baseline has {old} and the candidate {new} such rows apart from \
         {}, so which belong together cannot be told; measure one value on each side",
        ignored.join(" and ")
    );
    Caveat::new(CaveatKind::AmbiguousKey, message)
}

/// `pp512 fa=0→1 threads=8`
pub(super) fn label_across([old, new]: [&Benchmark; 2], ignored: &[&str]) -> String {
    let mut key = Benchmark::new(&new.name);
    if old.name != new.name {
        key.name = format!("{} → {}", old.name, new.name);
    }
    (key.params, key.variant) = (new.params.clone(), new.variant.clone().or(old.variant.clone()));
    if let Some((from, to)) = old.variant.as_ref().zip(new.variant.as_ref()).filter(|v| v.0 != v.1)
    {
        key.variant = Some(format!("{from} → {to}"));
    }
    for &name in ignored.iter().filter(|&&name| old.param(name) != new.param(name)) {
        if old.params.contains_key(name) || new.params.contains_key(name) {
            let change = format!("{}→{}", old.shown_param(name), new.shown_param(name));
            key.params.insert(name.into(), change);
        }
    }
    key.label()
}

/// One warning for each param in which paired results differ.
pub(super) fn differences(
    matches: &[Match],
    sides: BothResults<'_>,
) -> impl Iterator<Item = Caveat> {
    let mut changes: BTreeMap<&str, BTreeSet<[&str; 2]>> = BTreeMap::new();
    for found in matches {
        let [Some(old), Some(new)] = found.positions else { continue };
        let results @ [old, new] = [&sides[0][old], &sides[1][new]];
        if old.params == new.params && old.param_notes == new.param_notes {
            continue;
        }
        for name in old.known_params().chain(new.known_params()) {
            let differs = match results.map(|result| result.param(name)) {
                [Some(old), Some(new)] => old != new,
                // A file need not state the defaults that the other file does.
                _ => results.iter().any(|result| result.params.contains_key(name)),
            };
            if differs {
                changes.entry(name).or_default().insert(results.map(|r| r.shown_param(name)));
            }
        }
    }
    changes.into_iter().map(|(name, changes)| {
        let shown = changes.iter().take(MOST_CHANGES_SHOWN).map(|values| values.join(" → "));
        let rest = if changes.len() > MOST_CHANGES_SHOWN { " and more" } else { "" };
        let message = format!("{name} differs: {}{rest}", Vec::from_iter(shown).join(", "));
        Caveat::new(CaveatKind::Context, message)
    })
}

pub(super) type BothResults<'a> = [&'a [Benchmark]; 2];
