//! `opt`

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use lindworm_driver::Target;
use lindworm_ir::attributes::Attribute;
use lindworm_ir::edit::Editor;
use lindworm_ir::verify::{BodyVerifier, Fault, verify};
use lindworm_ir::{Error, Global, Module, Result};
use lindworm_opt::{Observer, PASSES, Pass, Pipeline, Remarks};

use super::convert::{Output, set_layout};
use super::flags::Machine;
use crate::files::{self, Input};
use crate::report;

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

/// What to do around each pass. Everything is shown on standard error.
#[derive(clap::Args)]
struct Watch {
    /// Show the IR before each pass
    #[arg(long)]
    print_before_all: bool,

    /// Show the IR after each pass
    #[arg(long)]
    print_after_all: bool,

    /// Show the IR before these passes
    #[arg(long, value_name = "PASSES", value_delimiter = ',')]
    print_before: Vec<String>,

    /// Show the IR after these passes
    #[arg(long, value_name = "PASSES", value_delimiter = ',')]
    print_after: Vec<String>,

    /// Verify the IR after each pass
    #[arg(long)]
    verify_each: bool,

    /// Show what was inlined, packed or outlined, and why not
    #[arg(long)]
    remarks: bool,

    /// Show the time that each pass took
    #[arg(long)]
    time_passes: bool,
}

pub fn main(arguments: Arguments) -> Result<()> {
    if arguments.print_passes {
        let row = |pass: &Pass| format!("{:28} {}\n", pass.name, pass.summary);
        return files::print(&PASSES.iter().map(row).collect::<String>());
    }
    let preset = (arguments.level.as_ref()).map(|level| format!("default<O{level}>"));
    let text = preset.or(arguments.passes.clone()).unwrap_or_default();
    let mut pipeline: Pipeline = text.parse()?;
    arguments.safepoints.configure(&mut pipeline);
    if arguments.print_pipeline_passes {
        return files::print(&format!("{pipeline}\n"));
    }
    let watch = &arguments.watch;
    for name in watch.print_before.iter().chain(&watch.print_after) {
        name.parse::<Pipeline>()?;
    }

    let input = Input::open(&arguments.input)?;
    let mut module = input.read_with(|module| retarget(module, &arguments))?;
    if arguments.strip_debug {
        lindworm_ir::upgrade::strip_debug_info(&mut module);
    }
    set_processor(&mut module, &arguments.machine);
    arguments.safepoints.disable_builtins(&mut module);
    let mut watcher = Watcher {
        watch,
        started: Instant::now(),
        times: BTreeMap::new(),
        remarks: Remarks::new(watch.remarks),
    };
    input.blame(pipeline.run(&mut module, &mut watcher))?;
    if !arguments.disable_verify && !text.is_empty() {
        let verified = verify(&module).map_err(|fault| broken("the passes", &fault.error));
        input.blame(verified)?;
    }
    report(format_args!("{}", watcher.remarks));
    watcher.report_times();
    if arguments.disable_output {
        return Ok(());
    }
    arguments.output.write(&module)
}

/// As in LLVM, a module without a data layout gets its triple's, if we know that.
fn retarget(module: &mut Module, arguments: &Arguments) -> Result<()> {
    if let Some(triple) = &arguments.machine.mtriple {
        module.triple.clone_from(triple);
    }
    if module.types.data_layout().as_str().is_empty()
        && let Ok(target) = module.triple.parse::<Target>()
    {
        target.adopt(module)?;
    }
    set_layout(module, arguments.data_layout.as_deref())
}

/// Records `-mcpu` on the functions that name no processor, and adds `-mattr` to every function.
fn set_processor(module: &mut Module, machine: &Machine) {
    if machine.mcpu.is_none() && machine.mattr.is_empty() {
        return;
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

fn broken(culprit: &str, error: &Error) -> Error {
    let blamed = Error::new(format!("{culprit} left invalid IR: {}", error.message()));
    match error.function() {
        Some(function) => blamed.in_function(function.as_bytes()),
        None => blamed,
    }
}

struct Watcher<'a> {
    watch: &'a Watch,
    started: Instant,
    times: BTreeMap<&'static str, Duration>,
    remarks: Remarks,
}

fn dump(moment: &str, name: &str, module: &Module, function: Option<Global>) {
    let (subject, text) = match function {
        Some(function) => (
            lindworm_ir::spelling::name(module.globals[function].name()).to_string(),
            lindworm_text::print_function(module, function),
        ),
        None => ("[module]".into(), lindworm_text::print(module)),
    };
    report(format_args!(
        "; *** IR Dump {moment} {name} on {subject} ***\n{text}"
    ));
}

/// The printer takes bodies from a module, so an open one goes into a copy.
fn dump_open(moment: &str, name: &str, editor: &Editor) {
    let mut module = editor.module.clone();
    module.set_body(editor.function, Box::new(editor.finish()));
    dump(moment, name, &module, Some(editor.function));
}

impl Watch {
    fn prints_before(&self, pass: &str) -> bool {
        self.print_before_all || self.print_before.iter().any(|name| name == pass)
    }

    fn prints_after(&self, pass: &str) -> bool {
        self.print_after_all || self.print_after.iter().any(|name| name == pass)
    }
}

impl Observer for Watcher<'_> {
    fn remarks(&mut self) -> Option<&mut Remarks> {
        Some(&mut self.remarks)
    }

    fn before(&mut self, pass: &'static Pass, module: &Module, function: Option<Global>) {
        if self.watch.prints_before(pass.name) {
            dump("Before", pass.name, module, function);
        }
        self.started = Instant::now();
    }

    fn after(
        &mut self,
        pass: &'static Pass,
        module: &Module,
        function: Option<Global>,
    ) -> Result<()> {
        self.charge(pass.name);
        if self.watch.prints_after(pass.name) {
            dump("After", pass.name, module, function);
        }
        self.check(pass.name, || match function {
            Some(function) => {
                let body = module.globals[function].body().expect("a loaded function");
                BodyVerifier::default().verify(module, function, body)
            }
            None => verify(module),
        })
    }

    fn before_edit(&mut self, pass: &'static str, editor: &Editor) {
        self.charge("default");
        if self.watch.prints_before(pass) {
            dump_open("Before", pass, editor);
        }
    }

    fn after_edit(&mut self, pass: &'static str, editor: &Editor) -> Result<()> {
        self.charge(pass);
        if self.watch.prints_after(pass) {
            dump_open("After", pass, editor);
        }
        self.check(pass, || {
            BodyVerifier::default().verify(editor.module, editor.function, &editor.finish())
        })
    }
}

impl Watcher<'_> {
    /// Counts the time since the last event toward a pass.
    fn charge(&mut self, pass: &'static str) {
        if self.watch.time_passes {
            let started = std::mem::replace(&mut self.started, Instant::now());
            *self.times.entry(pass).or_default() += self.started - started;
        }
    }

    fn check(&self, pass: &str, verify: impl FnOnce() -> Result<(), Fault>) -> Result<()> {
        let verified = if self.watch.verify_each {
            verify()
        } else {
            Ok(())
        };
        verified.map_err(|fault| broken(&format!("the pass `{pass}`"), &fault.error))
    }

    fn report_times(self) {
        if !self.watch.time_passes {
            return;
        }
        let total: Duration = self.times.values().sum();
        let mut rows: Vec<_> = self.times.into_iter().collect();
        rows.sort_by_key(|&(_, time)| std::cmp::Reverse(time));
        for (name, time) in rows.into_iter().chain([("total", total)]) {
            let share = 100.0 * time.div_duration_f64(total.max(Duration::from_nanos(1)));
            let milliseconds = 1e3 * time.as_secs_f64();
            report(format_args!(
                "{milliseconds:10.3} ms {share:5.1}%  {name}\n"
            ));
        }
    }
}
