//! Which tables a filter or a shard needs, so that no other is built.

use iron_envelope::Shard;
use iron_verdict::Patterns;

use crate::config::Config;
use crate::workload::{Part, Workload};

impl Config {
    /// Leaves out the workloads that this filter and this shard cannot need.
    pub fn select(&mut self, filter: &Patterns, shard: Option<Shard>) {
        let is_named = |own: &Workload| filter.keeps(&[&own.label, &own.bench.name]);
        // A pattern that names a table means that table alone.
        let labels = self.workloads.iter().flat_map(|own| [&*own.label, &*own.bench.name]);
        let others = filter.finding_none_of(&Vec::from_iter(labels));
        let may_have = |own: &Workload| {
            let folder = self.root().join(own.fill(own.bench.cwd.as_deref().unwrap_or("")));
            let harness =
                own.harness().filter(|_| own.command.is_empty() && own.bench.target.is_none());
            own.has_cases()
                && !others.is_empty()
                && harness.is_none_or(|it| it.may_have(&folder, &others))
        };
        let wanted =
            Vec::from_iter(self.workloads.iter().map(|own| is_named(own) || may_have(own)));
        // A filter that fits no table still gets every listing, which shows what there is.
        let is_futile = !wanted.contains(&true);
        for (own, is_wanted) in self.workloads.iter_mut().zip(wanted) {
            own.part = if is_wanted || is_futile { Part::Shared } else { Part::LeftOut };
        }
        shard.inspect(|&shard| self.deal_tables(shard));
    }

    /// Gives each table that has a build of its own to as few shards as will keep all busy.
    fn deal_tables(&mut self, shard: Shard) {
        let is_built = |own: &&mut Workload| {
            let is_compiled = own.harness().is_some_and(|harness| harness.traits().is_compiled);
            own.part == Part::Shared
                && (own.bench.build.is_some() || is_compiled && own.command.is_empty())
        };
        let mut built = Vec::from_iter(self.workloads.iter_mut().filter(is_built));
        let mut tables =
            Vec::from_iter(built.chunk_by_mut(|one, next| one.bench.name == next.bench.name));
        let (turn, hands) = (shard.index - 1, shard.count.min(tables.len() as u32));
        if hands < 2 {
            return;
        }
        let own = Shard::new(turn / hands + 1, (shard.count - turn % hands).div_ceil(hands));
        for (at, table) in (0..).zip(&mut tables) {
            let part =
                own.filter(|_| at % hands == turn % hands).map_or(Part::LeftOut, Part::Dealt);
            table.iter_mut().for_each(|workload| workload.part = part);
        }
    }

    /// The workloads that [`Self::select`] has not left out.
    pub fn selected(&self) -> impl Iterator<Item = &Workload> {
        self.workloads.iter().filter(|own| own.is_selected())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(tables: usize, filter: &[&str], shard: Option<Shard>) -> Vec<Part> {
        let table =
            |at| format!("[[bench]]\nname = 't{at}'\nbuild = 'b'\ncommand = 'c'\nformat = 'go'\n");
        let text = String::from_iter((0..tables).map(table));
        let mut config = Config::parse(text.as_bytes(), "p".as_ref()).unwrap();
        config.select(&filter.iter().collect(), shard);
        config.workloads.iter().map(|own| own.part).collect()
    }

    #[test]
    fn only_a_pattern_that_names_no_table_needs_every_harness() {
        assert_eq!(parts(2, &["t1"], None), [Part::LeftOut, Part::Shared]);
        assert_eq!(parts(2, &["t1", "BenchmarkSum"], None), [Part::Shared; 2]);
    }

    #[test]
    fn the_shards_together_have_every_part_of_every_table_once() {
        for (tables, count) in [(2, 2), (5, 2), (2, 5), (3, 7)] {
            let all = Vec::from_iter(
                (1..=count).map(|index| parts(tables, &[], Shard::new(index, count))),
            );
            assert!(all.iter().all(
                |own| own.contains(&Part::LeftOut) && own.iter().any(|it| *it != Part::LeftOut)
            ));
            for table in 0..tables {
                let dealt = Vec::from_iter(
                    all.iter().map(|own| own[table]).filter(|it| *it != Part::LeftOut),
                );
                let count = dealt.len() as u32;
                let whole = (1..=count).map(|index| Part::Dealt(Shard::new(index, count).unwrap()));
                assert!(count > 0 && dealt.into_iter().eq(whole));
            }
        }
    }
}
