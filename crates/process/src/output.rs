//! Runs a tool, such as git or a compiler, for what it prints.

use std::borrow::Cow;
use std::io::{self, Seek, Write};
use std::process::{Command, Output, Stdio};
use std::{env, iter};

use crate::Launcher;
use crate::launch::{Ending, Env, Launch};
use crate::stream::Stream;

/// As [`Command::output`], but the tool and all that it starts end when `stop` says so, or when
/// iron dies. It has no terminal, so one that would ask for a password fails and says why.
///
/// Only the command's words, folder and changes to variables count. A tool that is not installed
/// gives [`io::ErrorKind::NotFound`], and one that was stopped [`io::ErrorKind::Interrupted`].
pub fn output(command: &Command, input: &[u8], stop: &dyn Fn() -> bool) -> io::Result<Output> {
    let mut variables: Env = env::vars_os().collect();
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => variables.insert(name.into(), value.into()),
            None => variables.remove(name),
        };
    }
    let launch = Launch {
        words: iter::once(command.get_program()).chain(command.get_args()).collect(),
        folder: command.get_current_dir().unwrap_or(".".as_ref()),
        env: Cow::Owned(variables),
        extra_env: Vec::new(),
        timeout: None,
        keeps: [true; 2],
    };
    if !launch.folder.is_dir() {
        return Err(io::Error::other(format!("{} is no folder", launch.folder.display())));
    }
    launch.program()?;
    let mut launcher = Launcher::with_input(file_of(input)?)?;
    let outcome = launcher.run_into(&launch, [(); 2].map(|()| Stream::unlimited()), stop)?;
    let status = match outcome.ending {
        Ending::Exit(code) => cfg_select! {
            unix => std::os::unix::process::ExitStatusExt::from_raw(code << 8),
            _ => std::os::windows::process::ExitStatusExt::from_raw(code.cast_unsigned()),
        },
        #[cfg(unix)]
        Ending::Signal(signal) => std::os::unix::process::ExitStatusExt::from_raw(signal),
        _ => return Err(io::ErrorKind::Interrupted.into()),
    };
    Ok(Output { status, stdout: outcome.stdout.into_bytes(), stderr: outcome.stderr.into_bytes() })
}

/// Unlike a pipe, a file takes any amount of input before the tool reads it.
fn file_of(input: &[u8]) -> io::Result<Stdio> {
    if input.is_empty() {
        return Ok(Stdio::null());
    }
    let mut file = tempfile::tempfile()?;
    file.write_all(input)?;
    file.rewind()?;
    Ok(file.into())
}

#[cfg(all(test, unix))]
mod tests {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    use super::*;

    fn shell(script: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", script, "sh"]);
        command
    }

    #[test]
    fn a_tool_gets_its_input_and_any_bytes_as_words() {
        let mut command = shell(r#"cat; printf %s "$1$ADDED$HOME"; echo said >&2; exit 3"#);
        command.arg(OsStr::from_bytes(b"\xff")).env("ADDED", "!").env_remove("HOME");
        let input = vec![b'x'; 3 << 20];
        let ended = output(&command, &input, &|| false).unwrap();
        assert!(ended.stdout == [&input[..], b"\xff!"].concat());
        assert_eq!((ended.status.code(), &ended.stderr[..]), (Some(3), &b"said\n"[..]));
    }

    #[test]
    fn an_absent_tool_a_stopped_one_and_an_absent_folder_are_told_apart() {
        let kind = |command: &Command| output(command, &[], &|| true).unwrap_err().kind();
        assert_eq!(kind(&Command::new("no-such-tool")), io::ErrorKind::NotFound);
        assert_eq!(kind(&shell("sleep 600")), io::ErrorKind::Interrupted);
        assert_eq!(kind(shell("true").current_dir("/no/such/folder")), io::ErrorKind::Other);
    }
}
