//! The chip that a project's benchmarks run on.

use iron_host::{GpuSelection, Machine};

use crate::Config;

impl Config {
    /// This machine, with the GPU that the benchmarks see where they use one.
    pub fn machine(&self) -> Result<Machine, iron_host::Error> {
        Machine::probe(self.target(), &self.gpu_selections(), self.root())
    }

    /// The different ways in which the benchmarks' variables choose a GPU, in the file's order.
    pub fn gpu_selections(&self) -> Vec<GpuSelection> {
        let project = self.file.variables();
        let mut envs =
            Vec::from_iter(self.workloads.iter().map(|workload| {
                // A command may set a variable itself, as in `CUDA_VISIBLE_DEVICES=1 ./bench`.
                let (mut env, command) = (workload.env(&project), workload.fill(&workload.command));
                let settings = command.split_whitespace().filter_map(|word| word.split_once('='));
                env.extend(settings.map(|(name, value)| {
                    (name.into(), value.trim_matches(['\'', '"', ';']).into())
                }));
                env
            }));
        if envs.is_empty() {
            envs.push(project);
        }
        let mut selections = Vec::new();
        for env in envs {
            let selection = GpuSelection::with(|name| env.get(name).cloned());
            if !selections.contains(&selection) {
                selections.push(selection);
            }
        }
        selections
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn visible(list: &str) -> GpuSelection {
        GpuSelection::with(|name| (name == "CUDA_VISIBLE_DEVICES").then(|| list.to_owned()))
    }

    #[test]
    fn the_variables_of_the_project_and_of_each_benchmark_choose_the_gpu() {
        let project = "env.CUDA_VISIBLE_DEVICES = 1\n";
        let benchmarks = "[[bench]]\nname = 'a'\ncommand = 'a'\n\
                          [[bench]]\nname = 'b'\ncommand = 'b'\nparams.card = [1, 2]\n\
                          env.CUDA_VISIBLE_DEVICES = '{card}'";
        let selections =
            |text: &str| Config::parse(text.as_bytes(), ".".as_ref()).unwrap().gpu_selections();
        assert_eq!(selections(project), [visible("1")]);
        let own = "[[bench]]\nname = 'a'\ncommand = 'env CUDA_VISIBLE_DEVICES=3 ./a'";
        assert_eq!(selections(&format!("{project}{own}")), [visible("3")]);
        assert_eq!(selections(&format!("{project}{benchmarks}")), [visible("1"), visible("2")]);
    }
}
