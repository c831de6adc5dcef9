//! What a later reader needs to know of a measurement.

use std::collections::BTreeSet;

use iron_envelope::{Envelope, context};
use iron_host::Machine;
use jiff::{Timestamp, Unit};

use iron_config::DEFAULT_TIMEOUT;
use iron_config::file::{Cache, Fact};
use iron_host::digest::digest_of_file;
use iron_process::{Error, Untimed};

use crate::build::Build;
use crate::builder::Builder;

impl Builder<'_> {
    /// A snapshot with no results yet: the machine, the compilers and the `[context]` of one tree.
    pub fn describe(&mut self, build: &Build) -> Result<Envelope, Error> {
        let root = &build.site.root;
        let machine = Machine::probe(self.config.target(), &self.config.gpu_selections(), root)
            .map_err(|no_gpu| Error::Invalid(no_gpu.to_string()))?;
        let mut envelope = Envelope::new(Vec::new());
        (envelope.device, envelope.gpu_family) = (machine.device, machine.gpu_family);
        envelope.timestamp = Timestamp::now().round(Unit::Second).ok();
        envelope.context = machine.context;
        if self.config.is_project() {
            envelope.context.extend(iron_host::toolchain(root));
        }
        envelope.context.extend(self.cache_state().map(|state| (context::CACHE.to_owned(), state)));
        for (key, fact) in &self.config.file.context {
            let value = self.evaluate(fact, build).map_err(|error| match error {
                Error::Command { .. } => Error::Invalid(format!("{key} under [context]: {error}")),
                other => other,
            });
            match value?.trim() {
                "" => envelope.context.remove(key),
                value => envelope.context.insert(key.clone(), value.to_owned()),
            };
        }
        Ok(envelope)
    }

    fn evaluate(&mut self, fact: &Fact, build: &Build) -> Result<String, Error> {
        let site = &build.site;
        match fact {
            Fact::Text(text) => Ok(text.clone()),
            Fact::Whole(number) => Ok(number.to_string()),
            Fact::Output { command } => {
                let place = build.top();
                let words = site.words(command, &place, |_| None).map_err(Error::Invalid)?;
                let (launcher, stop) = (&mut self.launcher, self.stop);
                let mut untimed =
                    Untimed { launcher, stop, place: &place, timeout: Some(DEFAULT_TIMEOUT) };
                let outcome = untimed.require_as(command, words, true)?;
                // Some programs, java among them, print their version on stderr.
                let texts = [&outcome.stdout, &outcome.stderr]
                    .map(|s| iron_readers::plain::text(s.bytes()));
                let mut lines = texts.iter().flat_map(|text| text.lines());
                Ok(lines.find(|line| !line.trim().is_empty()).unwrap_or_default().to_owned())
            }
            Fact::Digest { sha256: name } => {
                let fail = || Error::system(format!("read {} for [context]", name.display()));
                // Weights are large, and both sides usually share them.
                let path = site.root.join(name).canonicalize().map_err(fail())?;
                if !self.digests.contains_key(&path) {
                    self.digests.insert(path.clone(), digest_of_file(&path).map_err(fail())?);
                }
                Ok(self.digests[&path].clone())
            }
        }
    }

    /// `warm` or `cold`; where the benchmarks differ, it names those that are cold.
    fn cache_state(&self) -> Option<String> {
        let benches = || self.config.workloads.iter().map(|workload| &workload.bench);
        let in_state = |state| benches().filter(move |bench| bench.cache == Some(state));
        let cold: BTreeSet<&str> = in_state(Cache::Cold).map(|bench| bench.name.as_str()).collect();
        match (cold.is_empty(), in_state(Cache::Warm).next().is_some()) {
            (true, is_warm) => is_warm.then(|| "warm".into()),
            (false, false) => Some("cold".into()),
            (false, true) => Some(format!("cold for {}", Vec::from_iter(cold).join(", "))),
        }
    }
}
