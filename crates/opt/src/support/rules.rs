//! How tables of rules are written.

/// Declares, for each kind of instruction, a function that tries its rules in order.
///
/// The strings after an integer rule are what the tests apply it to: see `combine/tests.rs`.
macro_rules! rules {
    ($context:ty; $($group:ident { $($rule:ident $($example:literal)*;)* })*) => {
        $(#[inline]
        pub(crate) fn $group(cx: $context, op: &Op) -> Option<Value> {
            $(if let Some(value) = $rule(cx, op) {
                #[cfg(test)]
                crate::support::rules::USED.with_borrow_mut(|used| used.insert(stringify!($rule)));
                return Some(value);
            })*
            None
        })*

        #[cfg(test)]
        #[allow(dead_code, reason = "some files have no integer rules")]
        pub(crate) const EXAMPLES: &[(&str, &str)] =
            &[$($($((stringify!($rule), $example),)*)*)*];
    };
}
#[cfg(test)]
thread_local! {
    /// The rules that have applied.
    pub static USED: std::cell::RefCell<std::collections::HashSet<&'static str>> = Default::default();
}
