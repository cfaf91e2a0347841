//! `opt`

use std::path::PathBuf;

use lindworm_ir::attributes::Attribute;
use lindworm_ir::verify::verify;
use lindworm_ir::{Error, Module, Result};
use lindworm_opt::{Context, PASSES, Pass, Pipeline, Remarks};
use lindworm_target::Triple;

use super::convert::{Output, set_layout};
use super::flags::Machine;
use super::watch::{Watch, broken};
use crate::files::{self, Input};

/// Runs passes on a module.
#[derive(clap::Parser)]
#[command(name = "opt")]
pub struct Arguments {
    /// The module, as text or bitcode; `-` is standard input
    #[arg(default_value = "-")]
    input: PathBuf,

    #[command(flatten)]
    output: Output,

    /// The passes to run, such as `strip,function(instnamer)`
    #[arg(short, long, value_name = "PIPELINE")]
    passes: Option<String>,

    /// The same as `-passes='default<OLEVEL>'`
    #[arg(short = 'O', value_name = "LEVEL", conflicts_with = "passes")]
    level: Option<String>,

    /// List the passes
    #[arg(long)]
    print_passes: bool,

    /// Print the passes that would run, and stop
    #[arg(long)]
    print_pipeline_passes: bool,

    /// Write no module
    #[arg(long)]
    disable_output: bool,

    /// Do not verify the result; the input is always verified
    #[arg(long)]
    disable_verify: bool,

    /// Remove debug information first
    #[arg(long)]
    strip_debug: bool,

    /// The data layout, in place of the module's
    #[arg(long, value_name = "LAYOUT")]
    data_layout: Option<String>,

    #[command(flatten)]
    machine: Machine,

    /// Accepted for LLVM's sake: there is one alias analysis
    #[arg(long, value_name = "NAMES")]
    aa_pipeline: Option<String>,

    #[command(flatten)]
    safepoints: super::safepoints::Safepoints,
    #[command(flatten)]
    watch: Watch,
}

pub fn main(arguments: Arguments) -> Result<()> {
    if arguments.print_passes {
        let row = |pass: &&Pass| format!("{:28} {}\n", pass.name, pass.summary);
        return files::print(&PASSES.iter().map(row).collect::<String>());
    }
    let preset = (arguments.level.as_ref()).map(|level| format!("default<O{level}>"));
    let text = preset.or(arguments.passes.clone()).unwrap_or_default();
    let mut pipeline: Pipeline = text.parse()?;
    arguments.safepoints.configure(&mut pipeline);
    if arguments.print_pipeline_passes {
        return files::print(&format!("{pipeline}\n"));
    }
    let mut watcher = arguments.watch.watcher()?;

    let input = Input::open(&arguments.input)?;
    let mut module = input.read_with(|module| retarget(module, &arguments))?;
    if arguments.strip_debug {
        lindworm_ir::upgrade::strip_debug_info(&mut module);
    }
    set_processor(&mut module, &arguments.machine);
    arguments.safepoints.disable_builtins(&mut module);

    let family = module.triple.parse().ok().map(|it: Triple| it.family);
    let remarks = Remarks::new(arguments.watch.remarks);
    let mut context = Context::new(family, Default::default(), remarks);
    input.blame(pipeline.run(&mut module, &mut context, &mut watcher))?;
    if !arguments.disable_verify && !text.is_empty() {
        let verified = verify(&module).map_err(|fault| broken("the passes", &fault.error));
        input.blame(verified)?;
    }
    crate::report(format_args!("{}", context.remarks));
    watcher.report();
    if arguments.disable_output {
        return Ok(());
    }
    arguments.output.write(&module)
}

/// As in LLVM, a module without a data layout gets its triple's. Passes would compute wrong offsets
/// with any other.
fn retarget(module: &mut Module, arguments: &Arguments) -> Result<()> {
    if let Some(triple) = &arguments.machine.mtriple {
        module.triple.clone_from(triple);
    }
    set_layout(module, arguments.data_layout.as_deref())?;
    if !module.types.data_layout().as_str().is_empty() || module.triple.is_empty() {
        return Ok(());
    }
    match module.triple.parse::<Triple>() {
        Ok(triple) => module.types.set_data_layout(triple.data_layout().clone()),
        Err(_) if arguments.passes.is_none() && arguments.level.is_none() => {}
        Err(_) => {
            let triple = &module.triple;
            return Err(Error::new(format!(
                "the data layout of `{triple}` is not known; state it in the module, or with -data-layout"
            )));
        }
    }
    Ok(())
}

/// Records `-mcpu` on the functions that name no processor, and adds `-mattr` to every function.
fn set_processor(module: &mut Module, machine: &Machine) {
    if machine.mcpu.is_none() && machine.mattr.is_empty() {
        return;
    }
    if let Ok(target) = lindworm_driver::target_of(module) {
        // The names are recorded all the same, as in LLVM.
        crate::build::drop_unknown(
            target,
            &mut machine.mcpu.clone(),
            &mut machine.mattr.clone(),
        );
    }
    for global in module.globals.ids().collect::<Vec<_>>() {
        let Some(function) = module.globals[global].as_function() else {
            continue;
        };
        let store = &module.attributes;
        let set = store.function(function.attributes);
        let mut added = Vec::new();
        if let (Some(cpu), None) = (&machine.mcpu, store.string(set, "target-cpu")) {
            added.push(Attribute::string("target-cpu", cpu));
        }
        if !machine.mattr.is_empty() {
            let own = store.string(set, "target-features").into_iter();
            let all = own.chain(machine.mattr.iter().map(String::as_bytes));
            let features = all.collect::<Vec<_>>().join(&b',');
            added.push(Attribute::string("target-features", features));
        }
        let set = store.set(store.members(set).iter().cloned().chain(added));
        module.function_mut(global).attributes = store.with_function(function.attributes, set);
    }
}
