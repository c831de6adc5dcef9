//! A shared `node_modules` has the working tree's packages. A checkout whose lock file asks for
//! others gets a `node_modules` of its own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use iron_host::digest::short_digest;
use iron_process::{Error, Untimed};
use serde_json::Value;

const PACKAGES: &str = "node_modules";
const MANIFEST: &str = "package.json";
const NPM_LOCK: &str = "package-lock.json";

/// In a `node_modules` that iron installed, this file has the digest of what was asked for.
const STAMP: &str = ".iron-installed";

/// Each lock file, and the command that installs what it says. Yarn 2 still takes Yarn 1's flag.
const INSTALLERS: [(&str, &str); 6] = [
    ("pnpm-lock.yaml", "pnpm install --frozen-lockfile"),
    ("yarn.lock", "yarn install --frozen-lockfile"),
    ("bun.lock", "bun install --frozen-lockfile"),
    ("bun.lockb", "bun install --frozen-lockfile"),
    ("npm-shrinkwrap.json", NPM_INSTALL),
    (NPM_LOCK, NPM_INSTALL),
];

/// Unlike `npm ci`, it also serves a commit that has no lock file of its own.
const NPM_INSTALL: &str =
    "npm install --no-save --include=dev --prefer-offline --no-audit --no-fund";

/// The keys of a manifest that choose what is installed.
const DEPENDENCY_KEYS: [&str; 6] =
    ["dependencies", "devDependencies", "optionalDependencies", "overrides", "resolutions", "pnpm"];

/// Installs in the checkout where `untimed` runs. `shared` are paths from that folder, and from its
/// counterpart `working`. It gives those of them that are now the checkout's own.
pub(crate) fn install_node_packages(
    working: &Path,
    shared: &[PathBuf],
    untimed: &mut Untimed<'_>,
    announce: &mut dyn FnMut(&str),
) -> Result<Vec<PathBuf>, Error> {
    let own = untimed.folder().to_owned();
    // The packages of a workspace are all installed from the folder of its lock file.
    let mut workspaces: BTreeMap<&Path, Vec<&Path>> = BTreeMap::new();
    for package in shared.iter().filter(|path| path.ends_with(PACKAGES)).flat_map(|p| p.parent()) {
        let top = package.ancestors().find(|above| installer(&working.join(above)).is_some());
        workspaces.entry(top.unwrap_or(package)).or_default().push(package);
    }
    let mut installed = Vec::new();
    for (top, packages) in workspaces {
        let (wanted, folder) = (asked_for(&own, top, &packages), own.join(top));
        if wanted == asked_for(working, top, &packages) || !folder.join(MANIFEST).exists() {
            continue;
        }
        if let Some(package) = stale_package(&working.join(top)) {
            return Err(Error::Invalid(format!(
                "the working tree's {package} is not the version in its {NPM_LOCK}, so an upgrade \
                 would go unmeasured; run `npm install`"
            )));
        }
        installed.extend(packages.iter().map(|package| package.join(PACKAGES)));
        let stamp = folder.join(PACKAGES).join(STAMP);
        if fs::read_to_string(&stamp).is_ok_and(|stamp| stamp == wanted) {
            continue;
        }
        for package in &packages {
            unshare(&own.join(package).join(PACKAGES))
                .map_err(Error::system("unshare packages"))?;
        }
        let (file, command) = installer(&folder).unwrap_or((MANIFEST, NPM_INSTALL));
        announce(&format!("installing the packages of its own {file}: {command}"));
        let place = untimed.place.in_folder(folder);
        let (launcher, stop) = (&mut *untimed.launcher, untimed.stop);
        Untimed { launcher, stop, place: &place, timeout: None }.require(command.split(' ')).map_err(
            |error| match error {
                Error::Command { command, reason, output } => {
                    let reason = format!("{reason}, and this commit's {file} asks for other packages than the working tree's");
                    Error::Command { command, reason, output }
                }
                other => other,
            },
        )?;
        iron_harness::write_support(&stamp, &wanted)?;
    }
    Ok(installed)
}

/// Removes a link, or a folder of links, and never what they lead to.
pub(crate) fn unshare(packages: &Path) -> io::Result<()> {
    match fs::remove_dir_all(packages) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

fn installer(folder: &Path) -> Option<(&'static str, &'static str)> {
    INSTALLERS.into_iter().find(|(lock, _)| folder.join(lock).exists())
}

fn read_json(file: &Path) -> Value {
    serde_json::from_slice(&fs::read(file).unwrap_or_default()).unwrap_or_default()
}

/// A digest of what one tree's workspace asks to have installed.
fn asked_for(root: &Path, top: &Path, packages: &[&Path]) -> String {
    let lock = installer(&root.join(top)).map(|(name, _)| {
        let file = root.join(top).join(name);
        // A release changes the workspace's own versions, which are in npm's lock file too.
        match read_json(&file)["packages"].as_object() {
            Some(all) => {
                let installed = all.iter().filter(|(path, _)| path.contains(PACKAGES));
                format!("{:?}", Vec::from_iter(installed)).into_bytes()
            }
            None => fs::read(file).unwrap_or_default(),
        }
    });
    let manifests = packages.iter().chain([&top]).map(|package| {
        let manifest = read_json(&root.join(package).join(MANIFEST));
        DEPENDENCY_KEYS.map(|key| manifest[key].to_string())
    });
    short_digest(&(lock, Vec::from_iter(manifests)))
}

/// A package that is installed in another version than npm's lock file in this folder has.
fn stale_package(folder: &Path) -> Option<String> {
    let lock = read_json(&folder.join(installer(folder).filter(|it| it.1 == NPM_INSTALL)?.0));
    let mut locked = lock["packages"].as_object()?.iter().filter(|(p, _)| p.contains(PACKAGES));
    let stale = locked.find(|(path, entry)| {
        let installed = read_json(&folder.join(path).join(MANIFEST));
        let versions = installed["version"].as_str().zip(entry["version"].as_str());
        versions.is_some_and(|(one, other)| one.trim_start_matches('v') != other)
    });
    stale.map(|(path, _)| path.clone())
}

#[cfg(test)]
mod tests {
    use iron_harness::write_support;
    use serde_json::json;

    use super::*;

    fn project(own_version: &str, locked: &str) -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        let packages =
            json!({ "": { "version": own_version }, "node_modules/dep": { "version": locked } });
        for (name, json) in [
            (NPM_LOCK, json!({ "packages": packages })),
            (MANIFEST, json!({ "version": own_version, "dependencies": { "dep": "*" } })),
            ("node_modules/dep/package.json", json!({ "version": "1.0.0" })),
        ] {
            write_support(&folder.path().join(name), &json.to_string()).unwrap();
        }
        folder
    }

    #[test]
    fn an_upgrade_asks_for_other_packages_and_a_release_does_not() {
        let all = [project("1.0.0", "1.0.0"), project("1.1.0", "1.0.0"), project("1.0.0", "2.0.0")];
        let [old, released, upgraded] =
            all.each_ref().map(|own| asked_for(own.path(), "".as_ref(), &[]));
        assert!(old == released && old != upgraded);
        let stale = all.each_ref().map(|own| stale_package(own.path()));
        assert_eq!(stale, [None, None, Some("node_modules/dep".into())]);
    }
}
