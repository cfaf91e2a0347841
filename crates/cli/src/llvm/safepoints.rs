//! `opt`'s flags for the passes of garbage collection.

use lindworm_ir::attributes::Attribute;
use lindworm_ir::{Module, gc};
use lindworm_opt::Pipeline;

#[derive(clap::Args)]
pub struct Safepoints {
    /// Recompute no derived pointer that costs this much
    #[arg(long, value_name = "COST")]
    spp_rematerialization_threshold: Option<u32>,
    /// Leave without a poll the loops whose count of trips fits in so many bits
    #[arg(long, value_name = "BITS")]
    spp_counted_loop_trip_width: Option<u32>,
    /// Put each poll on its back edge, in a block of its own
    #[arg(long)]
    spp_split_backedge: bool,
    /// Make calls to this C library function safepoints; may be repeated
    #[arg(long, value_name = "NAME")]
    disable_builtin: Vec<String>,
}

impl Safepoints {
    pub fn configure(&self, pipeline: &mut Pipeline) {
        if let Some(cost) = self.spp_rematerialization_threshold {
            let word = format!("rematerialization-threshold={cost}");
            pipeline.add_parameter("rewrite-statepoints-for-gc", &word);
        }
        if let Some(bits) = self.spp_counted_loop_trip_width {
            pipeline.add_parameter(
                "place-safepoints",
                &format!("counted-loop-trip-width={bits}"),
            );
        }
        if self.spp_split_backedge {
            pipeline.add_parameter("place-safepoints", "split-backedge");
        }
    }

    pub fn disable_builtins(&self, module: &mut Module) {
        for name in &self.disable_builtin {
            let managed = module
                .defined_functions()
                .filter(|&it| gc::is_managed_function(module, it));
            for function in Vec::from_iter(managed) {
                let (table, list) = (&module.attributes, module.function(function).attributes);
                let denial = Attribute::string(format!("no-builtin-{name}"), "");
                let list = table.with_function(list, table.with(table.function(list), [denial]));
                module.function_mut(function).attributes = list;
            }
        }
    }
}
