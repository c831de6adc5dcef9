//! One workload in one build.

use std::path::PathBuf;

use iron_build::{Build, Form};
use iron_config::Workload;
use iron_envelope::Benchmark;
use iron_harness::Program;
use iron_process::{Launch, Place, RunFault};

/// One workload in one build. It does not know which side of a comparison it is.
#[derive(Debug, Clone)]
pub struct BuiltWorkload<'a> {
    pub build: &'a Build,
    pub workload: &'a Workload,
    pub place: Place,
    pub program: Option<&'a Program>,
    /// It is of an older commit, which need not have every row and check.
    pub is_older: bool,
}

impl<'a> BuiltWorkload<'a> {
    pub fn new(build: &'a Build, workload: &'a Workload, form: Form, is_older: bool) -> Self {
        let mut place = build.site.place_of(workload, &build.recipe.env);
        let program = build.program(workload, form);
        place.env.extend(program.iter().flat_map(|program| program.inherited.clone()));
        Self { build, workload, place, program, is_older }
    }

    /// The words of one of its commands, with its paths and params filled in.
    pub fn words(&self, template: &str) -> Result<Vec<String>, String> {
        self.build.site.words(template, &self.place, |name| self.workload.params.get(name).cloned())
    }

    /// The files of its command's program, and of the script that it may be given.
    pub fn programs(&self) -> Vec<PathBuf> {
        let words = self.words(&self.workload.command);
        words.map(|words| programs(self.place.launch(words, None))).unwrap_or_default()
    }

    /// The result of a run of these cases that gave no figures.
    pub(crate) fn failed(&self, cases: &[&str], fault: &RunFault) -> Vec<Benchmark> {
        let mut result = self.workload.result();
        if let [only] = cases {
            result.name = (*only).to_owned();
        }
        fault.mark(&mut result);
        vec![result]
    }
}

/// The file that stands for a command: the script that an interpreter is given, or its program.
pub fn programs(mut launch: Launch<'_>) -> Vec<PathBuf> {
    if let Some(words) = iron_shell::words_of_script(&launch.words) {
        launch.words =
            words.into_iter().skip_while(|word| word.contains('=') || word == "exec").collect();
    }
    let program = launch.words.first().and_then(|_| launch.program().ok());
    let files = program.into_iter().chain(launch.words.get(1).map(PathBuf::from));
    files
        .filter_map(|file| launch.folder.join(file).canonicalize().ok())
        .filter(|f| f.is_file())
        .collect()
}
