//! Code for the JIT as bytes, and back. Only the version that wrote them can read them.
//!
//! ELF has no place for the types that the JIT checks, so a cached object carries this form.

use lindworm_ir::ComdatSelection;
use lindworm_target::Target;
use smallvec::SmallVec;

use crate::debug_info::sections::NAMES;
use crate::{
    Binding, Code, Group, GroupId, InstructionField, Interface, Name, Passed, Place, Prototype,
    Relocation, RelocationKind, Role, Section, SectionId, SectionKind, Symbol, SymbolId,
    SymbolKind, SymbolVisibility, Unloaded,
};

impl Code {
    /// Encodes the frames, and appends all that the JIT needs of the code.
    pub fn save(&mut self, out: &mut Vec<u8>) {
        self.encode_frames();
        self.source_file.put(out);
        self.sections.put(out);
        self.symbols.put(out);
        self.groups.put(out);
        self.stack_maps.put(out);
        self.interfaces.put(out);
        self.names.put(out);
    }

    /// The code that [`save`](Self::save) wrote. Its ids and tables are taken on trust.
    pub fn restore(target: Target, mut bytes: &[u8]) -> Option<Self> {
        let input = &mut bytes;
        let code = Self {
            source_file: Saved::take(input)?,
            sections: Saved::take(input)?,
            symbols: Saved::take(input)?,
            groups: Saved::take(input)?,
            stack_maps: Saved::take(input)?,
            interfaces: Saved::take(input)?,
            names: Saved::take(input)?,
            ..Self::new(target)
        };
        bytes.is_empty().then_some(code)
    }
}

trait Saved: Sized {
    fn put(&self, out: &mut Vec<u8>);
    fn take(input: &mut &[u8]) -> Option<Self>;
}

macro_rules! numbers {
    ($($ty:ty),*) => {$(
        impl Saved for $ty {
            fn put(&self, out: &mut Vec<u8>) {
                out.extend(self.to_le_bytes());
            }

            fn take(input: &mut &[u8]) -> Option<Self> {
                let (bytes, rest) = input.split_first_chunk()?;
                *input = rest;
                Some(Self::from_le_bytes(*bytes))
            }
        }
    )*};
}

macro_rules! lists {
    ($($ty:ty),*) => {$(
        impl<T: Saved> Saved for $ty {
            fn put(&self, out: &mut Vec<u8>) {
                (self.len() as u64).put(out);
                self.iter().for_each(|item| item.put(out));
            }

            fn take(input: &mut &[u8]) -> Option<Self> {
                (0..u64::take(input)?).map(|_| T::take(input)).collect()
            }
        }
    )*};
}

macro_rules! structs {
    ($($name:ident { $($field:tt),* })*) => {$(
        impl Saved for $name {
            fn put(&self, out: &mut Vec<u8>) {
                $(self.$field.put(out);)*
            }

            fn take(input: &mut &[u8]) -> Option<Self> {
                Some(Self { $($field: Saved::take(input)?),* })
            }
        }
    )*};
}

/// A variant is saved as its position in the list, and then its fields.
macro_rules! enums {
    ($($name:ident { $($variant:ident $(($only:ident))? $({ $($field:ident),* })?),* })*) => {$(
        const _: () = {
            enum Tag { $($variant),* }

            impl Saved for $name {
                fn put(&self, out: &mut Vec<u8>) {
                    match self {$(
                        Self::$variant $(($only))? $({ $($field),* })? => {
                            out.push(Tag::$variant as u8);
                            $($only.put(out);)?
                            $($($field.put(out);)*)?
                        }
                    )*}
                }

                fn take(input: &mut &[u8]) -> Option<Self> {
                    let tag = u8::take(input)?;
                    $(if tag == Tag::$variant as u8 {
                        $(let $only = Saved::take(input)?;)?
                        $($(let $field = Saved::take(input)?;)*)?
                        return Some(Self::$variant $(($only))? $({ $($field),* })?);
                    })*
                    None
                }
            }
        };
    )*};
}

numbers!(u8, u32, u64, i64);
lists!(Vec<T>, SmallVec<[T; 8]>);

structs! {
    SectionId { 0 }
    SymbolId { 0 }
    GroupId { 0 }
    Name { start, length }
    Relocation { offset, kind, symbol, addend, origin }
    Section { role, name, kind, alignment, group, retained, follows, size, bytes, relocations }
    Symbol { name, binding, visibility, kind, place, size }
    Group { name, symbol, selection }
    Prototype { result, parameters, is_variadic }
}

enums! {
    Binding { Private, Local, Global, Weak }
    ComdatSelection { Any, ExactMatch, Largest, NoDeduplicate, SameSize }
    InstructionField {
        Call, Jump, Page, Offset, AccessOffset(log), EntryPage, EntryOffset, ThreadHigh, ThreadLow,
        ThreadEntryPage, ThreadEntryOffset, DescriptorPage, DescriptorLoad, DescriptorOffset,
        DescriptorCall
    }
    Interface { Variable, Function(prototype), Runtime(prototype) }
    Passed { Void, Int(log), Float(bits), Vector(log), Compound }
    Place { Undefined, Section { section, offset }, Common { alignment } }
    RelocationKind {
        Absolute64, Absolute32, Relative64, Relative32, Call32, TableEntry32, AnyTableEntry32,
        ThreadOffset32, ThreadOffsetEntry32, ThreadDescriptor32, AArch64(field)
    }
    Role {
        Shared, Single, Stated, Fragment, ExceptionTables, StackMaps, Properties, Libraries,
        CommandLine, Dwarf(table)
    }
    SectionKind {
        Text, ReadOnly, Relocated, Data, Zeros, ThreadData, ThreadZeros, Constructors(priority),
        Destructors(priority), Note, Unwind, Debug, Unloaded(purpose)
    }
    SymbolKind { Unknown, Function, Data, ThreadLocal, IndirectFunction }
    SymbolVisibility { Default, Hidden, Protected }
    Unloaded { Data, Note, Strings, Libraries, Excluded }
}

impl Saved for bool {
    fn put(&self, out: &mut Vec<u8>) {
        out.push((*self).into());
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        Some(u8::take(input)? != 0)
    }
}

impl<T: Saved> Saved for Option<T> {
    fn put(&self, out: &mut Vec<u8>) {
        self.is_some().put(out);
        self.iter().for_each(|item| item.put(out));
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        match bool::take(input)? {
            true => T::take(input).map(Some),
            false => Some(None),
        }
    }
}

/// The name of one of DWARF's tables.
impl Saved for &'static str {
    fn put(&self, out: &mut Vec<u8>) {
        self.as_bytes().to_vec().put(out);
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        let name = Vec::<u8>::take(input)?;
        NAMES.into_iter().find(|known| known.as_bytes() == name)
    }
}
