//! Tuples of each length that a routine's parameters may have.

/// Calls a macro for each number of parameters, with two type names and a value's name for each.
macro_rules! for_each_arity {
    ($apply:ident) => {
        crate::arity::for_each_arity! {
            $apply []
            A AO a B BO b C CO c D DO d E EO e F FO f G GO g H HO h I IO i J JO j K KO k L LO l
        }
    };
    ($apply:ident [$($done:ident)*]) => {
        $apply!($($done)*);
    };
    ($apply:ident [$($done:ident)*] $ty:ident $operand:ident $name:ident $($rest:ident)*) => {
        $apply!($($done)*);
        crate::arity::for_each_arity!($apply [$($done)* $ty $operand $name] $($rest)*);
    };
}

pub(crate) use for_each_arity;
