use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use iron_render::catalog::{SITE_FOLDERS, is_site_index, site};

use super::shared::{Location, count};
use crate::error::{Error, Result};
use crate::ui;

/// Write the catalog as a static site
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  iron catalog site --dir catalog -o site")]
pub(super) struct Args {
    /// The folder to write it to
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

impl Args {
    pub(super) fn run(self, place: &Location) -> Result<()> {
        let catalog = place.open()?;
        let index = self.output.join("index.html");
        if fs::read(&index).is_ok_and(|page| !is_site_index(&String::from_utf8_lossy(&page))) {
            return Err(Error::new(format!("{} is not a catalog's page", index.display()))
                .hint("choose another folder, or delete that file"));
        }
        let folders = SITE_FOLDERS.map(|name| self.output.join(name));
        for folder in &folders {
            fs::create_dir_all(folder).map_err(cannot("make", folder))?;
        }
        let mut written = HashSet::new();
        for (path, page) in site(&catalog) {
            let path = self.output.join(path);
            fs::write(&path, page).map_err(cannot("write", &path))?;
            written.insert(path);
        }
        // A row that a moderator removed must not stay on the site.
        for folder in &folders {
            for entry in fs::read_dir(folder).map_err(cannot("read", folder))? {
                let path = entry.map_err(cannot("read", folder))?.path();
                if is_page(&path) && !written.contains(&path) {
                    fs::remove_file(&path).map_err(cannot("remove", &path))?;
                }
            }
        }
        ui::note(format!("Wrote {}; open {}", count(written.len(), "page"), index.display()));
        Ok(())
    }
}

fn is_page(path: &Path) -> bool {
    let stem = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".html"));
    stem.is_some_and(|stem| stem.len() == 16 && stem.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

fn cannot(verb: &str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::from(cause).about(format!("cannot {verb} {}", path.display()))
}
