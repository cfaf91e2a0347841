//! Recognizes stores that write one word, a piece at a time.

use lindworm_analysis::integers::literal;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Inst, Intrinsic, Opcode, Type, Value};

use crate::support::pattern::Patterns;

/// Some bits of a value.
#[derive(Clone, Copy)]
pub struct Word {
    whole: Value,
    shift: u64,
    ty: Type,
    is_swapped: bool,
}

/// The word of which some values are the pieces, in the order of memory or byte by byte in reverse.
pub fn source(editor: &Editor, pieces: &[Value]) -> Option<Word> {
    let bits = editor
        .value_type(pieces[0])
        .int_bits()
        .filter(|_| !editor.module.types.data_layout().is_big_endian())?;
    let ty = Some(bits * pieces.len() as u32)
        .filter(|&it| it <= 64)
        .map(Type::int)?;
    let number =
        |(&piece, index): (&Value, u32)| Some(literal(editor.module, piece)? << (index * bits));
    if let Some(number) = pieces.iter().zip(0..).map(number).sum::<Option<u64>>() {
        return Some(Word {
            whole: editor.int(ty, number),
            shift: 0,
            ty,
            is_swapped: false,
        });
    }
    let origin = |&piece: &Value| {
        let wide = editor.as_cast(piece, Opcode::Trunc)?;
        Some(
            editor
                .as_binary_with(wide, Opcode::LShr)
                .map_or((wide, 0), |it| (it.0, it.1)),
        )
    };
    let ((whole, first), (_, last)) = (origin(&pieces[0])?, origin(&pieces[pieces.len() - 1])?);
    let (shift, is_swapped) = (first.min(last), last < first);
    let expected = |index: usize| {
        (if is_swapped {
            pieces.len() - 1 - index
        } else {
            index
        }) as u64
            * u64::from(bits)
    };
    let fits =
        shift < u64::from(editor.value_type(whole).int_bits()?) && (!is_swapped || bits == 8);
    (fits
        && pieces
            .iter()
            .enumerate()
            .all(|(index, piece)| origin(piece) == Some((whole, shift + expected(index)))))
    .then_some(Word {
        whole,
        shift,
        ty,
        is_swapped,
    })
}

pub fn make(editor: &mut Editor, place: Inst, word: Word) -> Value {
    let mut cursor = editor.at(place);
    let shifted = if word.shift > 0 {
        cursor.binary_with(Opcode::LShr, word.whole, word.shift as i64)
    } else {
        word.whole
    };
    let bits = cursor.resize(Opcode::ZExt, shifted, word.ty);
    match word.is_swapped {
        true => cursor
            .intrinsic(Intrinsic::BSwap, &[word.ty], &[bits])
            .into(),
        false => bits,
    }
}
