//! The attributes and module flags that only x86 knows.

use lindworm_codegen::{Requests, Stated};
use lindworm_ir::Result;
use lindworm_ir::attributes::AttributeKind;

pub fn read(requests: &mut Requests, stated: Stated) -> Result<()> {
    requests.marks_targets = stated.is_flag_set("cf-protection-branch");
    requests.marks_entry = requests.marks_targets && !stated.has(AttributeKind::NoCfCheck);
    requests.is_redirectable = stated.text("patchable-function").is_some();
    requests.calls_fentry = stated.text("fentry-call") == Some(b"true");
    Ok(())
}
