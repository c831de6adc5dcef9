//! The timed part of a run: in a process of its own or in a worker, and whole or in slices.

use std::ops::Range;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use iron_envelope::Failure;
use iron_process::{Launch, ProcessOutcome, RunFault, STOPPED_VARIABLE, activity};

use super::command::Run;
use crate::rendezvous::Rendezvous;
use crate::tools::Tools;

/// How the timed part of a run went.
pub(crate) struct Launched {
    pub outcome: ProcessOutcome,
    /// From its start to its end, by the monotonic clock.
    pub span: Range<Duration>,
    /// How long it took to start its worker.
    pub preparing: Duration,
}

impl Run<'_> {
    pub(super) fn launch_timed(
        &self,
        mut launch: Launch<'_>,
        tools: &mut Tools,
    ) -> Result<Launched, RunFault> {
        let (stop, asked) = (&|| self.plan.is_stopped(), Instant::now());
        let hire = |cluster| tools.workers.hire(&launch, (&self.workload.label, cluster), stop);
        let mut hired = self.worker.map(hire).transpose().map_err(|ended| {
            let fault = RunFault::of(&ended, "the command").err();
            fault.unwrap_or_else(|| RunFault::new(Failure::Start, "it ended before it was ready"))
        })?;
        let preparing = asked.elapsed();
        let launcher = hired.as_ref().map_or(tools.launcher.pid(), |own| own.worker.launcher());
        tools.sampled.store(launcher, Ordering::Relaxed);

        self.rendezvous.iter().for_each(Rendezvous::meet);
        let seat = self.rendezvous.as_ref().and_then(|own| own.seat.as_ref());
        if let Some(seat) = seat {
            let stopped = tools.scratch.path().join("stopped");
            seat.enter(&stopped)
                .map_err(|cause| RunFault::new(Failure::Start, cause.to_string()))?;
            launch
                .extra_env
                .extend(self.harness.as_ref().map(|_| (STOPPED_VARIABLE, stopped.into())));
        }
        let began = activity::now();
        let mut outcome = match &mut hired {
            None => tools.launcher.run(&launch, stop),
            Some(hired) => hired.worker.run(&launch, self.core, stop),
        };
        outcome.usage.wall = seat.map_or(outcome.usage.wall, |seat| seat.leave());
        let span = began..activity::now();
        tools.sampled.store(tools.launcher.pid(), Ordering::Relaxed);
        self.rendezvous.iter().for_each(Rendezvous::meet);

        if let Some(hired) = hired.filter(|_| outcome.failure().is_none()) {
            outcome.usage.max_rss = Some(tools.workers.keep(hired));
        }
        Ok(Launched { outcome, span, preparing })
    }
}
