//! Constants.
//!
//! At module level a global may be only reserved, so nothing here asks the module for a
//! constant's type.

use lindworm_ir::verify::{check_inline_asm, is_first_class};
use lindworm_ir::{Constant, ConstantKind, Flags, Global, InlineAsm, Result, Type, TypeKind};
use smallvec::SmallVec;

use super::cursor::Name;
use super::literals::wrapped;
use super::parser::{Parser, Promise};
use crate::words;

pub type Typed = (Type, Constant);

impl<'a> Parser<'a, '_> {
    pub fn typed_constant(&mut self) -> Result<Typed> {
        let ty = self.ty()?;
        Ok((ty, self.constant(ty)?))
    }

    /// Parses a constant that must have this type.
    #[inline]
    pub fn constant(&mut self, ty: Type) -> Result<Constant> {
        if ty.is_int()
            && let Some(number) = self.eat_small_integer()
        {
            return Ok(self.module.int(ty, number));
        }
        self.other_constant(ty)
    }

    fn other_constant(&mut self, ty: Type) -> Result<Constant> {
        let (at, module) = (self.at, self.module);
        let word = match self.peek() {
            b'@' => return self.global(Some(ty)).map(Constant::from),
            b'[' | b'{' | b'<' => return self.nested(|parser| parser.aggregate(ty)),
            b'-' | b'+' | b'0'..=b'9' if ty.is_float() => {
                return Ok(module.float(ty, self.float(ty)?));
            }
            _ if self.sees_integer() => {
                let Some(bits) = ty.int_bits() else {
                    return Err(self.not_of_type(at, ty));
                };
                return Ok(module.wide_int(ty, &wrapped(&self.big_integer()?, bits)));
            }
            b'%' => return Err(self.error("a local value cannot stand here")),
            _ => self.word(),
        };
        let is_value =
            is_first_class(&module.types, ty) && !matches!(ty, Type::LABEL | Type::METADATA);
        let constant = match word {
            b"null" => ty.is_pointer().then(|| module.zero(ty)),
            b"true" | b"false" => (ty == Type::I1).then(|| Constant::bool(word == b"true")),
            b"none" => (ty == Type::TOKEN).then(|| module.zero(ty)),
            b"undef" => is_value.then(|| self.plain(ty, ConstantKind::Undef)),
            b"poison" => is_value.then(|| self.plain(ty, ConstantKind::Poison)),
            b"zeroinitializer" => {
                (is_value && self.has_zero(ty)).then(|| self.plain(ty, ConstantKind::Zero))
            }
            b"c" => {
                let bytes = self.string()?;
                let fits = ty == self.array_type(Type::I8, bytes.len() as u64);
                fits.then(|| module.data(ty, &bytes))
            }
            b"splat" => {
                let (lane_type, lane) =
                    self.nested(|parser| parser.in_parentheses(Self::typed_constant))?;
                (ty.is_vector() && module.types.scalar(ty) == lane_type)
                    .then(|| module.splat(ty, lane))
            }
            b"blockaddress" => Some(self.block_address(Some(ty))?),
            b"dso_local_equivalent" => {
                let function = self.function_reference(Some(ty))?;
                Some(module.make_constant(ty, ConstantKind::DsoLocalEquivalent(function)))
            }
            b"no_cfi" => {
                Some(module.make_constant(ty, ConstantKind::NoCfi(self.global(Some(ty))?)))
            }
            _ => {
                self.at = at;
                let (found, constant) = self.expression()?;
                if found != ty {
                    return Err(self.mismatch(at, found, ty));
                }
                Some(constant)
            }
        };
        constant.ok_or_else(|| self.not_of_type(at, ty))
    }

    #[cold]
    fn not_of_type(&self, at: usize, ty: Type) -> lindworm_ir::Error {
        self.error_at(
            at,
            format_args!(
                "this is not a constant of type {}",
                self.module.types.display(ty)
            ),
        )
    }

    fn has_zero(&self, ty: Type) -> bool {
        let TypeKind::Target(target) = self.module.types.kind(ty) else {
            return true;
        };
        let is_image = matches!(&*target.name, b"spirv.Image" | b"spirv.SignedImage");
        target.name.starts_with(b"spirv.") && !is_image
            || matches!(&*target.name, b"aarch64.svcount" | b"riscv.vector.tuple")
    }

    /// `undef`, `poison` or `zeroinitializer`.
    fn plain(&mut self, ty: Type, kind: ConstantKind<'_>) -> Constant {
        let module = self.module;
        let is_right = |it| module.constant_type(it) == ty && module.constant(it) == kind;
        self.scratch
            .constants
            .get((ty, kind), is_right, || module.make_constant(ty, kind))
    }

    /// The global with this name, if it has been defined.
    #[inline]
    pub fn find_global(&self, name: &Name<'_>) -> Option<Global> {
        match name {
            Name::Number(number) => self.symbols.numbered_globals.get(*number),
            Name::Text(text) => self
                .symbols
                .upgrades
                .retired(text)
                .or_else(|| self.module.globals.find(text)),
        }
    }

    /// Parses `@name`, whose address must have this type.
    pub fn global(&mut self, ty: Option<Type>) -> Result<Global> {
        let at = self.at;
        if self.peek() != b'@' {
            return Err(self.expected("a global"));
        }
        let name = self.name()?;
        let (global, found) = match (self.find_global(&name), &mut self.scratch.forward) {
            (Some(global), _) => (
                global,
                Some(Type::pointer(self.module.globals[global].address_space)),
            ),
            (None, Some(forward)) if ty.is_none_or(Type::is_pointer) => {
                let new = || Promise {
                    id: (self.module.globals.reserve(), None),
                    at,
                };
                let (global, promised) = &mut forward.globals.entry(name).or_insert_with(new).id;
                *promised = promised.or(ty);
                (*global, *promised)
            }
            (None, Some(_)) => {
                return Err(self.error_at(at, "the address of a global is a pointer"));
            }
            (None, None) => return Err(self.error_at(at, format_args!("`@{name}` is not defined"))),
        };
        match (found, ty) {
            (Some(found), Some(wanted)) if found != wanted => Err(self.mismatch(at, found, wanted)),
            _ => Ok(global),
        }
    }

    fn function_reference(&mut self, ty: Option<Type>) -> Result<Global> {
        let (at, id) = (self.at, self.global(ty)?);
        match &mut self.scratch.forward {
            Some(forward) => forward.functions.push(Promise { id, at }),
            None if self.module.globals[id].value_type.is_function() => {}
            None => return Err(self.error_at(at, "expected a function")),
        }
        Ok(id)
    }

    /// Parses what follows `blockaddress`. The module level asks for every label that a body will.
    pub fn block_address(&mut self, ty: Option<Type>) -> Result<Constant> {
        self.expect(b'(')?;
        let function = self.function_reference(ty)?;
        self.expect(b',')?;
        let at = self.at;
        if self.peek() != b'%' {
            return Err(self.expected("a block"));
        }
        let name = self.name()?.into_owned();
        self.expect(b')')?;
        let label = match &mut self.scratch.forward {
            Some(forward) => {
                let labels = forward.labels.entry(function).or_default();
                Some(
                    *labels
                        .entry(name)
                        .or_insert_with(|| (self.module.new_label(), at)),
                )
            }
            None => self
                .symbols
                .labels
                .get(&function)
                .and_then(|labels| labels.get(&name).copied()),
        };
        let (label, _) = label.ok_or_else(|| self.error_at(at, "no such block"))?;
        Ok(self.module.make_constant(
            ty.unwrap_or(Type::PTR),
            ConstantKind::BlockAddress(function, label),
        ))
    }

    fn aggregate(&mut self, ty: Type) -> Result<Constant> {
        let (at, types) = (self.at, &self.module.types);
        let is_struct = self.sees_struct();
        let is_angled = self.eat(b'<');
        let (close, suits) = if is_struct {
            self.expect(b'{')?;
            (
                b'}',
                types
                    .as_struct(ty)
                    .is_some_and(|it| it.packed == is_angled && !it.opaque),
            )
        } else if is_angled {
            (b'>', ty.is_vector())
        } else {
            self.expect(b'[')?;
            (b']', ty.is_array())
        };
        let mut elements = SmallVec::<[Constant; 16]>::new();
        self.list(close, |parser| {
            let (at, (found, element)) = (parser.at, parser.typed_constant()?);
            match types.element(ty, elements.len() as u64) {
                Some(wanted) if wanted != found => return Err(parser.mismatch(at, found, wanted)),
                _ => elements.push(element),
            }
            Ok(())
        })?;
        if is_struct && is_angled {
            self.expect(b'>')?;
        }
        if !suits || types.element_count(ty) != Some(elements.len() as u64) {
            return Err(self.not_of_type(at, ty));
        }
        Ok(match close {
            b']' if elements.is_empty() => self.module.poison(ty),
            _ => self.module.aggregate(ty, &elements),
        })
    }

    /// Parses the flags among `allowed` that come next.
    #[inline(always)]
    pub fn flags(&mut self, allowed: Flags) -> Flags {
        // Most often a type is next, and no flag starts as `ptr` or `i32` does.
        match (self.peek(), self.byte(self.at + 1)) {
            (b'a'..=b'o' | b'r' | b's', b'a'..=b'z') => self.some_flags(allowed),
            _ => Flags::empty(),
        }
    }

    fn some_flags(&mut self, allowed: Flags) -> Flags {
        let mut flags = Flags::empty();
        let meaning =
            |word| words::meaning(&words::FLAGS, word).filter(|&flag| allowed.contains(flag));
        while let Some(flag) = self.eat_known(meaning) {
            flags |= flag;
        }
        flags
    }

    /// Parses what follows `asm`. Its function type is not known until the call's arguments are.
    pub fn inline_asm(&mut self) -> Result<InlineAsm> {
        let [side_effects, align_stack, intel_dialect, can_unwind] =
            ["sideeffect", "alignstack", "inteldialect", "unwind"].map(|word| self.eat_word(word));
        let template = self.string()?.into();
        self.expect(b',')?;
        let constraints = self.string()?.into();
        Ok(InlineAsm {
            function_type: Type::VOID,
            template,
            constraints,
            side_effects,
            align_stack,
            intel_dialect,
            can_unwind,
        })
    }

    pub fn inline_asm_constant(&self, asm: &InlineAsm, at: usize) -> Result<Constant> {
        self.locate(at, check_inline_asm(self.module, asm))?;
        Ok(self
            .module
            .make_constant(Type::PTR, ConstantKind::InlineAsm(asm)))
    }
}
