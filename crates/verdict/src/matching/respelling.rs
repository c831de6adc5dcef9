//! Pairs keys that differ only in how a spreadsheet or a data frame spelled them.

use std::borrow::Cow;
use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use iron_envelope::Benchmark;
use iron_matching::spelling;

type Key<'a> = (&'a str, &'a BTreeMap<String, String>);
type Spell = fn(&str) -> String;
type LooseKey = (Vec<String>, BTreeMap<String, String>);

/// The baseline's results, in their order. A key that the candidate lacks takes the candidate's
/// spelling, where exactly one key on each side could be meant.
pub(super) fn baseline<'a>(old: &'a [Benchmark], new: &[Benchmark]) -> Cow<'a, [Benchmark]> {
    let mut results = Cow::Borrowed(old);
    for spell in [spelling::loose, spelling::loose_without_points] {
        for (position, (name, params)) in partners(&results, new, spell) {
            let result = &mut results.to_mut()[position];
            (result.name, result.params) = (name.to_owned(), params.clone());
        }
    }
    results
}

/// The positions in `old` whose keys have another spelling in `new`, each with that spelling.
fn partners<'a>(old: &[Benchmark], new: &'a [Benchmark], spell: Spell) -> Vec<(usize, Key<'a>)> {
    let old_keys = HashSet::from_iter(old.iter().map(key));
    let new_keys = HashSet::from_iter(new.iter().map(key));
    let mut alike: HashMap<LooseKey, (Vec<Key<'_>>, Vec<Key<'a>>)> = HashMap::default();
    for &key in old_keys.iter().filter(|key| !new_keys.contains(*key)) {
        alike.entry(loose(key, spell)).or_default().0.push(key);
    }
    for &key in new_keys.iter().filter(|key| !old_keys.contains(*key)) {
        alike.entry(loose(key, spell)).or_default().1.push(key);
    }
    let clear = alike.values().filter(|(old, new)| old.len() == 1 && new.len() == 1);
    let partner: HashMap<Key<'_>, Key<'a>> = clear.map(|(old, new)| (old[0], new[0])).collect();
    let found = |(position, result)| Some((position, *partner.get(&key(result))?));
    old.iter().enumerate().filter_map(found).collect()
}

fn key(result: &Benchmark) -> Key<'_> {
    (&result.name, &result.params)
}

fn loose((name, params): Key<'_>, spell: Spell) -> LooseKey {
    let title = |title: &str| title.to_lowercase().replace([' ', '\u{a0}', '_', '-', '.'], "");
    let params = params.iter().map(|(name, value)| (title(name), spell(value)));
    (name.split_whitespace().map(spell).collect(), params.collect())
}
