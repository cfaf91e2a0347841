//! Variadic arguments.
//!
//! They all lie in one block of memory, as on the stack of a real call, and a `va_list` says that the
//! registers are used up. So `va_arg` works, and so does the code that clang writes in its place.

use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::{Body, Inst, Type};
use lindworm_target::{Architecture, System, Target};

use crate::memory::{Kind, size_of};
use crate::{Datum, Interpreter, Outcome, unsupported};

/// The bytes of a `va_list` that has nothing left in registers, and where its pointer lies in them.
struct List {
    words: &'static [u64],
    pointer_offset: u64,
}

const SYSTEM_V: List = List {
    words: &[48 | 176 << 32, 0, 0],
    pointer_offset: 8,
};
const AAPCS: List = List {
    words: &[0; 4],
    pointer_offset: 0,
};

impl Interpreter<'_> {
    fn list(&self) -> Outcome<List> {
        let triple = match self.module.triple.as_str() {
            "" => lindworm_target::host::TRIPLE,
            stated => stated,
        };
        match Target::named(triple)
            .filter(|it| it.system == System::Linux)
            .map(|it| it.architecture)
        {
            Some(Architecture::X86_64) => Ok(SYSTEM_V),
            Some(Architecture::AArch64) => Ok(AAPCS),
            _ => unsupported(format!("the `va_list` of `{triple}`")),
        }
    }

    /// Where an argument of a type starts, at or after an address, and where the next may.
    fn place(&self, after: u64, ty: Type) -> Outcome<(u64, u64)> {
        let size = size_of(self.module, ty)?;
        let align = self.module.types.layout(ty).map_or(8, |it| it.align.max(8));
        let start = after.next_multiple_of(align);
        Ok((start, start + size.next_multiple_of(8)))
    }

    /// Lays out the arguments of a call from `first` on in a new object.
    pub(crate) fn pack_arguments(
        &mut self,
        body: &Body,
        call: Inst,
        arguments: &[Datum],
        first: usize,
    ) -> Outcome<u64> {
        let (module, mut places, mut end) = (self.module, Vec::new(), 0);
        for (index, &value) in body
            .call_parts(call)
            .arguments
            .iter()
            .enumerate()
            .skip(first)
        {
            let set = module
                .attributes
                .parameter(body.call(call).attributes, index);
            let copied = module.attributes.ty(set, AttributeKind::ByVal);
            let ty = copied.unwrap_or(body.type_of(module, value));
            let start;
            (start, end) = self.place(end, ty)?;
            places.push((start, ty, copied.is_some(), &arguments[index]));
        }
        let block = self.memory.allocate(end, Kind::Stack)?;
        for (start, ty, is_copied, argument) in places {
            match is_copied {
                true => {
                    let source = argument.definite("a `byval` argument")? as u64;
                    self.memory
                        .copy(block + start, source, size_of(module, ty)?)?
                }
                false => self.memory.store(module, block + start, ty, argument)?,
            }
        }
        Ok(block)
    }

    fn store_word(&mut self, address: u64, word: u64) -> Outcome<()> {
        self.memory
            .store(self.module, address, Type::I64, &u128::from(word).into())
    }

    /// `llvm.va_start`
    pub(crate) fn start_list(&mut self, address: u64) -> Outcome<()> {
        let (list, block) = (self.list()?, self.frame().variadic);
        for (&word, index) in list.words.iter().zip(0..) {
            self.store_word(address + 8 * index, word)?;
        }
        self.store_word(address + list.pointer_offset, block)
    }

    /// `llvm.va_copy`
    pub(crate) fn copy_list(&mut self, to: u64, from: u64) -> Outcome<()> {
        self.memory
            .copy(to, from, 8 * self.list()?.words.len() as u64)
    }

    /// `va_arg`
    pub(crate) fn next_argument(&mut self, list: &Datum, ty: Type) -> Outcome<Datum> {
        let cursor = list.definite("a `va_list`")? as u64 + self.list()?.pointer_offset;
        let next = self.memory.load(self.module, cursor, Type::I64)?;
        let (start, end) = self.place(next.definite("what a `va_list` holds")? as u64, ty)?;
        self.store_word(cursor, end)?;
        self.memory.load(self.module, start, ty)
    }
}
