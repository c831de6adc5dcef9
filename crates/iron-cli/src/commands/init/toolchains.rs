//! What a CI job must install before a project's harnesses can run.

use std::collections::BTreeSet;
use std::path::Path;

use iron_runner::Config;

/// Python's packages go here, unless `iron.toml` shares another environment.
const USUAL_ENVIRONMENT: &str = ".venv";

/// The requirements files that are installed, where a project has them.
const REQUIREMENTS: [&str; 6] = [
    "requirements.txt",
    "requirements-dev.txt",
    "requirements-test.txt",
    "requirements/dev.txt",
    "requirements/test.txt",
    "tests/requirements.txt",
];

/// Keeps what pip leaves in the tree from counting as uncommitted changes.
const IGNORE_PYTHON_OUTPUT: &str = r#"mkdir -p .git/info && printf '%s\n' .venv venv '*.egg-info' __pycache__ >> .git/info/exclude"#;

/// A toolchain, which each CI system provides in its own way.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Language {
    Rust,
    Go,
    Python,
    Node,
    Cpp,
}

/// The set-up of one project.
#[derive(Debug, Default)]
pub(super) struct Setup {
    pub languages: BTreeSet<Language>,
    /// Debian's packages.
    pub packages: BTreeSet<&'static str>,
    /// Shell commands, to be run from the top of the repository.
    pub commands: Vec<String>,
    /// The folder of Python's programs, from that top, which belongs on the `PATH`.
    pub python_programs: Option<String>,
    pub has_submodules: bool,
}

impl Setup {
    /// `top` is the top of the repository.
    pub(super) fn of(config: &Config, top: &Path) -> Self {
        let mut setup =
            Self { has_submodules: top.join(".gitmodules").exists(), ..Self::default() };
        for workload in &config.workloads {
            let folder = config.root().join(workload.bench.cwd.as_deref().unwrap_or(""));
            setup.packages.extend(workload.bench.valgrind.then_some("valgrind"));
            let Some(key) = workload.harness().map(|harness| harness.traits().key) else {
                continue;
            };
            let (language, packages): (_, &[_]) = match key {
                "go" => (Language::Go, &[]),
                "pytest-benchmark" | "asv" => (Language::Python, &[]),
                "vitest" => (Language::Node, &[]),
                "google-benchmark" => (Language::Cpp, &["libbenchmark-dev"]),
                "catch2" => (Language::Cpp, &["catch2"]),
                "gungraun" => (Language::Rust, &["valgrind"]),
                _ => (Language::Rust, &[]),
            };
            setup.languages.insert(language);
            setup.packages.extend(packages);
            match language {
                Language::Python => setup.add_python(key, &folder, config, top),
                Language::Node => setup.add_node(&folder, top),
                Language::Cpp => setup.packages.extend(["cmake", "g++", "lld"]),
                // The runner must be of the very release that the benchmarks use.
                Language::Rust if key == "gungraun" => {
                    let version =
                        r#""$(cargo tree --package gungraun --depth 0 | sed 's/.* v//')""#;
                    setup.run_in(
                        &folder,
                        top,
                        &format!("cargo install --locked gungraun-runner --version {version}"),
                    );
                }
                _ => {}
            }
        }
        setup
    }

    fn add_python(&mut self, key: &str, folder: &Path, config: &Config, top: &Path) {
        let shared = config.share().iter().map(|own| config.root().join(own));
        let mut shared =
            shared.filter(|own| own.ends_with(USUAL_ENVIRONMENT) || own.ends_with("venv"));
        let environment = shared.clone().find(|own| own.starts_with(folder)).or(shared.next());
        let environment = environment.unwrap_or(folder.join(USUAL_ENVIRONMENT));
        let (own, has) = (relative(&environment, top), |name: &str| folder.join(name).exists());
        let activate = format!(". {}/bin/activate", quoted(&own));
        self.run(IGNORE_PYTHON_OUTPUT.into());
        self.run(format!("python3 -m venv {}", quoted(&own)));
        let mut steps = Vec::new();
        if has("uv.lock") {
            steps.push(
                "pip install uv && uv sync --active --inexact --frozen --all-groups".to_owned(),
            );
        } else if has("poetry.lock") {
            steps.push("pipx run poetry install --all-groups".into());
            self.packages.insert("pipx");
        } else {
            steps.extend(
                REQUIREMENTS
                    .iter()
                    .filter(|own| has(own))
                    .map(|own| format!("pip install -r {own}")),
            );
            let manifest =
                std::fs::read_to_string(folder.join("pyproject.toml")).unwrap_or_default();
            let is_package = has("setup.py")
                || manifest.contains("[project]")
                || manifest.contains("[build-system]");
            // pip only warns of an extra that the project lacks.
            steps.extend(is_package.then(|| "pip install -e '.[dev,test,tests,benchmark]'".into()));
        }
        steps.push(match key {
            "asv" => "pip install asv_runner pympler".into(),
            _ => "pip install pytest pytest-benchmark pytest-codspeed".into(),
        });
        let place = quoted(&relative(folder, top));
        self.run(format!("({activate} && cd {place} && {})", steps.join(" && ")));
        self.python_programs.get_or_insert(format!("{own}/bin"));
    }

    /// A workspace's packages are installed where its lock file is.
    fn add_node(&mut self, folder: &Path, top: &Path) {
        let managers = [
            ("package-lock.json", "npm ci"),
            ("pnpm-lock.yaml", "npm install --global pnpm && pnpm install --frozen-lockfile"),
            (
                "yarn.lock",
                "npm install --global --force corepack && yarn install --frozen-lockfile",
            ),
            ("bun.lock", "npm install --global bun && bun install --frozen-lockfile"),
        ];
        let mut folders = folder.ancestors().take_while(|own| own.starts_with(top));
        let locked = folders
            .find_map(|own| Some((own, managers.iter().find(|it| own.join(it.0).exists())?.1)));
        let (folder, command) = locked.unwrap_or((folder, "npm install --no-package-lock"));
        self.run_in(folder, top, command);
    }

    fn run_in(&mut self, folder: &Path, top: &Path, command: &str) {
        self.run(format!("(cd {} && {command})", quoted(&relative(folder, top))));
    }

    fn run(&mut self, command: String) {
        self.commands.extend((!self.commands.contains(&command)).then_some(command));
    }
}

/// It starts with a dot, so no command takes it for a flag.
fn relative(path: &Path, top: &Path) -> String {
    let parts = path.strip_prefix(top).unwrap_or(path).iter().map(|part| part.to_string_lossy());
    Vec::from_iter([".".into()].into_iter().chain(parts)).join("/")
}

pub(super) fn quoted(word: &str) -> String {
    shell_words::quote(word).into_owned()
}
