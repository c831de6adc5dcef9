//! The session of real processes: a new one for each run, or a worker where the harness has one.

use iron_envelope::{Benchmark, Caveat, CaveatKind};
use iron_harness::{Lister, Trial, cargo};
use iron_process::activity::Window;
use iron_process::{RunFault, Untimed};
use iron_readers::Format;
use iron_schedule::Plan;

use super::command::Run;
use super::names::Names;
use super::timed::Answer;
use crate::built::BuiltWorkload;
use crate::session::{Listing, RunOrder, RunResult, Session, Sessions, window_of};
use crate::tools::Tools;

const RIVAL_SERVER: &str = "`ready` succeeded before `serve` was started, so another server may have \
                            answered; stop it, or make `ready` wait for this one";

/// Runs benchmarks as real processes.
#[derive(Debug)]
pub struct Processes;

impl Sessions for Processes {
    fn open<'a>(&self, built: BuiltWorkload<'a>, plan: &'a Plan) -> Box<dyn Session + 'a> {
        let names = Names::without(built.build.site.tops().iter().map(|top| top.as_path()));
        Box::new(ProcessSession { built, plan, names })
    }
}

struct ProcessSession<'a> {
    built: BuiltWorkload<'a>,
    plan: &'a Plan,
    names: Names,
}

impl Session for ProcessSession<'_> {
    fn list(&mut self, tools: &mut Tools) -> Result<Option<Listing>, RunFault> {
        let BuiltWorkload { workload, place, program, .. } = &self.built;
        let (launcher, scratch) = (&mut tools.launcher, tools.scratch.path());
        let mut untimed =
            Untimed { launcher, stop: &self.plan.stop, place, timeout: Some(workload.timeout) };
        if let Some(harness) = workload.harness() {
            let Some(program) = program else { return Ok(None) };
            let mut lister = Lister { program, untimed, scratch, startup: None };
            let is_named = self.plan.filter.finds(&[&workload.label, &workload.bench.name]);
            let filter = if is_named { &Default::default() } else { &self.plan.filter };
            let mut names = harness.list(&mut lister, filter)?;
            self.names.learn(&mut names);
            return Ok(Some(Listing { names, startup: lister.startup.unwrap_or_default() }));
        }
        let Ok(words) = self.built.words(workload.bench.list.as_deref().unwrap_or_default()) else {
            return Ok(None);
        };
        // Without a home criterion asks Cargo for one, which takes longer than a short run does.
        let outcome =
            untimed.run(words.iter().map(String::as_str), &[("CRITERION_HOME", scratch.into())]);
        RunFault::of(&outcome, "`list`")?;
        let format = workload.reader.as_ref().and_then(|reader| reader.format());
        Ok(Some(Listing {
            names: names(outcome.stdout.bytes(), format),
            startup: outcome.usage.wall,
        }))
    }

    fn run(&self, order: RunOrder<'_>, tools: &mut Tools) -> Result<RunResult, RunFault> {
        let (scratch, size) = (tools.scratch.path().to_owned(), order.size);
        let is_reference_first = order.earlier_runs % 2 == 1;
        let listed = order.cases;
        let cases = Vec::from_iter(listed.iter().map(|case| self.names.original(case)));
        let order = RunOrder { cases: &cases, ..order };
        let run = Run::new(&self.built, order, &scratch, self.plan);
        let answer = run.with_reference(is_reference_first, tools);
        let rival = std::mem::take(&mut tools.rival_server)
            .then(|| Caveat::new(CaveatKind::RivalProcess, RIVAL_SERVER));
        let add_rival = |results: &mut Vec<Benchmark>| {
            results.iter_mut().for_each(|result| result.caveats.extend(rival.clone()));
        };
        let Answer { mut results, outcome, span, preparing, mut windows } = match answer {
            Ok(answer) => answer,
            Err(fault) => {
                let mut results = self.built.failed(listed, &fault);
                add_rival(&mut results);
                return Ok(RunResult { results, ..RunResult::default() });
            }
        };
        add_rival(&mut results);
        if run.harness.is_some() {
            let of_windows = windows.iter_mut().filter_map(|window| window.case.as_mut());
            let of_rows = results.iter_mut().map(|result| &mut result.name);
            of_rows.chain(of_windows).for_each(|name| self.names.shorten(name));
        }
        let is_sound = results.iter().all(|result| result.failure().is_none());
        let next_size = |&case: &&str| {
            let (own, window) =
                (run.harness.as_ref().filter(|_| is_sound)?, window_of(&windows, case));
            let mut rows = &results[..];
            // Of several cases, each is known only by a window and a row of its own name.
            if listed.len() > 1 {
                window?.case.as_ref()?;
                let row = results.iter().find(|row| row.name == case);
                rows = row.map(std::slice::from_ref).or(results.is_empty().then_some(&[]))?;
            }
            Some(own.harness.size(&Trial {
                program: own.program,
                size,
                rows,
                outcome: &outcome,
                window,
            }))
        };
        let next_sizes = listed.iter().map(next_size).collect();
        let (whole, max_rss) = (Some(Window::of_run(span)), outcome.usage.max_rss);
        Ok(RunResult { results, whole, windows, max_rss, preparing, next_sizes })
    }
}

/// The names in a listing, which some harnesses mix with other lines.
fn names(listing: &[u8], format: Option<Format>) -> Vec<String> {
    let text = iron_readers::plain::text(listing);
    let name = |line: &str| match format {
        Some(Format::Criterion | Format::Libtest) => cargo::listed_benchmark(line),
        Some(Format::Go) => line.starts_with("Benchmark").then(|| line.into()),
        Some(Format::Jmh) => (!line.is_empty() && !line.contains([' ', ':'])).then(|| line.into()),
        _ => (!line.is_empty()).then(|| line.into()),
    };
    text.lines().map(str::trim).filter_map(name).collect()
}
