package runtime

import (
	"internal/abi"
	"math/bits"
	"unsafe"
)

const maxAllocation = 1 << 48

// All objects without bytes are here.
var nothing [0]uint64

// A pool hands out objects of one size with pointers in the same words.
type pool struct {
	next  unsafe.Pointer
	limit uintptr
}

//lindworm:inline
func take(from *pool, size uintptr) unsafe.Pointer {
	// If the last store fed this load, the object would be derived from the one before.
	object := loadAnew(&from.next)
	following := uintptr(object) + size
	if following > from.limit {
		return takeSlowly(from)
	}
	from.next = unsafe.Add(object, size)
	return object
}

//lindworm:cold
func takeSlowly(from *pool) unsafe.Pointer { return refill(from) }

func allocate(size uintptr, layout *abi.Type) unsafe.Pointer {
	if size == 0 {
		return unsafe.Pointer(&nothing)
	}
	return allocateValues(size, layout)
}

// The masks that descriptors leave to us. The collector does not see that it uses them.
var wholeLayouts []struct{ of, layout *abi.Type }

// layoutOf gives a layout with a mask, which values of a type repeat.
func layoutOf(t *abi.Type) *abi.Type {
	if t.TFlag&abi.TFlagGCMaskOnDemand == 0 {
		return t
	}
	return makeLayout(t)
}

//lindworm:cold
func makeLayout(t *abi.Type) *abi.Type {
	if t.Kind() == abi.Array {
		return layoutOf(t.ArrayType().Elem)
	}
	for _, known := range wholeLayouts {
		if known.of == t {
			return known.layout
		}
	}
	mask := make([]byte, t.PtrBytes/64+1)
	addToMask(mask, t, 0)
	layout := &abi.Type{Size_: t.Size_, PtrBytes: t.PtrBytes, GCData: &mask[0]}
	wholeLayouts = append(wholeLayouts, struct{ of, layout *abi.Type }{t, layout})
	return layout
}

func addToMask(mask []byte, t *abi.Type, firstWord uintptr) {
	switch {
	case t.TFlag&abi.TFlagGCMaskOnDemand == 0:
		for word := range t.PtrBytes / 8 {
			bit := *(*byte)(unsafe.Add(unsafe.Pointer(t.GCData), word/8)) >> (word % 8) & 1
			mask[(firstWord+word)/8] |= bit << ((firstWord + word) % 8)
		}
	case t.Kind() == abi.Array:
		array := t.ArrayType()
		for index := range array.Len {
			addToMask(mask, array.Elem, firstWord+index*array.Elem.Size_/8)
		}
	default:
		for _, field := range t.StructType().Fields {
			addToMask(mask, field.Typ, firstWord+field.Offset/8)
		}
	}
}

// bytesFor says whether so many values can be had at all.
func bytesFor(size uintptr, count int) (uintptr, bool) {
	high, low := bits.Mul64(uint64(size), uint64(count))
	return uintptr(low), count >= 0 && high == 0 && low <= maxAllocation
}

//go:linkname newObject reflect.unsafe_New
//go:linkname newObject internal/reflectlite.unsafe_New
//go:linkname newObject internal/runtime/maps.newobject
func newObject(t *abi.Type) unsafe.Pointer { return allocate(t.Size_, layoutOf(t)) }

//go:linkname newArray reflect.unsafe_NewArray
//go:linkname newArray internal/runtime/maps.newarray
func newArray(t *abi.Type, count int) unsafe.Pointer {
	size, isPossible := bytesFor(t.Size_, count)
	if !isPossible {
		panic(plainError("runtime: allocation size out of range"))
	}
	return allocate(size, layoutOf(t))
}

func makeSlice(element *abi.Type, length, capacity int) unsafe.Pointer {
	size, isPossible := bytesFor(element.Size_, capacity)
	if !isPossible || uint(length) > uint(capacity) {
		panicMakeSlice(element.Size_, length)
	}
	return allocate(size, element)
}

//lindworm:noreturn
func panicMakeSlice(size uintptr, length int) {
	if _, isPossible := bytesFor(size, length); !isPossible {
		panic(errorString("makeslice: len out of range"))
	}
	panic(errorString("makeslice: cap out of range"))
}

// growSlice gives a larger array with the old elements, and its capacity. That is the one that Go's
// own runtime gives, since programs can see it.
//
//lindworm:cold
func growSlice(first unsafe.Pointer, length, capacity, wanted int, element *abi.Type) (unsafe.Pointer, int) {
	if wanted >= 0 && element.Size_ == 0 {
		return unsafe.Pointer(&nothing), wanted
	}
	count := wanted
	if wanted <= 2*capacity {
		count = 2 * capacity
		if capacity >= 256 {
			for count = capacity; count < wanted; {
				count += (count + 3*256) / 4
			}
		}
	}
	size, isPossible := bytesFor(element.Size_, count)
	if wanted < 0 || !isPossible {
		panic(errorString("growslice: len out of range"))
	}
	if element.Pointers() && size > 512 && size <= 32768-8 {
		size = roundedSize(size+8) - 8
	} else {
		size = roundedSize(size)
	}
	count = int(size / element.Size_)
	grown := allocate(uintptr(count)*element.Size_, layoutOf(element))
	moveBytes(grown, first, uintptr(length)*element.Size_)
	return grown, count
}

// checkExtent checks the arguments of unsafe.Slice or unsafe.String.
func checkExtent(first unsafe.Pointer, count int, size uintptr, isSlice bool) {
	high, bytes := bits.Mul64(uint64(size), uint64(count))
	if count < 0 || high != 0 || uintptr(bytes) > -uintptr(first) || (first == nil && count > 0) {
		panicExtent(first == nil && count > 0, isSlice)
	}
}

//lindworm:noreturn
func panicExtent(isNil, isSlice bool) {
	name := "unsafe.String"
	if isSlice {
		name = "unsafe.Slice"
	}
	if isNil {
		panic(errorString(name + ": ptr is nil and len is not zero"))
	}
	panic(errorString(name + ": len out of range"))
}

// Each holds its index, once it has been asked for.
var smallWords [256]uint64

// boxWord gives an interface's data word for an integer. Memory is little-endian.
func boxWord(word uint64) *uint64 {
	if word < uint64(len(smallWords)) {
		smallWords[word] = word
		return &smallWords[word]
	}
	return new(word)
}

//go:linkname allSmallWords runtime.getStaticuint64s
func allSmallWords() *[256]uint64 {
	if !areWordsFilled {
		for index := range smallWords {
			smallWords[index] = uint64(index)
		}
		areWordsFilled = true
	}
	return &smallWords
}

var areWordsFilled bool

//go:linkname moveValue reflect.typedmemmove
//go:linkname moveValue internal/reflectlite.typedmemmove
//go:linkname moveValue internal/runtime/maps.typedmemmove
func moveValue(t *abi.Type, to, from unsafe.Pointer) {
	moveBytes(to, from, t.Size_)
}

//go:linkname clearValue reflect.typedmemclr
//go:linkname clearValue internal/runtime/maps.typedmemclr
func clearValue(t *abi.Type, address unsafe.Pointer) { clearBytes(address, t.Size_) }
