//! Turns workloads into jobs: lists each harness, then applies the filter, the shard and the focus.

use std::collections::HashSet;
use std::time::Duration;

use iron_envelope::Failure;
use iron_ingest::{Format, Reader};

use super::{Focus, Runner};
use crate::execute::{Fault, Setup};
use crate::schedule::{Job, Part};
use crate::site::Place;
use crate::workload::Workload;
use crate::{Error, Event, Progress, Side};

/// One process for each benchmark keeps the two runs of a pair close in time. A harness that is
/// slow to start runs one more benchmark a process for each such span that its listing took.
const STARTUP_PER_PART: Duration = Duration::from_millis(40);

/// Keeps `{filter}` within the limit on a command's length.
const LARGEST_BATCH: usize = 50;

impl Runner<'_> {
    pub(super) fn select(
        &mut self,
        sides: &[Side],
        focus: &Focus,
        progress: &mut Progress<'_>,
    ) -> Result<(Vec<Job>, Vec<Setup>), Error> {
        let (config, is_live) = (self.config, sides.len() > 1);
        let harnesses = config.workloads.iter().filter(|workload| workload.reader.is_some());
        let has_several = harnesses.map(|w| &w.bench.name).collect::<HashSet<_>>().len() > 1;
        let (mut jobs, mut setups) = (Vec::new(), Vec::new());
        for (at, workload) in config.workloads.iter().enumerate() {
            let mut job = self.plan.job(&workload.bench, &config.file, is_live);
            (job.workload, job.label) = (at, workload.label.clone());
            let mut places = self.sites.each_ref().map(|site| site.place_of(workload));
            Place::even_out(places.each_mut());
            let has_server = workload.bench.serve.is_some();
            let mut setup = Setup {
                places,
                is_new: self.new_benchmarks.contains(&workload.bench.name.as_str()),
                is_filtered: false,
                faults: [None, None],
                variant: has_several.then(|| workload.bench.name.clone()),
                server_warmup: if has_server { std::mem::take(&mut job.warmup) } else { 0 },
                runs: [0, 0],
            };
            if let Some(list) = &workload.bench.list {
                progress(Event::Preparing(&format!(
                    "listing the benchmarks of {}",
                    workload.label
                )));
                self.list(list, workload, sides, &mut job, &mut setup);
            }
            jobs.push(job);
            setups.push(setup);
        }
        if self.plan.is_stopped() {
            return Err(Error::Interrupted);
        }
        self.filter(&mut jobs, &mut setups);
        self.shard(&mut jobs)?;
        self.focus(&mut jobs, focus);
        jobs.retain(|job| !job.parts.is_empty());
        Ok((jobs, setups))
    }

    /// Makes each of the harness's benchmarks a part of the job, the candidate's first.
    fn list(
        &mut self,
        list: &str,
        workload: &Workload,
        sides: &[Side],
        job: &mut Job,
        setup: &mut Setup,
    ) {
        let mut parts: Vec<Part> = Vec::new();
        for &side in sides.iter().rev() {
            let (at, is_base) = (side as usize, side == Side::Baseline);
            let place = &setup.places[at];
            let listed = match self.sites[at]
                .words(list, place, |name| workload.params.get(name).cloned())
            {
                // The base has no such harness yet.
                Err(_) if is_base => continue,
                Err(cause) => Err(Fault::new(Failure::Start, cause)),
                Ok(words) => {
                    let mut launch = place.launch(words, Some(workload.timeout));
                    launch.keeps[0] = true;
                    // Without it criterion asks Cargo, which takes longer than a short run does.
                    launch.extra_env.push(("CRITERION_HOME", std::env::temp_dir().into()));
                    let outcome = self.launcher.run(&launch, &|| self.plan.is_stopped());
                    if !is_base {
                        let startups = outcome.usage.wall.div_duration_f64(STARTUP_PER_PART);
                        job.batch = (startups as usize).clamp(1, LARGEST_BATCH);
                    }
                    Fault::of(&outcome, "`list`").map(|()| names(outcome.stdout.bytes(), workload))
                }
            };
            match listed {
                Ok(names) if names.is_empty() && !is_base => {
                    setup.faults[at] =
                        Some(Fault::new(Failure::NoResult, "`list` printed no benchmark"));
                }
                Ok(names) => add_parts(&mut parts, names, at),
                Err(_) if is_base && setup.is_new => {}
                Err(fault) => setup.faults[at] = Some(fault),
            }
        }
        if setup.faults.iter().any(Option::is_some) {
            job.parts[0].sides = setup.faults.each_ref().map(Option::is_some);
        } else {
            job.parts = parts;
        }
    }

    /// A harness that cannot list its rows runs only if the filter names it, or names nothing else.
    fn filter(&self, jobs: &mut [Job], setups: &mut [Setup]) {
        let (filter, workloads) = (&self.plan.filter, &self.config.workloads);
        let is_named = |job: &Job| {
            filter.is_empty() || filter.finds(&[&job.label, &workloads[job.workload].bench.name])
        };
        let is_wanted = |part: &Part| part.name.as_ref().is_some_and(|name| filter.finds(&[name]));
        let names_any = jobs.iter().any(|job| is_named(job) || job.parts.iter().any(is_wanted));
        for (job, setup) in jobs.iter_mut().zip(setups).filter(|(job, _)| !is_named(job)) {
            setup.is_filtered = !names_any && workloads[job.workload].reader.is_some();
            job.parts.retain(|part| setup.is_filtered || is_wanted(part));
        }
    }

    /// Deals the parts out in turn. Those of the base alone come last, so that a capture and a
    /// live comparison deal alike.
    fn shard(&self, jobs: &mut [Job]) -> Result<(), Error> {
        let Some(shard) = self.plan.shard else { return Ok(()) };
        let mut dealt = 0;
        for in_candidate in [true, false] {
            for job in jobs.iter_mut() {
                job.parts.retain(|part| {
                    dealt += u32::from(part.sides[1] == in_candidate);
                    part.sides[1] != in_candidate
                        || dealt % shard.count == shard.index % shard.count
                });
            }
        }
        if (1..shard.index).contains(&dealt) {
            return Err(Error::Invalid(format!(
                "shard {shard} has nothing to run; use at most {dealt} shards"
            )));
        }
        Ok(())
    }

    fn focus(&self, jobs: &mut [Job], focus: &Focus) {
        let origins = focus.suspects.iter().filter_map(|&at| self.captured.get(at));
        let suspects: HashSet<_> = origins.map(|origin| (origin.workload, &origin.part)).collect();
        for job in jobs {
            job.parts.retain_mut(|part| {
                part.is_suspect = suspects.contains(&(job.workload, &part.name));
                part.is_suspect || !focus.only_suspects
            });
        }
    }
}

fn add_parts(parts: &mut Vec<Part>, names: Vec<String>, side: usize) {
    let mut known: std::collections::HashMap<_, _> =
        parts.iter().enumerate().map(|(at, part)| (part.name.clone(), at)).collect();
    for name in names.into_iter().map(Some) {
        let at = *known.entry(name.clone()).or_insert(parts.len());
        if at == parts.len() {
            parts.push(Part { name, sides: [false; 2], is_suspect: false });
        }
        parts[at].sides[side] = true;
    }
}

/// The names in a listing, which some harnesses mix with other lines.
fn names(listing: &[u8], workload: &Workload) -> Vec<String> {
    let text = iron_ingest::plain::text(listing);
    let name = |line: &str| match workload.reader.as_ref().and_then(Reader::format) {
        Some(Format::Criterion | Format::Libtest) => {
            line.strip_suffix(": benchmark").or(line.strip_suffix(": bench")).map(String::from)
        }
        Some(Format::Go) => line.starts_with("Benchmark").then(|| line.into()),
        _ => (!line.is_empty()).then(|| line.into()),
    };
    text.lines().map(str::trim).filter_map(name).collect()
}
