//! Where one target's output starts in that of `cargo bench`.

/// The name and the hash in the line with which cargo starts a target:
/// `Running benches/codec.rs (target/release/deps/codec-0123456789abcdef)`.
pub(crate) fn target_of(line: &str) -> Option<(&str, &str)> {
    let path = line.trim().strip_prefix("Running ")?.trim_end_matches(')');
    let (name, hash) =
        path.rsplit(['/', '\\']).next()?.trim_end_matches(".exe").rsplit_once('-')?;
    (hash.len() == 16 && hash.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some((name, hash))
}
