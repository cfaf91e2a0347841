//! The oracle's answers, and the walk over a signature that all conventions share.

use lindworm_ir::attributes::{Attribute, AttributeKind};
use lindworm_ir::{AttributeList, AttributeSet, Error, Module, Result, Type, Types};
use smallvec::{SmallVec, smallvec};

use crate::c_type::{Kind, Scalar};
use crate::{Abi, CSignature, CType, TypeMap, aapcs, managed, riscv, sysv, win64};

/// How a parameter or result travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Disposition {
    /// Not at all: it is `void` or empty.
    Ignore,
    /// As one or two IR values that hold its bytes.
    Direct,
    /// As a `byval` pointer: the call copies it to the stack.
    ByValue,
    /// As a plain pointer to a copy that the caller makes.
    ByReference,
    /// Through an `sret` pointer, where the callee writes the result.
    ResultPointer,
}

/// Some of a C value's bytes, as an IR value. It may reach past the C value's end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    /// The IR type.
    pub ty: Type,
    /// Where its bytes start.
    pub offset: u64,
}

/// How one parameter or the result travels.
#[derive(Clone, Debug)]
pub struct Passing {
    /// In which way.
    pub disposition: Disposition,
    /// What a direct value is cut into. A result of two parts is returned as a struct.
    pub parts: SmallVec<[Part; 2]>,
    /// The first IR parameter that it takes, if it takes any.
    pub first_slot: Option<usize>,
    /// The IR type of the C value, after any promotion.
    pub ty: Type,
    /// The C value's size.
    pub size: u64,
    /// The C value's alignment.
    pub align: u64,
    /// The alignment that `byval` or `alignstack` states.
    pub stack_align: Option<u64>,
    extension: Option<AttributeKind>,
    pub(crate) holds_managed: bool,
}

/// The IR form of a C signature.
#[derive(Clone, Debug)]
pub struct Lowering {
    /// The type to declare the function with, and to call it as.
    pub function_type: Type,
    /// What the declaration and every call must state.
    pub attributes: AttributeList,
    /// How the result travels.
    pub result: Passing,
    /// How each parameter and extra argument travels.
    pub parameters: Vec<Passing>,
}

impl Passing {
    /// Whether the IR value is passed unchanged.
    pub fn is_as_is(&self) -> bool {
        matches!(self.parts[..], [part] if part.ty == self.ty) || self.ty == Type::VOID
    }

    /// States the extension of an integer of fewer than `bits`.
    pub(crate) fn extended_below(mut self, bits: u64, scalar: Scalar) -> Self {
        if scalar.is_int() && 8 * scalar.size() < bits {
            self.extension = Some(match scalar.is_signed {
                true => AttributeKind::SignExt,
                false => AttributeKind::ZeroExt,
            });
        }
        self
    }

    pub(crate) fn with_stack_align(mut self, align: u64) -> Self {
        self.stack_align = Some(align);
        self
    }

    fn attributes(&self) -> SmallVec<[Attribute; 2]> {
        let in_memory = |kind, align| {
            let align = Attribute::Int(AttributeKind::Align, align);
            smallvec![Attribute::Type(kind, self.ty), align]
        };
        let mut attributes: SmallVec<[Attribute; 2]> = match (self.disposition, self.stack_align) {
            (Disposition::ResultPointer, _) => in_memory(AttributeKind::StructRet, self.align),
            (Disposition::ByValue, Some(align)) => in_memory(AttributeKind::ByVal, align),
            (Disposition::ByReference, _) => smallvec![AttributeKind::DeadOnReturn.into()],
            (_, Some(align)) => smallvec![Attribute::Int(AttributeKind::AlignStack, align)],
            (_, None) => self.extension.map(Attribute::from).into_iter().collect(),
        };
        // So the caller's memory stops being a root once the caller is done with it.
        let is_lent = matches!(
            self.disposition,
            Disposition::ResultPointer | Disposition::ByReference
        );
        if self.holds_managed && is_lent {
            attributes.push(Attribute::Int(AttributeKind::Captures, 0));
        }
        attributes
    }
}

/// Which of a signature's values is being classified.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Result,
    Named,
    Extra,
}

/// The argument registers that are left.
pub(crate) struct Registers {
    pub integer: u32,
    pub float: u32,
}

impl Registers {
    /// Takes these if all are there, and otherwise none.
    pub fn take(&mut self, integer: u32, float: u32) -> bool {
        let fits = integer <= self.integer && float <= self.float;
        if fits {
            (self.integer, self.float) = (self.integer - integer, self.float - float);
        }
        fits
    }
}

/// A value to classify, and the answers that can be given about it.
pub(crate) struct Question<'a> {
    pub types: &'a Types,
    pub c_type: &'a CType,
    pub ty: Type,
    pub role: Role,
}

impl Question<'_> {
    pub fn answer(&self, disposition: Disposition) -> Passing {
        Passing {
            disposition,
            parts: SmallVec::new(),
            first_slot: None,
            ty: self.ty,
            size: self.c_type.size(),
            align: self.c_type.align(),
            stack_align: None,
            extension: None,
            holds_managed: false,
        }
    }

    pub fn in_parts(&self, parts: SmallVec<[Part; 2]>) -> Passing {
        let direct = self.answer(Disposition::Direct);
        Passing { parts, ..direct }
    }

    pub fn as_type(&self, ty: Type) -> Passing {
        self.in_parts(smallvec![Part { ty, offset: 0 }])
    }

    pub fn as_is(&self) -> Passing {
        self.as_type(self.ty)
    }

    /// As an integer of exactly its size, which is at most 16 bytes.
    pub fn as_integer(&self) -> Passing {
        self.as_type(Type::int(8 * self.c_type.size() as u32))
    }

    /// Through `sret`, or a pointer to a copy.
    pub fn indirect(&self) -> Passing {
        self.answer(match self.role {
            Role::Result => Disposition::ResultPointer,
            Role::Named | Role::Extra => Disposition::ByReference,
        })
    }
}

/// C's default argument promotions.
fn promoted(ty: &CType) -> Option<CType> {
    let scalar = ty.as_scalar()?;
    if scalar.is_int() && scalar.size() < 4 {
        return Some(CType::I32);
    }
    (scalar.is_float() && scalar.lane == Type::FLOAT).then_some(CType::DOUBLE)
}

/// Works out how a signature's values travel. The module must have the convention's data layout.
pub fn lower(
    abi: Abi,
    module: &Module,
    map: &mut TypeMap,
    signature: &CSignature,
) -> Result<Lowering> {
    let types = &module.types;
    let mut registers = Registers {
        integer: if abi == Abi::SysV { 6 } else { 8 },
        float: 8,
    };
    let mut classify = |c_type: &CType, role, is_chain| -> Result<Passing> {
        abi.check(c_type)?;
        let ty = map.ir_type(types, c_type)?;
        let question = Question {
            types,
            c_type,
            ty,
            role,
        };
        let mut passing = match (&c_type.0, abi) {
            _ if is_chain => question.as_is(),
            (Kind::Void, _) if role == Role::Result => question.answer(Disposition::Ignore),
            (Kind::Void, _) => return Err(Error::new("a parameter cannot be `void`")),
            (_, Abi::Win64 | Abi::MinGw64) => win64::classify(&question, abi),
            _ if c_type.size() == 0 => question.answer(Disposition::Ignore),
            (_, Abi::SysV) => sysv::classify(&question, &mut registers),
            (_, Abi::Aapcs64 | Abi::AppleArm64) => aapcs::classify(&question, abi),
            (_, Abi::Lp64d) => riscv::classify(&question, &mut registers),
        };
        managed::keep_typed(types, c_type, &mut passing)?;
        Ok(passing)
    };
    let result = classify(signature.result(), Role::Result, false)?;
    let mut parameters = Vec::with_capacity(signature.parameters().len());
    for (index, ty) in signature.parameters().iter().enumerate() {
        let is_chain = index == 0 && signature.has_static_chain();
        parameters.push(match signature.named_count() {
            Some(named) if index >= named => {
                classify(promoted(ty).as_ref().unwrap_or(ty), Role::Extra, false)?
            }
            _ => classify(ty, Role::Named, is_chain)?,
        });
    }
    let starts_with_pointer = parameters.first().is_some_and(|it| it.ty.is_pointer());
    if signature.has_static_chain() && (!starts_with_pointer || signature.named_count() == Some(0))
    {
        return Err(Error::new("a static chain must be a pointer parameter"));
    }
    Ok(assign_slots(module, signature, result, parameters))
}

fn assign_slots(
    module: &Module,
    signature: &CSignature,
    mut result: Passing,
    mut parameters: Vec<Passing>,
) -> Lowering {
    let mut slots: SmallVec<[Type; 12]> = SmallVec::new();
    let mut sets: SmallVec<[AttributeSet; 12]> = SmallVec::new();
    let set_of = |attributes: SmallVec<[Attribute; 2]>| match attributes.is_empty() {
        true => AttributeSet::EMPTY,
        false => module.attributes.set(attributes),
    };
    let mut result_set = set_of(result.attributes());
    if result.disposition == Disposition::ResultPointer {
        result.first_slot = Some(0);
        slots.push(Type::PTR);
        sets.push(std::mem::replace(&mut result_set, AttributeSet::EMPTY));
    }
    let mut declared = slots.len();
    for (index, passing) in parameters.iter_mut().enumerate() {
        let first = slots.len();
        match passing.disposition {
            Disposition::Ignore | Disposition::Direct => {
                slots.extend(passing.parts.iter().map(|part| part.ty));
            }
            _ => slots.push(Type::PTR),
        }
        passing.first_slot = (slots.len() > first).then_some(first);
        let mut attributes = passing.attributes();
        if index == 0 && signature.has_static_chain() {
            attributes.push(AttributeKind::Nest.into());
        }
        sets.resize(slots.len(), set_of(attributes));
        if signature.named_count().is_none_or(|named| index < named) {
            declared = slots.len();
        }
    }
    let returned = match result.parts[..] {
        [] => Type::VOID,
        [part] => part.ty,
        [low, high, ..] => module.types.literal_struct(&[low.ty, high.ty], false),
    };
    let is_variadic = signature.named_count().is_some();
    Lowering {
        function_type: (module.types).function(returned, &slots[..declared], is_variadic),
        attributes: (module.attributes).list(AttributeSet::EMPTY, result_set, &sets),
        result,
        parameters,
    }
}
