//! Which rows of one configuration reproduce which, and what a row gains from that.
//!
//! Comparing every pair would take minutes for a popular configuration. So rows are indexed by
//! their version fields, then by operator, then by speed, and a search stops once it has enough.
//!
//! A reproduction is another operator's run of the same configuration on a named device. It must
//! state the row's runtime, contradict none of the row's other fields, and have speeds within the
//! threshold. If it has all five version fields, the row gains those that it lacks, marked
//! "observed during reproduction", or with `*` in a list. Where such runs disagree on a field, it
//! stays blank. A field that was gained in this way loses its penalty, but it neither lifts an
//! all-blank row out of `low` nor helps to confirm a finding.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;

use crate::speed::are_apart;
use crate::{Field, Inherited, Row, Settings};

/// How many operators' complete reproductions must agree on a field, where there are that many.
const WITNESSES: usize = 8;

/// The runtime's name, its version and the other four version fields, as numbers. 0 is a blank.
type Signature = [u32; 6];
/// A choice of the fields of a signature, with one bit for each field.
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

/// The few facts of a row that a search reads. They are copied out because rows are large, and
/// visiting each would miss the processor's cache.
#[derive(Clone, Copy)]
struct Member {
    at: usize,
    signature: Signature,
    operator: u32,
    speed: f64,
}

/// The support for each of the rows of one configuration.
pub(crate) fn find(rows: &[Row], settings: &Settings) -> Vec<Support> {
    let mut support: Vec<_> = rows.iter().map(|_| Support::default()).collect();
    if rows.len() < 2 {
        return support;
    }
    let members = members(rows);
    let mut by_mask: BTreeMap<Mask, Vec<Member>> = BTreeMap::new();
    for member in &members {
        by_mask.entry(mask_of(member.signature)).or_default().push(*member);
    }

    for (&mask, originals) in &by_mask {
        let everyone = Index::new(rows, &members, mask, settings.band());
        let complete = by_mask.get(&EVERY_FIELD).filter(|_| mask != EVERY_FIELD);
        let complete = Index::new(rows, complete.map_or(&[], Vec::as_slice), mask, settings.band());
        for &Member { at, signature, .. } in originals {
            let (original, support) = (&rows[at], &mut support[at]);
            // A reproduction may leave blank any field that the original states, except the
            // runtime.
            for kept in (0..=mask).rev().filter(|kept| kept | (mask & !RUNTIME) == mask) {
                let (key, wanted) =
                    (project(signature, kept), settings.weights.reproductions.into());
                everyone.search(original, key, wanted, &mut support.reproductions);
            }
            let mut witnesses = Vec::new();
            complete.search(original, signature, WITNESSES, &mut witnesses);
            support.inherit(original, &Vec::from_iter(witnesses.iter().map(|&at| &rows[at])));
        }
    }
    support
}

impl Support {
    /// Takes each blank field on which the complete reproductions agree.
    fn inherit(&mut self, original: &Row, witnesses: &[&Row]) {
        let Some(first) = witnesses.first() else { return };
        for field in Field::VERSIONS.into_iter().filter(|&field| original.stated(field).is_none()) {
            let agrees = |other: &&Row| match field {
                Field::Runtime => other.runtime == first.runtime,
                _ => other.stated(field) == first.stated(field),
            };
            match first.stated(field).filter(|_| witnesses.iter().all(agrees)) {
                Some(value) => {
                    let from = witnesses.iter().map(|row| row.id.clone()).collect();
                    self.inherited.insert(field, Inherited { value: value.into(), from });
                }
                None => self.disputed.push(field),
            }
        }
    }
}

/// The rows that can take part, in order of operator, then speed. Equal speeds mean nothing on
/// hardware that nobody named, or from nobody in particular.
fn members(rows: &[Row]) -> Vec<Member> {
    fn number<T: Hash + Eq>(numbers: &mut HashMap<T, u32>, value: Option<T>) -> u32 {
        let next = numbers.len() as u32 + 1;
        value.map_or(0, |value| *numbers.entry(value).or_insert(next))
    }

    let (mut texts, mut versions) = (HashMap::new(), HashMap::new());
    let mut members = Vec::with_capacity(rows.len());
    for (at, row) in rows.iter().enumerate() {
        let (Some(operator), Some(_), Some(speed)) =
            (&row.operator, &row.configuration.device, row.speeds.first())
        else {
            continue;
        };
        let [driver, toolkit, os, build] = Field::STACK.map(|f| number(&mut texts, row.stated(f)));
        let name = number(&mut texts, row.runtime.name.as_deref());
        let version = number(&mut versions, row.runtime.version.as_ref());
        // Scrambled, so that a search meets a match early even where speed follows the rows' order.
        let operator = number(&mut texts, Some(operator)).reverse_bits();
        let signature = [name, version, driver, toolkit, os, build];
        members.push(Member { at, signature, operator, speed: speed.value });
    }
    members.sort_by(|a, b| a.operator.cmp(&b.operator).then(a.speed.total_cmp(&b.speed)));
    members
}

fn mask_of(signature: Signature) -> Mask {
    (0..signature.len()).map(|place| Mask::from(signature[place] != 0) << place).sum()
}

fn project(signature: Signature, mask: Mask) -> Signature {
    std::array::from_fn(|place| if mask >> place & 1 == 1 { signature[place] } else { 0 })
}

/// Members by the part of their signature that a mask keeps, still in their order.
struct Index<'a> {
    rows: &'a [Row],
    buckets: HashMap<Signature, Vec<Member>>,
    threshold: f64,
}

impl<'a> Index<'a> {
    fn new(rows: &'a [Row], members: &[Member], mask: Mask, threshold: f64) -> Self {
        let mut buckets: HashMap<Signature, Vec<Member>> = HashMap::new();
        for member in members {
            buckets.entry(project(member.signature, mask)).or_default().push(*member);
        }
        Self { rows, buckets, threshold }
    }

    /// Adds reproductions of `original` to `found`, all independent, until there are `wanted`.
    fn search(&self, original: &Row, key: Signature, wanted: usize, found: &mut Vec<usize>) {
        let own = original.speeds[0].value;
        let is_near = |member: &Member| !are_apart(member.speed, own, self.threshold);
        let mut rest = self.buckets.get(&key).map_or(&[][..], Vec::as_slice);
        while let Some(next) = rest.first().filter(|_| found.len() < wanted) {
            let theirs;
            (theirs, rest) = rest.split_at(rest.partition_point(|m| m.operator == next.operator));
            let start = theirs.partition_point(|member| member.speed < own && !is_near(member));
            let near = theirs[start..].iter().take_while(|member| is_near(member));
            let counted = || found.iter().map(|&at| &self.rows[at]).chain([original]);
            let is_new = |row: &Row| {
                row.operator
                    .as_ref()
                    .is_some_and(|name| counted().all(|r| !r.authors.contains(name)))
            };
            let reproduction =
                near.map(|member| member.at).take_while(|&at| is_new(&self.rows[at])).find(|&at| {
                    self.numbers_match(original, &self.rows[at])
                        && counted().all(|row| row.is_independent_of(&self.rows[at]))
                });
            found.extend(reproduction);
        }
    }

    fn numbers_match(&self, one: &Row, other: &Row) -> bool {
        let mut pairs = one.speeds.iter().zip(&other.speeds).filter(|(a, b)| a.is_like(b));
        one.speeds[0].is_like(&other.speeds[0])
            && pairs.all(|(a, b)| !are_apart(a.value, b.value, self.threshold))
    }
}
