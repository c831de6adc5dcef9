//! The report on several commands that were measured against each other.

use iron_analysis::Race;
use iron_verdict::{Direction, Ranking, Standing};

use crate::comparison::range;
use crate::document::{self, Block, Cell, Column, Document, Table, Tone};
use crate::number::{BLANK, ScaledUnit, signed_percent};
use crate::text::clip_middle;
use crate::{View, source};

/// A headline has no more than this of a command.
const LONGEST_COMMAND: usize = 200;

/// With more rankings than this, each names its best above its own table.
const MOST_HEADLINES: usize = 4;

const LEGEND: &str = "Each change is against the first command, and is measured within rounds. A command \
                      is beaten only if another is shown to be better by more than the tolerance.";

/// Renders how the commands stand in each row.
pub fn race(race: &Race, view: &View) -> String {
    document::render(race, view, || write(race))
}

fn write(race: &Race) -> Document {
    let mut document = Document::new("iron: ranking");
    let deciding = Vec::from_iter(Race::deciding(&race.rankings));
    let has_headlines = deciding.len() <= MOST_HEADLINES;
    document.blocks.extend(deciding.iter().filter(|_| has_headlines).map(|own| conclusion(own)));
    if deciding.is_empty() {
        document.push(Block::Headline(
            Tone::Warn,
            "Nothing ranked: too few commands gave a result.".into(),
        ));
    }
    let commands = race.commands.iter().enumerate().map(|(at, own)| (number(at), own.clone()));
    let machine = source::machine(&race.source).map(|name| ("machine".to_owned(), name));
    document.push(Block::Facts(commands.chain(machine).collect()));
    for ranking in &race.rankings {
        document.push(if has_headlines {
            Block::Heading(title(ranking))
        } else {
            conclusion(ranking)
        });
        document.push(Block::Table(table(ranking)));
    }
    document.push(Block::Text(Tone::Dim, LEGEND.into()));
    let warnings = race.warnings.iter().map(|warning| format!("warning: {}", warning.message));
    document.push(Block::Notes(Tone::Warn, warnings.collect()));
    document
}

fn number(at: usize) -> String {
    format!("#{}", at + 1)
}

fn numbers(places: impl IntoIterator<Item = usize>) -> String {
    Vec::from_iter(places.into_iter().map(number)).join(", ")
}

fn title(ranking: &Ranking) -> String {
    format!("{} of {}", ranking.name, ranking.benchmark)
}

/// It names a winner only where every other command is shown to be beaten.
fn conclusion(ranking: &Ranking) -> Block {
    let (title, all) = (title(ranking), &ranking.commands);
    let best = Vec::from_iter((0..all.len()).filter(|&at| all[at].best));
    let is_open = best.iter().any(|&at| all[at].open_against.iter().any(|other| all[*other].best));
    let (tone, text) = match best[..] {
        _ if ranking.direction == Direction::Unknown => {
            (Tone::Warn, format!("No winner in {title}: it is not known which way is better."))
        }
        [] => (Tone::Warn, format!("No winner in {title}.")),
        [at] => {
            let command = clip_middle(&all[at].command, LONGEST_COMMAND);
            (Tone::Good, format!("Best in {title}: {}, {command}", number(at)))
        }
        _ if is_open => (
            Tone::Warn,
            format!("No winner in {title}: the runs cannot tell {} apart.", numbers(best)),
        ),
        _ => {
            (Tone::Plain, format!("A tie in {title}: {} are within the tolerance.", numbers(best)))
        }
    };
    Block::Headline(tone, text)
}

fn table(ranking: &Ranking) -> Table {
    let values = ranking.commands.iter().filter_map(|own| own.value);
    let scale = ScaledUnit::fitting(ranking.unit.as_deref(), values);
    let mut table = Table::new([
        Column::word("command"),
        Column::number("value"),
        Column::number("Δ rel"),
        Column::word("standing"),
        Column::number("90% interval").detail(),
        Column::number("runs").detail(),
    ]);
    let is_alone = ranking.commands.iter().filter(|own| own.best).count() == 1;
    for (at, own) in ranking.commands.iter().enumerate() {
        let notes = table.push([
            number(at).into(),
            scale.show_or_blank(own.value).into(),
            own.delta_rel.map_or(BLANK.into(), |change| signed_percent(change, 2)).into(),
            standing(own, is_alone),
            own.interval.map(range).unwrap_or_default().into(),
            Cell::from(own.runs.to_string()),
        ]);
        notes.extend(own.failure.clone());
    }
    table
}

fn standing(own: &Standing, is_alone: bool) -> Cell {
    match own {
        Standing { failure: Some(_), .. } => Cell::toned(Tone::Bad, "✗ failed"),
        Standing { value: None, .. } => Cell::toned(Tone::Warn, "missing"),
        Standing { best: true, .. } if is_alone => Cell::toned(Tone::Good, "best"),
        Standing { best: true, .. } => "not beaten".into(),
        _ => format!("beaten by {}", numbers(own.beaten_by.iter().copied())).into(),
    }
}
