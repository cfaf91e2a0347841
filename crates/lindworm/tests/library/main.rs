//! The library, used as a front end would use it.

mod bit_fields;
mod c_compiler;
#[cfg(target_os = "linux")]
mod cached;
mod collector;
mod debugger;
mod depth;
mod editing;
mod editing_anything;
mod embedded;
mod errors;
mod instructions;
mod jit;
mod joining;
mod levels;
mod linking;
mod misuse;
mod names;
mod oracle;
mod pass;
mod properties;
mod results;
mod roots;
mod scale;
mod stubs;
mod threads;
mod variables;

use std::process::Command;

use lindworm::{FunctionBuilder, Jit, Module, ModuleBuilder, Routine, Type, Value};

/// The host's personality for landing pads that only clean up.
const PERSONALITY: &str = match (cfg!(windows), cfg!(target_env = "msvc")) {
    (true, true) => "__CxxFrameHandler3",
    (true, false) => "__gcc_personality_seh0",
    (false, _) => "__gcc_personality_v0",
};

/// `LINDWORM_SEED` picks other random inputs.
fn dice() -> fastrand::Rng {
    let seed = std::env::var("LINDWORM_SEED").map_or(1, |seed| seed.parse().unwrap());
    fastrand::Rng::with_seed(seed)
}

/// What a command prints, if it succeeds.
fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(output.status.success(), "{command:?}\n{out}{err}");
    out
}

/// A module with `i64 @f(i64)`, whose result `body` computes from the parameter.
fn build(body: impl FnOnce(&mut FunctionBuilder, Value) -> Value) -> lindworm::Result<Module> {
    let mut module = ModuleBuilder::new();
    let function = module.declare("f", module.function_type(Type::I64, &[Type::I64]));
    let mut f = module.define(function);
    let parameter = f.parameter(0);
    let result = body(&mut f, parameter);
    f.ret(result);
    f.finish()?;
    Module::build(module)
}

fn read(text: &str) -> Module {
    Module::read(text).unwrap()
}

/// A module whose `i64 @name(i64)` gives what `callee` gives.
fn calling(name: &str, callee: &str) -> Module {
    read(&format!(
        "declare i64 @{callee}(i64)
        define i64 @{name}(i64 %n) {{ %r = call i64 @{callee}(i64 %n)  ret i64 %r }}"
    ))
}

/// A module whose `i64 @name(i64)` adds a number.
fn adding(name: &str, number: i64) -> Module {
    read(&format!(
        "define i64 @{name}(i64 %n) {{ %r = add i64 %n, {number}  ret i64 %r }}"
    ))
}

type Unary = Routine<unsafe extern "C-unwind" fn(i64) -> i64>;

fn load(jit: &Jit, module: &Module) -> Unary {
    jit.add(module).unwrap().routine("f").unwrap()
}

fn call(routine: &Unary, argument: i64) -> i64 {
    // SAFETY: The tests build only sound functions of this signature.
    unsafe { routine(argument) }
}

/// Runs what [`build`] builds, after checking that its text and bitcode read back.
fn run(argument: i64, body: impl FnOnce(&mut FunctionBuilder, Value) -> Value) -> i64 {
    let module = build(body).unwrap();
    Module::read(module.to_string()).unwrap();
    Module::read(module.to_bitcode().unwrap()).unwrap();
    call(&load(&Jit::new(), &module), argument)
}
