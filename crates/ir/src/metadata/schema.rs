//! The fields of every specialised node, for all that read, write, check or build them.
//!
//! Fields are listed in printing order. Those that refer to metadata name their place among the
//! node's operands, which is LLVM's, because it decides how nodes are numbered in text.

use super::dwarf::{self, Names};

macro_rules! fields {
    ($($field:ident $name:literal,)*) => {
        /// The name of a field of a specialised node.
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        #[non_exhaustive]
        pub enum Field {
            $(#[doc = concat!("`", $name, ":`")] $field,)*
        }

        impl Field {
            const COUNT: usize = [$($name),*].len();

            /// The label in text.
            pub fn name(self) -> &'static str {
                match self { $(Self::$field => $name,)* }
            }
        }
    };
}

fields! {
    Align "align", Allocated "allocated", Annotations "annotations", ApiNotes "apinotes",
    Arg "arg", Associated "associated", AtomGroup "atomGroup", AtomRank "atomRank",
    Attributes "attributes", BaseType "baseType", Bias "bias", BitStride "bitStride",
    CallingConvention "cc", Checksum "checksum", ChecksumKind "checksumkind", Column "column",
    ConfigMacros "configMacros", ContainingType "containingType",
    CoroSuspendIndex "coroSuspendIdx", Count "count", DataLocation "dataLocation",
    DataSize "dataSize", DebugInfoForProfiling "debugInfoForProfiling", Declaration "declaration",
    Defaulted "defaulted", Denominator "denominator", Directory "directory",
    Discriminator "discriminator", DwarfAddressSpace "dwarfAddressSpace", DwoId "dwoId",
    Elements "elements", EmissionKind "emissionKind", Encoding "encoding", Entity "entity",
    EnumKind "enumKind", Enums "enums", ExportSymbols "exportSymbols", Expression "expr",
    ExtraData "extraData", ExtraInhabitants "num_extra_inhabitants", Factor "factor", File "file",
    Filename "filename", Flags "flags", Getter "getter", Globals "globals", Header "header",
    Identifier "identifier", Imports "imports", IncludePath "includePath", InlinedAt "inlinedAt",
    IsArtificial "isArtificial", IsDeclaration "isDecl", IsDefinition "isDefinition",
    IsImplicitCode "isImplicitCode", IsLocal "isLocal", IsOptimized "isOptimized",
    IsUnsigned "isUnsigned", KeyInstructions "keyInstructions", Kind "kind", Language "language",
    Line "line", LinkageName "linkageName", LowerBound "lowerBound", Macros "macros", Name "name",
    NameTableKind "nameTableKind", Nodes "nodes", Numerator "numerator", Offset "offset",
    Operands "operands", Producer "producer",
    PtrAuthAuthenticatesNullValues "ptrAuthAuthenticatesNullValues",
    PtrAuthExtraDiscriminator "ptrAuthExtraDiscriminator",
    PtrAuthIsAddressDiscriminated "ptrAuthIsAddressDiscriminated",
    PtrAuthIsaPointer "ptrAuthIsaPointer", PtrAuthKey "ptrAuthKey",
    RangesBaseAddress "rangesBaseAddress", Rank "rank", RetainedNodes "retainedNodes",
    RetainedTypes "retainedTypes", RuntimeLanguage "runtimeLang", RuntimeVersion "runtimeVersion",
    Scope "scope", ScopeLine "scopeLine", Sdk "sdk", Setter "setter", Size "size", Source "source",
    SourceLanguageName "sourceLanguageName", SourceLanguageVersion "sourceLanguageVersion",
    Specification "specification", SplitDebugFilename "splitDebugFilename",
    SplitDebugInlining "splitDebugInlining", Stride "stride", StringLength "stringLength",
    StringLengthExpression "stringLengthExpression",
    StringLocationExpression "stringLocationExpression", SubprogramFlags "spFlags",
    Sysroot "sysroot", Tag "tag", TargetFunctionName "targetFuncName",
    TemplateParams "templateParams", ThisAdjustment "thisAdjustment", ThrownTypes "thrownTypes",
    Type "type", Types "types", Unit "unit", UpperBound "upperBound", Value "value",
    Variable "var", VirtualIndex "virtualIndex", VtableHolder "vtableHolder",
}

/// What a field holds.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum FieldKind {
    /// An operand: any metadata, or null.
    Reference,
    /// An operand: a string, with null for the empty one.
    Text,
    /// An operand: an `i64` constant that is written as an unsigned number, or other metadata.
    Size,
    /// An operand: an `i64` constant that is written as a signed number, or other metadata.
    Bound,
    /// An operand: an integer constant of any width.
    WideInt,
    /// All the operands from its slot on.
    List,
    /// A number up to this one.
    Unsigned(u64),
    /// A 32-bit signed number, held sign-extended.
    Signed,
    /// Zero for false, one for true.
    Bool,
    /// A number up to the given one, usually written by its name.
    Named(&'static Names, u64),
    /// Named bits.
    Bits(&'static Names),
}

/// One field of one kind of node.
#[derive(Clone, Copy, Debug)]
pub struct FieldSchema {
    /// Its name.
    pub field: Field,
    /// What it holds.
    pub kind: FieldKind,
    /// Its index among the node's operands, or else among its numbers.
    pub slot: u8,
    /// Whether text must give it.
    pub required: bool,
    /// Whether it is printed even when it has its default value.
    pub always_printed: bool,
    /// The number that text stands for by leaving it out.
    pub default: u64,
}

/// The default of a number for which zero and absent differ.
pub const ABSENT: u64 = u64::MAX;

impl FieldSchema {
    /// Whether the field is among the node's operands.
    #[inline]
    pub const fn is_operand(&self) -> bool {
        matches!(
            self.kind,
            Reference | Text | FieldKind::Size | Bound | WideInt | List
        )
    }

    const fn required(mut self) -> Self {
        self.required = true;
        self.always()
    }

    const fn always(mut self) -> Self {
        self.always_printed = true;
        self
    }

    const fn or(mut self, default: u64) -> Self {
        self.default = default;
        self
    }
}

use Field::*;
use FieldKind::{Bits, Bool, Bound, List, Named, Reference, Signed, Text, Unsigned, WideInt};

const fn operand(field: Field, kind: FieldKind, slot: u8) -> FieldSchema {
    FieldSchema {
        field,
        kind,
        slot,
        required: false,
        always_printed: false,
        default: 0,
    }
}

const fn link(field: Field, slot: u8) -> FieldSchema {
    operand(field, Reference, slot)
}

const fn text(field: Field, slot: u8) -> FieldSchema {
    operand(field, Text, slot)
}

const fn size(field: Field, slot: u8) -> FieldSchema {
    operand(field, FieldKind::Size, slot)
}

const fn bound(field: Field, slot: u8) -> FieldSchema {
    operand(field, Bound, slot)
}

/// A number, whose slot [`numbered`] assigns.
const fn number(field: Field, kind: FieldKind) -> FieldSchema {
    operand(field, kind, 0)
}

const fn word(field: Field) -> FieldSchema {
    number(field, Unsigned(u32::MAX as u64))
}

const fn flag(field: Field) -> FieldSchema {
    number(field, Bool)
}

const fn named(field: Field, names: &'static Names, most: u64) -> FieldSchema {
    number(field, Named(names, most))
}

const fn numbered<const N: usize>(mut fields: [FieldSchema; N]) -> [FieldSchema; N] {
    let (mut index, mut next) = (0, 0);
    while index < N {
        if !fields[index].is_operand() {
            fields[index].slot = next;
            next += 1;
        }
        index += 1;
    }
    fields
}

const TAG: FieldSchema = named(Tag, &dwarf::TAGS, 0xffff);
const LINE: FieldSchema = word(Line);
const COLUMN: FieldSchema = number(Column, Unsigned(0xffff));
const FLAGS: FieldSchema = number(Flags, Bits(&dwarf::FLAGS));
const ENCODING: FieldSchema = named(Encoding, &dwarf::ENCODINGS, 0xff);
const MACRO_KIND: FieldSchema = named(Type, &dwarf::MACRO_KINDS, 0xff);

macro_rules! nodes {
    ($($kind:ident $name:literal $code:literal [$($field:expr),* $(,)?])*) => {
        /// What a node is: a plain tuple or one of the specialised kinds.
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        #[non_exhaustive]
        pub enum NodeKind {
            $(#[doc = concat!("`!", $name, "`")] $kind,)*
        }

        impl NodeKind {
            /// Every kind.
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            /// The name in text, without the `!`.
            pub fn name(self) -> &'static str {
                match self { $(Self::$kind => $name,)* }
            }

            /// The kind with this name.
            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$kind),)* _ => None }
            }

            /// The code of its record in bitcode.
            pub fn code(self) -> u32 {
                match self { $(Self::$kind => $code,)* }
            }

            /// The kind with this record code.
            pub fn from_code(code: u32) -> Option<Self> {
                match code { $($code => Some(Self::$kind),)* _ => None }
            }

            /// The fields, in printing order. Tuples and expressions have none.
            pub const fn fields(self) -> &'static [FieldSchema] {
                match self { $(Self::$kind => const { &numbered([$($field),*]) },)* }
            }
        }
    };
}

nodes! {
    Tuple "{}" 3 []
    Expression "DIExpression" 29 []
    AssignId "DIAssignID" 47 []
    Location "DILocation" 7 [
        LINE.always(), COLUMN, link(Scope, 0).required(), link(InlinedAt, 1),
        flag(IsImplicitCode), number(AtomGroup, Unsigned(u64::MAX)),
        number(AtomRank, Unsigned(0xff)),
    ]
    Generic "GenericDINode" 12 [TAG.required(), text(Header, 0), operand(Operands, List, 1)]
    Subrange "DISubrange" 13 [
        bound(Count, 0), bound(LowerBound, 1), bound(UpperBound, 2), bound(Stride, 3),
    ]
    GenericSubrange "DIGenericSubrange" 45 [
        bound(Count, 0), bound(LowerBound, 1), bound(UpperBound, 2), bound(Stride, 3),
    ]
    Enumerator "DIEnumerator" 14 [
        text(Name, 0).required(), operand(Value, WideInt, 1).required(), flag(IsUnsigned),
    ]
    BasicType "DIBasicType" 15 [
        TAG.or(dwarf::DW_TAG_base_type), text(Name, 0), size(Size, 1), word(Align),
        word(DataSize), ENCODING, word(ExtraInhabitants), FLAGS,
    ]
    FixedPointType "DIFixedPointType" 49 [
        TAG.or(dwarf::DW_TAG_base_type), text(Name, 0), size(Size, 1), word(Align), ENCODING,
        FLAGS, named(Kind, &dwarf::FIXED_POINT_KINDS, 2).always(), number(Factor, Signed),
        operand(Numerator, WideInt, 2), operand(Denominator, WideInt, 3),
    ]
    StringType "DIStringType" 41 [
        TAG.or(dwarf::DW_TAG_string_type), text(Name, 0), link(StringLength, 2),
        link(StringLengthExpression, 3), link(StringLocationExpression, 4), size(Size, 1),
        word(Align), ENCODING,
    ]
    DerivedType "DIDerivedType" 17 [
        TAG.required(), text(Name, 2), link(Scope, 1), link(File, 0), LINE,
        link(BaseType, 5).required(), size(Size, 3), word(Align), size(Offset, 4), FLAGS,
        link(ExtraData, 6), word(DwarfAddressSpace).or(ABSENT), link(Annotations, 7),
        number(PtrAuthKey, Unsigned(7)), flag(PtrAuthIsAddressDiscriminated),
        number(PtrAuthExtraDiscriminator, Unsigned(0xffff)), flag(PtrAuthIsaPointer),
        flag(PtrAuthAuthenticatesNullValues),
    ]
    SubrangeType "DISubrangeType" 48 [
        text(Name, 2), link(Scope, 1), link(File, 0), LINE, size(Size, 3), word(Align), FLAGS,
        link(BaseType, 4), bound(LowerBound, 5), bound(UpperBound, 6), bound(Stride, 7),
        bound(Bias, 8),
    ]
    CompositeType "DICompositeType" 18 [
        TAG.required(), text(Name, 2), link(Scope, 1), link(File, 0), LINE, link(BaseType, 5),
        size(Size, 3), word(Align), size(Offset, 4), word(ExtraInhabitants), FLAGS,
        link(Elements, 6), named(RuntimeLanguage, &dwarf::LANGUAGES, 0xffff),
        link(VtableHolder, 7), link(TemplateParams, 8), text(Identifier, 9),
        link(Discriminator, 10), link(DataLocation, 11), link(Associated, 12),
        link(Allocated, 13), bound(Rank, 14), link(Annotations, 15), link(Specification, 16),
        named(EnumKind, &dwarf::ENUM_KINDS, 1).or(ABSENT), link(BitStride, 17),
    ]
    SubroutineType "DISubroutineType" 19 [
        FLAGS, named(CallingConvention, &dwarf::CONVENTIONS, 0xff), link(Types, 0).required(),
    ]
    File "DIFile" 16 [
        text(Filename, 0).required(), text(Directory, 1).required(),
        named(ChecksumKind, &dwarf::CHECKSUM_KINDS, 3), text(Checksum, 2), text(Source, 3),
    ]
    CompileUnit "DICompileUnit" 20 [
        named(Language, &dwarf::LANGUAGES, 0xffff),
        named(SourceLanguageName, &dwarf::LANGUAGE_NAMES, 0xffff), word(SourceLanguageVersion),
        link(File, 0).required(), text(Producer, 1), flag(IsOptimized).always(), text(Flags, 2),
        word(RuntimeVersion).always(), text(SplitDebugFilename, 3),
        named(EmissionKind, &dwarf::EMISSION_KINDS, 3).always(), link(Enums, 4),
        link(RetainedTypes, 5), link(Globals, 6), link(Imports, 7), link(Macros, 8),
        number(DwoId, Unsigned(u64::MAX)), flag(SplitDebugInlining).or(1),
        flag(DebugInfoForProfiling), named(NameTableKind, &dwarf::NAME_TABLE_KINDS, 3),
        flag(RangesBaseAddress), text(Sysroot, 9), text(Sdk, 10),
    ]
    Subprogram "DISubprogram" 21 [
        text(Name, 2), text(LinkageName, 3), link(Scope, 1).always(), link(File, 0), LINE,
        link(Type, 4), word(ScopeLine), link(ContainingType, 8), word(VirtualIndex),
        number(ThisAdjustment, Signed), FLAGS,
        number(SubprogramFlags, Bits(&dwarf::SUBPROGRAM_FLAGS)).always(), link(Unit, 5),
        link(TemplateParams, 9), link(Declaration, 6), link(RetainedNodes, 7),
        link(ThrownTypes, 10), link(Annotations, 11), text(TargetFunctionName, 12),
        flag(KeyInstructions),
    ]
    LexicalBlock "DILexicalBlock" 22 [link(Scope, 1).required(), link(File, 0), LINE, COLUMN]
    LexicalBlockFile "DILexicalBlockFile" 23 [
        link(Scope, 1).required(), link(File, 0), word(Discriminator).required(),
    ]
    Namespace "DINamespace" 24 [text(Name, 1), link(Scope, 0).required(), flag(ExportSymbols)]
    CommonBlock "DICommonBlock" 44 [
        link(Scope, 0).required(), link(Declaration, 1).always(), text(Name, 2), link(File, 3),
        LINE,
    ]
    Macro "DIMacro" 33 [MACRO_KIND.required(), LINE, text(Name, 0).required(), text(Value, 1)]
    MacroFile "DIMacroFile" 34 [
        MACRO_KIND.or(dwarf::DW_MACINFO_start_file), LINE, link(File, 0).required(),
        link(Nodes, 1),
    ]
    Module "DIModule" 32 [
        link(Scope, 1).required(), text(Name, 2).required(), text(ConfigMacros, 3),
        text(IncludePath, 4), text(ApiNotes, 5), link(File, 0), LINE, flag(IsDeclaration),
    ]
    TemplateTypeParameter "DITemplateTypeParameter" 25 [
        text(Name, 0), link(Type, 1).required(), flag(Defaulted),
    ]
    TemplateValueParameter "DITemplateValueParameter" 26 [
        TAG.or(dwarf::DW_TAG_template_value_parameter), text(Name, 0), link(Type, 1),
        flag(Defaulted), link(Value, 2).required(),
    ]
    GlobalVariable "DIGlobalVariable" 27 [
        text(Name, 1), text(LinkageName, 4), link(Scope, 0).always(), link(File, 2), LINE,
        link(Type, 3), flag(IsLocal).always(), flag(IsDefinition).or(1).always(),
        link(Declaration, 5), link(TemplateParams, 6), word(Align), link(Annotations, 7),
    ]
    LocalVariable "DILocalVariable" 28 [
        text(Name, 1), number(Arg, Unsigned(0xffff)), link(Scope, 0).required(), link(File, 2),
        LINE, link(Type, 3), FLAGS, word(Align), link(Annotations, 4),
    ]
    Label "DILabel" 40 [
        link(Scope, 0).required(), text(Name, 1).required(), link(File, 2).required(),
        LINE.required(), COLUMN, flag(IsArtificial), word(CoroSuspendIndex).or(ABSENT),
    ]
    GlobalVariableExpression "DIGlobalVariableExpression" 37 [
        link(Variable, 0).required(), link(Field::Expression, 1).required(),
    ]
    ObjCProperty "DIObjCProperty" 30 [
        text(Name, 0), link(File, 1), LINE, text(Setter, 3), text(Getter, 2), word(Attributes),
        link(Type, 4),
    ]
    ImportedEntity "DIImportedEntity" 31 [
        TAG.required(), text(Name, 2), link(Scope, 0).required(), link(Entity, 1), link(File, 3),
        LINE, link(Elements, 4),
    ]
}

/// What the schema says of one kind of node, arranged for lookup. Each array goes by field, and
/// has `u8::MAX` where the kind has no such thing.
pub(super) struct Slots {
    positions: [u8; Field::COUNT],
    pub operands: [u8; Field::COUNT],
    pub numbers: [u8; Field::COUNT],
    fields: &'static [FieldSchema],
    /// Without a list's.
    pub operand_count: usize,
    /// Whether any number's default is not zero.
    pub has_defaults: bool,
}

impl Slots {
    const NONE: Slots = Slots {
        positions: [u8::MAX; Field::COUNT],
        operands: [u8::MAX; Field::COUNT],
        numbers: [u8::MAX; Field::COUNT],
        fields: &[],
        operand_count: 0,
        has_defaults: false,
    };

    const fn of(fields: &'static [FieldSchema]) -> Slots {
        let (mut slots, mut position) = (
            Slots {
                fields,
                ..Slots::NONE
            },
            0,
        );
        while position < fields.len() {
            let schema = &fields[position];
            slots.positions[schema.field as usize] = position as u8;
            if schema.is_operand() {
                slots.operands[schema.field as usize] = schema.slot;
                slots.operand_count += !matches!(schema.kind, List) as usize;
            } else {
                slots.numbers[schema.field as usize] = schema.slot;
                slots.has_defaults |= schema.default != 0;
            }
            position += 1;
        }
        slots
    }
}

static SLOTS: [Slots; NodeKind::ALL.len()] = {
    let (mut all, mut kind) = ([Slots::NONE; NodeKind::ALL.len()], 0);
    while kind < all.len() {
        all[kind] = Slots::of(NodeKind::ALL[kind].fields());
        kind += 1;
    }
    all
};

impl NodeKind {
    /// One field, if this kind has it.
    #[inline]
    pub fn field(self, field: Field) -> Option<&'static FieldSchema> {
        let slots = self.slots();
        slots
            .fields
            .get(usize::from(slots.positions[field as usize]))
    }

    /// How many operands a new node has.
    #[inline]
    pub fn operand_count(self) -> usize {
        self.slots().operand_count
    }

    /// The fields whose default is not zero.
    #[inline]
    pub fn defaults(self) -> impl Iterator<Item = &'static FieldSchema> {
        let fields = if self.slots().has_defaults {
            self.fields()
        } else {
            &[]
        };
        fields.iter().filter(|it| it.default != 0)
    }

    #[inline]
    pub(super) fn slots(self) -> &'static Slots {
        &SLOTS[self as usize]
    }

    /// Whether nodes of this kind describe a type.
    pub fn is_type(self) -> bool {
        matches!(
            self,
            Self::BasicType
                | Self::FixedPointType
                | Self::StringType
                | Self::DerivedType
                | Self::SubrangeType
                | Self::CompositeType
                | Self::SubroutineType
        )
    }

    /// Whether nodes of this kind are a function or a block in one.
    pub fn is_local_scope(self) -> bool {
        matches!(
            self,
            Self::Subprogram | Self::LexicalBlock | Self::LexicalBlockFile
        )
    }

    /// Whether nodes of this kind can be another's `scope`.
    pub fn is_scope(self) -> bool {
        self.is_type()
            || self.is_local_scope()
            || matches!(
                self,
                Self::File | Self::CompileUnit | Self::Namespace | Self::CommonBlock | Self::Module
            )
    }
}
