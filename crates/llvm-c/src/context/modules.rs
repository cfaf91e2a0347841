//! The modules of a context, and the lists and names of their globals.

use lindworm_ir::open::OpenBody;
use lindworm_ir::{DataLayout, Function, GlobalData, Variable};
use rustc_hash::FxHashMap;

use crate::ffi::Object;
use crate::prelude::*;

#[derive(Clone, Default)]
pub struct TargetData(pub DataLayout);

impl Object for TargetData {}

/// Each kind of global has a list of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Variable,
    Function,
    Alias,
    IFunc,
}

impl Kind {
    pub fn of(data: &GlobalData) -> Self {
        match data.kind {
            GlobalKind::Variable(_) => Self::Variable,
            GlobalKind::Function(_) => Self::Function,
            GlobalKind::Alias(_) => Self::Alias,
            GlobalKind::IFunc(_) => Self::IFunc,
        }
    }
}

#[derive(Default)]
pub struct ModuleData {
    pub identifier: Vec<u8>,
    pub source_filename: Vec<u8>,
    pub triple: String,
    pub assembly: Vec<u8>,
    pub layout: TargetData,
    pub by_name: FxHashMap<Box<[u8]>, Global>,
    pub comdats: FxHashMap<Box<[u8]>, Comdat>,
    /// Positions in [`Context::lists`].
    pub lists: Vec<usize>,
    /// The first and the last global of each kind.
    pub ends: [(Option<Global>, Option<Global>); 4],
    last_suffix: usize,
}

pub struct NamedList {
    pub module: usize,
    pub name: Box<[u8]>,
    pub nodes: Vec<Metadata>,
}

/// What the context's one module does not say of a global.
#[derive(Default)]
pub struct GlobalNode {
    /// `None` once it is deleted.
    pub module: Option<usize>,
    pub name: Box<[u8]>,
    pub previous: Option<Global>,
    pub next: Option<Global>,
    /// Every function has one. That of a declaration has no blocks.
    pub body: Option<OpenBody>,
}

/// What waits to be freed. A context that ends with its module never pays for that.
#[derive(Default)]
pub(super) struct Garbage {
    bodies: Vec<OpenBody>,
    /// What the client has erased. It may have left uses of those.
    erased: Vec<Value>,
}

/// Modules.
impl Context {
    pub fn add_module(&mut self, identifier: &[u8]) -> usize {
        if !self.garbage.bodies.is_empty() {
            self.collect_garbage();
        }
        self.modules.push(Some(Box::new(ModuleData {
            identifier: identifier.into(),
            source_filename: identifier.into(),
            ..ModuleData::default()
        })));
        self.modules.len() - 1
    }

    #[inline]
    pub fn module(&self, index: usize) -> &ModuleData {
        self.modules[index]
            .as_ref()
            .or_stop("the module has been disposed of")
    }

    pub fn module_mut(&mut self, index: usize) -> &mut ModuleData {
        self.modules[index]
            .as_mut()
            .or_stop("the module has been disposed of")
    }

    pub fn has_module(&self, index: usize) -> bool {
        self.modules.get(index).is_some_and(Option::is_some)
    }

    pub fn dispose_module(&mut self, index: usize) {
        for global in Vec::from_iter(self.globals_of(index)) {
            let node = std::mem::take(&mut self.globals[global.index()]);
            self.garbage.bodies.extend(node.body);
        }
        for list in std::mem::take(&mut self.module_mut(index).lists) {
            self.lists[list].nodes = Vec::new();
        }
        self.modules[index] = None;
        self.forget_copy(index);
    }

    /// Frees the bodies of the modules that have gone, and lets erased ids be used again.
    pub(super) fn collect_garbage(&mut self) {
        for body in std::mem::take(&mut self.garbage.bodies) {
            self.open.erase_body(&self.ir, body);
        }
        // A use of what has gone must stay a fault, and not come to mean something new.
        let last = Value::MAX_INDEX as usize;
        for value in std::mem::take(&mut self.garbage.erased) {
            let stray = match value.as_block() {
                Some(_) => Block::from_index(last).into(),
                None => Inst::from_index(last).into(),
            };
            self.open.replace_uses(value, stray);
        }
        self.labels
            .retain(|_, block| !self.open.is_erased((*block).into()));
        self.tail_hints
            .retain(|&it, _| !self.open.is_erased(it.into()));
        self.forget_erased_names();
        self.open.recycle();
    }

    pub fn erase_instruction(&mut self, inst: Inst) {
        self.settle_names();
        self.open.erase(&self.ir, inst);
        self.garbage.erased.push(inst.into());
    }

    pub fn erase_block(&mut self, block: Block) {
        self.settle_names();
        let insts = self.open.block_insts(block).map(Value::from);
        self.garbage.erased.extend(insts.chain([block.into()]));
        self.open.erase_block(&self.ir, block);
    }

    pub fn find_list(&self, module: usize, name: &[u8]) -> Option<usize> {
        let mut lists = self.module(module).lists.iter().copied();
        lists.find(|&it| *self.lists[it].name == *name)
    }

    /// Finds or adds named metadata.
    pub fn list(&mut self, module: usize, name: &[u8]) -> usize {
        self.find_list(module, name).unwrap_or_else(|| {
            let (list, name, nodes) = (self.lists.len(), name.into(), Vec::new());
            self.module_mut(module).lists.push(list);
            self.lists.push(NamedList {
                module,
                name,
                nodes,
            });
            list
        })
    }

    pub fn list_nodes(&self, module: usize, name: &[u8]) -> Vec<Metadata> {
        let nodes = self
            .find_list(module, name)
            .into_iter()
            .flat_map(|it| &self.lists[it].nodes);
        nodes.map(|&it| self.resolve(it)).collect()
    }

    /// Finds or adds a comdat.
    pub fn comdat(&mut self, module: usize, name: &[u8]) -> Comdat {
        let next = Comdat::from_index(self.ir.comdats.len());
        let comdat = *self
            .module_mut(module)
            .comdats
            .entry(name.into())
            .or_insert(next);
        if comdat == next {
            self.ir.comdats.push(lindworm_ir::ComdatData {
                name: name.into(),
                selection: lindworm_ir::ComdatSelection::Any,
            });
        }
        comdat
    }
}

/// Globals.
impl Context {
    #[inline]
    pub fn node(&self, global: Global) -> &GlobalNode {
        &self.globals[global.index()]
    }

    #[inline]
    pub fn module_of(&self, global: Global) -> usize {
        self.node(global)
            .module
            .or_stop("the global has been deleted")
    }

    #[inline]
    pub fn body(&self, function: Global) -> OpenBody {
        let body = self.node(function).body;
        body.or_stop("expected a function that has not been deleted")
    }

    pub fn function(&self, global: Global) -> &Function {
        self.ir.globals[global]
            .as_function()
            .or_stop("expected a function")
    }

    pub fn function_mut(&mut self, global: Global) -> &mut Function {
        self.ir.globals[global]
            .as_function_mut()
            .or_stop("expected a function")
    }

    pub fn variable(&self, global: Global) -> &Variable {
        self.ir.globals[global]
            .as_variable()
            .or_stop("expected a global variable")
    }

    pub fn variable_mut(&mut self, global: Global) -> &mut Variable {
        self.ir.globals[global]
            .as_variable_mut()
            .or_stop("expected a global variable")
    }

    pub fn is_declaration(&self, global: Global) -> bool {
        match self.node(global).body {
            Some(body) => self.open.first_block(body).is_none(),
            None => self.ir.globals[global].is_declaration(),
        }
    }

    pub fn globals_of(&self, module: usize) -> impl Iterator<Item = Global> + '_ {
        let firsts = self.module(module).ends.map(|it| it.0).into_iter();
        firsts.flat_map(|first| std::iter::successors(first, |&it| self.node(it).next))
    }

    pub fn find_global(&self, module: usize, name: &[u8]) -> Option<Global> {
        self.module(module).by_name.get(name).copied()
    }

    /// A global that is in no module yet. `data` has no name.
    pub fn create_global(&mut self, data: GlobalData) -> Global {
        let global = self.ir.globals.add(data).expect("it has no name");
        self.globals
            .resize_with(global.index() + 1, GlobalNode::default);
        self.fit_body(global);
        self.note_parts(global);
        global
    }

    /// Gives a function a body whose arguments suit its type. They stay if they already do.
    pub(super) fn fit_body(&mut self, global: Global) {
        let data = &self.ir.globals[global];
        if data.as_function().is_none() {
            self.garbage
                .bodies
                .extend(self.globals[global.index()].body.take());
            return;
        }
        let signature = self.ir.types.as_function(data.value_type);
        let parameters = &signature.or_stop("expected a function type").parameters;
        let body = &mut self.globals[global.index()].body;
        let body = *body.get_or_insert_with(|| self.open.add_body(parameters));
        let types = self
            .open
            .arguments_of(body)
            .iter()
            .map(|&it| self.open.ty(it));
        if !types.eq(parameters.iter().copied()) {
            self.open.set_parameters(body, parameters);
        }
        if self.functions.len() <= body.index() {
            self.functions.resize(body.index() + 1, global);
        }
        self.functions[body.index()] = global;
    }

    pub fn add_global(&mut self, module: usize, name: &[u8], data: GlobalData) -> Global {
        let global = self.create_global(data);
        self.append_global(module, global, name);
        global
    }

    pub(super) fn append_global(&mut self, module: usize, global: Global, name: &[u8]) {
        let kind = Kind::of(&self.ir.globals[global]);
        let ends = &mut self.module_mut(module).ends[kind as usize];
        let previous = ends.1.replace(global);
        match previous {
            Some(previous) => self.globals[previous.index()].next = Some(global),
            None => ends.0 = Some(global),
        }
        let node = &mut self.globals[global.index()];
        (node.module, node.previous, node.next) = (Some(module), previous, None);
        self.rename_global(global, name);
    }

    /// Takes a global out of its module.
    pub fn unlink_global(&mut self, global: Global) {
        let (module, kind) = (
            self.module_of(global),
            Kind::of(&self.ir.globals[global]) as usize,
        );
        self.forget_global_name(global);
        let node = &mut self.globals[global.index()];
        let (previous, next) = (node.previous.take(), node.next.take());
        node.module = None;
        match previous {
            Some(previous) => self.globals[previous.index()].next = next,
            None => self.module_mut(module).ends[kind].0 = next,
        }
        match next {
            Some(next) => self.globals[next.index()].previous = previous,
            None => self.module_mut(module).ends[kind].1 = previous,
        }
    }

    /// Metadata lets go of it. Any other use that is left makes its module invalid.
    pub fn delete_global(&mut self, global: Global) {
        if self.node(global).module.is_some() {
            self.unlink_global(global);
        }
        if let Some(body) = self.globals[global.index()].body.take() {
            self.open.erase_body(&self.ir, body);
        }
        let poison = self.ir.poison(self.type_of(global));
        self.replace_in_metadata(global.into(), poison);
    }

    fn forget_global_name(&mut self, global: Global) {
        let node = &self.globals[global.index()];
        if let Some(Some(module)) = node.module.map(|it| &mut self.modules[it])
            && module.by_name.get(&node.name) == Some(&global)
        {
            module.by_name.remove(&node.name);
        }
    }

    /// A name that is taken gets a number.
    pub fn rename_global(&mut self, global: Global, wanted: &[u8]) {
        self.forget_global_name(global);
        let mut name = Box::<[u8]>::from(wanted);
        if let Some(module) = self.node(global).module.filter(|_| !wanted.is_empty()) {
            let module = self.module_mut(module);
            while module.by_name.contains_key(&name) {
                module.last_suffix += 1;
                name = [wanted, format!(".{}", module.last_suffix).as_bytes()]
                    .concat()
                    .into();
            }
            module.by_name.insert(name.clone(), global);
        }
        if let Some(function) = self.ir.globals[global].as_function_mut() {
            let is_reserved = name.starts_with(b"llvm.");
            function.intrinsic = is_reserved.then(|| Intrinsic::from_name(&name)).flatten();
        }
        self.globals[global.index()].name = name;
    }

    /// Adds a function, with its attributes if it is an intrinsic.
    pub fn add_function(&mut self, module: usize, name: &[u8], ty: Type) -> Global {
        let mut data = GlobalData::new(b"", ty, GlobalKind::Function(Function::default()));
        data.address_space = self.module(module).layout.0.program_address_space();
        let global = self.add_global(module, name, data);
        let intrinsic = self.function(global).intrinsic;
        if let Some(intrinsic) = intrinsic.filter(|it| it.overloads(&self.ir.types, ty).is_some()) {
            self.function_mut(global).attributes = intrinsic.attributes(&self.ir, ty);
        }
        global
    }

    /// Finds or adds a function.
    pub fn declare(&mut self, module: usize, name: &[u8], ty: Type) -> Global {
        let found = self.find_global(module, name);
        found.unwrap_or_else(|| self.add_function(module, name, ty))
    }

    pub fn intrinsic_type(&self, intrinsic: Intrinsic, overloads: &[Type]) -> Type {
        let ty = intrinsic.signature(&self.ir.types, overloads);
        ty.unwrap_or_else(|| stop!("these types do not suit `{}`", intrinsic.name()))
    }

    pub fn declare_intrinsic(
        &mut self,
        module: usize,
        intrinsic: Intrinsic,
        overloads: &[Type],
    ) -> Global {
        let overloads = if intrinsic.is_overloaded() {
            overloads
        } else {
            &[]
        };
        let ty = self.intrinsic_type(intrinsic, overloads);
        self.declare(
            module,
            &intrinsic.mangled_name(&self.ir.types, overloads),
            ty,
        )
    }
}
