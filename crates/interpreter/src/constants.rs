//! Constants and addresses, and the memory that globals start with.

use lindworm_ir::{
    Constant, ConstantKind, Flags, Global, GlobalKind, Linkage, MAX_NESTING, Opcode, Operation,
    Type, sign_extend,
};

use crate::datum::{strict, width};
use crate::memory::{Byte, Kind, offset_of, size_of};
use crate::{Datum, Interpreter, Outcome, operations, unsupported};

impl Interpreter<'_> {
    /// Gives every global an address, and then every variable its first value.
    pub(crate) fn lay_out_globals(&mut self) -> Outcome<()> {
        let module = self.module;
        for (global, data) in module.globals.iter() {
            let size = match data.kind {
                GlobalKind::Variable(_) if !data.is_declaration() => {
                    size_of(module, data.value_type)?
                }
                // A type's description points two words into the table of its kind.
                _ if data.name().starts_with(b"_ZTV") => 16,
                _ => 0,
            };
            let address = self.memory.allocate(size, Kind::Variable)?;
            self.addresses[global.index()] = address;
            self.globals.insert(address, global);
        }
        for (global, data) in module.globals.iter() {
            if let Some((variable, initializer)) = data
                .as_variable()
                .and_then(|it| Some((it, it.initializer?)))
            {
                let address = self.addresses[global.index()];
                self.memory
                    .object(address)
                    .expect("it was made")
                    .bytes
                    .fill(Byte::known(0));
                self.initialize(address, initializer)?;
                self.memory.object(address).expect("it was made").kind = if variable.constant {
                    Kind::Constant
                } else {
                    Kind::Variable
                };
            }
        }
        Ok(())
    }

    fn initialize(&mut self, address: u64, constant: Constant) -> Outcome<()> {
        let (module, ty) = (self.module, self.module.constant_type(constant));
        match module.constant(constant) {
            ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => {}
            ConstantKind::Data(bytes) => {
                let span = self.memory.bytes_mut(address, bytes.len() as u64)?;
                span.iter_mut()
                    .zip(bytes)
                    .for_each(|(byte, &value)| *byte = Byte::known(value));
            }
            ConstantKind::Aggregate(members) if ty.is_aggregate() => {
                for (&member, index) in members.iter().zip(0..) {
                    self.initialize(address + offset_of(module, ty, index)?, member)?;
                }
            }
            _ => {
                let datum = self.constant(constant)?;
                self.memory.store(module, address, ty, &datum)?;
            }
        }
        Ok(())
    }

    /// Aliases join constants into chains of any length, so the depth is counted here.
    pub(crate) fn constant(&self, constant: Constant) -> Outcome<Datum> {
        let depth = self.nesting.get();
        if depth > MAX_NESTING {
            return unsupported(format!(
                "a chain of aliases past the limit of {MAX_NESTING}"
            ));
        }
        self.nesting.set(depth + 1);
        let datum = self.evaluate(constant);
        self.nesting.set(depth);
        datum
    }

    fn evaluate(&self, constant: Constant) -> Outcome<Datum> {
        let (module, ty) = (self.module, self.module.constant_type(constant));
        match module.constant(constant) {
            ConstantKind::Int(bits) | ConstantKind::Float(bits) => Ok(bits.into()),
            ConstantKind::Zero => Datum::filled(module, ty, &|_| 0_u128.into()),
            ConstantKind::Undef => Datum::filled(module, ty, &Datum::anything),
            ConstantKind::Poison => Datum::filled(module, ty, &|_| Datum::Poison),
            ConstantKind::Global(global)
            | ConstantKind::DsoLocalEquivalent(global)
            | ConstantKind::NoCfi(global) => self.address(global),
            ConstantKind::BlockAddress(_, label) => Ok((label.index() as u128 + 1).into()),
            ConstantKind::Expression(expression) => {
                let operands = expression
                    .operands
                    .iter()
                    .map(|&it| self.constant(it))
                    .collect::<Outcome<Vec<_>>>()?;
                let types: Vec<Type> = expression
                    .operands
                    .iter()
                    .map(|&it| module.constant_type(it))
                    .collect();
                match expression.opcode {
                    Opcode::GetElementPtr => self.element_address(
                        expression.flags,
                        expression.source_type,
                        &types,
                        &operands,
                    ),
                    opcode => operations::compute(
                        module,
                        Operation::new(opcode, ty).with_flags(expression.flags),
                        types[0],
                        &operands,
                    ),
                }
            }
            ConstantKind::Aggregate(_) | ConstantKind::Data(_) | ConstantKind::Splat(_) => {
                let count = module
                    .types
                    .element_count(ty)
                    .map_or_else(|| unsupported("a scalable vector"), Ok)?;
                Datum::collect(module, ty, count, |_, index| {
                    self.constant(module.element(constant, index).expect("a member"))
                })
            }
            ConstantKind::InlineAsm(_) => unsupported("inline assembly"),
            ConstantKind::WideInt(_) => unsupported("an integer of more than 128 bits"),
            ConstantKind::PtrAuth(_) => unsupported("a signed pointer"),
        }
    }

    fn address(&self, global: Global) -> Outcome<Datum> {
        let data = &self.module.globals[global];
        let name = || String::from_utf8_lossy(data.name());
        match data.kind {
            _ if data.linkage == Linkage::ExternWeak => Ok(0_u128.into()),
            GlobalKind::Alias(target) => self.constant(target),
            GlobalKind::IFunc(_) => unsupported(format!("the ifunc `{}`", name())),
            // Exceptions compare the addresses of the C++ library's descriptions of types.
            GlobalKind::Variable(_)
                if data.is_declaration() && !data.name().starts_with(b"_ZT") =>
            {
                unsupported(format!("the external variable `{}`", name()))
            }
            _ => Ok(u128::from(self.addresses[global.index()]).into()),
        }
    }

    /// `getelementptr`, with the types of its operands.
    pub(crate) fn element_address(
        &self,
        flags: Flags,
        source: Type,
        types: &[Type],
        operands: &[Datum],
    ) -> Outcome<Datum> {
        let module = self.module;
        crate::datum::lanewise(operands, |lanes| {
            let (mut address, mut ty) = (lanes[0].clone(), source);
            for (level, index) in lanes.iter().enumerate().skip(1) {
                let bits = width(module, module.types.scalar(types[level]))?;
                let (stride, fixed) = if level > 1 && ty.is_struct() {
                    let field = index.definite("a field's index")? as u64;
                    let offset = offset_of(module, ty, field)?;
                    ty = module.types.element(ty, field).expect("a field");
                    (0, offset)
                } else {
                    if let lindworm_ir::TypeKind::Array(element, _) = module.types.kind(ty)
                        && level > 1
                    {
                        ty = element;
                    } else if level > 1 {
                        ty = module.types.scalar(ty);
                    }
                    (size_of(module, ty)?, 0)
                };
                address = strict([&address, index], 64, |[address, index]| {
                    let index = sign_extend(index, bits) as i64;
                    self.advance(
                        flags,
                        address as u64,
                        i128::from(index) * i128::from(stride) + i128::from(fixed),
                    )
                });
            }
            Ok(address.based_on(&lanes[0]))
        })
    }

    /// An address plus an exact offset, unless that breaks a promise.
    fn advance(&self, flags: Flags, address: u64, offset: i128) -> Option<u128> {
        let exact = i128::from(address) + offset;
        let stays = i64::try_from(offset).is_ok() && u64::try_from(exact).is_ok();
        let is_sound = (stays || !flags.contains(Flags::NO_UNSIGNED_SIGNED_WRAP))
            && (offset >= 0 && stays || !flags.contains(Flags::NO_UNSIGNED_WRAP))
            && (offset == 0
                || !flags.contains(Flags::IN_BOUNDS)
                || self.memory.are_in_bounds(address, exact as u64));
        is_sound.then_some(exact as u128)
    }
}
