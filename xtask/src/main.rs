//! Development tasks, run as `cargo xtask TASK`.
#![allow(clippy::print_stdout, clippy::print_stderr)]

mod accuracy;
mod dist;
mod iron;
mod overhead;
mod peers;
mod workspace;

use std::process::ExitCode;

use clap::Parser;

/// Development tasks for iron
#[derive(Debug, Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    Accuracy(accuracy::Args),
    Dist(dist::Args),
    Overhead(overhead::Args),
    Peers(peers::Args),
    #[command(hide = true)]
    Spin(accuracy::Spin),
}

fn main() -> ExitCode {
    let done = match Task::parse() {
        Task::Accuracy(args) => args.run(),
        Task::Dist(args) => args.run(),
        Task::Overhead(args) => args.run(),
        Task::Peers(args) => args.run(),
        Task::Spin(args) => args.run(),
    };
    done.inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
