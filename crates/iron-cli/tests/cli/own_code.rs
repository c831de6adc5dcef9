//! However a Python package is installed, each side imports its own copy, or iron refuses.

use std::fs;
use std::path::PathBuf;

use crate::sandbox::{Run, Sandbox};

const CONFIG: &str = "[[bench]]\nname = 'work'\ntimed = false\n\
                      command = 'python3 -c \"import demo; print(demo.STEPS)\"'\n\
                      metrics.steps = { regex = '(\\d+)', kind = 'count', better = 'lower' }\n";

/// A project whose package is in `folder`, on a branch that takes five times the steps.
struct Project {
    sandbox: Sandbox,
    /// The user's own site-packages, which is in the sandbox's home.
    site: PathBuf,
}

impl Project {
    fn new(folder: &str) -> Self {
        let code = format!("{folder}/__init__.py");
        let sandbox = Sandbox::repository(&[
            ("iron.toml", CONFIG),
            ("pyproject.toml", "[project]\nname = \"Demo\"\n"),
            (".gitignore", "__pycache__\n*.so"),
            (&code, "STEPS = 10"),
        ]);
        sandbox.git(&["switch", "-qc", "work"]);
        sandbox.commit(&[(&code, "STEPS = 50")]);
        let site = Run::of(sandbox.command("python3").args(["-m", "site", "--user-site"]));
        Self { site: site.exits(0).stdout.trim().into(), sandbox }
    }

    fn install(&self, name: &str, contents: &str) {
        let contents = contents.replace("TREE", self.sandbox.folder.to_str().unwrap());
        self.sandbox.write(self.site.join(name), contents);
    }

    fn install_metadata(&self) {
        self.install("demo-1.dist-info/METADATA", "Name: demo\nVersion: 1\n");
    }

    /// A finder that maps the package's name to a folder, as setuptools and meson-python install.
    fn install_finder(&self, folder: &str, place: &str) {
        self.install_metadata();
        self.install("demo.pth", "import _demo_editable\n");
        let finder = format!(
            "import sys, importlib.util as util\nclass Finder:\n  def find_spec(self, name, *_):\n    \
             if name == 'demo': return util.spec_from_file_location(name, 'TREE/{folder}/__init__.py')\n\
             sys.meta_path.insert({place}, Finder())\n"
        );
        self.install("_demo_editable.py", &finder);
    }

    fn gate(&self) -> Run {
        self.sandbox.iron(&["bench", "--strict", "--runs=3", "--report=json"])
    }

    #[track_caller]
    fn sees_both_sides(&self) {
        let row = self.gate().exits(1).row("work", "steps");
        assert_eq!((&row["baseline"], &row["candidate"]), (&10.0.into(), &50.0.into()));
    }
}

#[test]
#[ignore = "needs python3"]
fn a_path_into_the_working_tree() {
    let project = Project::new("python/demo");
    project.install("demo.pth", "TREE/python\n");
    project.sees_both_sides();
}

#[test]
#[ignore = "needs python3"]
fn a_finder_that_gives_a_folder_another_name() {
    let project = Project::new("lib");
    project.install_finder("lib", "len(sys.meta_path)");
    project.sees_both_sides();
}

#[test]
#[ignore = "needs python3"]
fn an_installed_copy() {
    let project = Project::new("python/demo");
    project.install_metadata();
    project.install("demo/__init__.py", "STEPS = 7");
    project.sees_both_sides();
}

#[test]
#[ignore = "needs python3"]
fn a_finder_that_goes_before_the_path_is_refused() {
    let project = Project::new("python/demo");
    project.install_finder("python/demo", "0");
    project.gate().exits(2).says("both sides would import `demo`");
}

#[test]
#[ignore = "needs python3"]
fn a_compiled_module_that_only_the_working_tree_has_is_refused() {
    let project = Project::new("python/demo");
    project.install("demo.pth", "TREE/python\n");
    fs::write(project.sandbox.path("python/demo/_core.abi3.so"), "").unwrap();
    project.gate().exits(2).says("compiled module `_core`");
}

#[test]
#[ignore = "needs python3"]
fn a_virtual_environment_is_found_however_the_command_reaches_it() {
    let project = Project::new("python/demo");
    let sandbox = &project.sandbox;
    Run::of(sandbox.command("python3").args(["-m", "venv", "--without-pip", "env"])).exits(0);
    let site = Run::of(sandbox.command("sh").args(["-c", "echo env/lib/*/site-packages"]));
    sandbox.write(
        format!("{}/demo.pth", site.stdout.trim()),
        sandbox.path("python").to_str().unwrap(),
    );
    sandbox.write(".git/info/exclude", "/env");
    let with_python = |python: &str| {
        let config = format!("share = 'env'\n{}", CONFIG.replace("python3", python));
        sandbox.git(&["switch", "-q", "main"]);
        sandbox.commit(&[("iron.toml", &config)]);
        sandbox.git(&["switch", "-q", "work"]);
        sandbox.git(&["rebase", "-q", "main"]);
    };
    for python in [
        "cd python/demo && ../../env/bin/python",
        ". env/bin/activate && python3",
        "PYTHONPATH=python env/bin/python",
    ] {
        with_python(python);
        project.sees_both_sides();
    }
    for python in ["PYTHONPATH=tests env/bin/python", "env/bin/python -I"] {
        with_python(python);
        project.gate().exits(2).says("overrides PYTHONPATH");
    }
}
