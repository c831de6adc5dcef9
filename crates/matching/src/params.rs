//! What a result's params mean, and when two results are the same work at different settings.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::LazyLock;

use iron_envelope::{Benchmark, ParamNotes};

static NO_NOTES: LazyLock<ParamNotes> = LazyLock::new(ParamNotes::default);

impl Params for Benchmark {
    fn result(&self) -> &Benchmark {
        self
    }

    fn notes_mut(&mut self) -> &mut ParamNotes {
        self.param_notes.get_or_insert_default()
    }
}

/// The params of a result, with those that its key leaves out.
pub trait Params {
    fn result(&self) -> &Benchmark;

    fn notes_mut(&mut self) -> &mut ParamNotes;

    fn notes(&self) -> &ParamNotes {
        self.result().param_notes.as_deref().unwrap_or(&NO_NOTES)
    }

    /// The value of a param, also where the key leaves it out.
    fn param(&self, name: &str) -> Option<&str> {
        let ParamNotes { defaults, in_name, .. } = self.notes();
        [&self.result().params, defaults, in_name]
            .iter()
            .find_map(|map| map.get(name))
            .map(String::as_str)
    }

    /// The value of a param as a report shows it. A tool that states none ran with its default.
    fn shown_param(&self, name: &str) -> &str {
        self.param(name).unwrap_or("default")
    }

    /// The params that identify the result, in its `params` or in its name. One may come twice.
    fn identifying_params(&self) -> impl Iterator<Item = &str> {
        self.result().params.keys().chain(self.notes().in_name.keys()).map(String::as_str)
    }

    /// Every param that has a value. One may come twice.
    fn known_params(&self) -> impl Iterator<Item = &str> {
        self.identifying_params().chain(self.notes().defaults.keys().map(String::as_str))
    }

    /// The name, unless it changes with one of these params.
    fn name_apart_from(&self, ignored: &[&str]) -> Option<&str> {
        let in_name = &self.notes().in_name;
        (!ignored.iter().any(|&name| in_name.contains_key(name))).then_some(&self.result().name)
    }

    /// The variant, unless it is the value of one of these params.
    fn variant_apart_from(&self, ignored: &[&str]) -> Option<&str> {
        let mut values = ignored.iter().filter_map(|&name| self.notes().in_name.get(name));
        self.result().variant.as_deref().filter(|variant| values.all(|value| value != variant))
    }

    /// Whether the two agree in name and in every param but these. A param that one of them does
    /// not state agrees with a default.
    fn is_alike_apart_from(&self, other: &Benchmark, ignored: &[&str]) -> bool {
        let is_default = |result: &Benchmark, name| result.notes().defaults.contains_key(name);
        let agrees = |name| match (self.param(name), other.param(name)) {
            (Some(mine), Some(theirs)) => mine == theirs,
            _ => is_default(self.result(), name) || is_default(other, name),
        };
        let is_same_name = || {
            let values = |&name: &&str| {
                let [mine, theirs] =
                    [self.result(), other].map(|result| result.notes().in_name.get(name));
                Some([mine?.as_str(), theirs?.as_str()])
            };
            let swaps: Vec<[&str; 2]> = ignored.iter().filter_map(values).collect();
            self.result().name == other.name
                || is_same_but_for([&self.result().name, &other.name], &swaps)
        };
        // A value that stands only in the name is compared with the name, unless that may differ.
        let is_stated_by_both = |name: &&str| self.param(name).and(other.param(name)).is_some();
        let in_name = self.notes().in_name.keys().map(String::as_str).filter(is_stated_by_both);
        let in_keys = self.result().params.keys().chain(other.params.keys()).map(String::as_str);
        in_keys.chain(in_name).all(|name| ignored.contains(&name) || agrees(name)) && is_same_name()
    }
}

/// Puts a default into the key wherever leaving it out would give two things one key, or one
/// thing two. That happens where a tool's default has changed from one version to the next.
pub fn spell_out_clashing_defaults<'a>(results: impl IntoIterator<Item = &'a mut Benchmark>) {
    let mut by_name: HashMap<String, Vec<&mut Benchmark>> = HashMap::new();
    for result in results.into_iter().filter(|result| !result.notes().defaults.is_empty()) {
        by_name.entry(result.name.clone()).or_default().push(result);
    }
    for namesakes in by_name.values_mut().filter(|namesakes| namesakes.len() > 1) {
        let clashing = clashing_defaults(namesakes);
        for result in namesakes {
            let defaults = result.notes().defaults.iter();
            let own = defaults.filter(|(name, _)| clashing.contains(*name));
            for (name, value) in Vec::from_iter(own.map(|(n, v)| (n.clone(), v.clone()))) {
                result.params.entry(name).or_insert(value);
            }
        }
    }
}

/// The params that are left out at two values, or left out here and spelled out there.
fn clashing_defaults(results: &[&mut Benchmark]) -> HashSet<String> {
    let spelled_out: HashSet<_> = results.iter().flat_map(|result| &result.params).collect();
    let (mut first_values, mut clashing) = (HashMap::new(), HashSet::new());
    for result in results {
        let defaults = result.notes().defaults.iter();
        for (name, value) in defaults.filter(|(name, _)| !result.params.contains_key(*name)) {
            if *first_values.entry(name).or_insert(value) != value
                || spelled_out.contains(&(name, value))
            {
                clashing.insert(name.clone());
            }
        }
    }
    clashing
}

/// Whether the second text is the first with some of these values swapped for their partners.
/// A value may also stand there by chance, as the 2 does in `make -j2 2>&1`, so each place is
/// tried both ways.
fn is_same_but_for(texts: [&str; 2], swaps: &[[&str; 2]]) -> bool {
    let [one, other] = texts.map(str::as_bytes);
    let (mut open, mut seen) = (vec![(0, 0)], HashSet::new());
    while let Some((at, other_at)) = open.pop() {
        let (rest, other_rest) = (&one[at..], &other[other_at..]);
        if rest == other_rest {
            return true;
        }
        let same_byte = (rest.first() == other_rest.first()).then_some((1, 1));
        let swapped = swaps.iter().filter(|[value, partner]| {
            rest.starts_with(value.as_bytes()) && other_rest.starts_with(partner.as_bytes())
        });
        let steps = swapped.map(|[value, partner]| (value.len(), partner.len())).chain(same_byte);
        let places = steps.map(|(step, other_step)| (at + step, other_at + other_step));
        open.extend(places.filter(|&place| seen.insert(place)));
        if seen.len() > MOST_PLACES_TRIED {
            break;
        }
    }
    false
}

/// Far more than any command line needs. It bounds the time that a repetitive name can take.
const MOST_PLACES_TRIED: usize = 1 << 14;

/// The name among `known` that a user means by `typed`, whose letter case may differ.
pub fn find_param<'a>(known: &BTreeSet<&'a str>, typed: &str) -> Option<&'a str> {
    known.get(typed).or_else(|| known.iter().find(|name| name.eq_ignore_ascii_case(typed))).copied()
}

/// Says that no result has the param `typed`, and which they have.
pub fn no_such_param(known: &BTreeSet<&str>, typed: &str) -> String {
    const MOST_LISTED: usize = 40;
    let listed = Vec::from_iter(known.iter().copied().take(MOST_LISTED)).join(", ");
    match known.len() {
        0 => format!("no row has the param `{typed}`, or any other"),
        1..=MOST_LISTED => format!("no row has the param `{typed}`; the params are {listed}"),
        _ => format!("no row has the param `{typed}`; among the params are {listed}"),
    }
}
