//! Pointers: arithmetic, loads and stores, whole and under a mask.

use lindworm_frontend::{IntPredicate, Type, Value};

use crate::data::POINTER;
use crate::emitter::Emitter;
use crate::layout::Layout;
use crate::{Atomic, Data, Field, Index, Lane, Number, Operand, Val, Vector};

macro_rules! pointers {
    ($($kind:tt)*) => {$(
        /// Pointers. Nothing is checked: whoever calls the routine vouches for each access.
        impl<'f, T> Val<'f, *$kind T> {
            /// The address `index` elements further on, or back if it is negative.
            #[track_caller]
            pub fn at(self, index: impl Index) -> Self {
                let index = self.context.index(index);
                self.map(|f, base| f.element(base, size_of::<T>(), index))
            }

            /// The address some bytes further on, or back.
            #[track_caller]
            pub fn byte_offset(self, bytes: impl Index) -> Self {
                self.cast::<u8>().at(bytes).cast()
            }

            /// The same address, as that of another type.
            #[track_caller]
            pub fn cast<U>(self) -> Val<'f, *$kind U> {
                self.map(|_, address| address)
            }

            /// The address as a number.
            #[track_caller]
            pub fn addr(self) -> Val<'f, usize> {
                self.map(|f, address| f.ptrtoint(address, Type::I64))
            }

            /// Whether the two addresses are the same.
            #[track_caller]
            pub fn eq(self, other: impl Operand<*$kind T>) -> Val<'f, bool> {
                self.zip(other, |f, a, b| f.icmp(IntPredicate::Eq, a, b))
            }

            /// Whether this address is the lower.
            #[track_caller]
            pub fn lt(self, other: impl Operand<*$kind T>) -> Val<'f, bool> {
                self.zip(other, |f, a, b| f.icmp(IntPredicate::Ult, a, b))
            }

            /// How many elements lie from `origin` to here, which may be negative.
            #[track_caller]
            pub fn offset_from(self, origin: impl Operand<*$kind T>) -> Val<'f, isize> {
                let origin: Self = self.sibling(origin);
                (self.addr() - origin.addr()).cast::<isize>() / size_of::<T>() as isize
            }

            /// Asks the processor to bring the memory here into its caches. Any address will do.
            #[track_caller]
            pub fn prefetch(self) {
                self.map::<()>(|f, address| {
                    let [reads, stays_longest, is_data] = [0, 3, 1].map(|it| f.int(Type::I32, it));
                    f.apply("llvm.prefetch", &[address, reads, stays_longest, is_data])
                });
            }

            /// Compares the bytes of `count` elements with those at another place, by the C library's
            /// `memcmp`. The result is negative if these come first, and zero if they are the same.
            #[track_caller]
            pub fn compare_bytes(
                self,
                other: impl Operand<*$kind T>,
                count: impl Operand<usize>,
            ) -> Val<'f, i32> {
                let length = (self.sibling::<usize>(count) * size_of::<T>()).raw();
                self.zip(other, |f, a, b| f.compare_bytes([a, b, length]))
            }

            /// Whether the pointer is null.
            #[track_caller]
            pub fn is_null(self) -> Val<'f, bool> {
                self.map(|f, address| {
                    let null = f.zero(Type::PTR);
                    f.icmp(IntPredicate::Eq, address, null)
                })
            }
        }

        impl<'f, T: Data> Val<'f, *$kind T> {
            /// Reads the value, which must be aligned as Rust aligns it.
            #[track_caller]
            pub fn load(self) -> Val<'f, T> {
                self.load_aligned(align_of::<T>())
            }

            /// Reads a value whose address is a multiple of this power of two, which may be 1.
            #[track_caller]
            pub fn load_aligned(self, bytes: usize) -> Val<'f, T> {
                self.context.state().check_align("load_aligned", bytes);
                self.map(|f, address| f.read(T::LAYOUT, address, bytes.max(1)))
            }

            /// The address of a field.
            #[track_caller]
            pub fn field<U: Data>(self, field: Field<T, U>) -> Val<'f, *$kind U> {
                self.map(|f, address| f.offset(address, field.offset()))
            }
        }

        /// Reads under a mask. A lane that is off is zero, and its memory is not touched.
        impl<'f, T: Lane + Number> Val<'f, *$kind T> {
            /// Reads the next `N` elements.
            #[track_caller]
            pub fn masked_load<const N: usize>(
                self,
                mask: Val<Vector<bool, N>>,
            ) -> Val<'f, Vector<T, N>> {
                self.zip::<Vector<bool, N>, _>(mask, |f, address, mask| {
                    f.read_masked("llvm.masked.load", Vector::<T, N>::LAYOUT, address, mask)
                })
            }

            /// Reads each lane at its own offset in **bytes**, which need not be aligned.
            #[track_caller]
            pub fn gather<I: Atomic, const N: usize>(
                self,
                offsets: Val<Vector<I, N>>,
                mask: impl Operand<Vector<bool, N>>,
            ) -> Val<'f, Vector<T, N>> {
                let mask = mask.record(self.context);
                self.zip::<Vector<I, N>, _>(offsets, |f, base, offsets| {
                    let addresses = f.addresses(base, Vector::<I, N>::LAYOUT, offsets);
                    f.read_masked("llvm.masked.gather", Vector::<T, N>::LAYOUT, addresses, mask)
                })
            }
        }
    )*};
}

pointers!(const mut);

impl<'f> Val<'f, usize> {
    /// The number as an address: Rust's `as *mut T`.
    #[track_caller]
    pub fn to_pointer<T>(self) -> Val<'f, *mut T> {
        self.map(|f, number| f.inttoptr(number, Type::PTR))
    }
}

impl<'f, T> Val<'f, *const T> {
    /// The same address, for writing.
    #[track_caller]
    pub fn cast_mut(self) -> Val<'f, *mut T> {
        self.map(|_, address| address)
    }
}

impl<'f, T> Val<'f, *mut T> {
    /// The same address, only for reading.
    #[track_caller]
    pub fn cast_const(self) -> Val<'f, *const T> {
        self.map(|_, address| address)
    }
}

impl<T: Data> Val<'_, *mut T> {
    /// Writes a value, at an address that is aligned as Rust aligns it.
    ///
    /// ```compile_fail,E0599
    /// # use lindworm::reactor::*;
    /// fn clear(place: Val<*const i32>) { place.store(0) }
    /// ```
    #[track_caller]
    pub fn store(self, value: impl Operand<T>) {
        self.store_aligned(value, align_of::<T>());
    }

    /// Copies `count` elements to here. The two places may overlap.
    #[track_caller]
    pub fn copy_from(self, source: impl Operand<*const T>, count: impl Operand<usize>) {
        let length = (self.sibling::<usize>(count) * size_of::<T>()).raw();
        self.zip::<*const T, ()>(source, |f, to, from| {
            let (types, is_volatile) = ([Type::PTR, Type::PTR, Type::I64], f.bool(false));
            f.intrinsic("llvm.memmove", &types, &[to, from, length, is_volatile])
        });
    }

    /// Sets each byte of `count` elements.
    #[track_caller]
    pub fn write_bytes(self, byte: impl Operand<u8>, count: impl Operand<usize>) {
        let length = (self.sibling::<usize>(count) * size_of::<T>()).raw();
        self.zip::<u8, ()>(byte, |f, to, byte| {
            let (types, is_volatile) = ([Type::PTR, Type::I64], f.bool(false));
            f.intrinsic("llvm.memset", &types, &[to, byte, length, is_volatile])
        });
    }

    /// Writes a value at a multiple of this power of two, which may be 1.
    #[track_caller]
    pub fn store_aligned(self, value: impl Operand<T>, bytes: usize) {
        let (address, value) = (self.raw(), value.record(self.context));
        let mut f = self.context.emit();
        f.check_align("store_aligned", bytes);
        f.write(T::LAYOUT, value, address, bytes.max(1));
    }
}

/// Writes under a mask. The memory of a lane that is off is not touched.
impl<T: Lane + Number> Val<'_, *mut T> {
    /// Writes the next `N` elements.
    #[track_caller]
    pub fn masked_store<const N: usize>(
        self,
        values: impl Operand<Vector<T, N>>,
        mask: Val<Vector<bool, N>>,
    ) {
        let values = values.record(self.context);
        self.zip::<Vector<bool, N>, ()>(mask, |f, address, mask| {
            f.write_masked("llvm.masked.store", values, address, mask)
        });
    }

    /// Writes the lanes that are on next to each other, as a filter does, and gives their number.
    #[track_caller]
    pub fn compress_store<'m, const N: usize>(
        self,
        values: impl Operand<Vector<T, N>>,
        mask: Val<'m, Vector<bool, N>>,
    ) -> Val<'m, usize> {
        let values = values.record(self.context);
        self.zip::<Vector<bool, N>, ()>(mask, |f, address, mask| {
            f.apply("llvm.masked.compressstore", &[values, address, mask])
        });
        mask.to_bits().count_ones().cast()
    }

    /// Writes each lane in turn at its own offset in **bytes**, which need not be aligned.
    #[track_caller]
    pub fn scatter<I: Atomic, const N: usize>(
        self,
        offsets: Val<Vector<I, N>>,
        values: impl Operand<Vector<T, N>>,
        mask: impl Operand<Vector<bool, N>>,
    ) {
        let (values, mask) = (values.record(self.context), mask.record(self.context));
        self.zip::<Vector<I, N>, ()>(offsets, |f, base, offsets| {
            let addresses = f.addresses(base, Vector::<I, N>::LAYOUT, offsets);
            f.write_masked("llvm.masked.scatter", values, addresses, mask)
        });
    }
}

impl Emitter {
    #[inline]
    #[track_caller]
    fn check_align(&self, method: &'static str, bytes: usize) {
        if !bytes.is_power_of_two() {
            self.fail(method, "an alignment must be a power of two");
        }
    }

    fn compare_bytes(&mut self, arguments: [Value; 3]) -> Value {
        let signature = crate::call::signature(&[POINTER, POINTER, usize::LAYOUT], i32::LAYOUT);
        let function = self.declare_c("memcmp", &signature);
        self.call(function, &arguments)
    }

    fn element(&mut self, base: Value, size: usize, index: Value) -> Value {
        let stride = match size {
            1 | 2 | 4 | 8 => Type::int(8 * size as u32),
            _ => self.array_type(Type::I8, size as u64),
        };
        self.gep(stride, base, &[index])
    }

    fn addresses(&mut self, base: Value, layout: &Layout, offsets: Value) -> Value {
        let offsets = self.convert(offsets, layout, i64::LAYOUT);
        self.gep(Type::I8, base, &[offsets])
    }

    fn read_masked(&mut self, name: &str, layout: &Layout, from: Value, mask: Value) -> Value {
        let types = [self.ty(layout), self.type_of(from)];
        let zero = self.zero(types[0]);
        self.intrinsic(name, &types, &[from, mask, zero])
    }

    fn write_masked(&mut self, name: &str, values: Value, to: Value, mask: Value) -> Value {
        let types = [self.type_of(values), self.type_of(to)];
        self.intrinsic(name, &types, &[values, to, mask])
    }
}
