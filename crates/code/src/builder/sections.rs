//! Chooses each global's section and comdat group.

use super::CodeBuilder;
use crate::Role;
use crate::{Group, GroupId, Name, Place, SectionId, SectionKind, SymbolId};
use lindworm_ir::{Comdat, ConstantKind, Error, Global, Module, Result, Text};
use rustc_hash::{FxHashMap, FxHashSet};

/// The most that a section may store: what 32-bit distances can span.
pub const MAX_STORED: u64 = 1 << 31;
/// The most zeros in a section: the whole of an address space.
const MAX_ZEROS: u64 = 1 << 48;

/// What a global needs of its section.
#[derive(Clone, Copy)]
pub struct Placement {
    /// The name that the module gives it.
    pub name: Option<Text>,
    pub kind: SectionKind,
    /// Whether the global is to be alone there, unless it has a name.
    pub apart: bool,
    /// As [`Section::follows`](crate::Section::follows).
    pub follows: Option<SymbolId>,
}

#[derive(Default)]
pub struct Sections {
    pub one_per_function: bool,
    pub one_per_variable: bool,
    /// The sections that globals share unless they say otherwise.
    standard: Vec<((Role, SectionKind), SectionId)>,
    named: FxHashMap<(Text, SectionKind, Option<GroupId>), SectionId>,
    lists: FxHashMap<(SectionKind, Option<GroupId>), SectionId>,
    /// The lists of patchable entries, by name and by the section of their functions.
    patch_lists: FxHashMap<(Text, SectionId), SectionId>,
    group_of_comdat: Vec<Option<GroupId>>,
    /// What `llvm.used` lists.
    retained: FxHashSet<Global>,
}

impl Sections {
    pub fn new(module: &Module) -> Sections {
        Sections {
            group_of_comdat: vec![None; module.comdats.len()],
            retained: used_globals(module).unwrap_or_default(),
            ..Sections::default()
        }
    }
}

fn used_globals(module: &Module) -> Option<FxHashSet<Global>> {
    let list = &module.globals[module.globals.find(b"llvm.used")?];
    let ConstantKind::Aggregate(elements) = module.constant(list.as_variable()?.initializer?)
    else {
        return None;
    };
    let globals = elements
        .iter()
        .filter_map(|&element| match module.constant(element) {
            ConstantKind::Expression(cast) => cast.operands[0].as_global(),
            _ => element.as_global(),
        });
    Some(globals.collect())
}

impl CodeBuilder<'_> {
    pub(super) fn section_for(&mut self, global: Global, placement: Placement) -> SectionId {
        let Placement { kind, follows, .. } = placement;
        let symbol = self.code_symbol(global);
        let group = self.group_of(global);
        let retained =
            !self.sections.retained.is_empty() && self.sections.retained.contains(&global);
        // A linker keeps or drops only whole sections.
        let has_own_fate = retained || follows.is_some();
        let section = if let Some(text) = placement.name {
            let key = (text, kind, group);
            if !has_own_fate && let Some(&section) = self.sections.named.get(&key) {
                return section;
            }
            let name = self.code.add_name(&[self.module.text(text)]);
            let section = self.code.add_section(Role::Stated, name, kind);
            if !has_own_fate {
                self.sections.named.insert(key, section);
            }
            section
        } else if placement.apart || has_own_fate || group.is_some() {
            let name = self.code.symbols[symbol.index()].name;
            self.code.add_section(Role::Single, name, kind)
        } else {
            return self.shared_section(kind);
        };
        let new = self.code.section_mut(section);
        (new.group, new.retained, new.follows) = (group, retained, follows);
        section
    }

    pub(super) fn shared_section(&mut self, kind: SectionKind) -> SectionId {
        self.standard_section(Role::Shared, kind)
    }

    pub(super) fn standard_section(&mut self, role: Role, kind: SectionKind) -> SectionId {
        let mut known = self.sections.standard.iter();
        if let Some(&(_, section)) = known.find(|it| it.0 == (role, kind)) {
            return section;
        }
        let section = self.code.add_section(role, Name::default(), kind);
        self.sections.standard.push(((role, kind), section));
        section
    }

    /// The section for constructors or destructors of one priority.
    pub(super) fn list_section(
        &mut self,
        kind: SectionKind,
        priority: u32,
        group: Option<GroupId>,
    ) -> SectionId {
        *self.sections.lists.entry((kind, group)).or_insert_with(|| {
            let section = if priority == SectionKind::DEFAULT_PRIORITY {
                self.code.add_section(Role::Shared, Name::default(), kind)
            } else {
                let number = self.code.add_name(&[priority.to_string().as_bytes()]);
                self.code.add_section(Role::Single, number, kind)
            };
            self.code.section_mut(section).group = group;
            section
        })
    }

    /// Adds a place in the code to a list that lives as long as that code's section.
    pub(super) fn list_patch_site(&mut self, name: Text, text: SectionId, offset: u64) {
        let site = self.code.add_marker(text, offset);
        let list = *self
            .sections
            .patch_lists
            .entry((name, text))
            .or_insert_with(|| {
                let name = self.code.add_name(&[self.module.text(name)]);
                let group = self.code.sections[text.index()].group;
                let list = self.code.add_section(Role::Stated, name, SectionKind::Data);
                let new = self.code.section_mut(list);
                (new.group, new.follows) = (group, Some(site));
                list
            });
        self.code.section_mut(list).append_pointer(site);
    }

    /// Checks that a section has room for `size` more bytes at an alignment.
    pub(super) fn check_room(&self, section: SectionId, size: u64, alignment: u64) -> Result<()> {
        let section = &self.code.sections[section.index()];
        let end = section.size.next_multiple_of(alignment) + size;
        match section.kind.is_zeros() {
            false if end > MAX_STORED => Err(past_stored_limit()),
            true if end > MAX_ZEROS => Err(Error::new("its section is past the limit of 256 TiB")),
            _ => Ok(()),
        }
    }

    pub(super) fn group_of(&mut self, global: Global) -> Option<GroupId> {
        let comdat = self.module.globals[global].comdat?;
        let known = self.sections.group_of_comdat[comdat.index()];
        Some(known.unwrap_or_else(|| self.add_group(comdat, global)))
    }

    fn add_group(&mut self, comdat: Comdat, member: Global) -> GroupId {
        let data = &self.module.comdats[comdat.index()];
        // Most groups are named after their first member, which saves a copy and a search.
        let member = self.symbol(member);
        let member_name = self.code.symbols[member.index()].name;
        let (name, symbol) = if self.code.name(member_name) == &*data.name {
            (member_name, Some(member))
        } else {
            (self.code.add_name(&[&data.name]), None)
        };
        let group = GroupId(self.code.groups.len() as u32);
        self.code.groups.push(Group {
            name,
            symbol,
            selection: data.selection,
        });
        self.sections.group_of_comdat[comdat.index()] = Some(group);
        group
    }

    /// Finds the symbol of the same name for each group that lacks it.
    pub(super) fn name_groups(&mut self) {
        for index in 0..self.code.groups.len() {
            let group = self.code.groups[index];
            let namesake =
                || self.existing_symbol(self.module.globals.find(self.code.name(group.name))?);
            let symbol = group.symbol.or_else(namesake);
            self.code.groups[index].symbol =
                symbol.filter(|&symbol| self.place(symbol) != Place::Undefined);
        }
    }
}

#[cold]
pub fn past_stored_limit() -> Error {
    Error::new("its section is past the limit of 2 GiB")
}
