//! What linking does with two module flags of one name: the first operand of each.

pub const ERROR: u128 = 1;
pub const WARNING: u128 = 2;
pub const REQUIRE: u128 = 3;
pub const OVERRIDE: u128 = 4;
pub const APPEND: u128 = 5;
pub const APPEND_UNIQUE: u128 = 6;
pub const MAX: u128 = 7;
pub const MIN: u128 = 8;
