//! The workflow that runs iron on pull requests, and a copy of the action that it uses.

use iron_runner::Config;

use super::ci::{self, Files};
use super::toolchains::{Language, Setup, quoted};
use crate::error::{Error, Result};

// A test keeps the action in iron's own `.github` folder equal to these.
const ACTION: &str = include_str!("github/action.yml");
const SCRIPT: &str = include_str!("github/action.sh");

const WORKFLOW: &str = include_str!("github/workflow.yml");
const DEFAULT_SOURCE: &str = "${{ vars.IRON_SOURCE }}";

pub(super) fn plan(config: &Config, source: Option<&str>, force: bool) -> Result<Files> {
    let (top, folder) = ci::locate(config.root())?;
    let values = [
        ("source", source.map_or(Ok(DEFAULT_SOURCE.to_owned()), literal)?),
        ("branch", literal(&ci::base_branch(config))?),
        ("setup", steps(&Setup::of(config, top))?),
    ];
    let value = |name: &str| values.iter().find(|own| own.0 == name).map(|own| own.1.clone());
    let mut workflow = iron_shell::fill_text(WORKFLOW, value);
    if !folder.is_empty() {
        workflow += &format!("          working-directory: {}\n", literal(&folder)?);
    }
    let texts = vec![
        (".github/workflows/iron.yml", workflow),
        (".github/actions/iron/action.yml", ACTION.to_owned()),
        (".github/actions/iron/action.sh", SCRIPT.to_owned()),
        (".github/actions/iron/common.sh", ci::COMMON_SCRIPT.to_owned()),
    ];
    let mut files = Files::new(top, texts, force)?;
    if source.is_none() {
        let hint = "the workflow installs iron from a git URL: set the repository variable \
                    IRON_SOURCE to it, or run this again with --force --source URL";
        files.hints.push(hint.into());
    }
    let hint = "commit .github; the job only informs until its workflow says `strict: true`";
    files.hints.push(hint.into());
    Ok(files)
}

/// The rest of the checkout's inputs, and the steps that follow it.
fn steps(setup: &Setup) -> Result<String> {
    let mut text =
        if setup.has_submodules { "\n          submodules: recursive" } else { "" }.to_owned();
    let mut add = |step: &str| text += &format!("\n\n      - {}", step.replace('\n', "\n        "));
    for language in &setup.languages {
        match language {
            Language::Rust => add("run: rustup show active-toolchain || rustup toolchain install"),
            Language::Go => {
                add("uses: actions/setup-go@v6\nwith:\n  go-version: stable\n  cache: false")
            }
            Language::Python => {
                add("uses: actions/setup-python@v6\nwith:\n  python-version: \"3.13\"")
            }
            Language::Node => add(
                "uses: actions/setup-node@v6\nwith:\n  node-version: lts/*\n  package-manager-cache: false",
            ),
            Language::Cpp => {}
        }
    }
    if !setup.packages.is_empty() {
        let packages = Vec::from_iter(setup.packages.iter().copied()).join(" ");
        add(&format!("run: sudo apt-get update -qq && sudo apt-get install -y -qq {packages}"));
    }
    let on_path = setup
        .python_programs
        .iter()
        .map(|own| format!("realpath {} >> \"$GITHUB_PATH\"", quoted(own)));
    for command in setup.commands.iter().cloned().chain(on_path) {
        add(&format!("run: {}", literal(&command)?));
    }
    Ok(text)
}

/// A YAML string in which GitHub evaluates nothing.
fn literal(text: &str) -> Result<String> {
    if text.contains("${{") {
        return Err(Error::new(format!("GitHub would take {text} for an expression"))
            .hint("use a name without ${{"));
    }
    Ok(serde_json::to_string(text)?)
}
