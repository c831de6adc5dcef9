//! What surrounds a run: `prepare`, `cleanup`, and a server that is up meanwhile.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use iron_envelope::Failure;

use crate::run::command::Run;
use crate::tools::Tools;
use iron_process::RunFault;
use iron_process::activity::TreeClock;
use iron_process::{Ending, Launcher};

const READY_INTERVAL: Duration = Duration::from_millis(50);

const TIME_TO_BIND: Duration = Duration::from_secs(3);

impl Run<'_> {
    /// Does `work` between `prepare` and `cleanup`, with the server up.
    pub(crate) fn staged<T>(
        &self,
        tools: &mut Tools,
        work: impl FnOnce(&mut Tools) -> Result<T, RunFault>,
    ) -> Result<T, RunFault> {
        let bench = &self.workload.bench;
        if self.workload.wants_port {
            self.port.choose()?;
        }
        let prepared = self.step("prepare", bench.prepare.as_deref(), &mut tools.launcher);
        let done = prepared.and_then(|()| self.with_server(tools, work));
        let cleaned = self.step("cleanup", bench.cleanup.as_deref(), &mut tools.launcher);
        done.and_then(|done| cleaned.map(|()| done))
    }

    /// Each run has a server of its own: the two sides want the same port and the same GPU, and
    /// runs against one process would not be independent.
    fn with_server<T>(
        &self,
        tools: &mut Tools,
        work: impl FnOnce(&mut Tools) -> Result<T, RunFault>,
    ) -> Result<T, RunFault> {
        let Some(serve) = &self.workload.bench.serve else { return work(tools) };
        let mut launch = self.launch(serve, None)?;
        launch.timeout = None;
        let mut launcher = (tools.server_launcher.take().map_or_else(Launcher::start, Ok))
            .map_err(|cause| {
                RunFault::new(Failure::Start, format!("`serve` could not be started: {cause}"))
            })?;
        let ready = self.workload.bench.ready.as_deref();
        let has_rival = self.is_first && self.step("ready", ready, &mut tools.launcher).is_ok();
        tools.rival_server |= has_rival;
        tools.server_clock = Some(TreeClock::of(&launcher));
        let is_done = AtomicBool::new(false);
        let (done, server) = thread::scope(|scope| {
            let server = scope.spawn(|| launcher.run(&launch, &|| is_done.load(Ordering::Relaxed)));
            // If the port is taken, this side's server will say so, once it gets that far.
            let began = Instant::now();
            while has_rival
                && !server.is_finished()
                && began.elapsed() < TIME_TO_BIND
                && !self.plan.is_stopped()
            {
                thread::sleep(READY_INTERVAL);
            }
            let done = self
                .wait_until_ready(&mut tools.launcher, || server.is_finished())
                .and_then(|()| work(tools));
            is_done.store(true, Ordering::Relaxed);
            (done, server.join().expect("running a program does not panic"))
        });
        tools.server_launcher = Some(launcher);
        (tools.server_clock, tools.server_usage) = (None, Some(server.usage));
        match server.ending {
            Ending::Stopped => done.map_err(|fault| match fault.failure {
                Failure::Timeout if fault.output.is_empty() => {
                    RunFault { output: server.tail(), ..fault }
                }
                _ => fault,
            }),
            // Whatever answered the client then was not this side's server.
            _ => RunFault::of(&server, "`serve`").and(Err(RunFault {
                output: server.tail(),
                ..RunFault::new(
                    Failure::Exit,
                    "`serve` ended before its client; keep it in the foreground",
                )
            })),
        }
    }

    fn wait_until_ready(
        &self,
        launcher: &mut Launcher,
        has_ended: impl Fn() -> bool,
    ) -> Result<(), RunFault> {
        let (began, limit) = (Instant::now(), self.workload.timeout);
        loop {
            thread::sleep(READY_INTERVAL);
            match self.step("ready", self.workload.bench.ready.as_deref(), launcher) {
                Err(fault)
                    if fault.failure == Failure::Start || has_ended() || self.plan.is_stopped() =>
                {
                    return Err(fault);
                }
                Err(_) if began.elapsed() > limit => {
                    let reason = format!(
                        "`ready` did not succeed within {limit:?}; raise `timeout` if the server needs longer"
                    );
                    return Err(RunFault::new(Failure::Timeout, reason));
                }
                Err(_) => {}
                Ok(()) => return Ok(()),
            }
        }
    }
}
