//! A remote's address often holds a password or a token. CI uploads the cache, so a checkout gets
//! the address without them.

use std::env;

use crate::git::command::Git;

pub(super) struct Address {
    /// The scheme and the host as the user has them, up to the slash before the path.
    server: String,
    public_server: String,
    /// It lacks the query, which may be a token too.
    path: String,
}

impl Address {
    pub(super) fn of(url: &str) -> Self {
        // A folder, or `user@host:path`, has no place for a password.
        let Some((scheme, rest)) = url.split_once("://") else {
            return Self { server: String::new(), public_server: String::new(), path: url.into() };
        };
        // A password that was not escaped may hold a slash.
        let (user, rest) = rest.rsplit_once('@').filter(|_| scheme != "file").unwrap_or(("", rest));
        let (host, path) = rest.split_once('/').unwrap_or((rest, ""));
        let server = |user: &str| {
            format!("{scheme}://{user}{}{host}/", if user.is_empty() { "" } else { "@" })
        };
        // Over HTTP, the user's name is often the token.
        let public_user = user.split(':').next().filter(|_| scheme.contains("ssh"));
        Self {
            server: server(user),
            public_server: server(public_user.unwrap_or_default()),
            path: path.split('?').next().unwrap_or_default().into(),
        }
    }

    pub(super) fn public(&self) -> String {
        format!("{}{}", self.public_server, self.path)
    }

    /// Has one call of git sign in as the user does, through variables that it writes nowhere.
    pub(super) fn sign_in(&self, git: Git) -> Git {
        if self.server == self.public_server {
            return git;
        }
        let count = env::var("GIT_CONFIG_COUNT").ok().and_then(|n| n.parse().ok()).unwrap_or(0_u32);
        git.env(&format!("GIT_CONFIG_KEY_{count}"), format!("url.{}.insteadOf", self.server))
            .env(&format!("GIT_CONFIG_VALUE_{count}"), &self.public_server)
            .env("GIT_CONFIG_COUNT", (count + 1).to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_names_the_repository_is_public() {
        for (url, public) in [
            ("https://ci:secret@example.com/a/r.git", "https://example.com/a/r.git"),
            ("https://secret@example.com:8443/r.git", "https://example.com:8443/r.git"),
            ("https://ci:se/c@ret@example.com/r.git", "https://example.com/r.git"),
            ("https://example.com/r.git?token=secret", "https://example.com/r.git"),
            ("ssh://git:secret@example.com/r.git", "ssh://git@example.com/r.git"),
            ("git@example.com:a/r.git", "git@example.com:a/r.git"),
            ("file:///srv/job@2/r.git", "file:///srv/job@2/r.git"),
            ("../r.git", "../r.git"),
        ] {
            assert_eq!(Address::of(url).public(), public);
        }
    }
}
