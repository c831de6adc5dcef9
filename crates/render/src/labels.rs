//! Leaves out of a table what all its benchmarks' labels share.

/// A variant, such as a Go package, that ends every label. It is said once, above the table.
pub(crate) fn shared_variant<'a>(mut labels: impl Iterator<Item = &'a str>) -> &'a str {
    let first = labels.next().unwrap_or("");
    let variant = first.rfind(" (").filter(|_| first.ends_with(')')).map_or("", |at| &first[at..]);
    let mut others = labels.skip_while(|&label| label == first).peekable();
    if !variant.is_empty() && others.peek().is_some() && others.all(|l| l.ends_with(variant)) {
        variant
    } else {
        ""
    }
}

/// The label without the shared variant.
pub(crate) fn short<'a>(label: &'a str, variant: &str) -> &'a str {
    label.strip_suffix(variant).unwrap_or(label)
}

/// The variant as a fact, where there is one.
pub(crate) fn fact(variant: &str) -> Option<(String, String)> {
    let name = variant.strip_prefix(" (")?.strip_suffix(')')?;
    Some(("in".to_owned(), name.to_owned()))
}
