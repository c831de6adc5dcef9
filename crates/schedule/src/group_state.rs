//! How far one group has got, and which layout and workers its next job gets.

use std::ops::Range;
use std::time::Duration;

use iron_envelope::Mode;

use crate::case::Group;
use crate::case_state::CaseState;
use crate::job::{Cluster, Job, JobResult, Task};

/// Each of a case's first pairs gets a cluster of its own, whatever that costs. The cluster is the
/// unit of the statistics, and fewer could not show a small change.
pub(crate) const FEWEST_CLUSTERS: usize = 8;

/// The noise within a cluster is taken to be this many times the luck of the cluster itself.
const NOISE_TO_LUCK: f64 = 2.5;

#[derive(Debug)]
pub(crate) struct GroupState {
    pub group: Group,
    /// Where its cases are in the schedule.
    pub places: Range<usize>,
    /// The time of its pairs so far.
    pub spent: Duration,
    /// How many of its pairs, or clusters of workers, fit in memory. Its first job shows that.
    pub room: Option<usize>,
    /// How many clusters it has begun.
    pub clusters: usize,
    /// The clusters of its jobs that are running.
    pub busy: Vec<Cluster>,
    preparing: Duration,
    /// How many cases have been probed, and how long that took.
    probed: (u32, Duration),
}

impl GroupState {
    pub(crate) fn new(group: Group, places: Range<usize>) -> Self {
        let (spent, room, clusters, busy, preparing, probed) = Default::default();
        Self { group, places, spent, room, clusters, busy, preparing, probed }
    }

    /// Whether a job of this case may run beside others.
    pub(crate) fn may_overlap(&self, case: &CaseState) -> bool {
        self.group.may_overlap
            && self.room != Some(0)
            && case.method.mode == Mode::Together
            && !case.needs_machine
    }

    /// How many cases one job may have. Little is known of a case before its probe, so the probes
    /// start small, and one of them cannot take long.
    pub(crate) fn batch_for(&self, task: Task) -> usize {
        match task {
            _ if self.group.has_workers => 1,
            Task::Probe => self.group.batch.min(8 * self.probed.0 as usize).max(1),
            _ => self.group.batch,
        }
    }

    /// How long the next job of a case is likely to take.
    pub(crate) fn cost_of(&self, case: &CaseState) -> Duration {
        match case.size {
            None => self.probed.1.checked_div(self.probed.0).unwrap_or_default(),
            Some(_) => case.cost(),
        }
    }

    /// How long it takes to link one more layout, and to start its workers.
    pub(crate) fn cost_of_cluster(&self) -> Duration {
        let listed = if self.group.has_workers { self.group.startup } else { Duration::ZERO };
        self.preparing.checked_div(self.clusters as u32).unwrap_or_default().max(listed)
    }

    /// The cluster for a job of this case, unless it must wait for one. `all` are the group's cases.
    pub(crate) fn cluster_for(
        &self,
        case: &CaseState,
        all: &[CaseState],
        time_left: Duration,
    ) -> Option<Cluster> {
        let room = self.room.unwrap_or(1).max(1);
        let alive = match self.group.has_workers {
            true => self.clusters.saturating_sub(room)..self.clusters,
            false => 0..self.clusters,
        };
        let is_free = |cluster: &Cluster| !self.group.has_workers || !self.busy.contains(cluster);
        let least_used = alive.clone().filter(is_free).min_by_key(|&it| case.uses_of(it));
        let uses = alive.clone().map(|cluster| case.uses_of(cluster)).min().unwrap_or(usize::MAX);
        let open = || all.iter().filter(|other| other.is_open);

        let wanted_uses = match self.clusters < FEWEST_CLUSTERS {
            true => 1,
            false => self.best_cluster_size(open().map(CaseState::cost).sum()),
        };
        // A cluster that the case has not had may be busy for long, as when its workers are starting.
        let free_uses = least_used.map_or(usize::MAX, |cluster| case.uses_of(cluster));
        let is_used_up = uses >= wanted_uses
            || least_used.is_none() && wanted_uses == 1
            || self.clusters < FEWEST_CLUSTERS && free_uses > 0;
        // A new cluster of workers may end the oldest, which every case should have had by then.
        let displaces = self.group.has_workers && alive.len() == room;
        let is_awaited = displaces
            && (self.busy.contains(&alive.start)
                || uses < 2 * wanted_uses && open().any(|other| other.uses_of(alive.start) == 0));
        let is_affordable = 2 * self.cost_of_cluster() < time_left;
        let should_wait = is_affordable && free_uses >= 2 * wanted_uses && !self.busy.is_empty();
        match alive.is_empty() || is_used_up && is_affordable && !is_awaited {
            true => Some(self.clusters),
            false => least_used.filter(|_| !should_wait),
        }
    }

    /// The pairs for each case in a cluster that give the most precision for the time, as in
    /// two-stage sampling. `round` is the time of one pair of each open case.
    fn best_cluster_size(&self, round: Duration) -> usize {
        let costs = self.cost_of_cluster().div_duration_f64(round.max(Duration::from_nanos(1)));
        ((NOISE_TO_LUCK * costs.sqrt()).round() as usize).max(1)
    }

    pub(crate) fn begin(&mut self, job: &Job) {
        self.clusters = self.clusters.max(job.cluster + 1);
        self.busy.push(job.cluster);
        self.group.limits.warmup -= usize::from(job.task == Task::WarmUp);
    }

    pub(crate) fn end(&mut self, job: &Job, result: &JobResult) {
        let own = self.busy.iter().position(|&cluster| cluster == job.cluster);
        self.busy.swap_remove(own.expect("the job was begun"));
        self.preparing += result.preparing;
        self.room = Some(result.room.unwrap_or(usize::MAX));
        self.group.has_workers &= !result.has_lost_workers;
        if job.task == Task::Probe {
            self.probed = (self.probed.0 + job.cases.len() as u32, self.probed.1 + result.elapsed);
        }
    }
}
