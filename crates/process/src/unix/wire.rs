//! The messages between iron and its launcher, which are the same binary on the same machine.

use std::ffi::{CStr, OsStr};
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

use rustix::io::Errno;

use crate::{Launch, Usage};

const WORD: usize = size_of::<u64>();
const REPLY_WORDS: usize = 14;

/// The launcher's first message. From then on it can be signalled.
pub(super) const READY: [u8; 1] = [1];

/// Stands for a figure that the system does not tell.
const ABSENT: u64 = u64::MAX;

/// The program's wait status and what it used, or why it could not be started.
pub(super) type Reply = io::Result<(i32, Usage)>;

/// Two lengths, then the folder, the file, the arguments and the variables, each ended by a zero.
pub(super) fn encode_request(launch: &Launch<'_, impl AsRef<OsStr>>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(8192);
    bytes.resize(2 * WORD, 0);
    let mut has_zero = false;
    let mut add = |parts: &[&[u8]]| {
        has_zero |= parts.iter().any(|part| part.contains(&0));
        parts.iter().for_each(|part| bytes.extend_from_slice(part));
        bytes.push(0);
    };
    add(&[launch.folder.as_os_str().as_bytes()]);
    add(&[launch.program()?.as_os_str().as_bytes()]);
    launch.words.iter().for_each(|word| add(&[word.as_ref().as_bytes()]));
    launch.variables().for_each(|(name, value)| add(&[name.as_bytes(), b"=", value.as_bytes()]));
    if has_zero {
        return Err(io::Error::other("its command or variables hold a zero byte"));
    }
    let lengths = [bytes.len() - 2 * WORD, launch.words.len()];
    bytes[..2 * WORD].copy_from_slice(lengths.map(|n| (n as u64).to_ne_bytes()).as_flattened());
    Ok(bytes)
}

/// A seccomp filter is sent as a request with no words.
#[cfg(target_os = "linux")]
pub(super) fn encode_filter(filter: &[u8]) -> Vec<u8> {
    [[filter.len() as u64, 0].map(u64::to_ne_bytes).as_flattened(), filter].concat()
}

pub(super) enum Message<'a> {
    Run(Request<'a>),
    Filter(&'a [u8]),
}

pub(super) struct Request<'a> {
    pub folder: &'a CStr,
    pub file: &'a CStr,
    pub arguments: Vec<&'a CStr>,
    pub variables: Vec<&'a CStr>,
}

pub(super) fn read_message<'a>(
    from: &mut impl Read,
    buffer: &'a mut Vec<u8>,
) -> io::Result<Message<'a>> {
    let [length, words] = read_words(from)?.map(|word| word as usize);
    buffer.resize(length, 0);
    from.read_exact(buffer)?;
    if words == 0 {
        return Ok(Message::Filter(buffer));
    }
    let mut strings =
        buffer.split_inclusive(|&byte| byte == 0).filter_map(|s| CStr::from_bytes_with_nul(s).ok());
    let (folder, file) = strings.next().zip(strings.next()).ok_or(io::ErrorKind::InvalidData)?;
    let arguments = strings.by_ref().take(words).collect();
    Ok(Message::Run(Request { folder, file, arguments, variables: strings.collect() }))
}

pub(super) fn write_reply(to: &mut impl Write, reply: &Reply) -> io::Result<()> {
    let (error, status, usage) = match reply {
        Ok((status, usage)) => (0, *status, *usage),
        Err(error) => {
            (error.raw_os_error().unwrap_or(Errno::IO.raw_os_error()), 0, Usage::default())
        }
    };
    let words: [Option<u64>; REPLY_WORDS] = [
        Some(error as u64),
        Some(status as u64),
        Some(usage.left_descendants.into()),
        Some(usage.wall.as_nanos() as u64),
        usage.cpu.map(|time| time.as_nanos() as u64),
        usage.max_rss,
        usage.page_faults,
        usage.major_page_faults,
        usage.context_switches,
        usage.instructions,
        usage.io[0],
        usage.io[1],
        usage.io[2],
        usage.io[3],
    ];
    to.write_all(words.map(|word| word.unwrap_or(ABSENT).to_ne_bytes()).as_flattened())
}

pub(super) fn read_reply(from: &mut impl Read) -> io::Result<Reply> {
    let [error, status, left_descendants, wall, figures @ ..] = read_words::<REPLY_WORDS>(from)?;
    let [cpu, max_rss, page_faults, major_page_faults, context_switches, instructions, io @ ..] =
        figures.map(|word| (word != ABSENT).then_some(word));
    let usage = Usage {
        wall: Duration::from_nanos(wall),
        cpu: cpu.map(Duration::from_nanos),
        max_rss,
        page_faults,
        major_page_faults,
        context_switches,
        io,
        instructions,
        left_descendants: left_descendants != 0,
    };
    Ok(if error == 0 {
        Ok((status as i32, usage))
    } else {
        Err(io::Error::from_raw_os_error(error as i32))
    })
}

fn read_words<const COUNT: usize>(from: &mut impl Read) -> io::Result<[u64; COUNT]> {
    let mut bytes = [[0; WORD]; COUNT];
    from.read_exact(bytes.as_flattened_mut())?;
    Ok(bytes.map(u64::from_ne_bytes))
}
