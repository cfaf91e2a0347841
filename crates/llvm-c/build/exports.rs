//! Writes the functions that C calls. Each converts its arguments, locks their context if the
//! declaration takes one, and converts the result.

use std::fmt::Write;

use crate::declarations::{Function, Missing};
use crate::passing::{Form, form};

pub fn write(functions: &[Function], missing: &[Missing]) -> String {
    let mut text = String::new();
    for function in functions {
        write_function(&mut text, function);
    }
    for Missing { name, result, .. } in missing {
        let (result, body) = match &**result {
            "LLVMErrorRef" => ("-> *mut Error", "Box::into_raw(Box::new(ffi::lacking"),
            _ => ("", "((ffi::stop_lacking"),
        };
        _ = writeln!(
            text,
            "#[unsafe(no_mangle)] pub extern \"C\" fn {name}() {result} {{ {body}({name:?}))) }}"
        );
    }
    text
}

fn write_function(text: &mut String, function: &Function) {
    let Function {
        name, path, result, ..
    } = function;
    let (mut raw, mut scope, mut steps) = (String::new(), String::new(), String::new());
    let (mut arguments, mut checks) = (function.fixed.clone(), String::new());
    for (index, (_, ty)) in function.parameters.iter().enumerate() {
        let (p, n, a) = (
            format!("p{index}"),
            format!("n{index}"),
            format!("a{index}"),
        );
        let mut argument = a.clone();
        match form(ty) {
            Form::Single => {
                let as_argument = format!("<{ty} as Argument>");
                _ = write!(raw, "{p}: {}::Raw, ", with_lifetime(&as_argument));
                _ = write!(
                    scope,
                    " else if let Some(it) = {as_argument}::scope({p}) {{ it }}"
                );
                _ = write!(steps, "let {a} = {as_argument}::from_c({p}, scope); ");
                _ = write!(checks, "Argument::check(&{a}, &cx); ");
            }
            Form::Name => {
                _ = write!(raw, "{p}: *const c_char, ");
                _ = write!(steps, "let {a} = ffi::name({p}); ");
            }
            Form::Bytes(count) => {
                _ = write!(raw, "{p}: *const u8, {n}: {count}, ");
                _ = write!(steps, "let {a} = ffi::slice({p}, {n} as usize); ");
            }
            Form::List(element, count) => {
                let as_argument = with_lifetime(&format!("<{element} as Argument>"));
                let items = format!("ffi::slice({p}, {n} as usize)");
                _ = write!(raw, "{p}: *const {as_argument}::Raw, {n}: {count}, ");
                _ = write!(
                    scope,
                    " else if let Some(it) = ffi::scope_of::<{element}>({items}) {{ it }}"
                );
                _ = write!(steps, "let {a} = ffi::list::<{element}>({items}, scope); ");
                _ = write!(checks, "for it in &{a} {{ Argument::check(it, &cx); }} ");
                argument.insert(0, '&');
            }
        }
        arguments.push(argument);
    }
    if let Some(context) = &function.context {
        let (lock, borrow) = match context.starts_with("&mut") {
            true => ("change", "&mut cx"),
            false => ("lock", "&cx"),
        };
        _ = write!(steps, "let mut cx = scope.{lock}(); {checks}");
        arguments.insert(0, borrow.into());
    }
    let arguments = arguments.join(", ");
    _ = writeln!(
        text,
        "#[unsafe(no_mangle)] pub unsafe extern \"C\" fn {name}({raw}) -> <{result} as Output>::Raw {{
    ffi::guard({name:?}, || unsafe {{
        let scope = if false {{ Scope::GLOBAL }}{scope} else {{ Scope::GLOBAL }};
        {steps}
        Output::into_c(api::{path}({arguments}), scope)
    }})
}}"
    );
}

fn with_lifetime(ty: &str) -> String {
    ty.replace('&', "&'static ")
}
