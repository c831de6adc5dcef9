//! Temporary folders, which are deleted when they are dropped.

use tempfile::TempDir;

use crate::Error;

pub fn temporary_folder() -> Result<TempDir, Error> {
    tempfile::Builder::new()
        .prefix("iron-")
        .tempdir()
        .map_err(Error::system("make a temporary folder"))
}
