package runtime

// The forms of the built-in print.

func printBool(value bool) {
	if value {
		put("true")
	} else {
		put("false")
	}
}

func printComplex(value complex128) {
	put("(")
	printFloat(real(value))
	printFloat(imag(value))
	put("i)")
}

func printPointer(pointer rawPointer) {
	formatInteger(&Spec{Precision: -1, Verb: 'x', Sharp: true}, uint64(addressOf(pointer)), false)
}

func printSlice(first rawPointer, length, capacity int64) {
	put("[")
	printInteger(length, true)
	put("/")
	printInteger(capacity, true)
	put("]")
	printPointer(first)
}

func printInterface(value interface{}) {
	put("(")
	printPointer(rawPointer(typeOf(value)))
	put(",")
	printPointer(dataOf(value))
	put(")")
}

// printAny shows the value of a panic.
func printAny(value interface{}) {
	t, data := typeOf(value), dataOf(value)
	if t.Kind > String {
		put("(" + t.Name + ") ")
		printPointer(data)
		return
	}
	before, after := "", ""
	if len(t.Name) > 5 && t.Name[:5] == "main." {
		before, after = t.Name+"(", ")"
		if t.Kind == String {
			before, after = before+`"`, `")`
		} else if t.Kind >= Complex64 {
			before, after = t.Name, ""
		}
	}
	put(before)
	switch t.Kind {
	case Bool:
		printBool(*(*bool)(data))
	case String:
		put(*(*string)(data))
	case Float32, Float64:
		printFloat(Float(t.Size, data))
	case Complex64, Complex128:
		printComplex(complex(Float(t.Size/2, data), Float(t.Size/2, offset(data, t.Size/2))))
	default:
		printInteger(int64(Integer(t, data)), t.Kind < Uint)
	}
	put(after)
}
