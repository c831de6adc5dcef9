//! Facts that users may rely on, as text with one subject a line.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

const HEADER: &str = "# Written by `cargo xtask promises --renew`. Each fact must stay true.";

/// A later version may add subjects and facts, and may take none away. What must not grow, such as
/// the variants of an exhaustive enum, is therefore stated as a single fact.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Record(BTreeMap<String, BTreeSet<String>>);

impl Record {
    pub(super) fn add(&mut self, subject: &str, fact: impl Into<String>) {
        self.0.entry(subject.into()).or_default().insert(fact.into());
    }

    pub(super) fn has(&self, subject: &str) -> bool {
        self.0.contains_key(subject)
    }

    /// A line for each subject of which `later` has lost something.
    pub(super) fn broken_by(&self, later: &Self) -> Vec<String> {
        let broken = self.0.iter().filter_map(|(subject, facts)| {
            let Some(now) = later.0.get(subject) else { return Some(format!("{subject} is gone")) };
            let (lost, gained) = (joined(facts.difference(now)), joined(now.difference(facts)));
            let instead = if gained.is_empty() { gained } else { format!(", and has `{gained}`") };
            (!lost.is_empty()).then(|| format!("{subject} lost `{lost}`{instead}"))
        });
        broken.collect()
    }
}

fn joined<'a>(facts: impl Iterator<Item = &'a String>) -> String {
    facts.map(String::as_str).collect::<Vec<_>>().join(" | ")
}

impl fmt::Display for Record {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{HEADER}")?;
        let mut lines = self.0.iter();
        lines.try_for_each(|(subject, facts)| writeln!(out, "{subject}: {}", joined(facts.iter())))
    }
}

impl FromStr for Record {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut record = Self::default();
        for line in text.lines().filter(|line| !line.starts_with('#')) {
            let (subject, facts) =
                line.split_once(": ").ok_or_else(|| format!("no subject in {line:?}"))?;
            facts.split(" | ").for_each(|fact| record.add(subject, fact));
        }
        Ok(record)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_loss_is_a_break() {
        let released: Record = "a::B: enum | impl Clone\na::f: fn<T: Eq>(T)".parse().unwrap();
        assert_eq!(released.to_string().parse().as_ref(), Ok(&released));
        let broken_by = |later: &str| released.broken_by(&later.parse().unwrap());
        assert!(broken_by(&format!("{released}a::B: impl Copy\na::g: fn()")).is_empty());
        assert_eq!(
            broken_by("a::B: struct | impl Clone"),
            ["a::B lost `enum`, and has `struct`", "a::f is gone"]
        );
    }
}
