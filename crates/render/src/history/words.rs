//! How revisions and changes are put in words.

use std::collections::HashSet;

use iron_history::{Change, ChangeKind, ContextChange, History, Revision, Series};
use iron_verdict::Verdict;

use crate::number::{difference, signed_percent};
use crate::text::{clip, presentable};

const HASH_LENGTH: usize = 9;
const LONGEST_SUBJECT: usize = 50;
const LONGEST_FACT: usize = 60;

/// The commit as people quote it, or else the file.
pub(super) fn name(revision: &Revision) -> String {
    match hash(revision) {
        Some(hash) => hash[..hash.len().min(HASH_LENGTH)].to_owned(),
        None => {
            let name = revision.file.as_ref().or(revision.commit.as_ref());
            presentable(name.map_or("an unnamed point", String::as_str)).into_owned()
        }
    }
}

/// The name, with the commit's subject or its file.
pub(super) fn revision(revision: &Revision) -> String {
    let file = revision.file.as_ref().filter(|_| hash(revision).is_some());
    match revision.subject.as_ref().or(file).filter(|about| !about.is_empty()) {
        Some(about) => {
            format!("{} ({})", name(revision), presentable(&clip(about, LONGEST_SUBJECT)))
        }
        None => name(revision),
    }
}

/// A file may hold any text where a commit belongs. Only a hash may go into a command.
fn hash(revision: &Revision) -> Option<&str> {
    let is_hash = |text: &&str| text.len() >= 4 && text.bytes().all(|b| b.is_ascii_hexdigit());
    revision.commit.as_deref().filter(is_hash)
}

/// The change in per cent, or in the series' unit where it starts from zero.
pub(super) fn amount(series: &Series, change: &Change) -> String {
    match change.delta_rel {
        Some(delta) => signed_percent(delta, 1),
        None => difference(change.after - change.before, series.unit.as_deref()),
    }
}

/// The day in UTC, where it is known.
pub(super) fn day(revision: &Revision) -> Option<String> {
    revision.date.map(|date| date.strftime("%F").to_string())
}

/// The name, the subject and the day.
pub(super) fn dated(own: &Revision) -> String {
    revision(own) + &day(own).map(|day| format!(" on {day}")).unwrap_or_default()
}

/// Whether commits that were not measured are known to lie before this point.
fn follows_gap(series: &Series, change: &Change) -> bool {
    let [since, at] = [change.since, change.at].map(|at| &*series.points[at].revision);
    at.parent.is_some() && at.parent != since.commit
}

/// The amount, the verdict and the place: `+12.0% regression at 4f2a9c1d0`. Where a step could lie
/// in any of several commits, the place is their range.
pub(super) fn sentence(series: &Series, change: &Change) -> String {
    let of = |at: usize| &*series.points[at].revision;
    let ([since, at], [good, bad]) = ([change.since, change.at].map(of), change.bracket.map(of));
    let place = match change.kind {
        ChangeKind::Drift => format!("in a drift from {} to {}", name(since), dated(at)),
        _ if change.bracket != [change.since, change.at] => format!(
            "in one of the {} points after {}, up to {}; the likeliest is {}",
            change.bracket[1] - change.bracket[0],
            name(good),
            name(bad),
            dated(at),
        ),
        _ if follows_gap(series, change) => format!("after {}, up to {}", name(since), dated(at)),
        _ => format!("at {}", dated(at)),
    };
    match change.verdict {
        Verdict::Unknown => format!("{} change {place}", amount(series, change)),
        verdict => format!("{} {verdict} {place}", amount(series, change)),
    }
}

/// The command that would confirm a loss, quoted for a POSIX shell. A change that is no loss, or
/// that does not lie between two known commits, has none.
pub(super) fn bisect_command(series: &Series, change: &Change) -> Option<String> {
    let [good, bad] = change.bracket.map(|at| hash(&series.points[at].revision));
    let (good, bad) = (good?, bad?);
    if change.verdict != Verdict::Regression || good == bad {
        return None;
    }
    let shared = good.bytes().zip(bad.bytes()).take_while(|(a, b)| a == b).count();
    let short = |hash: &str| {
        let length = if shared < HASH_LENGTH { HASH_LENGTH } else { hash.len() };
        hash[..hash.len().min(length)].to_owned()
    };
    // A control character cannot be shown, so a wildcard takes its place.
    let glob = crate::text::replace(
        &series.filter,
        |c| presentable(c.encode_utf8(&mut [0; 4])).len() != c.len_utf8(),
        |out, _| out.push('*'),
    );
    let flag = if glob.starts_with('-') { "--filter=" } else { "-f " };
    let mut command = format!("iron bisect {} {} {flag}{}", short(good), short(bad), quote(&glob));
    for name in &series.ignored_params {
        command += &format!(" --ignore-param={}", quote(&presentable(name)));
    }
    Some(command)
}

/// The crate leaves braces and `!` bare, which an interactive shell would expand.
fn quote(word: &str) -> String {
    match shell_words::quote(word) {
        bare if bare == word && word.contains(['{', '}', '!', '^', '~']) => format!("'{word}'"),
        quoted => quoted.into_owned(),
    }
}

pub(super) fn context_change(series: &Series, change: &ContextChange) -> String {
    let facts = change.differences.iter().map(|fact| {
        let [before, after] = [&fact.before, &fact.after].map(|text| clip(text, LONGEST_FACT));
        format!("{} {before} → {after}", fact.key)
    });
    let facts = Vec::from_iter(facts).join(", ");
    format!("at {}: {}", name(&series.points[change.at].revision), presentable(&facts))
}

/// Each change of context once, however many series it runs through.
pub(super) fn context_changes(history: &History) -> Vec<String> {
    let mut seen = HashSet::new();
    let all = history.series.iter().flat_map(|series| {
        series.context_changes.iter().map(move |change| context_change(series, change))
    });
    all.filter(|text| seen.insert(text.clone())).collect()
}
