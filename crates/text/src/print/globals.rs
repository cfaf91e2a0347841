//! Variables, aliases, ifuncs and function headers.

use lindworm_ir::attributes::Attribute;
use lindworm_ir::intrinsics::is_target_specific;
use lindworm_ir::{
    Global, GlobalData, GlobalKind, Inst, Linkage, Text, ThreadLocalModel, Variable, Visibility,
    spelling,
};

use super::Printer;
use super::locals::LocalNames;
use super::numbering::attached_to_global;
use crate::words;

impl Printer<'_> {
    fn linkage(&mut self, data: &GlobalData) {
        let is_stated = data.linkage != Linkage::External
            || data.as_variable().is_some() && data.is_declaration();
        self.word(is_stated.then(|| data.linkage.keyword()));
        self.word((data.dso_local && !data.is_implicitly_dso_local()).then_some("dso_local"));
        self.word((data.visibility != Visibility::Default).then(|| data.visibility.keyword()));
        self.word(data.dll_storage.map(|it| it.keyword()));
    }

    fn labelled_text(&mut self, separator: &str, label: &str, text: Option<Text>) {
        if let Some(text) = text {
            put!(
                self,
                "{separator} {label} {}",
                spelling::quoted(self.module.text(text))
            );
        }
    }

    fn comdat_and_alignment(&mut self, separator: &str, data: &GlobalData) {
        match data
            .comdat
            .map(|comdat| &*self.module.comdats[comdat.index()].name)
        {
            Some(name) if name == data.name() => put!(self, "{separator} comdat"),
            Some(name) => put!(self, "{separator} comdat(${})", spelling::name(name)),
            None => {}
        }
        if let Some(align) = data.align {
            put!(self, "{separator} align {}", align.bytes());
        }
    }

    /// Writes a variable, an alias or an ifunc.
    pub(super) fn data_global(&mut self, global: Global) {
        let data = &self.module.globals[global];
        self.global_name(global);
        self.text(" =");
        self.linkage(data);
        match data.thread_local {
            Some(ThreadLocalModel::GeneralDynamic) => self.text(" thread_local"),
            Some(model) => put!(self, " thread_local({})", model.keyword()),
            None => {}
        }
        self.word(data.unnamed_addr.map(|it| it.keyword()));
        let (keyword, target) = match &data.kind {
            GlobalKind::Variable(variable) => return self.variable(data, variable),
            GlobalKind::Alias(target) => ("alias", *target),
            GlobalKind::IFunc(resolver) => ("ifunc", *resolver),
            GlobalKind::Function(_) => unreachable!("functions have their own section"),
        };
        let spelled = self.spelled(data.value_type);
        put!(self, " {keyword} {spelled}, ");
        match self.module.constant(target) {
            lindworm_ir::ConstantKind::Expression(_) => self.constant(target),
            _ => self.typed_constant(target),
        }
        self.labelled_text(",", "partition", data.partition);
        self.attachments(",", &attached_to_global(data));
    }

    fn variable(&mut self, data: &GlobalData, variable: &Variable) {
        if data.address_space != 0 {
            put!(self, " addrspace({})", data.address_space);
        }
        self.word(
            variable
                .externally_initialized
                .then_some("externally_initialized"),
        );
        self.text(if variable.constant {
            " constant "
        } else {
            " global "
        });
        match variable.initializer {
            Some(initializer) => self.typed_constant(initializer),
            None => self.ty(data.value_type),
        }
        self.labelled_text(",", "section", data.section);
        self.labelled_text(",", "partition", data.partition);
        if let Some(model) = variable.code_model {
            put!(self, ", code_model \"{}\"", model.keyword());
        }
        for (name, _) in words::SANITIZERS
            .iter()
            .filter(|row| variable.sanitizers.contains(row.1))
        {
            put!(self, ", {name}");
        }
        self.comdat_and_alignment(",", data);
        self.attachments(",", &attached_to_global(data));
        self.group_reference(variable.attributes);
    }

    /// Writes ` addrspace(N)` for code, unless a reader would take that for granted.
    pub(super) fn code_address_space(&mut self, space: u32) {
        if space != 0 || self.module.types.data_layout().program_address_space() != 0 {
            put!(self, " addrspace({space})");
        }
    }

    pub(super) fn function(&mut self, global: Global) {
        let module = self.module;
        let (data, function) = (&module.globals[global], module.function(global));
        let own = module.attributes.function(function.attributes);
        let is_foreign = is_target_specific(data.name());
        if function.intrinsic.is_none() && data.name().starts_with(b"llvm.") && !is_foreign {
            self.text("; Unknown intrinsic\n");
        }
        let is_named = |attribute: &&Attribute| attribute.kind().is_some();
        let mut named = module
            .attributes
            .members(own)
            .iter()
            .filter(is_named)
            .peekable();
        if named.peek().is_some() {
            self.text("; Function Attrs:");
            named.for_each(|attribute| self.attribute(attribute));
            self.text("\n");
        }
        match data.body() {
            Some(body) => {
                self.locals = LocalNames::new(body);
                self.text("define");
            }
            None => {
                self.text("declare");
                self.attachments("", &attached_to_global(data));
            }
        }
        self.linkage(data);
        self.convention(function.convention);
        self.signature(global);
        self.word(data.unnamed_addr.map(|it| it.keyword()));
        self.code_address_space(data.address_space);
        self.group_reference(own);
        self.labelled_text("", "section", data.section);
        self.labelled_text("", "partition", data.partition);
        self.comdat_and_alignment("", data);
        self.labelled_text("", "gc", function.collector);
        for (label, constant) in [
            ("prefix", function.prefix),
            ("prologue", function.prologue),
            ("personality", function.personality),
        ] {
            if let Some(constant) = constant {
                put!(self, " {label} ");
                self.typed_constant(constant);
            }
        }
        let Some(body) = data.body() else {
            return self.text("\n");
        };
        self.attachments("", &attached_to_global(data));
        self.body(global, body);
    }

    fn signature(&mut self, global: Global) {
        let module = self.module;
        let (data, list) = (&module.globals[global], module.function(global).attributes);
        let signature = module.types.signature(data.value_type);
        self.attributes(module.attributes.result(list));
        let result = self.spelled(signature.result);
        put!(self, " {result} ");
        self.global_name(global);
        self.text("(");
        self.list(
            signature.parameters.iter().enumerate(),
            |printer, (index, &ty)| {
                printer.ty(ty);
                printer.attributes(module.attributes.parameter(list, index));
                if data.body().is_some() {
                    put!(
                        printer,
                        " %{}",
                        printer.locals.inst(Inst::from_index(index))
                    );
                }
            },
        );
        self.close_parameters(signature.variadic, signature.parameters.is_empty());
    }

    pub(super) fn close_parameters(&mut self, is_variadic: bool, is_empty: bool) {
        self.text(match (is_variadic, is_empty) {
            (true, true) => "...)",
            (true, false) => ", ...)",
            (false, _) => ")",
        });
    }
}
