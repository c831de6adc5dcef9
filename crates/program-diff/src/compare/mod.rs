//! Walks two programs in step, and finds where a run could first tell them apart.

mod data;
mod functions;
mod graph;
mod nameless;
mod partners;
mod paths;
mod places;
mod references;
mod roots;
mod walk;

use std::collections::BTreeMap;

use crate::difference::{Cause, Difference, Trap, Traps, Unknown};
use crate::name;
use crate::program::Program;
use graph::{Item, Owner};
use walk::Walk;

pub(crate) fn programs(programs: [&Program<'_>; 2]) -> Result<Difference, Unknown> {
    let mut walk = Walk::new(programs);
    walk.compare_roots()?;
    walk.pair_partners();
    finish_pending(&mut walk);
    walk.pair_leftovers();
    finish_pending(&mut walk);
    walk.trap_unmatched();

    for (owner, data) in std::mem::take(&mut walk.graph).affected() {
        let cause = data.map_or(Cause::Code, |item| Cause::Data(walk.name_of(item)));
        match owner {
            Owner::Instruction { functions, offset } => walk.trap(functions, [offset; 2], cause),
            Owner::Unwinding { functions } => walk.trap_calls(functions, cause),
            Owner::Root(index) => {
                return Err(Unknown::Pervasive(name::demangle(walk.roots[index as usize])));
            }
            Owner::Item(_) => {}
        }
    }
    if walk.traps.iter().all(BTreeMap::is_empty) {
        return Ok(Difference::Same);
    }
    Ok(Difference::Code([0, 1].map(|side| traps_of(programs[side], &walk.traps[side]))))
}

fn finish_pending(walk: &mut Walk<'_>) {
    loop {
        if let Some(functions) = walk.pending.pop() {
            walk.compare_references(functions, None);
            continue;
        }
        let Some((owner, item)) = walk.graph.next_pending() else { return };
        match item {
            Item::Bytes { at, length } => walk.compare_bytes(owner, at, length),
            Item::Pointer(pointer) => walk.compare_pointer(owner, pointer),
            Item::GoType(at) => walk.compare_go_type(owner, at),
            Item::Twins(functions) => walk.compare_references(functions, Some(owner)),
        }
    }
}

fn traps_of(program: &Program<'_>, causes: &BTreeMap<u64, Cause>) -> Traps {
    let mut last = (usize::MAX, String::new());
    let traps = causes.iter().filter_map(|(&address, cause)| {
        let (index, section) = (program.function_at(address)?, program.image.section_at(address)?);
        if last.0 != index {
            let symbol = program.symbols.functions[index].name;
            last = (
                index,
                if symbol.is_empty() {
                    "code without a name".into()
                } else {
                    name::demangle(symbol)
                },
            );
        }
        let file_offset = section.file_offset + (address - section.start);
        Some(Trap { address, file_offset, function: last.1.clone(), cause: cause.clone() })
    });
    Traps { is_position_independent: program.image.is_position_independent, traps: traps.collect() }
}
