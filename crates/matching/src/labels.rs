use std::collections::{HashMap, HashSet};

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
