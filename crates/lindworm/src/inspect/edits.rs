//! Changes that are noted while a module is read, and then made to a copy.

use std::collections::{BTreeMap, BTreeSet};

use lindworm_frontend::embedding;
use lindworm_ir::public::public_error;
use lindworm_ir::{self as ir, Error, ErrorKind};

use super::changes::{Change, change_body, inline_parts, make, named_value};
use super::{Instruction, Operand};
use crate::{FunctionBuilder, Module, ModuleBuilder, Result, Value};

/// Editing.
impl Module {
    /// Starts a list of changes to this module's instructions.
    pub fn edit(&self) -> Edits<'_> {
        Edits {
            module: self,
            changes: Vec::new(),
            builder: None,
        }
    }
}

/// Changes to a module, for a pass of your own. The module and its views stay as they are, and
/// [`apply`](Self::apply) gives a changed copy or the first misuse.
///
/// ```
/// let module = lindworm::Module::read(
///     "declare ptr @retain(ptr)
///      define ptr @keep(ptr %object) {
///        %same = call ptr @retain(ptr %object)
///        ret ptr %same
///      }",
/// )?;
/// let mut edits = module.edit();
/// let instructions = module.functions().flat_map(|function| function.instructions());
/// for call in instructions.filter(|it| it.callee() == Some("retain")) {
///     edits.replace_uses(call, call.operands().nth(1).unwrap());
///     edits.remove(call);
/// }
/// assert!(edits.apply()?.to_string().contains("ret ptr %object"));
/// # Ok::<(), lindworm::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "nothing changes until `apply`"]
pub struct Edits<'m> {
    module: &'m Module,
    changes: Vec<(Instruction<'m>, Change<'m>)>,
    /// A copy of the module with a function for each piece of new code, once there is any.
    builder: Option<ModuleBuilder>,
}

impl<'m> Edits<'m> {
    /// Has all that use an instruction use another value of its type, which must be available there.
    /// A value that was replaced earlier stands for its replacement.
    ///
    /// [`Operand::Integer`] takes the instruction's type, and must fit it as a signed number.
    /// A block or [`Operand::Other`] cannot serve.
    pub fn replace_uses(&mut self, old: Instruction<'m>, new: Operand<'m>) {
        self.changes.push((old, Change::ReplaceUses(new)));
    }

    /// Gives an instruction another operand, at a position among its [operands](Instruction::operands).
    /// It is held to the old one's type as in [`replace_uses`](Self::replace_uses). A block can take
    /// the place of a block, and a callee must have the call's type and convention.
    pub fn set_operand(&mut self, instruction: Instruction<'m>, position: usize, new: Operand<'m>) {
        self.changes
            .push((instruction, Change::SetOperand(position, new)));
    }

    /// Removes an instruction that is no terminator. Whatever still uses it must be removed too.
    pub fn remove(&mut self, instruction: Instruction<'m>) {
        self.changes.push((instruction, Change::Remove));
    }

    /// Has the builder make code that runs just before an instruction, which is no phi or landing pad.
    ///
    /// The closure gets that instruction's operands, apart from blocks and metadata, and then the
    /// `others`: parameters, instructions and globals. It may add blocks, functions and variables.
    /// The code ends with its last block or at a `ret`, which does not leave the edited function.
    ///
    /// ```
    /// use lindworm::{Module, Type};
    ///
    /// let module = Module::read("define i8 @get(ptr %p) { %byte = load i8, ptr %p  ret i8 %byte }")?;
    /// let mut edits = module.edit();
    /// let instructions = module.functions().flat_map(|function| function.instructions());
    /// for load in instructions.filter(|it| it.opcode() == "load") {
    ///     edits.insert_before(load, &[], |f, operands| {
    ///         let ty = f.function_type(Type::VOID, &[Type::PTR]);
    ///         let check = f.declare("check", ty);
    ///         f.call(check, operands);
    ///     });
    /// }
    /// assert!(edits.apply()?.to_string().contains("call void @check(ptr %p)"));
    /// # Ok::<(), lindworm::Error>(())
    /// ```
    #[track_caller]
    pub fn insert_before(
        &mut self,
        place: Instruction<'m>,
        others: &[Operand<'m>],
        build: impl FnOnce(&mut FunctionBuilder<'_>, &[Value]),
    ) {
        self.insert(place, others, false, |f, operands| {
            build(f, operands);
            None
        });
    }

    /// The same for code that takes the place of an instruction that is no terminator. The closure
    /// gives the value for its users, which is ignored if it has no result.
    #[track_caller]
    pub fn replace(
        &mut self,
        old: Instruction<'m>,
        others: &[Operand<'m>],
        build: impl FnOnce(&mut FunctionBuilder<'_>, &[Value]) -> Value,
    ) {
        self.insert(old, others, true, |f, operands| Some(build(f, operands)));
        self.remove(old);
    }

    #[track_caller]
    fn insert(
        &mut self,
        place: Instruction<'m>,
        others: &[Operand<'m>],
        replaces: bool,
        build: impl FnOnce(&mut FunctionBuilder<'_>, &[Value]) -> Option<Value>,
    ) {
        let (module, body) = (&self.module.ir, place.function.body());
        let builder = match &mut self.builder {
            Some(builder) => builder,
            none => none.insert(self.module.clone().into()),
        };
        let method = if replaces { "replace" } else { "insert_before" };
        let opcode = body.opcode(place.id);
        if !std::ptr::eq(place.function.module, module) {
            return builder.fail(method, FOREIGN);
        } else if opcode == ir::Opcode::Phi || opcode.is_pad() {
            return builder.fail(method, "no code can come before a phi or a pad");
        }
        let own = body.operands(place.id).iter().copied();
        let own = own.filter(|it| it.as_inst().is_some() || it.as_constant().is_some());
        let others = others.iter().map(|&it| named_value(place.function, it));
        let Some(mut arguments) = own.map(Some).chain(others).collect::<Option<Vec<_>>>() else {
            return builder.fail(
                method,
                "each other operand must be a value of this function, or a global",
            );
        };
        let typed = Vec::from_iter(arguments.iter().map(|&it| (it, body.type_of(module, it))));
        let result = if replaces {
            body.ty(place.id)
        } else {
            ir::Type::VOID
        };
        arguments.retain(|it| it.as_constant().is_none());
        if let Some(part) = embedding::build_part(builder, (&typed, result), build) {
            self.changes.push((
                place,
                Change::Insert {
                    part,
                    arguments,
                    replaces,
                },
            ));
        }
    }

    /// A verified copy of the module with the changes.
    pub fn apply(self) -> Result<Module> {
        let misuse = |error: Error| match error.kind() {
            ErrorKind::Invalid => error.of_kind(ErrorKind::Misuse),
            _ => error,
        };
        self.changed_copy().map_err(misuse).map_err(public_error)
    }

    fn changed_copy(self) -> ir::Result<Module> {
        let mut copy = match self.builder.map(lindworm_frontend::finish).transpose()? {
            Some((ir, ties)) => Module {
                ir,
                is_built: true,
                ties,
                warning: None,
            },
            None => self.module.clone(),
        };
        let (mut by_function, mut parts) = (BTreeMap::<_, Vec<_>>::new(), BTreeSet::new());
        for (instruction, change) in self.changes {
            if !std::ptr::eq(instruction.function.module, &self.module.ir) {
                return Err(Error::new(FOREIGN));
            }
            if let Change::Insert { part, .. } = change {
                parts.insert(part);
            }
            by_function
                .entry(instruction.function.id)
                .or_default()
                .push((instruction, change));
        }
        for (&function, changes) in &by_function {
            change_body(&mut copy.ir, function, |editor| make(editor, changes))?;
        }
        ir::verify::verify(&copy.ir)?;
        if !parts.is_empty() {
            for &function in by_function.keys() {
                change_body(&mut copy.ir, function, |editor| {
                    inline_parts(editor, &parts)
                })?;
            }
            copy.ir.globals.retain(|global, _| !parts.contains(&global));
            copy.ir.settle();
            ir::verify::verify(&copy.ir)?;
        }
        Ok(copy)
    }
}

const FOREIGN: &str = "an edited instruction belongs to another module";
