//! A file that cannot be understood is never called the same, and never causes a panic.

use std::fs;
use std::path::Path;

use fastrand::Rng;
use iron_program_diff::{Difference, compare};
use tempfile::TempDir;

use crate::build::Build;

const COMMAND: &str = "c++ -O1 -o program main.cc";

fn source(steps: u32) -> String {
    format!(
        "void fail(int n) {{ if (n > 1) throw n; }}\nint main(int n, char **) {{ try {{ fail(n); }} catch (int) {{ return {steps}; }} }}"
    )
}

fn compare_contents(contents: [&[u8]; 2]) -> Difference {
    let folder = TempDir::new().unwrap();
    let [old, new] = ["old", "new"].map(|name| folder.path().join(name));
    fs::write(&old, contents[0]).unwrap();
    fs::write(&new, contents[1]).unwrap();
    compare([&old, &new], [Path::new("/old"), Path::new("/new")])
}

fn is_unknown(contents: [&[u8]; 2]) -> bool {
    matches!(compare_contents(contents), Difference::Unknown(_))
}

#[test]
fn a_missing_empty_foreign_or_cut_file_is_unknown() {
    let build = Build::new(COMMAND, &source(1));
    let whole = fs::read(build.program()).unwrap();
    let missing = build.program().with_extension("missing");
    assert!(matches!(
        compare([&build.program(), &missing], [Path::new("/"); 2]),
        Difference::Unknown(_)
    ));
    let foreign = [
        &b""[..],
        b"#!/bin/sh\necho a script\n",
        b"\0asm\x01\0\0\0\0\0\0\0\0\0\0\0",
        b"\xcf\xfa\xed\xfe and then nothing useful",
    ];
    for bytes in
        foreign.into_iter().chain((0..whole.len()).step_by(499).map(|length| &whole[..length]))
    {
        assert!(
            is_unknown([bytes, bytes])
                && is_unknown([&whole, bytes])
                && is_unknown([bytes, &whole])
        );
    }
}

#[test]
fn damage_never_hides_an_edit() {
    let [old, new] =
        [1000, 2000].map(|steps| fs::read(Build::new(COMMAND, &source(steps)).program()).unwrap());
    // Most of the file is padding, so the damage goes near the bytes that mean something.
    let meaningful = Vec::from_iter((0..new.len() - 8).filter(|&at| new[at] != 0));
    let mut random = Rng::with_seed(1);
    for _ in 0..600 {
        let mut damaged = new.clone();
        for _ in 0..random.usize(1..4) {
            let at = meaningful[random.usize(..meaningful.len())];
            match random.bool() {
                true => damaged[at + random.usize(..8)] = random.u8(..),
                false => damaged[at & !7..][..8].fill(0xff),
            }
        }
        assert_ne!(compare_contents([&old, &damaged]), Difference::Same);
        assert_ne!(compare_contents([&damaged, &old]), Difference::Same);
    }
}
