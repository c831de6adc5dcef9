//! Two trees to run commands in.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use iron_process::{Place, ProcessOutcome};
use iron_reach::{Footprint, PythonHook, Trace, Trees, Watch};
use tempfile::TempDir;

pub(crate) struct Sides {
    _folder: TempDir,
    pub roots: [PathBuf; 2],
    pub builds_began: Option<SystemTime>,
    pub timeout: Duration,
}

impl Sides {
    /// Two trees that both have these files.
    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        let roots = ["old", "newer"].map(|name| folder.path().join(name));
        for root in &roots {
            fs::create_dir(root).unwrap();
            files.iter().for_each(|(name, text)| write(&root.join(name), text));
        }
        Self { _folder: folder, roots, builds_began: None, timeout: Duration::from_secs(60) }
    }

    /// Changes a file of the candidate. With no `old` text, `new` is appended.
    pub(crate) fn edit(self, name: &str, old: &str, new: &str) -> Self {
        let file = self.roots[1].join(name);
        let text = fs::read_to_string(&file).unwrap_or_default();
        assert!(text.contains(old), "{name} has no {old}");
        write(&file, &if old.is_empty() { text + new } else { text.replacen(old, new, 1) });
        self
    }

    /// Runs a script in each tree, unwatched. `$SIDE` is 0 or 1.
    pub(crate) fn build(self, script: &str) -> Self {
        for (side, root) in self.roots.iter().enumerate() {
            let mut shell = Command::new("sh");
            shell.args(["-ec", script]).current_dir(root).env("SIDE", side.to_string());
            assert!(shell.status().unwrap().success(), "{script}");
        }
        self
    }

    pub(crate) fn watch(&self, script: &str) -> [(ProcessOutcome, Trace); 2] {
        let began = self.builds_began.unwrap_or(SystemTime::now());
        let trees = Arc::new(Trees::new([&self.roots[0], &self.roots[1]], began).unwrap());
        let kit = TempDir::new().unwrap();
        let hook = PythonHook::install(&trees, kit.path()).unwrap();
        let watch = Watch::new(trees);
        let mut launcher = watch.launcher().unwrap();
        self.roots.each_ref().map(|root| {
            let mut place = Place { folder: root.clone(), env: std::env::vars_os().collect() };
            place.set("PWD", root);
            let words = ["sh", "-ec", script].map(String::from).into();
            let mut launch = place.launch(words, Some(self.timeout));
            launch.extra_env = hook.variables(|_| None);
            (launcher.run(&launch, &|| false), watch.finish())
        })
    }

    /// Why a script that succeeds is reached. The text is empty if it is not.
    pub(crate) fn why(&self, script: &str) -> String {
        let traces = self.watch(script).map(|(outcome, trace)| {
            assert!(outcome.failure().is_none(), "{script}: {}", outcome.tail());
            trace
        });
        let one_sided = Footprint::one_sided([&traces[0].footprint, &traces[1].footprint]);
        let reasons = traces.iter().flat_map(Trace::reasons).chain(&one_sided);
        let mut texts: Vec<String> = reasons.map(ToString::to_string).collect();
        texts.sort();
        texts.dedup();
        texts.join("; ")
    }

    #[track_caller]
    pub(crate) fn spares(&self, script: &str) -> &Self {
        assert_eq!(self.why(script), "", "{script}");
        self
    }

    #[track_caller]
    pub(crate) fn reaches(&self, script: &str, through: &str) -> &Self {
        let why = self.why(script);
        assert!(why.contains(through), "{script}: `{why}` does not name {through}");
        self
    }
}

fn write(file: &Path, text: &str) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, text).unwrap();
}
