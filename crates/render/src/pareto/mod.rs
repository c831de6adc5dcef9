//! The report of many runs side by side.

mod entry;
pub(crate) mod ruler;
mod scatter;

use std::collections::{BTreeSet, HashMap};
use std::path::is_separator;

use iron_analysis::pareto::{Axis, Defeat, Ranking, Run};
use iron_envelope::Better;

use self::entry::{Entry, direction};
use self::scatter::Plots;
use crate::document::{self, Block, Cell, Column, Document, Page, Table, Tone};
use crate::number::{ScaledUnit, rough_percent, whole};
use crate::text::plural;
use crate::{Format, View};

const STYLE: &str = include_str!("../../templates/pareto.css");

/// How many of the runs that tie with one are named.
const RIVALS_NAMED: usize = 2;

/// Renders runs side by side with their Pareto frontier. A page also has scatter plots.
pub fn ranking(ranking: &Ranking, view: &View) -> String {
    let entries = entries(ranking);
    if view.format != Format::Html {
        return document::render(ranking, view, || document(ranking, &entries));
    }
    let ranked: Vec<_> = entries.iter().filter(|entry| entry.run.ranked).collect();
    let groups = ranked.chunk_by(|a, b| a.run.group == b.run.group).map(|group| {
        let title = group[0].run.group.clone().unwrap_or_else(|| "The frontier".into());
        (title, scatter::plots(group, &ranking.metrics))
    });
    let page = document(ranking, &entries).to_page();
    let body = format!("{}\n{}", page.body, Plots { groups: groups.collect() });
    Page { body, style: STYLE, ..page }.finish()
}

/// The runs by group, the frontier first and then by the first metric; the unranked come last.
fn entries(ranking: &Ranking) -> Vec<Entry<'_>> {
    let mut group_places = HashMap::new();
    for (at, run) in ranking.runs.iter().enumerate() {
        group_places.entry(&run.group).or_insert(at);
    }
    let cost = |run: &Run| {
        let axis = ranking.metrics.first().filter(|_| run.ranked)?;
        let value = run.metrics.get(&axis.name)?;
        Some(if axis.better == Better::Higher { -value } else { *value })
    };
    let mut runs: Vec<_> = ranking.runs.iter().enumerate().collect();
    runs.sort_by(|(_, a), (_, b)| {
        let key = |run: &Run| (!run.ranked, group_places[&run.group], !run.frontier);
        key(a).cmp(&key(b)).then(cost(a).unwrap_or(0.0).total_cmp(&cost(b).unwrap_or(0.0)))
    });

    let folder = shared_folder(&ranking.runs);
    let has_several_files = ranking.runs.windows(2).any(|pair| pair[0].path != pair[1].path);
    let mut shared_words: HashMap<_, BTreeSet<&str>> = HashMap::new();
    for run in &ranking.runs {
        let words: BTreeSet<_> = run.benchmark.split(' ').collect();
        let shared = shared_words.entry(&run.group).or_insert_with(|| words.clone());
        shared.retain(|word| words.contains(word));
    }
    let name = |run: &Run| {
        let own = run.benchmark.split(' ').filter(|word| !shared_words[&run.group].contains(word));
        let mut words: Vec<_> = own.collect();
        if has_several_files || words.is_empty() {
            words.insert(0, &run.path[folder..]);
        }
        words.join(" ")
    };
    let entry = |((at, run), number)| Entry { run, at, number, name: name(run) };
    runs.into_iter().zip(1..).map(entry).collect()
}

/// The length of the folder that all paths start with.
fn shared_folder(runs: &[Run]) -> usize {
    let Some(first) = runs.first().map(|run| run.path.trim_end_matches(is_separator)) else {
        return 0;
    };
    let ends = first.rmatch_indices(is_separator).map(|(at, _)| at + 1);
    let is_shared = |&end: &usize| {
        runs.iter().all(|run| run.path.len() > end && run.path.starts_with(&first[..end]))
    };
    ends.into_iter().find(is_shared).unwrap_or(0)
}

fn document(ranking: &Ranking, entries: &[Entry<'_>]) -> Document {
    let (ranked, apart) = entries.split_at(entries.partition_point(|entry| entry.run.ranked));
    let on_frontier = ranked.iter().filter(|entry| entry.run.frontier).count();
    let has_rivals = ranked.windows(2).any(|pair| pair[0].run.group == pair[1].run.group);
    let mut headline = if has_rivals {
        format!("{} of {} on the frontier", whole(on_frontier), plural(ranked.len(), "run"))
    } else {
        "Nothing was compared: no benchmark has two runs to rank".to_owned()
    };
    let tied = ranked.iter().filter(|entry| !entry.run.tied_with.is_empty()).count();
    if tied > 0 {
        headline += &format!("; {} cannot be told apart", whole(tied));
    }
    if !apart.is_empty() {
        headline += &format!("; {} not ranked", whole(apart.len()));
    }
    let terms = ranking.metrics.iter().map(|axis| {
        format!("{} {} (threshold {})", direction(axis), axis.name, rough_percent(axis.band))
    });

    let mut document = Document::new("iron: compare");
    document.push(Block::Headline(if has_rivals { Tone::Plain } else { Tone::Warn }, headline));
    let terms = Vec::from_iter(terms).join(", ");
    let ties = "A difference under the threshold, or within the runs' own spread, is a tie.";
    document.push(Block::Text(Tone::Dim, format!("Better is {terms}. {ties}")));
    let numbers: HashMap<_, _> = entries.iter().map(|entry| (entry.at, entry.number)).collect();
    for group in ranked.chunk_by(|a, b| a.run.group == b.run.group) {
        document.push(Block::Heading(group[0].run.group.clone().unwrap_or_default()));
        document.push(Block::Table(table(group, &ranking.metrics, &numbers)));
    }
    if !apart.is_empty() {
        document.push(Block::Heading("Not ranked".into()));
        document.push(Block::Table(table(apart, &ranking.metrics, &numbers)));
    }
    let warnings = ranking.warnings.iter().map(|warning| format!("Note: {}.", warning.message));
    document.push(Block::Notes(Tone::Warn, warnings.collect()));
    document
}

fn table(entries: &[Entry<'_>], axes: &[Axis], numbers: &HashMap<usize, usize>) -> Table {
    let keys: BTreeSet<_> = entries.iter().flat_map(|entry| entry.run.context.keys()).collect();
    let varies = |key: &&String| {
        entries
            .windows(2)
            .any(|pair| pair[0].run.context.get(*key) != pair[1].run.context.get(*key))
    };
    let keys: Vec<_> = keys.into_iter().filter(varies).collect();
    let scales: Vec<_> = (axes.iter())
        .map(|axis| {
            let values = entries.iter().filter_map(|entry| entry.run.metrics.get(&axis.name));
            ScaledUnit::fitting(axis.unit.as_deref(), values.copied())
        })
        .collect();

    let columns = [Column::number("#"), Column::name("run")].into_iter();
    let columns = columns.chain(axes.iter().map(|axis| Column::number(&axis.name)));
    let columns = columns.chain([Column::text("standing")]);
    let mut table = Table::new(columns.chain(keys.iter().map(|&key| Column::name(key).detail())));
    for Entry { run, number, name, .. } in entries {
        let values = axes
            .iter()
            .zip(&scales)
            .map(|(axis, scale)| scale.show_or_blank(run.metrics.get(&axis.name).copied()));
        let name = match &run.group {
            Some(group) if !run.ranked => format!("{name} {group}"),
            _ => name.clone(),
        };
        let context =
            keys.iter().map(|&key| run.context.get(key).map_or("—", String::as_str).into());
        let cells = [number.to_string(), name].into_iter().chain(values).map(Cell::from);
        table.push(cells.chain([standing(run, numbers)]).chain(context));
    }
    table
}

fn standing(run: &Run, numbers: &HashMap<usize, usize>) -> Cell {
    if run.frontier && run.tied_with.is_empty() {
        return Cell::toned(Tone::Good, "◆ frontier");
    } else if run.frontier {
        let rivals = some_of(&run.tied_with, numbers);
        return Cell::toned(Tone::Good, format!("◆ frontier, tied with {rivals}"));
    } else if run.failed {
        return Cell::toned(Tone::Bad, "failed");
    } else if !run.ranked {
        return Cell::toned(Tone::Warn, format!("lacks {}", run.missing.join(", ")));
    }
    let Some(Defeat { by, metrics, .. }) = &run.beaten else { return Cell::default() };
    let others = match run.dominated_by.len() - 1 {
        0 => String::new(),
        more => format!("; {} too", plural(more, "other")),
    };
    Cell::toned(Tone::Dim, format!("beaten by #{} in {}{others}", numbers[by], metrics.join(", ")))
}

/// `#1 #2 …`, for these places in the ranking's runs.
fn some_of(places: &[usize], numbers: &HashMap<usize, usize>) -> String {
    let rivals: BTreeSet<_> = places.iter().map(|at| numbers[at]).collect();
    let named: Vec<_> =
        rivals.iter().take(RIVALS_NAMED).map(|number| format!("#{number}")).collect();
    named.join(" ") + if rivals.len() > RIVALS_NAMED { " …" } else { "" }
}

#[cfg(test)]
mod tests {
    use iron_envelope::{Benchmark, Envelope, Metric};

    use super::*;

    fn report(files: &[(&str, &[f64])], format: Format) -> String {
        let file = |&(path, values): &(&str, &[f64])| {
            let mut result = Benchmark::new("chat");
            let names = ["throughput_tok_per_s", "ttft_p99_ms"].into_iter();
            result.metrics.extend(names.zip(values).map(|(name, &v)| Metric::from_value(name, v)));
            (path.to_owned(), Envelope::new(vec![result]))
        };
        let files: Vec<_> = files.iter().map(file).collect();
        let ranked = iron_analysis::pareto::rank(&files, &[], &[], &Default::default()).unwrap();
        ranking(&ranked, &View::new(format))
    }

    #[test]
    fn the_frontier_comes_first_and_the_unranked_apart() {
        let files: [(_, &[f64]); 3] =
            [("runs/slow", &[400.0, 90.0]), ("runs/half", &[999.0]), ("runs/fast", &[900.0, 80.0])];
        let report = report(&files, Format::Table);
        let words = Vec::from_iter(report.split_whitespace()).join(" ");
        assert!(words.starts_with("1 of 2 runs on the frontier; 1 not ranked"), "{report}");
        let beaten = "2 slow 400 90 beaten by #1 in throughput_tok_per_s, ttft_p99_ms Not ranked";
        assert!(words.contains(&format!("1 fast 900 80 ◆ frontier {beaten}")), "{report}");
        assert!(words.ends_with("3 half 999 — lacks ttft_p99_ms"), "{report}");
    }

    #[test]
    fn runs_on_one_spot_each_get_a_label_that_stays_text() {
        let spot: &[f64] = &[100.0, 50.0];
        let page = report(&[("<b>a", spot), ("b", spot), ("c", spot)], Format::Html);
        let labels: Vec<_> =
            page.lines().filter(|l| l.starts_with("<text") && l.contains(">#")).collect();
        let places: BTreeSet<_> = labels.iter().map(|label| label.split(" dy=").next()).collect();
        assert_eq!((labels.len(), places.len()), (3, 3));
        assert!(!page.contains("<b>") && !page.contains("NaN"));
    }
}
