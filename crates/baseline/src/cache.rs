//! One cached checkout for each working tree, which one iron at a time may use.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Component, Path, PathBuf};

use git2::Oid;
use sha2::{Digest, Sha256};

use crate::error::at;
use crate::export::export;
use crate::{Error, Repository};

/// Enough hexadecimal digits to tell one user's working trees apart.
const KEY_DIGITS: usize = 10;

/// The longest name that file systems allow.
const LONGEST_NAME: usize = 255;

/// A folder that holds one of these is build output, which the two sides must not share.
const BUILD_MARKS: [&str; 3] = [".rustc_info.json", "CMakeCache.txt", "build.ninja"];

const LOCK_FILES: [&str; 7] = [
    "Cargo.lock",
    "go.sum",
    "uv.lock",
    "poetry.lock",
    "package-lock.json",
    "pnpm-lock.yaml",
    "yarn.lock",
];

/// Another commit of a project, outside its working tree. No other iron can use it until this is
/// dropped.
#[derive(Debug)]
pub struct Checkout {
    /// The top of the checkout.
    top: PathBuf,
    /// The folder for the lock and for what is known of the checkout.
    state: PathBuf,
    root: PathBuf,
    aliases: [PathBuf; 2],
    _lock: File,
}

impl Repository {
    /// Checks `commit` out under `cache`, with its submodules, and links the paths of `share` to
    /// the working tree's. Gives `None` while another iron is using the checkout.
    pub fn check_out(
        &self,
        commit: &str,
        cache: &Path,
        share: &[PathBuf],
    ) -> Result<Option<Checkout>, Error> {
        let commit = self.commit(commit)?.id();
        let Some(checkout) = self.lock(cache)? else { return Ok(None) };
        let shared: Vec<PathBuf> =
            share.iter().map(|path| self.shareable(path)).collect::<Result<_, _>>()?;

        // This record is absent while the files change, so a killed iron leaves no half checkout.
        let record = checkout.state.join("commit");
        let wanted = format!("{commit}\n{shared:?}\n");
        let found = fs::read_to_string(&record).unwrap_or_default();
        // A build or a run may have written to the commit's own files.
        let is_intact = || {
            let copy = Self::discover(&checkout.top)
                .ok()
                .flatten()
                .filter(|copy| copy.top == checkout.top);
            copy.is_some_and(|copy| copy.changed_files().is_ok_and(|files| files.is_empty()))
        };
        if found == wanted && is_intact() {
            return self.copy_lock_files(&checkout, commit).map(|()| Some(checkout));
        }
        remove(&record)?;
        checkout.set_built(None)?;
        // Going back in history could leave a program that the older commit does not build.
        let moves_on = found.split_once('\n').is_some_and(|(old, rest)| {
            let is_ancestor =
                |old| old == commit || self.git.graph_descendant_of(commit, old).unwrap_or(false);
            wanted.ends_with(rest) && Oid::from_str(old).is_ok_and(is_ancestor)
        });
        if moves_on {
            shared.iter().try_for_each(|path| remove(&checkout.top.join(path)))?;
        } else {
            remove(&checkout.top)?;
        }
        export(&self.git, commit, &checkout.top)?;
        for (path, given) in shared.iter().zip(share) {
            link_shared(&checkout.top, path, &self.top.join(path), given)?;
        }
        self.copy_lock_files(&checkout, commit)?;
        fs::write(&record, wanted).map_err(at(&record))?;
        Ok(Some(checkout))
    }

    /// Libraries often keep their lock file out of git. Left to itself the base would get other
    /// versions of its dependencies, which is enough to move a benchmark by a tenth.
    fn copy_lock_files(&self, checkout: &Checkout, commit: Oid) -> Result<(), Error> {
        let is_in = |commit: &str, path: &Path| {
            self.commit(commit)
                .is_ok_and(|commit| commit.tree().is_ok_and(|tree| tree.get_path(path).is_ok()))
        };
        for path in
            self.prefix.ancestors().flat_map(|folder| LOCK_FILES.map(|name| folder.join(name)))
        {
            let (ours, theirs) = (fs::read(self.top.join(&path)).ok(), checkout.top.join(&path));
            let is_untracked = !is_in("HEAD", &path) && !is_in(&commit.to_string(), &path);
            let has_place = theirs.parent().is_some_and(Path::is_dir);
            if let Some(ours) = ours.filter(|ours| {
                is_untracked && has_place && fs::read(&theirs).ok().as_ref() != Some(ours)
            }) {
                checkout.set_built(None)?;
                fs::write(&theirs, ours).map_err(at(&theirs))?;
            }
        }
        Ok(())
    }

    fn lock(&self, cache: &Path) -> Result<Option<Checkout>, Error> {
        fs::create_dir_all(cache).map_err(at(cache))?;
        let cache = cache.canonicalize().map_err(at(cache))?;
        let digest = Sha256::digest(self.top.as_os_str().as_encoded_bytes());
        let key = &format!("{digest:x}")[..KEY_DIGITS];
        let state = cache.join(format!("{key}.state"));
        fs::create_dir_all(&state).map_err(at(&state))?;
        let path = state.join("lock");
        let lock = File::create(&path).map_err(at(&path))?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(cause)) => return Err(Error::Io { path, cause }),
        }

        // The length of a path moves a program's stack and strings, and so its timings.
        let spare = self.top.as_os_str().len().saturating_sub(cache.as_os_str().len() + 1);
        let top = cache.join(format!("{key:_<0$}", spare.min(LONGEST_NAME)));
        let mut aliases = [top.clone(), self.top.clone()];
        if cfg!(unix) && aliases[0].as_os_str().len() != aliases[1].as_os_str().len() {
            for (alias, name) in aliases.iter_mut().zip(["a", "b"]) {
                let link = state.join(name);
                remove(&link)?;
                symlink(alias, &link).map_err(at(&link))?;
                *alias = link;
            }
        }
        let project = |top: &Path| top.join(&self.prefix).components().collect::<PathBuf>();
        let (root, aliases) = (project(&top), aliases.map(|alias| project(&alias)));
        Ok(Some(Checkout { top, state, root, aliases, _lock: lock }))
    }

    /// The path from the top of the working tree.
    fn shareable(&self, given: &Path) -> Result<PathBuf, Error> {
        let refuse = |cause| Err(Error::Share { path: given.to_owned(), cause });
        let mut path = self.prefix.clone();
        for part in given.components() {
            match part {
                Component::Normal(name) if name != ".git" => path.push(name),
                Component::CurDir => {}
                Component::ParentDir if path.pop() => {}
                _ => return refuse("it must be a relative path inside the repository"),
            }
        }
        let source = self.top.join(&path);
        if !source.exists() {
            refuse("the working tree does not have it")
        } else if BUILD_MARKS.iter().any(|mark| source.join(mark).exists()) {
            refuse("it is build output, so both sides would run the same program")
        } else {
            Ok(path)
        }
    }
}

impl Checkout {
    /// The project's folder in the checkout.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Paths of equal length to the project's folder in the checkout and in the working tree.
    #[doc(hidden)]
    pub fn aliases(&self) -> [&Path; 2] {
        [&self.aliases[0], &self.aliases[1]]
    }

    /// Whether the last build of this commit went through, with this very recipe.
    #[doc(hidden)]
    pub fn is_built(&self, recipe: &str) -> bool {
        fs::read(self.state.join("built")).is_ok_and(|hash| hash == *Sha256::digest(recipe))
    }

    /// Records a hash of the recipe that was built, or that there is no whole build.
    #[doc(hidden)]
    pub fn set_built(&self, recipe: Option<&str>) -> Result<(), Error> {
        let path = self.state.join("built");
        match recipe {
            Some(recipe) => fs::write(&path, Sha256::digest(recipe)).map_err(at(&path)),
            None => remove(&path),
        }
    }
}

fn link_shared(top: &Path, path: &Path, source: &Path, given: &Path) -> Result<(), Error> {
    let link = top.join(path);
    let is_behind_link = link.ancestors().take_while(|&part| part != top).any(Path::is_symlink);
    if is_behind_link || link.exists() {
        let cause = "the base has it already; share only the ignored files within it";
        return Err(Error::Share { path: given.to_owned(), cause });
    }
    let make = || fs::create_dir_all(link.parent().unwrap_or(top)).and(symlink(source, &link));
    make().map_err(at(&link))
}

/// Removes a file, a folder or a link, and never what a link points to.
fn remove(path: &Path) -> Result<(), Error> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path).map_err(at(path)),
        Ok(_) => fs::remove_file(path).or_else(|_| fs::remove_dir(path)).map_err(at(path)),
        Err(_) => Ok(()),
    }
}

#[cfg(unix)]
fn symlink(source: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(source, link)
}

#[cfg(windows)]
fn symlink(source: &Path, link: &Path) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if source.is_dir() { symlink_dir(source, link) } else { symlink_file(source, link) }
}
