//! Compiles a module's functions, on one thread or several, and joins them in input order.

use lindworm_code::{Code, CodeBuilder, CompiledFunction};
use lindworm_codegen::{AnyCompiler, Context};
use lindworm_ir::threads;
use lindworm_ir::{Body, BodyDecoder, Global, Linkage, Module, Result};

use crate::vetting::{self, BodyCheck};
use crate::{Job, Stage, Timings, object};

/// Makes a compiler. Each thread has its own.
pub type NewCompiler = dyn for<'a> Fn(Context<'a>) -> Box<dyn AnyCompiler + 'a> + Sync;

/// Runs the back end.
pub fn generate(job: &Job, new_compiler: &NewCompiler) -> Result<Code> {
    let Job {
        options,
        target,
        timings,
        ..
    } = job;
    let (module, source) = (&*job.module, job.source());
    let functions: Vec<_> = module
        .defined_functions()
        .filter(|&f| is_emitted(module, f))
        .collect();
    vetting::check_module(module, &functions, *target, &options.processor)?;
    let model = object::symbol_model(*target, options.model);
    let context = Context {
        module,
        model,
        system: target.system,
        processor: &options.processor,
    };
    let is_managed = |(global, _)| lindworm_ir::gc::is_managed_function(module, global);
    let has_collector = module.globals.iter().any(is_managed);
    let new_compiler = || {
        let mut compiler = new_compiler(context);
        if options.is_listed {
            compiler.keep_outlines();
        }
        compiler
    };
    // The errors about managed pointers name values, and assembly names blocks.
    let needs_names = has_collector || options.is_listed;
    let new_worker = || Worker {
        has_funclets: target.system.is_windows(),
        has_collector,
        is_input: options.passes().is_none(),
        module,
        decoder: source.map(|source| {
            let mut decoder = source.decoder(needs_names);
            decoder.skip_merging();
            decoder
        }),
        body: Body::default(),
        check: BodyCheck::new(module),
        compiler: new_compiler(),
        timings,
    };
    let mut builder = CodeBuilder::new(module, *target, object::format(*target), model);
    builder.set_function_sections(options.function_sections);
    builder.set_listed(options.is_listed);
    builder.set_data_sections(options.data_sections);
    let mut add = |function, compiled: &CompiledFunction| {
        timings.measure(Stage::Assemble, || builder.add_function(function, compiled))
    };
    match threads::useful(options.threads, functions.len()) {
        ..=1 => {
            let mut worker = new_worker();
            for &function in &functions {
                add(function, worker.compile(function)?)?;
            }
        }
        count => {
            let compiled = threads::map(&functions, count, || {
                let mut worker = new_worker();
                move |&function: &Global| worker.compile(function).cloned()
            });
            for (&function, compiled) in functions.iter().zip(compiled) {
                add(function, &compiled?)?;
            }
        }
    }
    timings.measure(Stage::Assemble, || builder.finish())
}

/// Another module has the code of an `available_externally` function, unless it is always inlined.
fn is_emitted(module: &Module, function: Global) -> bool {
    module.globals[function].linkage != Linkage::AvailableExternally
        || lindworm_code::has_local_copy(module, function)
}

/// Decodes and compiles one function after another in the same buffers.
struct Worker<'a> {
    module: &'a Module,
    decoder: Option<Box<dyn BodyDecoder + 'a>>,
    /// Whether any function of the module is managed.
    has_collector: bool,
    /// Whether the system has them.
    has_funclets: bool,
    /// Whether no pass has run.
    is_input: bool,
    body: Body,
    check: BodyCheck<'a>,
    compiler: Box<dyn AnyCompiler + 'a>,
    timings: &'a Timings,
}

impl Worker<'_> {
    fn compile(&mut self, function: Global) -> Result<&CompiledFunction> {
        let _note = lindworm_ir::CrashNote::stage("the back end").on(self.module, function);
        let is_managed = lindworm_ir::gc::is_managed_function(self.module, function);
        let (body, tally) = match self.module.globals[function].body() {
            Some(loaded) => (loaded, None),
            None => {
                let decoder = self.decoder.as_mut().expect("a deferred body has a source");
                let decode = || decoder.decode(self.module, function, &mut self.body);
                self.timings.measure(Stage::ReadBodies, decode)?;
                (&self.body, decoder.tally())
            }
        };
        self.timings.measure(Stage::Generate, || {
            let warnings = self.check.run(function, body)?;
            if self.has_collector {
                lindworm_opt::check_roots(self.module, function, body)?;
            }
            if is_managed && self.is_input {
                lindworm_opt::check_hidden_roots(self.module, function, body)?;
            }
            let rewritten = match is_managed {
                true => lindworm_opt::with_statepoints(self.module, function, body)?,
                false if self.has_funclets => {
                    lindworm_opt::with_funclets_apart(self.module, function, body)?
                }
                false => None,
            };
            let compiled = match &rewritten {
                Some(rewritten) => self.compiler.compile_tallied(function, rewritten, None)?,
                None => self.compiler.compile_tallied(function, body, tally)?,
            };
            compiled.warnings.extend(warnings);
            Ok(&*compiled)
        })
    }
}
