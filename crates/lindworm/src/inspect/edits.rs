//! Changes that are noted while a module is read, and then made to a copy.

use std::collections::{BTreeMap, BTreeSet};

use lindworm_ir::edit::Editor;
use lindworm_ir::public::public_error;
use lindworm_ir::{self as ir, Error};

use super::{Instruction, Operand};
use crate::{Module, Result};

/// Editing.
impl Module {
    /// Starts a list of changes to this module's instructions.
    pub fn edit(&self) -> Edits<'_> {
        Edits {
            module: self,
            changes: Vec::new(),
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
    changes: Vec<Change<'m>>,
}

/// An instruction, with what takes its uses, or nothing if it is to go.
type Change<'m> = (Instruction<'m>, Option<Operand<'m>>);

impl<'m> Edits<'m> {
    /// Has all that use an instruction use another value of its type, which must be available there.
    /// A value that was replaced earlier stands for its replacement.
    ///
    /// [`Operand::Integer`] takes the instruction's type, and must fit it as a signed number.
    /// A block or [`Operand::Other`] cannot serve.
    pub fn replace_uses(&mut self, old: Instruction<'m>, new: Operand<'m>) {
        self.changes.push((old, Some(new)));
    }

    /// Removes an instruction that is no terminator. Whatever still uses it must be removed too.
    pub fn remove(&mut self, instruction: Instruction<'m>) {
        self.changes.push((instruction, None));
    }

    /// A verified copy of the module with the changes.
    pub fn apply(self) -> Result<Module> {
        self.changed_copy().map_err(public_error)
    }

    fn changed_copy(&self) -> ir::Result<Module> {
        let mut by_function = BTreeMap::<_, Vec<_>>::new();
        for &change @ (Instruction { function, .. }, _) in &self.changes {
            if !std::ptr::eq(function.module, &self.module.ir) {
                return Err(Error::new(
                    "an edited instruction belongs to another module",
                ));
            }
            by_function.entry(function.id).or_default().push(change);
        }
        let mut copy = self.module.clone();
        for (function, changes) in by_function {
            let body = copy
                .ir
                .take_body(function)
                .expect("a function with instructions has a body");
            let edited = make(Editor::open(&copy.ir, function, *body), &changes);
            let body =
                edited.map_err(|error| error.in_function(copy.ir.globals[function].name()))?;
            copy.ir.set_body(function, Box::new(body));
        }
        ir::verify::verify(&copy.ir)?;
        Ok(copy)
    }
}

fn make(mut editor: Editor, changes: &[Change]) -> ir::Result<ir::Body> {
    let (mut replaced, mut removed) = (BTreeMap::new(), BTreeSet::new());
    for &(old, new) in changes {
        let Some(new) = new else {
            removed.insert(old.id);
            continue;
        };
        let mut new = value(&editor, old, new)?;
        while let Some(&further) = new.as_inst().and_then(|it| replaced.get(&it)) {
            new = further;
        }
        if new != old.id.into() && !replaced.contains_key(&old.id) {
            editor.replace_uses(old.id, new);
            replaced.insert(old.id, new);
        }
    }
    for &inst in &removed {
        let opcode = editor.opcode(inst);
        let reason = match editor.users(inst).find(|user| !removed.contains(user)) {
            _ if opcode.is_terminator() => "ends its block".to_owned(),
            Some(user) => format!("is still used by a `{}`", editor.opcode(user).keyword()),
            None => continue,
        };
        return Err(Error::new(format!(
            "cannot remove a `{}` that {reason}",
            opcode.keyword()
        )));
    }

    removed.iter().for_each(|&inst| editor.remove(inst));
    Ok(editor.finish())
}

/// What an operand is in the copy, if it can take an instruction's place.
fn value(editor: &Editor, old: Instruction, new: Operand) -> ir::Result<ir::Value> {
    let (module, ty) = (editor.module, editor.ty(old.id));
    let value: Option<ir::Value> = match new {
        Operand::Parameter(index) => editor.arguments().nth(index).map(Into::into),
        Operand::Instruction(new) => (new.function == old.function).then(|| new.id.into()),
        Operand::Function(new) => {
            std::ptr::eq(new.module, old.function.module).then(|| new.id.into())
        }
        Operand::Global(Some(name)) => module.globals.find(name.as_bytes()).map(Into::into),
        Operand::Integer(number) if ty.is_int() => Some(module.int128(ty, number))
            .filter(|&it| module.as_signed(it) == Some(number))
            .map(Into::into),
        _ => None,
    };
    value
        .filter(|&it| editor.value_type(it) == ty)
        .ok_or_else(|| {
            let (opcode, ty) = (old.opcode(), module.types.display(ty));
            Error::new(format!(
                "what replaces a `{opcode}` must be a value of its function, of type {ty}"
            ))
        })
}
