//! What the set-ups for GitHub and GitLab have in common.

use std::fs;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use iron_baseline::Repository;
use iron_envelope::write_atomically;
use iron_runner::Config;

use crate::error::{Error, Result};
use crate::ui;

/// The shell functions that both systems' scripts read.
pub(super) const COMMON_SCRIPT: &str = include_str!("github/common.sh");

/// Files that can be written without losing anything that the user wants kept.
pub(super) struct Files {
    top: PathBuf,
    /// Each file's path from the top of the repository, and its text.
    texts: Vec<(&'static str, String)>,
    /// What the user has to do once they are written.
    pub hints: Vec<String>,
}

impl Files {
    /// Refuses to replace a file that has other contents, unless `force` is set.
    pub(super) fn new(top: &Path, texts: Vec<(&'static str, String)>, force: bool) -> Result<Self> {
        let differs = |(name, text): &&(&str, String)| {
            let path = top.join(name);
            path.exists() && !fs::read(path).is_ok_and(|old| old == text.as_bytes())
        };
        if let Some((name, _)) = texts.iter().find(differs).filter(|_| !force) {
            return Err(Error::new(format!("{name} is there already, with other contents"))
                .hint("--force replaces it and iron's other CI files, and keeps iron.toml"));
        }
        Ok(Self { top: top.to_owned(), texts, hints: Vec::new() })
    }

    pub(super) fn write(&self) -> Result<()> {
        for (name, text) in &self.texts {
            write_atomically(&self.top.join(name), text.as_bytes())?;
            ui::note(format!("wrote {name}"));
        }
        self.hints.iter().for_each(ui::hint);
        Ok(())
    }
}

/// The top of the repository, and the path from there to `project`, with forward slashes.
pub(super) fn locate(project: &Path) -> Result<(&Path, String)> {
    let top = project.ancestors().find(|folder| folder.join(".git").exists());
    let top = top.ok_or_else(|| {
        Error::new("a CI job belongs in a git repository, and this folder is in none")
            .hint("run `git init` first")
    })?;
    Ok((top, project.strip_prefix(top)?.to_string_lossy().replace(MAIN_SEPARATOR, "/")))
}

/// Checks the value of `--source`, which cargo must understand and everyone may read.
pub(super) fn source(url: &str) -> std::result::Result<String, &'static str> {
    let (scheme, rest) = url
        .split_once("://")
        .ok_or("write it as a URL, such as https://HOST/PATH or ssh://git@HOST/PATH")?;
    let user = rest.split('/').next().and_then(|host| Some(host.rsplit_once('@')?.0));
    if user.is_some_and(|user| scheme != "ssh" || user.contains(':')) {
        return Err("leave out the credentials, since the job's file is committed");
    }
    Ok(url.to_owned())
}

/// The branch that pull requests go into, as far as the repository shows.
pub(super) fn base_branch(config: &Config) -> String {
    let repository = Repository::discover(config.root()).ok().flatten();
    let base = repository.and_then(|own| own.merge_base(config.baseline_ref()).ok());
    let name =
        base.as_ref().map(|base| &*base.reference).or(config.baseline_ref()).unwrap_or("main");
    ["origin/", "upstream/"]
        .iter()
        .find_map(|remote| name.strip_prefix(remote))
        .unwrap_or(name)
        .to_owned()
}
