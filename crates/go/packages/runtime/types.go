package runtime

// The kinds of types.
const (
	Bool = iota
	Int
	Int8
	Int16
	Int32
	Int64
	Uint
	Uint8
	Uint16
	Uint32
	Uint64
	Uintptr
	Float32
	Float64
	Complex64
	Complex128
	String
	RawPointer
	_
	Pointer
	Map
	Func
	Slice
	Array
	Struct
	Interface
)

// A Type is followed by a method's code, or zero, for each selector up to methodCount.
type Type struct {
	Kind, Size   int
	Name         string
	Element, Key *Type
	Length       int     // of an array, or of a map's entry in bytes
	Fields       []Field // of a struct, or an interface's methods
	ValueOffset  int     // within a map's entry
	layout       int     // of a map's entries
	methodCount  int
}

type Field struct {
	Name       string
	Type       *Type
	Offset     int // of a method, its selector
	IsExported bool
}

// The start of a map, as src/runtime/map.rs has it.
type table struct {
	entries, buckets rawPointer
	count, extent    int
}

const (
	typeSize  = 13 * 8
	keyOffset = 8
)

// Keys gives the addresses of the keys of a map. A value is found from its key's.
func Keys(t *Type, pointer rawPointer) (keys []rawPointer) {
	m := (*table)(pointer)
	for index := 0; m != nil && index < m.extent; index++ {
		if entry := offset(m.entries, index*t.Length); *(*uint32)(entry) != 0 {
			keys = append(keys, offset(entry, keyOffset))
		}
	}
	return keys
}

func (t *Type) isPointerShaped() bool { return RawPointer <= t.Kind && t.Kind <= Func }

// Unpack gives the type and the address of what an interface holds.
func Unpack(value interface{}) (*Type, rawPointer) {
	t, data := typeOf(value), dataOf(value)
	if t != nil && t.isPointerShaped() {
		cell := new(rawPointer)
		*cell = data
		return t, rawPointer(cell)
	}
	return t, data
}

// Pack makes an interface of the value at an address, without a copy.
func Pack(t *Type, address rawPointer) interface{} {
	if t.isPointerShaped() {
		return makeInterface(t, *(*rawPointer)(address))
	}
	return makeInterface(t, address)
}

// Integer reads an integer of any kind, and extends it by its sign or with zeros.
func Integer(t *Type, address rawPointer) uint64 {
	switch t.Kind {
	case Int8:
		return uint64(*(*int8)(address))
	case Int16:
		return uint64(*(*int16)(address))
	case Int32:
		return uint64(*(*int32)(address))
	case Bool, Uint8:
		return uint64(*(*uint8)(address))
	case Uint16:
		return uint64(*(*uint16)(address))
	case Uint32:
		return uint64(*(*uint32)(address))
	}
	return *(*uint64)(address)
}

// Float reads a floating-point number of 4 or 8 bytes.
func Float(size int, address rawPointer) float64 {
	if size == 4 {
		return float64(*(*float32)(address))
	}
	return *(*float64)(address)
}

func missingMethod(t, wanted *Type) string {
	for index := range wanted.Fields {
		method := &wanted.Fields[index]
		if method.Offset >= t.methodCount || *(*uintptr)(offset(rawPointer(t), typeSize+8*method.Offset)) == 0 {
			return method.Name
		}
	}
	return ""
}

func implements(t, wanted *Type) bool { return t != nil && len(missingMethod(t, wanted)) == 0 }

func equalValues(t *Type, left, right rawPointer) bool {
	isEqual, offender := compare(t, left, right)
	if offender != nil {
		panic(errorString("comparing uncomparable type " + offender.Name))
	}
	return isEqual
}

func equalInterfaces(left, right interface{}) bool {
	t := typeOf(left)
	switch {
	case t != typeOf(right):
		return false
	case t == nil || t.Kind == Pointer:
		return dataOf(left) == dataOf(right)
	}
	return equalValues(t, dataOf(left), dataOf(right))
}

func makeSlice(length, capacity, size, layout int) rawPointer {
	limit := 1<<63 - 1
	if size > 0 && length|capacity >= 1<<16 {
		limit = 1 << 48 / size
	}
	if length < 0 || length > limit {
		panic(errorString("makeslice: len out of range"))
	}
	if capacity < length || capacity > limit {
		panic(errorString("makeslice: cap out of range"))
	}
	return makeArray(capacity, size, layout)
}

// divideComplex scales by the divisor's larger part (Smith, 1962), and treats infinities as C does.
func divideComplex(top, bottom complex128) complex128 {
	a, b, c, d := real(top), imag(top), real(bottom), imag(bottom)
	var x, y float64
	if magnitude(c) >= magnitude(d) {
		x, y = (a+b*(d/c))/(c+d*(d/c)), (b-a*(d/c))/(c+d*(d/c))
	} else {
		x, y = (a*(c/d)+b)/(d+c*(c/d)), (b*(c/d)-a)/(d+c*(c/d))
	}
	if x == x || y == y {
		return complex(x, y)
	}
	zero := 0.0
	switch {
	case bottom == 0 && (a == a || b == b):
		return complex(a*(1/c), b*(1/c))
	case (direction(a) != 0 || direction(b) != 0) && c-c == 0 && d-d == 0:
		a, b = direction(a), direction(b)
		return complex((a*c+b*d)/zero, (b*c-a*d)/zero)
	case (direction(c) != 0 || direction(d) != 0) && a-a == 0 && b-b == 0:
		c, d = direction(c), direction(d)
		return complex(zero*(a*c+b*d), zero*(b*c-a*d))
	}
	return complex(x, y)
}

func magnitude(x float64) float64 {
	if x < 0 {
		return -x
	}
	return x
}

// direction is 1 or -1 for an infinity, and otherwise zero.
func direction(x float64) float64 {
	switch {
	case x-x == 0 || x != x:
		return 0
	case x < 0:
		return -1
	}
	return 1
}
