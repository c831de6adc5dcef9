//! Cached checkouts of other commits, each of which one iron at a time may use.

pub(crate) mod checkout;
pub(crate) mod choice;
mod leftovers;
mod lock_files;
pub(crate) mod share;
mod slot;
pub(crate) mod space;
