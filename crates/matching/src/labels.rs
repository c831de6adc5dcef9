use iron_envelope::Benchmark;
use std::collections::{HashMap, HashSet};

use crate::params::Params;

/// Hands out labels, numbering those that repeat.
#[derive(Default)]
pub struct Labels {
    taken: HashSet<String>,
    repeats: HashMap<String, usize>,
}

impl Labels {
    pub fn unique(&mut self, label: String) -> String {
        if self.taken.insert(label.clone()) {
            return label;
        }
        let repeats = self.repeats.entry(label.clone()).or_insert(1);
        loop {
            *repeats += 1;
            let numbered = format!("{label} #{repeats}");
            if self.taken.insert(numbered.clone()) {
                return numbered;
            }
        }
    }
}

/// The label of each result without these params, so that it stays the same when they change.
/// Results that differ in nothing else keep their whole labels.
pub fn labels_apart_from(results: &[Benchmark], ignored: &[String]) -> Vec<String> {
    let is_ignored = |name: &str| ignored.iter().any(|own| own.eq_ignore_ascii_case(name));
    let short = Vec::from_iter(results.iter().map(|result| {
        let mut short = Benchmark::new(&result.name);
        short.params.extend(result.params.clone().into_iter().filter(|(key, _)| !is_ignored(key)));
        short.variant.clone_from(&result.variant);
        for (_, value) in result.notes().in_name.iter().filter(|(key, _)| is_ignored(key)) {
            short.variant.take_if(|variant| variant == value);
            short.name = short.name.replace(value, "*");
        }
        short.label()
    }));
    let mut uses = HashMap::<&str, usize>::default();
    short.iter().for_each(|label| *uses.entry(label).or_default() += 1);
    let mut labels = Labels::default();
    let chosen = |(result, short): (&Benchmark, &String)| {
        labels.unique(if uses[&**short] == 1 { short.clone() } else { result.label() })
    };
    results.iter().zip(&short).map(chosen).collect()
}
