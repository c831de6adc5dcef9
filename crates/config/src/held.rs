//! Holds a branch's `iron.toml` to the rules of its base.

use std::path::Path;
use std::{fmt, fs};

use iron_verdict::{DEFAULT_TOLERANCE, Patterns};

use crate::config::Config;
use crate::error::Error;
use crate::file::{Bench, File, MetricRule};
use crate::rule::{Quantity, RuleTable};
use crate::values::{Fraction, Several};

/// A change to `iron.toml` that could let a loss or a wrong answer pass.
#[derive(Debug, Clone)]
pub struct Loosening {
    /// Such as "raises `tolerance` of decode".
    change: String,
    /// The name by which it is accepted.
    name: String,
    /// It guards the answers, so no glob accepts it, and neither does the name of the file.
    guards_answers: bool,
}

impl Loosening {
    /// A change to a key at the top level, which `verb` describes.
    pub fn of_key(key: &str, verb: &str) -> Self {
        Self { change: format!("{verb} `{key}`"), name: key.into(), guards_answers: false }
    }

    pub fn is_accepted_by(&self, accept: &Patterns) -> bool {
        match self.guards_answers {
            true => accept.has(&self.name),
            false => accept.matches(&[&self.name, Config::FILE_NAME]),
        }
    }
}

impl fmt::Display for Loosening {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { change, name, .. } = self;
        write!(
            f,
            "this branch {change} in iron.toml, but is judged by the base's rule; if the change is \
             intended, add the trailer `Iron-Accept: {name}` to a commit"
        )
    }
}

impl Config {
    /// This file, with the rules of `base` put back wherever it loosens them and `accept` does not
    /// allow that. Each such change is added to `loosened`. `read_at_base` gives the base's files.
    pub fn held_to(
        &self,
        base: &Self,
        read_at_base: &dyn Fn(&Path) -> Option<Vec<u8>>,
        accept: &Patterns,
        loosened: &mut Vec<Loosening>,
    ) -> Result<Self, Error> {
        let (mut file, old) = (self.file.clone(), &base.file);
        let mut holder = Holder { accept, loosened, place: String::new() };
        holder.hold_top_level(&mut file, old);
        holder.hold_rules(&mut file, old);

        let read_here = |path: &Path| fs::read(self.root().join(path)).ok();
        let (new_keys, old_keys) = (keys(&file, &read_here), keys(old, read_at_base));
        let is_looser = new_keys.iter().any(|key| !old_keys.contains(key))
            || new_keys.is_empty() && !old_keys.is_empty();
        if holder.holds(is_looser, "trusted_keys", "changes") {
            file.trusted_keys = Several::List(old_keys);
        }

        let inherited = [file.tolerance, old.tolerance];
        for new in file.bench.iter_mut().map(|bench| bench.get_mut()) {
            let mut olds = old.bench.iter().map(|bench| bench.get_ref());
            let Some(old) = olds.find(|old| old.name == new.name) else { continue };
            holder.place = format!(" of {}", new.name);
            holder.hold_bench(new, old, inherited);
        }
        self.with_keys(file).map_err(|error| {
            Error::Invalid(format!(
                "the base's rules do not fit this branch's iron.toml: {error}; accept the change \
                 with the trailer `Iron-Accept: iron.toml`, and a check's with its own name"
            ))
        })
    }
}

struct Holder<'a> {
    accept: &'a Patterns,
    loosened: &'a mut Vec<Loosening>,
    /// The table that is being looked at, in words that follow a key.
    place: String,
}

impl Holder<'_> {
    fn hold_top_level(&mut self, new: &mut File, old: &File) {
        if self.holds(size(new.tolerance) > size(old.tolerance), "tolerance", "raises") {
            new.tolerance = old.tolerance;
        }
        // Too few runs leave a gate undecided, which exits 0.
        if self.holds(is_lower_limit(new.max_runs, old.max_runs), "max_runs", "lowers") {
            new.max_runs = old.max_runs;
        }
        let [new_budget, old_budget] = [&*new, old].map(|file| file.budget.map(|time| time.0));
        if self.holds(is_lower_limit(new_budget, old_budget), "budget", "lowers") {
            new.budget = old.budget;
        }
        for (key, new, old) in [
            ("higher_is_better", &mut new.higher_is_better, &old.higher_is_better),
            ("lower_is_better", &mut new.lower_is_better, &old.lower_is_better),
        ] {
            if self.holds(**new != **old, key, "changes") {
                *new = old.clone();
            }
        }
        for (name, new) in &mut new.formats {
            let Some(old) = old.formats.get(name) else { continue };
            if self.holds(differ(new, old), "formats", &format!("changes {name} under")) {
                *new = old.clone();
            }
        }
    }

    /// Where the branch's rules are looser in any way, the base's hold, with the branch's limits added.
    fn hold_rules(&mut self, new: &mut File, old: &File) {
        if self.holds(are_rules_looser(new, old), "rule", "loosens or drops a") {
            for rule in new.rule.iter_mut().map(|rule| rule.get_mut()) {
                (rule.tolerance, rule.gates) = (None, None);
            }
            new.rule.retain(|rule| rule.get_ref().check().is_ok());
            new.rule.extend(old.rule.iter().cloned());
        }
    }

    /// `inherited` has the new and the old tolerance of the top level.
    fn hold_bench(&mut self, new: &mut Bench, old: &Bench, inherited: [Option<Fraction>; 2]) {
        let old_tolerance = old.tolerance.or(inherited[1]);
        let is_raised = size(new.tolerance.or(inherited[0])) > size(old_tolerance);
        // A change to the top level has been dealt with there.
        if self.holds(is_raised && new.tolerance.or(old.tolerance).is_some(), "tolerance", "raises")
        {
            new.tolerance = Some(Fraction(size(old_tolerance)));
        }
        if self.holds(is_lower_limit(new.max_runs, old.max_runs), "max_runs", "lowers") {
            new.max_runs = old.max_runs;
        }
        let [new_budget, old_budget] = [&*new, old].map(|bench| bench.budget.map(|time| time.0));
        if self.holds(is_lower_limit(new_budget, old_budget), "budget", "lowers") {
            new.budget = old.budget;
        }
        // A benchmark that moves to a harness has other figures, and its old rules do not apply.
        if new.harness != old.harness {
            return;
        }
        if self.holds(new.timed == Some(false) && old.timed != Some(false), "timed", "turns off") {
            new.timed = old.timed;
        }
        new.valgrind |= self.holds(old.valgrind && !new.valgrind, "valgrind", "turns off");
        let dropped =
            Vec::from_iter(old.judge.iter().filter(|own| !new.judge.contains(own)).cloned());
        if self.holds(!dropped.is_empty(), "judge", "shortens") {
            new.judge = Several::List([&new.judge[..], &dropped].concat());
        }
        for (name, old) in &old.metrics {
            let inherited = [new.tolerance.or(inherited[0]), old_tolerance];
            let is_looser = new.metrics.get(name).is_none_or(|own| is_looser(own, old, inherited));
            if self.holds(is_looser, name, "loosens or drops the metric") {
                // The new command may print the figure in a new way, so only its judging is put back.
                let new = new.metrics.entry(name.clone()).or_insert_with(|| old.clone());
                let MetricRule { regex, pointer, expr, unit, .. } = std::mem::take(new);
                *new = MetricRule { regex, pointer, expr, unit, ..old.clone() };
            }
        }
        self.hold_answers(new, old);
    }

    fn hold_answers(&mut self, new: &mut Bench, old: &Bench) {
        for (name, old) in &old.checks {
            let is_changed = new.checks.get(name).is_none_or(|new| differ(new, old));
            if self.holds_as(is_changed, name, "changes or drops the check", true) {
                new.checks.insert(name.clone(), old.clone());
            }
        }
        let is_changed = old.reference.is_some() && new.reference != old.reference;
        if self.holds_as(is_changed, "reference", "changes or drops", true) {
            (new.reference, new.agree_within) = (old.reference.clone(), old.agree_within);
        }
        let [ours, theirs] =
            [&*new, old].map(|it| it.agree_within.map(|own| own.0).unwrap_or_default());
        let is_wider = ours.relative > theirs.relative || ours.absolute > theirs.absolute;
        let has_answers = old.reference.is_some() || !old.checks.is_empty();
        if self.holds_as(is_wider && has_answers, "agree_within", "widens", true) {
            new.agree_within = old.agree_within;
        }
    }

    /// Notes a rule that `is_looser`, and tells whether the base's is to be put back.
    fn holds(&mut self, is_looser: bool, name: &str, verb: &str) -> bool {
        self.holds_as(is_looser, name, verb, false)
    }

    fn holds_as(&mut self, is_looser: bool, name: &str, verb: &str, guards_answers: bool) -> bool {
        let change = format!("{verb} `{name}`{}", self.place);
        let loosening = Loosening { change, name: name.into(), guards_answers };
        let is_held = is_looser && !loosening.is_accepted_by(self.accept);
        self.loosened.extend(is_looser.then_some(loosening));
        is_held
    }
}

fn size(tolerance: Option<Fraction>) -> f64 {
    tolerance.map_or(DEFAULT_TOLERANCE, |fraction| fraction.0)
}

/// Globs cannot be compared, so a rule is set against the other file's for the very same rows, or
/// else against every tolerance that the base has.
fn are_rules_looser(new: &File, old: &File) -> bool {
    let [news, olds] =
        [new, old].map(|file| Vec::from_iter(file.rule.iter().map(|it| it.get_ref())));
    let has = |rules: &[&RuleTable], like: &RuleTable, test: &dyn Fn(&RuleTable) -> bool| {
        rules.iter().any(|own| own.has_same_rows(like) && test(own))
    };
    let benches = old.bench.iter().map(|bench| bench.get_ref());
    let of_benches =
        benches.flat_map(|own| own.metrics.values().map(|it| it.tolerance).chain([own.tolerance]));
    let stated = of_benches.chain(olds.iter().map(|rule| rule.tolerance)).flatten().map(|it| it.0);
    let (least, most) = stated
        .fold((size(old.tolerance), size(old.tolerance)), |(least, most), own| {
            (least.min(own), most.max(own))
        });
    let adds = news.iter().any(|&new| {
        let is_covered = |given: Fraction| {
            given.0 <= least
                || has(&olds, new, &|old| old.tolerance.is_some_and(|it| given.0 <= it.0))
        };
        new.gates == Some(false) && !has(&olds, new, &|old| old.gates == Some(false))
            || !new.tolerance.is_none_or(is_covered)
    });
    let is_within = |new: &Option<Quantity>, old: &Quantity, sign: f64| {
        new.as_ref()
            .and_then(|new| new.beside(old))
            .is_some_and(|[new, old]| sign * (new - old) <= 0.0)
    };
    let drops = olds.iter().any(|&old| {
        old.tolerance.is_some_and(|it| it.0 < most)
            && !has(&news, old, &|new| new.tolerance.is_some())
            || old.max.iter().any(|max| !has(&news, old, &|new| is_within(&new.max, max, 1.0)))
            || old.min.iter().any(|min| !has(&news, old, &|new| is_within(&new.min, min, -1.0)))
    });
    adds || drops
}

/// A limit that was not there before is a lower one.
fn is_lower_limit<T: PartialOrd>(new: Option<T>, old: Option<T>) -> bool {
    new.is_some_and(|new| old.is_none_or(|old| new < old))
}

/// `inherited` has the new and the old tolerance of the metric's benchmark.
fn is_looser(new: &MetricRule, old: &MetricRule, inherited: [Option<Fraction>; 2]) -> bool {
    let has_own_tolerance = new.tolerance.or(old.tolerance).is_some();
    !old.info
        && (new.info
            || has_own_tolerance
                && size(new.tolerance.or(inherited[0])) > size(old.tolerance.or(inherited[1]))
            || new.resolution > old.resolution
            || new.better != old.better
            || (new.kind, new.take) != (old.kind, old.take)
            || old.percentiles.iter().any(|own| !new.percentiles.contains(own)))
}

fn differ<T: fmt::Debug>(one: &T, other: &T) -> bool {
    format!("{one:?}") != format!("{other:?}")
}

/// The text of each trusted key. An entry that names a file stands for what `read` finds in it.
fn keys(file: &File, read: &dyn Fn(&Path) -> Option<Vec<u8>>) -> Vec<String> {
    let text = |entry: &String| match read(entry.as_ref()) {
        Some(bytes) => iron_readers::plain::text(&bytes).replace("\r\n", "\n").trim().to_owned(),
        None => entry.clone(),
    };
    file.trusted_keys.iter().map(text).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const BENCH: &str = "[[bench]]\nname = 'b'\ncommand = 'run'\n";

    /// The held file, and the names of the rules that it loosens.
    fn hold(old: &str, new: &str, accept: &[&str]) -> (Config, Vec<String>) {
        let [old, new] =
            [old, new].map(|text| Config::parse(text.as_bytes(), "p".as_ref()).unwrap());
        let mut loosened = Vec::new();
        let held = new.held_to(&old, &|_| None, &accept.iter().collect(), &mut loosened).unwrap();
        (held, loosened.into_iter().map(|own| own.name).collect())
    }

    #[test]
    fn a_tolerance_may_only_shrink_at_every_level() {
        let tolerance =
            |old: &str, new: &str, accept| hold(old, new, accept).0.workloads[0].tolerance;
        let (top, own) =
            (format!("tolerance = '90%'\n{BENCH}"), format!("{BENCH}tolerance = '90%'"));
        assert_eq!(tolerance(BENCH, &top, &[]), None);
        assert_eq!(tolerance(BENCH, &own, &[]), Some(0.02));
        assert_eq!(tolerance(&format!("{BENCH}tolerance = '1%'"), BENCH, &[]), Some(0.01));
        assert_eq!(tolerance(&top, &format!("tolerance = '5%'\n{BENCH}"), &[]), Some(0.05));
        assert_eq!(tolerance(BENCH, &top, &["iron.toml"]), Some(0.9));
        assert_eq!(tolerance(BENCH, &own, &["tolerance"]), Some(0.9));
    }

    #[test]
    fn every_way_to_stop_judging_a_figure_is_named_and_undone() {
        let metric =
            |keys| format!("{BENCH}metrics.m = {{ regex = '(x)', better = 'lower'{keys} }}");
        for (old, new, name) in [
            (metric(""), metric("") + "\ntimed = false", "timed"),
            (format!("{BENCH}judge = 'read_bytes'"), BENCH.into(), "judge"),
            (format!("{BENCH}valgrind = true"), BENCH.into(), "valgrind"),
            (metric(""), BENCH.into(), "m"),
            (metric(""), metric(", info = true"), "m"),
            (metric(""), metric(", tolerance = '50%'"), "m"),
            (metric(""), metric(", resolution = 9.0"), "m"),
            (metric(", percentiles = [99]"), metric(""), "m"),
            (metric(""), metric("").replace("lower", "higher"), "m"),
            (BENCH.into(), format!("max_runs = 1\n{BENCH}"), "max_runs"),
            (BENCH.into(), format!("higher_is_better = '*'\n{BENCH}"), "higher_is_better"),
            (
                format!("trusted_keys = 'a'\n{BENCH}"),
                format!("trusted_keys = ['a', 'b']\n{BENCH}"),
                "trusted_keys",
            ),
            (format!("trusted_keys = 'a'\n{BENCH}"), BENCH.into(), "trusted_keys"),
        ] {
            let (held, loosened) = hold(&old, &new, &[]);
            assert_eq!(loosened, [name], "{new}");
            let (base, mut left) =
                (Config::parse(old.as_bytes(), "p".as_ref()).unwrap(), Vec::new());
            held.held_to(&base, &|_| None, &Patterns::default(), &mut left).unwrap();
            assert!(left.is_empty(), "{new}: {left:?}");
        }
    }

    #[test]
    fn a_rule_may_be_tightened_but_not_loosened() {
        let rule = |keys: &str| format!("{BENCH}[[rule]]\nmatch = 'b'\n{keys}");
        for (tight, loose) in [
            (BENCH.into(), rule("gates = false")),
            (BENCH.into(), rule("tolerance = '9%'")),
            (rule("tolerance = '1%'"), BENCH.into()),
            (rule("tolerance = '5%'"), rule("tolerance = '9%'")),
            (rule("max = '900 us'"), rule("max = '1 ms'")),
            (rule("min = 5"), rule("min = 4")),
            (rule("max = 5"), BENCH.into()),
        ] {
            assert_eq!(hold(&loose, &tight, &[]).1, [""; 0], "{tight}");
            let (held, loosened) = hold(&tight, &loose, &[]);
            assert_eq!(loosened, ["rule"], "{loose}");
            assert!(!are_rules_looser(&held.file, &hold(&tight, &tight, &[]).0.file), "{loose}");
        }
    }

    #[test]
    fn only_its_own_name_lets_a_check_or_a_reference_go() {
        let old = format!("{BENCH}reference = 'ref'\nchecks.answer = {{ regex = 'is (.*)' }}");
        let rules = |accept| {
            let bench = hold(&old, BENCH, accept).0.workloads.remove(0).bench;
            (bench.checks.len(), bench.reference.is_some())
        };
        assert_eq!(rules(&["*", "iron.toml", "b", "ans*"]), (1, true));
        assert_eq!(rules(&["answer"]), (0, true));
        assert_eq!(rules(&["reference"]), (1, false));
    }
}
