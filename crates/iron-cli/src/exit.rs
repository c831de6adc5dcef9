//! The exit codes, which are part of iron's contract.

use iron_gate::Status;

/// In order of precedence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Exit {
    Success = 0,
    Failure = 1,
    Error = 2,
    Interrupted = 130,
}

impl Exit {
    pub(crate) fn failure_if(has_failed: bool) -> Self {
        if has_failed { Self::Failure } else { Self::Success }
    }
}

impl From<Status> for Exit {
    fn from(status: Status) -> Self {
        match status {
            Status::Success => Self::Success,
            Status::Failure => Self::Failure,
            Status::Error => Self::Error,
        }
    }
}
