//! The `iron` binary: arguments, printing, hints and exit codes.

mod cli;
mod commands;
mod environment;
mod error;
mod error_report;
mod exit;
mod flags;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod heap;
mod input;
mod output_flags;
mod progress;
mod signature;
mod store;
mod ui;

use std::io::IsTerminal;
use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let cli = cli::Cli::try_parse().unwrap_or_else(|error| {
        if error.use_stderr() {
            let text = error.to_string();
            let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
            error_report::remember(&Vec::from_iter(cause.split_whitespace()).join(" "), None);
            error_report::print_if_no_report();
            // It quotes the argument at fault, which may hold a secret.
            if !std::io::stderr().is_terminal() {
                ui::aside(&iron_redact::command(&text));
                std::process::exit(error.exit_code());
            }
        }
        error.exit()
    });
    let exit = cli.run().unwrap_or_else(|error| {
        error.print();
        exit::Exit::Error
    });
    error_report::print_if_no_report();
    ExitCode::from(if environment::is_interrupted() { exit::Exit::Interrupted } else { exit } as u8)
}
