//! The `[[bench]]` tables that `iron init` writes: their text, and how they did when it tried them.

use std::path::Path;

use iron_build::{Build, Builder, Form};
use iron_harness::{FoundBench, find_harnesses};
use iron_runner::{Config, Plan};

use crate::error::Result;
use crate::{environment, ui};

const HEADER: &str = "# iron builds each harness, lists its benchmarks and sizes their runs.\n";
const LEFT_OUT: &str =
    "# `iron init` got no benchmark from this table. Uncomment it once it works.";

#[derive(Clone)]
pub(super) struct Table {
    harness: &'static str,
    title: &'static str,
    bench: FoundBench,
    trial: Attempt,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Attempt {
    NotTried,
    Failed,
    Listed(usize),
}

impl Table {
    pub(super) fn all_in(root: &Path) -> Vec<Self> {
        let mut tables = Vec::new();
        for found in find_harnesses(root) {
            let (harness, title) = (found.key, found.title);
            match found.benches {
                Ok(benches) => tables.extend(benches.into_iter().map(|bench| Self {
                    harness,
                    title,
                    bench,
                    trial: Attempt::NotTried,
                })),
                Err(error) => ui::warn(format!("this project seems to use {title}, but {error}")),
            }
        }
        tables
    }

    /// Builds and lists it as a gate would, so the next command finds the working tree built.
    pub(super) fn try_out(&mut self, root: &Path) -> Result<()> {
        let mut count = self.count_cases(root);
        if let Some(build_args) = self.bench.second_build_args.take().filter(|_| count.is_err()) {
            let second = Self { bench: FoundBench { build_args, ..self.bench.clone() }, ..*self };
            if let Ok(found) = second.count_cases(root) {
                (*self, count) = (second, Ok(found));
            }
        }
        if environment::is_interrupted() {
            return Err(iron_gate::Error::Interrupted.into());
        }
        let Self { title, bench: FoundBench { name, .. }, .. } = &*self;
        match &count {
            Ok(count) => ui::note(format!("{name} ({title}) has {}", benchmarks(*count))),
            Err(error) => ui::warn(format!("{name} ({title}) does not work here: {error}")),
        }
        self.trial = count.map_or(Attempt::Failed, Attempt::Listed);
        Ok(())
    }

    fn count_cases(&self, root: &Path) -> std::result::Result<usize, iron_gate::Error> {
        let config = Config::parse(text(std::slice::from_ref(self), None).as_bytes(), root)?;
        let mut plan = Plan::default();
        plan.stop = environment::catch_interrupts();
        let (mut builder, mut build) =
            (Builder::new(&config, None, &plan.stop)?, Build::of_tree(&config));
        builder.build(&mut build, Form::Live, &mut |step| ui::note(step))?;
        Ok(iron_measure::try_out(&build, &plan)?)
    }

    fn text(&self) -> String {
        let bench = &self.bench;
        let keys = [
            key("name", &*bench.name),
            key("harness", self.harness),
            key("cwd", &*bench.cwd),
            key("target", &*bench.target),
            key("build", &*bench.build),
            key("build_args", bench.build_args.clone()),
            key("args", bench.args.clone()),
            key("together", true),
        ];
        format!("[[bench]]\n{}", keys.concat())
    }
}

/// A table that failed is commented out, so that it cannot stop the others. Where all failed, the
/// cause is more likely this machine, and they stay.
pub(super) fn text(tables: &[Table], base: Option<&str>) -> String {
    let mut shared: Vec<&str> = Vec::new();
    let mut body = String::new();
    for table in tables {
        if table.trial == Attempt::Failed
            && tables.iter().any(|other| other.trial != Attempt::Failed)
        {
            body += &format!("\n{LEFT_OUT}\n");
            body.extend(table.text().lines().map(|line| format!("# {line}\n")));
        } else {
            shared.extend(table.bench.share.iter().map(String::as_str));
            body += &format!("\n{}", table.text());
        }
    }
    shared.sort_unstable();
    shared.dedup();
    format!(
        "{HEADER}{}{}{body}",
        key("baseline_ref", base.unwrap_or_default()),
        key("share", shared)
    )
}

pub(super) fn summarise(tables: &[Table]) {
    let working = || tables.iter().filter(|table| table.trial != Attempt::Failed);
    let failed = tables.len() - working().count();
    let mut titles: Vec<&str> = working()
        .chain(tables.iter().filter(|_| failed == tables.len()))
        .map(|t| t.title)
        .collect();
    titles.dedup();
    let listed = |table: &Table| if let Attempt::Listed(count) = table.trial { count } else { 0 };
    let found = match tables.iter().map(listed).sum() {
        0 => String::new(),
        count => format!(", with {}", benchmarks(count)),
    };
    ui::note(format!("wrote iron.toml for {}{found}", titles.join(" and ")));
    if failed == tables.len() {
        return ui::hint(
            "nothing in it runs yet; mend what the warnings name, then run `iron bench`",
        );
    } else if failed > 0 {
        ui::warn(format!(
            "{failed} of its {} tables did not work, and are commented out",
            tables.len()
        ));
    }
    ui::hint("commit it; `iron bench` measures, and on a branch `iron bench --strict` gates");
}

fn benchmarks(count: usize) -> String {
    format!("{count} benchmark{}", if count == 1 { "" } else { "s" })
}

/// One line of the file, or nothing if the value is empty.
fn key(name: &str, value: impl Into<toml::Value>) -> String {
    let value = value.into();
    let is_empty = value.as_str() == Some("") || value.as_array().is_some_and(Vec::is_empty);
    if is_empty { String::new() } else { format!("{name} = {value}\n") }
}
