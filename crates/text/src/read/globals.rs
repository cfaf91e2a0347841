//! The syntax of variables, aliases, ifuncs and function headers.

use std::borrow::Cow;

use lindworm_ir::attributes::AttributePlaces;
use lindworm_ir::metadata::Link;
use lindworm_ir::{
    AttributeSet, CodeModel, Definition, DllStorage, Function, GlobalData, GlobalKind, Linkage,
    MetadataKind, Result, Text, ThreadLocalModel, Type, UnnamedAddr, Variable, Visibility,
};
use smallvec::SmallVec;

use super::attributes::Groups;
use super::cursor::Name;
use super::parser::{Extent, Parser};
use super::types::TypeList;
use crate::words;

/// What a global says that cannot be settled until more of the module has been read.
#[derive(Default)]
pub struct Loose<'a> {
    pub comdat: Option<Cow<'a, [u8]>>,
    pub attachments: Vec<(MetadataKind, Link)>,
    pub groups: Groups,
    pub body: Option<Extent>,
}

/// A global as it is written.
pub struct Written<'a> {
    pub name: Name<'a>,
    pub data: GlobalData,
    pub loose: Loose<'a>,
}

/// The words that start every global.
struct Prefix {
    linkage: Option<Linkage>,
    dso_local: bool,
    visibility: Option<Visibility>,
    dll_storage: Option<DllStorage>,
}

impl Prefix {
    fn start(self, name: &Name<'_>, ty: Type, kind: GlobalKind) -> GlobalData {
        let mut data = GlobalData::new(name.text(), ty, kind);
        data.linkage = self.linkage.unwrap_or(Linkage::External);
        data.visibility = self.visibility.unwrap_or(Visibility::Default);
        (data.dso_local, data.dll_storage) = (self.dso_local, self.dll_storage);
        data
    }
}

impl<'a> Parser<'a, '_> {
    fn prefix(&mut self) -> Prefix {
        Prefix {
            linkage: self.eat_known(Linkage::from_keyword),
            dso_local: !self.eat_word("dso_preemptable") && self.eat_word("dso_local"),
            visibility: self.eat_known(Visibility::from_keyword),
            dll_storage: self.eat_known(DllStorage::from_keyword),
        }
    }

    /// Parses `word "text"`, if that is next. An empty text is none.
    fn text_after(&mut self, word: &str) -> Result<Option<Text>> {
        let text = if self.eat_word(word) {
            self.string()?
        } else {
            Cow::default()
        };
        Ok((!text.is_empty()).then(|| self.module.intern_text(&text)))
    }

    /// Parses what follows `comdat` on a global.
    fn comdat_reference(&mut self, name: &Name<'a>) -> Result<Cow<'a, [u8]>> {
        match name {
            _ if self.peek() == b'(' => self.in_parentheses(Self::comdat_name),
            Name::Text(own) => Ok(own.clone()),
            Name::Number(_) => Err(self.error("a global without a name must name its comdat")),
        }
    }

    pub fn comdat_name(&mut self) -> Result<Cow<'a, [u8]>> {
        let at = self.at;
        match (self.peek() == b'$').then(|| self.name()).transpose()? {
            Some(Name::Text(text)) => Ok(text),
            _ => Err(self.error_at(at, "expected the name of a comdat")),
        }
    }

    /// Parses `@name = ...`.
    pub fn global_definition(&mut self) -> Result<Written<'a>> {
        let name = self.name()?;
        self.expect(b'=')?;
        let prefix = self.prefix();
        let thread_local = match self.eat_word("thread_local") {
            true if self.peek() == b'(' => Some(self.in_parentheses(|parser| {
                parser.expect_known("a thread-local model", ThreadLocalModel::from_keyword)
            })?),
            is_local => is_local.then_some(ThreadLocalModel::GeneralDynamic),
        };
        let unnamed_addr = self.eat_known(UnnamedAddr::from_keyword);
        let mut data = match self.sees("alias") || self.sees("ifunc") {
            true => self.indirect_symbol(&name, prefix)?,
            false => self.variable(&name, prefix)?,
        };
        (data.thread_local, data.unnamed_addr) = (thread_local, unnamed_addr);
        let mut written = Written {
            name,
            data,
            loose: Loose::default(),
        };
        while self.eat(b',') {
            self.property(&mut written)?;
        }
        if let Some(variable) = written.data.as_variable_mut() {
            variable.attributes = self.function_attributes(Some(&mut written.loose.groups))?;
        }
        Ok(written)
    }

    fn indirect_symbol(&mut self, name: &Name<'_>, prefix: Prefix) -> Result<GlobalData> {
        let kind = if self.word() == b"alias" {
            GlobalKind::Alias
        } else {
            GlobalKind::IFunc
        };
        let ty = self.ty()?;
        self.expect(b',')?;
        let at = self.at;
        let (pointer, target) = match self.peek_word() {
            b"bitcast" | b"getelementptr" | b"addrspacecast" | b"inttoptr" => self.expression()?,
            _ => self.typed_constant()?,
        };
        let mut data = prefix.start(name, ty, kind(target));
        data.address_space = pointer
            .address_space()
            .ok_or_else(|| self.error_at(at, "expected a pointer"))?;
        Ok(data)
    }

    fn variable(&mut self, name: &Name<'_>, prefix: Prefix) -> Result<GlobalData> {
        let address_space = self.address_space()?.unwrap_or(0);
        let externally_initialized = self.eat_word("externally_initialized");
        let constant = self.eat_word("constant");
        if !constant && !self.eat_word("global") {
            return Err(self.expected("`global` or `constant`"));
        }
        let ty = self.ty()?;
        let initializer = match prefix.linkage {
            Some(Linkage::External | Linkage::ExternWeak) => None,
            _ => Some(self.constant(ty)?),
        };
        let variable = Variable {
            initializer,
            constant,
            externally_initialized,
            ..Variable::default()
        };
        let mut data = prefix.start(name, ty, GlobalKind::Variable(variable));
        data.address_space = address_space;
        Ok(data)
    }

    fn property(&mut self, written: &mut Written<'a>) -> Result<()> {
        let Written { name, data, loose } = written;
        if self.sees("partition") {
            data.partition = self.text_after("partition")?;
        } else if self.peek() == b'!' && !matches!(data.kind, GlobalKind::Alias(_)) {
            loose.attachments.push(self.attachment()?);
        } else if let GlobalKind::Variable(variable) = &mut data.kind {
            if self.eat_word("align") {
                data.align = Some(self.alignment()?);
            } else if self.sees("section") {
                data.section = self.text_after("section")?;
            } else if self.eat_word("comdat") {
                loose.comdat = Some(self.comdat_reference(name)?);
            } else if self.eat_word("code_model") {
                let (at, model) = (self.at, self.string()?);
                let model = CodeModel::from_keyword(&model);
                variable.code_model =
                    Some(model.ok_or_else(|| self.error_at(at, "no such code model"))?);
            } else {
                let meaning = |word| words::meaning(&words::SANITIZERS, word);
                variable.sanitizers |= self.expect_known("a property of a variable", meaning)?;
            }
        } else {
            return Err(self.expected("`partition`"));
        }
        Ok(())
    }

    fn function_attachments(&mut self, loose: &mut Loose<'_>) -> Result<()> {
        while self.peek() == b'!' {
            loose.attachments.push(self.attachment()?);
        }
        Ok(())
    }

    /// Parses a parameter list, and returns whether it ends with `...`.
    pub fn parameters(
        &mut self,
        mut each: impl FnMut(Type, AttributeSet, Option<Name<'a>>, usize) -> Result<()>,
    ) -> Result<bool> {
        let mut variadic = false;
        self.expect(b'(')?;
        self.list(b')', |parser| {
            if variadic {
                return Err(parser.expected("`)`"));
            }
            variadic = parser.eat_ellipsis();
            if variadic {
                return Ok(());
            }
            let (ty, set) = (
                parser.ty()?,
                parser.value_attributes(AttributePlaces::PARAMETER)?,
            );
            let at = parser.at;
            let name = if parser.peek() == b'%' {
                Some(parser.name()?)
            } else {
                None
            };
            each(ty, set, name, at)
        })?;
        Ok(variadic)
    }

    /// Parses what follows `declare` or `define`, and skips the body.
    pub fn function(&mut self, is_definition: bool) -> Result<Written<'a>> {
        let mut loose = Loose::default();
        if !is_definition {
            self.function_attachments(&mut loose)?;
        }
        let (prefix, convention) = (self.prefix(), self.convention()?);
        let result_set = self.value_attributes(AttributePlaces::RESULT)?;
        let (at, result) = (self.at, self.type_or_void()?);
        if self.peek() != b'@' {
            return Err(self.expected("the function's name"));
        }
        let (name, parameters) = (self.name()?, self.at);
        let (mut types, mut sets) = (TypeList::new(), SmallVec::<[_; 8]>::new());
        let variadic = self.parameters(|ty, set, _, _| {
            types.push(ty);
            sets.push(set);
            Ok(())
        })?;
        let ty = self.signature(result, &types, variadic, at)?;
        let mut data = prefix.start(&name, ty, GlobalKind::Function(Function::default()));
        data.unnamed_addr = self.eat_known(UnnamedAddr::from_keyword);
        let code_space = self.module.types.data_layout().program_address_space();
        data.address_space = self.address_space()?.unwrap_or(code_space);
        let own = self.function_attributes(Some(&mut loose.groups))?;
        (data.section, data.partition) =
            (self.text_after("section")?, self.text_after("partition")?);
        if self.eat_word("comdat") {
            loose.comdat = Some(self.comdat_reference(&name)?);
        }
        if self.eat_word("align") {
            data.align = Some(self.alignment()?);
        }
        let collector = self.text_after("gc")?;
        let mut constant_after = |word| match self.eat_word(word) {
            true => self.typed_constant().map(|typed| Some(typed.1)),
            false => Ok(None),
        };
        data.kind = GlobalKind::Function(Function {
            prefix: constant_after("prefix")?,
            prologue: constant_after("prologue")?,
            personality: constant_after("personality")?,
            attributes: self.attribute_list(own, result_set, &sets),
            definition: if is_definition {
                Definition::Deferred
            } else {
                Definition::Declared
            },
            convention,
            collector,
            intrinsic: None,
        });
        if is_definition {
            self.function_attachments(&mut loose)?;
            let start = self.at;
            self.skip_bracketed(b'{', b'}')?;
            loose.body = Some(Extent {
                parameters,
                start,
                end: self.at,
            });
        }
        Ok(Written { name, data, loose })
    }

    /// Parses the `{ 1, 0 }` of a `uselistorder`. We keep no use lists, so it is only checked.
    pub fn use_list_order(&mut self) -> Result<()> {
        let (at, mut order) = (self.at, Vec::<u32>::new());
        self.expect(b'{')?;
        self.list(b'}', |parser| {
            parser.number().map(|index| order.push(index))
        })?;
        let is_changed = !order.is_sorted();
        order.sort_unstable();
        if !is_changed || !order.iter().copied().eq(0..order.len() as u32) {
            return Err(self.error_at(
                at,
                "`uselistorder` needs a permutation that changes the order",
            ));
        }
        Ok(())
    }
}
