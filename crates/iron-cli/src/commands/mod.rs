//! One module a command: its arguments, and the steps that it takes.

pub(crate) mod ab;
pub(crate) mod bench;
pub(crate) mod bisect;
pub(crate) mod calibrate;
pub(crate) mod catalog;
pub(crate) mod compare;
pub(crate) mod device;
pub(crate) mod diff;
pub(crate) mod doctor;
mod each_file;
pub(crate) mod explain;
pub(crate) mod history;
pub(crate) mod init;
pub(crate) mod manual;
pub(crate) mod merge;
pub(crate) mod show;
pub(crate) mod signing;
pub(crate) mod snap;
