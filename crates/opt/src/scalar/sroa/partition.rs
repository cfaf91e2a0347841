//! Decides where a slot is cut, and which type each piece has.
//!
//! A cut never goes through a load or store of a value that is computed with. Transfers, and
//! integers that only carry bytes from one place to another, are cut wherever others end.

use std::ops::Range;

use lindworm_analysis::address::size_of;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Inst, Module, Opcode, Sort, Type, gc};

use super::slices::Slice;
use crate::scalar::coerce::{integer_of, is_bits, lanes_at};

/// The most loads, stores and transfers that cutting may add.
const MAX_GROWTH: usize = 1024;

/// The most bytes that are held as an integer.
const MAX_INTEGER: u64 = 16;

/// Some bytes that get a slot of their own.
pub struct Piece {
    pub bytes: Range<u64>,
    /// The type of the value that it becomes; `None` if it stays in memory.
    pub ty: Option<Type>,
    /// Whether something writes only some bytes of that value, other than whole lanes.
    pub is_patched: bool,
}

/// The pieces that some bytes overlap.
pub fn overlapping(pieces: &[Piece], bytes: &Range<u64>) -> Range<usize> {
    let first = pieces.partition_point(|piece| piece.bytes.end <= bytes.start);
    first..pieces.partition_point(|piece| piece.bytes.start < bytes.end)
}

fn can_be_cut(editor: &Editor, slice: &Slice, size: u64) -> bool {
    let (user, length) = (slice.by.user, slice.bytes.end - slice.bytes.start);
    let only_carries = || match editor.opcode(user) {
        Opcode::Load => editor
            .users(user)
            .all(|it| editor.opcode(it) == Opcode::Store),
        _ => editor
            .operand(user, 0)
            .as_inst()
            .is_none_or(|it| editor.opcode(it) == Opcode::Load),
    };
    slice.ty.is_none_or(|ty| {
        length <= MAX_INTEGER && ty == integer_of(length) && (length == size || only_carries())
    })
}

/// The pieces in order, or `None` if cutting gains nothing.
pub fn partition(editor: &Editor, slot: Inst, slices: &[Slice]) -> Option<Vec<Piece>> {
    let module = editor.module;
    let size = size_of(module, editor.allocation(slot).ty)?;
    let managed = managed_words(editor, slot)?;
    let rigid = slices
        .iter()
        .filter(|slice| !can_be_cut(editor, slice, size))
        .map(|slice| slice.bytes.clone());
    let mut pieces = cut(
        rigid
            .chain(managed.iter().map(|&start| start..start + 8))
            .collect(),
        slices,
    );
    let mut members: Vec<Vec<&Slice>> = vec![Vec::new(); pieces.len()];
    let mut growth = 0;
    for slice in slices {
        let span = overlapping(&pieces, &slice.bytes);
        growth += span.len() - 1;
        if growth > MAX_GROWTH {
            return None;
        }
        members[span].iter_mut().for_each(|list| list.push(slice));
    }
    let keeps_pointers_typed = module.function(editor.function).collector.is_some();
    for (piece, members) in pieces.iter_mut().zip(&members) {
        let is_managed = managed.binary_search(&piece.bytes.start).is_ok();
        piece.ty = choose_type(
            editor,
            &piece.bytes,
            members,
            is_managed.then_some(gc::POINTER),
        );
        if keeps_pointers_typed
            && members.iter().all(|it| it.ty.is_none())
            && piece.ty == Some(Type::I64)
            && editor.allocation(slot).ty.is_array()
        {
            piece.ty = None;
        }
        piece.is_patched = members.iter().any(|slice| patches(editor, slice, piece));
        let is_cut_access = |slice: &&Slice| {
            slice.ty.is_some() && overlap(&slice.bytes, &piece.bytes) != slice.bytes
        };
        let has_cut_access = members.iter().any(is_cut_access);
        if has_cut_access && (module.types.data_layout().is_big_endian() || piece.ty.is_none()) {
            return None;
        }
    }
    let mut users = members.iter();
    let holds =
        |&start: &u64| pieces[overlapping(&pieces, &(start..start + 8))][0].ty == Some(gc::POINTER);
    if !managed.iter().all(holds) {
        return None;
    }
    pieces.retain(|_| !users.next().expect("one for each").is_empty());
    let is_unchanged =
        matches!(&pieces[..], [only] if only.bytes == (0..size) && only.ty.is_none());
    (!is_unchanged).then_some(pieces)
}

fn patches(editor: &Editor, slice: &Slice, piece: &Piece) -> bool {
    let part = overlap(&slice.bytes, &piece.bytes);
    let is_lane = |held| {
        let written = part_type(slice, &part).unwrap_or(integer_of(part.end - part.start));
        lanes_at(editor.module, held, part.start - piece.bytes.start, written).is_some()
    };
    // A store's address and a transfer's destination are both operand 1.
    slice.by.position == 1 && part != piece.bytes && piece.ty.is_some_and(|held| !is_lane(held))
}

/// The offsets of the managed pointers in a slot, which must each become a value of that type.
fn managed_words(editor: &Editor, slot: Inst) -> Option<Vec<u64>> {
    const MAX_SIZE: u64 = 1024;
    let (module, ty) = (editor.module, editor.allocation(slot).ty);
    if module.function(editor.function).collector.is_none() {
        return Some(Vec::new());
    }
    size_of(module, ty).filter(|&size| size <= MAX_SIZE)?;
    let runs = gc::ManagedTypes::default().words(&module.types, ty)?;
    Some(runs.iter().flat_map(gc::Words::offsets).collect())
}

/// Cuts at the ends of every slice, except inside a rigid range.
fn cut(mut rigid: Vec<Range<u64>>, slices: &[Slice]) -> Vec<Piece> {
    rigid.order_by_key(|range| range.start);
    rigid.dedup_by(|next, merged| {
        let overlaps = next.start < merged.end;
        merged.end = if overlaps {
            merged.end.max(next.end)
        } else {
            merged.end
        };
        overlaps
    });
    let ranges = slices.iter().map(|slice| &slice.bytes).chain(&rigid);
    let mut cuts: Vec<u64> = ranges.flat_map(|range| [range.start, range.end]).collect();
    cuts.order();
    cuts.dedup();
    cuts.retain(|&at| {
        rigid
            .get(rigid.partition_point(|range| range.end <= at))
            .is_none_or(|range| range.start >= at)
    });
    cuts.windows(2)
        .map(|pair| Piece {
            bytes: pair[0]..pair[1],
            ty: None,
            is_patched: false,
        })
        .collect()
}

pub fn overlap(first: &Range<u64>, second: &Range<u64>) -> Range<u64> {
    first.start.max(second.start)..first.end.min(second.end)
}

/// The type through which a slice touches the part of it that lies in a piece.
pub fn part_type(slice: &Slice, part: &Range<u64>) -> Option<Type> {
    slice.ty.map(|ty| {
        if *part == slice.bytes {
            ty
        } else {
            integer_of(part.end - part.start)
        }
    })
}

fn choose_type(
    editor: &Editor,
    bytes: &Range<u64>,
    members: &[&Slice],
    required: Option<Type>,
) -> Option<Type> {
    let size = bytes.end - bytes.start;
    let parts = members
        .iter()
        .map(|slice| (overlap(&slice.bytes, bytes), *slice));
    let whole_types = parts
        .clone()
        .filter(|it| it.0 == *bytes)
        .filter_map(|(part, slice)| part_type(slice, &part));
    let preferred =
        required.or(whole_types.min_by_key(|ty| (!ty.is_vector(), !ty.is_pointer(), ty.is_int())));
    let is_word = matches!(size, 1 | 2 | 4 | 8)
        || size <= MAX_INTEGER && members.iter().any(|it| it.ty.is_some());
    let suits = |ty: &Type| {
        parts
            .clone()
            .all(|(part, slice)| can_serve(editor, *ty, bytes, slice, &part))
    };
    let has_parts = parts.clone().any(|it| it.0 != *bytes);
    let preferred = preferred.filter(|ty| !has_parts || ty.is_vector());
    preferred
        .filter(suits)
        .or_else(|| is_word.then(|| integer_of(size)).filter(suits))
}

/// Whether a value of a type can stand for a piece where a slice touches a part of it.
fn can_serve(
    editor: &Editor,
    ty: Type,
    bytes: &Range<u64>,
    slice: &Slice,
    part: &Range<u64>,
) -> bool {
    let module: &Module = editor.module;
    let (size, length) = (bytes.end - bytes.start, part.end - part.start);
    let accessed = part_type(slice, part);
    if part == bytes && accessed == Some(ty) {
        return true;
    }
    let byte = editor.operand(
        slice.by.user,
        editor.operands(slice.by.user).len().min(3) - 1,
    );
    let is_fill = slice.ty.is_none() && editor.value_type(byte) == Type::I8;
    if is_fill
        && module.as_unsigned(byte) != Some(0)
        && (module.as_unsigned(byte).is_none() || !ty.is_int())
    {
        return false;
    }
    if part == bytes && accessed.is_none() && (ty.is_pointer() || is_bits(module, ty)) {
        return true;
    }
    if length > 64 || !is_bits(module, ty) {
        return false;
    }
    let accessed = accessed.unwrap_or(integer_of(length));
    let is_placeable = || {
        size <= MAX_INTEGER || lanes_at(module, ty, part.start - bytes.start, accessed).is_some()
    };
    is_bits(module, accessed)
        && (part == bytes || !module.types.data_layout().is_big_endian() && is_placeable())
}
