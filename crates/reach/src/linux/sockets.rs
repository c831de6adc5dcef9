//! Tells a run's own servers from all others, which may read a tree unseen.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::net::{IpAddr, Ipv6Addr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::thread::Thread;

/// The C library asks these for the names of users and hosts, and writes its log to the last.
const SYSTEM_SERVICES: [&str; 5] =
    ["/var/run/nscd/", "/run/nscd/", "/run/systemd/", "/var/lib/sss/", "/dev/log"];

/// The state of a TCP socket that listens, in /proc/net/tcp.
const LISTENING: &str = "0A";

/// The sockets on which watched programs have waited for others.
#[derive(Debug, Default)]
pub(crate) struct Sockets {
    inodes: HashSet<String>,
    names: HashSet<PathBuf>,
}

enum Address {
    Local(PathBuf),
    Internet(IpAddr, u16),
    /// It leads to the kernel, or nowhere.
    None,
    Other,
}

impl Address {
    fn parse(thread: Thread, bytes: &[u8]) -> Self {
        let Some((family, rest)) = bytes.split_first_chunk() else { return Self::None };
        let internet = |host: Option<IpAddr>| {
            let port = rest.first_chunk().map(|port| u16::from_be_bytes(*port));
            host.zip(port).map_or(Self::None, |(host, port)| Self::Internet(host, port))
        };
        match i32::from(u16::from_ne_bytes(*family)) {
            libc::AF_UNSPEC | libc::AF_NETLINK => Self::None,
            libc::AF_UNIX if rest.first() == Some(&0) => {
                Self::Local(OsStr::from_bytes(rest).into())
            }
            libc::AF_UNIX => {
                let name = OsStr::from_bytes(rest.split(|&byte| byte == 0).next().unwrap_or(rest));
                Self::Local(thread.file(libc::AT_FDCWD).unwrap_or_default().join(name))
            }
            libc::AF_INET => {
                internet(rest.get(2..).and_then(<[u8]>::first_chunk::<4>).map(|&host| host.into()))
            }
            libc::AF_INET6 => {
                let host = rest.get(6..).and_then(<[u8]>::first_chunk::<16>);
                internet(host.map(|&host| Ipv6Addr::from(host).to_canonical()))
            }
            _ => Self::Other,
        }
    }
}

impl Sockets {
    /// Notes a socket that a thread binds to `address`, or listens on.
    pub(super) fn note_own(&mut self, thread: Thread, descriptor: i32, address: &[u8]) {
        let link = thread.file(descriptor).unwrap_or_default();
        let inode = link.to_str().and_then(|link| link.strip_prefix("socket:[")?.strip_suffix(']'));
        self.inodes.extend(inode.map(String::from));
        if let Address::Local(name) = Address::parse(thread, address) {
            self.names.insert(name);
        }
    }

    /// Whether something that is not watched may answer at an address.
    pub(super) fn is_foreign(&self, thread: Thread, address: &[u8]) -> bool {
        match Address::parse(thread, address) {
            Address::None => false,
            Address::Other => true,
            Address::Local(name) => {
                let is_service = SYSTEM_SERVICES.iter().any(|s| name.starts_with(Path::new(s)));
                let may_answer = name.is_relative() || name.exists();
                may_answer && !is_service && !self.names.contains(&name)
            }
            Address::Internet(host, port) => {
                !(host.is_loopback() || host.is_unspecified()) || self.has_rival(thread, port)
            }
        }
    }

    /// A port that nobody holds counts as no rival, since a client may poll for its own server.
    fn has_rival(&self, thread: Thread, port: u16) -> bool {
        let ending = format!(":{port:04X}");
        ["tcp", "tcp6", "udp", "udp6"].into_iter().any(|protocol| {
            let Ok(table) = fs::read_to_string(thread.entry(&format!("net/{protocol}"))) else {
                return !protocol.ends_with('6');
            };
            table.lines().any(|line| match *line.split_whitespace().collect::<Vec<_>>() {
                [_, local, _, state, _, _, _, _, _, inode, ..] => {
                    let is_server = state == LISTENING || protocol.starts_with("udp");
                    local.ends_with(&ending) && is_server && !self.inodes.contains(inode)
                }
                _ => false,
            })
        })
    }
}
