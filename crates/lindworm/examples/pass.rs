//! A pass of one's own, inside a pipeline: it removes a `retain` that a `release` follows at once.

use lindworm::{Module, Options, Passes, Result};

const PROGRAM: &str = "
    declare void @retain(ptr)
    declare void @release(ptr)
    define internal void @discard(ptr %object) {
      call void @release(ptr %object)
      ret void
    }
    define void @touch(ptr %object, ptr %other) {
      call void @retain(ptr %object)
      call void @discard(ptr %object)
      call void @retain(ptr %object)
      call void @release(ptr %other)
      ret void
    }";

fn cancel_pairs(module: &Module) -> Result<Module> {
    let mut edits = module.edit();
    for block in module.functions().flat_map(|function| function.blocks()) {
        for (first, second) in block.instructions().zip(block.instructions().skip(1)) {
            if (first.callee(), second.callee()) == (Some("retain"), Some("release"))
                && first.operands().nth(1) == second.operands().nth(1)
            {
                edits.remove(first);
                edits.remove(second);
            }
        }
    }
    edits.apply()
}

fn optimized() -> Result<Module> {
    let mut passes = Passes::new().with("cancel-pairs", |module, _| cancel_pairs(module));
    passes.run(
        &Module::read(PROGRAM)?,
        "inline,cancel-pairs,default<O2>",
        &Options::new(),
    )
}

fn main() -> Result<()> {
    print!("{}", optimized()?);
    Ok(())
}

#[test]
fn only_the_pair_on_one_object_goes() {
    let module = optimized().unwrap();
    let instructions = module.function("touch").unwrap().instructions();
    let callees: Vec<_> = instructions.filter_map(|it| it.callee()).collect();
    assert_eq!(callees, ["retain", "release"]);
}
