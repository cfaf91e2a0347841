//! `call`, `invoke` and `callbr`.

use lindworm_ir::attributes::AttributePlaces;
use lindworm_ir::intrinsics::is_target_specific;
use lindworm_ir::{
    AttributeSet, Bundle, Call, Constant, DebugOperand, Flags, Global, InlineAsm, Opcode,
    Operation, Result, Tail, Type, Value, ValueKind, upgrade,
};

use super::attributes::Groups;
use super::body::BodyParser;
use super::cursor::Name;

/// A callee, as far as it is known before the arguments give the call its type.
enum Callee<'a> {
    Known(Value),
    Global(Global),
    Asm(Box<InlineAsm>),
    /// A global that is not declared, which an intrinsic need not be.
    Undeclared(Name<'a>),
}

impl<'a> BodyParser<'a, '_> {
    pub fn call(&mut self, opcode: Opcode, tail: Option<Tail>) -> Result<Operation> {
        let flags = self.flags(if opcode == Opcode::Call {
            Flags::FAST
        } else {
            Flags::empty()
        });
        let convention = self.convention()?;
        let result_set = self.value_attributes(AttributePlaces::RESULT)?;
        let code_space = self.module.types.data_layout().program_address_space();
        let pointer = Type::pointer(self.address_space()?.unwrap_or(code_space));
        let written_type = self.type_or_void()?;
        let (at, callee) = (self.at, self.callee(pointer)?);
        self.buffers.operands.push(Constant::NULL.into());
        self.arguments_in_parentheses(tail == Some(Tail::Must))?;
        let argument_count = self.buffers.argument_types.len() as u32;
        let function_type = self.call_type(written_type, &callee, at)?;
        self.buffers.operands[0] = self.settle_callee(callee, function_type, at)?;

        let mut own = AttributeSet::EMPTY;
        if self.peek() != b'%' {
            let mut groups = Groups::new();
            own = self.function_attributes(Some(&mut groups))?;
            own = self.with_groups(own, &groups);
        }
        let attributes = self
            .parser
            .attribute_list(own, result_set, &self.buffers.argument_sets);
        self.buffers.bundles.clear();
        if self.eat(b'[') {
            self.bundles()?;
        }
        if opcode != Opcode::Call {
            self.destinations(opcode)?;
        }
        self.buffers.operands.append(&mut self.buffers.listed);
        let ty = self.module.types.signature(function_type).result;
        self.check_fast_math(flags, ty, at)?;
        let call = Call {
            function_type,
            attributes,
            convention,
            tail,
            argument_count,
        };
        Ok(Operation::new(opcode, ty)
            .with_flags(flags)
            .with(self.body.add_call(call, &self.buffers.bundles)))
    }

    fn callee(&mut self, pointer: Type) -> Result<Callee<'a>> {
        if self.eat_word("asm") {
            return Ok(Callee::Asm(Box::new(self.inline_asm()?)));
        }
        if self.peek() != b'@' {
            return self.value(pointer).map(Callee::Known);
        }
        let (at, name) = (self.at, self.name()?);
        let Some(global) = self.find_global(&name) else {
            return Ok(Callee::Undeclared(name));
        };
        match Type::pointer(self.module.globals[global].address_space) {
            found if found == pointer => Ok(Callee::Global(global)),
            found => Err(self.mismatch(at, found, pointer)),
        }
    }

    /// The type of the call: as written, or else made of the written result and the arguments.
    fn call_type(&mut self, written: Type, callee: &Callee<'_>, at: usize) -> Result<Type> {
        if written.is_function() {
            return Ok(written);
        }
        let arguments = &self.buffers.argument_types[..];
        if let Callee::Global(global) = *callee {
            let declared = self.module.globals[global].value_type;
            let signature = self.module.types.as_function(declared);
            if signature.is_some_and(|it| {
                it.result == written && *it.parameters == *arguments && !it.variadic
            }) {
                return Ok(declared);
            }
        }
        self.parser.signature(written, arguments, false, at)
    }

    fn settle_callee(
        &mut self,
        callee: Callee<'_>,
        function_type: Type,
        at: usize,
    ) -> Result<Value> {
        match callee {
            Callee::Known(value) => Ok(value),
            Callee::Global(global) => {
                let data = &self.module.globals[global];
                let is_overload =
                    data.value_type != function_type && is_target_specific(data.name());
                let overload = is_overload
                    .then(|| upgrade::declare_called(self.module, data.name(), function_type));
                Ok(overload.flatten().unwrap_or(global).into())
            }
            Callee::Asm(mut asm) => {
                asm.function_type = function_type;
                self.inline_asm_constant(&asm, at).map(Value::from)
            }
            Callee::Undeclared(name) => {
                match upgrade::declare_called(self.module, name.text(), function_type) {
                    Some(global) => Ok(global.into()),
                    None if name.text().starts_with(b"llvm.") => Err(self.error_at(
                        at,
                        format_args!("`@{name}` is not an intrinsic with this signature"),
                    )),
                    None => Err(self.error_at(at, format_args!("`@{name}` is not defined"))),
                }
            }
        }
    }

    fn arguments_in_parentheses(&mut self, must_tail: bool) -> Result<()> {
        self.buffers.argument_types.clear();
        self.buffers.argument_sets.clear();
        self.buffers.listed.clear();
        self.expect(b'(')?;
        // A `musttail` call passes its caller's variadic arguments on, and says so with `...`.
        let forwards = must_tail
            && self
                .module
                .types
                .signature(self.module.globals[self.function].value_type)
                .variadic;
        let mut more = !self.eat(b')');
        while more {
            if forwards && self.eat_ellipsis() {
                return self.expect(b')');
            }
            let ty = self.ty()?;
            let set = self.value_attributes(AttributePlaces::PARAMETER)?;
            self.argument(ty)?;
            self.buffers.argument_types.push(ty);
            self.buffers.argument_sets.push(set);
            more = self.more(b')')?;
        }
        if forwards {
            Err(self.expected("`...` at the end of the arguments"))
        } else {
            Ok(())
        }
    }

    /// Parses an operand that may be metadata.
    #[inline]
    pub fn argument(&mut self, ty: Type) -> Result<()> {
        if ty != Type::METADATA {
            return self.operand(ty);
        }
        let store = &self.parser.module.metadata;
        let argument = match self.described()? {
            DebugOperand::One(value) => match value.kind() {
                ValueKind::Inst(inst) => Value::wrapped(inst),
                ValueKind::Constant(constant) => store.add_constant(constant).into(),
                _ => value,
            },
            DebugOperand::List(values) => {
                self.buffers.listed.extend(values);
                store.add_tuple([]).into()
            }
        };
        self.buffers.operands.push(argument);
        Ok(())
    }

    fn bundles(&mut self) -> Result<()> {
        loop {
            let tag = self.parser.module.intern_text(&self.string()?);
            self.expect(b'(')?;
            let (mut operand_count, mut more) = (0, !self.eat(b')'));
            while more {
                let ty = self.ty()?;
                self.argument(ty)?;
                operand_count += 1;
                more = self.more(b')')?;
            }
            self.buffers.bundles.push(Bundle { tag, operand_count });
            if !self.more(b']')? {
                return Ok(());
            }
        }
    }

    fn destinations(&mut self, opcode: Opcode) -> Result<()> {
        self.expect_word("to")?;
        self.block_operand()?;
        if opcode == Opcode::CallBr {
            return self.block_list();
        }
        self.expect_word("unwind")?;
        self.block_operand()
    }
}
