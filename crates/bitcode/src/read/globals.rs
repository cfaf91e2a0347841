//! The records of functions, variables, aliases, ifuncs and comdats.

use lindworm_ir::{
    CallingConvention, CodeModel, Comdat, ComdatData, ComdatSelection, Constant, Definition,
    DllStorage, Error, Function, Global, GlobalData, GlobalKind, Module, Result, Sanitizers, Text,
    ThreadLocalModel, Type, UnnamedAddr, Value, Variable, Visibility,
};

use super::constants::is_asm;
use super::tables::{
    Allowance, Tables, Typed, Values, alignment, check_name, entry, optional_entry, pointer_type,
    unknown,
};
use crate::codes::{LINKAGES, module};
use crate::damaged;
use crate::stream::Fields;

/// A place in a global for a constant, which comes later in the file.
#[derive(Clone, Copy)]
enum Role {
    /// The initializer, the aliasee or the resolver.
    Content,
    Prologue,
    Prefix,
    Personality,
}

#[derive(Default)]
pub struct GlobalReader<'a> {
    /// The table that holds all names.
    pub strings: &'a [u8],
    /// For the names, which may overlap there, and the parameters of functions that share a type.
    pub allowance: Allowance,
    /// The functions that have a body, in order.
    pub defined: Vec<Global>,
    sections: Vec<Text>,
    collectors: Vec<Text>,
    awaited: Vec<(Global, Role, u64)>,
}

impl<'a> GlobalReader<'a> {
    /// Reads a record of the module's block, if it is about globals.
    pub fn read_record(
        &mut self,
        module: &mut Module,
        tables: &Tables<'_>,
        values: &mut Values,
        code: u32,
        mut fields: Fields<'_>,
    ) -> Result<()> {
        let text = || module.intern_text(&fields.bytes().collect::<Vec<_>>());
        let read = match code {
            module::FUNCTION => Self::read_function,
            module::VARIABLE => Self::read_variable,
            module::ALIAS => Self::read_alias,
            module::IFUNC => Self::read_ifunc,
            module::SECTION => {
                self.sections.push(text());
                return Ok(());
            }
            module::COLLECTOR => {
                self.collectors.push(text());
                return Ok(());
            }
            module::COMDAT => {
                let name = self.string(&mut fields)?.into();
                let selection = fields.next()?.wrapping_sub(1);
                let selection = entry(ComdatSelection::ALL, selection, "kind of comdat")?;
                module.comdats.push(ComdatData { name, selection });
                return Ok(());
            }
            _ => return Ok(()),
        };
        let global = module.globals.reserve();
        if global.index() >= Value::MAX_INDEX as usize {
            return Err(damaged("the number of globals is past the limit"));
        }
        let name = self.string(&mut fields)?;
        let mut data = GlobalData::new(name, Type::VOID, GlobalKind::Alias(Constant::NULL));
        read(self, module, tables, global, &mut data, fields)?;
        values
            .list
            .push(Typed::new(global, Type::pointer(data.address_space)));
        let defined = module.globals.define(global, data);
        defined.map_err(|_| damaged("two globals have one name"))
    }

    /// An offset and a length in the table of strings. A record may end before them.
    fn string(&mut self, fields: &mut Fields<'_>) -> Result<&'a [u8]> {
        let (offset, length) = (fields.or_zero() as usize, fields.or_zero() as usize);
        let text = self
            .strings
            .get(offset..)
            .and_then(|rest| rest.get(..length));
        let text = text.ok_or_else(|| damaged("a name lies outside the table of strings"))?;
        self.allowance.spend(length, "names")?;
        check_name(text).map(|()| text)
    }

    fn partition(&mut self, module: &Module, fields: &mut Fields<'_>) -> Result<Option<Text>> {
        let name = self.string(fields)?;
        Ok((!name.is_empty()).then(|| module.intern_text(name)))
    }

    /// Notes a constant's number plus one, unless that is zero.
    fn await_optional(&mut self, global: Global, role: Role, number: u64) {
        let awaited = number.checked_sub(1).map(|number| (global, role, number));
        self.awaited.extend(awaited);
    }

    fn read_function(
        &mut self,
        module: &Module,
        tables: &Tables<'_>,
        global: Global,
        data: &mut GlobalData,
        mut fields: Fields<'_>,
    ) -> Result<()> {
        let [
            ty,
            convention,
            is_declared,
            linkage,
            list,
            align,
            section,
            visibility,
        ] = fields.array()?;
        data.value_type = tables.ty(ty)?;
        if !data.value_type.is_function() {
            return Err(damaged("a function has no function type"));
        }
        let parameters = &module.types.signature(data.value_type).parameters;
        self.allowance.spend(parameters.len(), "parameters")?;
        set_linkage(data, linkage, visibility)?;
        data.align = alignment(align)?;
        data.section = optional_entry(&self.sections, section, "section")?;
        let attributes = entry(&tables.attribute_lists, list, "attribute list")?;
        let mut function = Function {
            convention: calling_convention(convention)?,
            attributes: tables
                .typed_pointers
                .complete(module, tables, ty, attributes),
            collector: optional_entry(&self.collectors, fields.or_zero(), "collector")?,
            ..Function::default()
        };
        data.unnamed_addr = optional_entry(UnnamedAddr::ALL, fields.or_zero(), "unnamed_addr")?;
        self.await_optional(global, Role::Prologue, fields.or_zero());
        data.dll_storage = dll_storage(data, fields.or_zero())?;
        data.comdat = comdat(module, fields.or_zero())?;
        self.await_optional(global, Role::Prefix, fields.or_zero());
        self.await_optional(global, Role::Personality, fields.or_zero());
        data.dso_local = fields.or_zero() == 1;
        data.address_space = match fields.optional() {
            Some(number) => address_space(number)?,
            None => module.types.data_layout().program_address_space(),
        };
        data.partition = self.partition(module, &mut fields)?;
        if is_declared == 0 {
            function.definition = Definition::Deferred;
            self.defined.push(global);
        }
        data.kind = GlobalKind::Function(function);
        Ok(())
    }

    fn read_variable(
        &mut self,
        module: &Module,
        tables: &Tables<'_>,
        global: Global,
        data: &mut GlobalData,
        mut fields: Fields<'_>,
    ) -> Result<()> {
        let [ty, marks, initializer, linkage, align, section] = fields.array()?;
        if marks & 2 == 0 {
            return Err(damaged("a variable does not state its type"));
        }
        data.value_type = tables.ty(ty)?;
        data.address_space = address_space(marks >> 2)?;
        self.await_optional(global, Role::Content, initializer);
        set_linkage(data, linkage, fields.or_zero())?;
        data.align = alignment(align)?;
        data.section = optional_entry(&self.sections, section, "section")?;
        data.thread_local = optional_entry(ThreadLocalModel::ALL, fields.or_zero(), "TLS model")?;
        data.unnamed_addr = optional_entry(UnnamedAddr::ALL, fields.or_zero(), "unnamed_addr")?;
        let externally_initialized = fields.or_zero() != 0;
        data.dll_storage = dll_storage(data, fields.or_zero())?;
        data.comdat = comdat(module, fields.or_zero())?;
        let list = entry(&tables.attribute_lists, fields.or_zero(), "attribute list")?;
        data.dso_local = fields.or_zero() == 1;
        data.partition = self.partition(module, &mut fields)?;
        data.kind = GlobalKind::Variable(Variable {
            initializer: None,
            constant: marks & 1 != 0,
            externally_initialized,
            attributes: module.attributes.function(list),
            sanitizers: Sanitizers::from_bits_truncate(fields.or_zero() as u8),
            code_model: optional_entry(CodeModel::ALL, fields.or_zero(), "code model")?,
        });
        Ok(())
    }

    /// Reads what the records of aliases and ifuncs both start with.
    fn read_indirect(
        &mut self,
        tables: &Tables<'_>,
        global: Global,
        data: &mut GlobalData,
        fields: &mut Fields<'_>,
    ) -> Result<()> {
        let [ty, space, target, linkage] = fields.array()?;
        data.value_type = tables.ty(ty)?;
        data.address_space = address_space(space)?;
        self.awaited.push((global, Role::Content, target));
        set_linkage(data, linkage, fields.or_zero())
    }

    fn read_alias(
        &mut self,
        module: &Module,
        tables: &Tables<'_>,
        global: Global,
        data: &mut GlobalData,
        mut fields: Fields<'_>,
    ) -> Result<()> {
        self.read_indirect(tables, global, data, &mut fields)?;
        data.dll_storage = dll_storage(data, fields.or_zero())?;
        data.thread_local = optional_entry(ThreadLocalModel::ALL, fields.or_zero(), "TLS model")?;
        data.unnamed_addr = optional_entry(UnnamedAddr::ALL, fields.or_zero(), "unnamed_addr")?;
        data.dso_local = fields.or_zero() == 1;
        data.partition = self.partition(module, &mut fields)?;
        Ok(())
    }

    fn read_ifunc(
        &mut self,
        module: &Module,
        tables: &Tables<'_>,
        global: Global,
        data: &mut GlobalData,
        mut fields: Fields<'_>,
    ) -> Result<()> {
        self.read_indirect(tables, global, data, &mut fields)?;
        data.dso_local = fields.or_zero() == 1;
        data.partition = self.partition(module, &mut fields)?;
        data.kind = GlobalKind::IFunc(Constant::NULL);
        Ok(())
    }

    /// Gives the globals their constants.
    pub fn finish(&self, module: &mut Module, values: &Values) -> Result<()> {
        for &(global, role, number) in &self.awaited {
            let constant = values.constant(number)?;
            if is_asm(module, constant) {
                return Err(unknown("constant"));
            }
            let data = &mut module.globals[global];
            if values.retired.contains(&constant) {
                let name = data.name().escape_ascii();
                let construct = format_args!("@{name}: this old bitcode's constant expression");
                return Err(Error::unsupported(construct));
            }
            match (&mut data.kind, role) {
                (GlobalKind::Variable(variable), _) => variable.initializer = Some(constant),
                (GlobalKind::Alias(target) | GlobalKind::IFunc(target), _) => *target = constant,
                (GlobalKind::Function(function), Role::Prologue) => {
                    function.prologue = Some(constant)
                }
                (GlobalKind::Function(function), Role::Prefix) => function.prefix = Some(constant),
                (GlobalKind::Function(function), _) => function.personality = Some(constant),
            }
        }
        Ok(())
    }
}

/// The calling convention with this number.
#[inline]
pub fn calling_convention(number: u64) -> Result<CallingConvention> {
    let known = (number < 1024).then_some(CallingConvention(number as u16));
    known.ok_or_else(|| unknown("calling convention"))
}

fn address_space(number: u64) -> Result<u32> {
    pointer_type(number).map(|_| number as u32)
}

fn set_linkage(data: &mut GlobalData, linkage: u64, visibility: u64) -> Result<()> {
    data.linkage = entry(&LINKAGES, linkage, "linkage")?.ok_or_else(|| unknown("linkage"))?;
    if !data.linkage.is_local() {
        data.visibility = entry(Visibility::ALL, visibility, "visibility")?;
    }
    Ok(())
}

fn dll_storage(data: &GlobalData, number: u64) -> Result<Option<DllStorage>> {
    let storage = optional_entry(DllStorage::ALL, number, "DLL storage")?;
    Ok(storage.filter(|_| !data.linkage.is_local()))
}

fn comdat(module: &Module, number: u64) -> Result<Option<Comdat>> {
    if number > module.comdats.len() as u64 {
        return Err(unknown("comdat"));
    }
    Ok(number
        .checked_sub(1)
        .map(|index| Comdat::from_index(index as usize)))
}
