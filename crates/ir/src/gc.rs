//! What the passes and the back end agree on about garbage collection.
//!
//! A *managed pointer* is one into address space 1. A *managed function* is one whose `gc`
//! strategy uses statepoints.

use rustc_hash::FxHashMap;

use crate::attributes::AttributeKind;
use crate::{Global, Inst, InstTable, Intrinsic, Module, Opcode, Type, TypeKind, Types, Value};

/// The type of a managed pointer.
pub const POINTER: Type = Type::pointer(1);

/// The strategy that the builder gives to managed functions.
pub const STRATEGY: &str = "statepoint-example";

/// On a function or a call: it never reaches the collector, so the call is no safepoint.
pub const LEAF: &str = "gc-leaf-function";

/// On a managed function: the name of the variable in which its calls to the host record its frame.
pub const LAST_FRAME: &str = "gc-last-frame";

/// On a call: the callee is managed, though the module cannot see that.
pub const MANAGED_CALLEE: &str = "gc-managed-callee";

/// On a statepoint: the callee is variadic, though the type that is stated for it is not.
pub const VARIADIC_CALLEE: &str = "gc-variadic-callee";

/// On a statepoint: an `alloca` or `byval` argument in `gc-live` stands for the managed words of its
/// type.
pub const TYPED_SLOTS: &str = "gc-typed-slots";

/// The most locations that one record of a stack map can list.
pub const MAX_LOCATIONS: usize = u16::MAX as usize;

/// The largest stack object whose managed words are listed.
const MAX_SLOT_BYTES: u64 = 1 << 24;

/// Whether a global is a function whose strategy uses statepoints.
pub fn is_managed_function(module: &Module, global: Global) -> bool {
    let function = module.globals[global].as_function();
    let strategy = function.and_then(|function| function.collector);
    strategy.is_some_and(|name| matches!(module.text(name), b"statepoint-example" | b"coreclr"))
}

/// Whether a type is a managed pointer or a vector of them.
#[inline]
pub fn is_managed(types: &Types, ty: Type) -> bool {
    types.scalar(ty) == POINTER
}

/// Whether an instruction turns a managed pointer into an integer or a plain pointer, or back.
///
/// Its result depends on when it runs, since any safepoint may move the object.
#[inline]
pub fn is_address_cast(module: &Module, body: &InstTable, inst: Inst) -> bool {
    use Opcode::{AddrSpaceCast, IntToPtr, PtrToAddr, PtrToInt};
    let is_managed = |ty| is_managed(&module.types, ty);
    matches!(
        body.opcode(inst),
        AddrSpaceCast | IntToPtr | PtrToAddr | PtrToInt
    ) && (is_managed(body.ty(inst)) || is_managed(body.type_of(module, body.operand(inst, 0))))
}

/// Whether an instruction is a call or invoke of `gc.statepoint`.
pub fn is_statepoint(module: &Module, body: &InstTable, inst: Inst) -> bool {
    body.opcode(inst).is_call()
        && module.intrinsic(body.operand(inst, 0)) == Some(Intrinsic::GcStatepoint)
}

/// The operands of a call's bundle, if it has one with this tag.
pub fn bundle<'a>(
    module: &Module,
    body: &'a InstTable,
    call: Inst,
    tag: &str,
) -> Option<&'a [Value]> {
    let mut bundles = body.call_parts(call).each_bundle();
    let found = bundles.find(|&(text, _)| module.text(text) == tag.as_bytes());
    found.map(|(_, operands)| operands)
}

/// Whether an instruction allocates bytes that are aligned as pointers are.
pub fn is_untyped_slot(types: &Types, body: &InstTable, inst: Inst) -> bool {
    body.opcode(inst) == Opcode::Alloca && {
        let allocation = body.allocation(inst);
        allocation.align.bytes() >= 8
            && (allocation.ty == Type::I8 || is_byte_array(types, allocation.ty))
    }
}

/// Whether a type is an array of bytes that could hold a pointer.
pub fn is_byte_array(types: &Types, ty: Type) -> bool {
    matches!(types.kind(ty), TypeKind::Array(Type::I8, 8..))
}

/// The type of the stack memory that a value is the address of: an `alloca` of a literal count,
/// or a `byval` argument.
pub fn slot_type(module: &Module, function: Global, body: &InstTable, slot: Inst) -> Option<Type> {
    match body.opcode(slot) {
        Opcode::Argument => {
            let list = module.function(function).attributes;
            let set = module.attributes.parameter(list, slot.index());
            module.attributes.ty(set, AttributeKind::ByVal)
        }
        Opcode::Alloca => {
            let element = body.allocation(slot).ty;
            match u64::try_from(module.as_unsigned(body.operand(slot, 0))?).ok()? {
                1 => Some(element),
                count => Some(module.types.array(element, count)),
            }
        }
        _ => None,
    }
}

/// Managed pointers that lie side by side in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Words {
    /// Where the first lies, in bytes.
    pub offset: u64,
    /// How many there are.
    pub count: u64,
}

impl Words {
    /// The offset of each.
    pub fn offsets(&self) -> impl Iterator<Item = u64> + use<> {
        (self.offset..).step_by(8).take(self.count as usize)
    }

    /// The most that one location of a stack map can cover.
    pub const MAX_COUNT: u64 = u16::MAX as u64 / 8;
}

/// Finds the managed pointers inside types. It remembers its answers, so shared parts cost nothing.
#[derive(Default)]
pub struct ManagedTypes(FxHashMap<Type, bool>);

impl ManagedTypes {
    /// Whether a type is a managed pointer or has one anywhere inside.
    #[inline]
    pub fn holds(&mut self, types: &Types, ty: Type) -> bool {
        match ty.is_aggregate() {
            true => self.aggregate_holds(types, ty),
            false => is_managed(types, ty),
        }
    }

    fn aggregate_holds(&mut self, types: &Types, ty: Type) -> bool {
        if let Some(&known) = self.0.get(&ty) {
            return known;
        }
        let holds = match types.kind(ty) {
            TypeKind::Array(element, length) => length > 0 && self.holds(types, element),
            TypeKind::Struct(shape) => shape.fields.iter().any(|&it| self.holds(types, it)),
            _ => false,
        };
        self.0.insert(ty, holds);
        holds
    }

    /// The managed words of a type, in order. `None` if it has no fixed size, or if a record of a
    /// stack map could not list them.
    pub fn words(&mut self, types: &Types, ty: Type) -> Option<Vec<Words>> {
        let mut words = Vec::new();
        types
            .layout(ty)
            .ok()
            .filter(|it| !it.scalable && it.size <= MAX_SLOT_BYTES)?;
        self.append_words(types, ty, 0, &mut words)?;
        Some(words)
    }

    fn append_words(
        &mut self,
        types: &Types,
        ty: Type,
        offset: u64,
        words: &mut Vec<Words>,
    ) -> Option<()> {
        if !self.holds(types, ty) {
            return Some(());
        }
        match types.kind(ty) {
            TypeKind::Struct(shape) => {
                for (&field, start) in shape.fields.iter().zip(types.field_offsets(ty).ok()?) {
                    self.append_words(types, field, offset + start, words)?;
                }
            }
            TypeKind::Array(..) | TypeKind::Vector(_) => {
                let element = types.element(ty, 0)?;
                let stride = types.layout(element).ok()?.size;
                for index in 0..types.element_count(ty)? {
                    self.append_words(types, element, offset + index * stride, words)?;
                }
            }
            _ => match words.last_mut() {
                Some(last)
                    if last.offset + 8 * last.count == offset && last.count < Words::MAX_COUNT =>
                {
                    last.count += 1;
                }
                _ => words.push(Words { offset, count: 1 }),
            },
        }
        (2 * words.len() < MAX_LOCATIONS).then_some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbouring_words_are_joined_and_too_many_are_refused() {
        let types = Types::default();
        let pair = types.literal_struct(&[POINTER, Type::I32, POINTER], false);
        let words = |ty| {
            let words = ManagedTypes::default().words(&types, ty)?;
            Some(Vec::from_iter(words.iter().map(|it| (it.offset, it.count))))
        };
        assert_eq!(
            words(types.array(pair, 2)).unwrap(),
            [(0, 1), (16, 2), (40, 1)]
        );
        assert_eq!(words(types.array(Type::PTR, 1 << 20)).unwrap(), []);
        assert_eq!(words(types.array(pair, 1 << 40)), None);
    }
}
