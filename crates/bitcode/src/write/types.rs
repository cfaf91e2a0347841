//! The type table.

use lindworm_ir::{Type, TypeKind};

use super::numbering::Numbering;
use crate::codes::{SIMPLE_TYPES, block, ty};
use crate::stream::{Abbreviation, BlockWriter, Encoding::*};

const ABBREVIATIONS: &[Abbreviation] = &[
    (ty::NAME, &[Array, Char6]),
    (ty::NAME, &[Array, Fixed(8)]),
    (ty::FUNCTION, &[Fixed(1), Array, Chunked(6)]),
    (ty::NAMED_STRUCT, &[Fixed(1), Array, Chunked(6)]),
];

pub fn block(numbering: &Numbering<'_>) -> BlockWriter {
    let mut out = BlockWriter::new(block::TYPES, ABBREVIATIONS);
    out.record(ty::COUNT, &[numbering.types.list().len() as u64]);
    let number = |&part: &Type| numbering.types.get(part).expect("parts are numbered first");
    let record = |head: &[u64], parts: &[Type]| -> Vec<u64> {
        head.iter()
            .copied()
            .chain(parts.iter().map(number))
            .collect()
    };
    for &ty in numbering.types.list() {
        let (code, numbers) = match numbering.module.types.kind(ty) {
            TypeKind::Simple | TypeKind::Float => {
                let simple = SIMPLE_TYPES.iter().find(|simple| simple.1 == ty);
                (simple.expect("every keyword has a code").0, Vec::new())
            }
            TypeKind::Int(bits) => (ty::INTEGER, vec![bits.into()]),
            TypeKind::Pointer(space) => (ty::POINTER, vec![space.into()]),
            TypeKind::Array(element, length) => (ty::ARRAY, record(&[length], &[element])),
            TypeKind::Vector(vector) => {
                let mut numbers = record(&[vector.lanes.into()], &[vector.element]);
                numbers.extend(vector.scalable.then_some(1));
                (ty::VECTOR, numbers)
            }
            TypeKind::Function(function) => {
                let head = [function.variadic.into(), number(&function.result)];
                (ty::FUNCTION, record(&head, &function.parameters))
            }
            TypeKind::Struct(shape) => {
                if let Some(name @ [_, ..]) = shape.name {
                    out.text(ty::NAME, &[], name);
                }
                let code = match shape.name {
                    None => ty::LITERAL_STRUCT,
                    Some(_) if shape.opaque => ty::OPAQUE,
                    Some(_) => ty::NAMED_STRUCT,
                };
                (code, record(&[shape.packed.into()], shape.fields))
            }
            TypeKind::Target(target) => {
                out.text(ty::NAME, &[], &target.name);
                let mut numbers = record(&[target.types.len() as u64], &target.types);
                numbers.extend(target.integers.iter().map(|&it| u64::from(it)));
                (ty::TARGET, numbers)
            }
        };
        out.record(code, &numbers);
    }
    out
}
