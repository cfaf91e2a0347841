//! Makes the ramp, `.resume` and `.destroy`, each from its own copy of the prepared coroutine.

use lindworm_analysis::Flow;
use lindworm_ir::attributes::{Attribute, AttributeKind};
use lindworm_ir::edit::{Cursor, Editor, Use};
use lindworm_ir::{
    Align, AttributeSet, Block, Body, Call, CallingConvention, Constant, DebugOperand, DebugRecord,
    Definition, Flags, Function, Global, GlobalData, GlobalKind, Inst, Intrinsic, Linkage,
    MetadataKind, Opcode, Operation, Tail, Type, Value,
};

use super::frame::{Field, Frame};
use super::{WORD, called, calls_of, handles, is_true, prepare};
use crate::ipo::extract::debug;
use crate::support::specialize::taken_successor;
use crate::support::ssa::{is_lifetime_marker, promote};

const INDEX_ALIGN: Align = Align::of_power(2);

/// Each is what `coro.suspend` gives when that part goes on from it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Ramp = -1,
    Resume = 0,
    Destroy = 1,
}

impl Part {
    pub fn suffix(self) -> &'static [u8] {
        if self == Self::Resume {
            b"resume"
        } else {
            b"destroy"
        }
    }
}

struct Cutter<'a, 'm> {
    editor: Editor<'m>,
    flow: Flow,
    frame: &'a Frame,
    part: Part,
    handle: Value,
}

/// The function that starts the coroutine, given the other two.
pub fn ramp(editor: Editor, frame: &Frame, continuations: [Global; 2]) -> Body {
    let handle = editor.operand(frame.begin, 2);
    let mut cutter = Cutter {
        editor,
        flow: Flow::default(),
        frame,
        part: Part::Ramp,
        handle,
    };
    for (offset, function) in [0, 8].into_iter().zip(continuations) {
        let mut cursor = cutter.editor.at(frame.begin);
        let field = cursor.offset(Flags::IN_BOUNDS, handle, offset);
        cursor.store(function.into(), field, WORD);
    }
    cutter.flow.update(&mut cutter.editor);
    cutter.cut(frame.begin);
    cutter.editor.finish()
}

pub fn continuation(mut editor: Editor, frame: &Frame, part: Part, name: &[u8]) -> GlobalData {
    let (module, end) = (editor.module, editor.terminator(Block::ENTRY));
    // It stands for the parameter until the body is cut out.
    let parameter = editor.insert(
        end,
        Operation::new(Opcode::Freeze, Type::PTR),
        &[module.poison(Type::PTR).into()],
    );
    let mut cutter = Cutter {
        editor,
        flow: Flow::default(),
        frame,
        part,
        handle: parameter.into(),
    };
    cutter.cut(end);
    let editor = &cutter.editor;
    let mut body = editor.finish_part(&[parameter], &Vec::from_iter(editor.blocks()));

    let (table, original) = (&module.attributes, &module.globals[editor.function]);
    let is_own = |attribute: &Attribute| {
        use AttributeKind::*;
        matches!(
            attribute.kind(),
            Some(
                PresplitCoroutine
                    | CoroElideSafe
                    | CoroDestroyOnlyWhenComplete
                    | AlwaysInline
                    | Memory
                    | NoReturn
                    | AllocKind
                    | AllocSize
            )
        )
    };
    let own = table.filter(table.function(editor.attributes), |it| !is_own(it));
    let aligned = table.set([Attribute::Int(AttributeKind::Align, WORD.bytes())]);
    let subprogram = debug::adopt(module, original.subprogram(), name, &mut body);
    let kind = GlobalKind::Function(Function {
        convention: CallingConvention::FAST,
        attributes: table.list(own, AttributeSet::EMPTY, &[aligned]),
        collector: module.function(editor.function).collector,
        personality: editor.personality,
        definition: Definition::Loaded(Box::new(body)),
        ..Function::default()
    });
    let mut data = GlobalData::new(name, handles::continuation_type(module), kind);
    (data.linkage, data.section) = (Linkage::Internal, original.section);
    data.metadata
        .extend(subprogram.map(|it| (MetadataKind::DBG, it)));
    data
}

impl Cutter<'_, '_> {
    /// The frame is known from an instruction on.
    fn cut(&mut self, start: Inst) {
        for field in &self.frame.fields {
            self.move_to_frame(field, start);
        }
        self.lower_ends();
        let entrances = self.lower_suspensions();
        if self.part != Part::Ramp {
            self.dispatch(&entrances);
        }
        self.lower_others();
        self.flow.update(&mut self.editor);
        promote(&mut self.editor, &mut self.flow, &self.frame.carriers);
    }

    /// Whether the frame exists in a block.
    fn has_frame(&self, block: Block) -> bool {
        let home = self.editor.block_of(self.frame.begin);
        self.part != Part::Ramp || block != home && self.flow.dominates(home, block)
    }

    fn move_to_frame(&mut self, field: &Field, start: Inst) {
        let (slot, mut cursor) = (field.slot, self.editor.at(start));
        let mut address = cursor.offset(Flags::IN_BOUNDS, self.handle, field.offset as i64);
        if let Some(align) = field.rounding {
            address = round_up(&mut cursor, address, align);
        }
        for marker in Vec::from_iter(
            self.editor
                .users(slot)
                .filter(|&it| is_lifetime_marker(&self.editor, it)),
        ) {
            self.editor.remove(marker);
        }
        let is_last = |by: &Use| {
            let block = self.editor.block_of(by.user);
            self.part == Part::Ramp
                && self.editor.opcode(by.user) != Opcode::Phi
                && self.frame.returning.contains(&block)
        };
        let (last, others): (Vec<Use>, Vec<Use>) = self.editor.uses(slot).partition(is_last);
        let (late, early): (Vec<Use>, Vec<Use>) = others
            .into_iter()
            .partition(|&it| self.has_frame(self.editor.block_of_use(it)));
        for by in late {
            self.editor.set_operand(by.user, by.position, address);
        }
        if early
            .iter()
            .any(|by| self.editor.intrinsic(by.user) != Some(Intrinsic::CoroId))
        {
            prepare::copy(&mut self.editor, start, address, slot.into(), field.bytes);
        }
        if !last.is_empty() {
            self.outlive_frame(field, address, &last);
        }
        for record in self.editor.take_declarations(slot) {
            self.editor.add_record(DebugRecord {
                before: start,
                operand: DebugOperand::One(address),
                ..record
            });
        }
    }

    /// Serves what uses a slot as the ramp returns. The slot is on the stack if there never was a
    /// frame, and goes back there if the ramp itself frees the frame.
    fn outlive_frame(&mut self, field: &Field, address: Value, uses: &[Use]) {
        let (editor, slot) = (&mut self.editor, Value::from(field.slot));
        let place = editor.add_alloca(Type::PTR, WORD).into();
        let first = editor.terminator(Block::ENTRY);
        editor.at(first).store(slot, place, WORD);
        editor.at(self.frame.begin).store(address, place, WORD);
        for &release in &self.frame.releases {
            let present = editor.at(release).load(Type::PTR, place, WORD);
            prepare::copy(editor, release, slot, present.into(), field.bytes);
            editor.at(release).store(slot, place, WORD);
        }
        for by in uses {
            let present = editor.at(by.user).load(Type::PTR, place, WORD);
            editor.set_operand(by.user, by.position, present);
        }
    }

    /// Stores, ahead of an instruction, which suspension the coroutine is at.
    fn note_suspension(&mut self, before: Inst, index: Option<usize>, is_final: bool) {
        let (module, mut cursor) = (self.editor.module, self.editor.at(before));
        if is_final {
            cursor.store(module.zero(Type::PTR).into(), self.handle, WORD);
        }
        if let Some(index) = index {
            let field = cursor.offset(Flags::IN_BOUNDS, self.handle, self.frame.index as i64);
            cursor.store(
                module.int(Type::I32, index as i64).into(),
                field,
                INDEX_ALIGN,
            );
        }
    }

    fn is_final(&self, suspension: Inst) -> bool {
        is_true(self.editor.operand(suspension, 2))
    }

    fn lower_ends(&mut self) {
        let last = self
            .frame
            .suspensions
            .iter()
            .position(|&it| self.is_final(it));
        for end in calls_of(&self.editor, Intrinsic::CoroEnd) {
            let (block, unwinds) = (
                self.editor.block_of(end),
                is_true(self.editor.operand(end, 2)),
            );
            // An exception that leaves the coroutine leaves it done.
            if unwinds && self.has_frame(block) {
                self.note_suspension(end, last, true);
            }
            if unwinds || self.part == Part::Ramp {
                self.editor.remove(end);
            } else {
                self.return_before(end);
            }
        }
    }

    /// What follows in the block goes to one that never runs.
    fn return_before(&mut self, inst: Inst) {
        let (block, location) = (self.editor.block_of(inst), self.editor.location(inst));
        self.editor.split_block(inst);
        self.editor.remove_terminator(block);
        self.editor
            .at(block)
            .located(location)
            .push(Operation::new(Opcode::Ret, Type::VOID), &[]);
    }

    /// Gives the index of each suspension that this part can go on from, and the block for that.
    fn lower_suspensions(&mut self) -> Vec<(usize, Block)> {
        let (module, mut entrances) = (self.editor.module, Vec::new());
        for (index, &suspension) in self.frame.suspensions.iter().enumerate() {
            let save = self
                .editor
                .operand(suspension, 1)
                .as_inst()
                .filter(|&it| self.editor.is_placed(it));
            let (block, is_final) = (self.editor.block_of(suspension), self.is_final(suspension));
            let from = self
                .editor
                .only_predecessor(block)
                .expect("it has been split");
            self.note_suspension(
                save.unwrap_or(self.editor.terminator(from)),
                Some(index),
                is_final,
            );

            let [suspends, goes_on] =
                [Part::Ramp, self.part].map(|part| module.int(Type::I8, part as i64));
            let outcome = self.editor.add_phi(block, Type::I8);
            self.editor.replace(suspension, outcome);
            self.editor.add_incoming(outcome, suspends, from);
            if self.part == Part::Destroy || self.part == Part::Resume && !is_final {
                let entrance = self.editor.add_block_before(block);
                self.editor.at(entrance).br(block);
                self.editor.add_incoming(outcome, goes_on, entrance);
                self.skip_choice(entrance, outcome);
                entrances.push((index, entrance));
            }
            self.skip_choice(from, outcome);
        }
        entrances
    }

    /// Leads an edge past the usual `switch` on an outcome, so that a part has only its own code.
    fn skip_choice(&mut self, from: Block, outcome: Inst) {
        let (module, editor) = (self.editor.module, &mut self.editor);
        let (block, known) = (
            editor.block_of(outcome),
            editor.incoming_value(outcome, from),
        );
        let choice = editor.terminator(block);
        if editor.first_non_phi(block) == choice
            && editor.opcode(choice) == Opcode::Switch
            && editor.only_user(outcome) == Some(choice)
            && let Some(target) = taken_successor(module, editor, choice, known)
        {
            editor.remove_terminator(from);
            editor.at(from).br(target);
            editor.add_incoming_like(target, from, block);
        }
    }

    fn dispatch(&mut self, entrances: &[(usize, Block)]) {
        let (module, editor) = (self.editor.module, &mut self.editor);
        let nowhere = editor.add_block_after(Block::ENTRY);
        editor
            .at(nowhere)
            .push(Operation::new(Opcode::Unreachable, Type::VOID), &[]);
        editor.remove_terminator(Block::ENTRY);
        let mut cursor = editor.at(Block::ENTRY);
        let field = cursor.offset(Flags::IN_BOUNDS, self.handle, self.frame.index as i64);
        let mut operands = vec![
            cursor.load(Type::I32, field, INDEX_ALIGN).into(),
            nowhere.into(),
        ];
        for &(index, entrance) in entrances {
            operands.extend([
                Value::from(module.int(Type::I32, index as i64)),
                entrance.into(),
            ]);
        }
        cursor.push(Operation::new(Opcode::Switch, Type::VOID), &operands);
    }

    fn lower_others(&mut self) {
        use Intrinsic::*;
        let (module, mut tokens) = (self.editor.module, Vec::new());
        for call in Vec::from_iter(self.editor.calls()) {
            let number = |number: u64| module.int(self.editor.ty(call), number as i64).into();
            let value = match called(&self.editor, call) {
                Some(CoroBegin) => self.handle,
                Some(CoroFree) => self.editor.operand(call, 2),
                Some(CoroAlloc) => Constant::TRUE.into(),
                Some(CoroIsInRamp) => Constant::bool(self.part == Part::Ramp).into(),
                Some(CoroSize) => number(self.frame.bytes),
                Some(CoroAlign) => number(self.frame.align),
                Some(CoroId | CoroSave) => {
                    tokens.push(call);
                    continue;
                }
                Some(
                    which @ (CoroAwaitSuspendVoid | CoroAwaitSuspendBool | CoroAwaitSuspendHandle),
                ) => {
                    self.lower_await(call, which == CoroAwaitSuspendHandle);
                    continue;
                }
                _ => continue,
            };
            self.editor.replace(call, value);
        }
        tokens.into_iter().for_each(|call| self.editor.remove(call));
    }

    /// Calls the awaiter's wrapper. A handle that it gives is resumed by a tail call, so that
    /// coroutines which hand control to each other need no stack.
    fn lower_await(&mut self, call: Inst, gives_handle: bool) {
        let (module, editor) = (self.editor.module, &mut self.editor);
        let [awaiter, handle, wrapper] = [1, 2, 3].map(|position| editor.operand(call, position));
        let result = if gives_handle {
            Type::PTR
        } else {
            editor.ty(call)
        };
        let ty = module.types.function(result, &[Type::PTR; 2], false);
        handles::redirect(editor, call, Call::new(ty, 2), wrapper, &[awaiter, handle]);
        if !gives_handle {
            return;
        }
        let next = editor.next(call).unwrap_or_else(|| {
            let between = editor.split_edge(Use {
                user: call,
                position: editor.operands(call).len() - 2,
            });
            editor.terminator(between)
        });
        let (tail, location) = (
            (self.part != Part::Ramp).then_some(Tail::Must),
            editor.location(call),
        );
        let mut cursor = editor.at(next).located(location);
        let callee = handles::continuation(&mut cursor, call.into(), 0);
        cursor.call(
            Call {
                tail,
                ..handles::continuation_call(module)
            },
            callee,
            &[call.into()],
        );
        if tail.is_some() {
            self.return_before(next);
        }
    }
}

fn round_up(cursor: &mut Cursor, address: Value, align: u64) -> Value {
    let number = cursor.cast(Opcode::PtrToInt, address, Type::I64);
    let negated = cursor.binary_with(Opcode::Mul, number, -1);
    let gap = cursor.binary_with(Opcode::And, negated, align as i64 - 1);
    cursor.element_address(Flags::IN_BOUNDS, Type::I8, address, gap)
}
