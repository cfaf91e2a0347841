//! What only vectors have: lanes, swizzles, masks, packing and sums.

use lindworm_frontend::{IntPredicate, Type, Value};

use crate::data::Sealed;
use crate::emitter::Emitter;
use crate::layout::Class;
use crate::{Data, Index, Integer, Lane, Number, Operand, Primitive, Typed, Val, Vector};

/// Picks `M` lanes, leftmost first: by number as in `[2, 1, 0]`, by name as in `b"zyx"` or
/// `b"bgr"`, or four of them by hexadecimal digit as in `0x2103`.
pub trait Selector<const M: usize>: Sealed {
    #[doc(hidden)]
    fn lanes(self) -> [usize; M];
}

impl<const M: usize> Sealed for [usize; M] {}
impl<const M: usize> Sealed for &[u8; M] {}

impl<const M: usize> Selector<M> for [usize; M] {
    fn lanes(self) -> [usize; M] {
        self
    }
}

impl<const M: usize> Selector<M> for &[u8; M] {
    fn lanes(self) -> [usize; M] {
        let position = |name| b"xyzwrgba".iter().position(|&it| it == name);
        self.map(|name| position(name).map_or(usize::MAX, |index| index % 4))
    }
}

impl Selector<4> for u16 {
    fn lanes(self) -> [usize; 4] {
        [12, 8, 4, 0].map(|shift| usize::from(self >> shift) & 15)
    }
}

/// Lanes and swizzles. A selector that names a lane which is not there is an error.
impl<'f, T: Lane, const N: usize> Val<'f, Vector<T, N>> {
    /// The lane at `index % N`, with the index taken as unsigned.
    #[track_caller]
    pub fn lane<I: Index>(self, index: I) -> Val<'f, T> {
        self.zip(index, |f, vector, index| {
            let index = f.lane_index::<I>(index, N);
            f.extract_element(vector, index)
        })
    }

    /// This vector with another [`lane`](Self::lane) at an index.
    #[track_caller]
    pub fn with_lane<I: Index>(self, index: I, lane: impl Operand<T>) -> Self {
        let lane = lane.record(self.context);
        self.zip(index, |f, vector, index| {
            let index = f.lane_index::<I>(index, N);
            f.insert_element(vector, lane, index)
        })
    }

    /// All the lanes, as in `let [x, y, z, w] = vector.lanes()`.
    #[track_caller]
    pub fn lanes(self) -> [Val<'f, T>; N] {
        self.raw();
        std::array::from_fn(|index| self.lane(index))
    }

    /// The lanes that a selector picks.
    #[track_caller]
    pub fn swizzle<const M: usize>(self, selector: impl Selector<M>) -> Val<'f, Vector<T, M>> {
        let lanes = self.checked("swizzle", selector, N);
        self.zip::<Vector<T, N>, _>(self, |f, a, b| f.pick(a, b, lanes))
    }

    /// The lanes that a selector picks, where those of `other` are numbered from `N`.
    #[track_caller]
    pub fn shuffle<const M: usize>(
        self,
        other: impl Operand<Vector<T, N>>,
        selector: impl Selector<M>,
    ) -> Val<'f, Vector<T, M>> {
        let lanes = self.checked("shuffle", selector, 2 * N);
        self.zip(other, |f, a, b| f.pick(a, b, lanes))
    }

    /// A masked write: this vector, with the lanes that a selector picks set to `values`.
    #[track_caller]
    pub fn with_lanes<const M: usize>(
        self,
        selector: impl Selector<M>,
        values: impl Operand<Vector<T, M>>,
    ) -> Self {
        let targets = self.checked("with_lanes", selector, N);
        let source = |lane| targets.iter().rposition(|&target| target == lane);
        self.zip(values, |f, vector, values| {
            let spread = f.pick(values, values, (0..N).map(|lane| source(lane).unwrap_or(0)));
            let choose = |lane| source(lane).map_or(lane, |_| N + lane);
            f.pick(vector, spread, (0..N).map(choose))
        })
    }

    /// The first `M` lanes, with zeros after the last.
    #[track_caller]
    pub fn resize<const M: usize>(self) -> Val<'f, Vector<T, M>> {
        self.map(|f, vector| {
            let zero = f.zero(f.type_of(vector));
            f.pick(vector, zero, (0..M).map(|lane| lane.min(N)))
        })
    }

    /// The first halves of two vectors, interleaved.
    #[track_caller]
    pub fn unpack_low(self, other: impl Operand<Vector<T, N>>) -> Self {
        self.shuffle(other, Self::interleaved(0))
    }

    /// The second halves of two vectors, interleaved.
    #[track_caller]
    pub fn unpack_high(self, other: impl Operand<Vector<T, N>>) -> Self {
        self.shuffle(other, Self::interleaved(N))
    }

    fn interleaved(start: usize) -> [usize; N] {
        std::array::from_fn(|lane| (start + lane) / 2 + (start + lane) % 2 * N)
    }

    #[track_caller]
    fn checked<const M: usize>(
        self,
        method: &'static str,
        selector: impl Selector<M>,
        count: usize,
    ) -> [usize; M] {
        let lanes = selector.lanes();
        if lanes.iter().any(|&lane| lane >= count) {
            let reason = format!("the selector names a lane that is not among the {count}");
            self.context.state().fail(method, &reason);
        }
        lanes
    }
}

impl<'f, T: Lane> Val<'f, T> {
    /// A vector with this in every lane.
    #[track_caller]
    pub fn splat<const N: usize>(self) -> Val<'f, Vector<T, N>> {
        self.sibling(self)
    }
}

impl<'f, T: Lane + Number, const N: usize> Val<'f, Vector<T, N>> {
    /// The sum of the lanes, from the first to the last.
    #[track_caller]
    pub fn sum(self) -> Val<'f, T> {
        self.map(|f, vector| {
            if !T::LAYOUT.is(Class::Float) {
                return f.apply("llvm.vector.reduce.add", &[vector]);
            }
            let (ty, start) = (f.type_of(vector), f.float(f.ty(T::LAYOUT), -0.0));
            f.intrinsic("llvm.vector.reduce.fadd", &[ty], &[start, vector])
        })
    }

    /// The least lane. A NaN gives way to the others.
    #[track_caller]
    pub fn reduce_min(self) -> Val<'f, T> {
        self.reduce(T::LAYOUT.choose("smin", "umin", "fmin"))
    }

    /// The greatest lane. A NaN gives way to the others.
    #[track_caller]
    pub fn reduce_max(self) -> Val<'f, T> {
        self.reduce(T::LAYOUT.choose("smax", "umax", "fmax"))
    }

    #[track_caller]
    fn reduce(self, operation: &str) -> Val<'f, T> {
        self.map(|f, vector| f.apply(&format!("llvm.vector.reduce.{operation}"), &[vector]))
    }

    /// The top bit of each of up to 64 lanes, with the first lane's lowest.
    #[track_caller]
    pub fn sign_mask(self) -> Val<'f, u64> {
        let signs: Val<Vector<bool, N>> = self.map(|f, vector| {
            let ty = f.vector_type(Type::int(T::LAYOUT.lane_bits()), N as u32);
            let (bits, zero) = (f.bitcast(vector, ty), f.zero(ty));
            f.icmp(IntPredicate::Slt, bits, zero)
        });
        signs.to_bits()
    }
}

/// Changes of width.
impl<'f, T: Lane + Integer, const N: usize> Val<'f, Vector<T, N>> {
    /// The lanes of this vector and then of `other`, each held to the range of the narrower `U`.
    #[track_caller]
    pub fn pack<U: Lane + Integer, const M: usize>(
        self,
        other: impl Operand<Vector<T, N>>,
    ) -> Val<'f, Vector<U, M>> {
        const {
            assert!(M == 2 * N, "packing doubles the number of lanes");
            assert!(size_of::<U>() < size_of::<T>(), "packing narrows the lanes");
        }
        let mut both = self.shuffle::<M>(other, std::array::from_fn(|lane| lane));
        let is_signed = U::LAYOUT.is(Class::Signed);
        let greatest = (1_i128 << (U::LAYOUT.lane_bits() - u32::from(is_signed))) - 1;
        let limit = |number| -> Val<Vector<T, M>> {
            (self.context).make(|f| f.int128(f.ty(Vector::<T, M>::LAYOUT), number))
        };
        if T::LAYOUT.is(Class::Signed) {
            both = both.max(limit(if is_signed { !greatest } else { 0 }));
        }
        both.min(limit(greatest)).cast()
    }

    /// Multiplies the lanes as `U`s, and adds each pair of neighbours.
    #[track_caller]
    pub fn mul_add_pairs<U: Lane + Integer, const M: usize>(
        self,
        other: impl Operand<Vector<T, N>>,
    ) -> Val<'f, Vector<U, M>> {
        const { assert!(N == 2 * M, "adding pairs halves the number of lanes") };
        let other: Self = self.sibling(other);
        let products = self.cast::<Vector<U, N>>() * other.cast::<Vector<U, N>>();
        let pick = |first| -> [usize; M] { std::array::from_fn(|pair| 2 * pair + first) };
        products.swizzle(pick(0)) + products.swizzle(pick(1))
    }
}

/// Masks, which comparing vectors gives.
impl<'f, const N: usize> Val<'f, Vector<bool, N>> {
    /// The mask whose lanes are the low bits of an integer, with the first lane's lowest, as in a
    /// bitmap of nulls.
    #[track_caller]
    pub fn from_bits<U: Lane + Integer>(bits: Val<'f, U>) -> Self {
        const { assert!(N <= 8 * size_of::<U>(), "there are more lanes than bits") };
        bits.map(|f, mut bits| {
            if N < 8 * size_of::<U>() {
                bits = f.trunc(bits, Type::int(N as u32));
            }
            let ty = f.ty(Vector::<bool, N>::LAYOUT);
            f.bitcast(bits, ty)
        })
    }

    /// Each lane from one of two vectors.
    #[track_caller]
    pub fn select<V>(self, if_true: V, if_false: impl Operand<V::Type>) -> Val<'f, V::Type>
    where
        V: Typed<Type: Primitive<Mask = Vector<bool, N>>>,
    {
        let if_true = if_true.record(self.context);
        self.zip(if_false, |f, test, if_false| {
            f.select(test, if_true, if_false)
        })
    }

    /// Each lane from one of two scalars.
    #[track_caller]
    pub fn select_splat<V: Typed<Type: Lane>>(
        self,
        if_true: V,
        if_false: impl Operand<V::Type>,
    ) -> Val<'f, Vector<V::Type, N>> {
        let if_true = self.sibling::<V::Type>(if_true).splat::<N>();
        self.select(if_true, self.sibling::<V::Type>(if_false).splat::<N>())
    }

    /// Whether any lane is true.
    #[track_caller]
    pub fn any(self) -> Val<'f, bool> {
        self.map(|f, mask| f.apply("llvm.vector.reduce.or", &[mask]))
    }

    /// Whether every lane is true.
    #[track_caller]
    pub fn all(self) -> Val<'f, bool> {
        self.map(|f, mask| f.apply("llvm.vector.reduce.and", &[mask]))
    }

    /// Integers that are all ones where the mask is true, and zero elsewhere.
    #[track_caller]
    pub fn to_lanes<U: Lane + Integer>(self) -> Val<'f, Vector<U, N>> {
        self.map(|f, mask| {
            let ty = f.ty(Vector::<U, N>::LAYOUT);
            f.sext(mask, ty)
        })
    }

    /// A bit for each of up to 64 lanes, with the first lane's lowest.
    #[track_caller]
    pub fn to_bits(self) -> Val<'f, u64> {
        const { assert!(N <= 64, "there are more lanes than bits") };
        self.map(|f, mask| match f.bitcast(mask, Type::int(N as u32)) {
            bits if N == 64 => bits,
            bits => f.zext(bits, Type::I64),
        })
    }
}

impl Emitter {
    fn pick(&mut self, a: Value, b: Value, lanes: impl IntoIterator<Item = usize>) -> Value {
        let mask: Vec<_> = lanes.into_iter().map(|lane| lane as i32).collect();
        self.shuffle_vector(a, b, &mask)
    }

    /// An index modulo the count. A constant that is in range stays a constant.
    fn lane_index<I: Index>(&mut self, index: Value, count: usize) -> Value {
        let is_index = |lane| self.int_like(index, lane as i128) == index;
        if index.is_constant() && (0..count).any(is_index) {
            return index;
        }
        let index = match size_of::<I::Type>() {
            8 => index,
            _ => self.zext(index, Type::I64),
        };
        let count = self.literal(count);
        self.urem(index, count)
    }
}
