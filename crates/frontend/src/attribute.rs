//! Attributes, under LLVM's names.

use lindworm_ir::attributes::{
    self as raw, ALLOC_KIND_NAMES, AttributeKind, AttributeShape, CaptureComponents, Captures,
    FLOAT_CLASS_NAMES, IntRange, MemoryAccess, MemoryEffects, MemoryLocation,
};
use lindworm_ir::{self as ir, AttributeList, Error, Result};

use crate::{ModuleBuilder, Type};

/// An attribute of a function or call, or of a result or parameter, named as in LLVM's manual.
///
/// A wrong name or payload is an error where the attribute is added.
///
/// ```
/// use lindworm::{Attribute, Module, ModuleBuilder, Position, Type};
///
/// let mut module = ModuleBuilder::new();
/// let strlen = module.declare("strlen", module.function_type(Type::I64, &[Type::PTR]));
/// module.add_attribute(strlen, Position::Function, Attribute::flag("nounwind"));
/// module.add_attribute(strlen, Position::Function, Attribute::words("memory", &["argmem: read"]));
/// module.add_attribute(strlen, Position::Parameter(0), Attribute::int("align", 4));
/// let text = Module::build(module)?.to_string();
/// assert!(text.contains("@strlen(ptr align 4)") && text.contains("memory(argmem: read)"));
/// # Ok::<(), lindworm::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Attribute {
    raw: Result<raw::Attribute>,
    /// The payload of a typed attribute, whose module is yet to be checked.
    ty: Option<Type>,
}

/// What an attribute is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Position {
    /// The function or call itself.
    Function,
    /// Its result.
    Result,
    /// An IR parameter or argument, counted from zero.
    Parameter(usize),
}

fn kind_of(name: &str, shape: AttributeShape) -> Result<AttributeKind> {
    let kind = AttributeKind::from_name(name);
    let kind = kind.ok_or_else(|| Error::new(format!("there is no attribute `{name}`")))?;
    ensure!(
        kind.shape() == shape,
        "the attribute `{name}` carries something else"
    );
    Ok(kind)
}

impl Attribute {
    pub(crate) fn new(raw: Result<raw::Attribute>) -> Self {
        Self { raw, ty: None }
    }

    /// A bare keyword, such as `nounwind`.
    pub fn flag(name: &str) -> Self {
        Self::new(kind_of(name, AttributeShape::Flag).map(raw::Attribute::Flag))
    }

    /// `align`, `alignstack`, `dereferenceable` or `dereferenceable_or_null` with its bytes;
    /// `allocsize` with its parameter; or `uwtable`, with 1 for `sync` and 2 for `async`.
    pub fn int(name: &str, number: u64) -> Self {
        use AttributeKind::*;
        Self::new(kind_of(name, AttributeShape::Int).and_then(|kind| {
            let packed = match kind {
                Align | AlignStack => ir::Align::new(number).map(ir::Align::bytes),
                Dereferenceable | DereferenceableOrNull => (number > 0).then_some(number),
                UwTable => matches!(number, 1 | 2).then_some(number),
                AllocSize => (number < 1 << 32).then(|| (number << 32) | u64::from(u32::MAX)),
                _ => None,
            };
            let packed = packed.ok_or_else(|| Error::new(format!("`{name}` cannot be {number}")));
            Ok(raw::Attribute::Int(kind, packed?))
        }))
    }

    /// `allocsize` or `vscale_range` with both its numbers.
    pub fn pair(name: &str, first: u32, second: u32) -> Self {
        Self::new(kind_of(name, AttributeShape::Int).and_then(|kind| {
            let is_pair = matches!(kind, AttributeKind::AllocSize | AttributeKind::VScaleRange);
            ensure!(is_pair, "`{name}` does not carry two numbers");
            let packed = (u64::from(first) << 32) | u64::from(second);
            Ok(raw::Attribute::Int(kind, packed))
        }))
    }

    /// A keyword with a type, such as `byval` or `elementtype`.
    pub fn typed(name: &str, ty: Type) -> Self {
        let raw = kind_of(name, AttributeShape::Type).map(|kind| raw::Attribute::Type(kind, ty.0));
        Self { raw, ty: Some(ty) }
    }

    /// `memory`, `captures`, `nofpclass` or `allockind`, with the items that text has between its
    /// parentheses: `["read", "argmem: readwrite"]`, `["none"]`, `["nan", "inf"]`.
    pub fn words(name: &str, words: &[&str]) -> Self {
        Self::new(kind_of(name, AttributeShape::Int).and_then(|kind| {
            let add = |packed, word: &&str| {
                let wrong = || Error::new(format!("`{name}` cannot say `{word}`"));
                add_word(kind, packed, word).ok_or_else(wrong)
            };
            Ok(raw::Attribute::Int(kind, words.iter().try_fold(0, add)?))
        }))
    }

    /// `range`: an integer of type `ty` is at least `lower` and below `upper`, wrapping around.
    pub fn range(ty: Type, lower: i128, upper: i128) -> Self {
        let range = ty.int_bits().filter(|&bits| bits <= 128).map(|bits| {
            let [lower, upper] = [lower, upper].map(|it| ir::truncate(it as u128, bits).into());
            raw::Attribute::Range(Box::new(IntRange { bits, lower, upper }))
        });
        Self::new(range.ok_or_else(|| Error::new("`range` needs an integer of up to 128 bits")))
    }

    /// `initializes`, with half-open ranges of byte offsets.
    pub fn initializes(ranges: &[(i64, i64)]) -> Self {
        Self::new(Ok(raw::Attribute::Initializes(ranges.into())))
    }

    /// `"key"="value"`, where the value may be empty.
    pub fn string(key: &str, value: &str) -> Self {
        Self::new(Ok(raw::Attribute::string(key, value)))
    }

    /// The keyword or key; empty if the attribute is invalid.
    pub fn name(&self) -> &str {
        let raw = self.raw.as_ref().ok();
        let key = || str::from_utf8(raw?.key()?).ok();
        let keyword = raw.and_then(raw::Attribute::kind).map(AttributeKind::name);
        keyword.or_else(key).unwrap_or_default()
    }

    /// Whether caller and callee must agree on it.
    pub(crate) fn changes_passing(&self) -> bool {
        use AttributeKind::*;
        let kind = self.raw.as_ref().ok().and_then(raw::Attribute::kind);
        matches!(
            kind,
            Some(ByVal | StructRet | Nest | InReg | SignExt | ZeroExt | InAlloca | Preallocated)
        )
    }
}

fn add_word(kind: AttributeKind, packed: u64, item: &str) -> Option<u64> {
    let (label, word) = item.split_once(':').unwrap_or(("", item));
    let (label, word) = (label.trim(), word.trim());
    match (kind, label) {
        (AttributeKind::Memory, _) => {
            let accesses = ["none", "read", "write", "readwrite"];
            let access =
                MemoryAccess::from_bits(accesses.iter().position(|&it| it == word)? as u8)?;
            let location = match label {
                "" => return (packed == 0).then_some(MemoryEffects::everywhere(access).0),
                "argmem" => MemoryLocation::Argument,
                "inaccessiblemem" => MemoryLocation::Inaccessible,
                "errnomem" => MemoryLocation::Errno,
                _ => return None,
            };
            Some(MemoryEffects(packed).with(location, access).0)
        }
        (AttributeKind::Captures, "" | "ret") => {
            let component = match word {
                "none" => CaptureComponents::empty(),
                "address_is_null" => CaptureComponents::ADDRESS_IS_NULL,
                "address" => CaptureComponents::ADDRESS,
                "read_provenance" => CaptureComponents::READ_PROVENANCE,
                "provenance" => CaptureComponents::PROVENANCE,
                _ => return None,
            };
            let mut captures = Captures::unpack(packed);
            captures.result |= component;
            if label.is_empty() {
                captures.other |= component;
            }
            Some(captures.pack())
        }
        (AttributeKind::NoFpClass, "") => {
            Some(packed | FLOAT_CLASS_NAMES.iter().find(|it| it.0 == word)?.1)
        }
        (AttributeKind::AllocKind, "") => {
            Some(packed | (1 << ALLOC_KIND_NAMES.iter().position(|&it| it == word)?))
        }
        _ => None,
    }
}

impl ModuleBuilder {
    /// The attributes of a function or call of `slots` parameters, with one more.
    pub(crate) fn with_attribute(
        &self,
        list: AttributeList,
        slots: usize,
        position: Position,
        attribute: Attribute,
    ) -> Result<AttributeList> {
        attribute.ty.map(|ty| self.raw_type(ty)).transpose()?;
        let (attributes, added) = (&self.ir.attributes, [attribute.raw?]);
        Ok(match position {
            Position::Function => {
                attributes.with_function(list, attributes.with(attributes.function(list), added))
            }
            Position::Result => {
                attributes.with_result(list, attributes.with(attributes.result(list), added))
            }
            Position::Parameter(index) => {
                ensure!(index < slots, "there is no parameter {index}");
                let set = attributes.with(attributes.parameter(list, index), added);
                attributes.with_parameter(list, index, set)
            }
        })
    }
}
