//! In Markdown and JUnit an error is a report too, so that a job never posts an empty one.

use std::sync::OnceLock;

use crate::ui;

/// The first error that was printed, and its hint.
static FIRST_ERROR: OnceLock<(String, Option<String>)> = OnceLock::new();

pub(crate) fn remember(message: &str, hint: Option<&str>) {
    FIRST_ERROR.get_or_init(|| (message.to_owned(), hint.map(str::to_owned)));
}

/// Prints the first error on stdout, if such a report was asked for and nothing else is there.
pub(crate) fn print_if_no_report() {
    if let Some((message, hint)) = FIRST_ERROR.get()
        && !ui::has_reported()
    {
        let report = match wanted_report().as_deref() {
            Some("markdown") => iron_render::markdown_error(message, hint.as_deref()),
            Some("junit") => iron_render::junit_error(message),
            _ => return,
        };
        // The error is on stderr already, which is all that can be done if stdout fails too.
        _ = ui::report(&report);
    }
}

/// It reads the arguments itself, because the error may be that they cannot be parsed.
fn wanted_report() -> Option<String> {
    let words = std::env::args_os().map(|word| word.to_string_lossy().to_lowercase());
    let words = Vec::from_iter(words.take_while(|word| word != "--"));
    words.windows(2).rev().find_map(|pair| {
        let value =
            pair[1].strip_prefix("--report=").or((pair[0] == "--report").then_some(&pair[1]));
        value.map(str::to_owned)
    })
}
