//! Functions, variables, aliases and ifuncs, apart from bodies.

use rustc_hash::{FxHashMap, FxHashSet};

use super::attributes::ValidSets;
use super::attributes::check_list;
use super::instruction::expect_type;
use super::typing::{is_first_class, is_scalable, is_sized, storage_of};
use super::{Fault, Place, attachments};
use crate::attributes::{AttributeKind, AttributeKinds};
use crate::{
    AttributeList, ComdatSelection, Constant, ConstantKind, DllStorage, Error, Function, Global,
    GlobalData, GlobalKind, Linkage, Module, Opcode, Result, Type, TypeKind, Variable, Visibility,
    spelling,
};

struct Checker<'a> {
    module: &'a Module,
    valid_shapes: FxHashSet<(AttributeList, Type, bool)>,
    valid_sets: ValidSets,
    /// For each constant that an alias leads to, whether the search has left it.
    aliased: FxHashMap<Constant, bool>,
}

pub(super) fn check_globals(module: &Module) -> Result<(), Fault> {
    let mut checker = Checker {
        module,
        valid_shapes: FxHashSet::default(),
        valid_sets: ValidSets::default(),
        aliased: FxHashMap::default(),
    };
    for (global, data) in module.globals.iter() {
        let name_it = |error: Error| {
            Error::new(format!(
                "@{}: {}",
                spelling::name(data.name()),
                error.message()
            ))
        };
        Place::Global(global).blame(checker.check(global, data).map_err(name_it))?;
    }
    for comdat in module
        .comdats
        .iter()
        .filter(|_| module.triple.contains("windows"))
    {
        let key = module
            .globals
            .find(&comdat.name)
            .map(|it| module.globals[it].linkage);
        let is_keyed =
            key != Some(Linkage::Private) || comdat.selection == ComdatSelection::NoDeduplicate;
        ensure!(is_keyed, "the key of a comdat cannot be private");
    }
    Ok(())
}

/// The global that a constant is, looking through casts.
pub(super) fn stripped(module: &Module, mut constant: Constant) -> Option<Global> {
    while let ConstantKind::Expression(expression) = module.constant(constant) {
        let (&first, rest) = expression.operands.split_first()?;
        let is_cast = matches!(
            expression.opcode,
            Opcode::BitCast | Opcode::AddrSpaceCast | Opcode::GetElementPtr
        );
        constant = (is_cast && rest.iter().all(|&index| module.is_zero(index))).then_some(first)?;
    }
    constant.as_global()
}

fn check_not_intrinsic(module: &Module, constant: Constant) -> Result<()> {
    let data = constant.as_global().map(|it| &module.globals[it]);
    ensure!(
        !data.is_some_and(|it| it.as_function().is_some() && it.is_reserved()),
        "an intrinsic can only be called"
    );
    Ok(())
}

impl Checker<'_> {
    fn check(&mut self, global: Global, data: &GlobalData) -> Result<()> {
        check_linkage(data)?;
        attachments::check_global_attachments(self.module, data)?;
        match &data.kind {
            GlobalKind::Function(function) => self.check_function(data, function),
            GlobalKind::Variable(variable) => check_variable(self.module, data, variable),
            GlobalKind::Alias(target) => self.check_alias(global, data, *target),
            GlobalKind::IFunc(resolver) => check_ifunc(self.module, data, *resolver),
        }
    }

    fn check_function(&mut self, data: &GlobalData, function: &Function) -> Result<()> {
        let (module, attributes) = (self.module, &self.module.attributes);
        let Some(signature) = module.types.as_function(data.value_type) else {
            return Err(Error::new("a function needs a function type"));
        };
        let is_intrinsic = data.is_reserved();
        ensure!(
            !matches!(data.linkage, Linkage::Common | Linkage::Appending),
            "invalid linkage for a function"
        );
        ensure!(
            !is_intrinsic || data.is_declaration(),
            "an intrinsic cannot be defined"
        );
        ensure!(
            function.personality.is_none() || !data.is_declaration(),
            "a declaration cannot have a personality"
        );
        let named = [function.personality, function.prefix, function.prologue];
        for constant in named.into_iter().flatten() {
            check_not_intrinsic(module, constant)?;
        }
        let (list, kinds) = (
            function.attributes,
            attributes.parameter_kinds(function.attributes),
        );
        if self
            .valid_shapes
            .insert((list, data.value_type, is_intrinsic))
        {
            check_list(
                module,
                list,
                signature,
                is_intrinsic,
                false,
                &mut self.valid_sets,
            )?;
            let is_within = attributes.parameters(list).len() <= signature.parameters.len();
            ensure!(is_within, "there are attributes past the last parameter");
            ensure!(
                !attributes.function_has(list, AttributeKind::Builtin),
                "`builtin` applies only to calls"
            );
            ensure!(
                !kinds.contains(AttributeKind::ElementType),
                "`elementtype` applies only to calls"
            );
            let returns_twice =
                kinds.contains(AttributeKind::StructRet) && signature.result != Type::VOID;
            ensure!(!returns_twice, "a function with `sret` must return void");
            for &ty in signature.parameters.iter().chain([&signature.result]) {
                let is_special = matches!(ty, Type::METADATA | Type::TOKEN | Type::X86_AMX);
                ensure!(
                    is_intrinsic || !is_special,
                    "only an intrinsic can take or return {ty:?}"
                );
            }
            let is_value = |&ty: &Type| is_first_class(&module.types, ty);
            ensure!(
                signature.parameters.iter().all(is_value),
                "invalid parameter type"
            );
        }
        let is_table_entry = attributes.function_has(list, AttributeKind::JumpTable);
        ensure!(
            !is_table_entry || data.unnamed_addr.is_some(),
            "`jumptable` needs `unnamed_addr`"
        );
        let copies = AttributeKinds::of(&[
            AttributeKind::ByVal,
            AttributeKind::Preallocated,
            AttributeKind::InAlloca,
        ]);
        let suits_convention = match function.convention.0 {
            // Interrupt handlers of x86.
            83 => {
                signature.parameters.is_empty()
                    || attributes.has(attributes.parameter(list, 0), AttributeKind::ByVal)
            }
            // Kernels and chains of AMD's GPUs, and kernels of SPIR.
            91 | 104 | 105 => {
                signature.result == Type::VOID && !signature.variadic && !kinds.intersects(copies)
            }
            76 => signature.result == Type::VOID && !signature.variadic,
            // `fastcc`, `coldcc`, and those of other GPU code.
            8 | 9 | 71 | 72 | 77 | 87..=90 | 93 => !signature.variadic,
            _ => true,
        };
        ensure!(
            suits_convention,
            "the signature does not suit the calling convention"
        );
        Ok(())
    }

    fn check_alias(&mut self, alias: Global, data: &GlobalData, target: Constant) -> Result<()> {
        let module = self.module;
        let is_valid = !matches!(
            data.linkage,
            Linkage::Common | Linkage::Appending | Linkage::ExternWeak
        );
        ensure!(is_valid, "invalid linkage for an alias");
        expect_type(
            module,
            module.constant_type(target),
            Type::pointer(data.address_space),
        )?;
        let is_address = matches!(
            module.constant(target),
            ConstantKind::Global(_) | ConstantKind::Expression(_)
        );
        ensure!(
            is_address,
            "an alias must stand for a global or an expression"
        );
        let is_available = |data: &GlobalData| data.linkage == Linkage::AvailableExternally;
        if is_available(data) {
            let is_alike = target
                .as_global()
                .is_some_and(|it| is_available(&module.globals[it]));
            ensure!(
                is_alike,
                "an `available_externally` alias must stand for such a global"
            );
        }
        let mut pending = vec![(Constant::from(alias), false)];
        while let Some((constant, is_leaving)) = pending.pop() {
            if is_leaving {
                self.aliased.insert(constant, true);
                continue;
            }
            let parts = match module.constant(constant) {
                ConstantKind::Expression(expression) => &expression.operands[..],
                ConstantKind::Global(global) => {
                    let other = &module.globals[global];
                    let is_defined =
                        !other.is_declaration() && (!is_available(other) || is_available(data));
                    ensure!(is_defined, "an alias must stand for a definition");
                    let GlobalKind::Alias(next) = &other.kind else {
                        continue;
                    };
                    let is_fixed = global == alias || !other.linkage.is_interposable();
                    ensure!(
                        is_fixed,
                        "an alias cannot stand for an alias that may be replaced"
                    );
                    std::slice::from_ref(next)
                }
                _ => continue,
            };
            match self.aliased.get(&constant) {
                Some(&is_left) => {
                    ensure!(is_left, "aliases cannot form a cycle");
                }
                None => {
                    self.aliased.insert(constant, false);
                    pending.push((constant, true));
                    pending.extend(parts.iter().map(|&part| (part, false)));
                }
            }
        }
        Ok(())
    }
}

fn check_linkage(data: &GlobalData) -> Result<()> {
    let is_external = matches!(data.linkage, Linkage::External | Linkage::ExternWeak);
    let is_available = data.linkage == Linkage::AvailableExternally;
    ensure!(
        is_external || !data.is_declaration(),
        "a declaration must be `external` or `extern_weak`"
    );
    ensure!(
        data.linkage != Linkage::ExternWeak || data.is_declaration(),
        "a definition cannot be `extern_weak`"
    );
    let is_elsewhere = data.is_declaration() || is_available;
    ensure!(
        !is_elsewhere || data.comdat.is_none(),
        "a declaration cannot be in a comdat"
    );
    let is_plain = data.visibility == Visibility::Default && data.dll_storage.is_none();
    ensure!(
        is_plain || !data.linkage.is_local(),
        "a local symbol has no visibility or DLL storage"
    );
    match data.dll_storage {
        Some(DllStorage::Export) => {
            ensure!(
                data.visibility != Visibility::Hidden,
                "a `dllexport` symbol cannot be hidden"
            );
        }
        Some(DllStorage::Import) => {
            let is_foreign =
                is_elsewhere && !data.is_dso_local() && data.visibility == Visibility::Default;
            ensure!(
                is_foreign,
                "a `dllimport` symbol must be a plain declaration"
            );
        }
        None => {}
    }
    Ok(())
}

fn check_variable(module: &Module, data: &GlobalData, variable: &Variable) -> Result<()> {
    let (types, ty) = (&module.types, data.value_type);
    let is_storable = !ty.is_function()
        && !matches!(
            ty,
            Type::VOID | Type::LABEL | Type::METADATA | Type::TOKEN | Type::X86_AMX
        );
    ensure!(
        is_storable && storage_of(types, ty).0,
        "invalid type for a variable"
    );
    ensure!(
        !is_scalable(types, ty),
        "a variable cannot hold a scalable vector"
    );
    ensure!(
        data.linkage != Linkage::Appending || ty.is_array(),
        "only an array can be `appending`"
    );
    if let Some(initializer) = variable.initializer {
        expect_type(module, module.constant_type(initializer), ty)?;
        if types.layout(ty) == Err(crate::LayoutError::TooDeep) {
            return Err(crate::LayoutError::TooDeep.into());
        }
        ensure!(is_sized(types, ty), "a defined variable needs a sized type");
        let is_blank = module.is_zero(initializer) && !variable.constant && data.comdat.is_none();
        ensure!(
            is_blank || data.linkage != Linkage::Common,
            "a `common` variable must be zero, writable and in no comdat"
        );
        check_not_intrinsic(module, initializer)?;
    }
    let is_structors = matches!(data.name(), b"llvm.global_ctors" | b"llvm.global_dtors");
    if !is_structors && !matches!(data.name(), b"llvm.used" | b"llvm.compiler.used") {
        return Ok(());
    }
    ensure!(
        variable.initializer.is_none() || data.linkage == Linkage::Appending,
        "it must be `appending`"
    );
    let TypeKind::Array(element, _) = types.kind(ty) else {
        return Ok(());
    };
    if is_structors {
        let code = Type::pointer(types.data_layout().program_address_space());
        let fields = types.as_struct(element).map_or(&[][..], |it| it.fields);
        let suits =
            matches!(*fields, [Type::I32, function, key] if function == code && key.is_pointer());
        ensure!(suits, "its elements must be {{ i32, ptr, ptr }}");
        return Ok(());
    }
    ensure!(element.is_pointer(), "its elements must be pointers");
    let is_named = |&member: &Constant| {
        stripped(module, member).is_some_and(|it| !module.globals[it].name().is_empty())
    };
    let is_list = match variable.initializer.map(|it| module.constant(it)) {
        Some(ConstantKind::Aggregate(members)) => members.iter().all(is_named),
        other => other.is_none(),
    };
    ensure!(is_list, "its elements must be globals with names");
    Ok(())
}

fn check_ifunc(module: &Module, data: &GlobalData, resolver: Constant) -> Result<()> {
    use Linkage::*;
    ensure!(
        !matches!(
            data.linkage,
            Common | Appending | ExternWeak | AvailableExternally
        ),
        "invalid linkage for an ifunc"
    );
    expect_type(
        module,
        module.constant_type(resolver),
        Type::pointer(data.address_space),
    )?;
    let mut found = stripped(module, resolver).map(|it| &module.globals[it]);
    for _ in 0..crate::MAX_NESTING {
        if let Some(GlobalKind::Alias(target)) = found.map(|it| &it.kind) {
            found = stripped(module, *target).map(|it| &module.globals[it]);
        }
    }
    let resolves = found.is_some_and(|it| {
        let returns_pointer = module
            .types
            .as_function(it.value_type)
            .is_some_and(|it| it.result.is_pointer());
        it.as_function().is_some()
            && !it.is_declaration()
            && it.linkage != AvailableExternally
            && returns_pointer
    });
    ensure!(
        resolves,
        "the resolver must be a defined function that returns a pointer"
    );
    Ok(())
}
