//! The workflow that runs iron on pull requests, and a copy of the action that it uses.

use std::fs;
use std::path::{Path, PathBuf};

use iron_envelope::write_atomically;

use crate::error::{Error, Result};
use crate::ui;

// These two are links to the action in `.github`, so that there is one copy of it.
const ACTION: &str = include_str!("github/action.yml");
const SCRIPT: &str = include_str!("github/action.sh");
const _: () = assert!(SCRIPT.len() > 1000, "check iron out with git's core.symlinks set to true");

const WORKFLOW: &str = include_str!("github/workflow.yml");
const DEFAULT_SOURCE: &str = "${{ vars.IRON_SOURCE }}";

/// Files that can be written without losing anything that the user wants kept.
pub(super) struct Files {
    top: PathBuf,
    texts: [(&'static str, String); 3],
    has_source: bool,
}

impl Files {
    /// `project` is the folder of `iron.toml`.
    pub(super) fn plan(project: &Path, source: Option<&str>, force: bool) -> Result<Self> {
        let top = project.ancestors().find(|folder| folder.join(".git").exists());
        let top = top.ok_or_else(|| {
            Error::new("a workflow belongs in a git repository, and this folder is in none")
                .hint("run `git init` first")
        })?;
        let mut workflow = match source {
            Some(url) => WORKFLOW.replace(DEFAULT_SOURCE, &literal(url)?),
            None => WORKFLOW.to_owned(),
        };
        let folder = slashed(project.strip_prefix(top)?);
        if !folder.is_empty() {
            workflow += &format!("          working-directory: {}\n", literal(&folder)?);
        }
        let texts = [
            (".github/workflows/iron.yml", workflow),
            (".github/actions/iron/action.yml", ACTION.to_owned()),
            (".github/actions/iron/action.sh", SCRIPT.to_owned()),
        ];
        let differs = |(name, text): &&(&str, String)| {
            let path = top.join(name);
            path.exists() && !fs::read(path).is_ok_and(|old| old == text.as_bytes())
        };
        if let Some((name, _)) = texts.iter().find(differs).filter(|_| !force) {
            return Err(Error::new(format!("{name} is there already, with other contents"))
                .hint("--force replaces the workflow and the action, and keeps iron.toml"));
        }
        Ok(Self { top: top.to_owned(), texts, has_source: source.is_some() })
    }

    pub(super) fn write(&self) -> Result<()> {
        for (name, text) in &self.texts {
            write_atomically(&self.top.join(name), text.as_bytes())?;
            ui::note(format!("wrote {name}"));
        }
        if !self.has_source {
            ui::hint(
                "the workflow installs iron from a git URL: set the repository variable \
                 IRON_SOURCE to it, or run this again with --force --source URL",
            );
        }
        ui::hint("commit .github; the job only informs until its workflow says `strict: true`");
        Ok(())
    }
}

/// Checks the value of `--source`, which cargo must understand and everyone may read.
pub(super) fn source(url: &str) -> std::result::Result<String, &'static str> {
    let (scheme, rest) = url
        .split_once("://")
        .ok_or("write it as a URL, such as https://HOST/PATH or ssh://git@HOST/PATH")?;
    let user = rest.split('/').next().and_then(|host| Some(host.rsplit_once('@')?.0));
    if user.is_some_and(|user| scheme != "ssh" || user.contains(':')) {
        return Err("leave out the credentials, since the workflow is committed");
    }
    Ok(url.to_owned())
}

/// A YAML string in which GitHub evaluates nothing.
fn literal(text: &str) -> Result<String> {
    if text.contains("${{") {
        return Err(Error::new(format!("GitHub would take {text} for an expression"))
            .hint("use a name without ${{"));
    }
    Ok(serde_json::to_string(text)?)
}

/// A relative path as a workflow has it on every system.
fn slashed(path: &Path) -> String {
    path.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}
