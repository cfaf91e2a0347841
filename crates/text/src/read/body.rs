//! A body: its arguments, blocks, values, attachments and debug records.

use std::ops::{Deref, DerefMut};

use lindworm_ir::tally::Tally;
use lindworm_ir::verify::usual::Objects;
use lindworm_ir::verify::{BodyVerifier, Place, is_first_class};
use lindworm_ir::{
    Attachment, AttributeSet, Body, BodyDecoder, Bundle, DebugAssignment, DebugOperand,
    DebugRecord, DebugRecordKind, Error, Global, Inst, Metadata, MetadataKind, Module, Opcode,
    Result, Type, Value,
};

use super::cursor::{Cursor, Name};
use super::locals::{Clash, Local, Locals, STAND_INS};
use super::parser::{Extent, Parser, Scratch, Symbols};

/// What one body needs while it is read, kept for the next.
#[derive(Default)]
pub struct Buffers<'a> {
    pub locals: Locals<'a>,
    /// The operands of the instruction being read.
    pub operands: Vec<Value>,
    pub argument_types: Vec<Type>,
    pub argument_sets: Vec<AttributeSet>,
    pub bundles: Vec<Bundle>,
    /// The values of a `!DIArgList` that an old debug intrinsic is given.
    pub listed: Vec<Value>,
    /// The instructions that it leaves uncounted are also those that the verifier must look at.
    pub tally: Tally,
    pub objects: Objects,
    /// Where each instruction starts.
    positions: Vec<u32>,
}

pub struct Decoder<'a> {
    text: &'a [u8],
    symbols: &'a Symbols,
    keeps_names: bool,
    scratch: Scratch<'a>,
    buffers: Buffers<'a>,
    verifier: BodyVerifier,
    /// Whether the tally holds for the last body.
    is_tallied: bool,
}

impl<'a> Decoder<'a> {
    pub fn new(text: &'a [u8], symbols: &'a Symbols, keeps_names: bool) -> Self {
        Self {
            text,
            symbols,
            keeps_names,
            scratch: Scratch::default(),
            buffers: Buffers::default(),
            verifier: BodyVerifier::default(),
            is_tallied: false,
        }
    }
}

impl BodyDecoder for Decoder<'_> {
    fn decode(&mut self, module: &Module, function: Global, body: &mut Body) -> Result<()> {
        self.is_tallied = false;
        let in_function = |error: Error| error.in_function(module.globals[function].name());
        let extent = self.symbols.bodies.get(&function);
        let &extent = extent.ok_or_else(|| in_function(Error::new("the text has no such body")))?;
        let cursor = Cursor::new(self.text, extent.parameters);
        let mut parser = BodyParser {
            parser: Parser::new(cursor, module, self.symbols, &mut self.scratch),
            buffers: &mut self.buffers,
            body,
            function,
            keeps_names: self.keeps_names,
            verifier: &self.verifier,
            first_inst: 0,
            entry_end: 0,
        };
        parser.whole_body(extent).map_err(in_function)?;
        let unusual = Some(&self.buffers.tally.uncounted[..]);
        let finished =
            self.symbols
                .upgrades
                .finish_body(module, function, body, &mut self.verifier, unusual);
        self.is_tallied = finished.map_err(|fault| {
            // An upgrade that drops instructions leaves their positions behind.
            let positions =
                Some(&self.buffers.positions).filter(|it| it.len() == body.inst_count());
            let at = match (fault.place, positions) {
                (Place::Inst(inst), Some(positions)) => positions[inst.index()] as usize,
                _ => extent.parameters,
            };
            in_function(fault.error).at(self.text, at)
        })?;
        Ok(())
    }

    fn tally(&self) -> Option<&Tally> {
        self.is_tallied.then_some(&self.buffers.tally)
    }
}

pub struct BodyParser<'a, 's> {
    pub parser: Parser<'a, 's>,
    pub buffers: &'s mut Buffers<'a>,
    pub body: &'s mut Body,
    pub function: Global,
    keeps_names: bool,
    pub verifier: &'s BodyVerifier,
    /// The index of this block's first instruction; for the entry block, of the first argument.
    pub first_inst: usize,
    /// The index of the entry block's terminator, once it is read. All below is available anywhere.
    pub entry_end: usize,
}

impl<'a, 's> Deref for BodyParser<'a, 's> {
    type Target = Parser<'a, 's>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.parser
    }
}

impl DerefMut for BodyParser<'_, '_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.parser
    }
}

impl<'a> BodyParser<'a, '_> {
    fn whole_body(&mut self, extent: Extent) -> Result<()> {
        self.buffers.locals.reset(extent.end - extent.parameters);
        self.buffers.positions.clear();
        self.buffers.tally.reset(64);
        self.arguments()?;
        self.at = extent.start;
        self.expect(b'{')?;
        if self.peek() == b'}' {
            return Err(self.error("a body needs a block"));
        }
        while self.peek() != b'}' && !self.sees("uselistorder") {
            self.block()?;
            self.first_inst = self.body.inst_count();
            if self.body.block_count() == 1 {
                self.entry_end = self.first_inst - 1;
            }
        }
        while self.eat_word("uselistorder") {
            self.typed_value()?;
            self.expect(b',')?;
            self.use_list_order()?;
        }
        if self.body.inst_count() >= STAND_INS {
            return Err(self.error("the body is past the limit of 2^28 instructions"));
        }
        self.expect(b'}')?;
        if let Err(at) = self.buffers.locals.settle(self.body) {
            self.at = at;
            let name = self.name()?;
            return Err(self.error_at(at, format_args!("`%{name}` is not defined")));
        }
        self.buffers.tally.finish(self.body.inst_count());
        self.bind_labels()
    }

    fn arguments(&mut self) -> Result<()> {
        let signature = self
            .module
            .types
            .signature(self.module.globals[self.function].value_type);
        self.body.reset(&signature.parameters);
        let mut names = smallvec::SmallVec::<[_; 8]>::new();
        self.parameters(|_, _, name, at| {
            names.push((name, at));
            Ok(())
        })?;
        for (argument, (name, at)) in self.body.arguments().zip(names) {
            self.buffers.positions.push(at as u32);
            self.define_inst(name, argument, at)?;
        }
        Ok(())
    }

    fn bind_labels(&mut self) -> Result<()> {
        let mut labels: Vec<_> = self
            .symbols
            .labels
            .get(&self.function)
            .into_iter()
            .flatten()
            .collect();
        labels.sort_unstable_by_key(|(_, (label, _))| *label);
        for (name, &(label, at)) in labels {
            let block = self
                .buffers
                .locals
                .get(name)
                .and_then(|local| local.value.as_block());
            let block = block.ok_or_else(|| {
                self.error_at(at, format_args!("`%{name}` is not a block of the function"))
            })?;
            self.body.labels.push((label, block));
        }
        Ok(())
    }

    #[inline(always)]
    fn define_inst(&mut self, name: Option<Name<'a>>, inst: Inst, at: usize) -> Result<()> {
        if self.keeps_names
            && let Some(Name::Text(text)) = &name
        {
            self.body.set_name(inst, text);
        }
        self.define(
            name,
            Local {
                value: inst.into(),
                ty: self.body.ty(inst),
            },
            at,
        )
    }

    #[inline(always)]
    fn define(&mut self, name: Option<Name<'a>>, local: Local, at: usize) -> Result<()> {
        self.buffers
            .locals
            .define(name, local)
            .map_err(|clash| match clash {
                Clash::Twice => self.error_at(at, "this name is defined twice"),
                Clash::UsedAs(ty) => self.mismatch(at, local.ty, ty),
                Clash::Below(next) => {
                    self.error_at(at, format_args!("expected a number from {next} on"))
                }
            })
    }

    fn block(&mut self) -> Result<()> {
        let (at, name, block) = (self.at, self.eat_label()?, self.body.start_block());
        if self.keeps_names
            && let Some(Name::Text(text)) = &name
        {
            self.body.set_block_name(block, text);
        }
        self.define(
            name,
            Local {
                value: block.into(),
                ty: Type::LABEL,
            },
            at,
        )?;
        loop {
            while self.peek() == b'#' {
                self.debug_record()?;
            }
            let at = self.at;
            // A number gets its own copy of the code, which is spared all handling of text.
            let opcode = match self.usual_result_number() {
                Some(number) => self.named_instruction(Name::Number(number), at)?,
                None if self.peek() == b'%' => {
                    let name = self.name()?;
                    self.expect(b'=')?;
                    self.named_instruction(name, at)?
                }
                None => {
                    let inst = self.whole_instruction(at)?;
                    if self.body.ty(inst) != Type::VOID {
                        self.define_inst(None, inst, at)?;
                    }
                    self.body.opcode(inst)
                }
            };
            if opcode.is_terminator() {
                return Ok(());
            }
        }
    }

    #[inline(always)]
    fn named_instruction(&mut self, name: Name<'a>, at: usize) -> Result<Opcode> {
        let inst = self.whole_instruction(at)?;
        if self.body.ty(inst) == Type::VOID {
            return Err(self.error_at(at, "an instruction without a result cannot have a name"));
        }
        self.define_inst(Some(name), inst, at)?;
        Ok(self.body.opcode(inst))
    }

    #[inline(always)]
    fn whole_instruction(&mut self, at: usize) -> Result<Inst> {
        self.buffers.positions.push(at as u32);
        let inst = match self.usual_instruction() {
            Some(inst) => inst,
            None => self.any_instruction()?,
        };
        if self.peek() == b',' {
            self.attachments(inst)?;
        }
        Ok(inst)
    }

    #[inline(never)]
    fn any_instruction(&mut self) -> Result<Inst> {
        self.buffers.operands.clear();
        let operation = self.instruction()?;
        // A list of known length is copied without a call.
        let inst = match self.buffers.operands[..] {
            [a] => self.body.push(operation, &[a]),
            [a, b] => self.body.push(operation, &[a, b]),
            [a, b, c] => self.body.push(operation, &[a, b, c]),
            ref all => self.body.push(operation, all),
        };
        if operation.opcode != Opcode::Call || self.vouch_for_call(inst).is_none() {
            self.buffers.tally.uncounted.push(inst);
        }
        Ok(inst)
    }

    fn attachments(&mut self, inst: Inst) -> Result<()> {
        let first = self.body.attachments.len();
        while self.eat(b',') {
            let (kind, link) = self.attachment()?;
            let node = self.ready(link)?;
            let own = &mut self.body.attachments[first..];
            match own.iter_mut().find(|earlier| earlier.kind == kind) {
                _ if kind == MetadataKind::DBG => self.body.set_location(inst, Some(node)),
                Some(earlier) => earlier.node = node,
                None => self.body.attachments.push(Attachment { inst, kind, node }),
            }
        }
        Ok(())
    }

    /// Takes a comma, unless there is none or the instruction's attachments follow it.
    #[inline(always)]
    pub fn eat_inner_comma(&mut self) -> bool {
        let mut ahead = self.cursor;
        let is_inner = ahead.eat(b',') && ahead.peek() != b'!';
        if is_inner {
            self.at = ahead.at;
        }
        is_inner
    }

    /// Parses a value that must have this type.
    #[inline]
    pub fn value(&mut self, ty: Type) -> Result<Value> {
        let at = self.at;
        if let Some(number) = self.eat_local_number()
            && let Some(local) = self.buffers.locals.get(&Name::Number(number))
            && local.ty == ty
        {
            return Ok(local.value);
        }
        self.at = at;
        self.other_value(ty)
    }

    #[inline(never)]
    fn other_value(&mut self, ty: Type) -> Result<Value> {
        if self.peek() != b'%' {
            return self.constant(ty).map(Value::from);
        }
        let (at, name) = (self.at, self.name()?);
        match self.buffers.locals.get(&name) {
            Some(local) if local.ty == ty => Ok(local.value),
            Some(local) => Err(self.mismatch(at, local.ty, ty)),
            None if is_first_class(&self.module.types, ty) => {
                Ok(self.buffers.locals.await_definition(name, ty, at))
            }
            None => Err(self.error_at(at, "no value can have this type")),
        }
    }

    #[inline]
    pub fn typed_value(&mut self) -> Result<(Type, Value)> {
        let ty = self.ty()?;
        Ok((ty, self.value(ty)?))
    }

    /// Parses an operand of this type.
    #[inline(always)]
    pub fn operand(&mut self, ty: Type) -> Result<()> {
        let value = self.value(ty)?;
        self.buffers.operands.push(value);
        Ok(())
    }

    /// Parses a type and an operand of that type.
    #[inline]
    pub fn typed_operand(&mut self) -> Result<Type> {
        let ty = self.ty()?;
        self.operand(ty).map(|()| ty)
    }

    /// Parses a comma, a type and an operand of that type.
    #[inline]
    pub fn next_operand(&mut self) -> Result<Type> {
        self.expect(b',')?;
        self.typed_operand()
    }

    /// Parses `label %block` as an operand.
    #[inline]
    pub fn block_operand(&mut self) -> Result<()> {
        self.expect_word("label")?;
        self.operand(Type::LABEL)
    }

    /// Parses a value or an argument list that debug information describes, or other metadata.
    pub fn described(&mut self) -> Result<DebugOperand> {
        let value = |parser: &mut Self| match (parser.at, parser.typed_value()?) {
            (at, (Type::LABEL | Type::METADATA, _)) => {
                Err(parser.error_at(at, "metadata cannot hold this type"))
            }
            (_, (_, value)) => Ok(value),
        };
        if self.peek() != b'!' {
            return value(self).map(DebugOperand::One);
        }
        if !self.eat_word("!DIArgList") {
            let link = self.metadata()?;
            return Ok(DebugOperand::One(self.ready(link)?.into()));
        }
        self.expect(b'(')?;
        let (mut values, mut more) = (Vec::new(), !self.eat(b')'));
        while more {
            values.push(value(self)?);
            more = self.more(b')')?;
        }
        Ok(DebugOperand::List(values.into()))
    }

    /// Parses a node and the mark that follows it.
    fn node_before(&mut self, mark: u8) -> Result<Metadata> {
        let link = self.node()?;
        self.expect(mark)?;
        self.ready(link)
    }

    fn debug_record(&mut self) -> Result<()> {
        self.expect(b'#')?;
        let kind = self.expect_known("a debug record", DebugRecordKind::from_keyword)?;
        self.expect(b'(')?;
        let is_label = kind == DebugRecordKind::Label;
        let mut operand = DebugOperand::List(Box::default());
        if !is_label {
            operand = self.described()?;
            self.expect(b',')?;
        }
        let variable = self.node_before(b',')?;
        let expression = if is_label {
            None
        } else {
            Some(self.node_before(b',')?)
        };
        let mut assignment = None;
        if kind == DebugRecordKind::Assign {
            let id = self.node_before(b',')?;
            let DebugOperand::One(address) = self.described()? else {
                return Err(self.error("an address cannot be a list"));
            };
            self.expect(b',')?;
            assignment = Some(DebugAssignment {
                id,
                address,
                address_expression: self.node_before(b',')?,
            });
        }
        let (location, before) = (self.node_before(b')')?, self.body.next_inst());
        self.body.debug_records.push(DebugRecord {
            before,
            kind,
            operand,
            variable,
            expression,
            location,
            assignment,
        });
        Ok(())
    }
}
