//! Finds the secrets in a text, by what stands before them.

use std::ops::Range;

use crate::mark::is_mark;
use crate::names::{Secrecy, secrecy};
use crate::values::{SHORTEST_TOKEN, is_secret, is_token};

/// What a text is known to be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Any,
    Command,
}

/// A value is judged by this much of its start, which keeps the search linear in time.
const WINDOW: usize = 512;

const QUOTES: [char; 3] = ['"', '\'', '`'];

/// The words after which `NAME=VALUE` defines a macro, a constant or a variable.
const DEFINERS: [&str; 9] =
    ["-D", "-X", "--define", "--cfg", "-e", "--env", "--build-arg", "env", "export"];

/// Programs that take a password after a flag of one letter.
const SHORT_FLAGS: [(&str, &str); 5] =
    [("mysql", "-p"), ("mariadb", "-p"), ("sshpass", "-p"), ("redis-", "-a"), ("valkey-", "-a")];

/// The places of the secrets, in order and without overlap.
pub(crate) fn secrets(text: &str, kind: Kind) -> Vec<Range<usize>> {
    let mut scanner = Scanner { text, kind, command_start: 0, password_flag: None };
    let (mut found, mut at) = (Vec::<Range<usize>>::new(), 0);
    while at < text.len() {
        let length = text[at..].find(|c| !is_in_word(c)).unwrap_or(text.len() - at);
        let word = at..at + length;
        let secret = (length > 0).then(|| scanner.secret_at(word.clone())).flatten();
        at = text.ceil_char_boundary(word.end.max(at + 1));
        if let Some(secret) = secret.filter(|secret| !secret.is_empty()) {
            at = at.max(secret.end);
            found.extend(Some(secret).filter(|secret| !is_mark(&text[secret.clone()])));
        }
    }
    found
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.')
}

struct Scanner<'a> {
    text: &'a str,
    kind: Kind,
    /// Where the last variable that was set in front of a command ended.
    command_start: usize,
    /// The flag after which the program that was named last takes a password.
    password_flag: Option<&'static str>,
}

impl Scanner<'_> {
    /// The secret that this word is, or that it announces.
    fn secret_at(&mut self, place: Range<usize>) -> Option<Range<usize>> {
        let (word, after) = (&self.text[place.clone()], &self.text[place.end..]);
        if word.len() >= SHORTEST_TOKEN && is_token(word) {
            return Some(place);
        }
        if let Some((_, flag)) = SHORT_FLAGS.iter().find(|(program, _)| word.starts_with(program)) {
            self.password_flag = Some(flag);
        }
        if let Some(flag) =
            self.password_flag.filter(|&flag| word.starts_with(flag) && word != flag)
        {
            return self.value(place.start + flag.len(), Secrecy::Certain, None);
        }
        // CMake lets a definition state its type.
        let typed = after.strip_prefix(":STRING").unwrap_or(after);
        match typed.chars().next()? {
            '=' => self.assigned(place, self.text.len() - typed.len() + 1),
            ':' if after.starts_with("://") => self.login_in_url(place.end + "://".len()),
            ':' | '"' | '\'' | '\\' => self.header(place.clone()).or_else(|| self.login(place)),
            ' ' => self.argument(place),
            _ => None,
        }
    }

    /// `NAME=VALUE`, where the value starts at `start`.
    fn assigned(&mut self, place: Range<usize>, start: usize) -> Option<Range<usize>> {
        let (before, name) = (&self.text[..place.start], &self.text[place.clone()]);
        let opener = before.chars().next_back();
        // A quote may enclose the whole assignment, and `&` ends a part of a URL's query.
        let closer = match opener {
            Some('?' | '&') => Some('&'),
            _ => opener.filter(|c| QUOTES.contains(c)),
        };
        let leads_command = self.leads_command(place.start, name);
        if leads_command {
            self.command_start = extent(self.text, start, None, WINDOW).end;
        }
        let macro_name =
            name.strip_prefix("-D").or(name.strip_prefix('D').filter(|_| opener == Some('/')));
        let is_variable =
            leads_command || macro_name.is_some() || self.is_defined(place.start, name);
        // Go spells a sub-benchmark `Map/key=string/size=64`, and those names come from its source.
        let is_part_of_name = opener == Some('/') && !is_variable;
        match secrecy(name.strip_prefix("-D").unwrap_or(name)) {
            Secrecy::Certain if is_part_of_name => self.value(start, Secrecy::Certain, Some('/')),
            _ if is_part_of_name => None,
            Secrecy::Unknown | Secrecy::Ambiguous if is_variable => {
                // A quote in front of a command's variable encloses the whole command.
                self.value(start, Secrecy::Variable, closer.filter(|_| !leads_command))
            }
            secrecy => self.value(start, secrecy, closer.filter(|_| !leads_command)),
        }
    }

    /// Whether a shell would take this for a variable that is set in front of a command.
    fn leads_command(&self, start: usize, name: &str) -> bool {
        let before = self.text[..start].trim_end_matches(' ');
        let is_name = match self.kind {
            Kind::Command => !name.contains(['-', '.']),
            Kind::Any => is_upper_case(name),
        };
        let follows_variable = before.trim_end_matches(QUOTES).len() <= self.command_start;
        is_name && (follows_variable || before.ends_with([';', '&', '|', '`']))
    }

    fn is_defined(&self, start: usize, name: &str) -> bool {
        // Go's linker takes `-X example.com/app/config.name=value`.
        let before = &self.text[self.text.floor_char_boundary(start.saturating_sub(WINDOW))..start];
        let before = before.trim_end_matches(|c| is_in_word(c) || c == '/');
        let before = before.trim_end_matches([' ', '=', '"', '\'']);
        DEFINERS.contains(&&before[before.trim_end_matches(is_in_word).len()..])
            || self.kind == Kind::Command && is_upper_case(name)
    }

    /// `--token VALUE` or `Bearer VALUE`.
    fn argument(&self, place: Range<usize>) -> Option<Range<usize>> {
        let word = &self.text[place.clone()];
        let secrecy = match word {
            "Bearer" => Secrecy::Ambiguous,
            _ if self.password_flag == Some(word) => Secrecy::Certain,
            _ if word.starts_with('-') => secrecy(word),
            _ => return None,
        };
        let rest = self.text[place.end..].trim_start_matches(' ');
        let start = self.text.len() - rest.len();
        let is_login = |value: &str| {
            value.split_once(':').is_some_and(|(_, password)| !password.starts_with('/'))
        };
        match word {
            _ if rest.starts_with('-') => None,
            "-u" | "--user" | "--proxy-user" => {
                let has_password = is_login(&self.text[extent(self.text, start, None, WINDOW)]);
                self.value(start, Secrecy::Variable, None).filter(|_| has_password)
            }
            _ if secrecy == Secrecy::Unknown => None,
            _ => self.value(start, secrecy, None),
        }
    }

    /// `'X-Api-Key: VALUE'` or `"password": "VALUE"`. Without the quotes it is likely to be prose.
    fn header(&self, place: Range<usize>) -> Option<Range<usize>> {
        let quote =
            self.text[..place.start].chars().next_back().filter(|c| ['"', '\''].contains(c));
        let (name, after) = (&self.text[place.clone()], &self.text[place.end..]);
        let is_field = !after.starts_with(':');
        let rest = after.trim_start_matches(['\\', '"', '\'']).strip_prefix(':')?.trim_start();
        let secrecy = Some(secrecy(name)).filter(|&secrecy| secrecy != Secrecy::Unknown)?;
        quote.filter(|_| !rest.starts_with(':'))?;
        self.value(self.text.len() - rest.len(), secrecy, if is_field { Some(',') } else { quote })
    }

    /// `USER:PASSWORD@HOST` without a scheme, as Go's database drivers spell it.
    fn login(&self, user: Range<usize>) -> Option<Range<usize>> {
        let password = self.text[user.end..].strip_prefix(':')?;
        let end = password.find(|c: char| c.is_whitespace() || "@:/\\".contains(c))?;
        let host = password[end..].strip_prefix('@')?;
        let is_other =
            &self.text[user.clone()] == "mailto" || self.text[..user.start].ends_with(':');
        let is_login = end > 0 && !is_other && is_address(host);
        is_login.then_some(user.end + 1..user.end + 1 + end)
    }

    /// All that stands before a URL's `@`, since a token can be given as the user too.
    fn login_in_url(&self, start: usize) -> Option<Range<usize>> {
        let url = &self.text[extent(self.text, start, None, WINDOW * 8)];
        let authority = url.split('/').next()?;
        // A password should have its slashes escaped, but not every program insists on that.
        let has_no_port =
            authority.split_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err());
        let end = authority.rfind('@').or_else(|| url.find('@').filter(|_| has_no_port))?;
        (self.text[start..].starts_with(url) && &url[..end] != "git").then_some(start..start + end)
    }

    fn value(&self, start: usize, secrecy: Secrecy, closer: Option<char>) -> Option<Range<usize>> {
        let window = if secrecy == Secrecy::Unknown { WINDOW / 8 } else { WINDOW };
        let shown = &self.text[extent(self.text, start, closer, window)];
        (!is_mark(shown) && is_secret(secrecy, shown))
            .then(|| extent(self.text, start, closer, usize::MAX))
    }
}

/// Whether this starts with a server's address, and not with the size in `gemm:f32@4096`, the
/// version in `npm:vite@5.1` or the digest in `app:v1@sha256:…`.
fn is_address(text: &str) -> bool {
    let rest = text.trim_start_matches(is_in_word);
    let host = &text[..text.len() - rest.len()];
    if host.starts_with(|c: char| c.is_ascii_digit()) {
        return host.parse::<std::net::Ipv4Addr>().is_ok();
    }
    host != "sha256"
        && (host == "localhost" || host.contains('.') || rest.starts_with(['(', '/', ':']))
}

fn is_upper_case(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_uppercase() || c == '_')
        && name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
}

/// Where the value that starts at `start` lies, without its quotes and cut to `longest` bytes. It
/// ends at a space or at `closer`. Where `closer` is a quote that is already open, it may hold spaces.
fn extent(text: &str, start: usize, closer: Option<char>, longest: usize) -> Range<usize> {
    let rest = &text[start..text.floor_char_boundary(start.saturating_add(longest))];
    let inside = rest.trim_start_matches(['\\', '"', '\'']);
    let opening = &rest[..rest.len() - inside.len()];
    let quote = opening.chars().rfind(|&c| c != '\\').or(closer.filter(|c| QUOTES.contains(c)));
    // `NAME="" next` has an empty value.
    if ["\"\"", "''"].contains(&opening)
        || closer.is_some_and(|c| opening.starts_with(c)) && QUOTES.contains(&closer.unwrap_or(' '))
    {
        return start..start;
    }
    let is_closing =
        |&(at, _): &(usize, &str)| opening.contains('\\') || !inside[..at].ends_with('\\');
    let closed = quote.and_then(|quote| inside.match_indices(quote).find(is_closing));
    let value = match closed {
        Some((end, _)) => inside[..end].trim_end_matches('\\'),
        None => {
            let end = inside.find(|c: char| c.is_whitespace() || Some(c) == closer);
            inside[..end.unwrap_or(inside.len())].trim_end_matches([';', ',', ')', '"', '\'', '`'])
        }
    };
    start + opening.len()..start + opening.len() + value.len()
}
