//! Adds a compiled function, with its unwind and exception tables.

use lindworm_ir::{Align, Constant, Error, Global, Result};

use lindworm_target::System;

use super::CodeBuilder;
use super::sections::Placement;
use crate::IN_POOL;
use crate::SymbolModel;
use crate::{
    Binding, CompiledFunction, Place, Referent, Relocation, SectionId, SectionKind, SymbolId,
    SymbolKind,
};
use crate::{Distance, Frame, Handler, ListedFunction, Role};

impl CodeBuilder<'_> {
    /// Copies in a function. Functions lie in the order in which they are added.
    pub fn add_function(&mut self, global: Global, compiled: &CompiledFunction) -> Result<()> {
        let name = self.module.globals[global].name();
        self.try_add_function(global, compiled)
            .map_err(|error| error.in_function(name))
    }

    fn try_add_function(&mut self, global: Global, compiled: &CompiledFunction) -> Result<()> {
        let function = self.module.function(global);
        let stated = self.module.globals[global].align.map_or(1, Align::bytes);
        let needed = u64::from(compiled.alignment.max(1));
        let facts = self.code.target.architecture.facts();
        let placement = Placement {
            name: self.module.globals[global].section,
            kind: SectionKind::Text,
            apart: self.sections.one_per_function,
            follows: None,
        };
        let section = self.section_for(global, placement);

        let alignment = stated.max(needed);
        let (head, entry) = self.add_prefix(global, section, &compiled.preamble, alignment)?;
        if let Some(prologue) = function.prologue {
            let size = self.render(prologue)?;
            self.append_rendered(global, section, size, 1)?;
        }
        self.check_room(section, compiled.bytes.len() as u64, needed)?;
        let text = self.code.section_mut(section);
        while !text.size.is_multiple_of(needed) {
            text.append(facts.no_operation);
        }
        let start = text.append(&compiled.bytes);
        let size = u64::from(start + compiled.instruction_bytes) - entry;
        let place = Place::Section {
            section,
            offset: entry,
        };
        self.define(global, SymbolKind::Function, place, size)?;

        if let Some(marks) = self.format.marks {
            self.mark_instructions(marks, section, start, compiled);
        }

        if let Some(site) = compiled.patch_site {
            let offset = u64::from(start).wrapping_add_signed(site.offset.into());
            self.list_patch_site(site.list, section, offset);
        }
        self.code.runs_stack |= compiled.runs_stack;
        for warning in &compiled.warnings {
            let name = String::from_utf8_lossy(self.module.globals[global].name());
            self.code.warnings.push(format!("in @{name}: {warning}"));
        }

        for &(label, offset) in &compiled.labels {
            let symbol = self.label_symbol(label);
            let offset = u64::from(start + offset);
            self.code.symbol_mut(symbol).place = Place::Section { section, offset };
        }
        self.code
            .section_mut(section)
            .relocations
            .reserve(compiled.fixups.len());
        for fixup in &compiled.fixups {
            let symbol = match fixup.referent {
                Referent::Global(global) if fixup.kind.accepts_stub() => self.code_symbol(global),
                Referent::Global(global) => self.symbol(global),
                Referent::Runtime(name) => self.runtime_symbol(name, fixup.kind, compiled)?,
                Referent::Named(name) => self.stated_symbol(self.module.text(name)),
                Referent::Label(label) => self.label_symbol(label),
                Referent::Fragment(index) => {
                    let resume = start + fixup.offset + 4;
                    self.add_fragment(global, compiled, index, section, resume)
                }
            };
            self.code.section_mut(section).relocations.push(Relocation {
                offset: start + fixup.offset,
                kind: fixup.kind,
                symbol,
                addend: fixup.addend.into(),
                origin: fixup.origin,
            });
        }

        let first_step = self.code.steps.len();
        self.code.steps.extend_from_slice(&compiled.unwind);
        // The function's own symbol won't do: it may end up naming another module's copy.
        let frame = Frame {
            start: self.code.add_marker(section, start.into()),
            length: compiled.instruction_bytes,
            steps: first_step..self.code.steps.len(),
            handler: self.handler(function.personality, compiled)?,
            signs_with_second_key: compiled.signs_with_second_key,
        };
        self.note_debug_facts(frame.start, compiled);
        self.note_stack_map(section, frame.start, &compiled.stack_map);
        self.shared_section(SectionKind::Unwind);
        if let Some(outline) = &compiled.outline {
            let entries = outline.table_entries.iter();
            let distance = |&[entry, table, to]: &[u32; 3]| {
                Distance::of_run(start + entry, 4, frame.start, table + IN_POOL..to)
            };
            self.code.note_distances(section, entries.map(distance));
        }
        if let Some(listing) = &mut self.code.listing {
            listing.functions.push(ListedFunction {
                extent: head..self.code.sections[section.index()].size,
                alignment,
                outline: compiled.outline.as_deref().cloned().unwrap_or_default(),
            });
        }
        self.code.frames.push(frame);
        Ok(())
    }

    /// Adds the format's symbols that tell instructions from data.
    fn mark_instructions(
        &mut self,
        [instructions, data]: [&[u8]; 2],
        section: SectionId,
        start: u32,
        compiled: &CompiledFunction,
    ) {
        let mut mark = |name: &[u8], offset: u32| {
            let (name, offset) = (self.code.add_name(&[name]), offset.into());
            let symbol = self.code.add_symbol(name, Binding::Local);
            self.code.symbol_mut(symbol).place = Place::Section { section, offset };
        };
        let end = start + compiled.instruction_bytes;
        if self.instructions_end != Some((section, start)) {
            mark(instructions, start);
        }
        if compiled.bytes.len() as u32 > compiled.instruction_bytes {
            mark(data, end);
        }
        self.instructions_end = Some((section, end));
    }

    /// Pads the section so that the entry point, which follows any prefix data and the preamble, is
    /// aligned. Returns the offsets of the padding's end and of the entry point.
    fn add_prefix(
        &mut self,
        global: Global,
        section: SectionId,
        preamble: &[u8],
        alignment: u64,
    ) -> Result<(u64, u64)> {
        let prefix = self.module.function(global).prefix;
        let size = prefix.map_or(Ok(0), |prefix| self.render(prefix))?;
        let end = self.code.section_mut(section).size;
        let before = size + preamble.len() as u64;
        self.code.directives.is_indivisible |= before > 0;
        let entry = (end + before).next_multiple_of(alignment);
        self.check_room(section, entry - end, 1)?;
        let trap = self.code.target.architecture.facts().trap;
        let text = self.code.section_mut(section);
        text.alignment = text.alignment.max(alignment);
        text.size = entry - before;
        text.bytes.resize(text.size as usize, trap);
        if prefix.is_some() {
            self.append_rendered(global, section, size, 1)?;
        }
        if !preamble.is_empty() {
            self.code.section_mut(section).append(preamble);
        }
        Ok((entry - before, entry))
    }

    fn handler(
        &mut self,
        personality: Option<Constant>,
        compiled: &CompiledFunction,
    ) -> Result<Option<Box<Handler>>> {
        let exceptions = &compiled.exceptions;
        if exceptions.pads.is_empty()
            && exceptions.funclets.is_none()
            && !personality.is_some_and(|it| self.needs_every_frame(it))
        {
            return Ok(None);
        }
        let personality =
            personality.ok_or_else(|| Error::new("a landing pad needs a personality"))?;
        let Some((personality, 0)) = self.evaluate(personality)?.as_symbol() else {
            return Err(Error::unsupported("a personality that is not a function"));
        };
        let name = self.code.name(self.code.symbols[personality.index()].name);
        if !exceptions.pads.is_empty()
            && matches!(name, b"__CxxFrameHandler3" | b"__C_specific_handler")
        {
            return Err(Error::unsupported(
                "a `landingpad` with a personality for funclets",
            ));
        }
        let system = self.code.target.system;
        let is_direct =
            system.is_windows() || system == System::Darwin && self.model != SymbolModel::Jit;
        let personality = if is_direct {
            personality
        } else {
            self.personality_pointer(personality)
        };
        let types = exceptions.types.iter().map(|&info| {
            let symbol = self.symbol(info?);
            Some(if exceptions.funclets.is_some() {
                symbol
            } else {
                self.pointer_to(symbol)
            })
        });
        let types: Vec<_> = types.collect();
        // A table has no relocation against its function, so even a comdat's can be shared.
        let section = self.standard_section(Role::ExceptionTables, SectionKind::ReadOnly);
        Ok(Some(Box::new(Handler {
            personality,
            table: self.code.add_marker(section, 0),
            exceptions: exceptions.clone(),
            types,
        })))
    }

    /// Whether a personality may do something in a frame that has no landing pads.
    fn needs_every_frame(&self, personality: Constant) -> bool {
        personality.as_global().is_some_and(|routine| {
            let name = self.module.globals[routine].name();
            let is_idle = matches!(
                name,
                b"__gxx_personality_v0"
                    | b"__gcc_personality_v0"
                    | b"__objc_personality_v0"
                    | b"__gnat_eh_personality"
                    | b"__gxx_personality_seh0"
                    | b"__gcc_personality_seh0"
                    | b"__CxxFrameHandler3"
                    | b"__C_specific_handler"
            );
            !is_idle && !name.ends_with(b"rust_eh_personality")
        })
    }

    /// GNU's linker takes two pointers in one section for the same personality.
    fn personality_pointer(&mut self, routine: SymbolId) -> SymbolId {
        if *self.first_personality.get_or_insert(routine) != routine
            && !self.pointers.contains_key(&routine)
        {
            let name = self.code.symbols[routine.index()].name;
            let section = self
                .code
                .add_section(Role::Single, name, SectionKind::Relocated);
            self.code.section_mut(section).append_pointer(routine);
            self.pointers
                .insert(routine, self.code.add_marker(section, 0));
        }
        self.pointer_to(routine)
    }

    fn pointer_to(&mut self, symbol: SymbolId) -> SymbolId {
        if let Some(&pointer) = self.pointers.get(&symbol) {
            return pointer;
        }
        let section = self.shared_section(SectionKind::Relocated);
        let offset = self.code.section_mut(section).append_pointer(symbol);
        let pointer = self.code.add_marker(section, offset.into());
        self.pointers.insert(symbol, pointer);
        pointer
    }
}
