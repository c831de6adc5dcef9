//! Which rows of one configuration reproduce which, and what a row gains from that.
//!
//! Comparing every pair would take minutes for a popular configuration. So rows are indexed by
//! their version fields, then by operator, then by speed, and a search stops once it has enough.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;

use crate::speed::are_apart;
use crate::{Field, Inherited, Row, Settings};

/// How many operators' complete reproductions must agree on a field, where there are that many.
const WITNESSES: usize = 8;

/// The runtime's name, its version and the other four version fields, as numbers. 0 is a blank.
type Signature = [u32; 6];
/// One bit for each place of a signature.
type Mask = u8;
const EVERY_FIELD: Mask = 0b11_1111;
const RUNTIME: Mask = 0b11;

/// What its reproductions give one row.
#[derive(Default)]
pub(crate) struct Support {
    /// Indices of rows, each by another operator.
    pub(crate) reproductions: Vec<usize>,
    pub(crate) inherited: BTreeMap<Field, Inherited>,
    /// Blank fields on which its complete reproductions disagree.
    pub(crate) disputed: Vec<Field>,
}

/// The support for each of the rows of one configuration.
pub(crate) fn find(rows: &[Row], settings: &Settings) -> Vec<Support> {
    let mut support: Vec<_> = rows.iter().map(|_| Support::default()).collect();
    let mut usable: Vec<usize> = (0..rows.len()).filter(|&at| can_take_part(&rows[at])).collect();
    if usable.len() < 2 {
        return support;
    }
    usable.sort_by(|&a, &b| {
        let (a, b) = (&rows[a], &rows[b]);
        a.operator.cmp(&b.operator).then(a.speeds[0].value.total_cmp(&b.speeds[0].value))
    });
    let signatures = signatures(rows);
    let complete: Vec<_> =
        usable.iter().copied().filter(|&at| mask_of(signatures[at]) == EVERY_FIELD).collect();
    let mut by_mask: BTreeMap<Mask, Vec<usize>> = BTreeMap::new();
    for &at in &usable {
        by_mask.entry(mask_of(signatures[at])).or_default().push(at);
    }

    for (mask, originals) in by_mask {
        let everyone = Index::new(rows, &signatures, &usable, mask, settings.band());
        let donors = if mask == EVERY_FIELD { &[][..] } else { &complete };
        let donors = Index::new(rows, &signatures, donors, mask, settings.band());
        for at in originals {
            let Support { reproductions, inherited, disputed } = &mut support[at];
            // A reproduction may leave blank what the original states, but for the runtime.
            for kept in (0..=mask).rev().filter(|kept| kept | (mask & !RUNTIME) == mask) {
                let wanted = settings.weights.reproductions.into();
                everyone.search(&rows[at], project(signatures[at], kept), wanted, reproductions);
            }
            let mut witnesses = Vec::new();
            donors.search(&rows[at], signatures[at], WITNESSES, &mut witnesses);
            let Some(&first) = witnesses.first() else { continue };
            for field in Field::VERSIONS.into_iter().filter(|&f| rows[at].stated(f).is_none()) {
                let agrees = |&other: &usize| match field {
                    Field::Runtime => rows[other].runtime == rows[first].runtime,
                    _ => rows[other].stated(field) == rows[first].stated(field),
                };
                match rows[first].stated(field).filter(|_| witnesses.iter().all(agrees)) {
                    Some(value) => {
                        let from = witnesses.iter().map(|&at| rows[at].id.clone()).collect();
                        inherited.insert(field, Inherited { value: value.into(), from });
                    }
                    None => disputed.push(field),
                }
            }
        }
    }
    support
}

/// Equal speeds mean nothing on hardware that nobody named, or from nobody in particular.
fn can_take_part(row: &Row) -> bool {
    row.operator.is_some() && row.configuration.device.is_some() && !row.speeds.is_empty()
}

fn signatures(rows: &[Row]) -> Vec<Signature> {
    fn number<T: Hash + Eq>(numbers: &mut HashMap<T, u32>, value: Option<T>) -> u32 {
        let next = numbers.len() as u32 + 1;
        value.map_or(0, |value| *numbers.entry(value).or_insert(next))
    }

    let (mut texts, mut versions) = (HashMap::new(), HashMap::new());
    let mut signatures = Vec::with_capacity(rows.len());
    for row in rows {
        let [driver, toolkit, os, build] = Field::STACK.map(|f| number(&mut texts, row.stated(f)));
        let name = number(&mut texts, row.runtime.name.as_deref());
        let version = number(&mut versions, row.runtime.version.as_ref());
        signatures.push([name, version, driver, toolkit, os, build]);
    }
    signatures
}

fn mask_of(signature: Signature) -> Mask {
    (0..signature.len()).map(|place| Mask::from(signature[place] != 0) << place).sum()
}

fn project(signature: Signature, mask: Mask) -> Signature {
    std::array::from_fn(|place| if mask >> place & 1 == 1 { signature[place] } else { 0 })
}

/// Rows by the part of their signature that a mask keeps: a list for each operator, by speed.
struct Index<'a> {
    rows: &'a [Row],
    buckets: HashMap<Signature, Vec<Vec<usize>>>,
    band: f64,
}

impl<'a> Index<'a> {
    /// `members` are in order of operator, then speed.
    fn new(rows: &'a [Row], all: &[Signature], members: &[usize], mask: Mask, band: f64) -> Self {
        let mut buckets: HashMap<Signature, Vec<Vec<usize>>> = HashMap::new();
        for &at in members {
            let lists = buckets.entry(project(all[at], mask)).or_default();
            match lists.last_mut() {
                Some(list) if rows[list[0]].operator == rows[at].operator => list.push(at),
                _ => lists.push(vec![at]),
            }
        }
        // Ids are hashes. In their order, a search meets a match early even if names follow speed.
        for lists in buckets.values_mut() {
            lists.sort_by_key(|list| &rows[list[0]].id);
        }
        Self { rows, buckets, band }
    }

    /// Adds reproductions of `original` to `found`, all independent, until there are `wanted`.
    fn search(&self, original: &Row, key: Signature, wanted: usize, found: &mut Vec<usize>) {
        if found.len() >= wanted {
            return;
        }
        let (rows, own) = (self.rows, original.speeds[0].value);
        let is_near = |at: usize| !are_apart(rows[at].speeds[0].value, own, self.band);
        for list in self.buckets.get(&key).into_iter().flatten() {
            let counted = || found.iter().map(|&at| &rows[at]).chain([original]);
            let operator = rows[list[0]].operator.as_ref();
            if counted().any(|row| operator.is_some_and(|name| row.authors.contains(name))) {
                continue;
            }
            let start = list.partition_point(|&at| rows[at].speeds[0].value < own && !is_near(at));
            let reproduction = list[start..].iter().take_while(|&&at| is_near(at)).find(|&&at| {
                self.numbers_match(original, &rows[at])
                    && counted().all(|row| row.is_independent_of(&rows[at]))
            });
            found.extend(reproduction);
            if found.len() >= wanted {
                return;
            }
        }
    }

    fn numbers_match(&self, one: &Row, other: &Row) -> bool {
        let mut pairs = one.speeds.iter().zip(&other.speeds).filter(|(a, b)| a.is_like(b));
        one.speeds[0].is_like(&other.speeds[0])
            && pairs.all(|(a, b)| !are_apart(a.value, b.value, self.band))
    }
}
