//! The machine that a program is for, as `GOOS` and `GOARCH` name it.

use std::env;

use crate::Outcome;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Machine {
    pub architecture: &'static str,
    pub triple: &'static str,
}

const X86_64: Machine = Machine {
    architecture: "amd64",
    triple: "x86_64-linux-gnu",
};
const AARCH64: Machine = Machine {
    architecture: "arm64",
    triple: "aarch64-linux-gnu",
};
const HOST: Machine = if cfg!(target_arch = "aarch64") {
    AARCH64
} else {
    X86_64
};

impl Machine {
    pub fn wanted() -> Outcome<Self> {
        let setting = |name, otherwise: &str| {
            env::var(name)
                .ok()
                .filter(|it| !it.is_empty())
                .unwrap_or(otherwise.to_owned())
        };
        let (system, architecture) = (
            setting("GOOS", "linux"),
            setting("GOARCH", HOST.architecture),
        );
        let known = [X86_64, AARCH64]
            .into_iter()
            .find(|it| system == "linux" && it.architecture == architecture);
        Ok(known.ok_or(format!("{system}/{architecture} is not supported; GOOS must be linux, and GOARCH amd64 or arm64"))?)
    }

    /// The runtime that is embedded is the host's.
    pub fn require_host() -> Outcome<()> {
        match Self::wanted()? {
            HOST => Ok(()),
            other => Err(format!(
                "for {}, only build --emit-llvm is supported here; unset GOARCH",
                other.architecture
            )
            .into()),
        }
    }
}
