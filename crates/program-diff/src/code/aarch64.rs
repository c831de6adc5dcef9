//! Decodes AArch64, where an address is built in two steps: `adrp` gives its page, and later instructions add the rest.

use yaxpeax_arch::{Decoder as _, U8Reader};
use yaxpeax_arm::armv8::a64::{InstDecoder, Instruction, Opcode as Op, Operand, SizeCode};

use super::flow::{Effect, Flow, Follower, Read, Reads, Register, Step};
use super::listing::{Access, Decoder, Listing, Reference, Usage, as_length};
use crate::elf::image::Image;
use crate::elf::symbols::Symbol;
use crate::name::Language;

/// How many instructions are searched for the uses of one page or address.
const BUDGET: usize = 20_000;
/// The bits of an instruction that hold an address, or a part of one.
const PAGE_BITS: u32 = 0x60ff_ffe0;
const LOW_BITS: u32 = 0x003f_fc00;

#[derive(Default)]
pub(super) struct AArch64 {
    listing: Listing,
    words: Vec<u32>,
    /// `None` for data, and for an extension that the decoder does not know.
    instructions: Vec<Option<Instruction>>,
    /// The instructions that only a computed jump or an exception can lead to.
    landings: Vec<usize>,
    follower: Follower,
    is_go: bool,
}

impl Decoder for AArch64 {
    fn decode(&mut self, image: &Image<'_>, function: &Symbol<'_>) -> &Listing {
        let bytes = image.bytes(function.start, function.end - function.start);
        self.listing.restart(bytes);
        self.is_go = function.language == Language::Go;
        self.words = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        let decode = |word: &u32| {
            InstDecoder::default().decode(&mut U8Reader::new(&word.to_le_bytes())).ok()
        };
        self.instructions = self.words.iter().map(decode).collect();
        let mut taken = Vec::new();
        for index in 0..self.words.len() {
            let flow = self.read_relative(image, function, index, &mut taken);
            self.listing.steps.push(Step { offset: 4 * index as u32, flow });
        }
        self.find_landings();
        for (index, target) in taken {
            match self.instructions[index].map(|instruction| instruction.opcode) {
                Some(Op::ADRP) => self.read_page(image, index, target),
                _ => self.take_address(index, target),
            }
        }
        &self.listing
    }
}

impl AArch64 {
    /// The constant that an instruction moves to a register or to memory.
    fn moved_constant(&self, index: usize) -> Option<u64> {
        let Instruction { opcode, operands } = (*self.instructions.get(index)?)?;
        let value = match (opcode, operands[1], operands[2]) {
            (Op::MOVZ, Operand::ImmShift(value, 0), _) => value.into(),
            (Op::ORR, Operand::Register(_, 31), Operand::Imm64(value)) => value,
            (Op::ORR, Operand::Register(_, 31), Operand::Immediate(value)) => value.into(),
            _ => return None,
        };
        Some(value)
    }

    /// What reads the address that an instruction puts in a register.
    fn reads(&mut self, index: usize) -> Option<Reads> {
        let taker = self.instructions[index]
            .filter(|i| matches!(i.opcode, Op::ADD | Op::ADR | Op::ADRP))?;
        let register = register_of(taker.operands[0])?;
        let steps = &self.listing.steps;
        let effect = |at: usize, register| match &self.instructions[at] {
            Some(instruction) => {
                effect(instruction, self.words[at], steps[at].flow, register, self.is_go)
            }
            None => {
                let is_named =
                    [5, 16].iter().any(|shift| self.words[at] >> shift & 31 == register.into());
                Effect { read: is_named.then_some(Read::Compute), overwrites: false }
            }
        };
        Some(self.follower.follow(steps, (index, register), Some(&self.landings), BUDGET, effect))
    }

    fn refer(&mut self, index: usize, target: u64, access: Access, address_bits: u32) {
        let masked = self.words[index] & !address_bits;
        if address_bits != 0 {
            self.listing.bytes[4 * index..][..4].copy_from_slice(&masked.to_le_bytes());
        }
        self.listing.references.push(Reference { target, offset: 4 * index as u32, access });
    }

    /// Reads an operand that is relative to the instruction, and tells where control goes.
    fn read_relative(
        &mut self,
        image: &Image<'_>,
        function: &Symbol<'_>,
        index: usize,
        taken: &mut Vec<(usize, u64)>,
    ) -> Flow {
        let Some(Instruction { opcode, operands }) = self.instructions[index] else {
            return Flow::Next;
        };
        let distance = operands.iter().find_map(|operand| match operand {
            Operand::PCOffset(distance) => Some(*distance),
            _ => None,
        });
        let Some(distance) = distance else {
            return match opcode {
                Op::BLR | Op::BLRAA | Op::BLRAAZ | Op::BLRAB | Op::BLRABZ => Flow::Call,
                Op::BR | Op::BRAA | Op::BRAAZ | Op::BRAB | Op::BRABZ => Flow::Computed,
                Op::RET | Op::RETAA | Op::RETAB | Op::BRK | Op::UDF => Flow::Leave,
                _ => Flow::Next,
            };
        };
        let address = function.start + 4 * index as u64;
        let target = if opcode == Op::ADRP { address & !0xfff } else { address }
            .wrapping_add_signed(distance);
        let inside = (function.start..function.end)
            .contains(&target)
            .then(|| (target - function.start) as u32);
        let (access, bits, flow) = match opcode {
            Op::ADR if inside.is_some() => {
                self.listing.may_hold_data = true;
                return Flow::Next;
            }
            Op::ADR | Op::ADRP => {
                taken.push((index, target));
                return Flow::Next;
            }
            Op::B => (Access::Branch, 0x03ff_ffff, inside.map_or(Flow::Leave, Flow::Jump)),
            Op::BL => (Access::Branch, 0x03ff_ffff, Flow::Call),
            Op::TBZ | Op::TBNZ => {
                (Access::Branch, 0x0007_ffe0, inside.map_or(Flow::Next, Flow::Branch))
            }
            Op::Bcc(_) | Op::BCcc(_) | Op::CBZ | Op::CBNZ => {
                (Access::Branch, 0x00ff_ffe0, inside.map_or(Flow::Next, Flow::Branch))
            }
            // The rest load a literal. One that follows in this function is not an instruction.
            _ => {
                let size = [4, 8, 16, 0][(self.words[index] >> 30) as usize];
                let first = inside.map_or(0, |offset| offset as usize / 4);
                self.listing.may_hold_data |= inside.is_some();
                if first > index {
                    self.instructions
                        .iter_mut()
                        .skip(first)
                        .take(size / 4)
                        .for_each(|data| *data = None);
                }
                (Access::Bytes(size as u16), 0x00ff_ffe0, Flow::Next)
            }
        };
        if inside.is_none() && image.section_at(target).is_some() {
            self.refer(index, target, access, bits);
        }
        flow
    }

    fn find_landings(&mut self) {
        let steps = &self.listing.steps;
        self.landings.clear();
        if steps.iter().any(|step| step.flow == Flow::Computed) {
            let follows_an_end = |&at: &usize| {
                matches!(steps[at - 1].flow, Flow::Jump(_) | Flow::Computed | Flow::Leave)
            };
            self.landings.extend((1..steps.len()).filter(follows_an_end));
            let mut is_target = vec![false; steps.len() + 1];
            for step in steps {
                if let Flow::Jump(offset) | Flow::Branch(offset) = step.flow {
                    is_target[offset as usize / 4] = true;
                }
            }
            self.landings.retain(|&at| !is_target[at]);
        }
    }

    fn read_page(&mut self, image: &Image<'_>, index: usize, page: u64) {
        let found = self.reads(index).unwrap_or(Reads { reads: Vec::new(), is_complete: false });
        let (mut is_lost, mut is_used) = (!found.is_complete, false);
        for (at, read) in found.reads {
            let is_unsigned_offset = self.words[at] & 0x3b00_0000 == 0x3900_0000;
            match read {
                Read::Displace { distance: low @ 0..0x1000, .. } => {
                    self.take_address(at, page.wrapping_add(low as u64))
                }
                Read::Access { distance: low @ 0..0x1000, size } if is_unsigned_offset => {
                    self.refer(at, page.wrapping_add(low as u64), Access::Bytes(size), LOW_BITS);
                }
                // A page is no argument. It is only left over in a register that could hold one.
                Read::Copy(_) | Read::Pass => continue,
                _ => is_lost = true,
            }
            is_used = true;
        }
        let masked = self.words[index] & !PAGE_BITS;
        self.listing.bytes[4 * index..][..4].copy_from_slice(&masked.to_le_bytes());
        if (is_lost || !is_used) && image.sections.last().is_some_and(|last| page <= last.end) {
            self.refer(index, page, Access::Page, 0);
        }
    }

    /// Reads an instruction that leaves a whole address in a register. GCC and LLVM reach several variables from one
    /// such anchor, so each fixed distance from it is a reference too.
    fn take_address(&mut self, index: usize, address: u64) {
        let is_adr =
            self.instructions[index].is_some_and(|instruction| instruction.opcode == Op::ADR);
        let found = if self.is_go { None } else { self.reads(index) };
        let mut usage = found.as_ref().map_or(Usage::Plain, Usage::of);
        for (at, read) in found.map_or_else(Vec::new, |found| found.reads) {
            match read {
                Read::Access { distance, size } => {
                    self.refer(at, address.wrapping_add_signed(distance), Access::Bytes(size), 0)
                }
                Read::Displace { distance, .. } => {
                    let usage = self.reads(at).map_or(Usage::Computed, |found| Usage::of(&found));
                    self.refer(
                        at,
                        address.wrapping_add_signed(distance),
                        Access::Address { usage, length: 0, is_guess: false },
                        0,
                    );
                }
                // It may be an anchor that waits on the stack.
                Read::Store => usage = usage.max(Usage::Computed),
                _ => {}
            }
        }
        let mut near = [index + 1, index + 2, index.wrapping_sub(2)].into_iter();
        let length = near.find_map(|at| as_length(self.moved_constant(at)?)).unwrap_or(0);
        self.refer(
            index,
            address,
            Access::Address { usage, length, is_guess: false },
            if is_adr { PAGE_BITS } else { LOW_BITS },
        );
    }
}

fn register_of(operand: Operand) -> Option<Register> {
    match operand {
        Operand::Register(_, number)
        | Operand::RegisterOrSP(_, number)
        | Operand::RegShift(_, _, _, number) => Some(number),
        _ => None,
    }
}

fn effect(
    instruction: &Instruction,
    word: u32,
    flow: Flow,
    register: Register,
    is_go: bool,
) -> Effect {
    let Instruction { opcode, operands } = *instruction;
    let names = |operand: &Operand| register_of(*operand) == Some(register);
    let is_memory = word & 0x0a00_0000 == 0x0800_0000;
    // The operands that an instruction writes come first.
    let written = match opcode {
        Op::LDP | Op::LDPSW | Op::LDNP | Op::LDXP | Op::LDAXP => 2,
        Op::LDRSB | Op::LDRSH | Op::LDRSW | Op::LDURSB | Op::LDURSH | Op::LDURSW => 1,
        Op::STXR
        | Op::STXRB
        | Op::STXRH
        | Op::STLXR
        | Op::STLXRB
        | Op::STLXRH
        | Op::STXP
        | Op::STLXP => 1,
        Op::CCMP | Op::CCMN | Op::CBZ | Op::CBNZ | Op::TBZ | Op::TBNZ | Op::MSR => 0,
        _ if flow != Flow::Next => 0,
        _ if is_memory => usize::from(word >> 22 & 1 == 1 || word & 0x3b00_0000 == 0x1800_0000),
        _ => 1,
    };
    // An atomic update reads its first operand and writes its second.
    let is_atomic_update =
        word & 0x3f20_0c00 == 0x3820_0000 && matches!(operands[1], Operand::Register(..));
    let (outputs, inputs) = if is_atomic_update {
        (&operands[1..2], &operands[..1])
    } else {
        operands.split_at(written)
    };
    let mut overwrites = outputs.iter().any(names);
    let mut read = inputs.iter().any(names).then(|| match (opcode, operands) {
        _ if is_memory => Read::Store,
        (Op::SUBS, [Operand::Register(_, 31), ..]) | (Op::CCMP | Op::CBZ | Op::CBNZ, _) => {
            Read::Compare
        }
        (Op::ORR, [Operand::Register(_, into), Operand::Register(_, 31), ..])
        | (Op::CSEL, [Operand::Register(_, into), ..]) => Read::Copy(into),
        (Op::ADD, [Operand::RegisterOrSP(SizeCode::X, into), _, constant, _]) => match constant {
            Operand::Immediate(distance) => Read::Displace { distance: distance.into(), into },
            Operand::ImmShift(distance, shift) => {
                Read::Displace { distance: i64::from(distance) << shift, into }
            }
            _ => Read::Add,
        },
        (Op::ADD, _) => Read::Add,
        _ => Read::Compute,
    });
    for operand in operands {
        match operand {
            Operand::RegPreIndex(base, distance, false) if base == register => {
                read = Some(size_of_access(word).map_or(Read::Compute, |size| Read::Access {
                    distance: distance.into(),
                    size,
                }));
            }
            Operand::RegRegOffset(base, index, ..) if base == register || index == register => {
                read = Some(if opcode == Op::LDRSW { Read::LoadOffset } else { Read::Compute });
            }
            Operand::RegPreIndex(base, ..)
            | Operand::RegPostIndex(base, _)
            | Operand::RegPostIndexReg(base, _)
                if base == register =>
            {
                (read, overwrites) = (Some(Read::Compute), true);
            }
            _ => {}
        }
    }
    if matches!(flow, Flow::Call | Flow::Leave) {
        read = read.or((register < 9 || opcode == Op::B).then_some(Read::Pass));
        overwrites = is_go || !(19..30).contains(&register);
    }
    Effect { read, overwrites }
}

/// How many bytes a load or store of one register, or of a pair, covers.
fn size_of_access(word: u32) -> Option<u16> {
    let (size, is_vector) = (word >> 30, word >> 26 & 1 == 1);
    match word >> 27 & 7 {
        0b111 if is_vector && word >> 23 & 1 == 1 => Some(16),
        0b111 => Some(1 << size),
        0b101 => Some(if is_vector { 8 << size } else { 8 << (size >> 1) }),
        _ => None,
    }
}
