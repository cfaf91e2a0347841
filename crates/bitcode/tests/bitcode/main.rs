//! The reader and the writer, together and against LLVM.

mod damage;
mod llvm;
mod old;
mod round_trip;

/// Modules that between them hold every record.
const MODULES: [&str; 3] = [
    include_str!("../modules/globals.ll"),
    include_str!("../modules/instructions.ll"),
    include_str!("../modules/debug.ll"),
];

const OLD_C: &[u8] = include_bytes!("../llvm14/features.bc");
const OLD_CXX: &[u8] = include_bytes!("../llvm14/shapes.bc");

/// Our bitcode for some text.
fn assemble(text: &str) -> Vec<u8> {
    lindworm_bitcode::write(&lindworm_text::read(text.as_bytes()).unwrap()).unwrap()
}

/// Our text for some bitcode, which must not lose its debug information.
fn disassemble(bytes: &[u8]) -> String {
    let (mut module, source) = lindworm_bitcode::open(bytes).unwrap();
    source.load(&mut module).unwrap();
    assert_eq!(source.warning(), None);
    lindworm_text::print(&module)
}

/// Fails at the first line that differs.
#[track_caller]
fn assert_same_text(found: &str, wanted: &str) {
    for (found, wanted) in found.lines().zip(wanted.lines()) {
        assert_eq!(found, wanted);
    }
    assert_eq!(found.lines().count(), wanted.lines().count());
}
