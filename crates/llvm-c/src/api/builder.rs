//! The builder: its position, and what it attaches to each instruction.

use crate::ffi::Object;
use crate::prelude::*;

pub struct Builder {
    scope: Scope,
    place: Option<Place>,
    /// Whether it inserts ahead of the debug records at its place.
    is_ahead: bool,
    location: Option<Metadata>,
    accuracy: Option<Metadata>,
}

impl Object for Builder {
    #[inline]
    fn scope(&self) -> Option<Scope> {
        Some(self.scope)
    }
}

impl Builder {
    #[inline]
    pub fn block(&self, cx: &Context) -> Option<Block> {
        let block = match self.place? {
            Place::Before(inst) => cx.open.block_of(inst),
            Place::End(block) => Some(block).filter(|&it| !cx.open.is_erased(it.into())),
        };
        Some(block.or_stop("the builder's position has been erased or removed"))
    }

    #[inline]
    fn module(&self, cx: &Context) -> Option<usize> {
        cx.node(cx.function_of(self.block(cx)?.into())?).module
    }

    pub fn required_module(&self, cx: &Context) -> usize {
        self.module(cx)
            .or_stop("the builder's position is in no module")
    }

    /// Has sizes and alignments follow the module that it builds in.
    #[inline]
    pub fn use_layout(&self, cx: &mut Context) {
        if let Some(module) = self.module(cx) {
            cx.use_layout_of(module);
        }
    }

    #[inline]
    fn place(&self, cx: &mut Context, inst: Inst) {
        if let (Some(_), Some(place)) = (self.block(cx), self.place) {
            // Debug records never stand before a phi.
            match self.is_ahead || cx.open.opcode(inst) == Opcode::Phi {
                true => cx.open.place_ahead(inst, place),
                false => cx.open.place(inst, place),
            }
        }
        if self.location.is_some() {
            cx.open.set_location(inst, self.location);
        }
    }

    /// Makes an instruction, whatever its operands are.
    #[inline]
    pub fn insert(
        &self,
        cx: &mut Context,
        operation: Operation,
        operands: &[Value],
        name: &[u8],
    ) -> Inst {
        let inst = cx.open.create(operation, operands);
        self.place(cx, inst);
        cx.give_name(inst.into(), name);
        if let Some(accuracy) = self.accuracy
            && operation.opcode != Opcode::FCmp
            && super::instructions::LLVMCanValueUseFastMathFlags(cx, inst.into())
        {
            cx.open.attach(inst, MetadataKind::FPMATH, accuracy);
        }
        inst
    }

    /// The same, unless they are all constants and the result is one too.
    #[inline]
    pub fn compute(
        &self,
        cx: &mut Context,
        operation: Operation,
        operands: &[Value],
        name: &[u8],
    ) -> Value {
        if operands.iter().all(|it| it.as_constant().is_some()) {
            self.use_layout(cx);
            if let Some(constant) = super::expressions::evaluate(cx, operation, operands) {
                return constant.into();
            }
        }
        self.insert(cx, operation, operands, name).into()
    }
}

pub fn LLVMCreateBuilderInContext(context: ContextRef) -> Box<Builder> {
    Box::new(Builder {
        scope: context.0,
        place: None,
        is_ahead: false,
        location: None,
        accuracy: None,
    })
}

family! { LLVMCreateBuilderInContext: LLVMCreateBuilder(GLOBAL); }

pub fn LLVMDisposeBuilder(_builder: Option<Box<Builder>>) {}

pub fn LLVMGetBuilderContext(builder: &Builder) -> ContextRef {
    ContextRef(builder.scope)
}

/// Before an instruction, the builder takes its location.
pub fn position(
    cx: &Context,
    is_ahead: bool,
    builder: &mut Builder,
    block: Block,
    before: Option<Inst>,
) {
    (builder.place, builder.is_ahead) = (
        Some(before.map_or(Place::End(block), Place::Before)),
        is_ahead,
    );
    if let Some(inst) = before {
        builder.location = cx.open.location(inst);
    }
}

family! { position:
    LLVMPositionBuilder(false);
    LLVMPositionBuilderBeforeDbgRecords(true);
}

pub fn position_before(cx: &Context, is_ahead: bool, builder: &mut Builder, inst: Inst) {
    let block = cx
        .open
        .block_of(inst)
        .or_stop("the instruction is in no block");
    position(cx, is_ahead, builder, block, Some(inst));
}

family! { position_before:
    LLVMPositionBuilderBefore(false);
    LLVMPositionBuilderBeforeInstrAndDbgRecords(true);
}

/// The builder follows a block into another context.
pub fn LLVMPositionBuilderAtEnd(builder: &mut Builder, block: Option<Scoped<Block>>) {
    if let Some(Scoped(scope, _)) = block.filter(|it| it.0 != builder.scope) {
        *builder = *LLVMCreateBuilderInContext(ContextRef(scope));
    }
    (builder.place, builder.is_ahead) = (block.map(|it| Place::End(it.1)), false);
}

pub fn LLVMClearInsertionPosition(builder: &mut Builder) {
    builder.place = None;
}

pub fn LLVMGetInsertBlock(cx: &Context, builder: &Builder) -> Option<Block> {
    match builder.place? {
        Place::End(block) => Some(block),
        Place::Before(_) => builder.block(cx),
    }
}

pub fn LLVMInsertIntoBuilderWithName(cx: &mut Context, builder: &Builder, inst: Inst, name: Name) {
    if cx.instruction(inst.into()).is_none() || cx.open.block_of(inst).is_some() {
        stop!("expected an instruction that is in no block");
    }
    builder.place(cx, inst);
    cx.rename(inst.into(), name);
}

pub fn LLVMInsertIntoBuilder(cx: &mut Context, builder: &Builder, inst: Inst) {
    LLVMInsertIntoBuilderWithName(cx, builder, inst, b"");
}

pub fn LLVMGetCurrentDebugLocation2(builder: &Builder) -> Option<Metadata> {
    builder.location
}

pub fn LLVMSetCurrentDebugLocation2(builder: &mut Builder, location: Option<Metadata>) {
    builder.location = location;
}

pub fn LLVMGetCurrentDebugLocation(cx: &Context, builder: &Builder) -> Value {
    builder
        .location
        .unwrap_or_else(|| cx.ir.metadata.add_tuple([]))
        .into()
}

pub fn LLVMSetCurrentDebugLocation(cx: &Context, builder: &mut Builder, location: Option<Value>) {
    builder.location = location.map(|it| cx.value_node(it));
}

pub fn LLVMSetInstDebugLocation(cx: &mut Context, builder: &Builder, inst: Inst) {
    if builder.location.is_some() {
        cx.open.set_location(inst, builder.location);
    }
}

family! { LLVMSetInstDebugLocation: LLVMAddMetadataToInst(); }

pub fn LLVMBuilderGetDefaultFPMathTag(builder: &Builder) -> Option<Metadata> {
    builder.accuracy
}

pub fn LLVMBuilderSetDefaultFPMathTag(builder: &mut Builder, tag: Option<Metadata>) {
    builder.accuracy = tag;
}
