//! A tiny assembler, and ways to load what it makes.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use lindworm_code::*;
use lindworm_ir::*;
use lindworm_jit::{Linker, LoadedModule};
use lindworm_target::{Architecture, Target};

pub type Nullary = unsafe extern "C-unwind" fn() -> i64;

#[derive(Default)]
pub struct Program {
    pub module: Module,
    pub functions: Vec<(Global, CompiledFunction)>,
}

impl Program {
    pub fn add(&mut self, name: &str, ty: Type, kind: GlobalKind) -> Global {
        let data = GlobalData::new(name.as_bytes(), ty, kind);
        self.module.globals.add(data).unwrap()
    }

    pub fn declare(&mut self, name: &str) -> Global {
        let ty = self.module.types.function(Type::I64, &[], false);
        self.add(name, ty, GlobalKind::Function(Function::default()))
    }

    pub fn declare_variable(&mut self, name: &str) -> Global {
        self.add(name, Type::I64, GlobalKind::Variable(Variable::default()))
    }

    pub fn function(&mut self, name: &str, code: Assembly) -> Global {
        let global = self.declare(name);
        self.module.function_mut(global).definition = Definition::Deferred;
        self.functions.push((global, code.0));
        global
    }

    pub fn variable(&mut self, name: &str, value: impl Into<Constant>) -> Global {
        let value = value.into();
        let variable = Variable {
            initializer: Some(value),
            ..Variable::default()
        };
        self.add(
            name,
            self.module.constant_type(value),
            GlobalKind::Variable(variable),
        )
    }

    pub fn number(&mut self, name: &str, value: i64) -> Global {
        self.variable(name, self.module.int(Type::I64, value))
    }

    pub fn data(&mut self, global: Global) -> &mut GlobalData {
        &mut self.module.globals[global]
    }

    #[cfg(target_os = "linux")]
    pub fn comdat(&mut self, name: &str) -> Option<Comdat> {
        let (name, selection) = (name.as_bytes().into(), ComdatSelection::Any);
        self.module.comdats.push(ComdatData { name, selection });
        Some(Comdat::from_index(self.module.comdats.len() - 1))
    }

    pub fn structure(&self, fields: &[Constant]) -> Constant {
        let types: Vec<_> = fields
            .iter()
            .map(|&field| self.module.constant_type(field))
            .collect();
        self.module
            .aggregate(self.module.types.literal_struct(&types, false), fields)
    }

    pub fn apply(&self, opcode: Opcode, ty: Type, operands: &[Constant]) -> Constant {
        self.module
            .expression(ty, &Expression::new(opcode, operands))
    }

    /// Adds an array with `appending` linkage.
    pub fn list(&mut self, name: &str, elements: &[Constant]) {
        let element = self.module.constant_type(elements[0]);
        let ty = self.module.types.array(element, elements.len() as u64);
        let list = self.variable(name, self.module.aggregate(ty, elements));
        self.data(list).linkage = Linkage::Appending;
    }

    pub fn constructor(&self, priority: i64, function: Global, key: Constant) -> Constant {
        self.structure(&[self.module.int(Type::I32, priority), function.into(), key])
    }

    pub fn compile(&self, model: SymbolModel) -> Result<Code> {
        let mut builder = CodeBuilder::new(
            &self.module,
            Target::host().unwrap(),
            lindworm_elf::format(Architecture::X86_64),
            model,
        );
        for (global, compiled) in &self.functions {
            builder.add_function(*global, compiled)?;
        }
        builder.finish()
    }

    pub fn jit_code(&self) -> Code {
        self.compile(SymbolModel::Jit).unwrap()
    }

    pub fn load(&self, linker: &Linker) -> LoadedModule {
        let module = linker.load(self.jit_code()).unwrap();
        // SAFETY: The tests' code is sound.
        unsafe { module.initialize() };
        module
    }

    pub fn write_object(&self, model: SymbolModel, path: PathBuf) -> PathBuf {
        std::fs::write(
            &path,
            lindworm_elf::write(self.compile(model).unwrap()).unwrap(),
        )
        .unwrap();
        path
    }

    /// Runs a check on a shared library and on a JIT module, with a way to find their symbols.
    pub fn check_both_ways(&self, check: impl Fn(&dyn Fn(&str) -> Address)) {
        if cfg!(target_os = "linux") {
            self.check_as_library(&check);
        }
        let module = self.load(&Linker::new());
        check(&|name| find(&module, name));
    }

    fn check_as_library(&self, check: impl Fn(&dyn Fn(&str) -> Address)) {
        let directory = tempfile::tempdir().unwrap();
        let object = self.write_object(SymbolModel::Pic, directory.path().join("a.o"));
        let library = object.with_extension("so");
        run(cc(&library).args(["-shared", "-Wl,-z,text"]).arg(&object));
        // SAFETY: The tests' code is sound, and symbols are taken only as addresses.
        unsafe {
            let library = libloading::Library::new(&library).unwrap();
            check(&|name| Address(*library.get::<usize>(name).unwrap()));
        }
    }
}

/// An address in a test's program.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(transparent)]
pub struct Address(pub usize);

impl Address {
    pub fn read<T: Copy>(self, offset: isize) -> T {
        // SAFETY: Tests read only what their programs define.
        unsafe { (self.0 as *const T).byte_offset(offset).read_unaligned() }
    }

    pub fn write(self, offset: isize, value: i64) {
        // SAFETY: Tests write only their programs' variables.
        unsafe {
            (self.0 as *mut i64)
                .byte_offset(offset)
                .write_unaligned(value)
        }
    }

    pub fn call(self) -> i64 {
        // SAFETY: Tests call only their programs' functions, none of which has parameters.
        unsafe { std::mem::transmute::<usize, Nullary>(self.0)() }
    }
}

pub fn find(module: &LoadedModule, name: &str) -> Address {
    Address(module.address(name).unwrap() as usize)
}

pub fn cc(output: &Path) -> Command {
    let mut command = Command::new("cc");
    command.arg("-Wl,--fatal-warnings").arg("-o").arg(output);
    command
}

/// Returns the output of a command that must succeed.
pub fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(
        output.status.success(),
        "{command:?}: {}\n{text}",
        output.status
    );
    text
}

/// Runs the calling test again in a process of its own, and returns its output.
/// In that process it returns `None`.
pub fn in_own_process(wrapper: &[&str]) -> Option<String> {
    const MARK: &str = "LINDWORM_TEST_CHILD";
    if std::env::var_os(MARK).is_some() {
        return None;
    }
    let own = std::env::current_exe().unwrap();
    let mut words = wrapper.iter().map(OsStr::new).chain([own.as_os_str()]);
    let mut command = Command::new(words.next().unwrap());
    command.env(MARK, "1").args(words);
    command.args(["--exact", "--include-ignored", "--nocapture"]);
    let output = run(command.arg(std::thread::current().name().unwrap()));
    assert!(output.contains("running 1 test"), "{output}");
    Some(output)
}

/// x86-64 code.
#[derive(Clone)]
pub struct Assembly(pub CompiledFunction);

pub const RAX: u8 = 0;
pub const RSI: u8 = 6;
pub const RDI: u8 = 7;
/// The register of the first argument.
pub const FIRST: u8 = if cfg!(windows) { 1 } else { RDI };
/// The room that a caller leaves for its callee.
const SHADOW_BYTES: u8 = if cfg!(windows) { 32 } else { 0 };

/// A function that returns a number.
pub fn returning(value: i32) -> Assembly {
    Assembly::leaf().set(RAX, value).bytes(&[0xc3])
}

/// A function that returns what another does.
pub fn calling(callee: Referent) -> Assembly {
    Assembly::framed().call(callee).leave()
}

impl Assembly {
    pub fn leaf() -> Assembly {
        Assembly(CompiledFunction {
            alignment: 16,
            ..CompiledFunction::default()
        })
    }

    /// Starts with `push rbx; sub rsp, SHADOW_BYTES`.
    pub fn framed() -> Assembly {
        let code = Assembly::leaf().bytes(&[0x53]).depth(16);
        let code = code.step(UnwindStep::Saved {
            register: 3,
            below: 16,
        });
        code.bytes(&[0x48, 0x83, 0xec, SHADOW_BYTES])
            .depth(16 + SHADOW_BYTES)
    }

    /// `add rsp, SHADOW_BYTES; pop rbx; ret`
    pub fn leave(self) -> Assembly {
        let code = self.step(UnwindStep::Remember);
        let code = code.bytes(&[0x48, 0x83, 0xc4, SHADOW_BYTES]).depth(16);
        let code = code.bytes(&[0x5b]).depth(8);
        code.bytes(&[0xc3]).step(UnwindStep::Restore)
    }

    fn depth(self, bytes: u8) -> Assembly {
        self.step(UnwindStep::FrameAddress {
            register: 7,
            offset: bytes.into(),
        })
    }

    pub fn here(&self) -> u32 {
        self.0.bytes.len() as u32
    }

    fn step(mut self, step: UnwindStep) -> Assembly {
        self.0.unwind.push((self.here(), step));
        self
    }

    pub fn bytes(mut self, bytes: &[u8]) -> Assembly {
        self.0.bytes.extend(bytes);
        self.0.instruction_bytes = self.here();
        self
    }

    pub fn field(mut self, kind: RelocationKind, referent: Referent, addend: i32) -> Assembly {
        let offset = self.here();
        self.0.fixups.push(Fixup {
            offset,
            kind,
            referent,
            addend,
            origin: 0,
        });
        self.bytes(&[0; 4])
    }

    pub fn set(self, register: u8, value: i32) -> Assembly {
        self.bytes(&[0xb8 + register]).bytes(&value.to_le_bytes())
    }

    pub fn call(self, callee: Referent) -> Assembly {
        self.bytes(&[0xe8])
            .field(RelocationKind::Call32, callee, -4)
    }

    /// Loads an address from the table.
    pub fn address(self, register: u8, global: Global) -> Assembly {
        let code = self.bytes(&[0x48, 0x8b, register << 3 | 5]);
        code.field(RelocationKind::TableEntry32, Referent::Global(global), -4)
    }

    /// `*log = *log * 10 + digit`
    pub fn log(self, log: Global, digit: u8) -> Assembly {
        let code = self.address(RAX, log).bytes(&[0x48, 0x6b, 0x08, 10]);
        code.bytes(&[0x48, 0x83, 0xc1, digit, 0x48, 0x89, 0x08])
    }
}

/// A function that adds a digit to a log.
pub fn logging(log: Global, digit: u8) -> Assembly {
    Assembly::leaf().log(log, digit).bytes(&[0xc3])
}

/// A function that returns a global's address.
pub fn locating(global: Global) -> Assembly {
    Assembly::leaf().address(RAX, global).bytes(&[0xc3])
}
