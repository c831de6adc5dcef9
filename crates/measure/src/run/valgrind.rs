//! Counts instructions where the kernel offers no counter, in a run that is not timed.

use std::fs;

use iron_envelope::{Better, Failure, Kind, Metric};

use super::builtin::INSTRUCTIONS;
use super::destination::Destination;
use crate::run::command::Run;
use crate::tools::Tools;
use iron_process::RunFault;

/// About how many times slower a program runs under valgrind.
const SLOWDOWN: u32 = 50;

impl Run<'_> {
    pub(crate) fn count_instructions(
        &self,
        command: &str,
        tools: &mut Tools,
    ) -> Result<Option<Metric>, RunFault> {
        if !self.workload.bench.valgrind {
            return Ok(None);
        }
        let key = (self.workload.label.clone(), self.site.root.clone(), command.to_owned());
        if !tools.instructions.contains_key(&key) {
            let count = self.staged(tools, |tools| self.under_valgrind(command, tools))?;
            let metric = Metric::from_value(INSTRUCTIONS, count as f64);
            tools
                .instructions
                .insert(key.clone(), metric.with_kind(Kind::Count).with_better(Better::Lower));
        }
        Ok(tools.instructions.get(&key).cloned())
    }

    fn under_valgrind(&self, command: &str, tools: &mut Tools) -> Result<u64, RunFault> {
        let unread = || RunFault::new(Failure::NoResult, "valgrind left no count of instructions");
        let folder = tempfile::tempdir_in(tools.scratch.path()).map_err(|_| unread())?;
        let destination =
            Destination::new(self.workload, self.place, command, tools.scratch.path());
        let mut launch = self.launch(command, Some(&destination))?;
        let files = format!("--cachegrind-out-file={}/%p", folder.path().display());
        let wrapper = [
            "valgrind",
            "-q",
            "--tool=cachegrind",
            "--cache-sim=no",
            "--trace-children=yes",
            &files,
        ];
        launch.words.splice(..0, wrapper.map(String::from));
        launch.timeout = launch.timeout.map(|limit| limit.saturating_mul(SLOWDOWN));
        RunFault::of(&tools.launcher.run(&launch, &|| self.plan.is_stopped()), "valgrind")?;

        // Each process leaves a file, whose last line is its total.
        let total = |file: std::io::Result<fs::DirEntry>| {
            let text = fs::read(file.ok()?.path()).ok()?;
            let last = text.trim_ascii_end().rsplit(|&byte| byte == b'\n').next()?;
            str::from_utf8(last)
                .ok()?
                .strip_prefix("summary:")?
                .split_whitespace()
                .next()?
                .parse::<u64>()
                .ok()
        };
        let totals = fs::read_dir(folder.path()).into_iter().flatten().map(total);
        totals.sum::<Option<u64>>().filter(|&count| count > 0).ok_or_else(unread)
    }
}
