//! Typed handles for generated functions.

use std::any::type_name;

use lindworm_code::{Interface, Passed, Prototype};
use lindworm_ir::public::Result;
use lindworm_target::Target;

use crate::LoadedModule;
use crate::error::{Fault, shown};

/// A function that keeps its module loaded. It dereferences to its pointer, so it can be called.
///
/// Calling is `unsafe`. A copy of the bare pointer must not be called after the module is gone.
#[derive(Clone, Debug)]
pub struct Routine<F> {
    pointer: F,
    address: usize,
    module: LoadedModule,
}

impl<F: Signature> Routine<F> {
    pub(crate) fn new(address: usize, module: LoadedModule) -> Routine<F> {
        assert_ne!(address, 0);
        // SAFETY: Every signature is an unsafe function pointer, which can be anything but null.
        let pointer = unsafe { std::mem::transmute_copy(&address) };
        Routine {
            pointer,
            address,
            module,
        }
    }

    /// The function's machine code, as it lies in memory. It is empty for an ifunc, and for a
    /// weak function that gave way to another module's.
    pub fn code(&self) -> &[u8] {
        self.module.code_at(self.address)
    }

    /// The module that holds the function.
    pub fn module(&self) -> &LoadedModule {
        &self.module
    }
}

/// A handle whose type `F` only stands in for the real one, which is `wanted`.
pub fn routine_of_type<F: Signature>(
    module: &LoadedModule,
    name: &[u8],
    wanted: &Prototype,
) -> Result<Routine<F>> {
    // On Windows, an `i128` goes by address and comes back in a vector.
    let mut wanted = wanted.clone();
    for passed in wanted.parameters.iter_mut().chain([&mut wanted.result]) {
        if *passed == Passed::int(128) && Target::host().is_some_and(|it| it.system.is_windows()) {
            *passed = Passed::Compound;
        }
    }
    Ok(Routine::new(
        module.callable(name, &wanted)?,
        module.clone(),
    ))
}

/// The address of a function that can be called now, in place of `original`'s of the same name.
pub fn stand_in(original: &LoadedModule, module: &LoadedModule, name: &[u8]) -> Result<usize> {
    match &original.function(name)?.interface {
        Some(Interface::Function(wanted)) => Ok(module.callable(name, wanted)?),
        _ => Err(Fault::NoSuchFunction(shown(name)).into()),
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
    pub trait Sealed {
        fn prototype() -> super::Prototype;
    }
}

/// A signature puts no bounds on its types, so they are told apart by name. One that is not
/// recognized only goes unchecked.
fn passed<T>() -> Passed {
    let (name, bits) = (type_name::<T>(), 8 * size_of::<T>() as u32);
    let is_pointer = || {
        ["*", "&", "fn(", "extern ", "unsafe "]
            .iter()
            .any(|start| name.starts_with(start))
    };
    match name {
        "()" => Passed::Void,
        "f32" | "f64" => Passed::Float(bits as u8),
        "bool" | "char" | "isize" | "usize" => Passed::int(bits),
        "i8" | "i16" | "i32" | "i64" | "i128" | "u8" | "u16" | "u32" | "u64" | "u128" => {
            Passed::int(bits)
        }
        _ if bits == usize::BITS && is_pointer() => Passed::int(bits),
        _ => Passed::Compound,
    }
}

/// A parameter of no size is left out of a call.
fn prototype(result: Passed, parameters: &[Passed]) -> Prototype {
    Prototype::new(
        result,
        parameters.iter().copied().filter(|&it| it != Passed::Void),
    )
}

macro_rules! signatures {
    (@abi $abi:literal $($parameter:ident)*) => {
        impl<R, $($parameter),*> sealed::Sealed for unsafe extern $abi fn($($parameter),*) -> R {
            fn prototype() -> Prototype {
                prototype(passed::<R>(), &[$(passed::<$parameter>()),*])
            }
        }
        impl<R, $($parameter),*> Signature for unsafe extern $abi fn($($parameter),*) -> R {}
    };
    (@one $($parameter:ident)*) => {
        signatures!(@abi "C" $($parameter)*);
        signatures!(@abi "C-unwind" $($parameter)*);
    };
    () => { signatures!(@one); };
    ($first:ident $($rest:ident)*) => {
        signatures!(@one $first $($rest)*);
        signatures!($($rest)*);
    };
}

signatures!(A B C D E F G H I J K L);
