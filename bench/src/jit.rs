//! The time from nothing to a callable function, for a loop of 32 instructions.
//!
//! Both sides build the same loop with mutable variables, and each function is called and checked.
//! Cranelift reuses its module and contexts. lindworm starts a new module each time, and its time
//! includes freeing the code, which Cranelift never does.

use std::time::Instant;

use anyhow::{Result, ensure};
use cranelift_codegen::Context;
use cranelift_codegen::ir::{AbiParam, InstBuilder, MemFlagsData, condcodes::IntCC, types::I64};
use cranelift_frontend::FunctionBuilderContext;
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::Module as _;
use lindworm::{IntPredicate, Jit, Level, Module, ModuleBuilder, Type};

use crate::measure::least_of;

pub type Kernel = unsafe extern "C" fn(*const i64, i64) -> i64;

/// Each is a multiplication, a shift and an exclusive or. With two phis, three branches, a
/// comparison, an address, a load, two sums and a return, they make 32 instructions.
pub const MIXES: i64 = 7;
const DATA: [i64; 4] = [3, -1, 4, 1 << 40];
const FUNCTIONS: i64 = 2000;
const ROUNDS: usize = 7;

fn expected(seed: i64) -> i64 {
    let mix = |hash: i64, step| {
        let product = hash.wrapping_mul(seed + step);
        product ^ (product as u64 >> (step + 1)) as i64
    };
    let add = |hash: i64, &item| (0..MIXES).fold(hash.wrapping_add(item), mix);
    DATA.iter().fold(0, add)
}

/// Calls the kernel that was built from a seed.
pub fn check(kernel: Kernel, seed: i64) -> Result<()> {
    // SAFETY: Every kernel reads only the items that it is given.
    let answer = unsafe { kernel(DATA.as_ptr(), DATA.len() as i64) };
    ensure!(answer == expected(seed), "a kernel gave the wrong answer");
    Ok(())
}

/// The loop, as the function `kernel` of a new module.
pub fn build(seed: i64) -> lindworm::Result<Module> {
    let mut module = ModuleBuilder::new();
    let ty = module.function_type(Type::I64, &[Type::PTR, Type::I64]);
    let kernel = module.declare("kernel", ty);
    let mut f = module.define(kernel);
    let zero = f.int(Type::I64, 0);
    let (index, hash) = (f.variable(zero), f.variable(zero));
    let (test, step, done) = (f.block(), f.block(), f.block());
    f.br(test);

    f.switch_to(test);
    let at = f.get(index);
    let goes_on = f.icmp(IntPredicate::Slt, at, f.parameter(1));
    f.cond_br(goes_on, step, done);

    f.switch_to(step);
    let address = f.gep(Type::I64, f.parameter(0), &[at]);
    let (item, old) = (f.load(Type::I64, address), f.get(hash));
    let mut mixed = f.add(old, item);
    for step in 0..MIXES {
        let product = f.mul(mixed, f.int(Type::I64, seed + step));
        let high = f.lshr(product, f.int(Type::I64, step + 1));
        mixed = f.xor(product, high);
    }
    let next = f.add(at, f.int(Type::I64, 1));
    f.set(hash, mixed);
    f.set(index, next);
    f.br(test);

    f.switch_to(done);
    let result = f.get(hash);
    f.ret(result);
    f.finish()?;
    Module::build(module)
}

fn with_lindworm(jit: &Jit, seed: i64) -> Result<()> {
    let kernel = jit.add(&build(seed)?)?.routine::<Kernel>("kernel")?;
    check(*kernel, seed)
}

struct Cranelift {
    module: JITModule,
    context: Context,
    builder: FunctionBuilderContext,
}

impl Cranelift {
    fn new(level: Level, verifies: bool) -> Result<Self> {
        let verifier = if verifies { "true" } else { "false" };
        let flags = [
            (
                "opt_level",
                if level == Level::O0 { "none" } else { "speed" },
            ),
            ("enable_verifier", verifier),
        ];
        let names = cranelift_module::default_libcall_names();
        let module = JITModule::new(JITBuilder::with_flags(&flags, names)?);
        Ok(Self {
            context: module.make_context(),
            builder: FunctionBuilderContext::new(),
            module,
        })
    }

    fn build(&mut self, seed: i64) {
        let function = &mut self.context.func;
        function.signature.params.extend([AbiParam::new(I64); 2]);
        function.signature.returns.push(AbiParam::new(I64));
        let mut f = cranelift_frontend::FunctionBuilder::new(function, &mut self.builder);
        let [entry, test, step, done] = [(); 4].map(|()| f.create_block());
        f.append_block_params_for_function_params(entry);
        f.switch_to_block(entry);
        let (items, count) = (f.block_params(entry)[0], f.block_params(entry)[1]);
        let (index, hash, zero) = (
            f.declare_var(I64),
            f.declare_var(I64),
            f.ins().iconst(I64, 0),
        );
        f.def_var(index, zero);
        f.def_var(hash, zero);
        f.ins().jump(test, &[]);

        f.switch_to_block(test);
        let at = f.use_var(index);
        let goes_on = f.ins().icmp(IntCC::SignedLessThan, at, count);
        f.ins().brif(goes_on, step, &[], done, &[]);

        f.switch_to_block(step);
        let offset = f.ins().ishl_imm_u(at, 3);
        let address = f.ins().iadd(items, offset);
        let item = f.ins().load(I64, MemFlagsData::trusted(), address, 0);
        let old = f.use_var(hash);
        let mut mixed = f.ins().iadd(old, item);
        for step in 0..MIXES {
            let product = f.ins().imul_imm_s(mixed, seed + step);
            let high = f.ins().ushr_imm_u(product, step + 1);
            mixed = f.ins().bxor(product, high);
        }
        let next = f.ins().iadd_imm_s(at, 1);
        f.def_var(hash, mixed);
        f.def_var(index, next);
        f.ins().jump(test, &[]);

        f.switch_to_block(done);
        let result = f.use_var(hash);
        f.ins().return_(&[result]);
        f.seal_all_blocks();
        f.finalize(self.module.target_config());
    }

    fn run(&mut self, seed: i64) -> Result<()> {
        self.build(seed);
        let id = (self.module).declare_anonymous_function(&self.context.func.signature)?;
        self.module.define_function(id, &mut self.context)?;
        self.module.clear_context(&mut self.context);
        self.module.finalize_definitions()?;
        let address = self.module.get_finalized_function(id);
        // SAFETY: The function was built with this signature.
        let kernel = unsafe { std::mem::transmute::<*const u8, Kernel>(address) };
        check(kernel, seed)
    }
}

/// The mean over many seeds.
pub fn microseconds(run: impl FnMut(i64) -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    (1001..).take(FUNCTIONS as usize).try_for_each(run)?;
    Ok(start.elapsed().as_secs_f64() * 1e6 / FUNCTIONS as f64)
}

fn speedup(title: &str, level: Level, verifies: bool) -> Result<f64> {
    let (jit, mut cranelift) = (Jit::with_level(level), Cranelift::new(level, verifies)?);
    let [theirs, ours] = least_of(ROUNDS, |side| match side {
        0 => microseconds(|seed| cranelift.run(seed)),
        _ => microseconds(|seed| with_lindworm(&jit, seed)),
    })?;
    println!(
        "  {title:32} {theirs:7.1} / {ours:5.1} = {:5.2}",
        theirs / ours
    );
    Ok(theirs / ours)
}

pub fn compare() -> Result<()> {
    println!("microseconds for each function: cranelift-jit / lindworm, which always verifies");
    speedup("Cranelift without its verifier", Level::O0, false)?;
    let fast = speedup("Cranelift with it, the default", Level::O0, true)?;
    println!("the same for opt_level=speed / -O2");
    speedup("Cranelift without its verifier", Level::O2, false)?;
    let optimized = speedup("Cranelift with it, the default", Level::O2, true)?;
    println!("jit speedup {fast:.2}\noptimizing jit speedup {optimized:.2}");
    Ok(())
}

fn resident_kilobytes() -> Result<u64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
    let number = line.unwrap_or_default().trim_end_matches("kB").trim();
    Ok(number.parse()?)
}

pub fn memory() -> Result<()> {
    let (jit, mut done) = (Jit::new(), 0);
    for count in [1000, 10_000, 100_000, 1_000_000] {
        (done..count).try_for_each(|seed| with_lindworm(&jit, seed))?;
        println!("{} kB resident after {count}", resident_kilobytes()?);
        done = count;
    }
    Ok(())
}
