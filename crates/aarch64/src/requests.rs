//! The attributes and module flags that only AArch64 knows.

use lindworm_codegen::{Requests, Signing, Stated};
use lindworm_ir::{Error, Result};

pub fn read(requests: &mut Requests, stated: Stated) -> Result<()> {
    if stated.is_on("fentry-call") {
        return Err(Error::unsupported(
            "on AArch64, the attribute `fentry-call`",
        ));
    }
    // A flag of 1 speaks for functions that say nothing. With 2, each has its own attributes.
    let inherits = |key| stated.flag(key) == Some(1);
    requests.marks_targets = match stated.text("branch-target-enforcement") {
        Some(value) => value != b"false",
        None => inherits("branch-target-enforcement"),
    };
    requests.marks_entry = requests.marks_targets;
    requests.signing = match stated.text("sign-return-address") {
        Some(b"all") => Signing::Always,
        Some(b"non-leaf") => Signing::IfStored,
        None if inherits("sign-return-address-all") => Signing::Always,
        None if inherits("sign-return-address") => Signing::IfStored,
        _ => Signing::Never,
    };
    requests.has_second_key = match stated.text("sign-return-address-key") {
        Some(key) => key == b"b_key",
        None => inherits("sign-return-address-with-bkey"),
    };
    Ok(())
}
