//! The compiler that a project is built with, and its flags.
//!
//! - For Cargo it asks `rustc -vV`. The flags are `RUSTFLAGS` or those of the project's
//!   `.cargo/config.toml`, in Cargo's own order, and any `CARGO_PROFILE_*` overrides.
//! - For Go it asks `go env` for `GOVERSION`, `GOFLAGS`, `GOAMD64`, `GOARM64`, `GOEXPERIMENT` and
//!   `CGO_ENABLED`.
//! - For a CMake project with one configured build folder, it takes the compiler that CMake found
//!   and the flags of the build type.
//! - For a Makefile or an unconfigured CMake project with C, C++ or CUDA sources, it asks `CC`,
//!   `CXX` or `CUDACXX` for its version. The flags are `CFLAGS` and its like, from the environment
//!   or from a plain assignment.
//!
//! In the flags, the project's folder becomes `.` and a home folder becomes `~`. A macro whose
//! value could be a secret is redacted.
//!
//! `toolkit_version` is the GPU toolkit that the program was compiled against. iron takes it from
//! `nvcc` where the project builds CUDA sources. For ROCm, Metal or a prebuilt wheel, set it
//! yourself under `[context]`.

mod native;
mod project;
mod scrub;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use iron_envelope::context;

use self::project::{Compiler, Project};
use crate::system::{self, field, one_line};

/// `compiler` and `compiler_flags` for the Rust, Go, C, C++ or CUDA project in this folder.
/// A CUDA project also has `toolkit_version`. What cannot be read is left out.
///
/// It runs the compilers to ask their versions, and reads the variables that they obey, such as
/// `RUSTFLAGS`, `CC` and `CFLAGS`. CMake's choices are known only once it has been configured.
pub fn toolchain(root: &Path) -> BTreeMap<String, String> {
    let variable = |name: &str| std::env::var(name).ok();
    let run = |words: &[&str]| {
        let (program, arguments) = words.split_first()?;
        let mut command = Command::new(program);
        // Asking for a version must not download a toolchain.
        command.envs([("RUSTUP_AUTO_INSTALL", "0"), ("GOPROXY", "off")]);
        system::output(command.args(arguments).current_dir(root))
    };
    Project { root, variable: &variable, run: &run }.describe()
}

impl Project<'_> {
    fn describe(&self) -> BTreeMap<String, String> {
        let mut compilers = Vec::new();
        compilers.extend(self.has("Cargo.toml").then(|| self.rust()));
        compilers.extend(self.has("go.mod").then(|| self.go()));
        compilers.extend(native::compilers(self));
        let versions = compilers.iter().filter_map(|compiler| compiler.version.clone()).collect();
        let flags = compilers.iter().filter_map(|c| one_line(&c.flags.join(" "))).collect();
        let toolkits = compilers.iter().filter_map(|compiler| compiler.toolkit.clone()).collect();
        let home = (self.variable)("HOME").or_else(|| (self.variable)("USERPROFILE"));
        let root = std::path::absolute(self.root).unwrap_or_else(|_| self.root.into());
        let entry = |(key, mut parts): (&str, Vec<String>)| {
            parts.dedup();
            let text = one_line(&parts.join("; "))?;
            Some((key.to_owned(), scrub::private(&text, &root.to_string_lossy(), home.as_deref())))
        };
        [("compiler", versions), ("compiler_flags", flags), (context::TOOLKIT_VERSION, toolkits)]
            .into_iter()
            .filter_map(entry)
            .collect()
    }

    fn has(&self, file: &str) -> bool {
        self.root.join(file).is_file()
    }

    fn text(&self, file: impl AsRef<Path>) -> Option<String> {
        system::text(&self.root.join(file))
    }

    fn rust(&self) -> Compiler {
        let rustc = (self.variable)("RUSTC").unwrap_or_else(|| "rustc".into());
        let about = (self.run)(&[&rustc, "-vV"]).unwrap_or_default();
        let config = self.text(".cargo/config.toml").and_then(|t| t.parse::<toml::Table>().ok());
        let configured = |table: Option<&toml::Value>| match table?.get("rustflags")? {
            toml::Value::Array(flags) => {
                Some(flags.iter().filter_map(toml::Value::as_str).collect::<Vec<_>>().join(" "))
            }
            flags => flags.as_str().map(str::to_owned),
        };
        let table = |name| config.as_ref()?.get(name);
        // Cargo takes the first of these that is set, and ignores the rest.
        let flags = (self.variable)("CARGO_ENCODED_RUSTFLAGS")
            .or_else(|| (self.variable)("RUSTFLAGS"))
            .or_else(|| configured(table("target")?.get(field(&about, "host", ':')?)))
            .or_else(|| (self.variable)("CARGO_BUILD_RUSTFLAGS"))
            .or_else(|| configured(table("build")));
        let overrides = ["RELEASE", "BENCH"].into_iter().flat_map(|profile| {
            ["OPT_LEVEL", "LTO", "CODEGEN_UNITS", "PANIC"].into_iter().filter_map(move |setting| {
                let name = format!("CARGO_PROFILE_{profile}_{setting}");
                Some(format!("{name}={}", (self.variable)(&name)?))
            })
        });
        Compiler {
            version: about.lines().next().map(str::to_owned),
            flags: flags.into_iter().chain(overrides).collect(),
            toolkit: None,
        }
    }

    fn go(&self) -> Compiler {
        let answer = (self.run)(&["go", "env", "GOVERSION", "GOFLAGS"]).unwrap_or_default();
        let mut lines = answer.lines().map(str::to_owned);
        let settings = ["GOAMD64", "GOARM64", "GOEXPERIMENT", "CGO_ENABLED"]
            .into_iter()
            .filter_map(|name| Some(format!("{name}={}", (self.variable)(name)?)));
        Compiler { version: lines.next(), flags: lines.chain(settings).collect(), toolkit: None }
    }
}
