//! Where and when a snapshot was made, in words.

use iron_verdict::Source;

use crate::text::clip;

/// The chip and its operating system.
pub(crate) fn machine(source: &Source) -> Option<String> {
    let parts: Vec<&str> =
        [&source.device, &source.os].into_iter().flatten().map(|p| &**p).collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}

/// The commit and the day. It is empty where neither is known.
pub(crate) fn describe(source: &Source) -> String {
    let commit = source.git_sha.as_deref().map(|sha| {
        let short = clip(sha, 9);
        format!(
            "commit {}{}",
            short.trim_end_matches('…'),
            if source.dirty { ", dirty" } else { "" }
        )
    });
    let day = source.timestamp.map(|time| time.strftime("%Y-%m-%d %H:%M UTC").to_string());
    commit.into_iter().chain(day).collect::<Vec<_>>().join(" · ")
}
