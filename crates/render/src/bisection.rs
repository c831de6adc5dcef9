//! The report of a bisection.

use iron_bisect::{Bisection, Change, Commit, Range, RangeKind, SkipReason};

use crate::View;
use crate::document::{self, Block, Cell, Column, Document, Table, Tone};
use crate::number::signed_percent;
use crate::text::plural;

/// A longer list of commits is cut in the middle, unless the view asks for all.
const MOST_LISTED: usize = 10;

/// Renders the commits that a search blames, and what it could not tell.
pub fn bisection(bisection: &Bisection, view: &View) -> String {
    document::render(bisection, view, || write(bisection, view.all))
}

fn write(found: &Bisection, all: bool) -> Document {
    let mut document = Document::new("iron: bisection");
    let (tone, headline) = headline(found);
    document.push(Block::Headline(tone, headline));
    let effort = format!(
        "{} in {}",
        plural(found.commits, "commit"),
        plural(found.comparisons, "comparison")
    );
    let facts = [("good", named(&found.good)), ("bad", named(&found.bad)), ("searched", effort)];
    document.push(Block::Facts(facts.map(|(name, value)| (name.to_owned(), value)).into()));

    let commit_columns = [Column::word("commit"), Column::text("subject")];
    let mut table = Table::new(commit_columns.into_iter().chain(change_columns()));
    for culprit in &found.culprits {
        let commit = [short(&culprit.commit).into(), culprit.commit.subject.as_str().into()];
        table.push(commit.into_iter().chain(change_cells(&culprit.change)));
    }
    section(&mut document, "Against the parent", table);

    for ranges in found.ranges.chunk_by(|a, b| (a.kind, &a.commits) == (b.kind, &b.commits)) {
        section(&mut document, &title(&ranges[0]), changes(ranges.iter().map(|r| &r.change)));
        document.push(Block::Notes(Tone::Plain, listed(&ranges[0].commits, all)));
    }
    section(&mut document, "From good to bad", changes(found.regressions.iter()));
    let inconclusive = "Neither shown nor ruled out, so not searched";
    section(&mut document, inconclusive, changes(found.inconclusive.iter()));

    let mut table =
        Table::new([Column::word("commit"), Column::text("subject"), Column::text("reason")]);
    for skipped in &found.skipped {
        let reason = match skipped.reason {
            SkipReason::Build => "it does not build",
            _ => "the benchmark fails or is absent",
        };
        table.push([short(&skipped.commit), &skipped.commit.subject, reason]);
    }
    section(&mut document, "Skipped", table);

    let unfinished = "the search is not finished; the same command goes on from here";
    let warnings = found.warnings.iter().map(String::as_str);
    let warnings = (!found.finished).then_some(unfinished).into_iter().chain(warnings);
    document.push(Block::Notes(Tone::Warn, warnings.map(|w| format!("warning: {w}")).collect()));
    document
}

fn headline(found: &Bisection) -> (Tone, String) {
    let mut culprits: Vec<&Commit> = found.culprits.iter().map(|one| &one.commit).collect();
    culprits.dedup();
    let rest = if found.ranges.is_empty() { "" } else { "; more of the loss has no single commit" };
    match (&culprits[..], found.ranges.first()) {
        ([], None) if found.inconclusive.is_empty() => {
            (Tone::Good, "No loss: the bad commit is no worse than the good one".into())
        }
        ([], None) => (Tone::Warn, "No loss was shown, so no commit is named".into()),
        ([], Some(range)) => (Tone::Warn, format!("No single culprit. {}", title(range))),
        ([one], _) => (Tone::Bad, format!("The culprit is {}{rest}", named(one))),
        (several, _) => (Tone::Bad, format!("There are {} culprits{rest}", several.len())),
    }
}

fn title(range: &Range) -> String {
    let commits = plural(range.commits.len(), "commit");
    match range.kind {
        RangeKind::Hidden => format!("Skipped commits hide a loss in a range of {commits}"),
        RangeKind::Spread => format!("A loss is spread over a range of {commits}"),
        _ => format!("A loss could not be traced further than a range of {commits}"),
    }
}

fn section(document: &mut Document, title: &str, table: Table) {
    if !table.rows.is_empty() {
        document.push(Block::Heading(title.into()));
        document.push(Block::Table(table));
    }
}

fn changes<'a>(changes: impl Iterator<Item = &'a Change>) -> Table {
    let mut table = Table::new(change_columns());
    changes.for_each(|change| _ = table.push(change_cells(change)));
    table
}

fn change_columns() -> [Column; 4] {
    let interval = Column::number("90% interval").detail();
    [Column::name("benchmark"), Column::name("metric"), Column::number("change"), interval]
}

fn change_cells(change: &Change) -> [Cell; 4] {
    let percent = |fraction| signed_percent(fraction, 1);
    let size = match change.delta_rel {
        Some(delta) => percent(delta),
        None if change.fails_check => "fails".into(),
        None => "from zero".into(),
    };
    let interval = change.interval.map(|[low, high]| match low == high {
        true => "exact".into(),
        false => format!("{} … {}", percent(low), percent(high)),
    });
    [change.benchmark.clone(), change.name.clone(), size, interval.unwrap_or_default()]
        .map(Cell::from)
}

fn listed(commits: &[Commit], all: bool) -> Vec<String> {
    let mut lines: Vec<String> = commits.iter().map(named).collect();
    if !all && lines.len() > MOST_LISTED + 1 {
        let cut = MOST_LISTED / 2..lines.len() - MOST_LISTED / 2;
        let note = format!("… {} more, which --all lists", cut.len());
        lines.splice(cut, [note]);
    }
    lines
}

fn named(commit: &Commit) -> String {
    format!("{} {}", short(commit), commit.subject)
}

fn short(commit: &Commit) -> &str {
    &commit.commit[..commit.commit.floor_char_boundary(9)]
}
