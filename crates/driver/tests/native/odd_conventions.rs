//! Conventions that differ from C's in every way that one can, under the names of the others.

use lindworm_aarch64::AArch64;
use lindworm_code::{CodeBuilder, SymbolModel};
use lindworm_codegen::{
    Abi, Compiler, Context, Convention, Conventions, Register, RegisterSet, Registers, VariadicList,
};
use lindworm_ir::CallingConvention;
use lindworm_target::{Architecture, Processor};
use lindworm_x86_64::X86;

use crate::build::{BackEnd, tier};
use crate::spill_all::Hostile;

/// It passes values in some of C's saved registers, and destroys those.
const fn odd(
    usual: Convention,
    arguments: Registers,
    results: Registers,
    result_pointer: Register,
) -> Convention {
    let clobbered = usual
        .clobbered
        .union(RegisterSet::of(arguments.integers))
        .union(RegisterSet::of(results.integers));
    Convention {
        arguments,
        results,
        float_results: 1,
        result_pointer: Some(result_pointer),
        returned_pointer: None,
        shadow_bytes: 32,
        packs_stack: true,
        list: VariadicList::Pointer,
        clobbered,
        saved: RegisterSet(usual.saved.0 & !clobbered.0),
        ..usual
    }
}

const VECTORS: &[Register] = &[Register(37), Register(35), Register(39)];

const X86_C: Convention = X86::CONVENTIONS[0].1;

/// Arguments go in `rbx`, `r12`, `rcx` and `r13`, and results in `r14` and `rsi`.
const X86_ODD: Convention = odd(
    X86_C,
    Registers {
        integers: &[Register(3), Register(12), Register(1), Register(13)],
        vectors: VECTORS,
    },
    Registers {
        integers: &[Register(14), Register(6)],
        vectors: VECTORS,
    },
    Register(8),
);

const ARM_C: Convention = AArch64::CONVENTIONS[0].1;

const ARM_ODD: Convention = odd(
    ARM_C,
    Registers {
        integers: &[Register(20), Register(21), Register(3), Register(19)],
        vectors: VECTORS,
    },
    Registers {
        integers: &[Register(22), Register(5)],
        vectors: VECTORS,
    },
    Register(10),
);

/// The object for a module, with every convention but C's an odd one.
pub fn object(text: &str, target: Architecture, back_end: BackEnd) -> Vec<u8> {
    use CallingConvention as Name;
    const X86_ALL: Conventions = &[
        (Name::C, X86_C),
        (Name::FAST, X86_ODD),
        (Name::COLD, X86_ODD),
        (Name::TAIL, X86_ODD),
        (Name::PRESERVE_ALL, X86_ODD),
        (Name::X86_64_SYSV, X86_ODD),
    ];
    const ARM_ALL: Conventions = &[
        (Name::C, ARM_C),
        (Name::FAST, ARM_ODD),
        (Name::TAIL, ARM_ODD),
        (Name::PRESERVE_ALL, ARM_ODD),
        (Name::PRESERVE_MOST, ARM_ODD),
        (Name::X86_64_SYSV, ARM_ODD),
    ];
    match target {
        Architecture::X86_64 => compile::<X86>(text, target, back_end, X86_ALL),
        Architecture::AArch64 => compile::<AArch64>(text, target, back_end, ARM_ALL),
    }
}

fn compile<T: Hostile>(
    text: &str,
    target: Architecture,
    back_end: BackEnd,
    conventions: Conventions,
) -> Vec<u8> {
    let (mut module, source) = lindworm_driver::open(text.as_bytes()).unwrap();
    let target = lindworm_target::Target::linux(target);
    target.adopt(&mut module).unwrap();
    module.load_bodies(&source, false).unwrap();
    let context = Context {
        system: lindworm_target::System::Linux,
        module: &module,
        model: SymbolModel::Pic,
        processor: &Processor::default(),
    };
    let mut compiler = Compiler::new(context, tier::<T>(back_end)()).with_conventions(conventions);
    let mut builder = CodeBuilder::new(
        &module,
        target,
        lindworm_elf::format(target.architecture),
        context.model,
    );
    for function in module.defined_functions() {
        let body = module.globals[function].body().unwrap();
        builder
            .add_function(function, compiler.compile(function, body).unwrap())
            .unwrap();
    }
    lindworm_elf::write(builder.finish().unwrap()).unwrap()
}
