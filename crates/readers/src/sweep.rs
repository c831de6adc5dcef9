//! One snapshot that holds several values of a param, as a baseline and a candidate.

use std::collections::{BTreeSet, HashMap};

use iron_envelope::{Benchmark, Envelope};
use iron_matching::{Params, find_param, no_such_param};

use crate::Error;
use crate::within::{check_copies, left_out};

/// A row whose name changes with the param is tried against no more groups than this.
const MOST_GROUPS_TRIED: usize = 1000;

/// Splits one snapshot so that each set of values of the params `by` is compared with the first,
/// among the rows that are alike apart from those and from the `ignored` params.
pub fn within_by(
    snapshot: &Envelope,
    by: &[String],
    ignored: &[String],
) -> Result<[Envelope; 2], Error> {
    let known: BTreeSet<&str> = snapshot.results.iter().flat_map(Params::known_params).collect();
    let find =
        |by: &String| find_param(&known, by).ok_or_else(|| Error::Sweep(no_such_param(&known, by)));
    let keys: Vec<&str> = by.iter().map(find).collect::<Result<_, _>>()?;
    let mut varied = Vec::new();
    for name in
        keys.iter().copied().chain(ignored.iter().filter_map(|name| find_param(&known, name)))
    {
        varied.extend((!varied.contains(&name)).then_some(name));
    }
    let by = &keys.join(" and ");
    let mut order = HashMap::new();
    for row in &snapshot.results {
        let next = order.len();
        order.entry(values(row, &keys)).or_insert(next);
    }
    let (mut pairs, mut alone, mut repeated) = (Vec::new(), Vec::new(), Vec::new());
    for mut group in groups(&snapshot.results, &varied) {
        group.sort_by_key(|row| order[&values(row, &keys)]);
        if group.windows(2).any(|rows| values(rows[0], &keys) == values(rows[1], &keys)) {
            repeated.extend(group);
        } else if let [only] = group[..] {
            alone.push(only);
        } else {
            pairs.extend(group[1..].iter().map(|&other| [group[0], other]));
        }
    }
    if pairs.is_empty() {
        return Err(Error::Sweep(why_no_pairs(snapshot, by, &repeated)));
    }
    check_copies(pairs.iter().map(|[first, _]| *first))?;

    let [mut baseline, mut candidate] = [snapshot.clone(), snapshot.clone()];
    baseline.results = pairs.iter().map(|&pair| keyed(pair[0], pair, &varied)).collect();
    baseline.caveats.clear();
    candidate.results = pairs.iter().map(|&pair| keyed(pair[1], pair, &varied)).collect();
    // A row that failed must fail the gate, whether or not it can be compared.
    let failed = alone.iter().chain(&repeated).filter(|row| row.has_failed());
    candidate.results.extend(failed.map(|&row| row.clone()));
    candidate.caveats.extend(left_out(&alone, &format!("no other row differs only in {by}")));
    candidate.caveats.extend(left_out(&repeated, &format!("several have one value of {by}")));
    Ok([baseline, candidate])
}

fn values<'a>(row: &'a Benchmark, keys: &[&str]) -> Vec<Option<&'a str>> {
    keys.iter().map(|key| row.param(key)).collect()
}

/// The rows that are alike apart from these params, in order of first appearance.
fn groups<'a>(rows: &'a [Benchmark], varied: &[&str]) -> Vec<Vec<&'a Benchmark>> {
    let mut groups: Vec<Vec<&Benchmark>> = Vec::new();
    let mut by_key: HashMap<_, Vec<usize>> = HashMap::new();
    for row in rows {
        let others = row.params.iter().filter(|(name, _)| !varied.contains(&name.as_str()));
        let key =
            (row.name_apart_from(varied), row.variant_apart_from(varied), Vec::from_iter(others));
        let similar = by_key.entry(key).or_default();
        let mut tried = similar.iter().rev().take(MOST_GROUPS_TRIED);
        match tried.find(|&&at| groups[at][0].is_alike_apart_from(row, varied)) {
            Some(&at) => groups[at].push(row),
            None => {
                similar.push(groups.len());
                groups.push(vec![row]);
            }
        }
    }
    groups
}

/// One side's figures under the key that both sides get: `pp512 fa=1 (against fa=0)`.
fn keyed(figures: &Benchmark, [first, other]: [&Benchmark; 2], varied: &[&str]) -> Benchmark {
    let mut row = figures.clone();
    (row.name, row.params) = (other.name.clone(), other.params.clone());
    row.param_notes = other.param_notes.clone();
    let mut against = String::from("against");
    for &name in varied.iter().filter(|&&name| first.param(name) != other.param(name)) {
        against.extend([" ", name, "=", first.shown_param(name)]);
        if !other.notes().in_name.contains_key(name) {
            row.params.insert(name.into(), other.shown_param(name).into());
        }
    }
    row.variant =
        Some(other.variant.as_ref().map_or(against.clone(), |own| format!("{own}, {against}")));
    // The rows differ on purpose, and were not run in pairs with each other.
    (row.workload, row.pairing) = (None, None);
    row
}

fn why_no_pairs(snapshot: &Envelope, by: &str, repeated: &[&Benchmark]) -> String {
    let values: BTreeSet<&str> = snapshot.results.iter().filter_map(|row| row.param(by)).collect();
    let mut compared = snapshot.results.iter().filter(|row| !row.has_failed());
    match (values.first(), repeated.first()) {
        (Some(&only), _) if compared.all(|row| row.param(by) == Some(only)) => {
            format!("every row has {by}={only}; measure two or more values in one file")
        }
        (_, Some(row)) => format!(
            "several rows like `{}` have one value of {by}, so which belong together cannot be \
             told; measure each model or build in a file of its own",
            row.label()
        ),
        _ => format!(
            "no two rows differ in {by} alone; name any param that changes with it in --ignore-param"
        ),
    }
}
