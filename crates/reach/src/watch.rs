//! Watches all the programs of one run.

use std::sync::{Arc, Mutex, MutexGuard};

use iron_process::Launcher;

use crate::reason::Reason;
use crate::recorder::Recorder;
use crate::trace::Trace;
use crate::trees::Trees;

/// Records what the programs of its launchers touch, from one [`Self::finish`] to the next.
#[derive(Debug)]
pub struct Watch {
    recorder: Arc<Mutex<Recorder>>,
    #[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
    sockets: Arc<Mutex<crate::linux::Sockets>>,
}

impl Watch {
    pub fn new(trees: Arc<Trees>) -> Self {
        Self {
            recorder: Arc::new(Mutex::new(Recorder::new(trees))),
            #[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
            sockets: Arc::default(),
        }
    }

    /// A launcher whose programs are watched. It times out, stops and reaps them like any other.
    pub fn launcher(&self) -> Result<Launcher, Reason> {
        cfg_select! {
            all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")) => {
                crate::linux::launcher(Arc::clone(&self.recorder), Arc::clone(&self.sockets))
                    .map_err(|cause| {
                        Reason::Unseen(format!("this system does not let iron watch a run: {cause}"))
                    })
            }
            _ => Err(Reason::unseen("iron can watch a run only on Linux, on x86-64 and AArch64")),
        }
    }

    /// Whether the rest of a run of several cases can tell nothing more: it has touched a
    /// difference, and does not say in which case.
    pub fn is_futile(&self) -> bool {
        let mut recorder = self.recorder();
        recorder.trace().is_reached() && !recorder.trace().has_cases()
    }

    /// What the programs have touched since the last call. None of them may still be running.
    pub fn finish(&self) -> Trace {
        self.recorder().finish()
    }

    fn recorder(&self) -> MutexGuard<'_, Recorder> {
        self.recorder.lock().expect("the tracer does not panic")
    }
}
