//! Reads the bytes of a value as another type, as a store and a load would.

use std::ops::Range;

use lindworm_ir::edit::Cursor;
use lindworm_ir::{Module, Opcode, Type, Value};

/// Whether a type's bytes can pass through an integer. Pointers of other address spaces cannot:
/// a collector may move what they point to.
pub fn is_bits(module: &Module, ty: Type) -> bool {
    let types = &module.types;
    let scalar = types.scalar(ty);
    let is_fixed = types.as_vector(ty).is_none_or(|vector| !vector.scalable);
    let is_number =
        scalar.is_int() || scalar.is_float() && !matches!(scalar, Type::X86_FP80 | Type::PPC_FP128);
    (ty == Type::PTR || is_number)
        && is_fixed
        && types.bit_width(scalar).is_some_and(|bits| bits % 8 == 0)
}

/// The integer type of as many bytes.
pub fn integer_of(bytes: u64) -> Type {
    Type::int(8 * bytes as u32)
}

fn bytes_of(module: &Module, ty: Type) -> u64 {
    module.types.bit_width(ty).expect("it is bits") / 8
}

/// A value as another type of its size. Both types are [bits](is_bits), or the same.
pub fn reinterpret(cursor: &mut Cursor, value: Value, ty: Type) -> Value {
    let (module, from) = (cursor.editor.module, cursor.editor.value_type(value));
    if from == ty {
        return value;
    }
    let integer = integer_of(bytes_of(module, ty));
    let value = if from.is_pointer() {
        cursor.cast(Opcode::PtrToInt, value, integer)
    } else {
        value
    };
    let value = cursor.cast(
        Opcode::BitCast,
        value,
        if ty.is_pointer() { integer } else { ty },
    );
    cursor.cast(Opcode::IntToPtr, value, ty)
}

/// The value of a type that lies some bytes into another value, on a little-endian target.
pub fn extract(cursor: &mut Cursor, whole: Value, offset: u64, ty: Type) -> Value {
    let (module, from) = (cursor.editor.module, cursor.editor.value_type(whole));
    if from == ty || bytes_of(module, from) == bytes_of(module, ty) {
        return reinterpret(cursor, whole, ty);
    }
    if let Some(lanes) = lanes_at(module, from, offset, ty) {
        let part = match lanes.len() {
            1 => cursor.lane(whole, lanes.start),
            _ => cursor.shuffle(whole, None, lanes),
        };
        return reinterpret(cursor, part, ty);
    }
    let mut bits = reinterpret(cursor, whole, integer_of(bytes_of(module, from)));
    if offset > 0 {
        bits = cursor.binary_with(Opcode::LShr, bits, 8 * offset as i64);
    }
    let bits = cursor.cast(Opcode::Trunc, bits, integer_of(bytes_of(module, ty)));
    reinterpret(cursor, bits, ty)
}

/// The lanes that a value of a type would be at an offset, if it is whole ones.
pub fn lanes_at(module: &Module, vector: Type, offset: u64, ty: Type) -> Option<Range<u32>> {
    let (size, end) = (
        bytes_of(module, module.types.as_vector(vector)?.element),
        offset + bytes_of(module, ty),
    );
    (offset.is_multiple_of(size) && end.is_multiple_of(size))
        .then(|| (offset / size) as u32..(end / size) as u32)
}

/// A value with some bytes replaced by a smaller value, on a little-endian target. Unless the part
/// is whole lanes, the whole has at most 16 bytes.
pub fn insert(cursor: &mut Cursor, whole: Value, offset: u64, part: Value) -> Value {
    let (module, ty, part_type) = (
        cursor.editor.module,
        cursor.editor.value_type(whole),
        cursor.editor.value_type(part),
    );
    if let Some(lanes) = lanes_at(module, ty, offset, part_type) {
        return insert_lanes(cursor, whole, lanes, part);
    }
    let (integer, size) = (
        integer_of(bytes_of(module, ty)),
        bytes_of(module, part_type),
    );
    let others = module.int128(
        integer,
        !(((1_u128 << (8 * size)) - 1) << (8 * offset)) as i128,
    );
    let whole = reinterpret(cursor, whole, integer);
    let kept = cursor.binary(Opcode::And, Default::default(), whole, others.into());
    let joined = join(cursor, Some(kept), integer, offset, part);
    reinterpret(cursor, joined, ty)
}

fn insert_lanes(cursor: &mut Cursor, whole: Value, lanes: Range<u32>, part: Value) -> Value {
    let types = &cursor.editor.module.types;
    let vector = types
        .as_vector(cursor.editor.value_type(whole))
        .expect("it has lanes");
    let (all, count) = (0..vector.lanes, lanes.len() as u32);
    if count == 1 {
        let part = reinterpret(cursor, part, vector.element);
        return cursor.with_lane(whole, lanes.start, part);
    }
    let part = reinterpret(cursor, part, types.vector(vector.element, count));
    let placed = cursor.shuffle(
        part,
        None,
        all.clone()
            .map(|lane| lane.saturating_sub(lanes.start) % count),
    );
    cursor.shuffle(
        whole,
        Some(placed),
        all.map(|lane| {
            if lanes.contains(&lane) {
                vector.lanes + lane
            } else {
                lane
            }
        }),
    )
}

/// An integer with a part put in at an offset where its bytes are clear.
pub fn join(
    cursor: &mut Cursor,
    so_far: Option<Value>,
    integer: Type,
    offset: u64,
    part: Value,
) -> Value {
    let size = bytes_of(cursor.editor.module, cursor.editor.value_type(part));
    let part = reinterpret(cursor, part, integer_of(size));
    let mut placed = cursor.cast(Opcode::ZExt, part, integer);
    if offset > 0 {
        placed = cursor.binary_with(Opcode::Shl, placed, 8 * offset as i64);
    }
    so_far.map_or(placed, |so_far| {
        cursor.binary(Opcode::Or, Default::default(), so_far, placed)
    })
}

/// The value of a type whose every byte is `byte`, if that is a constant.
pub fn repeated_byte(module: &Module, byte: Value, ty: Type) -> Option<Value> {
    let byte = module.as_unsigned(byte)? as u8;
    if byte == 0 {
        return (ty.is_scalar() || ty.is_vector()).then(|| module.zero(ty).into());
    }
    let size = is_bits(module, ty)
        .then(|| bytes_of(module, ty))
        .filter(|&it| it <= 64)?;
    let bytes = module.data(
        module.types.array(Type::I8, size),
        &vec![byte; size as usize],
    );
    lindworm_ir::fold::read_constant(module, bytes, 0, ty).map(Value::from)
}
