//! Plants moves and breaks in a workspace of two small libraries.

use std::fs;

use super::*;

const RELEASED: &str = "
#[derive(Clone)] pub enum Side { Base, Candidate }
#[non_exhaustive] pub enum Event { Began { runs: u32 }, Ended }
#[derive(Default)] pub struct Plan { pub runs: u32 }
#[non_exhaustive] pub struct Task { pub name: String, pub side: Side }
impl Plan { pub fn first(&self) -> Side { Side::Base } }
pub trait Measure { fn run(&mut self, side: Side); }
pub fn live(plan: &Plan) -> Option<Event> { None }
pub fn spare() {}
#[doc(hidden)] pub fn hidden() {}
";

/// The record of `old`, which depends on `new`.
fn record(old: &str, new: &str, released: &Record) -> Record {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    };
    write("Cargo.toml", "[workspace]\nmembers = ['old', 'new']\nresolver = '3'");
    for (name, code, needs) in [("old", old, "new.path = '../new'"), ("new", new, "")] {
        let manifest = format!("[package]\nname = '{name}'\nedition = '2024'\n[dependencies]\n");
        write(&format!("{name}/Cargo.toml"), &(manifest + needs));
        write(&format!("{name}/src/lib.rs"), &format!("#![allow(unused)]\n{code}"));
    }
    describe(&Libraries::document(folder.path()).unwrap(), released)
}

/// What breaks when the items are edited, and moved to a private module of another library.
fn broken_by_moving(edits: &[(&str, &str)]) -> Vec<String> {
    let released = record(RELEASED, "", &Record::default());
    let edited = edits.iter().fold(RELEASED.to_owned(), |code, (from, to)| {
        assert!(code.contains(from), "{from}");
        code.replace(from, to)
    });
    let old = "pub use new::{Event, Measure, Plan, Side, Task, live, spare};";
    released.broken_by(&record(
        old,
        &format!("mod inner {{ {edited} }} pub use inner::*;"),
        &released,
    ))
}

#[test]
fn moves_additions_and_written_impls_break_nothing() {
    let edits = [
        ("#[derive(Clone)]", "impl Clone for Side { fn clone(&self) -> Side { todo!() } }"),
        ("Ended", "Ended, Paused"),
        ("pub name: String,", "pub name: String, pub key: u64,"),
        ("side: Side);", "which: Side); fn rest(&self) {}"),
        ("pub fn first", "pub const fn first"),
        ("#[doc(hidden)] pub fn hidden() {}", ""),
    ];
    assert_eq!(broken_by_moving(&edits), [""; 0]);
}

#[test]
fn each_kind_of_break_is_named() {
    let edits = [
        ("Began { runs: u32 }, Ended", "Began { runs: u32, of: u32 }"),
        ("side: Side);", "side: Side); fn rest(&self);"),
        ("#[derive(Default)]", ""),
        ("pub runs: u32 }", "pub runs: u64, pub warmup: u32 }"),
        ("Candidate }", "Candidate, Third }"),
        ("pub name: String,", "name: std::sync::MutexGuard<'static, u8>,"),
        ("plan: &Plan", "plan: Plan"),
        ("pub fn spare", "#[doc(hidden)] pub fn spare"),
    ];
    assert_eq!(
        broken_by_moving(&edits),
        [
            "old::Event::Began lost `exactly {runs}`, and has `exactly {of, runs}`",
            "old::Event::Ended is gone",
            "old::Measure lost `requires {run}`, and has `requires {rest, run}`",
            "old::Plan lost `exactly {runs} | impl Default`, and has `exactly {runs, warmup}`",
            "old::Plan.runs lost `u32`, and has `u64`",
            "old::Side lost `exactly {Base, Candidate}`, and has `exactly {Base, Candidate, Third}`",
            "old::Task lost `impl Send`",
            "old::Task.name is gone",
            "old::live lost `fn(&old::Plan) -> Option<old::Event>`, and has \
             `fn(old::Plan) -> Option<old::Event>`",
            "old::spare is gone",
        ]
    );
}
