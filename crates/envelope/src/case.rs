use std::sync::Arc;

/// The key of a case, which is the smallest thing that can be run and decided by itself.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CaseId {
    /// The label of its `[[bench]]` table: the name, and one value for each param.
    pub bench: Arc<str>,
    /// Its name in the listing of a harness. There is none where the table runs as a whole.
    pub name: Option<Arc<str>>,
}

impl CaseId {
    /// What people call it.
    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.bench)
    }
}
