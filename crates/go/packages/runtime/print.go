package runtime

import (
	"internal/abi"
	"internal/strconv"
	"unsafe"
)

// One statement's output is written at once, if it fits here.
var (
	printed      [512]byte
	printedCount int
)

func printString(text string) {
	for len(text) > 0 {
		if printedCount == len(printed) {
			flushPrinted()
		}
		count := copy(printed[printedCount:], text)
		printedCount, text = printedCount+count, text[count:]
	}
}

func flushPrinted() {
	for rest := printed[:printedCount]; len(rest) > 0; {
		count := write(2, unsafe.Pointer(&rest[0]), int32(len(rest)))
		if count <= 0 {
			break
		}
		rest = rest[count:]
	}
	printedCount = 0
}

// digitsOf fills the end of some room.
func digitsOf(room *[20]byte, value, base uint64) string {
	start := len(room)
	for ; value > 0 || start == len(room); value /= base {
		start--
		room[start] = "0123456789abcdef"[value%base]
	}
	return frozen(room[start:])
}

func unsignedText(value, base uint64) string { return digitsOf(new([20]byte), value, base) }

func signedText(value int64) string {
	if value < 0 {
		return "-" + unsignedText(-uint64(value), 10)
	}
	return unsignedText(uint64(value), 10)
}

func addressText(address uintptr) string { return "0x" + unsignedText(uint64(address), 16) }

func printUnsigned(value uint64) { printString(digitsOf(new([20]byte), value, 10)) }

func printSigned(value int64) {
	if value < 0 {
		printString("-")
		value = -value
	}
	printUnsigned(uint64(value))
}

func boolText(value bool) string {
	if value {
		return "true"
	}
	return "false"
}

func floatText(value float64, bits int) string { return strconv.FormatFloat(value, 'g', -1, bits) }

func complexText(re, im float64, bits int) string {
	text := floatText(im, bits)
	if text[0] != '+' && text[0] != '-' {
		text = "+" + text
	}
	return "(" + floatText(re, bits) + text + "i)"
}

func printBool(value bool)                  { printString(boolText(value)) }
func printFloat(value float64, bits int)    { printString(floatText(value, bits)) }
func printComplex(re, im float64, bits int) { printString(complexText(re, im, bits)) }
func printPointer(address unsafe.Pointer)   { printString(addressText(uintptr(address))) }

func printSlice(first unsafe.Pointer, length, capacity int64) {
	printString("[" + signedText(length) + "/" + signedText(capacity) + "]" + addressText(uintptr(first)))
}

func printInterface(first, data unsafe.Pointer) {
	printString("(" + addressText(uintptr(first)) + "," + addressText(uintptr(data)) + ")")
}

// describe gives the text for the value of a panic.
func describe(value any) string {
	switch value := value.(type) {
	case error:
		return value.Error()
	case interface{ String() string }:
		return value.String()
	}
	t, data := wordsOf(&value).Type, wordsOf(&value).Data
	text, isBasic := basicText(t, data)
	switch {
	case !isBasic:
		return "(" + typeName(t) + ") " + addressText(uintptr(data))
	case packagePath(t) == "":
		return text
	case t.Kind() == abi.String:
		return typeName(t) + `("` + text + `")`
	case t.Kind() >= abi.Complex64:
		return typeName(t) + text
	}
	return typeName(t) + "(" + text + ")"
}

func basicText(t *abi.Type, data unsafe.Pointer) (text string, isBasic bool) {
	var words [2]uint64
	kind, unused := t.Kind(), 64-8*t.Size_
	if kind <= abi.Complex128 {
		moveBytes(unsafe.Pointer(&words), data, t.Size_)
	}
	switch {
	case kind == abi.String:
		return *(*string)(data), true
	case kind == abi.Bool:
		return boolText(words[0] != 0), true
	case kind <= abi.Int64:
		return signedText(int64(words[0]<<unused) >> unused), true
	case kind <= abi.Uintptr:
		return unsignedText(words[0], 10), true
	case kind == abi.Float32:
		return floatText(float64(*(*float32)(data)), 32), true
	case kind == abi.Float64:
		return floatText(floatOf(words[0]), 64), true
	case kind == abi.Complex64:
		return complexText(float64(real(*(*complex64)(data))), float64(imag(*(*complex64)(data))), 32), true
	case kind == abi.Complex128:
		return complexText(floatOf(words[0]), floatOf(words[1]), 64), true
	}
	return "", false
}
