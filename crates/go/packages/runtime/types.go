package runtime

import (
	"internal/abi"
	"unsafe"
)

// The compiler writes these.
type programTables struct {
	functions    []Func
	entries      []entry
	receivers    []receiver
	unnamedTypes []abi.TypeOff
}

// An entry is a function whose address is taken.
type entry struct {
	code     uintptr
	function int
	call     func(function, frame unsafe.Pointer)
}

// A receiver is the code that hands the frame of a function of some type to reflect.
type receiver struct {
	of   *abi.FuncType
	code uintptr
}

// What reflect has made and refers to by an offset. Those are negative.
var (
	reflected        []unsafe.Pointer
	reflectedOffsets map[unsafe.Pointer]int32
)

// resolve gives what an offset in a descriptor stands for.
//
//go:linkname resolve reflect.resolveNameOff
//go:linkname resolve reflect.resolveTypeOff
//go:linkname resolve internal/reflectlite.resolveNameOff
//go:linkname resolve internal/reflectlite.resolveTypeOff
func resolve(_ unsafe.Pointer, offset int32) unsafe.Pointer {
	switch {
	case offset > 0:
		return unsafe.Add(unsafe.Pointer(tables()), offset)
	case offset < -1:
		return reflected[-2-offset]
	}
	return nil
}

// resolveCode gives nil for a method that nothing calls.
//
//go:linkname resolveCode reflect.resolveTextOff
func resolveCode(_ unsafe.Pointer, offset int32) unsafe.Pointer {
	if offset > 0 {
		return *(*unsafe.Pointer)(resolve(nil, offset))
	}
	return resolve(nil, offset)
}

//go:linkname addOffset reflect.addReflectOff
func addOffset(pointer unsafe.Pointer) int32 {
	offset, isKnown := reflectedOffsets[pointer]
	if !isKnown {
		if reflectedOffsets == nil {
			reflectedOffsets = map[unsafe.Pointer]int32{}
		}
		offset = int32(-2 - len(reflected))
		reflected, reflectedOffsets[pointer] = append(reflected, pointer), offset
	}
	return offset
}

func nameAt(offset abi.NameOff) abi.Name {
	return abi.Name{Bytes: (*byte)(resolve(nil, int32(offset)))}
}
func typeAt(offset abi.TypeOff) *abi.Type { return (*abi.Type)(resolve(nil, int32(offset))) }

//go:linkname typeName internal/runtime/maps.typeString
func typeName(t *abi.Type) string {
	name := nameAt(t.Str).Name()
	if t.TFlag&abi.TFlagExtraStar != 0 {
		return name[1:]
	}
	return name
}

func packagePath(t *abi.Type) string {
	if uncommon := t.Uncommon(); uncommon != nil {
		return nameAt(uncommon.PkgPath).Name()
	}
	if structure := t.StructType(); structure != nil {
		return structure.PkgPath.Name()
	}
	return ""
}

// typesNamed gives the program's types that are spelled in some way, and have no name of their own.
func typesNamed(spelling string) (found []*abi.Type) {
	for _, offset := range tables().unnamedTypes {
		if t := typeAt(offset); typeName(t) == spelling {
			found = append(found, t)
		}
	}
	return found
}
