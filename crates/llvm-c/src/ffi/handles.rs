//! Handles of what a context owns. Each is a number, not an address: that of the context, then an id.
//! So equal things have equal handles, and making one allocates nothing.

use lindworm_ir::open::Record;
use lindworm_ir::{AttributeSet, Block, Comdat, Constant, Global, Inst, Metadata, Type, Value};

use super::{Argument, OrStop, Output};
use crate::context::{Context, Scope};

/// Some bindings keep a tag in a pointer's low bits.
const ID_SHIFT: u32 = 3;
const SCOPE_SHIFT: u32 = ID_SHIFT + 32;

pub trait Handle: Copy {
    const NOUN: &str;

    fn id(self) -> u32;

    fn from_id(id: u32, scope: Scope) -> Option<Self>;

    /// Whether it means the same in every context.
    fn is_universal(self) -> bool {
        false
    }

    /// Its context, if it knows that itself.
    fn own_scope(self) -> Option<Scope> {
        None
    }

    /// The instruction or block that it names.
    fn local(self) -> Option<Value> {
        None
    }
}

#[inline]
fn scope_of(raw: usize) -> Option<Scope> {
    Scope::from_number(raw >> SCOPE_SHIFT)
}

#[inline]
fn decode<T: Handle>(raw: usize, scope: Scope) -> Option<T> {
    let own = scope_of(raw).or_else(|| (raw != 0).then(|| stop!("this is no {}", T::NOUN)))?;
    let Some(found) = T::from_id((raw >> ID_SHIFT) as u32, own) else {
        stop!("expected {} as an argument", T::NOUN)
    };
    if own != scope && !found.is_universal() {
        stop!("{} belongs to another context", T::NOUN);
    }
    Some(found)
}

#[inline]
fn encode<T: Handle>(handle: T, scope: Scope) -> usize {
    handle.own_scope().unwrap_or(scope).number() << SCOPE_SHIFT | (handle.id() as usize) << ID_SHIFT
}

#[inline]
fn check(handle: impl Handle, cx: &Context) {
    if handle.local().is_some_and(|it| cx.open.is_erased(it)) {
        stop!("the instruction or block has been erased, or replaced by passes");
    }
}

macro_rules! handles {
    ($($ty:ty)*) => {$(
        impl Argument for Option<$ty> {
            type Raw = usize;

            #[inline]
            unsafe fn scope(raw: usize) -> Option<Scope> {
                scope_of(raw)
            }

            #[inline]
            unsafe fn from_c(raw: usize, scope: Scope) -> Self {
                decode(raw, scope)
            }

            #[inline]
            fn check(&self, cx: &Context) {
                self.inspect(|&it| check(it, cx));
            }
        }

        impl Argument for $ty {
            type Raw = usize;

            #[inline]
            unsafe fn scope(raw: usize) -> Option<Scope> {
                scope_of(raw)
            }

            #[inline]
            unsafe fn from_c(raw: usize, scope: Scope) -> Self {
                decode(raw, scope).unwrap_or_else(|| stop!("expected {}, not null", <$ty>::NOUN))
            }

            #[inline]
            fn check(&self, cx: &Context) {
                check(*self, cx);
            }
        }

        impl Output for $ty {
            type Raw = usize;

            #[inline]
            fn into_c(self, scope: Scope) -> usize {
                encode(self, scope)
            }
        }

        impl Output for Option<$ty> {
            type Raw = usize;

            #[inline]
            fn into_c(self, scope: Scope) -> usize {
                self.map_or(0, |it| encode(it, scope))
            }
        }
    )*};
}

handles!(Value Inst Block Constant Global Metadata AnyMetadata Type AttributeSet Comdat Record);
handles!(ContextRef ModuleRef NamedMDNodeRef UseRef Scoped<Global> Scoped<Type> Scoped<Value> Scoped<Block>);

/// Handles that hold a [`Value`] of some kind.
macro_rules! values {
    ($($ty:ty, $noun:literal, $narrow:expr;)*) => {$(
        impl Handle for $ty {
            const NOUN: &str = $noun;

            #[inline]
            fn id(self) -> u32 {
                Value::from(self).bits()
            }

            #[inline]
            fn from_id(id: u32, _: Scope) -> Option<Self> {
                $narrow(Value::from_bits(id))
            }

            #[inline]
            fn is_universal(self) -> bool {
                Value::from(self).as_small().is_some()
            }

            #[inline]
            fn local(self) -> Option<Value> {
                Some(self.into())
            }
        }
    )*};
}

values! {
    Value, "a value", Some;
    Inst, "an instruction or parameter", Value::as_inst;
    Block, "a block", Value::as_block;
    Constant, "a constant", Value::as_constant;
    Global, "a global", Value::as_global;
    Metadata, "metadata that is not local", Value::as_metadata;
    AnyMetadata, "metadata", |value| Some(AnyMetadata(value));
}

/// Handles that hold a position in one of the context's tables.
macro_rules! indices {
    ($($ty:ty, $noun:literal;)*) => {$(
        impl Handle for $ty {
            const NOUN: &str = $noun;

            fn id(self) -> u32 {
                self.index() as u32
            }

            fn from_id(id: u32, _: Scope) -> Option<Self> {
                Some(Self::from_index(id as _))
            }
        }
    )*};
}

indices! {
    AttributeSet, "an attribute";
    Comdat, "a comdat";
    Record, "a debug record";
    NamedMDNodeRef, "named metadata";
    UseRef, "a use";
}

/// Metadata, or a local value that is wrapped as such.
#[derive(Clone, Copy)]
pub struct AnyMetadata(pub Value);

impl From<AnyMetadata> for Value {
    fn from(metadata: AnyMetadata) -> Self {
        metadata.0
    }
}

macro_rules! positions {
    ($($name:ident)*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub struct $name(usize);

        impl $name {
            pub fn from_index(index: usize) -> Self {
                Self(index)
            }

            pub fn index(self) -> usize {
                self.0
            }
        }
    )*};
}

positions!(NamedMDNodeRef UseRef);

impl Handle for Type {
    const NOUN: &str = "a type";

    #[inline]
    fn id(self) -> u32 {
        self.bits()
    }

    #[inline]
    fn from_id(id: u32, _: Scope) -> Option<Self> {
        Some(Self::from_bits(id))
    }

    #[inline]
    fn is_universal(self) -> bool {
        self.compound_index().is_none()
    }
}

#[derive(Clone, Copy)]
pub struct ContextRef(pub Scope);

impl Handle for ContextRef {
    const NOUN: &str = "a context";

    fn id(self) -> u32 {
        0
    }

    fn from_id(_: u32, scope: Scope) -> Option<Self> {
        Some(Self(scope))
    }

    fn own_scope(self) -> Option<Scope> {
        Some(self.0)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ModuleRef {
    pub scope: Scope,
    pub index: usize,
}

impl ModuleRef {
    /// The handle, for a callback.
    pub fn raw(self) -> usize {
        encode(self, self.scope)
    }
}

impl Handle for ModuleRef {
    const NOUN: &str = "a module";

    fn id(self) -> u32 {
        u32::try_from(self.index).or_stop("the context has had too many modules")
    }

    fn from_id(id: u32, scope: Scope) -> Option<Self> {
        let index = id as usize;
        Some(Self { scope, index })
    }

    fn own_scope(self) -> Option<Scope> {
        Some(self.scope)
    }
}

/// An id with its context, for functions that lock that themselves.
#[derive(Clone, Copy)]
pub struct Scoped<T>(pub Scope, pub T);

impl<T: Handle> Handle for Scoped<T> {
    const NOUN: &str = T::NOUN;

    fn id(self) -> u32 {
        self.1.id()
    }

    fn from_id(id: u32, scope: Scope) -> Option<Self> {
        Some(Self(scope, T::from_id(id, scope)?))
    }

    fn is_universal(self) -> bool {
        true
    }

    fn own_scope(self) -> Option<Scope> {
        Some(self.0)
    }
}
