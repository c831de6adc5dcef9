//! What a reader can do about a comparison: find its cause, accept it, or measure longer.

use iron_envelope::CaveatKind;
use iron_verdict::{Basis, Comparison, Decision, Outlook, Row, Verdict};

use super::headline::{fails, is_unnamed, worst_first};
use crate::document::Block;
use crate::text::{is_unsafe, replace};
use crate::{Compared, Invocation};

/// With more rows to accept than this, the flag is shown for the worst alone.
const MOST_ACCEPTED: usize = 3;

/// A longer name is cut, and a `*` stands for the rest.
const LONGEST_PATTERN: usize = 200;

const HASH_LENGTH: usize = 9;

type Step = (String, String);

pub(super) fn next_steps(comparison: &Comparison, invocation: Option<&Invocation>) -> Block {
    let Some(invocation) = invocation else { return Block::Steps(Vec::new()) };
    let advice = Advice { comparison, invocation };
    let mut steps = Vec::new();
    match comparison.decision {
        Decision::Fail => {
            let rows = worst_first(comparison, fails);
            let regression = rows.iter().find(|row| row.verdict == Verdict::Regression);
            steps.extend(rows.first().and_then(|row| advice.reproduce(row)));
            steps.extend(regression.and_then(|row| advice.explain(row)));
            steps.extend(regression.and_then(|row| advice.bisect(row)));
            steps.extend(advice.accept(rows.iter().copied(), "If it is intended"));
            steps.extend(regression.and_then(|row| advice.confirm(row)));
        }
        Decision::Undecided => {
            let rows = worst_first(comparison, Row::leaves_gate_undecided);
            let (open, gone): (Vec<&Row>, Vec<&Row>) =
                rows.iter().partition(|row| row.is_open() && row.changed_checks.is_empty());
            steps.extend(open.first().and_then(|row| advice.measure_longer(row)));
            let probable = open.first().filter(|row| row.outlook() == Some(Outlook::ProbablyWorse));
            steps.extend(probable.and_then(|row| advice.explain(row)));
            steps.extend(match gone.is_empty() {
                true => advice.accept(probable.copied(), "If it is intended"),
                false => advice.accept(gone, "If it was removed or changed on purpose"),
            });
        }
        _ => {}
    }
    Block::Steps(steps)
}

struct Advice<'a> {
    comparison: &'a Comparison,
    invocation: &'a Invocation,
}

impl Advice<'_> {
    fn is_project(&self) -> bool {
        self.invocation.compared == Compared::Project
    }

    /// A command on the project, which iron refuses in a dirty tree unless it is told.
    fn command(&self, start: &str, flags: impl IntoIterator<Item = String>) -> String {
        let dirty = self.comparison.candidate_source.dirty.then(|| "--allow-dirty".to_owned());
        Vec::from_iter([start.to_owned()].into_iter().chain(flags).chain(dirty)).join(" ")
    }

    fn base(&self, name: &str) -> Option<String> {
        self.invocation.base.as_deref().map(|base| flag(name, base))
    }

    fn reproduce(&self, row: &Row) -> Option<Step> {
        let is_crash = row.caveats.iter().any(|caveat| caveat.kind == CaveatKind::Failure);
        (self.is_project() && row.verdict == Verdict::Failed && is_crash).then(|| {
            ("To run it alone".into(), self.command("iron bench --no-diff", [filter(row)]))
        })
    }

    fn explain(&self, row: &Row) -> Option<Step> {
        (self.is_project() && self.comparison.profiles.is_empty()).then(|| {
            let flags = [filter(row)].into_iter().chain(self.base("--against"));
            ("To find the function".into(), self.command("iron explain", flags))
        })
    }

    /// There is nothing to search where only uncommitted changes lie between the sides.
    fn bisect(&self, row: &Row) -> Option<Step> {
        let Comparison { baseline_source: old, candidate_source: new, .. } = self.comparison;
        let is_hash = |text: &&str| text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let good = old.git_sha.as_deref().filter(is_hash)?.get(..HASH_LENGTH)?;
        (self.is_project() && old.git_sha != new.git_sha)
            .then(|| ("To find the commit".into(), format!("iron bisect {good} {}", filter(row))))
    }

    fn accept<'r>(&self, rows: impl IntoIterator<Item = &'r Row>, condition: &str) -> Vec<Step> {
        let mut patterns: Vec<String> = Vec::new();
        for pattern in rows.into_iter().flat_map(|row| self.patterns(row)) {
            if !patterns.contains(&pattern) {
                patterns.push(pattern);
            }
            if patterns.len() > MOST_ACCEPTED {
                break;
            }
        }
        let is_example = patterns.len() > MOST_ACCEPTED;
        patterns.truncate(if is_example { 1 } else { MOST_ACCEPTED });
        if patterns.is_empty() {
            return Vec::new();
        }
        let how = if is_example { "accept each benchmark as in" } else { "run again with" };
        let flags = Vec::from_iter(patterns.iter().map(|pattern| flag("--accept", pattern)));
        let mut steps = vec![(format!("{condition}, {how}"), flags.join(" "))];
        if self.is_project() {
            let trailers = patterns.iter().map(|p| flag("--trailer", &format!("Iron-Accept: {p}")));
            let trailers = Vec::from_iter(trailers).join(" ");
            let commit = format!("git commit --allow-empty -m 'Accept the change' {trailers}");
            steps.push(("Or accept it in a commit".into(), commit));
        }
        steps
    }

    /// What would accept a row. A check takes its own name, and nothing accepts any other failure.
    fn patterns(&self, row: &Row) -> Vec<String> {
        let checks = row.changed_checks.iter().filter(|name| !name.contains(is_unsafe));
        let mut patterns = Vec::from_iter(checks.cloned());
        if row.verdict == Verdict::Regression
            || patterns.is_empty() && row.verdict != Verdict::Failed
        {
            // Accepting a benchmark would also let through its metrics that are still measured.
            let is_metric = is_unnamed(row) || row.verdict == Verdict::Missing && self.remains(row);
            patterns.push(pattern(if is_metric { &row.name } else { &row.benchmark }));
        }
        patterns
    }

    /// Whether the candidate still has other metrics of this row's benchmark.
    fn remains(&self, row: &Row) -> bool {
        let mut rows = self.comparison.metrics.iter();
        rows.any(|other| other.benchmark == row.benchmark && other.verdict != Verdict::Missing)
    }

    /// A stored baseline was measured on another day, so live pairs are the better evidence.
    fn confirm(&self, row: &Row) -> Option<Step> {
        let is_stored = !matches!(row.basis, Some(Basis::Paired | Basis::Count));
        (self.is_project() && is_stored).then(|| {
            let command = self.command("iron bench --strict", self.base("--baseline-ref"));
            ("To check it by measuring both commits now".into(), command)
        })
    }

    fn measure_longer(&self, row: &Row) -> Option<Step> {
        if self.invocation.compared == Compared::Files {
            let purpose = "To decide it, record more runs, or measure both programs side by side";
            return Some((purpose.into(), "iron ab OLD_COMMAND NEW_COMMAND".into()));
        }
        if let Some(step) = self.confirm(row) {
            return Some(step);
        }
        let taken = row.run_counts[1].max(1);
        let runs = row.runs_needed.filter(|&runs| runs > taken).unwrap_or(2 * taken);
        let mut flags = format!("--runs {runs}");
        if let Some(folder) = &self.invocation.saved_in {
            flags += &format!(" {}", flag("--resume", folder));
        }
        if self.invocation.max_runs.is_some_and(|most| most < runs) {
            flags += &format!(" --max-runs {runs}");
        }
        if let Some(budget) = self.invocation.budget {
            let seconds = (budget.as_secs_f64() * (runs as f64 / taken as f64).max(2.0)).ceil();
            flags += &match seconds {
                ..120.0 => format!(" --budget {seconds}s"),
                _ => format!(" --budget {}m", (seconds / 60.0).ceil()),
            };
        }
        Some(("To measure longer, run again with".into(), flags))
    }
}

/// The flag that runs only the case behind a row.
fn filter(row: &Row) -> String {
    let case = row.case.as_ref().map(|case| case.label());
    flag("-f", &pattern(case.unwrap_or(&row.benchmark)))
}

/// A glob for this name. A pattern also matches the very text that it is, so most names are their
/// own. Otherwise the characters that a glob gives a meaning are put in brackets.
fn pattern(name: &str) -> String {
    let end = name.char_indices().nth(LONGEST_PATTERN).map_or(name.len(), |(at, _)| at);
    if end == name.len() && !name.contains(|c| matches!(c, '*' | '?') || is_unsafe(c)) {
        return name.to_owned();
    }
    let is_special = |c| "*?[]{}\\".contains(c) || is_unsafe(c);
    let glob = replace(&name[..end], is_special, |out, c| match is_unsafe(c) {
        true if out.ends_with('*') => {}
        true => out.push('*'),
        false => out.extend(['[', c, ']']),
    });
    if end == name.len() || glob.ends_with('*') { glob.into_owned() } else { format!("{glob}*") }
}

/// A flag and its value, as a POSIX shell takes them.
fn flag(name: &str, value: &str) -> String {
    // After a space, a value that starts with a dash would be read as another flag.
    let joint = if value.starts_with('-') { '=' } else { ' ' };
    // `shell_words` leaves braces and `!` bare, which an interactive bash would expand.
    let is_plain = |c: char| c.is_alphanumeric() || "_-./:@%+,".contains(c);
    match !value.is_empty() && value.chars().all(is_plain) {
        true => format!("{name}{joint}{value}"),
        false => format!("{name}{joint}'{}'", value.replace('\'', r"'\''")),
    }
}
