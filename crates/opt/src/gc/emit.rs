//! Turns a call into a statepoint, with its result and its relocations.

use lindworm_ir::attributes::{Attribute, AttributeKind};
use lindworm_ir::edit::Editor;
use lindworm_ir::{
    Align, AttributeList, AttributeSet, Bundle, Call, CallingConvention, Error, Flags, Function,
    GlobalData, GlobalKind, Inst, Intrinsic, Opcode, Operation, Result, Sort, Type, Value, gc,
};
use rustc_hash::FxHashMap;

use super::calls::{attribute_lists, stated};
use super::names::Names;

const DEFAULT_ID: u64 = 0xabcd_ef00;
const ID: &str = "statepoint-id";
const PATCH_BYTES: &str = "statepoint-num-patch-bytes";
const HAS_TRANSITION: i64 = 1;
const STATE_IS_LIVE_IN: i64 = 2;

/// Makes the statepoints of one function.
pub struct Emitter<'a, 'm> {
    pub editor: &'a mut Editor<'m>,
    pub names: &'a mut Names,
    pub bases: &'a FxHashMap<Inst, Value>,
    /// Each pointer with a value that stands for it from there on.
    pub versions: Vec<(Inst, Inst)>,
    /// Each call that is done with, and what now gives its result.
    pub replaced: Vec<(Inst, Option<Inst>)>,
    /// The slots that carry pointers to landing pads, by type.
    pub carriers: FxHashMap<Type, Vec<Inst>>,
    /// The declarations that have been looked up, by intrinsic and type.
    pub declared: FxHashMap<(Intrinsic, Type), Value>,
}

/// The call that a statepoint wraps.
struct Wrapped {
    callee: Value,
    function_type: Type,
    arguments: Vec<Value>,
    parameters: Vec<AttributeSet>,
    /// What the statepoint says about it, beyond the call's own attributes.
    notes: Vec<Attribute>,
}

/// A pointer on its way to a landing pad: a slot for its base, and its distance from that.
struct Carried {
    slot: Inst,
    offset: Option<Value>,
}

impl Emitter<'_, '_> {
    /// Puts a statepoint before a call. `slots` are the stack objects that hold roots meanwhile.
    pub fn emit(&mut self, call: Inst, live: &[Inst], slots: &[Inst]) -> Result<()> {
        let destinations = Vec::from_iter(self.editor.destinations(call));
        let pad = destinations.get(1).map(|&it| self.editor.first_non_phi(it));
        let carried = match pad {
            Some(pad) if self.editor.ty(pad) != Type::TOKEN => self.carry(call, live),
            _ => Vec::new(),
        };
        let carriers = carried
            .iter()
            .filter(|it| it.offset.is_none())
            .map(|it| it.slot);
        let slots = Vec::from_iter(slots.iter().copied().chain(carriers));
        let token = self.statepoint(call, live, &slots)?;
        let is_final = self.editor.intrinsic(call) == Some(Intrinsic::Deoptimize);
        let name = if is_final {
            "safepoint_token"
        } else {
            "statepoint_token"
        };
        self.names.set(self.editor, token, name);

        if let Some(pad) = pad {
            let place = self.editor.next(pad).expect("a pad is no terminator");
            match self.editor.ty(pad) {
                Type::TOKEN => self.relocate(pad, live, place),
                _ => self.fetch(live, &carried, place),
            }
        }
        let place = destinations
            .first()
            .map_or(call, |&it| self.editor.insertion_point(it));
        let result =
            (self.editor.is_used(call) && !is_final).then(|| self.result(call, token, place));
        self.relocate(token, live, place);
        self.replaced.push((call, result));
        Ok(())
    }

    fn statepoint(&mut self, call: Inst, live: &[Inst], slots: &[Inst]) -> Result<Inst> {
        let module = self.editor.module;
        let mut wrapped = self.wrapped(call)?;
        if !slots.is_empty() {
            wrapped.notes.push(Attribute::string(gc::TYPED_SLOTS, ""));
        }
        let roots = Vec::from_iter(live.iter().chain(slots).map(|&it| Value::from(it)));
        let (bundles, bundled) = self.bundles(call, &roots)?;
        let editor = &*self.editor;
        let mut flags = 0;
        if bundles
            .iter()
            .any(|it| module.text(it.tag) == b"gc-transition")
        {
            flags |= HAS_TRANSITION;
        }
        if stated(editor, call, "deopt-lowering") == Some(b"live-in") {
            flags |= STATE_IS_LIVE_IN;
        }
        let own = module.attributes.function(editor.call(call).attributes);
        let directive = |key| {
            str::from_utf8(module.attributes.string(own, key)?)
                .ok()?
                .parse::<u64>()
                .ok()
        };
        let small = |number| Value::from(module.int(Type::I32, number));
        let mut arguments = vec![
            module
                .int(Type::I64, directive(ID).unwrap_or(DEFAULT_ID).cast_signed())
                .into(),
            small(
                directive(PATCH_BYTES)
                    .and_then(|it| i32::try_from(it).ok())
                    .unwrap_or(0)
                    .into(),
            ),
            wrapped.callee,
            small(wrapped.arguments.len() as i64),
            small(flags),
        ];
        arguments.extend(&wrapped.arguments);
        arguments.extend([small(0); 2]);

        let (old, destinations) = (
            *editor.call(call),
            editor.call_parts(call).destinations.to_vec(),
        );
        let intrinsic =
            self.declaration(Intrinsic::GcStatepoint, editor.value_type(wrapped.callee));
        let new = Call {
            function_type: module.globals[intrinsic.as_global().expect("a function")].value_type,
            attributes: self.attributes(old.attributes, wrapped),
            argument_count: arguments.len() as u32,
            ..old
        };
        let operation = Operation::new(self.editor.opcode(call), Type::TOKEN);
        let operation = operation.with(self.editor.add_call(new, &bundles));
        let operands = [&[intrinsic], &arguments[..], &bundled, &destinations].concat();
        Ok(self.editor.at(call).push(operation, &operands))
    }

    fn bundles(&self, call: Inst, roots: &[Value]) -> Result<(Vec<Bundle>, Vec<Value>)> {
        const KEPT: [&[u8]; 2] = [b"deopt", b"gc-transition"];
        let module = self.editor.module;
        let mut all = Vec::from_iter(self.editor.call_parts(call).each_bundle());
        if let Some(&(tag, _)) = all.iter().find(|it| !KEPT.contains(&module.text(it.0))) {
            let tag = String::from_utf8_lossy(module.text(tag));
            return Err(Error::unsupported(format!(
                "the operand bundle `{tag}` at a safepoint"
            )));
        }
        all.order_by_key(|it| module.text(it.0));
        if !roots.is_empty() {
            all.push((module.intern_text(b"gc-live"), roots));
        }
        let bundles = all.iter().map(|&(tag, operands)| Bundle {
            tag,
            operand_count: operands.len() as u32,
        });
        Ok((
            bundles.collect(),
            all.iter().flat_map(|it| it.1).copied().collect(),
        ))
    }

    fn attributes(&self, old: AttributeList, wrapped: Wrapped) -> AttributeList {
        use AttributeKind::*;
        let table = &self.editor.module.attributes;
        let own = table.filter(table.function(old), |attribute| match attribute.key() {
            Some(key) => key != ID.as_bytes() && key != PATCH_BYTES.as_bytes(),
            None => !matches!(
                attribute.kind(),
                Some(Memory | NoSync | NoFree | AllocSize | AllocKind | Speculatable)
            ),
        });
        let mut parameters = vec![AttributeSet::EMPTY; 5];
        parameters[2] = table.set([Attribute::Type(ElementType, wrapped.function_type)]);
        parameters.extend(
            wrapped
                .parameters
                .iter()
                .map(|&set| table.without(set, Returned)),
        );
        table.list(
            table.with(own, wrapped.notes),
            AttributeSet::EMPTY,
            &parameters,
        )
    }

    fn wrapped(&mut self, call: Inst) -> Result<Wrapped> {
        let (module, parts) = (self.editor.module, self.editor.call_parts(call));
        let returns_twice = |list| {
            module
                .attributes
                .function_has(list, AttributeKind::ReturnsTwice)
        };
        if attribute_lists(self.editor, call)
            .into_iter()
            .any(returns_twice)
        {
            return Err(Error::unsupported("a safepoint that returns twice"));
        }
        let mut wrapped = Wrapped {
            callee: parts.callee,
            function_type: self.editor.call(call).function_type,
            arguments: parts.arguments.to_vec(),
            parameters: module
                .attributes
                .parameters(self.editor.call(call).attributes)
                .to_vec(),
            notes: Vec::new(),
        };
        let signature = module.types.signature(wrapped.function_type);
        match module.intrinsic(parts.callee) {
            Some(Intrinsic::Deoptimize) => self.redirect(&mut wrapped, "__llvm_deoptimize"),
            Some(intrinsic) => self.redirect_copy(call, intrinsic, &mut wrapped),
            // A statepoint cannot state a type that is variadic and has a result.
            None if signature.variadic && signature.result != Type::VOID => {
                wrapped.function_type = self.exact_type(signature.result, &wrapped.arguments);
                wrapped
                    .notes
                    .push(Attribute::string(gc::VARIADIC_CALLEE, ""));
            }
            None => {}
        }
        Ok(wrapped)
    }

    fn exact_type(&self, result: Type, arguments: &[Value]) -> Type {
        let types = Vec::from_iter(arguments.iter().map(|&it| self.editor.value_type(it)));
        self.editor.module.types.function(result, &types, false)
    }

    /// Makes the callee a function of the runtime.
    fn redirect(&self, wrapped: &mut Wrapped, name: &str) {
        let ty = self.exact_type(Type::VOID, &wrapped.arguments);
        let declare = || {
            GlobalData::new(
                name.as_bytes(),
                ty,
                GlobalKind::Function(Function::default()),
            )
        };
        let callee = self
            .editor
            .module
            .globals
            .find_or_declare(name.as_bytes(), declare);
        (wrapped.callee, wrapped.function_type) = (callee.into(), ty);
    }

    /// The objects may move during an element-wise copy, so it takes bases and offsets.
    fn redirect_copy(&mut self, call: Inst, intrinsic: Intrinsic, wrapped: &mut Wrapped) {
        let module = self.editor.module;
        let [to, from, length, size] = wrapped.arguments[..].try_into().expect("four arguments");
        wrapped.arguments.clear();
        for pointer in [to, from] {
            let base = match pointer.as_inst() {
                Some(inst) => self.bases.get(&inst).copied().unwrap_or(pointer),
                None => module.zero(self.editor.value_type(pointer)).into(),
            };
            let [.., offset] = distance(self.editor, call, base, pointer);
            wrapped.arguments.extend([base, offset]);
        }
        wrapped.arguments.push(length);
        wrapped.parameters.clear();
        let verb = if intrinsic == Intrinsic::MemCpyElementUnorderedAtomic {
            "memcpy"
        } else {
            "memmove"
        };
        let size = module.as_unsigned(size).expect("an `immarg`");
        self.redirect(
            wrapped,
            &format!("__llvm_{verb}_element_unordered_atomic_safepoint_{size}"),
        );
    }

    fn declaration(&mut self, intrinsic: Intrinsic, ty: Type) -> Value {
        let declare = || {
            self.editor
                .module
                .declare_intrinsic(intrinsic, &[ty])
                .into()
        };
        *self.declared.entry((intrinsic, ty)).or_insert_with(declare)
    }

    /// Calls `gc.result` or `gc.relocate`, at the source location of the token.
    fn project(
        &mut self,
        intrinsic: Intrinsic,
        ty: Type,
        arguments: &[Value],
        place: Inst,
    ) -> Inst {
        let callee = self.declaration(intrinsic, ty);
        let function_type =
            self.editor.module.globals[callee.as_global().expect("a function")].value_type;
        let location = arguments[0]
            .as_inst()
            .and_then(|token| self.editor.location(token));
        let call = Call::new(function_type, arguments.len());
        self.editor
            .at(place)
            .located(location)
            .call(call, callee, arguments)
    }

    fn result(&mut self, call: Inst, token: Inst, place: Inst) -> Inst {
        let table = &self.editor.module.attributes;
        let result = self.project(
            Intrinsic::GcResult,
            self.editor.ty(call),
            &[token.into()],
            place,
        );
        let promises = table.result(self.editor.call(call).attributes);
        self.editor.call_mut(result).attributes = table.with_result(AttributeList::EMPTY, promises);
        self.names.derive(self.editor, result, call, [""; 2]);
        result
    }

    /// The position of each pointer's base in the list.
    fn base_positions(&self, live: &[Inst]) -> Vec<usize> {
        let positions = FxHashMap::from_iter(live.iter().map(|&it| Value::from(it)).zip(0..));
        live.iter()
            .map(|pointer| positions[&self.bases[pointer]])
            .collect()
    }

    fn relocate(&mut self, token: Inst, live: &[Inst], place: Inst) {
        let module = self.editor.module;
        for (own, base) in self.base_positions(live).into_iter().enumerate() {
            let pointer = live[own];
            let [base, own] = [base, own].map(|it| module.int(Type::I32, it as i64).into());
            let ty = self.editor.ty(pointer);
            let relocated =
                self.project(Intrinsic::GcRelocate, ty, &[token.into(), base, own], place);
            self.editor.call_mut(relocated).convention = CallingConvention::COLD;
            self.names
                .derive(self.editor, relocated, pointer, [".relocated", ""]);
            self.versions.push((pointer, relocated));
        }
    }

    /// Only a landing pad of type `token` can have relocations. For any other, such as one that
    /// gives the exception, the bases wait in stack slots.
    fn carry(&mut self, invoke: Inst, live: &[Inst]) -> Vec<Carried> {
        let (positions, mut used) = (
            self.base_positions(live),
            FxHashMap::<Type, usize>::default(),
        );
        let mut slots = FxHashMap::default();
        for (own, &pointer) in live
            .iter()
            .enumerate()
            .filter(|&(own, _)| positions[own] == own)
        {
            let ty = self.editor.ty(pointer);
            let (pool, used) = (
                self.carriers.entry(ty).or_default(),
                used.entry(ty).or_default(),
            );
            if *used == pool.len() {
                pool.push(self.editor.add_alloca(ty, word_align()));
            }
            self.editor
                .at(invoke)
                .store(pointer.into(), pool[*used].into(), word_align());
            slots.insert(own, pool[*used]);
            *used += 1;
        }
        let carried = positions.iter().enumerate().map(|(own, &base)| Carried {
            slot: slots[&base],
            offset: (base != own)
                .then(|| distance(self.editor, invoke, live[base].into(), live[own].into())[2]),
        });
        carried.collect()
    }

    fn fetch(&mut self, live: &[Inst], carried: &[Carried], place: Inst) {
        for (&pointer, &Carried { slot, offset }) in live.iter().zip(carried) {
            let ty = self.editor.ty(pointer);
            let mut cursor = self.editor.at(place);
            let mut moved = cursor.load(ty, slot.into(), word_align());
            if let Some(offset) = offset {
                let operation = Operation::new(Opcode::GetElementPtr, ty).with(Type::I8);
                moved = cursor.push(operation, &[moved.into(), offset]);
            }
            self.names
                .derive(self.editor, moved, pointer, [".relocated", ""]);
            self.versions.push((pointer, moved));
        }
    }
}

fn word_align() -> Align {
    Align::new(8).expect("a power of two")
}

/// A base and a derived pointer as integers, and how far the second lies beyond the first.
pub fn distance(editor: &mut Editor, before: Inst, base: Value, derived: Value) -> [Value; 3] {
    let ty = editor
        .module
        .types
        .with_scalar(editor.value_type(base), Type::I64);
    let mut cursor = editor.at(before);
    let [base, derived] = [base, derived].map(|it| cursor.cast(Opcode::PtrToInt, it, ty));
    [
        base,
        derived,
        cursor.binary(Opcode::Sub, Flags::empty(), derived, base),
    ]
}
