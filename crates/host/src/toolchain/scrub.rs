//! Keeps the names of folders out of compiler flags, which end up in public baselines.

const HOME_PARENTS: [&str; 3] = ["/home/", "/Users/", "\\Users\\"];

/// The project's folder becomes `.`, and a home folder `~`.
pub(super) fn private(text: &str, project: &str, home: Option<&str>) -> String {
    let mut text = text.to_owned();
    for (folder, short) in [(project, "."), (home.unwrap_or(""), "~")] {
        let folder = folder.trim_end_matches(['/', '\\']);
        if !folder.is_empty() {
            text = replace_folder(&text, folder, short);
        }
    }
    for parent in HOME_PARENTS {
        while let Some(start) = text.find(parent) {
            let name = start + parent.len();
            let end = text[name..].find(ends_name).map_or(text.len(), |length| name + length);
            text.replace_range(start..end, "~");
        }
    }
    text
}

fn ends_name(c: char) -> bool {
    "/\\ :;,=\"'".contains(c)
}

/// Replaces whole names only: `/root` is no part of `/rootfs`.
fn replace_folder(text: &str, folder: &str, short: &str) -> String {
    let mut pieces = text.split(folder);
    let mut result = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_whole = piece.chars().next().is_none_or(ends_name);
        result.extend([if is_whole { short } else { folder }, piece]);
    }
    result
}
