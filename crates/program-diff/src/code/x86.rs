//! Decodes x86-64.

use iced_x86::{
    Code, DecoderOptions, FlowControl, Instruction, InstructionInfoFactory, Mnemonic, OpAccess,
    OpKind, Register as R,
};

use super::flow::{Effect, Flow, Follower, Read, Reads, Register, Step};
use super::listing::{Access, Decoder, Listing, Reference, Usage, as_length};
use crate::elf::image::{Image, Role};
use crate::elf::symbols::Symbol;
use crate::name::Language;

/// How many instructions are searched for the uses of one address.
const BUDGET: usize = 400;
/// Stands for an address whose usage is found once the whole function is decoded.
const TAKEN: Access = taken(false);
const ARGUMENTS: [R; 6] = [R::RDI, R::RSI, R::RDX, R::RCX, R::R8, R::R9];
const KEPT_BY_CALLS: [R; 6] = [R::RBX, R::RBP, R::R12, R::R13, R::R14, R::R15];

#[derive(Default)]
pub(super) struct X86 {
    listing: Listing,
    instructions: Vec<Instruction>,
    follower: Follower,
    factory: Option<InstructionInfoFactory>,
}

impl Decoder for X86 {
    fn decode(&mut self, image: &Image<'_>, function: &Symbol<'_>) -> &Listing {
        let bytes = image.bytes(function.start, function.end - function.start);
        self.listing.restart(bytes);
        self.instructions.clear();
        // Go addresses everything relative to the instruction, even at a fixed address.
        let guesses = !image.is_position_independent && function.language != Language::Go;
        let inside = |address| (function.start..function.end).contains(&address);
        let mut decoder =
            iced_x86::Decoder::with_ip(64, bytes, function.start, DecoderOptions::NONE);
        let mut takers = Vec::new();
        while decoder.can_decode() {
            let offset = decoder.position();
            let index = self.instructions.len();
            self.instructions.push(Instruction::default());
            let instruction = &mut self.instructions[index];
            decoder.decode_out(instruction);
            let instruction = &*instruction;
            let mut refer = |target, access, (at, size): (usize, usize)| {
                self.listing.bytes[offset + at..][..size].fill(0);
                if access == TAKEN || access == taken(true) {
                    takers.push((index, self.listing.references.len()));
                }
                self.listing.references.push(Reference { target, offset: offset as u32, access });
            };
            let fields = || decoder.get_constant_offsets(instruction);
            let displacement = || (fields().displacement_offset(), fields().displacement_size());
            let immediate = || (fields().immediate_offset(), fields().immediate_size());
            let (branch, memory) =
                (instruction.near_branch_target(), instruction.memory_displacement64());
            let is_branch = instruction.op0_kind() == OpKind::NearBranch64;
            if is_branch && !inside(branch) && image.section_at(branch).is_some() {
                refer(branch, Access::Branch, immediate());
            } else if instruction.is_ip_rel_memory_operand() && !inside(memory) {
                refer(memory, access_of(instruction), displacement());
            } else if guesses
                && instruction.memory_displ_size() >= 4
                && image.may_be_address(memory)
            {
                let is_indexed =
                    instruction.memory_base() != R::None || instruction.memory_index() != R::None;
                let computed =
                    Access::Address { usage: Usage::Computed, length: 0, is_guess: true };
                if !instruction.is_ip_rel_memory_operand() {
                    let access = if is_indexed { computed } else { access_of(instruction) };
                    refer(memory, access, displacement());
                }
            }
            if guesses
                && let Some(value) = constant(instruction).filter(|&v| image.may_be_address(v))
            {
                refer(value, taken(true), immediate());
            }
            let reads_itself = instruction.is_ip_rel_memory_operand()
                && inside(memory)
                && memory != function.start;
            self.listing.may_hold_data |= reads_itself || instruction.is_invalid();
            let target = (is_branch && inside(branch)).then(|| (branch - function.start) as u32);
            let flow = match instruction.flow_control() {
                FlowControl::Call | FlowControl::IndirectCall => Flow::Call,
                FlowControl::UnconditionalBranch => target.map_or(Flow::Leave, Flow::Jump),
                FlowControl::ConditionalBranch => target.map_or(Flow::Next, Flow::Branch),
                FlowControl::IndirectBranch if !instruction.is_ip_rel_memory_operand() => {
                    Flow::Computed
                }
                FlowControl::Next | FlowControl::XbeginXabortXend => Flow::Next,
                _ => Flow::Leave,
            };
            self.listing.steps.push(Step { offset: offset as u32, flow });
        }
        let jumps = self.listing.steps.iter().any(|step| step.flow == Flow::Computed);
        for (index, reference) in takers {
            let target = self.listing.references[reference].target;
            let is_code = image.role_at(target) == Some(Role::Code);
            let case = |entry| {
                image.number(entry, 4).map(|offset| target.wrapping_add(offset as i32 as u64))
            };
            let is_jump_table = || {
                jumps
                    && case(target).is_some_and(inside)
                    && case(target.wrapping_add(4)).and_then(|at| image.role_at(at))
                        == Some(Role::Code)
            };
            let usage = if is_code || function.language == Language::Go {
                Usage::Plain
            } else if is_jump_table() {
                Usage::OffsetTable
            } else {
                self.usage(index)
            };
            let (length, access) =
                (self.length_beside(index), &mut self.listing.references[reference].access);
            *access = Access::Address { usage, length, is_guess: *access != TAKEN };
        }
        &self.listing
    }
}

impl X86 {
    /// The constant that an instruction moves to a register or to memory.
    fn moved_constant(&self, index: usize) -> Option<u64> {
        let instruction = self.instructions.get(index).filter(|i| i.mnemonic() == Mnemonic::Mov)?;
        constant(instruction)
    }

    /// What reads the address that an instruction puts in a register.
    fn reads(&mut self, index: usize) -> Option<Reads> {
        let taker = &self.instructions[index];
        let is_move = taker.mnemonic() == Mnemonic::Mov && constant(taker).is_some();
        let register = taker.op0_register().full_register();
        if !register.is_gpr64() || !(is_move || taker.mnemonic() == Mnemonic::Lea) {
            return None;
        }
        let factory = self.factory.get_or_insert_with(InstructionInfoFactory::new);
        let (steps, instructions) = (&self.listing.steps, &self.instructions);
        let effect = |at: usize, register| {
            effect(factory, &instructions[at], steps[at].flow, R::RAX + u32::from(register))
        };
        Some(self.follower.follow(
            steps,
            (index, register.number() as Register),
            None,
            BUDGET,
            effect,
        ))
    }

    fn usage(&mut self, index: usize) -> Usage {
        match self.instructions[index].mnemonic() {
            Mnemonic::Cmp => Usage::Compared,
            Mnemonic::Lea | Mnemonic::Mov | Mnemonic::Push => {
                self.reads(index).map_or(Usage::Plain, |reads| Usage::of(&reads))
            }
            _ => Usage::Computed,
        }
    }

    /// The first constant that is moved right after an instruction, or else right before it.
    fn length_beside(&self, index: usize) -> u16 {
        let mut near = [index + 1, index + 2, index.wrapping_sub(1)].into_iter();
        near.find_map(|at| as_length(self.moved_constant(at)?)).unwrap_or(0)
    }
}

const fn taken(is_guess: bool) -> Access {
    Access::Address { usage: Usage::Plain, length: 0, is_guess }
}

fn access_of(instruction: &Instruction) -> Access {
    // A bit test may reach far past its operand.
    let is_bit_test = matches!(
        instruction.mnemonic(),
        Mnemonic::Bt | Mnemonic::Bts | Mnemonic::Btr | Mnemonic::Btc
    );
    match instruction.memory_size().size() {
        size if size == 0 || is_bit_test || instruction.mnemonic() == Mnemonic::Lea => TAKEN,
        size => Access::Bytes(size as u16),
    }
}

/// The immediate operand, if it is wide enough for an address.
fn constant(instruction: &Instruction) -> Option<u64> {
    let last = instruction.op_count().checked_sub(1)?;
    let is_wide = matches!(
        instruction.op_kind(last),
        OpKind::Immediate32 | OpKind::Immediate32to64 | OpKind::Immediate64
    );
    is_wide.then(|| instruction.immediate(last))
}

fn effect(
    factory: &mut InstructionInfoFactory,
    instruction: &Instruction,
    flow: Flow,
    register: R,
) -> Effect {
    let (mut is_read, mut overwrites) = (false, false);
    for used in factory.info(instruction).used_registers() {
        if used.register().full_register() == register {
            is_read |= !matches!(used.access(), OpAccess::Write | OpAccess::CondWrite);
            overwrites |= matches!(used.access(), OpAccess::Write | OpAccess::ReadWrite)
                && used.register().size() >= 4;
        }
    }
    let read = is_read.then(|| read_by(instruction, register));
    let leaves_on_condition = flow == Flow::Next && instruction.is_jcc_short_or_near();
    match flow {
        Flow::Call => {
            let passed = ARGUMENTS.contains(&register).then_some(Read::Pass);
            Effect { read: read.or(passed), overwrites: !KEPT_BY_CALLS.contains(&register) }
        }
        // A jump may lead to a cold part of this function, which finds every register as it is.
        Flow::Leave if instruction.mnemonic() == Mnemonic::Jmp => {
            Effect { read: Some(Read::Pass), overwrites }
        }
        Flow::Leave if [R::RAX, R::RDX].contains(&register) => {
            Effect { read: Some(Read::Pass), overwrites }
        }
        _ if leaves_on_condition => Effect { read: Some(Read::Pass), overwrites },
        _ => Effect { read, overwrites },
    }
}

fn read_by(instruction: &Instruction, register: R) -> Read {
    let (base, index) =
        (instruction.memory_base().full_register(), instruction.memory_index().full_register());
    let destination = instruction.op0_register().full_register();
    let into = destination.is_gpr64().then(|| destination.number() as Register);
    let distance = instruction.memory_displacement64() as i64;
    let is_alone = base == register && index == R::None;
    let mnemonic = instruction.mnemonic();
    match into {
        Some(into) if mnemonic == Mnemonic::Lea && is_alone => Read::Displace { distance, into },
        _ if is_alone => Read::Access { distance, size: instruction.memory_size().size() as u16 },
        _ if base == register || index == register => match instruction.code() {
            Code::Movsxd_r64_rm32 => Read::LoadOffset,
            Code::Lea_r64_m if instruction.memory_index_scale() == 1 => Read::Add,
            _ => Read::Compute,
        },
        _ if matches!(mnemonic, Mnemonic::Cmp | Mnemonic::Test) => Read::Compare,
        _ if mnemonic == Mnemonic::Add && instruction.op1_kind() == OpKind::Register => Read::Add,
        Some(into) if mnemonic == Mnemonic::Mov || is_conditional_move(instruction) => {
            Read::Copy(into)
        }
        None if matches!(mnemonic, Mnemonic::Mov | Mnemonic::Movq) => Read::Store,
        _ if mnemonic == Mnemonic::Push => Read::Store,
        _ => Read::Compute,
    }
}

fn is_conditional_move(instruction: &Instruction) -> bool {
    instruction.op_count() == 2 && instruction.condition_code() != iced_x86::ConditionCode::None
}
