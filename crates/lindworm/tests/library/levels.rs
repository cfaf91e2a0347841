//! A level for each module.

use lindworm::{Jit, Level, Options};

use crate::{adding, call, calling};

#[test]
fn one_jit_holds_modules_of_several_levels() {
    let (jit, hot) = (Jit::new(), Options::new().level(Level::O2));
    let _cold = jit.add(&adding("g", 1)).unwrap();
    let both = calling("f", "h").link_needed(&calling("h", "g")).unwrap();
    let loaded = jit.add_with(&both, &hot).unwrap();
    assert!(loaded.address("h").is_none() && jit.add(&both).unwrap().address("h").is_some());
    assert_eq!(call(&loaded.routine("f").unwrap(), 1), 2);
    assert!(jit.add_with(&both, &Options::new().cpu("skylaek")).is_err());
    let other = if cfg!(target_arch = "x86_64") {
        "aarch64"
    } else {
        "x86_64"
    };
    assert!(jit.add_with(&both, &hot.target(other)).is_err());
}
