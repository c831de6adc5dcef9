//! The circumstances in which each snapshot was made.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use iron_envelope::{Caveat, CaveatKind, Envelope, context::HARDWARE_FINGERPRINT};

use crate::Difference;

const DEVICE: &str = "device";

/// With fewer snapshots than this, a fact that always differs may still be a real change.
const FEWEST_FOR_A_LABEL: usize = 4;

type Facts = BTreeMap<String, String>;

/// The facts of each snapshot, as it states them.
#[derive(Debug, Default)]
pub(crate) struct Contexts {
    snapshots: Vec<Facts>,
    workloads: HashMap<String, usize>,
}

/// The distinct contexts of a history, and which of them each snapshot has.
pub(crate) struct DistinctContexts {
    distinct: Vec<Facts>,
    of_snapshot: Vec<usize>,
    workloads: Vec<String>,
}

impl Contexts {
    /// Records a snapshot's facts, and returns the snapshot's number.
    pub(crate) fn add(&mut self, snapshot: &Envelope) -> usize {
        let mut facts = snapshot.context.clone();
        facts.extend(snapshot.device.clone().map(|device| (DEVICE.to_owned(), device)));
        self.snapshots.push(facts);
        self.snapshots.len() - 1
    }

    /// The number that stands for this hash of a benchmark's command.
    pub(crate) fn workload(&mut self, hash: &str) -> usize {
        let next = self.workloads.len();
        *self.workloads.entry(hash.to_owned()).or_insert(next)
    }

    /// Drops the facts that only label a snapshot, and fills in those that a snapshot leaves out:
    /// a file that starts or stops stating a fact has not changed machine.
    pub(crate) fn into_distinct(self, caveats: &mut Vec<Caveat>) -> DistinctContexts {
        let mut stated: BTreeMap<&String, Vec<&String>> = BTreeMap::new();
        for (key, value) in self.snapshots.iter().flatten() {
            stated.entry(key).or_default().push(value);
        }
        let mut current = Facts::new();
        for (key, values) in stated {
            if is_label(key, &values) {
                let message = format!(
                    "{key} is new in most snapshots, so it is taken as part of what was measured \
                     and not as a change of context"
                );
                caveats.push(Caveat::new(CaveatKind::Context, message));
            } else {
                current.insert(key.clone(), values[0].clone());
            }
        }
        let (mut distinct, mut numbers) = (Vec::new(), HashMap::default());
        let mut of_snapshot = Vec::with_capacity(self.snapshots.len());
        for facts in &self.snapshots {
            for (key, value) in facts {
                current.get_mut(key).into_iter().for_each(|known| known.clone_from(value));
            }
            of_snapshot.push(*numbers.entry(current.clone()).or_insert_with(|| {
                distinct.push(current.clone());
                distinct.len() - 1
            }));
        }
        let mut workloads = vec![String::new(); self.workloads.len()];
        self.workloads.into_iter().for_each(|(hash, number)| workloads[number] = hash);
        DistinctContexts { distinct, of_snapshot, workloads }
    }
}

/// A fact such as a build number takes a new value nearly every time. Treating it as context
/// would leave no two points to compare.
fn is_label(key: &str, values: &[&String]) -> bool {
    !matches!(key, DEVICE | HARDWARE_FINGERPRINT)
        && values.len() >= FEWEST_FOR_A_LABEL
        && 4 * BTreeSet::from_iter(values).len() > 3 * values.len()
}

/// The context of one point. Points with equal ones can be compared.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Context {
    facts: Option<usize>,
    workload: Option<usize>,
}

impl DistinctContexts {
    pub(crate) fn of(&self, snapshot: Option<usize>, workload: Option<usize>) -> Context {
        Context { facts: snapshot.map(|snapshot| self.of_snapshot[snapshot]), workload }
    }

    pub(crate) fn differences(&self, before: Context, after: Context) -> Vec<Difference> {
        let difference = |key: &str, before: &String, after: &String| {
            (before != after).then(|| Difference {
                key: key.to_owned(),
                before: before.clone(),
                after: after.clone(),
            })
        };
        let mut differences = Vec::new();
        if let (Some(old), Some(new)) = (before.facts, after.facts) {
            // By now the contexts all have the same keys.
            let facts = self.distinct[old].iter().zip(self.distinct[new].values());
            differences.extend(facts.filter_map(|((key, old), new)| difference(key, old, new)));
        }
        if let (Some(old), Some(new)) = (before.workload, after.workload) {
            differences.extend(difference("workload", &self.workloads[old], &self.workloads[new]));
        }
        differences
    }
}
