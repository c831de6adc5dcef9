use super::*;
use crate::system::fake::FakeRoot;

/// The compiler and its flags, where each program answers with the command that ran it.
fn describe(files: &[(&str, &str)], variables: &[(&str, &str)]) -> [String; 2] {
    let tree = FakeRoot::new(files);
    let variable = |name: &str| variables.iter().find(|v| v.0 == name).map(|v| v.1.to_owned());
    let run = |words: &[&str]| Some(format!("{}\nhost: some-triple", words.join(" ")));
    let facts = Project { root: &tree.root().path(""), variable: &variable, run: &run }.describe();
    assert!(facts.values().all(|value| !value.is_empty()));
    ["compiler", "compiler_flags"].map(|key| facts.get(key).cloned().unwrap_or_default())
}

#[test]
fn the_real_rustc_gives_its_version() {
    let facts = toolchain(env!("CARGO_MANIFEST_DIR").as_ref());
    assert!(facts["compiler"].starts_with("rustc 1."), "{facts:?}");
}

#[test]
fn rust_flags_follow_cargos_order() {
    let build = "[build]\nrustflags = ['-C', 'target-cpu=native']\n";
    let flags = |config: &str, variables: &[(&str, &str)]| {
        describe(&[("Cargo.toml", ""), (".cargo/config.toml", config)], variables)[1].clone()
    };
    assert_eq!(flags(build, &[]), "-C target-cpu=native");
    assert_eq!(flags(&format!("{build}[target.some-triple]\nrustflags = '-g'"), &[]), "-g");
    assert_eq!(flags(build, &[("RUSTFLAGS", "-Copt-level=2")]), "-Copt-level=2");
    assert_eq!(flags(build, &[("CARGO_ENCODED_RUSTFLAGS", "-C\x1flto")]), "-C lto");
    assert_eq!(flags("", &[("CARGO_PROFILE_BENCH_LTO", "fat")]), "CARGO_PROFILE_BENCH_LTO=fat");
}

#[test]
fn go_gives_its_version_and_settings() {
    let tree = FakeRoot::new(&[("go.mod", "module example")]);
    let variable = |name: &str| (name == "GOAMD64").then(|| "v3".to_owned());
    let run = |_: &[&str]| Some("go1.24.1\n-trimpath".to_owned());
    let facts = Project { root: &tree.root().path(""), variable: &variable, run: &run }.describe();
    assert_eq!(Vec::from_iter(facts.values()), ["go1.24.1", "-trimpath GOAMD64=v3"]);
}

#[test]
fn a_makefile_without_sources_has_no_compiler() {
    assert_eq!(describe(&[("Makefile", "test:\n\tpytest")], &[("CFLAGS", "-O2")]), ["", ""]);
}

#[test]
fn make_variables_are_read_as_make_would() {
    let variables = [("CC", "ccache gcc"), ("CFLAGS", "-O1")];
    let make = |text| describe(&[("Makefile", text), ("src/main.c", "")], &variables);
    assert_eq!(make("all:"), ["ccache gcc --version", "-O1"]);
    assert_eq!(make("CC := clang-18\nCFLAGS += -g # why"), ["clang-18 --version", "-O1 -g"]);
    assert_eq!(make("CC ?= clang\nCFLAGS ?= -O3\nCFLAGS_X = -g"), ["ccache gcc --version", "-O1"]);
    assert_eq!(make("CC = ./script.sh\nCFLAGS = $(OPT)"), ["", ""]);
    assert_eq!(make("ifdef DEBUG\n  CFLAGS = -O0\nendif")[1], "");
}

#[test]
fn a_configured_cmake_project_is_read_from_its_cache() {
    let cache = "CMAKE_BUILD_TYPE:STRING=Release\nCMAKE_CXX_FLAGS:STRING=-march=native\n\
        CMAKE_CXX_FLAGS_DEBUG:STRING=-g\nCMAKE_CXX_FLAGS_RELEASE:STRING=-O3 -DNDEBUG\n\
        CMAKE_CACHE_MAJOR_VERSION:INTERNAL=3\nCMAKE_CACHE_MINOR_VERSION:INTERNAL=28\n\
        CMAKE_CACHE_PATCH_VERSION:INTERNAL=3";
    let found = "set(CMAKE_CXX_COMPILER_ID \"GNU\")\nset(CMAKE_CXX_COMPILER_VERSION \"13.2.0\")";
    let files = [
        ("CMakeLists.txt", ""),
        ("build/CMakeCache.txt", cache),
        ("build/CMakeFiles/3.28.3/CMakeCXXCompiler.cmake", found),
    ];
    assert_eq!(describe(&files, &[("CXX", "other")]), ["GNU 13.2.0", "-march=native -O3 -DNDEBUG"]);
}

#[test]
fn the_toolkit_is_that_of_the_cuda_compiler() {
    let toolkit = |files: &[(&str, &str)]| {
        let tree = FakeRoot::new(files);
        let nvcc = "nvcc: NVIDIA (R) Cuda compiler driver\nCuda compilation tools, release 12.4, V12.4.131";
        let run = |words: &[&str]| Some(if words[0] == "nvcc" { nvcc } else { "cc 13.2" }.into());
        let project = Project { root: &tree.root().path(""), variable: &|_| None, run: &run };
        project.describe().remove(context::TOOLKIT_VERSION)
    };
    assert_eq!(toolkit(&[("Makefile", "all:"), ("main.c", "")]), None);
    assert_eq!(toolkit(&[("Makefile", "all:"), ("kernel.cu", "")]).unwrap(), "12.4");

    let cache = ["MAJOR", "MINOR", "PATCH"].map(|p| format!("CMAKE_CACHE_{p}_VERSION:INTERNAL=4"));
    let found =
        "set(CMAKE_CUDA_COMPILER_ID \"NVIDIA\")\nset(CMAKE_CUDA_COMPILER_VERSION \"13.0.88\")";
    let files = [
        ("CMakeLists.txt", ""),
        ("build/CMakeCache.txt", &cache.join("\n")),
        ("build/CMakeFiles/4.4.4/CMakeCUDACompiler.cmake", found),
    ];
    assert_eq!(toolkit(&files).unwrap(), "13.0");
}

#[test]
fn flags_lose_home_folders() {
    for (flags, expected) in [
        ("-I/data/me/app/include -L/data/me/lib", "-I./include -L~/lib"),
        ("-L/data/media", "-L/data/media"),
        ("-Wl,-rpath=/home/a/lib:/Users/b -I/home/c", "-Wl,-rpath=~/lib:~ -I~"),
        (r"-IC:\Users\d\include", r"-IC:~\include"),
    ] {
        assert_eq!(scrub::private(flags, "/data/me/app", Some("/data/me/")), expected);
    }
    let variables = [("HOME", "/var/me"), ("RUSTFLAGS", "-L /var/me/lib")];
    assert_eq!(describe(&[("Cargo.toml", "")], &variables)[1], "-L ~/lib");
}
