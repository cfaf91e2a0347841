//! Gives each symbol its address, and writes the module into its memory.

use super::resolve::{Holdings, Meaning};
use crate::error::{Fault, shown};
use crate::layout::{Layout, Spot};
use crate::machine::{self, ADAPTER_SIZE, STUB_SIZE};
use crate::memory::{CODE, CONSTANTS, DATA, Draft, Pool};
use crate::start_up::{self, StartUp};
use crate::thread_local::Storage;
use lindworm_code::{Code, Interface, Place, Relocation, RelocationKind, SectionKind, SymbolKind};
use lindworm_ir::Sort;
use std::sync::Arc;

/// How a symbol is reached. Offsets are into the code block, unless noted.
#[derive(Clone, Copy, Default)]
pub struct Link {
    pub address: usize,
    /// A stub that jumps to the address, followed by a table entry that holds it.
    stub: Option<usize>,
    /// Room for what the symbol itself needs: an adapter, or in the data block, a common variable
    /// or an ifunc's pointer.
    room: usize,
}

/// A module on its way into memory.
pub struct Writer<'a> {
    code: &'a Code,
    meanings: &'a [Meaning],
    layout: Layout,
    pub links: Vec<Link>,
    pub draft: Draft,
    pub start_up: StartUp,
}

impl<'a> Writer<'a> {
    pub fn new(
        code: &'a Code,
        meanings: &'a [Meaning],
        pool: &Arc<Pool>,
        own_pages: bool,
    ) -> Result<Self, Fault> {
        let mut layout = Layout::new(code);
        let links = plan_links(code, meanings, &mut layout);
        let draft = pool
            .allocate(layout.blocks, own_pages)
            .map_err(Fault::Memory)?;
        Ok(Writer {
            code,
            meanings,
            layout,
            links,
            draft,
            start_up: StartUp::default(),
        })
    }

    pub fn write(&mut self, holdings: &mut Holdings) -> Result<(), Fault> {
        let storage = self.thread_storage()?;
        for index in 0..self.links.len() {
            self.links[index].address = self.bind(index, storage.as_ref(), holdings);
            self.write_stub(index)?;
        }
        for index in 0..self.code.sections().len() {
            self.write_section(index)?;
        }
        self.list_constructors()
    }

    /// For a thread-local section, the address of its first values.
    pub fn section_address(&self, index: usize) -> usize {
        let Spot { block, offset } = self.layout.sections[index];
        self.draft.addresses[block] + offset
    }

    fn thread_storage(&self) -> Result<Option<Arc<Storage>>, Fault> {
        let (layout, sections) = (&self.layout, self.code.sections());
        if !sections.iter().any(|it| it.kind.is_thread_local()) {
            return Ok(None);
        }
        let image = self.draft.addresses[CONSTANTS] + layout.thread_image;
        let storage = Storage::of_module(image, layout.thread_image_size, layout.thread)?;
        Ok(Some(Arc::new(storage)))
    }

    /// Returns a symbol's address.
    fn bind(
        &mut self,
        index: usize,
        storage: Option<&Arc<Storage>>,
        holdings: &mut Holdings,
    ) -> usize {
        let Link { stub, room, .. } = self.links[index];
        let symbol = &self.code.symbols()[index];
        match (self.meanings[index], symbol.place) {
            (Meaning::Foreign(address), _) => address,
            (Meaning::ImageBase, _) => self.draft.addresses[CODE],
            (Meaning::SectionStart(section), _) => self.section_address(section),
            (Meaning::SectionEnd(section), _) => {
                self.section_address(section) + self.code.sections()[section].size as usize
            }
            (Meaning::Adapted(adapted), _) => {
                let extra = &[0, holdings.handle_address()][1 - adapted.nulls..];
                let adapter = machine::adapter(adapted.function, adapted.given, extra);
                self.draft.block(CODE)[room..][..ADAPTER_SIZE].copy_from_slice(&adapter);
                self.draft.addresses[CODE] + room
            }
            (Meaning::Own, Place::Section { section, offset }) => {
                let address = self
                    .section_address(section.index())
                    .wrapping_add(offset as usize);
                match (symbol.kind, storage, stub) {
                    (SymbolKind::ThreadLocal, Some(storage), _) => {
                        let start =
                            self.layout.sections[section.index()].offset - self.layout.thread_image;
                        holdings
                            .add_thread_local(storage.clone(), start.wrapping_add(offset as usize))
                    }
                    (SymbolKind::IndirectFunction, _, Some(stub)) => {
                        self.start_up
                            .resolvers
                            .push((address, self.draft.addresses[DATA] + room));
                        self.draft.addresses[CODE] + stub
                    }
                    _ => address,
                }
            }
            (Meaning::Own, _) => self.draft.addresses[DATA] + room,
        }
    }

    fn write_stub(&mut self, index: usize) -> Result<(), Fault> {
        let link = self.links[index];
        let Some(stub) = link.stub else { return Ok(()) };
        let at = self.draft.addresses[CODE] + stub;
        // An ifunc's address is its own stub, which jumps to the resolver's answer.
        let pointer = if link.address == at {
            self.draft.addresses[DATA] + link.room
        } else {
            at + STUB_SIZE
        };
        let jump = machine::stub(at, pointer).ok_or_else(|| Fault::OutOfRange(self.name(index)))?;
        let bytes = &mut self.draft.block(CODE)[stub..];
        bytes[..STUB_SIZE].copy_from_slice(&jump);
        bytes[STUB_SIZE..][..8].copy_from_slice(&(link.address as u64).to_le_bytes());
        Ok(())
    }

    fn write_section(&mut self, index: usize) -> Result<(), Fault> {
        let section = &self.code.sections()[index];
        if section.bytes.is_empty() || section.kind == SectionKind::Debug {
            return Ok(());
        }
        self.bytes(index).copy_from_slice(&section.bytes);
        let start = self.section_address(index);
        for relocation in &section.relocations {
            let offset = relocation.offset as usize;
            let value = self.value(relocation, start + offset)?.to_le_bytes();
            let width = match relocation.kind {
                RelocationKind::Absolute64 | RelocationKind::Relative64 => 8,
                _ => 4,
            };
            let Some(field) = self.bytes(index).get_mut(offset..offset + width) else {
                return Err(Fault::StrayRelocation(self.name(relocation.symbol.index())));
            };
            match relocation.kind {
                RelocationKind::AArch64(_) => (0..4).for_each(|at| field[at] |= value[at]),
                _ => field.copy_from_slice(&value[..width]),
            }
        }
        Ok(())
    }

    /// The writable view of a section's stored bytes.
    fn bytes(&mut self, index: usize) -> &mut [u8] {
        let Spot { block, offset } = self.layout.sections[index];
        &mut self.draft.block(block)[offset..][..self.code.sections()[index].bytes.len()]
    }

    /// What goes in the field at an address, which is checked to fit.
    fn value(&self, relocation: &Relocation, field: usize) -> Result<i64, Fault> {
        use lindworm_code::InstructionField::*;
        let index = relocation.symbol.index();
        let link = self.links[index];
        let absolute =
            |address: usize| (address as i64).wrapping_add(relocation.addend_from_field());
        let relative = |address: usize| absolute(address).wrapping_sub(field as i64);
        let near = |address: usize| i32::try_from(relative(address)).ok().map(i64::from);
        let bits = |part, address| {
            machine::aarch64::field_bits(part, absolute(address), field).map(i64::from)
        };
        let stub = link.stub.map(|stub| self.draft.addresses[CODE] + stub);
        let value = match relocation.kind {
            RelocationKind::Absolute64 => Some(absolute(link.address)),
            RelocationKind::Relative64 => Some(relative(link.address)),
            RelocationKind::Absolute32 => u32::try_from(absolute(link.address)).ok().map(i64::from),
            RelocationKind::Relative32 => near(link.address),
            RelocationKind::ImageOffset32 => {
                // Another module's copy of a definition would lie outside the image.
                let address = match (self.code.symbols()[index].place, self.code.interface(index)) {
                    (Place::Section { section, offset }, _) => {
                        Some(self.section_address(section.index()) + offset as usize)
                    }
                    (_, Some(Interface::Variable)) => Some(link.address),
                    _ => stub,
                };
                let offset =
                    address.map(|it| absolute(it).wrapping_sub(self.draft.addresses[CODE] as i64));
                offset.filter(|&it| u32::try_from(it).is_ok())
            }
            RelocationKind::Call32 => near(link.address).or_else(|| near(stub?)),
            RelocationKind::TableEntry32 | RelocationKind::AnyTableEntry32 => {
                stub.and_then(|stub| near(stub + STUB_SIZE))
            }
            RelocationKind::AArch64(part @ (Page | Offset | AccessOffset(_))) => {
                bits(part, link.address)
            }
            RelocationKind::AArch64(part @ (Call | Jump)) => {
                bits(part, link.address).or_else(|| bits(part, stub?))
            }
            RelocationKind::AArch64(part @ (EntryPage | EntryOffset)) => {
                stub.and_then(|stub| bits(part, stub + STUB_SIZE))
            }
            RelocationKind::AArch64(_)
            | RelocationKind::ThreadBlockOffset64
            | RelocationKind::ThreadOffset32
            | RelocationKind::SectionOffset32
            | RelocationKind::SectionNumber16
            | RelocationKind::ThreadOffsetEntry32
            | RelocationKind::ThreadDescriptor32 => {
                return Err(Fault::WrongSymbolModel(self.name(index)));
            }
        };
        value.ok_or_else(|| Fault::OutOfRange(self.name(index)))
    }

    fn list_constructors(&mut self) -> Result<(), Fault> {
        let mut lists = Vec::new();
        for (index, section) in self.code.sections().iter().enumerate() {
            // Where an earlier module defines a group's symbol, its constructor is in charge.
            let key = section
                .group
                .and_then(|group| self.code.groups()[group.index()].symbol);
            if let Some(list) = start_up::List::of(self.code, section)?
                && key.is_none_or(|key| matches!(self.meanings[key.index()], Meaning::Own))
            {
                lists.push((list, index));
            }
        }
        lists.order_by_key(|(list, _)| list.rank);
        for (list, index) in lists {
            let pointers = self.bytes(index).to_vec();
            self.start_up.add(list, &pointers);
        }
        Ok(())
    }

    #[cold]
    fn name(&self, index: usize) -> String {
        shown(self.code.name(self.code.symbols()[index].name))
    }
}

/// Makes room for stubs, table entries, adapters and common variables.
fn plan_links(code: &Code, meanings: &[Meaning], layout: &mut Layout) -> Vec<Link> {
    let mut links = vec![Link::default(); meanings.len()];
    let add_stub = |link: &mut Link, layout: &mut Layout| {
        link.stub
            .get_or_insert_with(|| layout.blocks[CODE].place(STUB_SIZE as u64 + 8, 16));
    };
    for relocation in code
        .sections()
        .iter()
        .flat_map(|section| &section.relocations)
    {
        let index = relocation.symbol.index();
        let is_foreign = matches!(meanings[index], Meaning::Foreign(_));
        let may_jump =
            relocation.kind.accepts_stub() || relocation.kind == RelocationKind::ImageOffset32;
        if relocation.kind.needs_table_entry() || may_jump && is_foreign {
            add_stub(&mut links[index], layout);
        }
    }
    for ((link, symbol), meaning) in links.iter_mut().zip(code.symbols()).zip(meanings) {
        match (meaning, symbol.place) {
            (Meaning::Adapted(_), _) => {
                link.room = layout.blocks[CODE].place(ADAPTER_SIZE as u64, 16)
            }
            (Meaning::Own, Place::Common { alignment }) => {
                link.room = layout.blocks[DATA].place(symbol.size, alignment);
            }
            (Meaning::Own, _) if symbol.kind == SymbolKind::IndirectFunction => {
                link.room = layout.blocks[DATA].place(8, 8);
                add_stub(link, layout);
            }
            _ => {}
        }
    }
    links
}
