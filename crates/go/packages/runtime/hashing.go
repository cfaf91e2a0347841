package runtime

import (
	"internal/abi"
	"math/bits"
	"unsafe"
)

// Odd numbers without a pattern: the first bits of the fractions of the golden ratio, of e and of pi.
const (
	goldenBits = 0x9e3779b97f4a7c15
	eulerBits  = 0xb7e151628aed2a6b
	circleBits = 0x243f6a8885a308d3
)

// These differ from run to run, so that nobody can choose keys that collide.
var randomState, hashKey uint64

// mix folds the two halves of a product.
func mix(left, right uint64) uint64 {
	high, low := bits.Mul64(left, right)
	return high ^ low
}

//go:linkname rand internal/runtime/maps.rand
func rand() uint64 {
	randomState += goldenBits
	return mix(randomState, randomState^eulerBits)
}

func randn(limit uint32) uint32 { return uint32(rand() >> 32 * uint64(limit) >> 32) }

func absorb(first, second uint64, seed uintptr) uintptr {
	return uintptr(mix(mix(first^hashKey, second^uint64(seed)^circleBits), goldenBits))
}

// A map's Hasher is one of these three.

func hashWord(word *uint64, seed uintptr) uintptr { return absorb(*word, *word, seed) }

func hashString(text *string, seed uintptr) uintptr {
	return memhash(dataOf(*text), seed, uintptr(len(*text)))
}

func hashByContext(value unsafe.Pointer, seed uintptr) uintptr {
	return hashValue((*typedClosure)(context()).of, value, seed)
}

func memhash(first unsafe.Pointer, seed, size uintptr) uintptr {
	seed ^= size * eulerBits
	for ; size > 16; size -= 16 {
		seed = uintptr(mix(*(*uint64)(first)^hashKey, *(*uint64)(unsafe.Add(first, 8))^uint64(seed)))
		first = unsafe.Add(first, 16)
	}
	// The two parts of the rest may overlap.
	switch {
	case size >= 8:
		return absorb(*(*uint64)(first), *(*uint64)(unsafe.Add(first, size-8)), seed)
	case size >= 4:
		return absorb(uint64(*(*uint32)(first)), uint64(*(*uint32)(unsafe.Add(first, size-4))), seed)
	case size >= 1:
		ends := uint64(*(*byte)(first))<<8 | uint64(*(*byte)(unsafe.Add(first, size-1)))
		return absorb(ends, uint64(*(*byte)(unsafe.Add(first, size/2))), seed)
	}
	return absorb(0, 0, seed)
}

// Both zeros are one key, and each NaN is another.
func hashFloat(value float64, seed uintptr) uintptr {
	if value != value {
		return uintptr(rand())
	}
	return absorb(bitsOf(value+0), 0, seed)
}

//go:linkname hashValue reflect.typehash
//go:noescape
func hashValue(t *abi.Type, value unsafe.Pointer, seed uintptr) uintptr {
	if t.TFlag&abi.TFlagRegularMemory != 0 {
		return memhash(value, seed, t.Size_)
	}
	switch t.Kind() {
	case abi.Float32:
		return hashFloat(float64(*(*float32)(value)), seed)
	case abi.Float64:
		return hashFloat(*(*float64)(value), seed)
	case abi.Complex64:
		return hashFloat(float64(imag(*(*complex64)(value))), hashFloat(float64(real(*(*complex64)(value))), seed))
	case abi.Complex128:
		return hashFloat(imag(*(*complex128)(value)), hashFloat(real(*(*complex128)(value)), seed))
	case abi.String:
		return hashString((*string)(value), seed)
	case abi.Interface:
		return hashInterface(unpack(t, value), seed)
	case abi.Array:
		array := (*abi.ArrayType)(unsafe.Pointer(t))
		for offset := uintptr(0); offset < t.Size_; offset += array.Elem.Size_ {
			seed = hashValue(array.Elem, unsafe.Add(value, offset), seed)
		}
	case abi.Struct:
		for _, field := range (*abi.StructType)(unsafe.Pointer(t)).Fields {
			if !field.Name.IsBlank() {
				seed = hashValue(field.Typ, unsafe.Add(value, field.Offset), seed)
			}
		}
	default:
		panicWithType("hash of unhashable type ", t)
	}
	return seed
}

func hashInterface(words abi.EmptyInterface, seed uintptr) uintptr {
	switch {
	case words.Type == nil:
		return seed
	case words.Type.Equal == nil:
		panicWithType("hash of unhashable type ", words.Type)
	case words.Type.IsDirectIface():
		return absorb(uint64(uintptr(words.Data)), 0, seed)
	}
	return hashValue(words.Type, words.Data, seed^uintptr(words.Type.Hash))
}
