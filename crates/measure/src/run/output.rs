//! The rows of a harness, from what it printed or from the files that it wrote in this run.

use iron_envelope::{Benchmark, Failure};
use iron_readers::{Leftovers, Reader};

use super::destination::Destination;
use crate::run::command::Run;
use iron_process::RunFault;
use iron_process::{Ending, ProcessOutcome};

impl Run<'_> {
    pub(crate) fn harness_rows(
        &self,
        reader: &Reader,
        destination: &Destination,
        outcome: &ProcessOutcome,
    ) -> Result<Vec<Benchmark>, RunFault> {
        let ended = RunFault::of(outcome, "the command");
        if !matches!(outcome.ending, Ending::Exit(_)) {
            return ended.map(|()| Vec::new());
        }
        let read = match destination {
            Destination::Stdout => reader.read_bytes(outcome.stdout.bytes(), "the output"),
            Destination::Named(path, before) => reader.read_new(path, before),
            Destination::Scratch(path) | Destination::CriterionHome(path) => {
                reader.read_new(path, &Leftovers::default())
            }
        };
        let mut envelope = match read {
            Ok(envelope) => envelope,
            Err(error) => {
                ended?;
                // The case may have skipped itself, or an older commit may have no benchmark yet.
                let may_skip = self.workload.harness().is_some_and(|h| h.traits().skips_in_silence);
                if (may_skip || self.is_older) && error.is_empty_result() {
                    return Ok(Vec::new());
                }
                // The reader's words may quote the output, which is never saved.
                let output = format!("{}\n{error}", outcome.tail()).trim_start().to_owned();
                return Err(RunFault {
                    output,
                    ..RunFault::new(Failure::NoResult, "the command gave no results")
                });
            }
        };
        let is_explained = envelope.has_failures();
        for result in &mut envelope.results {
            result.params.extend(self.workload.params.clone());
            result.workload = self.workload.hash.clone();
            result.pairing = None;
            envelope.caveats.iter().for_each(|caveat| caveat.clone().add_to(&mut result.caveats));
            match &ended {
                Err(fault) if !is_explained => fault.mark(result),
                _ if result.has_failed() => {
                    _ = result.failure_output.get_or_insert_with(|| outcome.tail())
                }
                _ => {}
            }
        }
        Ok(envelope.results)
    }
}
