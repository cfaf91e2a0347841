package runtime

import (
	"internal/abi"
	"internal/runtime/maps"
	"unsafe"
)

// The library has the maps. These are the names under which generated code calls it.

//go:linkname mapFind runtime.mapaccess2
func mapFind(t *abi.MapType, m *maps.Map, key unsafe.Pointer) (unsafe.Pointer, bool)

//go:linkname mapFind32 runtime.mapaccess2_fast32
func mapFind32(t *abi.MapType, m *maps.Map, key uint32) (unsafe.Pointer, bool)

//go:linkname mapFind64 runtime.mapaccess2_fast64
func mapFind64(t *abi.MapType, m *maps.Map, key uint64) (unsafe.Pointer, bool)

//go:linkname mapFindString runtime.mapaccess2_faststr
func mapFindString(t *abi.MapType, m *maps.Map, key string) (unsafe.Pointer, bool)

//go:linkname mapInsert runtime.mapassign
func mapInsert(t *abi.MapType, m *maps.Map, key unsafe.Pointer) unsafe.Pointer

//go:linkname mapInsert32 runtime.mapassign_fast32
func mapInsert32(t *abi.MapType, m *maps.Map, key uint32) unsafe.Pointer

//go:linkname mapInsert64 runtime.mapassign_fast64
func mapInsert64(t *abi.MapType, m *maps.Map, key uint64) unsafe.Pointer

//go:linkname mapInsertPointer runtime.mapassign_fast64ptr
func mapInsertPointer(t *abi.MapType, m *maps.Map, key unsafe.Pointer) unsafe.Pointer

//go:linkname mapInsertString runtime.mapassign_faststr
func mapInsertString(t *abi.MapType, m *maps.Map, key string) unsafe.Pointer

//go:linkname mapDelete32 runtime.mapdelete_fast32
func mapDelete32(t *abi.MapType, m *maps.Map, key uint32)

//go:linkname mapDelete64 runtime.mapdelete_fast64
func mapDelete64(t *abi.MapType, m *maps.Map, key uint64)

//go:linkname mapDeleteString runtime.mapdelete_faststr
func mapDeleteString(t *abi.MapType, m *maps.Map, key string)

//go:linkname deleteString reflect.mapdelete_faststr
func deleteString(t *abi.MapType, m *maps.Map, key string) { mapDeleteString(t, m, key) }

//go:linkname errNilAssign internal/runtime/maps.errNilAssign
var errNilAssign error = plainError("assignment to entry in nil map")

func makeEmptyMap() *maps.Map { return maps.NewEmptyMap() }

//go:linkname makeMap reflect.makemap
func makeMap(t *abi.MapType, size int) *maps.Map {
	return maps.NewMap(t, uintptr(max(size, 0)), nil, maxAllocation)
}

// fillMap adds the entries of a literal from two arrays.
func fillMap(t *abi.MapType, m *maps.Map, keys, elements unsafe.Pointer, count uintptr) {
	for index := range count {
		mapStore(t, m, unsafe.Add(keys, index*t.Key.Size_), unsafe.Add(elements, index*t.Elem.Size_))
	}
}

//go:linkname mapDelete reflect.mapdelete
func mapDelete(t *abi.MapType, m *maps.Map, key unsafe.Pointer) { m.Delete(t, key) }

//go:linkname mapClear reflect.mapclear
func mapClear(t *abi.MapType, m *maps.Map) { m.Clear(t) }

//go:linkname mapLength reflect.maplen
//go:linkname mapLength internal/reflectlite.maplen
func mapLength(m *maps.Map) int {
	if m == nil {
		return 0
	}
	return int(m.Used())
}

type mapIterator = maps.Iter

func mapStart(t *abi.MapType, m *maps.Map, iterator *mapIterator) { iterator.Init(t, m) }

// mapNext gives a nil key at the end.
func mapNext(iterator *mapIterator) (key, element unsafe.Pointer) {
	iterator.Next()
	return iterator.Key(), iterator.Elem()
}

//go:linkname cloneMap maps.clone
func cloneMap(value any) any {
	words := wordsOf(&value)
	words.Data = unsafe.Pointer((*maps.Map)(words.Data).Clone(words.Type.MapType()))
	return value
}

//go:linkname mapLoad reflect.mapaccess
func mapLoad(t *abi.MapType, m *maps.Map, key unsafe.Pointer) unsafe.Pointer {
	if element, isThere := mapFind(t, m, key); isThere {
		return element
	}
	return nil
}

//go:linkname mapStore reflect.mapassign0
func mapStore(t *abi.MapType, m *maps.Map, key, element unsafe.Pointer) {
	moveValue(t.Elem, mapInsert(t, m, key), element)
}

//go:linkname mapLoadString reflect.mapaccess_faststr
func mapLoadString(t *abi.MapType, m *maps.Map, key string) unsafe.Pointer {
	return mapLoad(t, m, abi.NoEscape(unsafe.Pointer(&key)))
}

//go:linkname mapStoreString reflect.mapassign_faststr0
func mapStoreString(t *abi.MapType, m *maps.Map, key string, element unsafe.Pointer) {
	mapStore(t, m, abi.NoEscape(unsafe.Pointer(&key)), element)
}
