//! The order in which each specialised metadata node has its fields in a record.
//!
//! Releases add fields at the end, so a shorter record leaves the rest at their defaults.

use lindworm_ir::metadata::{Field, NodeKind};

/// What one number of a record is, or a few numbers.
#[derive(Clone, Copy)]
pub enum Item {
    /// A number, or an operand's id plus one.
    Plain(Field),
    /// An operand's id: it cannot be null.
    Required(Field),
    /// A number plus one, or zero if it is absent.
    Optional(Field),
    /// A number, or 32 ones if it is absent.
    Word(Field),
    /// A count of words above a width, then the words.
    Wide(Field),
    /// The width of an enumerator's value.
    Width,
    /// The words of an enumerator's value.
    Words,
    /// A DWARF 6 language name if the top bit is set, and otherwise a language.
    Language,
    /// The fields of [`POINTER_AUTH`], packed.
    PointerAuth,
    /// Every operand.
    Operands,
    /// Zero.
    Unused,
}

/// Marks a language name.
pub const LANGUAGE_NAME: u64 = 1 << 63;

/// The fields that describe a signed pointer, each with its first bit and its width.
pub const POINTER_AUTH: [(Field, u32, u32); 5] = [
    (Field::PtrAuthKey, 0, 4),
    (Field::PtrAuthIsAddressDiscriminated, 4, 1),
    (Field::PtrAuthExtraDiscriminator, 5, 16),
    (Field::PtrAuthIsaPointer, 21, 1),
    (Field::PtrAuthAuthenticatesNullValues, 22, 1),
];

/// A record. Its first number holds `distinct` in bit 0, and the marks and the flag above it.
pub struct Layout {
    /// The marks that every release since LLVM 14 sets.
    pub marks: u64,
    /// The mark that says that sizes and offsets are operands. Before LLVM 21 they were numbers.
    pub size_mark: u64,
    /// The field that bit 1 holds.
    pub flag: Option<Field>,
    /// The other numbers.
    pub items: &'static [Item],
}

macro_rules! items {
    ($($field:ident $(($($inner:ident)?))?),*) => { &[$(items!(@one $field $(($($inner)?))?)),*] };
    (@one $field:ident) => { Item::Plain(Field::$field) };
    (@one $item:ident ()) => { Item::$item };
    (@one $item:ident ($field:ident)) => { Item::$item(Field::$field) };
}

fn items(kind: NodeKind) -> &'static [Item] {
    match kind {
        NodeKind::Location => items! {
            Line, Column, Required(Scope), InlinedAt, IsImplicitCode, AtomGroup, AtomRank
        },
        NodeKind::Generic => items! { Tag, Unused(), Operands() },
        NodeKind::Subrange | NodeKind::GenericSubrange => items! {
            Count, LowerBound, UpperBound, Stride
        },
        NodeKind::Enumerator => items! { Width(), Name, Words() },
        NodeKind::BasicType => items! {
            Tag, Name, Size, Align, Encoding, Flags, ExtraInhabitants, DataSize
        },
        NodeKind::FixedPointType => items! {
            Tag, Name, Size, Align, Encoding, Flags, Kind, Factor, Wide(Numerator),
            Wide(Denominator)
        },
        NodeKind::StringType => items! {
            Tag, Name, StringLength, StringLengthExpression, StringLocationExpression, Size, Align,
            Encoding
        },
        NodeKind::DerivedType => items! {
            Tag, Name, File, Line, Scope, BaseType, Size, Align, Offset, Flags, ExtraData,
            Optional(DwarfAddressSpace), Annotations, PointerAuth()
        },
        NodeKind::SubrangeType => items! {
            Name, File, Line, Scope, Size, Align, Flags, BaseType, LowerBound, UpperBound, Stride,
            Bias
        },
        NodeKind::CompositeType => items! {
            Tag, Name, File, Line, Scope, BaseType, Size, Align, Offset, Flags, Elements,
            RuntimeLanguage, VtableHolder, TemplateParams, Identifier, Discriminator, DataLocation,
            Associated, Allocated, Rank, Annotations, ExtraInhabitants, Specification,
            Word(EnumKind), BitStride
        },
        NodeKind::SubroutineType => items! { Flags, Types, CallingConvention },
        NodeKind::File => items! { Filename, Directory, ChecksumKind, Checksum, Source },
        NodeKind::CompileUnit => items! {
            Language(), File, Producer, IsOptimized, Flags, RuntimeVersion, SplitDebugFilename,
            EmissionKind, Enums, RetainedTypes, Unused(), Globals, Imports, DwoId, Macros,
            SplitDebugInlining, DebugInfoForProfiling, NameTableKind, RangesBaseAddress, Sysroot,
            Sdk, SourceLanguageVersion
        },
        NodeKind::Subprogram => items! {
            Scope, Name, LinkageName, File, Line, Type, ScopeLine, ContainingType, SubprogramFlags,
            VirtualIndex, Flags, Unit, TemplateParams, Declaration, RetainedNodes, ThisAdjustment,
            ThrownTypes, Annotations, TargetFunctionName, KeyInstructions
        },
        NodeKind::LexicalBlock => items! { Scope, File, Line, Column },
        NodeKind::LexicalBlockFile => items! { Scope, File, Discriminator },
        NodeKind::Namespace => items! { Scope, Name },
        NodeKind::CommonBlock => items! { Scope, Declaration, Name, File, Line },
        NodeKind::Macro => items! { Type, Line, Name, Value },
        NodeKind::MacroFile => items! { Type, Line, File, Nodes },
        NodeKind::Module => items! {
            File, Scope, Name, ConfigMacros, IncludePath, ApiNotes, Line, IsDeclaration
        },
        NodeKind::TemplateTypeParameter => items! { Name, Type, Defaulted },
        NodeKind::TemplateValueParameter => items! { Tag, Name, Type, Defaulted, Value },
        NodeKind::GlobalVariable => items! {
            Scope, Name, LinkageName, File, Line, Type, IsLocal, IsDefinition, Declaration,
            TemplateParams, Align, Annotations
        },
        NodeKind::LocalVariable => items! {
            Scope, Name, File, Line, Type, Arg, Flags, Align, Annotations
        },
        NodeKind::Label => items! { Scope, Name, File, Line, Column, CoroSuspendIndex },
        NodeKind::GlobalVariableExpression => items! { Variable, Expression },
        NodeKind::ObjCProperty => items! { Name, File, Line, Setter, Getter, Attributes, Type },
        NodeKind::ImportedEntity => items! { Tag, Scope, Entity, Line, Name, File, Elements },
        _ => &[],
    }
}

/// The record of a kind of node. A tuple's and an expression's have no items.
pub fn layout(kind: NodeKind) -> Layout {
    use NodeKind::*;
    Layout {
        marks: match kind {
            CompositeType | SubroutineType | LocalVariable => 2,
            Subrange | Enumerator | GlobalVariable => 4,
            Subprogram | Expression => 6,
            _ => 0,
        },
        size_mark: match kind {
            BasicType | FixedPointType | StringType | DerivedType | SubrangeType => 2,
            CompositeType => 4,
            _ => 0,
        },
        flag: match kind {
            Enumerator => Some(Field::IsUnsigned),
            Namespace => Some(Field::ExportSymbols),
            Label => Some(Field::IsArtificial),
            _ => None,
        },
        items: items(kind),
    }
}
