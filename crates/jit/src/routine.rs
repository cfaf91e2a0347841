//! Typed handles for generated functions.

use crate::LoadedModule;

/// A function that keeps its module loaded. It dereferences to its pointer, so it can be called.
///
/// Calling is `unsafe`. The type must be the function's own, the module must be
/// [initialized](LoadedModule::initialize) if it needs that, and a copy of the bare pointer must
/// not outlive the module.
#[derive(Clone, Debug)]
pub struct Routine<F> {
    pointer: F,
    module: LoadedModule,
}

impl<F: Signature> Routine<F> {
    pub(crate) fn new(address: usize, module: LoadedModule) -> Routine<F> {
        assert_ne!(address, 0);
        // SAFETY: Every signature is an unsafe function pointer, which can be anything but null.
        let pointer = unsafe { std::mem::transmute_copy(&address) };
        Routine { pointer, module }
    }

    /// The module that holds the function.
    pub fn module(&self) -> &LoadedModule {
        &self.module
    }
}

impl<F> std::ops::Deref for Routine<F> {
    type Target = F;

    fn deref(&self) -> &F {
        &self.pointer
    }
}

/// An `unsafe extern "C" fn` of up to twelve parameters, or, if panics or exceptions may come out
/// of it, an `unsafe extern "C-unwind" fn`.
pub trait Signature: Copy + Send + Sync + sealed::Sealed {}

mod sealed {
    pub trait Sealed {}
}

macro_rules! signatures {
    (@one $($parameter:ident)*) => {
        impl<R, $($parameter),*> sealed::Sealed for unsafe extern "C" fn($($parameter),*) -> R {}
        impl<R, $($parameter),*> Signature for unsafe extern "C" fn($($parameter),*) -> R {}
        impl<R, $($parameter),*> sealed::Sealed
            for unsafe extern "C-unwind" fn($($parameter),*) -> R {}
        impl<R, $($parameter),*> Signature for unsafe extern "C-unwind" fn($($parameter),*) -> R {}
    };
    () => { signatures!(@one); };
    ($first:ident $($rest:ident)*) => {
        signatures!(@one $first $($rest)*);
        signatures!($($rest)*);
    };
}

signatures!(A B C D E F G H I J K L);
