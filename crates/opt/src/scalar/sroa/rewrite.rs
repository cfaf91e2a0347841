//! Gives each piece of a slot its own, and makes every use of the slot use those.

use std::ops::Range;

use lindworm_analysis::address::{align_at, size_of, underlying_object};
use lindworm_ir::attributes::{Attribute, AttributeKind};
use lindworm_ir::edit::{Change, Cursor, Editor};
use lindworm_ir::metadata::{Node, expression};
use lindworm_ir::{
    Align, DebugOperand, DebugRecord, Flags, Inst, Intrinsic, Opcode, Type, Value, gc,
};

use super::partition::{Piece, overlap, overlapping, part_type};
use super::slices::{Slice, Uses};
use crate::scalar::coerce::{self, integer_of};
use crate::support::pattern::stated_align;
use crate::support::simplify::is_never_poison;
use crate::support::ssa::is_plain_slot;

/// A piece and its new slot.
struct Home<'a> {
    piece: &'a Piece,
    slot: Value,
    align: Align,
}

pub fn rewrite(
    editor: &mut Editor,
    slot: Inst,
    uses: &Uses,
    pieces: &[Piece],
    pending: &mut Vec<Inst>,
) {
    let declarations = editor.take_declarations(slot);
    let homes: Vec<Home> = pieces
        .iter()
        .map(|piece| Home::new(editor, slot, piece, &declarations))
        .collect();
    for slice in &uses.slices {
        let homes = &homes[overlapping(pieces, &slice.bytes)];
        match editor.opcode(slice.by.user) {
            Opcode::Load => rewrite_load(editor, slice, homes),
            Opcode::Store => rewrite_store(editor, slice, homes),
            _ => {
                let other =
                    underlying_object(editor, editor.operand(slice.by.user, 3 - slice.by.position));
                pending.extend(
                    other.as_inst().filter(|&it| {
                        is_plain_slot(editor, it) && editor.block_of(it).index() == 0
                    }),
                );
                homes.iter().for_each(|home| home.transfer(editor, slice));
            }
        }
        editor.remove(slice.by.user);
    }
    for &marker in &uses.markers {
        homes.iter().for_each(|home| home.mark(editor, marker));
        editor.remove(marker);
    }
    for &address in uses.addresses.iter().rev().chain([&slot]) {
        editor.remove(address);
    }
}

fn rewrite_load(editor: &mut Editor, slice: &Slice, homes: &[Home]) {
    let (load, ty) = (slice.by.user, editor.ty(slice.by.user));
    let (mut value, mut cursor) = (None, editor.at(load));
    for home in homes {
        let part = overlap(&slice.bytes, &home.piece.bytes);
        let read = home.read(&mut cursor, &part, part_type(slice, &part).expect("a load"));
        value = Some(match homes.len() {
            1 => read,
            _ => {
                let read = contained(&mut cursor, read);
                coerce::join(&mut cursor, value, ty, part.start - slice.bytes.start, read)
            }
        });
    }
    editor.replace_uses(
        load,
        value.expect("every byte that is used lies in a piece"),
    );
}

/// A value that may be joined with others in one integer. Poison in it would spread to their bytes.
fn contained(cursor: &mut Cursor, value: Value) -> Value {
    match is_never_poison(cursor.editor, value) {
        true => value,
        false => cursor.freeze(value),
    }
}

fn rewrite_store(editor: &mut Editor, slice: &Slice, homes: &[Home]) {
    let (value, mut cursor) = (editor.operand(slice.by.user, 0), editor.at(slice.by.user));
    for home in homes {
        let part = overlap(&slice.bytes, &home.piece.bytes);
        let ty = part_type(slice, &part).expect("a store");
        let written = coerce::extract(&mut cursor, value, part.start - slice.bytes.start, ty);
        home.write(&mut cursor, &part, written);
    }
}

impl<'a> Home<'a> {
    fn new(
        editor: &mut Editor,
        whole: Inst,
        piece: &'a Piece,
        declarations: &[DebugRecord],
    ) -> Self {
        let (module, allocation, bytes) = (editor.module, editor.allocation(whole), &piece.bytes);
        let ty = piece
            .ty
            .unwrap_or_else(|| piece_type(editor, whole, bytes.end - bytes.start));
        let align = align_at(allocation.align, bytes.start);
        let slot = editor.add_alloca(ty, align);
        editor.name_after(slot, whole, ".sroa");
        let is_whole = size_of(module, allocation.ty) == Some(bytes.end - bytes.start);
        for declaration in declarations {
            let expression = if is_whole {
                declaration.expression
            } else {
                fragment(editor, declaration, bytes)
            };
            if expression.is_some() {
                let (before, operand) = (
                    editor.next(slot).expect("a terminator"),
                    DebugOperand::One(slot.into()),
                );
                editor.add_record(DebugRecord {
                    before,
                    operand,
                    expression,
                    ..declaration.clone()
                });
            }
        }
        Self {
            piece,
            slot: slot.into(),
            align,
        }
    }

    /// The address of a part, and its alignment.
    fn address(&self, cursor: &mut Cursor, part: &Range<u64>) -> (Value, Align) {
        let offset = part.start - self.piece.bytes.start;
        (
            cursor.offset(Flags::IN_BOUNDS, self.slot, offset as i64),
            align_at(self.align, offset),
        )
    }

    fn read(&self, cursor: &mut Cursor, part: &Range<u64>, ty: Type) -> Value {
        let Some(held) = self.piece.ty else {
            let (address, align) = self.address(cursor, part);
            return cursor.load(ty, address, align).into();
        };
        let whole = cursor.load(held, self.slot, self.align);
        coerce::extract(
            cursor,
            whole.into(),
            part.start - self.piece.bytes.start,
            ty,
        )
    }

    fn write(&self, cursor: &mut Cursor, part: &Range<u64>, value: Value) {
        let value = match self.piece.is_patched {
            true => contained(cursor, value),
            false => value,
        };
        let (value, (address, align)) = match self.piece.ty {
            None => (value, self.address(cursor, part)),
            Some(held) if *part == self.piece.bytes => (
                coerce::reinterpret(cursor, value, held),
                (self.slot, self.align),
            ),
            Some(held) => {
                let whole = cursor.load(held, self.slot, self.align).into();
                (
                    coerce::insert(cursor, whole, part.start - self.piece.bytes.start, value),
                    (self.slot, self.align),
                )
            }
        };
        cursor.store(value, address, align);
    }

    /// Does this piece's part of a `memcpy`, `memmove` or `memset`.
    fn transfer(&self, editor: &mut Editor, slice: &Slice) {
        let (module, call, own) = (editor.module, slice.by.user, slice.by.position);
        let part = overlap(&slice.bytes, &self.piece.bytes);
        let (offset, length) = (part.start - slice.bytes.start, part.end - part.start);
        let is_fill = editor.intrinsic(call) == Some(Intrinsic::MemSet);
        let (other, other_align) = (
            editor.operand(call, 3 - own),
            align_at(stated_align(editor, call, 3 - own), offset),
        );
        let mut cursor = editor.at(call);
        let other = if is_fill {
            other
        } else {
            cursor.offset(Flags::IN_BOUNDS, other, offset as i64)
        };
        let Some(held) = self.piece.ty else {
            let (address, align) = self.address(&mut cursor, &part);
            let mut operands = editor.operands(call).to_vec();
            (operands[own], operands[3 - own]) = (address, other);
            operands[3] = module
                .int(editor.value_type(operands[3]), length as i64)
                .into();
            let mut aligns = [align, other_align];
            aligns.rotate_left(own - 1);
            let stated = aligns.map(|it| {
                module
                    .attributes
                    .set([Attribute::Int(AttributeKind::Align, it.bytes())])
            });
            let copy = editor.duplicate(call, call, &operands);
            editor.keep_facts(copy, Change::Readdressed);
            let none = Default::default();
            editor.call_mut(copy).attributes =
                module
                    .attributes
                    .list(none, none, &stated[..2 - usize::from(is_fill)]);
            return;
        };
        let ty = if part == self.piece.bytes {
            held
        } else {
            integer_of(length)
        };
        if own == 2 {
            let value = self.read(&mut cursor, &part, ty);
            cursor.store(value, other, other_align);
            return;
        }
        let value = match is_fill {
            true => coerce::repeated_byte(module, other, ty).expect("the type was chosen so"),
            false => cursor.load(ty, other, other_align).into(),
        };
        self.write(&mut cursor, &part, value);
    }

    /// Does what a lifetime marker did.
    fn mark(&self, editor: &mut Editor, marker: Inst) {
        match self.piece.ty {
            None => drop(editor.duplicate(marker, marker, &[editor.operand(marker, 0), self.slot])),
            Some(ty) if editor.intrinsic(marker) == Some(Intrinsic::LifetimeStart) => {
                let undefined = editor.module.undef(ty).into();
                editor.at(marker).store(undefined, self.slot, self.align);
            }
            Some(_) => {}
        }
    }
}

/// The expression for some bytes of a declared variable, if it lies plainly at its address.
fn fragment(
    editor: &Editor,
    declaration: &DebugRecord,
    bytes: &Range<u64>,
) -> Option<lindworm_ir::Metadata> {
    const DW_OP_LLVM_FRAGMENT: u64 = 0x1000;
    let metadata = &editor.module.metadata;
    let elements = metadata.node(declaration.expression?)?.elements();
    let (start, size) = match expression::fragment(elements) {
        Some(fragment) if elements.len() == 3 => fragment,
        _ => (
            0,
            editor
                .module
                .variable_bits(declaration.variable)
                .filter(|_| elements.is_empty())?,
        ),
    };
    let bits = 8 * (bytes.end - bytes.start);
    (8 * bytes.end <= size && bits < size).then(|| {
        metadata.add(Node::expression(&[
            DW_OP_LLVM_FRAGMENT,
            start + 8 * bytes.start,
            bits,
        ]))
    })
}

/// A type for some bytes that are cut from a slot. If that had a type in a managed function, a
/// struct says that they are only bytes, so that optimized IR passes the check for hidden roots.
fn piece_type(editor: &Editor, whole: Inst, size: u64) -> Type {
    let types = &editor.module.types;
    let bytes = types.array(Type::I8, size);
    let is_known = gc::is_managed_function(editor.module, editor.function)
        && !gc::is_untyped_slot(types, editor, whole);
    match is_known {
        true => types.literal_struct(&[bytes], false),
        false => bytes,
    }
}
