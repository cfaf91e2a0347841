//! The loads or the stores through a parameter.

use lindworm_analysis::address::{constant_offset, store_size_of};
use lindworm_ir::edit::{Editor, Use};
use lindworm_ir::{Inst, Opcode, Sort};

use super::Piece;

/// A load or store, and what it touches.
#[derive(Clone, Copy)]
pub struct Access {
    pub inst: Inst,
    pub piece: Piece,
}

/// All uses of a pointer, if each is the address of a plain `opcode` at a constant offset.
pub fn accesses(editor: &Editor, root: Inst, opcode: Opcode) -> Result<Vec<Access>, &'static str> {
    let (mut found, mut pending) = (Vec::new(), vec![(root, 0_i64)]);
    while let Some((pointer, offset)) = pending.pop() {
        for Use { user, position } in editor.uses(pointer) {
            let ty = match (editor.opcode(user), position) {
                (Opcode::GetElementPtr, _) => {
                    let total = constant_offset(editor, user).and_then(|it| it.checked_add(offset));
                    pending.push((user, total.ok_or("it is indexed by a variable")?));
                    continue;
                }
                (Opcode::Load, _) if opcode == Opcode::Load => editor.ty(user),
                (Opcode::Store, 1) if opcode == Opcode::Store => {
                    editor.value_type(editor.operand(user, 0))
                }
                (Opcode::Load, _) => return Err("it is read"),
                (Opcode::Store, 1) => return Err("it is written"),
                (Opcode::Store, _) => return Err("its address is stored"),
                (Opcode::ICmp, _) => return Err("its address is compared"),
                (Opcode::Ret, _) => return Err("its address is returned"),
                (other, _) if other.is_call() => return Err("it is passed to a call"),
                _ => return Err("its address has another use"),
            };
            if !editor.access(user).is_plain() {
                return Err("an access is volatile or atomic");
            }
            let align = editor.access(user).align;
            let piece = Piece { offset, ty, align };
            found.push(Access { inst: user, piece });
        }
    }
    Ok(found)
}

/// What some accesses touch, by rising offset, each with the least alignment that any claims.
pub fn pieces(editor: &Editor, accesses: &[Access]) -> Result<Vec<Piece>, &'static str> {
    let mut pieces: Vec<Piece> = accesses.iter().map(|it| it.piece).collect();
    pieces.order_by_key(|it| (it.offset, it.align));
    pieces.dedup_by_key(|it| (it.offset, it.ty));
    let mut end = i128::MIN;
    for piece in &pieces {
        let size = store_size_of(editor.module, piece.ty).filter(|&size| size > 0);
        let start = i128::from(piece.offset);
        if start < end {
            return Err("two accesses overlap, or differ in type");
        }
        end = start + i128::from(size.ok_or("an access has no fixed size")?);
    }
    Ok(pieces)
}
