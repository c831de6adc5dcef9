use std::process::ExitCode;

use iron_gate::{Request, Settings, Status};
use iron_runner::Config;

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let config = Config::find(&std::env::current_dir()?)?.ok_or("there is no iron.toml")?;
    let settings = Settings::new(std::env::temp_dir().join("iron-checkouts"));
    let outcome = iron_gate::run(&Request::new(&config, &settings), &mut |_| {})?;
    println!("{:?}", outcome.comparison.decision);
    Ok(if outcome.status == Status::Success { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
