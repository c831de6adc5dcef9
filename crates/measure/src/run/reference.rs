//! A reference implementation beside the benchmark: its figures, and whether the two agree.

use iron_envelope::{Benchmark, Failure, Reference, Values};
use iron_host::digest::short_digest;
use iron_matching::first_difference;
use iron_readers::plain;

use super::timed::Answer;
use crate::run::command::Run;
use crate::tools::Tools;
use iron_process::RunFault;

/// The figures that get no per cent of reference.
const RESOURCES: [&str; 5] =
    ["cpu_time", "max_rss", "server_cpu_time", "server_total_cpu_time", "server_max_rss"];

impl Run<'_> {
    /// Runs the benchmark, and its reference if it has one.
    pub(crate) fn with_reference(
        &self,
        goes_first: bool,
        tools: &mut Tools,
    ) -> Result<Answer, RunFault> {
        let command = &self.workload.command;
        let Some(other) = &self.workload.bench.reference else { return self.once(command, tools) };
        let early = goes_first.then(|| self.once(other, tools));
        let mut own = self.once(command, tools)?;
        match early.unwrap_or_else(|| self.once(other, tools)) {
            Ok(reference) => self.set_beside(&mut own, &reference),
            Err(fault) => {
                let fault =
                    RunFault { reason: format!("in the reference, {}", fault.reason), ..fault };
                own.results.iter_mut().for_each(|result| fault.mark(result));
            }
        }
        Ok(own)
    }

    fn set_beside(&self, own: &mut Answer, reference: &Answer) {
        let (workload, within) = (self.workload, self.workload.bench.agree_within.map(|it| it.0));
        for result in &mut own.results {
            let is_twin =
                |other: &&Benchmark| (&other.name, &other.params) == (&result.name, &result.params);
            let Some(twin) = reference.results.iter().find(is_twin) else { continue };
            for metric in &mut result.metrics {
                let theirs =
                    twin.metric(&metric.name).and_then(|m| m.converted_to(metric.unit.as_deref()));
                // The reference's memory says nothing of how fast the benchmark is.
                let is_wanted = !metric.info && !RESOURCES.contains(&metric.name.as_str());
                metric.reference = theirs.filter(|_| is_wanted).map(|theirs| match theirs.values {
                    Values::Runs(runs) => Reference::new(runs),
                    _ => Reference::new(vec![theirs.run_values()]),
                });
                let command = || short_digest(&workload.bench.reference);
                metric.reference.iter_mut().for_each(|own| own.workload = Some(command()));
            }
            for (name, answer) in result.checks.clone() {
                let expected = twin.checks.get(&name).map_or("nothing", String::as_str);
                let within = result.agree_within.get(&name).copied().or(within);
                let difference = first_difference(&answer, expected, within);
                result.correct = Some(difference.is_none() && result.correct != Some(false));
                if let Some([ours, theirs]) = difference {
                    let reason = format!("check {name} is {ours}, but the reference's is {theirs}");
                    result.fail(Failure::Incorrect, reason);
                }
            }
        }
        // Output that holds timings differs from run to run, and needs a check to pick the answer.
        let extractor = &workload.extractor;
        if !extractor.has_checks() && !extractor.reads_figures() && workload.reader.is_none() {
            let [ours, theirs] = [&own.outcome, &reference.outcome].map(|o| o.stdout.bytes());
            let difference = first_difference(&plain::text(ours), &plain::text(theirs), within);
            let is_correct = if within.is_some() { difference.is_none() } else { ours == theirs };
            own.results[0].correct = Some(is_correct);
            if !is_correct {
                let output = difference
                    .map(|[ours, theirs]| format!("{ours}\nbut the reference's has\n{theirs}"));
                let fault =
                    RunFault::new(Failure::Incorrect, "its output differs from the reference's");
                RunFault { output: output.unwrap_or_default(), ..fault }.mark(&mut own.results[0]);
            }
        }
    }
}
