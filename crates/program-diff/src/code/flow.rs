//! Follows the value in a register through a function, whatever the architecture.

/// Where control goes after an instruction. An offset counts from the function's start.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Flow {
    Next,
    Call,
    Jump(u32),
    Branch(u32),
    /// To a computed address, which may lie in this function.
    Computed,
    /// Out of the function, or nowhere.
    Leave,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Step {
    pub offset: u32,
    pub flow: Flow,
}

pub(crate) type Register = u16;

/// How an instruction uses a register that holds an address.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Read {
    Compare,
    Copy(Register),
    /// It reads or writes memory at a fixed distance.
    Access {
        distance: i64,
        size: u16,
    },
    /// It puts the address plus a constant in a register.
    Displace {
        distance: i64,
        into: Register,
    },
    /// It loads a signed 32-bit entry of a table there.
    LoadOffset,
    /// It adds another register to it.
    Add,
    /// It indexes memory with it, or derives another value in some other way.
    Compute,
    Store,
    /// It hands it to another function.
    Pass,
}

pub(crate) struct Effect {
    pub read: Option<Read>,
    pub overwrites: bool,
}

/// The instructions that read a value, by index.
pub(crate) struct Reads {
    pub reads: Vec<(usize, Read)>,
    /// Whether every path was followed to its end.
    pub is_complete: bool,
}

#[derive(Default)]
pub(crate) struct Follower {
    /// For each instruction, the last search that saw it, and the registers that it was seen with.
    seen: Vec<(u32, u64)>,
    search: u32,
    pending: Vec<(usize, Register)>,
}

impl Follower {
    /// Finds what reads the value that the instruction at `start` leaves in a register, or a copy of it.
    /// A computed jump is taken to lead to each of `landings`. The search gives up after `budget` instructions.
    pub(crate) fn follow(
        &mut self,
        steps: &[Step],
        (start, register): (usize, Register),
        landings: Option<&[usize]>,
        mut budget: usize,
        mut effect: impl FnMut(usize, Register) -> Effect,
    ) -> Reads {
        self.search += 1;
        self.seen.resize(self.seen.len().max(steps.len()), (0, 0));
        self.pending.clear();
        self.pending.push((start + 1, register));
        let mut found = Reads { reads: Vec::new(), is_complete: true };
        while let Some((index, register)) = self.pending.pop() {
            let Some(step) = steps.get(index) else { continue };
            let (search, seen) = self.seen[index];
            let seen = if search == self.search { seen } else { 0 };
            if seen & 1 << register != 0 {
                continue;
            }
            self.seen[index] = (self.search, seen | 1 << register);
            if budget == 0 {
                found.is_complete = false;
                break;
            }
            budget -= 1;
            let Effect { read, overwrites } = effect(index, register);
            found.reads.extend(read.map(|read| (index, read)));
            if let Some(Read::Copy(copy)) = read {
                self.pending.push((index + 1, copy));
            }
            if overwrites {
                continue;
            }
            if let Flow::Jump(offset) | Flow::Branch(offset) = step.flow {
                match index_of(steps, offset) {
                    Some(target) => self.pending.push((target, register)),
                    None => found.is_complete = false,
                }
            }
            match (step.flow, landings) {
                (Flow::Next | Flow::Call | Flow::Branch(_), _) => {
                    self.pending.push((index + 1, register))
                }
                (Flow::Computed, Some(all)) => {
                    self.pending.extend(all.iter().map(|&at| (at, register)))
                }
                (Flow::Computed, None) => found.is_complete = false,
                (Flow::Jump(_) | Flow::Leave, _) => {}
            }
        }
        found
    }
}

/// The index of the instruction that starts at this offset.
fn index_of(steps: &[Step], offset: u32) -> Option<usize> {
    steps.binary_search_by_key(&offset, |step| step.offset).ok()
}
