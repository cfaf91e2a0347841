//! How each Rust type of a declaration travels in C.

use crate::types::Types;

/// A parameter's form.
pub enum Form<'a> {
    /// One value, which the type's `Argument` converts.
    Single,
    /// A string that ends in a zero byte.
    Name,
    /// A pointer to characters, and their count of this type.
    Bytes(&'a str),
    /// A pointer to elements of the first type, and their count of the second.
    List(&'a str, &'a str),
}

fn inside<'a>(ty: &'a str, start: &str, end: char) -> Option<&'a str> {
    ty.strip_prefix(start)?.strip_suffix(end)
}

pub fn form(ty: &str) -> Form<'_> {
    match ty {
        "Name" => Form::Name,
        "&[u8]" => Form::Bytes("usize"),
        "ShortBytes" => Form::Bytes("u32"),
        _ if let Some(element) = inside(ty, "&[", ']') => Form::List(element, "u32"),
        _ if let Some(element) = inside(ty, "LongList<", '>') => Form::List(element, "usize"),
        _ => Form::Single,
    }
}

/// The C types of the one or two parameters that stand for a Rust type.
pub fn c_parameters(types: &Types, ty: &str) -> Vec<String> {
    match form(ty) {
        Form::Single => vec![c_type(types, ty)],
        Form::Name => vec!["const char *".into()],
        Form::Bytes(count) => vec!["const char *".into(), c_type(types, count)],
        Form::List(element, count) => vec![pointer_to(types, element), c_type(types, count)],
    }
}

fn pointer_to(types: &Types, element: &str) -> String {
    match element {
        "Word" => "const char *const *".into(),
        _ => format!("{} *", c_type(types, element)),
    }
}

pub fn c_type(types: &Types, ty: &str) -> String {
    let wrappers = ["Option<", "Box<", "Lent<", "Scoped<"];
    let wrapped = wrappers.iter().find_map(|it| inside(ty, it, '>'));
    let borrowed = ["&mut ", "&"].iter().find_map(|it| ty.strip_prefix(it));
    if let Some(inner) = wrapped.or(borrowed) {
        return c_type(types, inner);
    }
    if let Some(element) = inside(ty, "Out<", '>') {
        return format!("{} *", c_type(types, element));
    }
    if let Some(element) = inside(ty, "In<", '>') {
        return match element {
            "u64" => "const uint64_t *".into(),
            "c_char" => "const char *".into(),
            _ => pointer_to(types, element),
        };
    }
    if let Some(element) = inside(ty, "Array<", '>') {
        return pointer_to(types, element);
    }
    let known = match ty {
        "()" => "void",
        "bool" => "LLVMBool",
        "c_char" => "char",
        "u8" => "uint8_t",
        "u16" => "uint16_t",
        "u32" => "unsigned",
        "i32" => "int",
        "u64" => "uint64_t",
        "i64" => "int64_t",
        "usize" => "size_t",
        "c_ulonglong" => "unsigned long long",
        "c_longlong" => "long long",
        "f64" => "double",
        "Opaque" => "void *",
        "Chars" => "const char *",
        "Numbers" => "const unsigned *",
        "Message" => "char *",
        "Result<()>" => "LLVMErrorRef",
        "Value" | "Inst" | "Constant" | "Global" => "LLVMValueRef",
        "Block" => "LLVMBasicBlockRef",
        "AnyMetadata" | "Link" => "LLVMMetadataRef",
        "AttributeSet" => "LLVMAttributeRef",
        "Record" => "LLVMDbgRecordRef",
        "Symbol" => "LLVMOrcSymbolStringPoolEntryRef",
        "FlagEntries" => "LLVMModuleFlagEntry *",
        "MetadataEntries" => "LLVMValueMetadataEntry *",
        "McJitOptions" => "struct LLVMMCJITCompilerOptions",
        _ => return types.c_name(ty),
    };
    known.to_owned()
}
