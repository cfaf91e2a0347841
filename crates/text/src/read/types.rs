//! Types, with the typed pointers of LLVM 14 read as `ptr`.

use lindworm_ir::verify::check_compound_type;
use lindworm_ir::{Result, TargetType, Type, TypeKind, VectorType};
use smallvec::SmallVec;

use super::parser::{Parser, Promise};

pub type TypeList = SmallVec<[Type; 8]>;

impl Parser<'_, '_> {
    /// Parses any type but `void`.
    #[inline(always)]
    pub fn ty(&mut self) -> Result<Type> {
        let at = self.at;
        match self.type_or_void()? {
            Type::VOID => Err(self.error_at(at, "only a function's result can be `void`")),
            ty => Ok(ty),
        }
    }

    #[inline]
    pub fn type_or_void(&mut self) -> Result<Type> {
        let Some(next) = self
            .text
            .get(self.at..)
            .and_then(|rest| rest.first_chunk::<5>())
        else {
            return self.any_type();
        };
        // The commonest types, when what follows shows that they are whole.
        let (ty, after, length) = match *next {
            [b'p', b't', b'r', one, two] => (Type::PTR, [one, two], 3),
            [b'i', b'3', b'2', one, two] => (Type::I32, [one, two], 3),
            [b'i', b'6', b'4', one, two] => (Type::I64, [one, two], 3),
            [b'i', b'1', b'6', one, two] => (Type::I16, [one, two], 3),
            [b'i', b'8', one, two, _] => (Type::I8, [one, two], 2),
            [b'i', b'1', one, two, _] => (Type::I1, [one, two], 2),
            _ => return self.any_type(),
        };
        match after {
            [b',', _] => self.at += length,
            [b' ', b'%' | b'@' | b'-' | b'0'..=b'9' | b'b'..=b'z'] => self.at += length + 1,
            _ => return self.any_type(),
        }
        Ok(ty)
    }

    fn any_type(&mut self) -> Result<Type> {
        let at = self.at;
        let is_opaque_pointer = self.sees("ptr");
        let mut ty = match self.peek() {
            b'%' => self.named_type()?,
            b'[' | b'<' | b'{' => self.nested(Self::bracketed_type)?,
            _ => self.keyword_type()?,
        };
        loop {
            ty = match self.peek() {
                b'(' => self.nested(|parser| parser.function_type(ty, at))?,
                b'*' if is_opaque_pointer && ty.is_pointer() => {
                    return Err(self.error("`ptr*` is invalid: use `ptr`"));
                }
                b'*' => self.typed_pointer(ty)?,
                b'a' if self.sees("addrspace") && !(is_opaque_pointer && ty.is_pointer()) => {
                    self.typed_pointer(ty)?
                }
                _ => return Ok(ty),
            };
        }
    }

    fn typed_pointer(&mut self, pointee: Type) -> Result<Type> {
        if matches!(
            pointee,
            Type::VOID | Type::LABEL | Type::METADATA | Type::TOKEN | Type::X86_AMX
        ) {
            return Err(self.error(format_args!(
                "a pointer to {pointee:?} is invalid: use `ptr`"
            )));
        }
        let space = self.address_space()?.unwrap_or(0);
        self.expect(b'*').map(|()| Type::pointer(space))
    }

    fn keyword_type(&mut self) -> Result<Type> {
        let at = self.at;
        Ok(match self.word() {
            b"ptr" => Type::pointer(self.address_space()?.unwrap_or(0)),
            b"label" => Type::LABEL,
            b"void" => Type::VOID,
            b"double" => Type::DOUBLE,
            b"float" => Type::FLOAT,
            b"half" => Type::HALF,
            b"bfloat" => Type::BFLOAT,
            b"x86_fp80" => Type::X86_FP80,
            b"fp128" => Type::FP128,
            b"ppc_fp128" => Type::PPC_FP128,
            b"metadata" => Type::METADATA,
            b"token" => Type::TOKEN,
            b"x86_amx" => Type::X86_AMX,
            b"x86_mmx" => self.module.types.vector(Type::I64, 1),
            b"target" => self.nested(|parser| parser.target_type(at))?,
            [b'i', digits @ ..] if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit) => {
                let allowed = 1..=u64::from(Type::MAX_INT_BITS);
                let bits = self.digits(at + 1).0.filter(|bits| allowed.contains(bits));
                let message = "an integer's width must be from 1 to the limit of 2^23 bits";
                Type::int(bits.ok_or_else(|| self.error_at(at, message))? as u32)
            }
            _ => {
                self.at = at;
                return Err(self.expected("a type"));
            }
        })
    }

    /// Parses `addrspace(N)`, if that is next.
    #[inline]
    pub fn address_space(&mut self) -> Result<Option<u32>> {
        match self.eat_word("addrspace") {
            true => self.in_parentheses(Self::address_space_number).map(Some),
            false => Ok(None),
        }
    }

    fn address_space_number(&mut self) -> Result<u32> {
        let (at, layout) = (self.at, self.module.types.data_layout());
        let space = match self.peek() {
            b'"' => match &*self.string()? {
                b"A" => Some(layout.alloca_address_space()),
                b"G" => Some(layout.global_address_space()),
                b"P" => Some(layout.program_address_space()),
                _ => None,
            },
            _ => match self.number()? {
                space @ ..=Type::MAX_ADDRESS_SPACE => Some(space),
                _ => {
                    return Err(
                        self.error_at(at, "the address space is past the limit of 2^24 - 1")
                    );
                }
            },
        };
        space.ok_or_else(|| self.error_at(at, "invalid address space"))
    }

    fn named_type(&mut self) -> Result<Type> {
        let at = self.at;
        let name = self.name()?;
        if let Some(named) = self.symbols.types.get(&name) {
            self.abbreviated += named.length;
            return self.reach(named.depth).map(|()| named.ty);
        }
        let Some(forward) = &mut self.scratch.forward else {
            return Err(self.error_at(at, format_args!("the type `%{name}` is not defined")));
        };
        let promise = forward
            .types
            .entry(name)
            .or_insert_with_key(|name| Promise {
                id: self.module.types.identified_struct(name.text()),
                at,
            });
        Ok(promise.id)
    }

    /// Whether a struct's `{` or `<{` is next.
    pub fn sees_struct(&self) -> bool {
        let mut ahead = self.cursor;
        ahead.eat(b'<');
        ahead.peek() == b'{'
    }

    /// Parses the fields of a struct, and says whether it is packed.
    pub fn struct_fields(&mut self) -> Result<(TypeList, bool)> {
        let (packed, mut fields) = (self.eat(b'<'), TypeList::new());
        self.expect(b'{')?;
        self.list(b'}', |parser| parser.ty().map(|field| fields.push(field)))?;
        if packed {
            self.expect(b'>')?;
        }
        Ok((fields, packed))
    }

    fn bracketed_type(&mut self) -> Result<Type> {
        let (at, types) = (self.at, &self.module.types);
        let ty = if self.sees_struct() {
            let (fields, packed) = self.struct_fields()?;
            let is_right = |ty| {
                types
                    .as_struct(ty)
                    .is_some_and(|it| (it.fields, it.packed) == (&fields, packed))
            };
            self.scratch.types.get(&fields[..], is_right, || {
                types.literal_struct(&fields, packed)
            })
        } else if self.eat(b'[') {
            let length = self.number()?;
            self.expect_word("x")?;
            let element = self.ty()?;
            self.expect(b']')?;
            self.array_type(element, length)
        } else {
            self.expect(b'<')?;
            let scalable = self.eat_word("vscale");
            if scalable {
                self.expect_word("x")?;
            }
            let lanes = self.number()?;
            self.expect_word("x")?;
            let vector = VectorType {
                element: self.ty()?,
                lanes,
                scalable,
            };
            self.expect(b'>')?;
            self.scratch.types.get(
                vector,
                |ty| types.as_vector(ty) == Some(vector),
                || types.vector_of(vector),
            )
        };
        self.checked(ty, at)
    }

    fn checked(&self, ty: Type, at: usize) -> Result<Type> {
        self.locate(at, check_compound_type(&self.module.types, ty).map(|()| ty))
    }

    pub fn array_type(&mut self, element: Type, length: u64) -> Type {
        let types = &self.module.types;
        let is_right = |ty| match types.kind(ty) {
            TypeKind::Array(inner, count) => (inner, count) == (element, length),
            _ => false,
        };
        self.scratch
            .types
            .get((element, length), is_right, || types.array(element, length))
    }

    fn function_type(&mut self, result: Type, at: usize) -> Result<Type> {
        let (mut parameters, mut variadic) = (TypeList::new(), false);
        self.expect(b'(')?;
        self.list(b')', |parser| {
            if variadic {
                return Err(parser.expected("`)`"));
            }
            variadic = parser.eat_ellipsis();
            if !variadic {
                parameters.push(parser.ty()?);
            }
            Ok(())
        })?;
        self.signature(result, &parameters, variadic, at)
    }

    /// The function type with these parts.
    pub fn signature(
        &mut self,
        result: Type,
        parameters: &[Type],
        variadic: bool,
        at: usize,
    ) -> Result<Type> {
        let (types, key) = (&self.module.types, (result, parameters, variadic));
        let is_right = |ty| {
            types
                .as_function(ty)
                .is_some_and(|it| (it.result, &*it.parameters, it.variadic) == key)
        };
        let ty = self.scratch.types.get(key, is_right, || {
            types.function(result, parameters, variadic)
        });
        self.checked(ty, at)
    }

    fn target_type(&mut self, at: usize) -> Result<Type> {
        self.expect(b'(')?;
        let name = self.string()?.into();
        let (mut types, mut integers) = (Vec::new(), Vec::new());
        while self.more(b')')? {
            if integers.is_empty() && !self.sees_integer() {
                types.push(self.type_or_void()?);
            } else {
                integers.push(self.number()?);
            }
        }
        let target = TargetType {
            name,
            types: types.into(),
            integers: integers.into(),
        };
        self.checked(self.module.types.target(&target), at)
    }
}
