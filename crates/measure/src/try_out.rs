//! Finds out whether a project's harnesses work, without measuring anything.

use iron_envelope::{Clock, Failure};

use iron_build::{Build, Form};
use iron_harness::{Purpose, Size};
use iron_process::{Error, RunFault};
use iron_schedule::Plan;

use crate::built::BuiltWorkload;
use crate::list::absence;
use crate::run::Processes;
use crate::session::{RunOrder, Sessions};
use crate::tools::Tools;

/// Lists the harnesses of a tree that is built for live pairs, and runs the first case of each. It
/// gives the count of their cases, or the reason why one does not work.
pub fn try_out(build: &Build, plan: &Plan) -> Result<usize, Error> {
    let mut tools = Tools::new(false)?;
    let all =
        build.recipe.workloads.iter().map(|w| BuiltWorkload::new(build, w, Form::Live, false));
    let counts: Result<usize, RunFault> = all.map(|built| try_one(&built, plan, &mut tools)).sum();
    counts.map_err(|RunFault { reason, output, .. }| {
        Error::Invalid(format!("{reason}\n{output}").trim_end().to_owned())
    })
}

fn try_one(built: &BuiltWorkload<'_>, plan: &Plan, tools: &mut Tools) -> Result<usize, RunFault> {
    let mut session = Processes.open(built.clone(), plan);
    let names = match session.list(tools)? {
        Some(listing) if !listing.names.is_empty() => listing.names,
        other => return Err(absence(built, other)),
    };
    // A program with a `main` of its own may ignore the flags, and print anything as its list.
    let Some((harness, program)) = built.workload.harness().zip(built.program) else {
        return Ok(names.len());
    };
    let mut run = |name: &str| {
        let order = RunOrder {
            cases: &[name],
            purpose: Purpose::Pair,
            size: harness.trial_size(program).unwrap_or(Size::PAIR),
            clock: Clock::Wall,
            file: None,
            seed: 1,
            earlier_runs: 0,
            server_warmup: 0,
            worker: None,
            core: None,
            meeting: None,
            rendezvous: None,
        };
        // An error that one benchmark reports may be its way to skip.
        for result in session.run(order, tools)?.results {
            let Some(failure) = result.failure.filter(|&it| it != Failure::Error) else { continue };
            let why = result.caveats.last().map_or("", |caveat| &caveat.message);
            let reason = format!("its benchmark {name} failed: {why}");
            let output = result.failure_output.unwrap_or_default();
            return Err(RunFault { output, ..RunFault::new(failure, reason) });
        }
        Ok(())
    };
    // One broken benchmark is the gate's to report, and says nothing against the harness.
    match (run(&names[0]), &names[1..]) {
        (Err(fault), [.., last]) => run(last).map_err(|_| fault)?,
        (first, _) => first?,
    }
    Ok(names.len())
}
