//! Times one command, and gathers all the figures that it gave.

use std::io;
use std::ops::Range;
use std::time::Duration;

use iron_envelope::{Benchmark, Caveat, CaveatKind, Failure, Metric};
use iron_host::{GpuMeter, GpuReading};
use iron_readers::Leftovers;

use super::builtin::INSTRUCTIONS;
use super::launch::Launched;
use super::{builtin, server_usage};
use crate::run::command::{HarnessRun, Run, windows_file};
use crate::tools::Tools;
use iron_config::Output;
use iron_config::Workload;
use iron_config::figures::{self, AFTER_SERVER};
use iron_config::file::Cache;
use iron_harness::{Purpose, average_samples};
use iron_process::ProcessOutcome;
use iron_process::RunFault;
use iron_process::activity;
use iron_process::activity::{TreeClock, Window};

/// What one command gave.
pub(crate) struct Answer {
    pub results: Vec<Benchmark>,
    pub outcome: ProcessOutcome,
    /// From its start to its end, by the monotonic clock.
    pub span: Range<Duration>,
    /// How long it took to start its worker.
    pub preparing: Duration,
    /// When its harness was timing, if that says.
    pub windows: Vec<Window>,
}

impl Run<'_> {
    pub(crate) fn once(&self, command: &str, tools: &mut Tools) -> Result<Answer, RunFault> {
        let instructions = self.count_instructions(command, tools)?;
        let mut answer = self.staged(tools, |tools| {
            for _ in 0..self.server_warmup {
                self.timed(command, instructions.clone(), tools)?;
            }
            self.timed(command, instructions.clone(), tools)
        })?;
        if let Some(usage) = tools.server_usage.take().filter(|_| self.reports_server()) {
            self.add_server_usage(usage, &mut answer.results);
        }
        // It was counted once, and is repeated only for what is derived from it.
        if instructions.is_some() && !self.is_first {
            answer.results.iter_mut().for_each(|r| r.metrics.retain(|m| m.name != INSTRUCTIONS));
        }
        Ok(answer)
    }

    fn timed(
        &self,
        command: &str,
        instructions: Option<Metric>,
        tools: &mut Tools,
    ) -> Result<Answer, RunFault> {
        let Workload { bench, extractor, reader, .. } = self.workload;
        let (mut launch, destination) = self.timed_launch(command, tools.scratch.path())?;
        let is_searched = !extractor.is_empty();
        let is_read = reader.is_some() && destination.path().is_none();
        launch.keeps = [is_searched || is_read || bench.reference.is_some(), is_searched];
        let scan = |name: &str| {
            let name = self.workload.fill(name);
            let path = self.place.folder.join(&name);
            (name, Leftovers::scan(&path), path)
        };
        let checked: Vec<_> = extractor.checked_files().map(scan).collect();
        self.set_cache()
            .map_err(|cause| RunFault::new(Failure::Start, format!("`cache`: {cause}")))?;

        let server_clock = tools.server_clock.filter(|_| self.reports_server());
        let server_began = server_clock.and_then(TreeClock::read);
        let mut gpus = tools.gpus.take();
        let mut meter = gpus.as_mut().and_then(|gpus| gpus.of(&launch.env));
        meter.iter_mut().for_each(|meter| meter.begin());
        let launched = self.launch_timed(launch, tools);
        let gpu = meter.map(GpuMeter::end).unwrap_or_default();
        tools.gpus = gpus;
        let Launched { outcome, span, preparing } = launched?;
        let server = server_usage::cpu_time(server_began, server_clock.and_then(TreeClock::read));

        let is_dry = self.harness.as_ref().is_some_and(|own| own.harness.is_dry(own.order.size));
        let mut results = match reader.as_ref().filter(|_| !is_dry) {
            Some(reader) => self.harness_rows(reader, &destination, &outcome)?,
            None => RunFault::of(&outcome, "the command").map(|()| Vec::new())?,
        };
        let mut windows = Vec::new();
        if let Some(HarnessRun { harness, program, order, .. }) = &self.harness {
            harness.correct(program, order, &mut results);
            if order.purpose == Purpose::Pair && program.has_cpu_clock {
                average_samples(&mut results, harness.traits().has_growing_samples);
            }
            windows = activity::read_windows(&windows_file(tools.scratch.path()));
            // One case may be several of the harness's benchmarks, or have another name there.
            if self.cases.len() < 2 {
                let whole = windows.into_iter().reduce(Window::join);
                windows = Vec::from_iter(whole);
                windows.iter_mut().for_each(|window| window.case = None);
            }
            for window in &mut windows {
                let untimed = harness.untimed_clock_reads(&results);
                window.clock_reads = window.clock_reads.saturating_sub(untimed);
            }
        }
        let file = destination.searched_file().filter(|_| is_searched).transpose()?;
        let output = Output::new(outcome.stdout.bytes(), outcome.stderr.bytes(), file.as_deref());
        let mut own = self.own_result(&outcome, &output, gpu, instructions, server);
        for (name, ..) in checked.iter().filter(|(_, before, path)| before.has(path)) {
            own.fail(Failure::Check, format!("this run did not write {name}, which a check reads"));
        }
        if own.has_failed() {
            own.failure_output = Some(outcome.tail());
        }
        if !own.metrics.is_empty() || !own.checks.is_empty() || own.has_failed() {
            results.push(own);
        }
        if outcome.usage.left_descendants {
            let message = "the command ended before processes that it started, so they were ended and \
                           not timed in full; have it wait for them";
            results
                .iter_mut()
                .for_each(|r| r.caveats.push(Caveat::new(CaveatKind::Incomplete, message)));
        }
        Ok(Answer { results, outcome, span, preparing, windows })
    }

    /// The figures of the process itself. A harness has those only that are asked for.
    fn own_result(
        &self,
        outcome: &ProcessOutcome,
        output: &Output<'_>,
        gpu: GpuReading,
        instructions: Option<Metric>,
        server: Option<Metric>,
    ) -> Benchmark {
        let Workload { bench, extractor, reader, .. } = self.workload;
        let mut result = self.workload.result();
        if let Some(&case) = self.cases.first().filter(|_| self.workload.runs_by_name()) {
            result.name = case.into();
        }
        result.metrics = builtin::metrics(&outcome.usage, self.clock).chain(gpu.metrics).collect();
        result.caveats = gpu.caveats;
        let is_gpu = |name: &str| figures::OF_GPU.contains(&name);
        for metric in &mut result.metrics {
            metric.info |= reader.is_some() || bench.timed == Some(false) || is_gpu(&metric.name);
            metric.info &= !bench.judge.contains(&metric.name);
        }
        if let Some(counted) = instructions {
            result.metrics.retain(|metric| metric.name != INSTRUCTIONS);
            result.metrics.push(counted);
        }
        result.metrics.extend(server.map(|metric| self.recorded_if_untimed(metric)));
        for name in bench.judge.iter().filter(|name| !AFTER_SERVER.contains(&name.as_str())) {
            if result.metric(name).is_none() {
                let remedy = if name == INSTRUCTIONS { "set valgrind = true, or " } else { "" };
                let message =
                    format!("{name} cannot be measured here; {remedy}take it out of `judge`");
                result.caveats.push(Caveat::new(CaveatKind::Unavailable, message));
                result.metrics.push(Metric::from_runs(name, vec![Vec::new()]));
            }
        }
        extractor.add_metrics(output, &mut result);
        extractor.add_checks(output, &self.place.folder, self.is_older, &mut result);
        if reader.is_some() {
            let is_kept = |name: &str| is_gpu(name) || name == figures::SERVER_CPU_TIME;
            result
                .metrics
                .retain(|m| !m.info || is_kept(&m.name) || bench.metrics.contains_key(&m.name));
        }
        result
    }

    fn set_cache(&self) -> io::Result<()> {
        let bench = &self.workload.bench;
        let set =
            if bench.cache == Some(Cache::Cold) { iron_host::evict } else { iron_host::preload };
        bench.cache_files.iter().try_for_each(|name| {
            // The reason is saved, so it must not hold the user's home.
            let own = format!("{}/", self.place.folder.display());
            let path = self.place.folder.join(self.workload.fill(name));
            set(&path).map_err(|cause| io::Error::other(cause.to_string().replace(&own, "")))
        })
    }
}
