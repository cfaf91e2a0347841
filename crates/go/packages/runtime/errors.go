package runtime

// An Error is the value of a panic that the language defines.
type Error interface {
	error
	RuntimeError()
}

type (
	errorString string
	plainError  string
	boundsError struct {
		check        uint8
		value, limit int
	}
	// A PanicNilError is the value of panic(nil).
	PanicNilError struct{ _ [0]*PanicNilError }
)

func (errorString) RuntimeError()    {}
func (plainError) RuntimeError()     {}
func (boundsError) RuntimeError()    {}
func (*PanicNilError) RuntimeError() {}

func (e errorString) Error() string { return "runtime error: " + string(e) }
func (e plainError) Error() string  { return string(e) }

func (*PanicNilError) Error() string {
	return "panic called with nil argument (use runtime.PanicNilError to detect it)"
}

// For each check, what stands before and after its value.
// The limit stands in place of a #.
var boundsFormats = [...]struct{ before, after, afterNegative string }{
	{"index out of range [", "] with length #", "]"},
	{"slice bounds out of range [:", "] with length #", "]"},
	{"slice bounds out of range [:", "] with capacity #", "]"},
	{"slice bounds out of range [", ":#]", ":]"},
	{"slice bounds out of range [::", "] with length #", "]"},
	{"slice bounds out of range [::", "] with capacity #", "]"},
	{"slice bounds out of range [:", ":#]", ":]"},
	{"slice bounds out of range [", ":#:]", "::]"},
	{"cannot convert slice with length ", " to array or pointer to array with length #", ""},
}

// The lowest bit of a check says that its value is unsigned.
func (e boundsError) Error() string {
	format := boundsFormats[e.check>>1]
	if e.check&1 == 0 && e.value < 0 {
		return "runtime error: " + format.before + signedText(int64(e.value)) + format.afterNegative
	}
	mark := indexByteOfString(format.after, '#')
	after := format.after[:mark] + signedText(int64(e.limit)) + format.after[mark+1:]
	return "runtime error: " + format.before + unsignedText(uint64(e.value), 10) + after
}

//lindworm:noreturn
func panicBounds(check, value, limit int) { panic(boundsError{uint8(check), value, limit}) }

//lindworm:noreturn
func panicShortSlice(have, need int) { panicBounds((len(boundsFormats)-1)<<1, have, need) }

//lindworm:noreturn
func panicNil() { panic(errorString("invalid memory address or nil pointer dereference")) }

//lindworm:noreturn
func panicDivide() { panic(divideError) }

//lindworm:noreturn
func panicShift() { panic(errorString("negative shift amount")) }

//lindworm:noreturn
func panicUnsupported(function string) {
	panic(plainError(function + " is not supported by lindworm-go"))
}

// The package math/bits uses these.
var (
	divideError   error = errorString("integer divide by zero")
	overflowError error = errorString("integer overflow")
)

// The states of a range over a function. Higher ones are those of jumps out of its body.
const (
	loopIsReady = iota
	loopIsInBody
	loopHasEnded
)

// checkRound starts each round of such a loop.
func checkRound(state int) {
	if state != loopIsReady {
		panicLoop(state)
	}
}

// checkLoop follows the function's return.
func checkLoop(state int) {
	if state == loopIsInBody {
		panicLoop(loopIsReady)
	}
}

//lindworm:noreturn
func panicLoop(state int) {
	switch state {
	case loopIsReady:
		panic(errorString("range function recovered a loop body panic and did not resume panicking"))
	case loopIsInBody:
		panic(errorString("range function continued iteration after loop body panic"))
	case loopHasEnded:
		panic(errorString("range function continued iteration after whole loop exit"))
	}
	panic(errorString("range function continued iteration after function for loop body returned false"))
}
