//! The shorter ways for usual instructions, in the readers and in the selector, give the code that
//! the general ones do.

use lindworm_aarch64::AArch64;
use lindworm_code::SymbolModel;
use lindworm_codegen::{Compiler, Context};
use lindworm_driver::{Job, Options, Timings};
use lindworm_target::{Processor, Target};
use lindworm_x86_64::X86;

use crate::build::{BackEnd, seed, tier};
use crate::spill_all::Hostile;
use crate::usual_code::random_module;

/// How many functions have been compared.
fn compare<T: Hostile>(text: &[u8], back_end: BackEnd) -> usize {
    let mut module = lindworm_driver::read(text).unwrap().0;
    if Target::linux(T::ARCHITECTURE).adopt(&mut module).is_err() {
        return 0;
    }
    let context = Context {
        system: lindworm_target::System::Linux,
        module: &module,
        model: SymbolModel::Pic,
        processor: &Processor::default(),
    };
    let mut quick = Compiler::new(context, tier::<T>(back_end)());
    let mut general = Compiler::new(context, tier::<T>(back_end)()).without_shortcuts();
    for function in module.defined_functions() {
        let body = module.globals[function].body().unwrap();
        let [first, second] = [&mut quick, &mut general]
            .map(|compiler| format!("{:?}", compiler.compile(function, body)));
        assert_eq!(first, second);
    }
    module.defined_functions().count()
}

#[test]
fn the_code_is_the_same() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/programs");
    let paths = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut compared = 0;
    for path in paths.filter(|path| path.extension().is_some_and(|it| it == "ll")) {
        let text = std::fs::read(path).unwrap();
        for back_end in [BackEnd::Fast, BackEnd::Optimizing] {
            compared += compare::<X86>(&text, back_end) + compare::<AArch64>(&text, back_end);
        }
    }
    assert!(compared > 300, "{compared}");
}

#[test]
fn the_code_of_random_functions_is_the_same() {
    for seed in seed()..seed() + 40 {
        assert!(compare::<X86>(random_module(seed).as_bytes(), BackEnd::Fast) > 1);
    }
}

fn object(input: &[u8], loads_first: bool) -> Vec<u8> {
    let timings = Timings::default();
    let mut job = Job::open(input, Options::default(), &timings).unwrap();
    if loads_first {
        job.load().unwrap();
    }
    lindworm_elf::write(job.compile().unwrap()).unwrap()
}

/// Both readers count uses in passing. In a loaded body, that is left to the selector.
#[test]
fn bodies_give_the_same_object_as_they_are_read() {
    for seed in seed()..seed() + 20 {
        let text = random_module(seed).into_bytes();
        let bitcode = lindworm_bitcode::write(&lindworm_text::read(&text).unwrap()).unwrap();
        let expected = object(&text, true);
        assert!(object(&text, false) == expected, "{seed}");
        assert!(object(&bitcode, false) == expected, "{seed}");
    }
}

/// With a second space, no line is spelled as LLVM prints it.
#[test]
fn spacing_changes_nothing() {
    let reprinted =
        |text: &str| lindworm_text::print(&lindworm_text::read(text.as_bytes()).unwrap());
    for seed in seed()..seed() + 20 {
        let text = random_module(seed);
        assert_eq!(reprinted(&text), reprinted(&text.replace(' ', "  ")));
    }
}
