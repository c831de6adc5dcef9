//! The search for counterparts among the results that have none.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use iron_envelope::{Benchmark, Caveat, CaveatKind};
use iron_matching::Params;

use super::keys::Match;
use super::words::{BothResults, ambiguity};

/// Results that could be alike are compared each with each, so more on one side stay unpaired.
const MOST_RIVALS: usize = 1000;

/// No more params than this are tried as the reason why nothing was paired.
const MOST_CAUSES_TRIED: usize = 16;

/// The results that have no counterpart yet.
pub(super) struct Lone<'a> {
    sides: BothResults<'a>,
    /// For each side, the index of the match of the lone result at each position.
    pub matches: [BTreeMap<usize, usize>; 2],
}

/// What ignoring some params leads to.
#[derive(Default)]
pub(super) struct Crossing {
    pub pairs: Vec<[usize; 2]>,
    /// The side and position of each result that has no single counterpart, with the reason.
    pub ambiguous: Vec<(usize, usize, Caveat)>,
}

/// For each side, the positions on the other side that are alike to the result at each position.
type Likeness = [BTreeMap<usize, Vec<usize>>; 2];

impl<'a> Lone<'a> {
    pub(super) fn of(matches: &[Match], sides: BothResults<'a>) -> Self {
        let mut lone = Self { sides, matches: Default::default() };
        for (index, found) in matches.iter().enumerate() {
            let kind = found.unpaired.as_ref().map(|caveat| caveat.kind);
            match found.positions {
                _ if kind == Some(CaveatKind::AmbiguousKey) => {}
                [Some(position), None] => _ = lone.matches[0].insert(position, index),
                [None, Some(position)] => _ = lone.matches[1].insert(position, index),
                _ => {}
            }
        }
        lone
    }

    pub(super) fn is_on_both_sides(&self) -> bool {
        self.matches.iter().all(|side| !side.is_empty())
    }

    fn has(&self, side: usize, position: usize) -> bool {
        self.matches[side].contains_key(&position)
    }

    fn on(&self, side: usize) -> impl Iterator<Item = &'a Benchmark> {
        let results = self.sides[side];
        self.matches[side].keys().map(move |&position| &results[position])
    }

    pub(super) fn results(&self) -> impl Iterator<Item = &'a Benchmark> {
        self.on(0).chain(self.on(1))
    }

    pub(super) fn is_setting(&self, name: &str) -> bool {
        let mut keyed = self.results().filter(|r| r.identifying_params().any(|own| own == name));
        keyed.all(|result| result.notes().settings.contains(name))
    }

    /// The params of which the sides have no value in common. One that both sides sweep is not
    /// among them, and so still tells their rows apart.
    pub(super) fn opposed_params(&self) -> Vec<&'a str> {
        let values = |side| -> HashSet<(&str, &str)> {
            let of = |r: &'a Benchmark| r.known_params().map(|name| (name, r.shown_param(name)));
            self.on(side).flat_map(of).collect()
        };
        let shared: HashSet<&str> = values(0).intersection(&values(1)).map(|p| p.0).collect();
        let names: BTreeSet<&str> =
            self.results().flat_map(Benchmark::identifying_params).collect();
        names.into_iter().filter(|name| !shared.contains(name)).collect()
    }

    /// Finds which results are alike, among those that `is_included` picks by side and position.
    fn likeness(&self, ignored: &[&str], is_included: impl Fn(usize, usize) -> bool) -> Likeness {
        let has_variants = self.sides.iter().all(|side| side.iter().any(|r| r.variant.is_some()));
        let all = self.sides.into_iter().flatten();
        let defaults = all.flat_map(|result| result.notes().defaults.keys().map(String::as_str));
        let loose: HashSet<&str> = defaults.chain(ignored.iter().copied()).collect();
        // Only results that agree in all else can be alike, so most never meet.
        let mut buckets: HashMap<_, [Vec<usize>; 2]> = HashMap::default();
        for (side, results) in self.sides.into_iter().enumerate() {
            for (at, result) in results.iter().enumerate().filter(|(at, _)| is_included(side, *at))
            {
                let firm = result.params.iter().filter(|(name, _)| !loose.contains(name.as_str()));
                let variant = result.variant_apart_from(ignored).filter(|_| has_variants);
                let key = (result.name_apart_from(ignored), variant, Vec::from_iter(firm));
                buckets.entry(key).or_default()[side].push(at);
            }
        }
        let mut likeness = Likeness::default();
        for [olds, news] in buckets.values().filter(|b| b.iter().all(|s| s.len() <= MOST_RIVALS)) {
            for (&old, &new) in olds.iter().flat_map(|old| news.iter().map(move |new| (old, new))) {
                if self.sides[0][old].is_alike_apart_from(&self.sides[1][new], ignored) {
                    likeness[0].entry(old).or_default().push(new);
                    likeness[1].entry(new).or_default().push(old);
                }
            }
        }
        likeness
    }

    /// The pairs whose keys differ only in which defaults they spell out. Results that share a key
    /// are taken in order, as they would be if the other side spelled it the same way.
    pub(super) fn equal_but_for_defaults(&self) -> Vec<[usize; 2]> {
        let [of_old, of_new] = self.likeness(&[], |side, position| self.has(side, position));
        let share_key = |side: usize, positions: &[usize]| {
            let params = |at: usize| &self.sides[side][at].params;
            positions.iter().all(|&at| params(at) == params(positions[0]))
        };
        let mut pairs = Vec::new();
        for (old, news) in &of_old {
            let olds = &of_new[&news[0]];
            if olds[0] == *old
                && olds.len() == news.len()
                && olds.iter().all(|old| of_old[old] == *news)
                && news.iter().all(|new| of_new[new] == *olds)
                && (share_key(0, olds) || share_key(1, news))
            {
                pairs.extend(olds.iter().zip(news).map(|(&old, &new)| [old, new]));
            }
        }
        pairs
    }

    /// Results that are paired already count as rivals: of 1 and 2 threads against 2 and 4, it is
    /// not 1 and 4 that belong together.
    pub(super) fn cross(&self, ignored: &[&str]) -> Crossing {
        let likeness = self.likeness(ignored, |_, _| true);
        let mut crossing = Crossing::default();
        for (side, other) in [(0, 1), (1, 0)] {
            for (&position, alike) in likeness[side].iter().filter(|(at, _)| self.has(side, **at)) {
                let Some(partner) = alike.iter().find(|&&at| self.has(other, at)) else { continue };
                let mut counts = [alike.len(); 2];
                counts[side] = likeness[other][partner].len();
                if counts != [1, 1] {
                    crossing.ambiguous.push((side, position, ambiguity(counts, ignored)));
                } else if side == 0 {
                    crossing.pairs.push([position, *partner]);
                }
            }
        }
        crossing
    }

    /// Makes one match of each pair, and leaves the candidate's own match empty. `label` is given
    /// the two results, and the label that the candidate had.
    pub(super) fn join(
        &mut self,
        pairs: &[[usize; 2]],
        matches: &mut [Match],
        mut label: impl FnMut([&Benchmark; 2], &str) -> String,
    ) {
        for &[old, new] in pairs {
            let indices = self.matches[0].remove(&old).zip(self.matches[1].remove(&new));
            let Some((kept, emptied)) = indices else { continue };
            let label = label([&self.sides[0][old], &self.sides[1][new]], &matches[emptied].label);
            matches[kept] = Match { label, positions: [Some(old), Some(new)], unpaired: None };
            matches[emptied].positions = [None, None];
        }
    }

    /// Names the params that keep the sides apart, if ignoring them would pair anything.
    pub(super) fn advice(&self, ignored: &[&'a str]) -> Option<Caveat> {
        let opposed = self.opposed_params();
        let others: BTreeSet<&str> =
            self.results().flat_map(Benchmark::identifying_params).collect();
        let singly = opposed.iter().chain(&others).take(MOST_CAUSES_TRIED).map(|&name| vec![name]);
        let all_opposed = (opposed.len() <= MOST_CAUSES_TRIED).then(|| opposed.clone());
        let (mut causes, pairs) = singly.chain(all_opposed).find_map(|causes| {
            let pairs = self.cross(&[ignored, &causes].concat()).pairs;
            (!pairs.is_empty()).then_some((causes, pairs))
        })?;
        causes.retain(|name| {
            let differs = |&[old, new]: &[usize; 2]| {
                self.sides[0][old].param(name) != self.sides[1][new].param(name)
            };
            !ignored.contains(name) && pairs.iter().any(differs)
        });
        let flags = Vec::from_iter(causes.iter().map(|name| format!("--ignore-param {name}")));
        let message = format!(
            "the rows differ only in {}; pass `{}` to compare them",
            causes.join(" and "),
            flags.join(" ")
        );
        (!causes.is_empty()).then(|| Caveat::new(CaveatKind::Workload, message))
    }
}
