//! The verifier as a pass, and a pass that gives it something to find.

use lindworm_ir::verify::{self, BodyVerifier};
use lindworm_ir::{Block, Body, Global, Module, Opcode, Operation, Result, Type};

use crate::Parameters;

pub fn verify(module: &mut Module, _: &Parameters) -> Result<()> {
    Ok(verify::verify(module)?)
}

pub fn verify_body(
    module: &Module,
    function: Global,
    body: &mut Body,
    _: &Parameters,
) -> Result<()> {
    let mut verifier = BodyVerifier::default();
    verifier.verify(module, function, body)?;
    Ok(verifier.verify_debug_info(module, function, body)?)
}

/// Adds a block that branches to the entry, which nothing may do.
pub fn break_body(_: &Module, _: Global, body: &mut Body, _: &Parameters) -> Result<()> {
    body.start_block();
    body.push(
        Operation::new(Opcode::Br, Type::VOID),
        &[Block::ENTRY.into()],
    );
    Ok(())
}
