//! Inline assembly whose template holds no instruction: barriers, and `black_box`.
//!
//! Such a template leaves every register as it was, so an output is the input that shares its
//! register, if any. No tier moves a store, so nothing has to be emitted but a bar to loads.

use lindworm_ir::{Error, InlineAsm, Inst, Result, Type};

use super::Terms;
use crate::{Selector, Step, Target, Term};

/// Whether a template is only white space and comments.
fn is_empty(mut template: &[u8]) -> bool {
    loop {
        template = template.trim_ascii_start();
        let end: &[u8] = match template {
            [] => return true,
            [b'/', b'*', ..] => b"*/",
            [b'#', ..] | [b'/', b'/', ..] => b"\n",
            _ => return false,
        };
        let rest = &template[1..];
        match rest.windows(end.len()).position(|window| window == end) {
            Some(position) => template = &rest[position + end.len()..],
            None => return end == b"\n",
        }
    }
}

/// One constraint, of which only the first alternative counts.
#[derive(Clone, Copy)]
struct Constraint<'a> {
    is_output: bool,
    /// Whether the operand is the address of the value.
    is_indirect: bool,
    code: &'a [u8],
}

impl<'a> Constraint<'a> {
    /// Clobbers and labels have no operand, and give `None`.
    fn parse(text: &'a [u8]) -> Option<Self> {
        let first = text.split(|&byte| byte == b'|').next()?;
        let modifiers = first.iter().take_while(|byte| b"=*&%".contains(byte));
        let (modifiers, code) = first.split_at(modifiers.count());
        (!matches!(code, [] | [b'~' | b'!', ..])).then(|| Self {
            is_output: modifiers.contains(&b'='),
            is_indirect: modifiers.contains(&b'*'),
            code,
        })
    }

    fn register_name(self) -> Option<&'a [u8]> {
        self.code.strip_prefix(b"{")?.strip_suffix(b"}")
    }

    /// Whether this input is in the same register as the output at `position`.
    fn feeds<T: Target>(self, output: Self, position: usize) -> bool {
        let register = |constraint: Self| T::named_register(constraint.register_name()?);
        let same_register = register(self).is_some() && register(self) == register(output);
        !self.is_output && (same_register || self.code == position.to_string().as_bytes())
    }
}

impl<T: Target> Selector<'_, T> {
    pub(super) fn inline_asm(&mut self, asm: &InlineAsm, inst: Inst) -> Result<Term> {
        if !is_empty(&asm.template) {
            return Err(Error::unsupported(
                "inline assembly that holds instructions",
            ));
        }
        self.step(Step::Define, &[], &[]);
        let constraints = asm.constraints.split(|&byte| byte == b',');
        let mut arguments = self.body.call_parts(inst).arguments.iter();
        let mut operands = Vec::new();
        for constraint in constraints.filter_map(Constraint::parse) {
            let has_argument = !constraint.is_output || constraint.is_indirect;
            let argument = if has_argument { arguments.next() } else { None };
            operands.push((constraint, argument.map(|&value| self.term(value))));
        }

        let ty = self.body.ty(inst);
        let mut result_types = match self.module.types.as_struct(ty) {
            Some(structure) => structure.fields.iter(),
            None => std::slice::from_ref(&ty).iter(),
        };
        let mut results = Terms::new();
        for (position, &(output, pointer)) in operands.iter().enumerate() {
            if !output.is_output {
                continue;
            }
            let input = operands
                .iter()
                .find(|(input, _)| input.feeds::<T>(output, position));
            let source = match input {
                Some(&(input, value)) if !input.is_indirect => value,
                None if output.register_name().is_none() => None,
                _ => {
                    let code = String::from_utf8_lossy(output.code);
                    return Err(Error::unsupported(format!(
                        "this use of the constraint `{code}`"
                    )));
                }
            };
            match (pointer, source) {
                (Some(pointer), Some(source)) => {
                    let address = self.address(pointer);
                    self.store(source, address);
                }
                (Some(_), None) => {}
                (None, _) => {
                    let ty = *result_types.next().expect("a type for each output");
                    results.push(self.asm_output(source, ty));
                }
            }
        }
        Ok(self.join(ty, &results))
    }

    fn asm_output(&mut self, source: Option<Term>, ty: Type) -> Term {
        match source {
            None => self.undefined(ty),
            Some(source) if source.ty == ty => source,
            Some(source) if source.ty.is_aggregate() || ty.is_aggregate() => {
                self.refuse("an aggregate tied to another type in inline assembly", ty)
            }
            Some(source) => {
                let bits = self.as_integer(source);
                let resized = self.resize(bits, Type::int(self.bits(ty)), false);
                self.bitcast(resized, ty)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::is_empty;

    #[test]
    fn only_comments_count_as_empty() {
        for empty in ["", " \n\t", "/*${0:q}*/", "# note", "# a\n/* b */ // c"] {
            assert!(is_empty(empty.as_bytes()), "{empty:?}");
        }
        for code in ["nop", "/* a */ nop", "# a\nnop", "/* open"] {
            assert!(!is_empty(code.as_bytes()), "{code:?}");
        }
    }
}
