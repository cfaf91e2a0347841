//! An ordinary inkwell program. It prints 42.

use inkwell::OptimizationLevel;
use inkwell::context::Context;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let context = Context::create();
    let (module, builder) = (context.create_module("sum"), context.create_builder());
    let int = context.i32_type();
    let function = module.add_function("sum", int.fn_type(&[int.into(); 2], false), None);
    builder.position_at_end(context.append_basic_block(function, "entry"));
    let [left, right] = [0, 1].map(|index| function.get_params()[index].into_int_value());
    builder.build_return(Some(&builder.build_int_add(left, right, "total")?))?;

    let engine = module.create_jit_execution_engine(OptimizationLevel::Default)?;
    // SAFETY: The function has this type, and only adds.
    let total = unsafe {
        engine
            .get_function::<unsafe extern "C" fn(i32, i32) -> i32>("sum")?
            .call(40, 2)
    };
    println!("{total}");
    Ok(())
}
