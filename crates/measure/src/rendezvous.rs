//! Keeps the two runs of a pair in step.

use std::sync::mpsc;
use std::sync::mpsc::{Receiver, Sender};

use iron_process::Seat;

/// Where two runs wait for each other, so that neither's `prepare` or `cleanup` is beside the
/// other's timed part. A run that ends early releases the other.
pub(crate) struct Rendezvous {
    arrived: Sender<()>,
    other: Receiver<()>,
    /// Present where the two share the machine in slices.
    pub seat: Option<Seat>,
}

impl Rendezvous {
    pub(crate) fn pair([first, second]: [Option<Seat>; 2]) -> [Self; 2] {
        let ((to_first, at_first), (to_second, at_second)) = (mpsc::channel(), mpsc::channel());
        [
            Self { arrived: to_second, other: at_first, seat: first },
            Self { arrived: to_first, other: at_second, seat: second },
        ]
    }

    pub(crate) fn meet(&self) {
        _ = self.arrived.send(());
        _ = self.other.recv();
    }
}
