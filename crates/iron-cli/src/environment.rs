//! What iron takes from its surroundings: the project, variables and signals.

use std::env;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use iron_gate::{Rules, Settings};
use iron_runner::Config;
use iron_verdict::{Options, Patterns};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::error::{Error, Result};
use crate::ui;

static INTERRUPTED: OnceLock<Arc<AtomicBool>> = OnceLock::new();

/// From now on Ctrl-C only sets this flag, so that what has been measured can be reported.
pub(crate) fn catch_interrupts() -> Arc<AtomicBool> {
    let catch = || {
        let flag = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM].into_iter().chain(hangup()) {
            _ = signal_hook::flag::register(signal, Arc::clone(&flag));
        }
        flag
    };
    Arc::clone(INTERRUPTED.get_or_init(catch))
}

/// The signal of a closed terminal, unless `nohup` has said that iron is to outlive it.
fn hangup() -> Option<i32> {
    // Neither rustix nor nix can read a signal's action without replacing it.
    #[cfg(unix)]
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only reads.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &mut current);
        (current.sa_sigaction != libc::SIG_IGN).then_some(libc::SIGHUP)
    }
    #[cfg(not(unix))]
    None
}

pub(crate) fn is_interrupted() -> bool {
    INTERRUPTED.get().is_some_and(|flag| flag.load(Ordering::Relaxed))
}

pub(crate) fn folder() -> Result<PathBuf> {
    env::current_dir().map_err(|cause| Error::from(cause).about("cannot use the current folder"))
}

/// The nearest `iron.toml`, if there is one.
pub(crate) fn config() -> Result<Option<Config>> {
    Ok(Config::find(&folder()?)?)
}

/// The same, with the rules of the base wherever this branch loosens them.
pub(crate) fn config_held_to_base(accept: Patterns) -> Result<Option<Config>> {
    let Some(config) = config()? else { return Ok(None) };
    let mut settings = settings(Options::default());
    settings.options.accept = accept;
    let rules = Rules::of_branch(&config, &settings)?;
    rules.warnings().for_each(|warning| ui::warn(warning.message));
    Ok(Some(rules.config))
}

/// The nearest `iron.toml`, or else an empty one in the folder that holds `baselines/`.
pub(crate) fn config_or_empty() -> Result<Config> {
    config()?.map_or_else(|| Ok(Config::parse(b"", &root(None)?)?), Ok)
}

/// These options, with the cache and the chip that the variables name.
pub(crate) fn settings(options: Options) -> Settings {
    let mut settings = Settings::new(cache());
    (settings.device, settings.options) = (device(), options);
    settings
}

/// A project's `iron.toml`, for a command that measures.
pub(crate) fn project(config: Option<&Config>) -> Result<&Config> {
    let hint = "`iron init` writes one; `iron ab` compares two commands without it";
    match config {
        None => Err(Error::new("there is no iron.toml in this folder or above it").hint(hint)),
        Some(config) if !config.has_benchmarks() => {
            let path = config.root().join(Config::FILE_NAME);
            Err(Error::new(format!("{} has no benchmark", path.display()))
                .hint("add a [[bench]] table with a name and a command"))
        }
        Some(config) => Ok(config),
    }
}

/// The folder that holds `baselines/`: that of `iron.toml`, else the repository's top, else this one.
pub(crate) fn root(config: Option<&Config>) -> Result<PathBuf> {
    let here = folder()?;
    let top = here.ancestors().find(|folder| folder.join(".git").exists());
    Ok(config.map(Config::root).or(top).unwrap_or(&here).to_owned())
}

/// The chip's name, where the user overrides it.
pub(crate) fn device() -> Option<String> {
    env::var("IRON_DEVICE").ok().map(|name| name.trim().to_owned()).filter(|name| !name.is_empty())
}

pub(crate) fn cache() -> PathBuf {
    let path = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let shared = || {
        let stated = path("XDG_CACHE_HOME").or_else(|| path("LOCALAPPDATA"));
        stated.or_else(|| Some(env::home_dir()?.join(".cache"))).unwrap_or_else(env::temp_dir)
    };
    path("IRON_CACHE_DIR").unwrap_or_else(|| shared().join("iron"))
}

/// How many bytes the cache may hold, where the user says.
pub(crate) fn cache_limit() -> Result<Option<u64>> {
    let Some(text) = env::var("IRON_CACHE_GIB").ok().filter(|text| !text.trim().is_empty()) else {
        return Ok(None);
    };
    let gibibytes = text.trim().parse::<f64>().ok().filter(|size| *size >= 0.0);
    let gibibytes = gibibytes.ok_or_else(|| {
        Error::new(format!("IRON_CACHE_GIB is `{text}`, which is not a size"))
            .hint("give a number of GiB, such as 20 or 0.5")
    })?;
    Ok(Some((gibibytes * f64::from(1 << 30)) as u64))
}
