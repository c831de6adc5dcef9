//! Compares what the loader, other files and any code may use without a reference that can be seen.

use super::graph::{Item, Owner, Pointer};
use super::paths::equal_but_for_roots;
use super::walk::{Walk, agreed, both};
use crate::difference::{Cause, Unknown};
use crate::elf::image::Role;
use crate::name;

/// Go's runtime runs these lists of initialisers at start-up.
const GO_INITIALISERS: [&str; 2] = ["go:main.inittasks", "go:runtime.inittasks"];
/// The functions through which Go's runtime tells the file and the line of an address. The others call the first.
const GO_LINE_READERS: [&str; 2] = ["runtime.funcline1", "runtime.(*Frames).Next"];
/// Each garbage collection scans Go's variables. More than this many further bytes may slow any run that allocates.
const MOST_FURTHER_SCANNED: u64 = 32 << 10;

impl<'a> Walk<'a> {
    pub(super) fn compare_roots(&mut self) -> Result<(), Unknown> {
        let programs @ [old, new] = self.programs;
        let require = |holds: bool, what: &str| {
            holds.then_some(()).ok_or_else(|| Unknown::Pervasive(what.into()))
        };
        require(old.image.architecture == new.image.architecture, "the architecture")?;
        let thread_locals = |side: usize| {
            Vec::from_iter(
                programs[side]
                    .symbols
                    .thread_locals
                    .iter()
                    .map(|&(at, size, symbol)| (at, size, name::stem(symbol))),
            )
        };
        require(agreed(thread_locals).is_some(), "the set of thread-local variables")?;
        let settings = programs.map(|program| &program.loader.settings);
        let has_same_settings = settings[0].len() == settings[1].len()
            && settings[0].iter().zip(settings[1]).all(|(one, other)| {
                (one.0, one.1) == (other.0, other.1)
                    && equal_but_for_roots([one.2, other.2], [old.root, new.root])
            });
        require(
            has_same_settings && old.loader.entries.len() == new.loader.entries.len(),
            "how the program is loaded",
        )?;
        let owner = self.root("the entry point");
        for (&old, &new) in old
            .loader
            .entries
            .iter()
            .zip(&new.loader.entries)
            .filter(|&entries| entries != (&0, &0))
        {
            self.compare_code(owner, [old, new], true);
        }

        let wholes = programs
            .map(|p| Vec::from_iter(p.image.sections.iter().filter(|s| s.role == Role::Whole)));
        require(
            wholes[0].iter().map(|s| s.name).eq(wholes[1].iter().map(|s| s.name)),
            "the set of sections",
        )?;
        for (old, new) in wholes[0].iter().zip(&wholes[1]) {
            require(old.end - old.start == new.end - new.start, old.name)?;
            let owner = self.root(old.name);
            self.graph.depend(
                owner,
                Item::Bytes { at: [old.start, new.start], length: old.end - old.start },
            );
        }
        self.compare_exports();

        require(old.go.is_some() == new.go.is_some(), "the language")?;
        if let (Some(old), Some(new)) = (&old.go, &new.go) {
            require(
                old.scanned_bytes.abs_diff(new.scanned_bytes) <= MOST_FURTHER_SCANNED,
                "the size of Go's variables",
            )?;
            self.compare_go_tables()?;
        }
        Ok(())
    }

    fn root(&mut self, name: &'a str) -> Owner {
        self.roots.push(name);
        Owner::Root(self.roots.len() as u32 - 1)
    }

    fn compare_exports(&mut self) {
        let programs = self.programs;
        for side in 0..2 {
            for (key, export) in &programs[side].loader.exports {
                let name = str::from_utf8(key.0).unwrap_or("an exported symbol");
                let is_code = programs[side].function_at(export.address).is_some();
                match programs[1 - side].loader.exports.get(key) {
                    Some(_) if side == 1 => {}
                    Some(other) if is_code => {
                        self.compare_exported_code(name, [export.address, other.address])
                    }
                    Some(other) if export.size > 0 || other.size > 0 => {
                        let owner = self.root(name);
                        self.follow(owner, Pointer::plain([export.address, other.address]));
                    }
                    // It may take the place of another file's function, or leave it to that one.
                    None if is_code => {
                        _ = self.traps[side].insert(export.address, Cause::Unmatched)
                    }
                    None if export.size > 0 && !export.is_duplicate => {
                        let owner = self.root(name);
                        self.graph.blame(owner);
                    }
                    _ => {}
                }
            }
        }
    }

    fn compare_exported_code(&mut self, name: &'a str, at: [u64; 2]) {
        let functions = both(|side| Some(self.programs[side].function_at(at[side])? as u32));
        let starts =
            |functions: &_| self.functions(*functions).map(|function| function.start) == at;
        // Where the name leads to another function than before, the first instruction answers for it.
        let owner = match functions.filter(starts) {
            Some(functions) => Owner::Instruction { functions, offset: 0 },
            None => self.root(name),
        };
        self.compare_code(owner, at, true);
    }

    fn compare_go_tables(&mut self) -> Result<(), Unknown> {
        let programs = self.programs;
        for name in GO_INITIALISERS {
            if let Some(at) = both(|side| Some(programs[side].symbols.object_named(name)?.start)) {
                let owner = self.root("the order in which Go's packages start");
                self.compare_object(owner, at);
            }
        }
        let lines = |side: usize| {
            Some(
                programs[side]
                    .image
                    .sections
                    .iter()
                    .find(|s| s.name.ends_with(".gopclntab"))?
                    .bytes,
            )
        };
        if !both(lines)
            .is_some_and(|tables| equal_but_for_roots(tables, programs.map(|program| program.root)))
        {
            (0..2).try_for_each(|side| self.trap_go_line_readers(side))?;
        }
        Ok(())
    }

    /// Go's `testing` package is left out. It asks for the names of its own functions in every run.
    fn trap_go_line_readers(&mut self, side: usize) -> Result<(), Unknown> {
        let (program, lines) = (self.programs[side], "the table of line numbers");
        let functions = &program.symbols.functions;
        let readers = GO_LINE_READERS
            .map(|name| Some(functions.iter().find(|function| function.name == name)?.start));
        readers[0].ok_or_else(|| Unknown::Pervasive(lines.into()))?;
        for (index, function) in functions.iter().enumerate() {
            if !readers.contains(&Some(function.start)) && !function.name.starts_with("testing.") {
                for call in program
                    .references(index)
                    .iter()
                    .filter(|call| readers.contains(&Some(call.target)))
                {
                    self.traps[side]
                        .insert(function.start + u64::from(call.offset), Cause::Data(lines.into()));
                }
            }
        }
        Ok(())
    }
}
