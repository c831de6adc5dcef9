//! What a comparison of two builds finds.

/// How two builds of one program or shared library differ.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Difference {
    /// Every run does the same work in both builds.
    Same,
    /// A run does the same work in both builds if it executes none of these instructions, in any thread, from the
    /// moment that the file is mapped. The baseline's come first. One of the two lists may be empty.
    Code([Traps; 2]),
    /// Any run may differ.
    Unknown(Unknown),
}

/// The instructions to watch in one build.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Traps {
    /// Whether the loader adds a base to each address.
    pub is_position_independent: bool,
    /// In the order of their addresses, which are distinct.
    pub traps: Vec<Trap>,
}

/// The start of one instruction. A function may have several, and none need be its first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trap {
    /// The address at link time.
    pub address: u64,
    /// Where the instruction lies in the file, which finds it in any mapping of that file.
    pub file_offset: u64,
    /// The demangled name of the function that holds it.
    pub function: String,
    pub cause: Cause,
}

/// Why a function differs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// Its own instructions differ.
    Code,
    /// The other build has no such function.
    Unmatched,
    /// It can reach data that differs. This is the data's demangled name, or words such as "a constant".
    Data(String),
}

/// Why nothing can be said. The text completes "measured because ...".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unknown {
    #[error("the program cannot be read: {0}")]
    Unreadable(String),
    #[error("the program differs, and {0}")]
    Opaque(&'static str),
    #[error("{0} changed, which any code may depend on")]
    Pervasive(String),
}

impl From<object::Error> for Unknown {
    fn from(error: object::Error) -> Self {
        Self::Unreadable(error.to_string())
    }
}

impl From<gimli::Error> for Unknown {
    fn from(error: gimli::Error) -> Self {
        Self::Unreadable(format!("its unwind tables are damaged ({error})"))
    }
}

pub(crate) fn damaged(part: &str) -> Unknown {
    Unknown::Unreadable(format!("its {part} cannot be understood"))
}
