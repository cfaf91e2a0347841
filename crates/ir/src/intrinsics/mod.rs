//! Intrinsics: their names, signatures and attributes, all from one table.

mod operands;
mod pattern;
mod table;

use bitflags::bitflags;
use num_bigint::BigUint;
use smallvec::SmallVec;

pub use operands::may_become_variable;
pub use table::Intrinsic;

use crate::attributes::{Attribute, AttributeKind, IntRange, MemoryEffects, MemoryLocation};
use crate::{
    AttributeList, AttributeSet, Function, Global, GlobalData, GlobalKind, Module, Type, Types,
};
use pattern::Pattern;

/// The types that choose one of an intrinsic's signatures, in the order of its name's suffixes.
pub type Overloads = SmallVec<[Type; 4]>;

bitflags! {
    /// The attributes of a parameter or result.
    #[derive(Clone, Copy)]
    struct Promises: u16 {
        const IMMARG = 1;
        const NO_CAPTURE = 1 << 1;
        const READ_NONE = 1 << 2;
        const READ_ONLY = 1 << 3;
        const WRITE_ONLY = 1 << 4;
        const NO_UNDEF = 1 << 5;
        const RETURNED = 1 << 6;
        const NO_ALIAS = 1 << 7;
        const NON_NULL = 1 << 8;
        /// It is -1, 0 or 1.
        const THREE_WAY = 1 << 9;
    }

    /// The attributes of the function. With no trait it may touch any memory, but does not unwind.
    #[derive(Clone, Copy)]
    struct Traits: u32 {
        const NO_CALLBACK = 1;
        const NO_SYNC = 1 << 1;
        const NO_FREE = 1 << 2;
        const WILL_RETURN = 1 << 3;
        const SPECULATABLE = 1 << 4;
        const NO_NEW_POISON = 1 << 5;
        const STRICT_FP = 1 << 6;
        const NO_DUPLICATE = 1 << 7;
        const NO_MERGE = 1 << 8;
        const CONVERGENT = 1 << 9;
        const NO_RETURN = 1 << 10;
        const COLD = 1 << 11;
        const THROWS = 1 << 12;
        const NO_MEMORY = 1 << 13;
        /// It only reads.
        const READS = 1 << 14;
        /// It only writes.
        const WRITES = 1 << 15;
        /// It touches only what its arguments point into, and hidden memory if that is set too.
        const ARGUMENTS = 1 << 16;
        /// It touches only memory that the module cannot name.
        const HIDDEN = 1 << 17;

        const TAME = Self::NO_CALLBACK.bits() | Self::NO_SYNC.bits() | Self::NO_FREE.bits()
            | Self::WILL_RETURN.bits();
        const PURE = Self::TAME.bits() | Self::NO_MEMORY.bits();
        const MATH = Self::PURE.bits() | Self::SPECULATABLE.bits() | Self::NO_NEW_POISON.bits();
        const CONSTRAINED = Self::TAME.bits() | Self::HIDDEN.bits() | Self::STRICT_FP.bits();
    }
}

const PROMISE_KINDS: [(Promises, AttributeKind); 8] = [
    (Promises::IMMARG, AttributeKind::ImmArg),
    (Promises::READ_NONE, AttributeKind::ReadNone),
    (Promises::READ_ONLY, AttributeKind::ReadOnly),
    (Promises::WRITE_ONLY, AttributeKind::WriteOnly),
    (Promises::NO_UNDEF, AttributeKind::NoUndef),
    (Promises::RETURNED, AttributeKind::Returned),
    (Promises::NO_ALIAS, AttributeKind::NoAlias),
    (Promises::NON_NULL, AttributeKind::NonNull),
];

const TRAIT_KINDS: [(Traits, AttributeKind); 12] = [
    (Traits::NO_CALLBACK, AttributeKind::NoCallback),
    (Traits::NO_SYNC, AttributeKind::NoSync),
    (Traits::NO_FREE, AttributeKind::NoFree),
    (Traits::WILL_RETURN, AttributeKind::WillReturn),
    (Traits::SPECULATABLE, AttributeKind::Speculatable),
    (Traits::NO_NEW_POISON, AttributeKind::NoCreateUndefOrPoison),
    (Traits::STRICT_FP, AttributeKind::StrictFp),
    (Traits::NO_DUPLICATE, AttributeKind::NoDuplicate),
    (Traits::NO_MERGE, AttributeKind::NoMerge),
    (Traits::CONVERGENT, AttributeKind::Convergent),
    (Traits::NO_RETURN, AttributeKind::NoReturn),
    (Traits::COLD, AttributeKind::Cold),
];

struct Row {
    name: &'static str,
    parameters: &'static [(Pattern, Promises)],
    /// Several are returned as a literal struct.
    results: &'static [Pattern],
    result_promises: Promises,
    traits: Traits,
}

impl Row {
    fn patterns(&self) -> impl Iterator<Item = Pattern> {
        let parameters = self.parameters.iter().map(|parameter| parameter.0);
        self.results.iter().copied().chain(parameters)
    }
}

impl Intrinsic {
    fn row(self) -> &'static Row {
        &table::ROWS[self as usize]
    }

    /// The name, with `llvm.` and without suffixes.
    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// The intrinsic that a function's name makes it. Only an overloaded one may have suffixes.
    pub fn from_name(name: &[u8]) -> Option<Self> {
        let mut stem = name;
        while stem.starts_with(b"llvm.") {
            if let Ok(index) = table::ROWS.binary_search_by(|row| row.name.as_bytes().cmp(stem)) {
                let found = Self::ALL[index];
                return (stem.len() == name.len() || found.is_overloaded()).then_some(found);
            }
            stem = &stem[..stem.iter().rposition(|&byte| byte == b'.')?];
        }
        None
    }

    /// Whether it has more than one signature.
    pub fn is_overloaded(self) -> bool {
        self.row().patterns().any(Pattern::is_overload)
    }

    /// Whether this argument, counted from zero, is an `immarg`.
    pub fn is_immediate(self, argument: usize) -> bool {
        let parameter = self.row().parameters.get(argument);
        parameter.is_some_and(|(_, promises)| promises.contains(Promises::IMMARG))
    }

    /// Whether it only describes variables to a debugger. Readers turn its calls into records.
    pub fn is_debug(self) -> bool {
        (Self::DbgAssign..=Self::DbgValue).contains(&self)
    }

    /// What it may do to memory.
    pub fn memory(self) -> MemoryEffects {
        let has = |wanted| self.row().traits.contains(wanted);
        let only = |wanted, location| match has(wanted) {
            true => MemoryEffects::only(location),
            false => MemoryEffects::NONE,
        };
        let places = only(Traits::ARGUMENTS, MemoryLocation::Argument)
            .union(only(Traits::HIDDEN, MemoryLocation::Inaccessible));
        let access = match () {
            () if has(Traits::NO_MEMORY) => MemoryEffects::NONE,
            () if has(Traits::READS) => MemoryEffects::READ,
            () if has(Traits::WRITES) => MemoryEffects::WRITE,
            () => MemoryEffects::UNKNOWN,
        };
        match places {
            MemoryEffects::NONE => access,
            _ => access.intersection(places),
        }
    }

    /// The function type for these overloads, if they suit it.
    pub fn signature(self, types: &Types, overloads: &[Type]) -> Option<Type> {
        let (row, mut next) = (self.row(), 0);
        let fixed = row.patterns().filter(|&pattern| pattern != Pattern::More);
        let resolved = fixed.map(|pattern| pattern.resolve(types, overloads, &mut next));
        let resolved: SmallVec<[Type; 8]> = resolved.collect::<Option<_>>()?;
        let (results, parameters) = resolved.split_at(row.results.len());
        let result = match results {
            [] => Type::VOID,
            [one] => *one,
            several => types.literal_struct(several, false),
        };
        let variadic = parameters.len() < row.parameters.len();
        (next == overloads.len()).then(|| types.function(result, parameters, variadic))
    }

    /// The overloads that give this function type, if it is one of the intrinsic's.
    pub fn overloads(self, types: &Types, function_type: Type) -> Option<Overloads> {
        let (row, function) = (self.row(), types.as_function(function_type)?);
        let results = match row.results.len() {
            0 => &[],
            1 => std::slice::from_ref(&function.result),
            _ => types.as_struct(function.result)?.fields,
        };
        let pairs = row
            .patterns()
            .zip(results.iter().chain(&function.parameters));
        let overloads = pairs.filter_map(|(pattern, &ty)| pattern.is_overload().then_some(ty));
        let overloads: Overloads = overloads.collect();
        (self.signature(types, &overloads)? == function_type).then_some(overloads)
    }

    /// The full name for these overloads, such as `llvm.memcpy.p0.p0.i64`.
    pub fn mangled_name(self, types: &Types, overloads: &[Type]) -> Vec<u8> {
        mangled(types, self.name().as_bytes(), overloads)
    }

    /// The attributes of its declaration with this function type.
    pub fn attributes(self, module: &Module, function_type: Type) -> AttributeList {
        let row = self.row();
        let stated = TRAIT_KINDS.iter().filter(|it| row.traits.contains(it.0));
        let mut function: Vec<Attribute> = stated.map(|it| it.1.into()).collect();
        if !row.traits.contains(Traits::THROWS) {
            function.push(AttributeKind::NoUnwind.into());
        }
        if self.memory() != MemoryEffects::UNKNOWN {
            function.push(Attribute::Int(AttributeKind::Memory, self.memory().0));
        }
        let result_type = module.types.signature(function_type).result;
        let result = promised(module, row.result_promises, result_type);
        let parameters = row
            .parameters
            .iter()
            .map(|it| promised(module, it.1, Type::VOID));
        let parameters: SmallVec<[_; 8]> = parameters.collect();
        module
            .attributes
            .list(module.attributes.set(function), result, &parameters)
    }
}

/// Whether a name is that of a target's intrinsic, such as `llvm.x86.rdtsc`.
pub fn is_target_specific(name: &[u8]) -> bool {
    const TARGETS: &str = "aarch64 amdgcn arm bpf dx hexagon loongarch mips nvvm ppc r600 riscv \
        s390 spv ve wasm x86 xcore";
    let rest = name.strip_prefix(b"llvm.").unwrap_or_default();
    let target = rest.split(|&byte| byte == b'.').next();
    TARGETS.split(' ').any(|it| Some(it.as_bytes()) == target)
}

/// A name with a suffix for each type.
pub fn mangled(types: &Types, name: &[u8], overloads: &[Type]) -> Vec<u8> {
    let mut name = name.to_vec();
    for &ty in overloads {
        name.push(b'.');
        pattern::mangle(types, ty, &mut name);
    }
    name
}

fn promised(module: &Module, promises: Promises, ty: Type) -> AttributeSet {
    let flags = PROMISE_KINDS.iter().filter(|it| promises.contains(it.0));
    let captures = Attribute::Int(AttributeKind::Captures, 0);
    let captures = promises.contains(Promises::NO_CAPTURE).then_some(captures);
    let bits = module.types.scalar(ty).int_bits();
    let range = bits
        .filter(|&bits| bits > 1 && promises.contains(Promises::THREE_WAY))
        .map(|bits| {
            let (lower, upper) = ((BigUint::from(1_u8) << bits) - 1_u8, 2_u8.into());
            Attribute::Range(Box::new(IntRange { bits, lower, upper }))
        });
    let flags = flags.map(|it| it.1.into());
    module.attributes.set(flags.chain(captures).chain(range))
}

impl Module {
    /// Finds or adds the declaration of an intrinsic. The overloads are the types that its name's
    /// suffixes spell.
    ///
    /// # Panics
    /// If the overloads do not suit the intrinsic.
    pub fn declare_intrinsic(&self, intrinsic: Intrinsic, overloads: &[Type]) -> Global {
        let name = intrinsic.mangled_name(&self.types, overloads);
        let function_type = intrinsic.signature(&self.types, overloads);
        let function_type = function_type.expect("the overloads suit the intrinsic");
        self.globals.find_or_declare(&name, || {
            let function = Function {
                attributes: intrinsic.attributes(self, function_type),
                intrinsic: Some(intrinsic),
                ..Function::default()
            };
            let mut data = GlobalData::new(&name, function_type, GlobalKind::Function(function));
            data.address_space = self.types.data_layout().program_address_space();
            data
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_finds_its_row() {
        for &intrinsic in Intrinsic::ALL {
            assert_eq!(
                Intrinsic::from_name(intrinsic.name().as_bytes()),
                Some(intrinsic)
            );
        }
    }

    #[test]
    fn the_longest_name_wins_and_only_overloads_take_suffixes() {
        let find = |name: &str| Intrinsic::from_name(name.as_bytes());
        assert_eq!(find("llvm.memcpy.p0.p0.i64"), Some(Intrinsic::MemCpy));
        assert_eq!(
            find("llvm.memcpy.inline.p0.p0.i64"),
            Some(Intrinsic::MemCpyInline)
        );
        assert_eq!(find("llvm.trap.i32"), None);
        assert_eq!(find("memcpy"), None);
    }

    #[test]
    fn a_declaration_gives_its_overloads_back() {
        let module = Module::default();
        let vector = module.types.vector(Type::I32, 4);
        let intrinsic = Intrinsic::SAddWithOverflow;
        let declared = &module.globals[module.declare_intrinsic(intrinsic, &[vector])];
        assert_eq!(declared.name(), b"llvm.sadd.with.overflow.v4i32");
        let overloads = intrinsic.overloads(&module.types, declared.value_type);
        assert_eq!(overloads.unwrap()[..], [vector]);
        assert_eq!(
            Intrinsic::SMax.overloads(&module.types, declared.value_type),
            None
        );
    }
}
