//! `{port}`: a free port for each server, so that a stray one cannot answer in its place.

use std::net::{Ipv4Addr, TcpListener};
use std::sync::atomic::{AtomicU16, Ordering};

use iron_envelope::Failure;

use iron_process::Launch;
use iron_process::RunFault;

/// The port of a run's present server. It is zero until one is chosen.
#[derive(Default)]
pub(crate) struct Port(AtomicU16);

impl Port {
    pub(crate) fn text(&self) -> Option<String> {
        Some(self.0.load(Ordering::Relaxed)).filter(|&port| port != 0).map(|port| port.to_string())
    }

    /// Has the system pick a port on which nothing listens, and leaves it for the server to take.
    pub(crate) fn choose(&self) -> Result<(), RunFault> {
        let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|l| l.local_addr());
        let address = address.map_err(|cause| {
            RunFault::new(Failure::Start, format!("there is no free port for {{port}}: {cause}"))
        })?;
        self.0.store(address.port(), Ordering::Relaxed);
        Ok(())
    }

    /// Fills the port into the variables that `iron.toml` sets. Inherited ones stay as they are.
    pub(crate) fn give_to_variables(&self, launch: &mut Launch<'_>) {
        let Some(port) = self.text() else { return };
        for (name, value) in launch.env.to_mut() {
            if let Some(text) = value.to_str()
                && std::env::var_os(name).as_ref() != Some(value)
            {
                *value =
                    iron_shell::fill_text(text, |key| (key == "port").then(|| port.clone())).into();
            }
        }
    }
}
