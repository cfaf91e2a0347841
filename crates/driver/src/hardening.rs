//! Finds requests for hardening that no back end honours, so that none is dropped in silence.

use lindworm_ir::{AttributeSet, Module};

/// Module flags that ask for something unless they are zero.
const FLAGS: [&str; 8] = [
    "cf-protection-branch",
    "cf-protection-return",
    "function_return_thunk_extern",
    "indirect_branch_cs_prefix",
    "branch-target-enforcement",
    "sign-return-address",
    "guarded-control-stack",
    "stack-protector-guard",
];

/// Attributes of functions that ask for something unless they have this value.
const ATTRIBUTES: [(&str, &[u8]); 6] = [
    ("branch-target-enforcement", b"false"),
    ("sign-return-address", b"none"),
    ("guarded-control-stack", b"false"),
    ("ptrauth-returns", b"false"),
    ("zero-call-used-regs", b"skip"),
    ("split-stack", b"false"),
];

/// How the target features that ask for something start.
const FEATURES: [&str; 4] = ["+retpoline", "+lvi-", "+seses", "+harden-sls"];

/// A message that names the first such request of a module, if it has one.
pub fn unhonoured_hardening(module: &Module) -> Option<String> {
    let message = |request| format!("the hardening that `{request}` asks for is not done");
    if let Some(flag) = FLAGS.into_iter().find(|flag| is_set(module, flag)) {
        return Some(message(flag));
    }
    let mut last = AttributeSet::EMPTY;
    module.defined_functions().find_map(|function| {
        let set = module
            .attributes
            .function(module.function(function).attributes);
        let request =
            (std::mem::replace(&mut last, set) != set).then(|| request_in(module, set))??;
        let name = String::from_utf8_lossy(module.globals[function].name());
        Some(format!("in @{name}: {}", message(request)))
    })
}

fn is_set(module: &Module, flag: &str) -> bool {
    module.metadata.module_flag(flag).is_some_and(|value| {
        let number = module
            .metadata
            .constant(value)
            .and_then(|constant| module.as_signed(constant));
        number != Some(0)
    })
}

fn request_in(module: &Module, set: AttributeSet) -> Option<&'static str> {
    let string = |key| module.attributes.string(set, key);
    let stated = ATTRIBUTES
        .into_iter()
        .find(|&(key, off)| string(key).is_some_and(|value| value != off));
    stated.map(|(key, _)| key).or_else(|| {
        let mut features = string("target-features")?.split(|&byte| byte == b',');
        features.find_map(|feature| {
            FEATURES
                .into_iter()
                .find(|start| feature.starts_with(start.as_bytes()))
        })
    })
}
