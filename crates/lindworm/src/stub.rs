//! Functions whose bodies can be supplied late, and replaced.
//!
//! A stub is a module like any other. Its one function loads a pointer and jumps there, so no code
//! is ever patched.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{self, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use lindworm_frontend::embedding;
use lindworm_ir::public::public_error;
use lindworm_jit::{Linker, Names};

use crate::{
    CSignature, CType, Error, ErrorKind, IntPredicate, Jit, LoadedModule, Module, ModuleBuilder,
    Ordering, Result, Routine, Signature, Type,
};

/// A function that hands each call to a body that can change. [`Jit::stub`] makes one.
///
/// While a clone lives, later modules that declare its name get the stub, whatever else defines it.
/// So they can call it before it has a body, and they follow each [`redirect`](Self::redirect).
///
/// It keeps every body that it has had, as a thread may still be in any of them, until its last
/// clone is dropped. No call may be under way then. A call of a stub that has no body panics.
///
/// ```
/// use lindworm::{CSignature, CType, Jit, Module};
///
/// let jit = Jit::new();
/// let answer = jit.stub("answer", &CSignature::new(CType::I32, &[]))?;
/// let routine = answer.routine::<unsafe extern "C-unwind" fn() -> i32>()?;
///
/// let later = jit.clone();
/// answer.lazy(move || later.add(&Module::read("define i32 @answer() { ret i32 1 }")?));
/// assert_eq!(unsafe { routine() }, 1);
///
/// answer.redirect(&jit.add(&Module::read("define i32 @answer() { ret i32 2 }")?)?)?;
/// assert_eq!(unsafe { routine() }, 2);
/// # Ok::<(), lindworm::Error>(())
/// ```
#[derive(Clone)]
pub struct Stub(Arc<Handle>);

/// Bodies may link to the stub's module, so only this handle's drop can break the cycle.
struct Handle {
    linker: Linker,
    module: LoadedModule,
    state: Arc<State>,
}

type Maker = Box<dyn FnMut() -> Result<LoadedModule> + Send>;

/// What the stub's code refers to.
#[derive(Default)]
struct State {
    name: String,
    /// Where calls go, or zero. It changes only while `bodies` is locked.
    target: AtomicUsize,
    bodies: Mutex<Bodies>,
    /// Locked while it runs, so that the other callers wait for its body.
    maker: Mutex<Option<Maker>>,
}

#[derive(Default)]
struct Bodies {
    /// The stub's own module, as long as there is a handle.
    stub: Option<LoadedModule>,
    /// By their functions' addresses, so that going back and forth takes no more room.
    kept: BTreeMap<usize, LoadedModule>,
}

fn misuse(message: impl Into<String>) -> Error {
    public_error(lindworm_ir::Error::new(message).of_kind(ErrorKind::Misuse))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Jit {
    /// Makes a [`Stub`] for a function with the C convention and no `...`.
    #[track_caller]
    pub fn stub(&self, name: &str, signature: &CSignature) -> Result<Stub> {
        if name.is_empty() || signature.named_count().is_some() {
            return Err(misuse("a stub needs a name, and a signature without `...`"));
        }
        let state = Arc::new(State {
            name: name.to_owned(),
            ..State::default()
        });
        let module = self.add_as(&build(&state, signature)?, Names::Preferred)?;
        lock(&state.bodies).stub = Some(module.clone());
        let linker = self.linker.clone();
        Ok(Stub(Arc::new(Handle {
            linker,
            module,
            state,
        })))
    }
}

#[track_caller]
fn build(state: &Arc<State>, signature: &CSignature) -> Result<Module> {
    let mut module = ModuleBuilder::new();
    embedding::keep(&module, state.clone());
    let function = module.declare_c(&state.name, signature);
    let mut f = module.define(function);
    let (ready, missing) = (f.block(), f.block());
    let (slot, null) = (f.host_address(state.target.as_ptr()), f.zero(Type::PTR));
    let target = f.atomic_load(Type::PTR, slot, Ordering::Acquire);
    let is_ready = f.icmp(IntPredicate::Ne, target, null);
    f.cond_br(is_ready, ready, missing);

    f.switch_to(ready);
    embedding::forward(&mut f, target);

    f.switch_to(missing);
    let (callee, own) = (
        f.host_address(supply as *const u8),
        f.host_address(Arc::as_ptr(state)),
    );
    let target = f.call_c(&CSignature::new(CType::PTR, &[CType::PTR]), callee, &[own]);
    embedding::forward(&mut f, target);
    f.finish()?;
    Module::build(module)
}

/// What a stub without a target calls.
extern "C-unwind" fn supply(state: &State) -> usize {
    let failed = |error: Error| panic!("cannot call `{}`: {}", state.name, error.message());
    state.make_body().unwrap_or_else(failed)
}

impl State {
    fn make_body(&self) -> Result<usize> {
        let mut maker = lock(&self.maker);
        if self.target.load(atomic::Ordering::Acquire) == 0 {
            let make = maker
                .as_mut()
                .ok_or_else(|| misuse("its stub has no body"))?;
            self.install(&make()?, false)?;
        }
        Ok(self.target.load(atomic::Ordering::Acquire))
    }

    /// A lazy body does not replace one that a redirection has brought meanwhile.
    fn install(&self, body: &LoadedModule, replaces: bool) -> Result<()> {
        let mut bodies = lock(&self.bodies);
        let stub = bodies
            .stub
            .as_ref()
            .ok_or_else(|| misuse("its stub was dropped"))?;
        let address = lindworm_jit::stand_in(stub, body, self.name.as_bytes())?;
        if stub
            .address(&self.name)
            .is_some_and(|own| own.addr() == address)
        {
            return Err(misuse(format!(
                "the stub `{}` cannot be its own body",
                self.name
            )));
        }
        if replaces || self.target.load(atomic::Ordering::Acquire) == 0 {
            bodies.kept.entry(address).or_insert_with(|| body.clone());
            self.target.store(address, atomic::Ordering::Release);
        }
        Ok(())
    }
}

impl Stub {
    /// Sends calls from now on to a module's function of the stub's name. Other threads may be
    /// calling meanwhile. That module's own calls of the function do not go through the stub.
    ///
    /// The function is checked as for [`LoadedModule::routine`]. After an error, nothing has changed.
    pub fn redirect(&self, body: &LoadedModule) -> Result<()> {
        self.0.state.install(body, true)
    }

    /// Says how to get a body, if the stub has none when it is called. One thread runs the closure,
    /// and other callers wait for it, so it must not call this stub or this method.
    ///
    /// If it fails, the call panics with its message, and the next call tries again. Call through
    /// `extern "C-unwind"` types to catch that. A stub whose closure owns a clone of it is never dropped.
    pub fn lazy(&self, make: impl FnMut() -> Result<LoadedModule> + Send + 'static) {
        let _old = lock(&self.0.state.maker).replace(Box::new(make));
    }

    /// A handle by which the host can call the stub. It does not keep the bodies alive.
    pub fn routine<F: Signature>(&self) -> Result<Routine<F>> {
        self.0.module.routine(&self.0.state.name)
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.linker.withdraw(&self.module);
        // Destructors and farewells run at the end, without the locks.
        let _maker = lock(&self.state.maker).take();
        let mut bodies = lock(&self.state.bodies);
        self.state.target.store(0, atomic::Ordering::Release);
        let _bodies = std::mem::take(&mut *bodies);
        drop(bodies);
    }
}

impl fmt::Debug for Stub {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Stub").field(&self.0.state.name).finish()
    }
}
