//! The choice of target. This is the one place that refuses a system.

use lindworm_ir::{Error, ErrorKind, Module, Result};
use lindworm_target::{System, Target, host};

/// The target that a triple names, if we compile for it.
pub fn target_named(triple: &str) -> Result<Target> {
    // These share the conventions of macOS, but not its libraries.
    const DEVICES: [&str; 5] = ["-ios", "-tvos", "-watchos", "-xros", "-driverkit"];
    let is_device = |target: &Target| {
        target.system == System::Darwin && DEVICES.iter().any(|it| triple.contains(it))
    };
    let target =
        Target::named(triple).filter(|it| Target::SUPPORTED.contains(it) && !is_device(it));
    target.ok_or_else(|| {
        let known = Target::SUPPORTED.map(|it| it.to_string().replace("-unknown", ""));
        Error::new(format!(
            "the target `{triple}` is not supported; lindworm compiles for {}",
            known.join(", ")
        ))
        .of_kind(ErrorKind::Unsupported)
    })
}

/// The module's target, or the host if it states none.
pub fn target_of(module: &Module) -> Result<Target> {
    match module.triple.as_str() {
        "" => target_named(host::TRIPLE),
        triple => target_named(triple),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_systems_are_named_in_the_refusal() {
        let triples = "sparc-sun-solaris aarch64-pc-windows-msvc x86_64-linux-gnux32 \
            aarch64_be-linux-gnu arm64-apple-ios ?";
        for triple in triples.split(' ') {
            assert!(target_named(triple).unwrap_err().message().contains(triple));
        }
    }
}
