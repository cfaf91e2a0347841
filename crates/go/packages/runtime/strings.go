package runtime

import "unsafe"

const (
	badRune = 0xfffd
	maxRune = 0x10ffff
)

func dataOf(text string) unsafe.Pointer { return unsafe.Pointer(unsafe.StringData(text)) }

// A sliceWords is any slice, or starts with any string.
type sliceWords struct {
	first            unsafe.Pointer
	length, capacity int
}

// newBytes gives bytes that can become a string.
//
//go:linkname newBytes internal/bytealg.MakeNoZero
func newBytes(length int) []byte {
	if uintptr(length) > maxAllocation {
		panicMakeSlice(1, length)
	}
	capacity := 0
	if length > 0 {
		capacity = int(roundedSize(uintptr(length)))
	}
	words := sliceWords{allocate(uintptr(capacity), nil), length, capacity}
	return *(*[]byte)(unsafe.Pointer(&words))
}

func frozen(bytes []byte) string { return *(*string)(unsafe.Pointer(&bytes)) }

func concatenate(left, right string) string {
	if left == "" {
		return right
	}
	if right == "" {
		return left
	}
	bytes := newBytes(len(left) + len(right))
	copy(bytes[copy(bytes, left):], right)
	return frozen(bytes)
}

func concatenateAll(terms []string) string {
	length := 0
	for _, term := range terms {
		length += len(term)
	}
	bytes := newBytes(length)
	length = 0
	for _, term := range terms {
		length += copy(bytes[length:], term)
	}
	return frozen(bytes)
}

//go:linkname equalBytes runtime.memequal
func equalBytes(left, right unsafe.Pointer, size uintptr) bool {
	return left == right || compareBytes(left, right, size) == 0
}

func equalStrings(left, right string) bool {
	return len(left) == len(right) && equalBytes(dataOf(left), dataOf(right), uintptr(len(left)))
}

//go:linkname compareStrings runtime.cmpstring
func compareStrings(left, right string) int {
	order := int(compareBytes(dataOf(left), dataOf(right), uintptr(min(len(left), len(right)))))
	if order == 0 {
		order = len(left) - len(right)
	}
	return max(-1, min(order, 1))
}

func stringOfBytes(bytes []byte) string {
	if len(bytes) == 1 {
		return unsafe.String((*byte)(unsafe.Pointer(boxWord(uint64(bytes[0])))), 1)
	}
	own := newBytes(len(bytes))
	copy(own, bytes)
	return frozen(own)
}

func bytesOfString(text string) []byte {
	bytes := newBytes(len(text))
	copy(bytes, text)
	return bytes
}

func runesOfString(text string) []rune {
	count := 0
	for range text {
		count++
	}
	runes := make([]rune, 0, count)
	for _, next := range text {
		runes = append(runes, next)
	}
	return runes
}

func stringOfRunes(runes []rune) string {
	var scratch [4]byte
	length := 0
	for _, next := range runes {
		length += len(appendRune(scratch[:0], int64(next)))
	}
	bytes := newBytes(length)[:0]
	for _, next := range runes {
		bytes = appendRune(bytes, int64(next))
	}
	return frozen(bytes)
}

func stringOfRune(code int64) string {
	var scratch [4]byte
	return stringOfBytes(appendRune(scratch[:0], code))
}

func isRune(code int64) bool { return 0 <= code && code <= maxRune && (code < 0xd800 || code > 0xdfff) }

func appendRune(bytes []byte, code int64) []byte {
	if !isRune(code) {
		code = badRune
	}
	tail := func(shift uint) byte { return 0x80 | byte(code>>shift)&0x3f }
	switch {
	case code < 0x80:
		return append(bytes, byte(code))
	case code < 0x800:
		return append(bytes, 0xc0|byte(code>>6), tail(0))
	case code < 0x10000:
		return append(bytes, 0xe0|byte(code>>12), tail(6), tail(0))
	}
	return append(bytes, 0xf0|byte(code>>18), tail(12), tail(6), tail(0))
}

// decodeRune gives the rune at an index, whose first byte is not ASCII, and the next one's index.
func decodeRune(text string, index int) (rune, int) {
	first, length, least := text[index], 4, int64(0x10000)
	if first < 0xe0 {
		length, least = 2, 0x80
	} else if first < 0xf0 {
		length, least = 3, 0x800
	}
	if first < 0xc0 || first >= 0xf8 || index+length > len(text) {
		return badRune, index + 1
	}
	code := int64(first & (0x7f >> length))
	for at := index + 1; at < index+length; at++ {
		if text[at]&0xc0 != 0x80 {
			return badRune, index + 1
		}
		code = code<<6 | int64(text[at]&0x3f)
	}
	if code < least || !isRune(code) {
		return badRune, index + 1
	}
	return rune(code), index + length
}

// What internal/bytealg has in assembly.

func offsetIn(text string, found unsafe.Pointer) int {
	if found == nil {
		return -1
	}
	return int(uintptr(found) - uintptr(dataOf(text)))
}

//go:linkname indexByteOfString internal/bytealg.IndexByteString
func indexByteOfString(text string, wanted byte) int {
	return offsetIn(text, findByte(dataOf(text), int32(wanted), len(text)))
}

//go:linkname indexOfString internal/bytealg.IndexString
func indexOfString(text, wanted string) int {
	return offsetIn(text, findBytes(dataOf(text), len(text), dataOf(wanted), len(wanted)))
}

//go:linkname countInString internal/bytealg.CountString
func countInString(text string, wanted byte) (count int) {
	for index := range len(text) {
		if text[index] == wanted {
			count++
		}
	}
	return count
}

//go:linkname indexByte internal/bytealg.IndexByte
func indexByte(bytes []byte, wanted byte) int { return indexByteOfString(frozen(bytes), wanted) }

//go:linkname indexOfBytes internal/bytealg.Index
func indexOfBytes(bytes, wanted []byte) int { return indexOfString(frozen(bytes), frozen(wanted)) }

//go:linkname countInBytes internal/bytealg.Count
func countInBytes(bytes []byte, wanted byte) int { return countInString(frozen(bytes), wanted) }

//go:linkname compareSlices internal/bytealg.Compare
func compareSlices(left, right []byte) int { return compareStrings(frozen(left), frozen(right)) }
