//! One run of one command, with all that comes before and after it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use iron_envelope::{Clock, Failure};

use super::destination::Destination;
use super::port::Port;
use crate::built::BuiltWorkload;
use crate::rendezvous::Rendezvous;
use crate::session::RunOrder;
use iron_build::Site;
use iron_config::Workload;
use iron_harness::{Harness, Order, Program, WINDOWS_VARIABLE};
use iron_process::Place;
use iron_process::RunFault;
use iron_process::{Launch, Launcher};
use iron_schedule::{Cluster, Plan};

/// After an interrupt, `cleanup` still runs, but for no longer than this.
const LAST_CLEANUP: Duration = Duration::from_secs(10);

/// One run of one tree. It does not know which side of a comparison that tree is.
pub(crate) struct Run<'a> {
    pub workload: &'a Workload,
    pub site: &'a Site,
    pub place: &'a Place,
    pub plan: &'a Plan,
    /// The listed cases that it covers. There are none where the benchmark runs as a whole.
    pub cases: &'a [&'a str],
    pub clock: Clock,
    pub harness: Option<HarnessRun<'a>>,
    /// Its tree is of an older commit, which need not have every row and check.
    pub is_older: bool,
    pub server_warmup: usize,
    pub is_first: bool,
    /// Present where the other side runs at the same time.
    pub rendezvous: Option<Rendezvous>,
    pub port: Port,
    /// The cluster whose worker makes it. Without one it has a process of its own.
    pub worker: Option<Cluster>,
    /// The core that both sides are kept to.
    pub core: Option<usize>,
}

pub(crate) struct HarnessRun<'a> {
    pub harness: &'static dyn Harness,
    pub program: &'a Program,
    /// The same program in another layout.
    pub file: Option<&'a Path>,
    pub order: Order<'a>,
}

impl<'a> Run<'a> {
    /// `scratch` is the folder of the tools that it will be given.
    pub(crate) fn new(
        built: &'a BuiltWorkload<'a>,
        order: RunOrder<'a>,
        scratch: &'a Path,
        plan: &'a Plan,
    ) -> Self {
        let RunOrder { cases, purpose, size, clock, seed, meeting, file, .. } = order;
        let is_worker = order.worker.is_some();
        let harness = built.workload.harness().zip(built.program).map(|(harness, program)| {
            let order = Order { cases, purpose, size, clock, scratch, seed, is_worker, meeting };
            HarnessRun { harness, program, file, order }
        });
        Self {
            workload: built.workload,
            site: &built.build.site,
            place: &built.place,
            plan,
            cases,
            clock,
            harness,
            is_older: built.is_older,
            server_warmup: order.server_warmup,
            is_first: order.earlier_runs == 0,
            rendezvous: order.rendezvous,
            port: Port::default(),
            worker: order.worker,
            core: order.core,
        }
    }

    pub(crate) fn launch(
        &self,
        template: &str,
        output: Option<&Destination>,
    ) -> Result<Launch<'_>, RunFault> {
        let value = |name: &str| match name {
            "filter" if !self.cases.is_empty() => {
                Some(iron_shell::any_of(self.cases.iter().copied()))
            }
            "case" if self.workload.runs_by_name() => self.cases.first().map(|&name| name.into()),
            "output" => output?.path().map(|path| path.to_string_lossy().into_owned()),
            "port" if self.workload.wants_port => self.port.text(),
            _ => self.workload.params.get(name).cloned(),
        };
        let words = self.site.words(template, self.place, value);
        let words = words.map_err(|cause| RunFault::new(Failure::Start, cause))?;
        let mut launch = self.place.launch(words, Some(self.workload.timeout));
        self.port.give_to_variables(&mut launch);
        launch.extra_env.extend(output.and_then(Destination::variable));
        Ok(launch)
    }

    /// What is timed, and where that puts its results.
    pub(crate) fn timed_launch(
        &self,
        command: &str,
        scratch: &Path,
    ) -> Result<(Launch<'_>, Destination), RunFault> {
        let Some(HarnessRun { harness, program, file, order }) = &self.harness else {
            let destination = Destination::new(self.workload, self.place, command, scratch);
            return Ok((self.launch(command, Some(&destination))?, destination));
        };
        let invocation = harness.invoke(program, order);
        let mut words = [&program.words[..], &invocation.args].concat();
        file.inspect(|file| words[0] = self.site.aliased(file).to_string_lossy().into_owned());
        let mut launch = self.place.launch(words, Some(self.workload.timeout));
        self.port.give_to_variables(&mut launch);
        launch.extra_env = [&program.env[..], &invocation.env].concat();
        launch.extra_env.push((WINDOWS_VARIABLE, windows_file(scratch).into()));
        _ = std::fs::remove_file(windows_file(scratch));
        Ok((launch, Destination::of_harness(invocation.output)))
    }

    /// Runs one of the benchmark's commands that is not timed.
    pub(crate) fn step(
        &self,
        key: &str,
        command: Option<&str>,
        launcher: &mut Launcher,
    ) -> Result<(), RunFault> {
        let Some(command) = command else { return Ok(()) };
        let mut launch = self.launch(command, None)?;
        let is_last = key == "cleanup" && self.plan.is_stopped();
        launch.timeout = if is_last { Some(LAST_CLEANUP) } else { launch.timeout };
        let outcome = launcher.run(&launch, &|| !is_last && self.plan.is_stopped());
        RunFault::of(&outcome, &format!("`{key}`"))
    }
}

pub(crate) fn windows_file(scratch: &Path) -> PathBuf {
    scratch.join("windows.json")
}
