//! Names what the passes add as LLVM does, so that tests written for its output hold.

use lindworm_ir::edit::Editor;
use lindworm_ir::{Block, Inst, spelling};
use rustc_hash::FxHashSet;

/// The names in use in one function. A name that is taken gets the next number of one counter.
#[derive(Default)]
pub struct Names {
    /// `None` if nothing is to be named.
    taken: Option<FxHashSet<Vec<u8>>>,
    counter: u64,
}

impl Names {
    pub fn of(editor: &Editor) -> Self {
        let values = editor
            .arguments()
            .chain(editor.insts())
            .map(|it| editor.name(it));
        let names = values.chain(editor.blocks().map(|it| editor.block_name(it)));
        let taken = Some(names.map(<[u8]>::to_vec).collect());
        Self { taken, counter: 0 }
    }

    /// Whether anything is named at all.
    pub fn is_kept(&self) -> bool {
        self.taken.is_some()
    }

    fn unique(&mut self, stem: &[u8], suffix: &str) -> Option<Vec<u8>> {
        let taken = self.taken.as_mut()?;
        let mut name = [stem, suffix.as_bytes()].concat();
        let length = Some(name.len()).filter(|&length| length > 0)?;
        while taken.contains(&name) {
            self.counter += 1;
            name.truncate(length);
            name.extend(self.counter.to_string().bytes());
        }
        taken.insert(name.clone());
        Some(name)
    }

    /// Gives an instruction a name.
    pub fn set(&mut self, editor: &mut Editor, inst: Inst, name: &str) {
        if let Some(name) = self.unique(&[], name) {
            editor.set_name(inst, &name);
        }
    }

    /// Names an instruction after another and a suffix; or as `otherwise`, if that has no name.
    pub fn derive(
        &mut self,
        editor: &mut Editor,
        inst: Inst,
        from: Inst,
        [suffix, otherwise]: [&str; 2],
    ) {
        let stem = editor.name(from);
        if let Some(name) = self.unique(stem, if stem.is_empty() { otherwise } else { suffix }) {
            editor.set_name(inst, &name);
        }
    }

    /// Names a block after another and a suffix.
    pub fn derive_block(&mut self, editor: &mut Editor, block: Block, from: Block, suffix: &str) {
        if let Some(name) = self.unique(editor.block_name(from), suffix) {
            editor.set_block_name(block, &name);
        }
    }

    /// Lets a later value have the name of one that is going.
    pub fn release(&mut self, editor: &Editor, inst: Inst) {
        if let Some(taken) = &mut self.taken {
            taken.remove(editor.name(inst));
        }
    }
}

/// How a message refers to a value.
pub fn shown(editor: &Editor, inst: Inst) -> String {
    match editor.name(inst) {
        [] => {
            let ty = match editor.opcode(inst) {
                lindworm_ir::Opcode::Alloca => editor.allocation(inst).ty,
                _ => editor.ty(inst),
            };
            let (keyword, ty) = (
                editor.opcode(inst).keyword(),
                editor.module.types.display(ty),
            );
            format!("an unnamed `{keyword}` of `{ty}`")
        }
        name => format!("`%{}`", spelling::name(name)),
    }
}
