package runtime

import (
	"internal/abi"
	"unsafe"
)

// The closure of a function that serves many types.
type typedClosure struct {
	code uintptr
	of   *abi.Type
}

// A descriptor's Equal is one of these three.

func equalWords(left, right *uint64) bool     { return *left == *right }
func equalStringsAt(left, right *string) bool { return *left == *right }

func equalByContext(left, right unsafe.Pointer) bool {
	return equalValues(left, right, (*typedClosure)(context()).of)
}

//go:noescape
func equalValues(left, right unsafe.Pointer, t *abi.Type) bool {
	if t.TFlag&abi.TFlagRegularMemory != 0 {
		if t.Size_ == 4 && t.Align_ == 4 {
			return *(*uint32)(left) == *(*uint32)(right)
		}
		return equalBytes(left, right, t.Size_)
	}
	switch t.Kind() {
	case abi.Float32:
		return *(*float32)(left) == *(*float32)(right)
	case abi.Float64:
		return *(*float64)(left) == *(*float64)(right)
	case abi.Complex64:
		return *(*complex64)(left) == *(*complex64)(right)
	case abi.Complex128:
		return *(*complex128)(left) == *(*complex128)(right)
	case abi.String:
		return *(*string)(left) == *(*string)(right)
	case abi.Interface:
		first, second := unpack(t, left), unpack(t, right)
		return equalInterfaces(first.Type, first.Data, second.Type, second.Data)
	case abi.Array:
		array := (*abi.ArrayType)(unsafe.Pointer(t))
		for offset := uintptr(0); offset < t.Size_; offset += array.Elem.Size_ {
			if !equalValues(unsafe.Add(left, offset), unsafe.Add(right, offset), array.Elem) {
				return false
			}
		}
	case abi.Struct:
		for _, field := range (*abi.StructType)(unsafe.Pointer(t)).Fields {
			if !field.Name.IsBlank() && !equalValues(unsafe.Add(left, field.Offset), unsafe.Add(right, field.Offset), field.Typ) {
				return false
			}
		}
	}
	return true
}

// unpack gives the type and the data word of an interface of either kind.
func unpack(t *abi.Type, address unsafe.Pointer) abi.EmptyInterface {
	words := *(*abi.EmptyInterface)(address)
	if len((*abi.InterfaceType)(unsafe.Pointer(t)).Methods) > 0 {
		words.Type = typeOfTable((*abi.ITab)(unsafe.Pointer(words.Type)))
	}
	return words
}

func equalInterfaces(leftType *abi.Type, left unsafe.Pointer, rightType *abi.Type, right unsafe.Pointer) bool {
	return leftType == rightType && (leftType == nil || equalData(leftType, left, right))
}

func equalTables(leftTable *abi.ITab, left unsafe.Pointer, rightTable *abi.ITab, right unsafe.Pointer) bool {
	return equalInterfaces(typeOfTable(leftTable), left, typeOfTable(rightTable), right)
}

func equalData(t *abi.Type, left, right unsafe.Pointer) bool {
	if t.Equal == nil {
		panicWithType("comparing uncomparable type ", t)
	}
	if t.IsDirectIface() {
		return left == right
	}
	return equalValues(left, right, t)
}

//lindworm:noreturn
func panicWithType(text string, t *abi.Type) { panic(errorString(text + typeName(t))) }
