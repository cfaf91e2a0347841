//! `extract-blocks<function=NAME;blocks=FIRST+SECOND>`: extracts the region that a user names.

use lindworm_ir::{Block, Error, Module, Result};
use rustc_hash::FxHashMap;

use super::extract_region;
use crate::Parameters;

pub fn run(module: &mut Module, parameters: &Parameters) -> Result<()> {
    let given = parameters.value("function").zip(parameters.value("blocks"));
    let usage = || Error::new("`extract-blocks` needs `function=NAME;blocks=FIRST+SECOND`");
    let (name, blocks) = given.ok_or_else(usage)?;
    let function = module.globals.find(name.as_bytes());
    let found = function.and_then(|it| Some((it, module.globals[it].body()?)));
    let (function, body) =
        found.ok_or_else(|| Error::new(format!("the module defines no function `{name}`")))?;
    let by_name: FxHashMap<&[u8], Block> =
        body.blocks().map(|it| (body.block_name(it), it)).collect();
    let find = |block: &str| {
        let found = by_name
            .get(block.as_bytes())
            .copied()
            .filter(|_| !block.is_empty());
        found.ok_or_else(|| {
            Error::new(format!("there is no block `{block}`")).in_function(name.as_bytes())
        })
    };
    let blocks = blocks.split('+').map(find).collect::<Result<Vec<_>>>()?;
    extract_region(module, function, &blocks).map(drop)
}
