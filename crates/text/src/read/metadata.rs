//! Metadata: references, strings, tuples and, by their schema, the specialised nodes.

use lindworm_ir::metadata::{Field, FieldKind, FieldSchema, Link, Node, NodeKind, dwarf};
use lindworm_ir::{Constant, Metadata, MetadataKind, Result, Type};
use num_bigint::Sign;
use smallvec::SmallVec;

use super::cursor::Name;
use super::literals::wrapped;
use super::parser::{Forward, Parser, Promise};

/// A node whose operands may not have their ids yet.
pub struct Draft {
    pub node: Node,
    pub links: SmallVec<[Link; 16]>,
}

impl Forward<'_> {
    fn new_slot(&mut self, number: Option<u32>, at: usize) -> u32 {
        self.slots.push(Promise { id: number, at });
        self.slots.len() as u32 - 1
    }

    /// The slot of the graph for `!number`.
    pub fn slot_of(&mut self, number: u32, at: usize) -> u32 {
        self.metadata_slots.get(number).unwrap_or_else(|| {
            let slot = self.new_slot(Some(number), at);
            self.metadata_slots.insert(number, slot);
            slot
        })
    }
}

/// The fields that `spFlags` has replaced, and the bits that each sets when true.
const OLD_SUBPROGRAM_FLAGS: [(&str, u64); 3] = [
    ("isLocal", dwarf::DISPFlagLocalToUnit),
    ("isDefinition", dwarf::DISPFlagDefinition),
    ("isOptimized", dwarf::DISPFlagOptimized),
];

impl Parser<'_, '_> {
    /// Parses `!kind node`.
    #[inline]
    pub fn attachment(&mut self) -> Result<(MetadataKind, Link)> {
        let kind = if self.eat_word("!dbg") {
            MetadataKind::DBG
        } else {
            self.module.metadata.kind(&self.cursor.metadata_name()?)
        };
        Ok((kind, self.node()?))
    }

    /// The id of metadata in a body, where all of it has one.
    #[inline]
    pub fn ready(&self, link: Link) -> Result<Metadata> {
        match link {
            Link::Ready(id) => Ok(id),
            _ => Err(self.expected("metadata")),
        }
    }

    /// Parses a reference to a node, or a node in place.
    pub fn node(&mut self) -> Result<Link> {
        let at = self.at;
        if self.peek() == b'!'
            && self.byte(at + 1).is_ascii_digit()
            && let Name::Number(number) = self.name()?
        {
            return match &mut self.scratch.forward {
                Some(forward) => Ok(Link::Slot(forward.slot_of(number, at))),
                None => match self.symbols.metadata.get(number) {
                    Some(id) => Ok(Link::Ready(id)),
                    None => Err(self.error_at(at, format_args!("`!{number}` is not defined"))),
                },
            };
        }
        let Draft { mut node, links } = self.nested(|parser| parser.draft(false))?;
        let store = &self.module.metadata;
        if let Some(forward) = &mut self.scratch.forward {
            let slot = forward.new_slot(None, at);
            forward.graph.define_node(store, slot, node, &links);
            return Ok(Link::Slot(slot));
        }
        node.operands = links.iter().map(|&link| self.ready(link).ok()).collect();
        Ok(Link::Ready(store.add(node)))
    }

    /// Parses a node, a string or a constant.
    pub fn metadata(&mut self) -> Result<Link> {
        if self.peek() != b'!' {
            let at = self.at;
            return match self.ty()? {
                Type::METADATA => {
                    Err(self.error_at(at, "metadata is written without the type `metadata` here"))
                }
                ty => self
                    .constant(ty)
                    .map(|constant| self.constant_link(constant)),
            };
        }
        let mut ahead = self.cursor;
        if ahead.eat(b'!') && ahead.peek() == b'"' {
            self.cursor = ahead;
            return Ok(Link::Ready(
                self.module.metadata.add_string(self.cursor.string()?),
            ));
        }
        self.node()
    }

    fn constant_link(&self, constant: Constant) -> Link {
        Link::Ready(self.module.metadata.add_constant(constant))
    }

    fn metadata_or_null(&mut self) -> Result<Link> {
        if self.eat_word("null") {
            Ok(Link::Null)
        } else {
            self.metadata()
        }
    }

    fn operands(&mut self, links: &mut SmallVec<[Link; 16]>) -> Result<()> {
        self.expect(b'{')?;
        self.list(b'}', |parser| {
            parser.metadata_or_null().map(|link| links.push(link))
        })
    }

    /// Parses `!{...}` or a specialised node.
    pub fn draft(&mut self, distinct: bool) -> Result<Draft> {
        let at = self.at;
        let is_specialised = self.sees_metadata_name();
        if !self.eat(b'!') {
            return Err(self.expected("a metadata node"));
        }
        let kind = match is_specialised {
            true => self.expect_known("a kind of node", |word| {
                NodeKind::from_name(str::from_utf8(word).ok()?)
            })?,
            false => NodeKind::Tuple,
        };
        let node = if kind == NodeKind::Expression {
            self.debug_expression()?
        } else {
            Node::new(kind)
        };
        let mut draft = Draft {
            links: SmallVec::from_elem(Link::Null, node.operands.len()),
            node,
        };
        draft.node.distinct = distinct;
        match kind {
            NodeKind::Tuple => self.operands(&mut draft.links)?,
            NodeKind::Expression => {}
            _ => self.fields(&mut draft, at)?,
        }
        Ok(draft)
    }

    fn debug_expression(&mut self) -> Result<Node> {
        let mut elements = SmallVec::<[u64; 8]>::new();
        self.expect(b'(')?;
        self.list(b')', |parser| {
            let named = |word| {
                dwarf::OPERATIONS
                    .number(word)
                    .or_else(|| dwarf::ENCODINGS.number(word))
            };
            elements.push(match parser.peek() {
                b'D' => parser.expect_known("a DWARF operation", named)?,
                _ => parser.number()?,
            });
            Ok(())
        })?;
        Ok(Node::expression(&elements))
    }

    fn fields(&mut self, draft: &mut Draft, at: usize) -> Result<()> {
        let kind = draft.node.kind;
        let (mut seen, mut old_flags) = (0_u64, dwarf::DISPFlagDefinition);
        self.expect(b'(')?;
        self.list(b')', |parser| {
            let at = parser.at;
            let name = parser
                .eat_field()
                .ok_or_else(|| parser.expected("the name of a field"))?;
            let is_it = |schema: &FieldSchema| schema.field.name().as_bytes() == name;
            let Some(position) = kind.fields().iter().position(is_it) else {
                match crate::words::meaning(&OLD_SUBPROGRAM_FLAGS, name) {
                    Some(bit) if kind == NodeKind::Subprogram => {
                        old_flags = old_flags & !bit | (bit * parser.boolean()?)
                    }
                    None if kind == NodeKind::Subprogram && name == b"virtuality" => {
                        old_flags |= parser.named(&dwarf::VIRTUALITIES, 2)?
                    }
                    _ => {
                        return Err(parser
                            .error_at(at, format_args!("`!{}` has no such field", kind.name())));
                    }
                }
                return Ok(());
            };
            if seen >> position & 1 != 0 {
                return Err(parser.error_at(at, "this field is given twice"));
            }
            seen |= 1 << position;
            parser.field(draft, &kind.fields()[position])
        })?;
        let is_given = |field| {
            kind.fields()
                .iter()
                .position(|it| it.field == field)
                .is_some_and(|it| seen >> it & 1 != 0)
        };
        if let Some(missing) = kind
            .fields()
            .iter()
            .find(|it| it.required && !is_given(it.field))
        {
            return Err(self.error_at(
                at,
                format_args!(
                    "`!{}` needs the field `{}`",
                    kind.name(),
                    missing.field.name()
                ),
            ));
        }
        if kind == NodeKind::Subprogram && !is_given(Field::SubprogramFlags) {
            draft.node.set_number(Field::SubprogramFlags, old_flags);
        }
        match broken_rule(draft, is_given) {
            Some(rule) => Err(self.error_at(at, format_args!("this `!{}` {rule}", kind.name()))),
            None => Ok(()),
        }
    }

    fn boolean(&mut self) -> Result<u64> {
        self.expect_known("`true` or `false`", |word| {
            crate::words::meaning(&[("false", 0), ("true", 1)], word)
        })
    }

    fn bounded(&mut self, most: u64) -> Result<u64> {
        let at = self.at;
        let too_large = |parser: &Self| {
            parser.error_at(at, format_args!("the number is past the limit of {most}"))
        };
        self.number().and_then(|number| {
            if number <= most {
                Ok(number)
            } else {
                Err(too_large(self))
            }
        })
    }

    fn named(&mut self, names: &dwarf::Names, most: u64) -> Result<u64> {
        if self.sees_integer() {
            return self.bounded(most);
        }
        let example = names.0[0].0;
        self.eat_known(|word| names.number(word))
            .ok_or_else(|| self.expected(format_args!("a name such as `{example}`")))
    }

    fn field(&mut self, draft: &mut Draft, schema: &FieldSchema) -> Result<()> {
        let number = match schema.kind {
            FieldKind::Unsigned(most) => self.bounded(most)?,
            FieldKind::Signed => i64::from(self.signed::<i32>()?) as u64,
            FieldKind::Bool => self.boolean()?,
            FieldKind::Named(names, most) => self.named(names, most)?,
            FieldKind::Bits(names) => {
                let mut bits = self.named(names, u32::MAX.into())?;
                while self.eat(b'|') {
                    bits |= self.named(names, u32::MAX.into())?;
                }
                bits
            }
            FieldKind::List => return self.operands(&mut draft.links),
            _ => {
                draft.links[usize::from(schema.slot)] =
                    self.operand_field(draft.node.kind, schema)?;
                return Ok(());
            }
        };
        draft.node.set_number(schema.field, number);
        Ok(())
    }

    fn operand_field(&mut self, owner: NodeKind, schema: &FieldSchema) -> Result<Link> {
        let (at, module) = (self.at, self.module);
        let constant = match schema.kind {
            FieldKind::Text => {
                let text = self.string()?;
                let is_kept = !text.is_empty() || schema.field == Field::Source;
                return Ok(is_kept.then(|| module.metadata.add_string(text)).into());
            }
            FieldKind::Size if self.sees_integer() => match self.number::<u64>()? {
                0 => return Ok(Link::Null),
                size => module.int(Type::I64, size as i64),
            },
            FieldKind::Bound if self.sees_integer() => match self.signed::<i64>()? {
                bound if owner == NodeKind::GenericSubrange => {
                    return Ok(Link::Ready(
                        module
                            .metadata
                            .add(Node::expression(&[dwarf::DW_OP_consts, bound as u64])),
                    ));
                }
                ..-1 if schema.field == Field::Count => {
                    return Err(self.error_at(at, "a count is at least -1"));
                }
                bound => module.int(Type::I64, bound),
            },
            FieldKind::WideInt => {
                // With room for a sign, it reads the same whether or not `isUnsigned` is set.
                let number = self.big_integer()?;
                let is_narrow = i64::try_from(&number).is_ok();
                let bits = if is_narrow {
                    64
                } else {
                    (number.bits() + 1).min(Type::MAX_INT_BITS.into()) as u32
                };
                if number.sign() == Sign::Minus && self.sees_unsigned_mark() {
                    return Err(self.error_at(at, "an unsigned enumerator cannot be negative"));
                }
                module.wide_int(Type::int(bits), &wrapped(&number, bits))
            }
            _ => return self.metadata_or_null(),
        };
        Ok(self.constant_link(constant))
    }

    fn sees_unsigned_mark(&self) -> bool {
        let mut ahead = self.cursor;
        ahead.eat(b',') && ahead.eat_field() == Some(b"isUnsigned") && ahead.sees("true")
    }
}

/// What is wrong with a node's fields taken together, if anything.
fn broken_rule(draft: &Draft, is_given: impl Fn(Field) -> bool) -> Option<&'static str> {
    use NodeKind::*;
    let node = &draft.node;
    let is_null = |field| {
        node.kind
            .field(field)
            .is_some_and(|it| draft.links[usize::from(it.slot)] == Link::Null)
    };
    let is_definition = node.number(Field::SubprogramFlags) & dwarf::DISPFlagDefinition != 0;
    Some(match node.kind {
        CompileUnit | AssignId if !node.distinct => "must be `distinct`",
        Subprogram if is_definition && !node.distinct => {
            "is a definition, so it must be `distinct`"
        }
        Location | LexicalBlock | LexicalBlockFile | LocalVariable | Label
            if is_null(Field::Scope) =>
        {
            "needs a scope"
        }
        CompileUnit if is_null(Field::File) => "needs a file",
        CompileUnit if is_given(Field::Language) == is_given(Field::SourceLanguageName) => {
            "needs either `language` or `sourceLanguageName`"
        }
        CompileUnit if is_given(Field::SourceLanguageVersion) && is_given(Field::Language) => {
            "needs `sourceLanguageName` for its version"
        }
        File if is_given(Field::Checksum) != is_given(Field::ChecksumKind) => {
            "needs both `checksumkind` and `checksum`"
        }
        GlobalVariable if is_given(Field::Name) && is_null(Field::Name) => {
            "cannot have an empty name"
        }
        _ => return None,
    })
}
