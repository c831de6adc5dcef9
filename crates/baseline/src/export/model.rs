//! What a working tree has and what it lacks.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use crate::error::Error;
use crate::git::command::{Git, GitTree};
use crate::git::program::index_of;
use crate::lfs;

/// A working tree, as the model for checkouts of its other commits.
#[derive(Debug)]
pub(crate) struct Model {
    pub(super) tree: GitTree,
    /// The patterns of a sparse checkout.
    pub(super) sparse: Option<String>,
    pub(super) lfs: lfs::Holdings,
    /// Each submodule by its path. One that is not checked out has no model.
    pub(super) submodules: BTreeMap<PathBuf, Option<Model>>,
}

impl Model {
    pub(crate) fn of(tree: GitTree) -> Result<Self, Error> {
        let is_sparse = tree.git().args(["config", "--bool", "core.sparseCheckout"]).answer()?;
        let sparse = match is_sparse.as_deref() {
            Some("true") => fs::read(tree.git_path("info/sparse-checkout")?).ok(),
            _ => None,
        };
        let sparse = sparse.map(|patterns| String::from_utf8_lossy(&patterns).into_owned());
        let mut submodules = BTreeMap::new();
        for (path, _) in listed(tree.git())? {
            let inner = tree.at(&tree.top.join(&path));
            submodules.insert(path, inner.git_dir.exists().then(|| Self::of(inner)).transpose()?);
        }
        Ok(Self { lfs: lfs::Holdings::of(&tree)?, tree, sparse, submodules })
    }

    /// A repository that has no working tree to be like.
    pub(super) fn without_files(tree: GitTree) -> Self {
        Self { tree, sparse: None, lfs: lfs::Holdings::default(), submodules: BTreeMap::new() }
    }

    /// Text that changes with what the working tree leaves out. It is empty if that is nothing.
    pub(crate) fn omissions(&self) -> String {
        let pointers = self.lfs.pointers.iter().map(|path| format!("pointer {path:?}\n"));
        let submodules = self.submodules.iter().filter_map(|(path, model)| match model {
            None => Some(format!("no submodule {path:?}\n")),
            Some(model) => {
                let inner = model.omissions();
                (!inner.is_empty()).then(|| format!("in {path:?}: {inner:?}\n"))
            }
        });
        self.sparse.clone().into_iter().chain(pointers).chain(submodules).collect()
    }
}

/// The path and the commit of each submodule in an index.
pub(super) fn listed(git: Git) -> Result<Vec<(PathBuf, String)>, Error> {
    Ok(index_of(git)?
        .into_iter()
        .filter_map(|entry| Some((entry.path, entry.submodule?)))
        .collect())
}
