//! Does what `iron snap --baseline` does: `cargo run --release -p iron-gate --example save_baseline`.
#![expect(clippy::print_stdout, reason = "it is a program")]

use iron_gate::{Destination, Settings, SnapRequest};
use iron_runner::Config;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let config = Config::find(&std::env::current_dir()?)?.ok_or("there is no iron.toml")?;
    let settings = Settings::new(std::env::temp_dir().join("iron-checkouts"));
    let mut request = SnapRequest::new(&config, &settings);
    request.destination = Destination::Baseline;
    let saved = iron_gate::snap(request, &mut |_| {})?;
    println!("{} results are in {}", saved.snapshot.results.len(), saved.path.display());
    saved.refusal.map_or(Ok(()), |refusal| Err(refusal.into()))
}
