//! The variables that `cargo bench` gives a benchmark's program.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::{Message, Package};
use iron_process::{Env, Untimed};

use crate::program::Program;

/// The variable by which this system finds shared libraries.
const LIBRARY_PATH: &str = if cfg!(windows) {
    "PATH"
} else if cfg!(target_os = "macos") {
    "DYLD_FALLBACK_LIBRARY_PATH"
} else {
    "LD_LIBRARY_PATH"
};

/// `messages` are those of the build that made the program.
pub(super) fn inherit(
    program: &mut Program,
    package: &Package,
    messages: &[u8],
    untimed: &mut Untimed<'_>,
) {
    let is_set = |name: &str| untimed.place.variables().contains_key(&OsString::from(name));
    program.inherited.extend(configured(&config_folders(untimed), is_set));
    program.inherited.extend(of_package(package));
    // The program lies in `deps`, within the folder of its profile.
    let folders = Path::new(&program.words[0]).ancestors().skip(1).take(2);
    let folders = Vec::from_iter(folders.map(PathBuf::from));
    let mut libraries = Vec::new();
    for message in Message::parse_stream(messages).flatten() {
        let Message::BuildScriptExecuted(script) = message else { continue };
        let paths = script.linked_paths.iter().map(|path| path.as_str());
        let paths = paths.map(|path| PathBuf::from(path.split_once('=').map_or(path, |it| it.1)));
        libraries.extend(paths.filter(|path| folders.iter().any(|own| path.starts_with(own))));
        if script.package_id == package.id {
            program.inherited.insert("OUT_DIR".into(), script.out_dir.into());
            let own = script.env.into_iter().map(|(name, value)| (name.into(), value.into()));
            program.inherited.extend(own);
        }
    }
    libraries.extend(folders);
    let standard = untimed.run(["rustc", "--print=target-libdir"], &[]);
    let standard = iron_readers::plain::text(standard.stdout.bytes());
    libraries.extend(standard.lines().map(PathBuf::from));
    program.search_first(LIBRARY_PATH, libraries, untimed);
}

fn of_package(package: &Package) -> impl Iterator<Item = (OsString, OsString)> {
    let Package { version, manifest_path, .. } = package;
    let text = |field: &Option<String>| field.clone().unwrap_or_default();
    let variables = [
        ("MANIFEST_DIR", manifest_path.parent().map(ToString::to_string).unwrap_or_default()),
        ("MANIFEST_PATH", manifest_path.to_string()),
        ("PKG_NAME", package.name.to_string()),
        ("PKG_VERSION", version.to_string()),
        ("PKG_VERSION_MAJOR", version.major.to_string()),
        ("PKG_VERSION_MINOR", version.minor.to_string()),
        ("PKG_VERSION_PATCH", version.patch.to_string()),
        ("PKG_VERSION_PRE", version.pre.to_string()),
        ("PKG_AUTHORS", package.authors.join(":")),
        ("PKG_DESCRIPTION", text(&package.description)),
        ("PKG_HOMEPAGE", text(&package.homepage)),
        ("PKG_REPOSITORY", text(&package.repository)),
        ("PKG_LICENSE", text(&package.license)),
    ];
    variables.into_iter().map(|(name, value)| (format!("CARGO_{name}").into(), value.into()))
}

/// The folders in which Cargo looks for its settings. An earlier one overrides a later one.
fn config_folders(untimed: &Untimed<'_>) -> Vec<PathBuf> {
    let home = untimed.variable("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(std::env::home_dir()?.join(".cargo")));
    untimed.folder().ancestors().map(|above| above.join(".cargo")).chain(home).collect()
}

/// What the `[env]` tables in these folders set. They give way to a variable that `is_set`, unless
/// they say `force`.
fn configured(folders: &[PathBuf], is_set: impl Fn(&str) -> bool) -> Env {
    let mut entries = BTreeMap::new();
    for folder in folders.iter().rev() {
        let read = |name| fs::read_to_string(folder.join(name)).ok();
        let text = read("config").or_else(|| read("config.toml")).unwrap_or_default();
        let table = text.parse::<toml::Table>().ok().and_then(|mut file| file.remove("env"));
        if let Some(toml::Value::Table(table)) = table {
            entries.extend(table.into_iter().map(|(name, entry)| (name, (entry, folder))));
        }
    }
    let variable = |(name, (entry, folder)): (String, (toml::Value, &PathBuf))| {
        let says = |key| entry.get(key).and_then(toml::Value::as_bool) == Some(true);
        let text = entry.get("value").unwrap_or(&entry).as_str()?;
        let value = if says("relative") { folder.parent()?.join(text) } else { text.into() };
        (says("force") || !is_set(&name)).then(|| (name.into(), value.into()))
    };
    entries.into_iter().filter_map(variable).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::program::write_support;

    #[test]
    fn the_nearest_table_wins_and_only_force_replaces_a_variable() {
        let top = iron_process::temporary_folder().unwrap();
        let folders = ["inner/.cargo", ".cargo"].map(|folder| top.path().join(folder));
        let inner = "[env]\nA = 'near'\nSET = 'no'\nFORCED = { value = 'yes', force = true }";
        let outer = "[env]\nA = 'far'\nDATA = { value = 'data', relative = true }";
        for (folder, text) in folders.iter().zip([inner, outer]) {
            write_support(&folder.join("config.toml"), text).unwrap();
        }
        let expected: [(_, OsString); 3] = [
            ("A", "near".into()),
            ("DATA", top.path().join("data").into()),
            ("FORCED", "yes".into()),
        ];
        assert_eq!(
            configured(&folders, |name| ["SET", "FORCED"].contains(&name)),
            Env::from_iter(expected.map(|(name, value)| (name.into(), value)))
        );
    }
}
