//! Where pointers point: into which object, how far, and whether memory is certainly there.

use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::edit::Editor;
use lindworm_ir::fold::split_address;
use lindworm_ir::{
    Align, AttributeSet, Block, Constant, Flags, GlobalKind, Inst, Intrinsic, Linkage,
    MetadataKind, Module, Opcode, Type, TypeKind, Value,
};

use crate::effects::CallFacts;

const MAX_STEPS: usize = 8;

/// The size of a type whose size is fixed, padding included.
#[inline]
pub fn size_of(module: &Module, ty: Type) -> Option<u64> {
    let layout = module.types.layout(ty).ok()?;
    (!layout.scalable).then_some(layout.size)
}

/// How many bytes a load or store of a type touches, if that is fixed.
#[inline(always)]
pub fn store_size_of(module: &Module, ty: Type) -> Option<u64> {
    if let Some(bits) = ty.int_bits() {
        return Some(bits.div_ceil(8).into());
    }
    let layout = module.types.layout(ty).ok()?;
    (!layout.scalable).then_some(layout.store_size)
}

/// Calls `variable` with each index of a `getelementptr` that is no literal and its stride, and
/// gives the bytes that the literals add. Fails for vectors of pointers, and for offsets of other than 64 bits.
#[inline]
pub fn element_offset(
    editor: &Editor,
    address: Inst,
    mut variable: impl FnMut(Value, u64),
) -> Option<i64> {
    let (module, mut ty, mut offset) = (editor.module, editor.source_type(address), 0_i64);
    if module
        .types
        .data_layout()
        .index_bits(editor.ty(address).address_space()?)
        != 64
    {
        return None;
    }
    for (level, &index) in editor.operands(address)[1..].iter().enumerate() {
        let number = module.as_signed(index).map(|it| it as i64);
        if level > 0 {
            match module.types.kind(ty) {
                TypeKind::Array(element, _) => ty = element,
                TypeKind::Vector(vector) => ty = vector.element,
                TypeKind::Struct(fields) => {
                    let field = module.types.field_offsets(ty).ok()?[number? as usize];
                    (ty, offset) = (
                        fields.fields[number? as usize],
                        offset.wrapping_add(field as i64),
                    );
                    continue;
                }
                _ => return None,
            }
        }
        let stride = if ty == Type::I8 {
            1
        } else {
            size_of(module, ty)?
        };
        match number {
            Some(number) => offset = offset.wrapping_add(number.wrapping_mul(stride as i64)),
            None => variable(index, stride),
        }
    }
    Some(offset)
}

/// The bytes that a `getelementptr` adds, if its indices are literals.
#[inline(always)]
pub fn constant_offset(editor: &Editor, address: Inst) -> Option<i64> {
    match *editor.operands(address) {
        [_, .., last] if last.as_inst().is_some() => return None,
        // `instcombine` gives nearly all of them this form.
        [_, index]
            if editor.source_type(address) == Type::I8
                && editor.ty(address) == Type::PTR
                && editor.module.types.data_layout().index_bits(0) == 64
                && let Some((_, bytes)) = index.as_small() =>
        {
            return Some(bytes.into());
        }
        _ => {}
    }
    sum_of_literals(editor, address)
}

#[inline(never)]
fn sum_of_literals(editor: &Editor, address: Inst) -> Option<i64> {
    let mut is_constant = true;
    element_offset(editor, address, |_, _| is_constant = false).filter(|_| is_constant)
}

/// A pointer as another one and a constant number of bytes.
#[inline]
pub fn strip_offsets(editor: &Editor, mut pointer: Value) -> (Value, i64) {
    let mut offset = 0_i64;
    for _ in 0..MAX_STEPS {
        let step = editor.made_by(pointer, Opcode::GetElementPtr);
        let Some((step, added)) = step.and_then(|it| Some((it, constant_offset(editor, it)?)))
        else {
            break;
        };
        (pointer, offset) = (editor.operand(step, 0), offset.wrapping_add(added));
    }
    match pointer.as_constant() {
        Some(constant) => {
            let (base, added) = split_address(editor.module, constant);
            (base.into(), offset.wrapping_add(added))
        }
        None => (pointer, offset),
    }
}

#[inline(always)]
fn strip_elements(editor: &Editor, mut pointer: Value) -> Value {
    for _ in 0..MAX_STEPS {
        match editor.made_by(pointer, Opcode::GetElementPtr) {
            Some(step) => pointer = editor.operand(step, 0),
            None => break,
        }
    }
    pointer
}

/// The pointer that another was derived from, through offsets and a phi that only steps along.
#[inline]
pub fn underlying_object(editor: &Editor, pointer: Value) -> Value {
    let mut object = strip_elements(editor, pointer);
    if let Some(phi) = editor.made_by(object, Opcode::Phi)
        && let &[first, _, second, _] = editor.operands(phi)
    {
        match [first, second].map(|it| strip_elements(editor, it)) {
            [start, next] | [next, start] if next == object => object = start,
            _ => {}
        }
    }
    match object.as_constant() {
        Some(constant) => split_address(editor.module, constant).0.into(),
        None => object,
    }
}

/// The attributes of one of the function's own parameters.
#[inline]
pub fn own_parameter(editor: &Editor, argument: Inst) -> AttributeSet {
    editor
        .module
        .attributes
        .parameter(editor.attributes, argument.index())
}

/// The size of an `alloca` that is made once, when the function starts.
pub fn static_slot_size(editor: &Editor, slot: Inst) -> Option<u64> {
    let is_static = editor.opcode(slot) == Opcode::Alloca && editor.block_of(slot) == Block::ENTRY;
    let count = is_static.then(|| editor.module.as_unsigned(editor.operand(slot, 0)))??;
    size_of(editor.module, editor.allocation(slot).ty)?.checked_mul(count.try_into().ok()?)
}

/// How many bytes from a pointer can be read throughout the function, and its alignment.
pub fn extent(editor: &Editor, pointer: Value) -> (u64, u64) {
    let (module, attributes) = (editor.module, &editor.module.attributes);
    if let Some(global) = pointer.as_global() {
        let data = &module.globals[global];
        let exists =
            data.linkage != Linkage::ExternWeak && matches!(data.kind, GlobalKind::Variable(_));
        let size = size_of(module, data.value_type).filter(|_| exists);
        return (size.unwrap_or(0), data.align.map_or(1, Align::bytes));
    }
    match pointer.as_inst().map(|inst| (inst, editor.opcode(inst))) {
        Some((slot, Opcode::Alloca)) => (
            static_slot_size(editor, slot).unwrap_or(0),
            editor.allocation(slot).align.bytes(),
        ),
        Some((argument, Opcode::Argument)) if editor.ty(argument) == Type::PTR => {
            let set = own_parameter(editor, argument);
            let pointee = [AttributeKind::ByVal, AttributeKind::StructRet]
                .into_iter()
                .find_map(|it| attributes.ty(set, it));
            let size = attributes
                .int(set, AttributeKind::Dereferenceable)
                .or_else(|| size_of(module, pointee?));
            (size.unwrap_or(0), attributes.alignment(set).unwrap_or(1))
        }
        _ => (0, 1),
    }
}

/// The alignment of an address that lies some bytes after an aligned one.
pub fn align_at(align: Align, offset: u64) -> Align {
    Align::from_log2(offset.trailing_zeros().into()).map_or(align, |it| it.min(align))
}

/// Whether a load of some bytes with an alignment can never fault.
pub fn is_dereferenceable(editor: &Editor, pointer: Value, size: u64, align: Align) -> bool {
    let (base, offset) = strip_offsets(editor, pointer);
    let (available, base_align) = extent(editor, base);
    let end = u64::try_from(offset)
        .ok()
        .and_then(|start| start.checked_add(size));
    end.is_some_and(|end| end <= available)
        && (base_align | offset as u64).is_multiple_of(align.bytes())
}

/// Whether no object of the function can lie at the null pointer of this type.
pub fn is_null_invalid(editor: &Editor, pointer: Type) -> bool {
    pointer == Type::PTR && !editor.function_has(AttributeKind::NullPointerIsValid)
}

/// Whether a pointer is never null, unless it is poison.
pub fn is_non_null(editor: &Editor, pointer: Value) -> bool {
    is_non_null_within(editor, pointer, None)
}

/// The same for an entry of a phi, which may be taken not to be null itself.
fn is_non_null_within(editor: &Editor, mut pointer: Value, phi: Option<Inst>) -> bool {
    const MAX_ENTRIES: usize = 4;
    let module = editor.module;
    let null_is_invalid = || is_null_invalid(editor, editor.value_type(pointer));
    if !null_is_invalid() {
        return false;
    }
    for _ in 0..MAX_STEPS {
        let Some(inst) = pointer.as_inst() else {
            let test = lindworm_ir::Operation::new(Opcode::ICmp, Type::I1)
                .with(lindworm_ir::IntPredicate::Ne);
            let operands = pointer.as_constant().map(|it| [it, Constant::NULL]);
            return operands.and_then(|it| lindworm_ir::fold::fold(module, test, &it))
                == Some(Constant::TRUE);
        };
        let promises = |set| {
            let kinds = [
                AttributeKind::NonNull,
                AttributeKind::Dereferenceable,
                AttributeKind::ByVal,
            ];
            kinds
                .into_iter()
                .any(|kind| module.attributes.has(set, kind))
        };
        match editor.opcode(inst) {
            Opcode::Alloca => return true,
            Opcode::Argument => return promises(own_parameter(editor, inst)),
            Opcode::Load => return editor.attachment(inst, MetadataKind::NONNULL).is_some(),
            Opcode::Call if editor.intrinsic(inst) == Some(Intrinsic::ThreadLocalAddress) => {
                pointer = editor.operand(inst, 1);
            }
            Opcode::Call | Opcode::Invoke => {
                return CallFacts::of(module, editor, inst)
                    .result()
                    .into_iter()
                    .any(promises);
            }
            Opcode::GetElementPtr if editor.flags(inst).contains(Flags::IN_BOUNDS) => {
                if constant_offset(editor, inst).is_some_and(|offset| offset != 0) {
                    return true;
                }
                pointer = editor.operand(inst, 0);
            }
            Opcode::Phi if phi.is_none() && editor.incoming(inst).len() <= MAX_ENTRIES => {
                let mut entries = editor.incoming(inst);
                return entries.all(|it| is_non_null_within(editor, it.0, Some(inst)));
            }
            _ => return phi == Some(inst),
        }
    }
    false
}
