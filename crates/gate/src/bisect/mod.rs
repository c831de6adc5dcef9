//! Which commit made a benchmark slower: the search of `iron-bisect`, on real commits.

mod journal;
mod measure;
mod readings;

use std::collections::HashMap;

use iron_baseline::Repository;
use iron_bisect::{Bisection, Graph, search};
use iron_config::Config;
use iron_schedule::Progress;

use self::journal::Journal;
use self::measure::Commits;
use crate::error::{Error, short};
use crate::project::Project;
use crate::settings::Settings;

/// Shows live that `bad` is worse than `good`, and finds the commits between them that made it so.
/// Both are any names that git knows. `config` drives every commit, and the working tree is left
/// alone.
///
/// The plan's budget is for the measuring of the whole search. A search that runs out of it, or is
/// stopped, gives what it has; the same call then goes on from there.
///
/// ```no_run
/// let config = iron_runner::Config::find(".".as_ref())?.ok_or("there is no iron.toml")?;
/// let settings = iron_gate::Settings::new("/var/cache/iron");
/// for culprit in iron_gate::bisect(&config, &settings, "v1.0", "HEAD", &mut |_| {})?.culprits {
///     println!("{} slowed {}", culprit.commit.subject, culprit.change.benchmark);
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn bisect(
    config: &Config,
    settings: &Settings,
    good: &str,
    bad: &str,
    progress: &mut Progress<'_>,
) -> Result<Bisection, Error> {
    let project = Project::open(config, settings)?;
    let repository = project.repository()?;
    let (named, bad) = (repository.resolve(good)?, repository.resolve(bad)?);
    let start = match repository.common_ancestor(&named, &bad)? {
        _ if named == bad => {
            Err("the good and the bad commit are the same; name an older good one")
        }
        Some(start) if start == bad => {
            Err("the good commit is newer than the bad one; give the older one first")
        }
        None => Err("the two commits share no history; in a shallow clone, run \
                     `git fetch --unshallow`"),
        Some(start) => Ok(start),
    };
    let start = start.map_err(Error::Request)?;
    let graph = graph(repository, &start, &bad)?;

    let journal = Journal::open(config, settings, [&start, &bad])?;
    let mut commits = Commits::new(&project, &graph, journal, progress)?;
    let found = search(&graph, &mut commits);
    let Commits { journal, error, last_failure, .. } = commits;
    error.map_or(Ok(()), Err)?;
    let mut bisection = match found {
        Ok(bisection) => bisection,
        Err(iron_bisect::Error::Stopped) => return Err(Error::Interrupted),
        Err(iron_bisect::Error::End(commit)) => {
            journal.discard();
            return Err(Error::Endpoint {
                commit: short(&graph.commit(commit).commit).to_owned(),
                cause: last_failure.unwrap_or_else(|| "no benchmark runs in both commits".into()),
            });
        }
    };
    if start != named {
        bisection.warnings.push(format!(
            "{good} is not an ancestor of the bad commit, so the search starts at their \
             merge-base, {}",
            short(&start)
        ));
    }
    bisection.warnings.extend(journal.warnings().cloned());
    if bisection.finished {
        journal.discard();
    }
    Ok(bisection)
}

fn graph(repository: &Repository, good: &str, bad: &str) -> Result<Graph, Error> {
    let mut range = repository.range(good, bad)?;
    if range.commits.len() > Graph::MOST_COMMITS {
        return Err(Error::Request(
            "there are more than 20,000 commits between the two; name a later good commit",
        ));
    }
    range.boundary.sort_by_key(|commit| commit.hash == good);
    let (mut graph, mut numbers) = (Graph::default(), HashMap::new());
    for commit in &range.boundary {
        numbers.insert(&commit.hash, graph.add_boundary(&commit.hash, &commit.subject));
    }
    for commit in &range.commits {
        let parents = commit.parents.iter().filter_map(|parent| numbers.get(parent)).copied();
        let number = graph.add(&commit.hash, &commit.subject, parents.collect());
        numbers.insert(&commit.hash, number);
    }
    Ok(graph)
}
