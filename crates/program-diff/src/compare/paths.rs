//! Compares bytes that may hold the path of the folder that a program was built from.

/// Whether the two are equal once each has its own root taken out.
pub(super) fn equal_but_for_roots([mut old, mut new]: [&[u8]; 2], roots: [&[u8]; 2]) -> bool {
    if old == new {
        return true;
    }
    while roots[0].len() > 1
        && let Some(at) = memchr::memmem::find(old, roots[0])
    {
        let Some(rest) = new.strip_prefix(&old[..at]).and_then(|rest| rest.strip_prefix(roots[1]))
        else {
            break;
        };
        (old, new) = (&old[at + roots[0].len()..], rest);
    }
    old == new
}
