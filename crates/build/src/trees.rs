//! Finds a checkout's counterpart of a path in the working tree.

use std::path::{Path, PathBuf};

/// The tops of the user's repository and of one side's copy of it. They are the same folder for
/// the working tree.
#[derive(Debug, Clone)]
pub struct Trees {
    pub working: PathBuf,
    pub own: PathBuf,
}

impl Trees {
    /// From the folder of `iron.toml` in each, which need not be the top.
    pub fn around(working: &Path, own: &Path) -> Self {
        let mut levels = working.ancestors().zip(own.ancestors());
        let (working, own) =
            levels.find(|(top, _)| top.join(".git").exists()).unwrap_or((working, own));
        let real = |path: &Path| path.canonicalize().unwrap_or(path.to_owned());
        Self { working: real(working), own: real(own) }
    }

    /// A command's word or a variable's value, with each absolute path into the working tree led to
    /// this side's counterpart. A path to what only the working tree has, such as a model, stays.
    pub fn lead_home(&self, text: &str) -> String {
        let (Some(working), Some(own)) = (self.working.to_str(), self.own.to_str()) else {
            return text.to_owned();
        };
        let is_plain = |c: char| c.is_alphanumeric() || "/._-+".contains(c);
        // Inside a script, a path with other characters would need quotes.
        if !text.starts_with(working) && !own.chars().all(is_plain) || working.len() < 2 {
            return text.to_owned();
        }
        let (mut led, mut done) = (String::new(), 0);
        for (at, _) in text.match_indices(working) {
            let rest = &text[at + working.len()..];
            let inner = &rest[..rest.find(|c| !is_plain(c)).unwrap_or(rest.len())];
            let is_whole = !text[..at].ends_with(is_plain)
                || text[..at].ends_with("-I")
                || text[..at].ends_with("-L");
            if is_whole
                && (inner.is_empty() || inner.starts_with('/'))
                && !text[at..].starts_with(own)
                && Path::new(&format!("{own}{inner}")).exists()
            {
                led.extend([&text[done..at], own]);
                done = at + working.len();
            }
        }
        led + &text[done..]
    }

    /// This side's counterpart of a real path in the working tree.
    pub fn twin(&self, path: &Path) -> Option<PathBuf> {
        Some(self.own.join(path.strip_prefix(&self.working).ok()?).components().collect())
    }
}
