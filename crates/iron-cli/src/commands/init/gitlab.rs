//! The job that runs iron on merge requests. Its template and scripts are iron's to replace, while
//! `.gitlab-ci.yml` is the user's and is written only where there is none.

use std::fs;

use iron_runner::Config;

use super::ci::{self, Files};
use super::toolchains::{Language, Setup, quoted};
use crate::error::Result;

const PIPELINE_FILE: &str = ".gitlab-ci.yml";
const TEMPLATE_FILE: &str = ".gitlab/iron/template.yml";

const PIPELINE: &str = include_str!("gitlab/pipeline.yml");
const TEMPLATE: &str = include_str!("gitlab/template.yml");
const SCRIPT: &str = include_str!("gitlab/job.sh");

pub(super) fn plan(config: &Config, source: Option<&str>, force: bool) -> Result<Files> {
    let (top, folder) = ci::locate(config.root())?;
    let setup = Setup::of(config, top);
    let job = PIPELINE.replace("{setup}", &before_script(&setup)?);
    let folder = if folder.is_empty() { "." } else { &folder };
    let mut template = format!("{TEMPLATE}    IRON_WORKING_DIRECTORY: {}\n", literal(folder)?);
    if setup.has_submodules {
        template += "    GIT_SUBMODULE_STRATEGY: recursive\n";
    }
    let mut hints = Vec::new();
    match source {
        Some(url) => template += &format!("    IRON_SOURCE: {}\n", literal(url)?),
        None => hints.push(
            "the job installs iron from a git URL: set the CI/CD variable IRON_SOURCE to it, or \
             run this again with --force --source URL"
                .to_owned(),
        ),
    }
    let mut texts = vec![
        (TEMPLATE_FILE, template),
        (".gitlab/iron/job.sh", SCRIPT.to_owned()),
        (".gitlab/iron/common.sh", ci::COMMON_SCRIPT.to_owned()),
    ];
    let pipeline = top.join(PIPELINE_FILE);
    let names_template = |text: Vec<u8>| String::from_utf8_lossy(&text).contains(TEMPLATE_FILE);
    if pipeline.symlink_metadata().is_err() {
        texts.push((PIPELINE_FILE, job));
    } else if !fs::read(pipeline).is_ok_and(names_template) {
        hints.push(format!(
            "{PIPELINE_FILE} was left as it is; add this to it, joining any `include` that it \
             has:\n{job}"
        ));
        hints.push(
            "have your other jobs run in merge request pipelines too, or iron's job alone will \
             decide whether a merge can go ahead"
                .into(),
        );
    }
    hints.push(format!(
        "commit .gitlab and {PIPELINE_FILE}; the job only informs until it says \
         `allow_failure: false`, and it writes a note once IRON_GITLAB_TOKEN is set"
    ));
    let mut files = Files::new(top, texts, force)?;
    files.hints = hints;
    Ok(files)
}

/// The image has Rust, and Debian has the other toolchains.
fn before_script(setup: &Setup) -> Result<String> {
    let toolchains = setup.languages.iter().filter_map(|language| match language {
        Language::Go => Some("golang-go"),
        Language::Python => Some("python3-dev python3-venv"),
        Language::Node => Some("npm"),
        Language::Rust | Language::Cpp => None,
    });
    let packages =
        Vec::from_iter(["jq"].into_iter().chain(toolchains).chain(setup.packages.iter().copied()));
    let mut text =
        format!("    - apt-get update -qq && apt-get install -y -qq {}\n", packages.join(" "));
    let on_path =
        setup.python_programs.iter().map(|own| format!("PATH=$(realpath {}):$PATH", quoted(own)));
    for command in setup.commands.iter().cloned().chain(on_path) {
        text += &format!("    - {}\n", serde_json::to_string(&command)?);
    }
    Ok(text)
}

/// A YAML string in which GitLab expands no variable.
fn literal(text: &str) -> Result<String> {
    Ok(serde_json::to_string(&text.replace('$', "$$"))?)
}
