//! Finds a harness by its name, or by its benchmarks in a project.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::Path;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de};

use crate::found::{Found, FoundBench};
use crate::harnesses::ALL;
use crate::interface::{Harness, Traits};

/// A value of `harness` in `iron.toml`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct HarnessName(usize);

impl HarnessName {
    pub fn harness(self) -> &'static dyn Harness {
        ALL[self.0]
    }
}

fn keys() -> Vec<&'static str> {
    ALL.iter().map(|harness| harness.traits().key).collect()
}

impl<'de> Deserialize<'de> for HarnessName {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        keys().iter().position(|key| *key == name).map(Self).ok_or_else(|| {
            de::Error::custom(format!("unknown harness `{name}`; iron knows {}", keys().join(", ")))
        })
    }
}

impl JsonSchema for HarnessName {
    fn schema_name() -> Cow<'static, str> {
        "HarnessName".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": "string",
            "enum": keys(),
            "description": "A harness that iron builds, lists, sizes and times.",
        })
    }
}

/// The harnesses that the project in `root` uses. No two of the tables have the same name.
pub fn find_harnesses(root: &Path) -> Vec<Found> {
    let (mut found, mut names) = (Vec::new(), HashSet::new());
    for harness in ALL {
        let (Traits { key, title, .. }, mut benches) = (harness.traits(), harness.find(root));
        for bench in benches.iter_mut().flatten() {
            if !names.insert(bench.name.clone()) {
                rename(bench, key, &mut names);
            }
        }
        if !benches.as_ref().is_ok_and(Vec::is_empty) {
            found.push(Found { key, title, benches });
        }
    }
    found
}

/// Gives a table whose name is taken another, and keeps the target that the name stood for.
fn rename(bench: &mut FoundBench, harness: &str, names: &mut HashSet<String>) {
    let is_named_after_target = bench.name != bench.cwd;
    if is_named_after_target && bench.target.is_empty() {
        bench.target.clone_from(&bench.name);
    }
    let place = if is_named_after_target && !bench.cwd.is_empty() { &bench.cwd } else { harness };
    bench.name = format!("{place}/{}", bench.name);
    while !names.insert(bench.name.clone()) {
        bench.name.push('+');
    }
}
