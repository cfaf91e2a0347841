//! The records of globals, and of the sections, collectors and comdats that they name.

use lindworm_ir::{
    AttributeSet, Comdat, Constant, Function, GlobalData, GlobalKind, Text, Variable,
};

use super::alignment;
use super::numbering::{Numbered, Numbering};
use crate::codes::{LINKAGES, module};

struct GlobalWriter<'a, 'm> {
    numbering: &'a mut Numbering<'m>,
    /// The table of strings.
    names: &'a mut Vec<u8>,
    sections: Numbered<Text>,
    collectors: Numbered<Text>,
    comdats: Numbered<Comdat>,
}

/// The number of a variant plus one, or zero for none.
macro_rules! optional {
    ($variant:expr) => {
        $variant.map_or(0, |variant| variant as u64 + 1)
    };
}

/// The records, each with its code. Their names are appended to `names`.
pub fn records(numbering: &mut Numbering<'_>, names: &mut Vec<u8>) -> Vec<(u32, Vec<u64>)> {
    let (module, globals) = (numbering.module, numbering.globals.clone());
    let mut writer = GlobalWriter {
        numbering,
        names,
        sections: Numbered::default(),
        collectors: Numbered::default(),
        comdats: Numbered::default(),
    };
    let own: Vec<_> = globals
        .iter()
        .map(|&it| writer.record(&module.globals[it]))
        .collect();
    let mut records = Vec::new();
    for (code, texts) in [
        (module::SECTION, &writer.sections),
        (module::COLLECTOR, &writer.collectors),
    ] {
        let characters = |&text| module.text(text).iter().map(|&it| u64::from(it)).collect();
        records.extend(texts.list().iter().map(|text| (code, characters(text))));
    }
    for comdat in std::mem::take(&mut writer.comdats).list() {
        let data = &module.comdats[comdat.index()];
        let [offset, length] = writer.string(&data.name);
        records.push((
            module::COMDAT,
            vec![offset, length, data.selection as u64 + 1],
        ));
    }
    records.extend(own);
    records
}

fn linkage(data: &GlobalData) -> u64 {
    let number = LINKAGES.iter().position(|&it| it == Some(data.linkage));
    number.expect("every linkage has a number") as u64
}

impl GlobalWriter<'_, '_> {
    /// The offset and length of a new entry in the table of strings.
    fn string(&mut self, text: &[u8]) -> [u64; 2] {
        let offset = if text.is_empty() { 0 } else { self.names.len() };
        self.names.extend_from_slice(text);
        [offset as u64, text.len() as u64]
    }

    fn partition(&mut self, data: &GlobalData) -> [u64; 2] {
        let module = self.numbering.module;
        self.string(data.partition.map_or(&[], |text| module.text(text)))
    }

    fn optional_constant(&mut self, constant: Option<Constant>) -> u64 {
        constant.map_or(0, |constant| self.numbering.constant(constant) + 1)
    }

    fn record(&mut self, data: &GlobalData) -> (u32, Vec<u64>) {
        let mut numbers = self.string(data.name()).to_vec();
        numbers.push(self.numbering.ty(data.value_type));
        let code = match &data.kind {
            GlobalKind::Function(function) => {
                numbers.extend(self.function(data, function));
                module::FUNCTION
            }
            GlobalKind::Variable(variable) => {
                numbers.extend(self.variable(data, variable));
                module::VARIABLE
            }
            GlobalKind::Alias(target) => {
                numbers.extend(self.indirect(data, *target));
                numbers.extend([
                    optional!(data.dll_storage),
                    optional!(data.thread_local),
                    optional!(data.unnamed_addr),
                    data.is_dso_local().into(),
                ]);
                numbers.extend(self.partition(data));
                module::ALIAS
            }
            GlobalKind::IFunc(resolver) => {
                numbers.extend(self.indirect(data, *resolver));
                numbers.push(data.is_dso_local().into());
                numbers.extend(self.partition(data));
                module::IFUNC
            }
        };
        (code, numbers)
    }

    fn indirect(&mut self, data: &GlobalData, target: Constant) -> [u64; 4] {
        let target = self.numbering.constant(target);
        [
            data.address_space.into(),
            target,
            linkage(data),
            data.visibility as u64,
        ]
    }

    fn function(&mut self, data: &GlobalData, function: &Function) -> [u64; 18] {
        let [partition_offset, partition_length] = self.partition(data);
        [
            function.convention.0.into(),
            data.is_declaration().into(),
            linkage(data),
            self.numbering.attribute_lists.add(function.attributes),
            alignment(data.align),
            self.sections.add_optional(data.section),
            data.visibility as u64,
            self.collectors.add_optional(function.collector),
            optional!(data.unnamed_addr),
            self.optional_constant(function.prologue),
            optional!(data.dll_storage),
            self.comdats.add_optional(data.comdat),
            self.optional_constant(function.prefix),
            self.optional_constant(function.personality),
            data.is_dso_local().into(),
            data.address_space.into(),
            partition_offset,
            partition_length,
        ]
    }

    fn variable(&mut self, data: &GlobalData, variable: &Variable) -> [u64; 17] {
        const EXPLICIT_TYPE: u64 = 2;
        let [partition_offset, partition_length] = self.partition(data);
        let attributes = &self.numbering.module.attributes;
        let list = attributes.list(variable.attributes, AttributeSet::EMPTY, &[]);
        [
            u64::from(data.address_space) << 2 | EXPLICIT_TYPE | u64::from(variable.constant),
            self.optional_constant(variable.initializer),
            linkage(data),
            alignment(data.align),
            self.sections.add_optional(data.section),
            data.visibility as u64,
            optional!(data.thread_local),
            optional!(data.unnamed_addr),
            variable.externally_initialized.into(),
            optional!(data.dll_storage),
            self.comdats.add_optional(data.comdat),
            self.numbering.attribute_lists.add(list),
            data.is_dso_local().into(),
            partition_offset,
            partition_length,
            variable.sanitizers.bits().into(),
            optional!(variable.code_model),
        ]
    }
}
