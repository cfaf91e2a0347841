//! Which calls may reach the collector.

use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::edit::Editor;
use lindworm_ir::{AttributeList, ConstantKind, Global, Inst, Intrinsic, Opcode, Tail, gc};

/// Functions of the C library that call nothing back. Each may also end in `f` or `l`.
const MATH: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf exp \
    exp10 exp2 expm1 fabs fdim floor fmax fmin fmod frexp hypot ldexp log log10 log1p log2 logb \
    modf nearbyint pow remainder rint round roundeven scalbn sin sinh sqrt tan tanh tgamma trunc";
const LIBRARY: &str = "atof atoi atol bcmp calloc fflush fprintf fputc fputs free fwrite malloc \
    memchr memcmp memcpy memmove memset printf putchar puts realloc snprintf sprintf strchr strcmp \
    strcpy strlen strncmp strncpy strrchr strstr strtod strtol";

/// Whether an instruction is a call that may reach the collector, and is no statepoint yet.
pub fn may_collect(editor: &Editor, inst: Inst) -> bool {
    if !matches!(editor.opcode(inst), Opcode::Call | Opcode::Invoke) {
        return false;
    }
    let (module, callee) = (editor.module, editor.operand(inst, 0));
    if stated(editor, inst, gc::LEAF).is_some() {
        return false;
    }
    match callee.as_constant().map(|it| module.constant(it)) {
        Some(ConstantKind::InlineAsm(_)) => false,
        Some(ConstantKind::Global(global)) if module.globals[global].is_reserved() => matches!(
            module.intrinsic(callee),
            Some(
                Intrinsic::Deoptimize
                    | Intrinsic::MemCpyElementUnorderedAtomic
                    | Intrinsic::MemMoveElementUnorderedAtomic
            )
        ),
        Some(ConstantKind::Global(global)) => !is_library_call(editor, inst, global),
        _ => true,
    }
}

/// The same, if the frame outlasts the call. A `musttail` call leaves none to describe.
pub fn is_safepoint(editor: &Editor, inst: Inst) -> bool {
    may_collect(editor, inst) && editor.call(inst).tail != Some(Tail::Must)
}

/// The attributes of a call, then those of its callee.
pub fn attribute_lists(editor: &Editor, call: Inst) -> [AttributeList; 2] {
    let callee = editor.operand(call, 0).as_global();
    let callee = callee.and_then(|global| editor.module.globals[global].as_function());
    let declared = callee.map_or(AttributeList::EMPTY, |function| function.attributes);
    [editor.call(call).attributes, declared]
}

/// A string attribute of a call, or else of its callee.
pub fn stated<'m>(editor: &Editor<'m>, call: Inst, key: &str) -> Option<&'m [u8]> {
    let table = &editor.module.attributes;
    let mut lists = attribute_lists(editor, call).into_iter();
    lists.find_map(|list| table.string(table.function(list), key))
}

fn is_library_call(editor: &Editor, call: Inst, callee: Global) -> bool {
    let (module, table) = (editor.module, &editor.module.attributes);
    let data = &module.globals[callee];
    let is_foreign =
        data.is_declaration() && data.as_function().is_some_and(|it| it.collector.is_none());
    let Some(name) = str::from_utf8(data.name()).ok().filter(|_| is_foreign) else {
        return false;
    };
    // A function of another language may have such a name, but hardly its type too.
    let signature = module.types.signature(data.value_type);
    let lists = |list: &str, name| list.split(' ').any(|known| known == name);
    let is_known = match signature.result.is_float() && name != "atof" && name != "strtod" {
        true => {
            lists(MATH, name)
                || name
                    .strip_suffix(['f', 'l'])
                    .is_some_and(|it| lists(MATH, it))
        }
        false => lists(LIBRARY, name),
    };
    let mut types = signature.parameters.iter().chain([&signature.result]);
    let own = table.function(module.function(editor.function).attributes);
    let is_denied = |list| table.function_has(list, AttributeKind::NoBuiltin);
    is_known
        && types.all(|&ty| ty != gc::POINTER && ty.compound_index().is_none())
        && !attribute_lists(editor, call).into_iter().any(is_denied)
        && table.string(own, "no-builtins").is_none()
        && table.string(own, &format!("no-builtin-{name}")).is_none()
}
