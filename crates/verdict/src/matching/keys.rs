//! Matches the results whose keys are equal.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashMapExt, HashSet};
use iron_envelope::{Benchmark, Caveat, CaveatKind};
use iron_matching::Labels;

use crate::parallel::in_halves;

/// A result on one side or both, by its position there.
pub(crate) struct Match {
    /// Unique among the matches.
    pub label: String,
    pub positions: [Option<usize>; 2],
    /// Why a result that has a likely counterpart was not paired with it.
    pub unpaired: Option<Caveat>,
}

type Key<'a> = (&'a str, &'a BTreeMap<String, String>, Option<&'a str>);

fn key_of(result: &Benchmark) -> Key<'_> {
    (&result.name, &result.params, result.variant.as_deref())
}

/// Two runs of one suite nearly always list the same results in the same order. This gives their
/// matches quickly, and `None` for any other two lists.
pub(super) fn match_in_order([old, new]: [&[Benchmark]; 2]) -> Option<Vec<Match>> {
    if old.len() != new.len() {
        return None;
    }
    let hasher = RandomState::default();
    let halves = in_halves(new.len(), |part| {
        let (mut matches, mut hashes) = (Vec::with_capacity(new.len()), Vec::new());
        for at in part {
            if key_of(&old[at]) != key_of(&new[at]) {
                return None;
            }
            let label = new[at].label();
            hashes.push(hasher.hash_one(&label));
            matches.push(Match { label, positions: [Some(at); 2], unpaired: None });
        }
        Some((matches, hashes))
    });
    let [Some((mut matches, hashes)), Some((more, more_hashes))] = halves else { return None };
    matches.extend(more);
    let distinct = HashSet::from_iter(hashes.into_iter().chain(more_hashes));
    if distinct.len() < matches.len() {
        let mut labels = Labels::default();
        for found in &mut matches {
            found.label = labels.unique(std::mem::take(&mut found.label));
        }
    }
    Some(matches)
}

pub(super) fn match_by_key(sides: [&[Benchmark]; 2]) -> Vec<Match> {
    let mut labels = Labels::default();
    let mut matches = Vec::with_capacity(sides[0].len().max(sides[1].len()));
    for group in group_by_key(sides) {
        let counts = [group[0].len(), group[1].len()];
        if counts[0] == counts[1] {
            for (&old, &new) in group[0].iter().zip(&group[1]) {
                let named =
                    if sides[1][new].variant.is_some() { &sides[1][new] } else { &sides[0][old] };
                let label = labels.unique(named.label());
                matches.push(Match { label, positions: [Some(old), Some(new)], unpaired: None });
            }
            continue;
        }
        let unpaired = (!counts.contains(&0)).then(|| {
            let message = format!(
                "{} rows of the baseline and {} of the candidate share this key, so which is \
                 which cannot be told; give them names of their own",
                counts[0], counts[1]
            );
            Caveat::new(CaveatKind::AmbiguousKey, message)
        });
        for side in 0..2 {
            for &position in &group[side] {
                let mut positions = [None, None];
                positions[side] = Some(position);
                let label = labels.unique(sides[side][position].label());
                matches.push(Match { label, positions, unpaired: unpaired.clone() });
            }
        }
    }
    explain_other_params(&mut matches, sides);
    matches
}

/// The positions on each side of the results that share a key, in order of first appearance.
fn group_by_key(sides: [&[Benchmark]; 2]) -> Vec<[Vec<usize>; 2]> {
    let both_have_variants = sides.iter().all(|side| side.iter().any(|b| b.variant.is_some()));
    let mut index: HashMap<Key<'_>, usize> = HashMap::with_capacity(sides[0].len());
    let mut groups: Vec<[Vec<usize>; 2]> = Vec::with_capacity(sides[0].len());
    for (side, results) in sides.into_iter().enumerate() {
        for (position, result) in results.iter().enumerate() {
            let variant = result.variant.as_deref().filter(|_| both_have_variants);
            let group =
                *index.entry((&result.name, &result.params, variant)).or_insert(groups.len());
            if group == groups.len() {
                groups.push(Default::default());
            }
            groups[group][side].push(position);
        }
    }
    groups
}

/// Tells a result that is alone on its side that the other side has its name, at another size.
fn explain_other_params(matches: &mut [Match], sides: [&[Benchmark]; 2]) {
    let alone = |found: &Match| match found.positions {
        _ if found.unpaired.is_some() => None,
        [Some(position), None] => Some((0, &sides[0][position])),
        [None, Some(position)] => Some((1, &sides[1][position])),
        _ => None,
    };
    let by_name: HashMap<(usize, &str), &Benchmark> =
        matches.iter().filter_map(alone).map(|(side, b)| ((side, b.name.as_str()), b)).collect();
    for found in matches {
        let Some((side, mine)) = alone(found) else { continue };
        let Some(&other) = by_name.get(&(1 - side, &mine.name)) else { continue };
        if mine.params != other.params {
            let (old, new) = if side == 0 { (mine, other) } else { (other, mine) };
            let message = format!(
                "not compared, because the params differ: {} against {}",
                old.label(),
                new.label()
            );
            found.unpaired = Some(Caveat::new(CaveatKind::Workload, message));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summary(mut matches: Vec<Match>) -> Vec<(String, [Option<usize>; 2], Option<Caveat>)> {
        matches.sort_by_key(|found| found.positions);
        Vec::from_iter(matches.into_iter().map(|m| (m.label, m.positions, m.unpaired)))
    }

    #[test]
    fn lists_in_one_order_match_as_any_others_do() {
        for (count, distinct) in [(0, 1), (3, 3), (3, 2), (5000, 5000), (5000, 4999)] {
            let results =
                Vec::from_iter((0..count).map(|at| Benchmark::new(format!("b{}", at % distinct))));
            let quick = match_in_order([&results, &results]).map(summary);
            assert_eq!(quick, Some(summary(match_by_key([&results, &results]))));
        }
        let [old, new] = [["a", "b"], ["b", "a"]].map(|names| names.map(Benchmark::new));
        assert!(match_in_order([&old, &new]).is_none());
    }
}
