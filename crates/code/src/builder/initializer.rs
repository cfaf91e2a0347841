//! Turns a constant into bytes and relocations.
//!
//! Zeros are never written, so the bytes end with the last value that is not zero.

use super::CodeBuilder;
use super::evaluate::{Sum, unrepresentable};
use super::sections::{MAX_STORED, past_stored_limit};
use crate::Distance;
use crate::{Place, Relocation, RelocationKind, SectionId, SymbolId, SymbolKind};
use lindworm_ir::{Constant, ConstantKind, Error, Global, Result, TypeKind};

/// The constant that was rendered last. The buffers are reused.
#[derive(Default)]
pub struct Rendered {
    bytes: Vec<u8>,
    relocations: Vec<Relocation>,
    differences: Vec<Field>,
}

/// A field that holds `plus - minus + addend`.
#[derive(Clone, Copy)]
struct Field {
    offset: u32,
    size: u8,
    plus: SymbolId,
    minus: SymbolId,
    addend: i64,
    stub_will_do: bool,
}

/// A [`Field`] in its section.
pub struct Difference {
    owner: Global,
    section: SectionId,
    field: Field,
}

impl Rendered {
    /// How many bytes come before the final zeros.
    pub fn stored(&self) -> u64 {
        self.bytes.len() as u64
    }

    /// Whether it depends on where the module is loaded.
    pub fn has_addresses(&self) -> bool {
        !self.relocations.is_empty()
    }

    fn field(&mut self, offset: u64, size: usize) -> Result<&mut [u8]> {
        if offset + size as u64 > MAX_STORED {
            return Err(past_stored_limit());
        }
        let range = offset as usize..offset as usize + size;
        if self.bytes.len() < range.end {
            self.bytes.resize(range.end, 0);
        }
        Ok(&mut self.bytes[range])
    }

    fn write(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        self.field(offset, bytes.len())?.copy_from_slice(bytes);
        Ok(())
    }
}

impl CodeBuilder<'_> {
    /// Renders a constant for [`Self::append_rendered`], and returns its size.
    pub(super) fn render(&mut self, constant: Constant) -> Result<u64> {
        let layout = self
            .module
            .types
            .layout(self.module.constant_type(constant))?;
        if layout.scalable {
            return Err(Error::unsupported("a scalable type in an initializer"));
        }
        self.rendered.bytes.clear();
        self.rendered.relocations.clear();
        self.rendered.differences.clear();
        self.render_at(constant, 0)?;
        Ok(layout.size)
    }

    /// Recurses as deep as the type, which has a layout and so is within the limit.
    fn render_at(&mut self, constant: Constant, offset: u64) -> Result<()> {
        let module = self.module;
        let ty = module.constant_type(constant);
        match module.constant(constant) {
            ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => {}
            ConstantKind::Int(bits) | ConstantKind::Float(bits) => {
                let length = (u128::BITS - bits.leading_zeros()).div_ceil(8) as usize;
                if length > 0 {
                    self.rendered.write(offset, &bits.to_le_bytes()[..length])?;
                }
            }
            ConstantKind::Data(bytes) => self.rendered.write(offset, bytes)?,
            ConstantKind::Aggregate(_) if module.types.layout(ty)?.size == 0 => {}
            ConstantKind::Aggregate(fields) if ty.is_struct() => {
                for (&field, field_offset) in fields.iter().zip(module.types.field_offsets(ty)?) {
                    self.render_at(field, offset + field_offset)?;
                }
            }
            ConstantKind::Aggregate(elements)
                if let TypeKind::Array(element, _) = module.types.kind(ty) =>
            {
                let stride = module.types.layout(element)?.size;
                for (index, &element) in elements.iter().enumerate() {
                    self.render_at(element, offset + index as u64 * stride)?;
                }
            }
            _ if offset + module.types.layout(ty)?.store_size > MAX_STORED => {
                return Err(past_stored_limit());
            }
            _ => {
                // Lanes follow each other without padding, whatever their width.
                let width = self.lane_width(constant);
                for lane in 0..self.lane_count(constant) {
                    let sum = self.evaluate_lane(constant, lane)?;
                    let (byte, bit) = (offset + lane * width / 8, lane * width % 8);
                    match sum.plus {
                        _ if sum.is_number() => self.render_number(sum, byte, bit)?,
                        Some(plus) if width.is_multiple_of(8) => {
                            self.render_address(plus, &sum, byte, width)?
                        }
                        Some(_) => return Err(unrepresentable(&format!("{width} bits"))),
                        None => return Err(unrepresentable("a negation")),
                    }
                }
            }
        }
        Ok(())
    }

    fn render_number(&mut self, sum: Sum, offset: u64, bit: u64) -> Result<()> {
        if sum.number.bits() > 0 {
            let (_, bytes) = (sum.number << bit).to_bytes_le();
            let field = self.rendered.field(offset, bytes.len())?;
            field
                .iter_mut()
                .zip(bytes)
                .for_each(|(old, new)| *old |= new);
        }
        Ok(())
    }

    fn render_address(&mut self, plus: SymbolId, sum: &Sum, offset: u64, width: u64) -> Result<()> {
        let kind_of = |symbol: SymbolId| self.code.symbols[symbol.index()].kind;
        if [plus]
            .into_iter()
            .chain(sum.minus)
            .any(|symbol| kind_of(symbol) == SymbolKind::ThreadLocal)
        {
            return Err(Error::new(
                "the address of a thread-local is not a constant",
            ));
        }
        // In a wider integer, the rest is zeros.
        let size = (width / 8).min(8) as u8;
        self.rendered.field(offset, size.into())?;
        let (offset, addend) = (offset as u32, sum.addend(width));
        let kind = match (sum.minus, size) {
            (None, 8) => RelocationKind::Absolute64,
            (None, 4) => RelocationKind::Absolute32,
            (None, _) => return Err(unrepresentable(&format!("{width} bits"))),
            (Some(minus), _) => {
                let stub_will_do = sum.stub_will_do;
                self.rendered.differences.push(Field {
                    offset,
                    size,
                    plus,
                    minus,
                    addend,
                    stub_will_do,
                });
                return Ok(());
            }
        };
        self.rendered.relocations.push(Relocation {
            offset,
            kind,
            symbol: plus,
            addend,
            origin: 0,
        });
        Ok(())
    }

    /// Appends the rendered constant to a section, and returns its offset.
    pub(super) fn append_rendered(
        &mut self,
        owner: Global,
        section: SectionId,
        size: u64,
        alignment: u64,
    ) -> Result<u64> {
        self.check_room(section, size, alignment)?;
        let target = self.code.section_mut(section);
        let start = target.align(alignment);
        if !self.rendered.bytes.is_empty() {
            target.append(&self.rendered.bytes);
        }
        target.size = start + size;
        for mut relocation in self.rendered.relocations.drain(..) {
            relocation.offset += start as u32;
            target.relocations.push(relocation);
        }
        for mut field in self.rendered.differences.drain(..) {
            field.offset += start as u32;
            self.differences.push(Difference {
                owner,
                section,
                field,
            });
        }
        Ok(start)
    }

    pub(super) fn resolve_differences(&mut self) -> Result<()> {
        for Difference {
            owner,
            section,
            field,
        } in std::mem::take(&mut self.differences)
        {
            let name = self.module.globals[owner].name();
            self.resolve_difference(section, field)
                .map_err(|error| error.in_function(name))?;
        }
        Ok(())
    }

    /// A difference from the field's own section is a relocation. One within another is a number.
    fn resolve_difference(&mut self, section: SectionId, field: Field) -> Result<()> {
        let across_sections = || unrepresentable("this difference");
        let base_name = self.code.name(self.code.symbols[field.minus.index()].name);
        if base_name == b"__ImageBase" && field.size == 4 && self.code.target.system.is_windows() {
            self.code.section_mut(section).relocations.push(Relocation {
                offset: field.offset,
                kind: RelocationKind::ImageOffset32,
                symbol: field.plus,
                addend: field.addend,
                origin: 0,
            });
            return Ok(());
        }
        let Place::Section {
            section: base_section,
            offset: base,
        } = self.place(field.minus)
        else {
            return Err(across_sections());
        };
        let addend = field.addend.wrapping_sub_unsigned(base);
        let kind = match field.size {
            4 if field.stub_will_do => Some(RelocationKind::Call32),
            4 => Some(RelocationKind::Relative32),
            8 => Some(RelocationKind::Relative64),
            _ => None,
        };
        let plus = self.code.symbols[field.plus.index()];
        let from_owner = self.code.symbols[field.minus.index()];
        let is_within = kind.is_some()
            && base_section == section
            && (base..base + from_owner.size).contains(&field.offset.into());
        self.code.directives.is_indivisible |= !is_within;
        let target = self.code.section_mut(section);
        match (kind, plus.place) {
            (Some(kind), _) if base_section == section => target.relocations.push(Relocation {
                offset: field.offset,
                kind,
                symbol: field.plus,
                addend: addend.wrapping_add(field.offset.into()),
                origin: 0,
            }),
            (
                _,
                Place::Section {
                    section: home,
                    offset,
                },
            ) if home == base_section && plus.kind != SymbolKind::IndirectFunction => {
                let (bytes, size) = (
                    addend.wrapping_add_unsigned(offset).to_le_bytes(),
                    field.size.into(),
                );
                target.bytes[field.offset as usize..][..size].copy_from_slice(&bytes[..size]);
                if self.code.listing.is_some() {
                    let [from, to] = [base, offset].map(|at| (self.code.add_marker(home, at), 0));
                    let Field {
                        offset,
                        size,
                        addend,
                        ..
                    } = field;
                    let distance = Distance {
                        offset,
                        size,
                        is_packed: false,
                        from,
                        to,
                        addend,
                    };
                    self.code.note_distances(section, [distance]);
                }
            }
            _ => return Err(across_sections()),
        }
        Ok(())
    }
}
