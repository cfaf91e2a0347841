//! The selector's shorter ways for usual instructions and calls give the code that the general do.

use lindworm_aarch64::AArch64;
use lindworm_code::SymbolModel;
use lindworm_codegen::{Compiler, Context};
use lindworm_target::{Processor, Target};
use lindworm_x86_64::X86;

use crate::build::{BackEnd, tier};
use crate::spill_all::Hostile;

/// How many functions have been compared.
fn compare<T: Hostile>(text: &[u8], back_end: BackEnd) -> usize {
    let mut module = lindworm_driver::read(text).unwrap().0;
    if Target::linux(T::ARCHITECTURE).adopt(&mut module).is_err() {
        return 0;
    }
    let context = Context {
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
