//! Which results of one file did the same work, and so can be ranked against each other.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use iron_envelope::Benchmark;
use regex::Regex;

use crate::params::Params;

/// A param of a grid is taken for a setting, unless it has one of these names.
const SIZES: [&str; 14] = [
    "n", "size", "tokens", "len", "length", "count", "bytes", "rows", "items", "elements", "input",
    "file", "dataset", "prompt",
];

/// The test at the end of a name of llama-bench's, such as `pp512` or `tg128 @ d4096`.
pub fn engine_test(result: &Benchmark) -> Option<&str> {
    static TEST: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:^| )((?:pp[0-9]+\+)?(?:pp|tg)[0-9]+(?: @ d[0-9]+)?)$").expect("it is valid")
    });
    Some(TEST.captures(&result.name)?.get(1)?.as_str())
}

/// Tells the work of a result from the way in which it was done.
pub struct Works<'a> {
    /// The params that are being chosen between, by the name of their benchmark.
    choices: HashSet<(&'a str, &'a str)>,
    asked: &'a [String],
}

impl<'a> Works<'a> {
    /// `asked` names the params to choose between. Without any, they are those that the readers know
    /// as settings, and those of a `params` grid.
    pub fn of(results: impl IntoIterator<Item = &'a Benchmark>, asked: &'a [String]) -> Self {
        // A cell of a grid has one command, and a param that varies within it is the harness's own.
        let (mut in_cells, mut own, mut of_cells) = (HashMap::new(), HashSet::new(), Vec::new());
        for result in results {
            for (name, value) in result.workload.iter().flat_map(|_| &result.params) {
                let key = (&*result.name, &**name);
                let first = in_cells.entry((key, &result.workload)).or_insert(value);
                own.extend((*first != value).then_some(key));
                of_cells.extend((!SIZES.contains(&&*name.to_lowercase())).then_some(key));
            }
        }
        Self { choices: of_cells.into_iter().filter(|key| !own.contains(key)).collect(), asked }
    }

    /// The label of a result, less what is being chosen between. For llama-bench that is also the model.
    pub fn work_of(&self, result: &Benchmark) -> String {
        let test = engine_test(result);
        let is_chosen = |name: &str| match self.asked {
            [] => {
                test.is_some()
                    || result.notes().settings.contains(name)
                    || self.choices.contains(&(&*result.name, name))
            }
            asked => asked.iter().any(|own| own.eq_ignore_ascii_case(name)),
        };
        let mut work = Benchmark::new(test.unwrap_or(&result.name));
        work.params.extend(result.params.clone().into_iter().filter(|(name, _)| !is_chosen(name)));
        work.variant = result.variant.clone().filter(|_| test.is_none());
        work.label()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    type Params<'a> = &'a [(&'a str, &'a str)];

    fn works(rows: &[(&str, &str, Params<'_>)], asked: &[&str]) -> Vec<String> {
        let results = Vec::from_iter(rows.iter().map(|(name, cell, params)| {
            let mut result = Benchmark::new(*name);
            result.workload = Some((*cell).into());
            result.params.extend(params.iter().map(|&(name, value)| (name.into(), value.into())));
            result
        }));
        let asked = Vec::from_iter(asked.iter().map(|&name| name.to_owned()));
        let works = Works::of(&results, &asked);
        results.iter().map(|result| works.work_of(result)).collect()
    }

    #[test]
    fn a_grid_chooses_between_its_settings_and_not_between_its_sizes() {
        let grid: [(_, _, &[_]); 2] = [
            ("decode", "1", &[("threads", "1"), ("tokens", "8")]),
            ("decode", "2", &[("threads", "2"), ("tokens", "64")]),
        ];
        assert_eq!(works(&grid, &[]), ["decode tokens=8", "decode tokens=64"]);
        assert_eq!(works(&grid, &["Tokens"]), ["decode threads=1", "decode threads=2"]);
    }

    #[test]
    fn a_harness_keeps_its_own_params_and_llama_bench_its_test() {
        let own: [(_, _, &[_]); 2] =
            [("sort", "1", &[("kind", "a")]), ("sort", "1", &[("kind", "b")])];
        assert_eq!(works(&own, &[]), ["sort kind=a", "sort kind=b"]);
        let llama: [(_, _, &[_]); 2] =
            [("m Q4 pp64", "1", &[("ub", "1")]), ("m tg8 @ d9", "1", &[])];
        assert_eq!(works(&llama, &[]), ["pp64", "tg8 @ d9"]);
    }
}
