//! A stand-in for GitHub's runner. It follows the real `action.yml`, so the wiring is tested too.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use regex::{Captures, Regex};
use yaml_rust2::{Yaml, YamlLoader};

use super::server::GitHub;
use crate::sandbox::{Run, Sandbox};

pub(super) const TOKEN: &str = "made-up-token";

pub(super) struct Runner {
    /// The repository on GitHub.
    pub origin: Sandbox,
    pub github: GitHub,
    /// The pull request's base branch.
    pub base: String,
    /// The folder of `action.yml`.
    pub action: PathBuf,
    pub has_iron: bool,
    /// The event that started the run, and the ref that it runs under.
    pub event: [&'static str; 2],
}

pub(super) struct Job {
    pub has_failed: bool,
    pub summary: String,
    pub log: String,
    /// The values of expressions, such as `inputs.strict`, and the action's `outputs.NAME`.
    pub values: BTreeMap<String, String>,
}

impl Runner {
    pub(super) fn new(origin: Sandbox) -> Self {
        let action = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/commands/init/github");
        let event = ["pull_request", "refs/pull/7/merge"];
        Self { origin, github: GitHub::start(), base: "main".into(), action, has_iron: true, event }
    }

    /// What actions/checkout leaves: the pull request's merge commit, and no history or branch.
    pub(super) fn check_out(&self) -> Sandbox {
        let clone = Sandbox::new();
        let url = format!("file://{}", self.origin.folder.display());
        clone.git(&["init", "-q"]);
        clone.git(&["remote", "add", "origin", &url]);
        let merge = "+refs/pull/7/merge:refs/remotes/pull/7/merge";
        clone.git(&["fetch", "-q", "--no-tags", "--depth=1", "origin", merge]);
        clone.git(&["checkout", "-q", "refs/remotes/pull/7/merge"]);
        clone
    }

    pub(super) fn job(&self, inputs: &[(&str, &str)]) -> Job {
        self.job_in(&self.check_out(), inputs)
    }

    pub(super) fn job_in(&self, clone: &Sandbox, inputs: &[(&str, &str)]) -> Job {
        let text = fs::read_to_string(self.action.join("action.yml")).unwrap();
        let action = &YamlLoader::load_from_str(&text).unwrap()[0];
        let commit = self.origin.git(&["rev-parse", self.event[1]]);
        let is_queued = self.event[0] == "merge_group";
        let base = if is_queued { "github.event.merge_group.base_sha" } else { "github.base_ref" };
        let event = [
            ("github.token", TOKEN),
            ("github.sha", &commit),
            (base, &self.base),
            ("github.event.pull_request.number", "7"),
            ("github.event.pull_request.head.sha", "0123456789abcdef"),
        ];
        let values = event.map(|(name, value)| (name.into(), value.into())).into();
        let mut job = Job { has_failed: false, summary: String::new(), log: String::new(), values };
        for (name, input) in entries(&action["inputs"]) {
            job.values.insert(format!("inputs.{name}"), job.expand(&input["default"]));
        }
        for (name, value) in inputs {
            job.values.insert(format!("inputs.{name}"), (*value).into()).expect("no such input");
        }
        for step in action["runs"]["steps"].as_vec().unwrap() {
            if job.has_failed || !step["if"].as_str().is_none_or(|test| job.holds(test)) {
                continue;
            }
            match step["uses"].as_str() {
                Some(uses) => self.use_action(uses, step, &mut job),
                None => self.run(step, clone, &mut job),
            }
        }
        for (name, output) in entries(&action["outputs"]) {
            job.values.insert(format!("outputs.{name}"), job.expand(&output["value"]));
        }
        job
    }

    fn run(&self, step: &Yaml, clone: &Sandbox, job: &mut Job) {
        let script = step["run"].as_str().unwrap();
        assert!(!script.contains("${{"), "an expression would reach the shell as code: {script}");
        let [output, summary, temp] = ["output", "summary", "temp"].map(|name| clone.home(name));
        fs::create_dir_all(&temp).unwrap();
        [&output, &summary].iter().for_each(|file| fs::write(file, "").unwrap());
        let iron = Path::new(env!("CARGO_BIN_EXE_iron")).parent().filter(|_| self.has_iron);
        let path = env::var_os("PATH").unwrap();
        let path = env::split_paths(&path).filter(|folder| !folder.join("iron").exists());
        let path = env::join_paths(iron.map(Path::to_owned).into_iter().chain(path)).unwrap();

        let mut bash = clone.command("bash");
        bash.args(["--noprofile", "--norc", "-eo", "pipefail", "-c", script]);
        bash.env("PATH", path).env("CARGO_HOME", clone.home("cargo"));
        bash.env("GITHUB_OUTPUT", &output).env("GITHUB_STEP_SUMMARY", &summary);
        bash.env("GITHUB_ACTION_PATH", &self.action).env("RUNNER_TEMP", temp);
        bash.env("GITHUB_WORKSPACE", &clone.folder);
        let url = &self.github.url;
        bash.envs([
            ("GITHUB_SERVER_URL", &**url),
            ("GITHUB_API_URL", url),
            ("GITHUB_GRAPHQL_URL", &format!("{url}/graphql")),
            ("GITHUB_REPOSITORY", "owner/project"),
            ("GITHUB_RUN_ID", "99"),
            ("GITHUB_EVENT_NAME", self.event[0]),
            ("GITHUB_REF", self.event[1]),
            ("GITHUB_SHA", &job.values["github.sha"]),
            ("RUNNER_OS", "Linux"),
            ("RUNNER_ARCH", "X64"),
            // gh is to talk to the stand-in alone.
            ("GH_NO_UPDATE_NOTIFIER", "1"),
            ("DO_NOT_TRACK", "1"),
        ]);
        bash.envs(entries(&step["env"]).map(|(name, value)| (name, job.expand(value))));
        let run = Run::of(&mut bash);

        job.log += &(run.stdout + &run.stderr);
        job.summary += &fs::read_to_string(summary).unwrap();
        job.has_failed = run.code != Some(0) && step["continue-on-error"].as_bool() != Some(true);
        for line in fs::read_to_string(output).unwrap().lines() {
            let (name, value) = line.split_once('=').unwrap();
            let id = step["id"].as_str().unwrap();
            job.values.insert(format!("steps.{id}.outputs.{name}"), value.into());
        }
    }

    /// The names of the caches and artifacts that jobs have left.
    pub(super) fn stored(&self) -> Vec<String> {
        let entries = fs::read_dir(self.origin.home("store")).into_iter().flatten().flatten();
        entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
    }

    fn use_action(&self, uses: &str, step: &Yaml, job: &mut Job) {
        let input = |name: &str| job.expand(&step["with"][name]);
        let path = PathBuf::from(input("path"));
        let store = self.origin.home("store");
        fs::create_dir_all(&store).unwrap();
        match uses.split_once('@').unwrap().0 {
            "actions/upload-artifact" => copy(&path, &store.join(input("name"))),
            "actions/download-artifact" => {
                let prefix = input("pattern").strip_suffix('*').unwrap().to_owned();
                for entry in fs::read_dir(store).unwrap().flatten() {
                    if entry.file_name().to_string_lossy().starts_with(&prefix) {
                        copy(&entry.path(), &path);
                    }
                }
            }
            "actions/cache/save" => copy(&path, &store.join(input("key"))),
            "actions/cache/restore" => {
                let (key, prefix) = (input("key"), input("restore-keys"));
                let is_similar = |name: &String| !prefix.is_empty() && name.starts_with(&prefix);
                let is_hit = store.join(&key).exists();
                let found =
                    if is_hit { Some(key) } else { self.stored().into_iter().find(is_similar) };
                found.inspect(|name| copy(&store.join(name), &path));
                let id = step["id"].as_str().unwrap_or_default();
                job.values.insert(format!("steps.{id}.outputs.cache-hit"), is_hit.to_string());
            }
            other => panic!("there is no stand-in for {other}"),
        }
    }
}

impl Job {
    fn expand(&self, template: &Yaml) -> String {
        let first_set = |found: &Captures<'_>| {
            let mut values = found[1].split(" || ").filter_map(|name| self.values.get(name));
            values.find(|value| !value.is_empty()).cloned().unwrap_or_default()
        };
        let expression = Regex::new(r"\$\{\{ (.*?) \}\}").unwrap();
        expression.replace_all(template.as_str().unwrap_or_default(), first_set).into_owned()
    }

    fn holds(&self, test: &str) -> bool {
        let [name, operator, literal] = test.split(' ').collect::<Vec<_>>()[..] else {
            panic!("the stand-in cannot evaluate {test}");
        };
        let value = self.values.get(name).map_or("", String::as_str);
        (value == literal.trim_matches('\'')) == (operator == "==")
    }

    /// Whether the job failed, and the action's `exit-code`.
    #[track_caller]
    pub(super) fn ends(self, has_failed: bool, code: &str) -> Self {
        let found = (self.has_failed, &*self.values["outputs.exit-code"]);
        assert_eq!(found, (has_failed, code), "{}\n{}", self.summary, self.log);
        self
    }

    #[track_caller]
    pub(super) fn reports(self, text: &str) -> Self {
        assert!(self.summary.contains(text), "no {text:?} in:\n{}\n{}", self.summary, self.log);
        self
    }

    #[track_caller]
    pub(super) fn leads_with(self, text: &str) -> Self {
        let first = self.summary.lines().next().unwrap_or_default();
        assert!(first.contains(text), "{text:?} does not lead:\n{}\n{}", self.summary, self.log);
        self
    }
}

fn entries(map: &Yaml) -> impl Iterator<Item = (&str, &Yaml)> {
    map.as_hash().into_iter().flatten().map(|(name, value)| (name.as_str().unwrap(), value))
}

/// Copies a file or the contents of a folder, if it is there. Links and times are kept, as in a cache.
fn copy(from: &Path, to: &Path) {
    if from.exists() {
        fs::create_dir_all(to.parent().unwrap()).unwrap();
        let from = if from.is_dir() { from.join(".") } else { from.to_owned() };
        assert!(Command::new("cp").arg("-af").arg(from).arg(to).status().unwrap().success());
    }
}
