package runtime

// A panic unwinds to the nearest function that has a defer statement. That one runs its deferred
// calls, and then returns or unwinds again.

type panicRecord struct {
	value       interface{}
	earlier     *panicRecord // the panic whose deferred call started this one
	isRecovered bool
}

type deferred struct {
	call func()
	next *deferred
}

// A frame belongs to one call of a function that has a defer statement.
type frame struct {
	calls *deferred
	panic *panicRecord
}

var (
	// The panic that is unwinding, or whose deferred call is about to start.
	current *panicRecord
	// The code of the one function that may recover it.
	heir uintptr
)

// run is where a program starts.
func run() {
	hasReturned := false
	defer func() {
		if !hasReturned {
			start := mark()
			report(current)
			flush(2, start)
			exit(2)
		}
	}()
	program()
	hasReturned = true
}

func newFrame() *frame { return new(frame) }

func push(f *frame, call func()) { f.calls = &deferred{call, f.calls} }

func runDeferred(f *frame) {
	for f.calls != nil {
		call := f.calls.call
		f.calls, heir = f.calls.next, 0
		if f.panic != nil && call != nil {
			current, heir = f.panic, codeOf(call)
		}
		call()
		heir = 0
		if f.panic != nil && f.panic.isRecovered {
			f.panic = nil
		}
	}
}

func catch(f *frame) {
	oldest := current
	for oldest.earlier != nil {
		oldest = oldest.earlier
	}
	oldest.earlier, f.panic = f.panic, current
}

func leave(f *frame) {
	if f.panic != nil {
		unwind(f.panic)
	}
}

//lindworm:noreturn
func unwind(p *panicRecord) {
	current, heir = p, 0
	exception, stop := unwinding()
	_Unwind_ForcedUnwind(exception, stop, 0)
}

// start is the built-in panic.
//
//lindworm:noreturn
func start(value interface{}) { unwind(&panicRecord{value: value}) }

// stop is the built-in recover, given what its function claimed.
func stop(p *panicRecord) interface{} {
	if p == nil || p.isRecovered {
		return nil
	}
	p.isRecovered = true
	return p.value
}

// claim is called first by each function that calls recover.
func claim(code uintptr) *panicRecord {
	if heir != code {
		return nil
	}
	heir = 0
	return current
}

func forward(wrapper, callee uintptr) {
	if heir == wrapper {
		heir = callee
	}
}

func report(p *panicRecord) {
	if p.earlier != nil {
		report(p.earlier)
		put("\t")
	}
	put("panic: ")
	switch value := p.value.(type) {
	case nil:
		put("nil")
	case error:
		put(value.Error())
	case interface{ String() string }:
		put(value.String())
	default:
		printAny(value)
	}
	if p.isRecovered {
		put(" [recovered]")
	}
	put("\n")
}

// The failures that the language defines.
type (
	boundsError        struct{ text string }
	errorString        string
	plainError         string
	TypeAssertionError struct{ text string }
)

func (e boundsError) Error() string         { return "runtime error: " + e.text }
func (e errorString) Error() string         { return "runtime error: " + string(e) }
func (e plainError) Error() string          { return string(e) }
func (e *TypeAssertionError) Error() string { return "interface conversion: " + e.text }
func (boundsError) RuntimeError()           {}
func (errorString) RuntimeError()           {}
func (plainError) RuntimeError()            {}
func (*TypeAssertionError) RuntimeError()   {}

//lindworm:noreturn
func panicNil() { panic(errorString("invalid memory address or nil pointer dereference")) }

//lindworm:noreturn
func panicDivide() { panic(errorString("integer divide by zero")) }

//lindworm:noreturn
func panicShift() { panic(errorString("negative shift amount")) }

//lindworm:noreturn
func panicGrowth() { panic(errorString("growslice: cap out of range")) }

//lindworm:noreturn
func panicNilMap() { panic(plainError("assignment to entry in nil map")) }

//lindworm:noreturn
func panicUnhashable(t *Type) { panic(errorString("hash of unhashable type " + t.Name)) }

//lindworm:noreturn
func panicArrayPointer(have, need int) {
	failBounds("cannot convert slice with length % to pointer to array with length #", have, need)
}

//lindworm:noreturn
func panicBounds(check, value, limit int) {
	text, ifNegative := "", ""
	switch check {
	case 0:
		text, ifNegative = "[%] with length #", "[%]"
	case 1:
		text, ifNegative = "[:%] with length #", "[:%]"
	case 2:
		text, ifNegative = "[:%] with capacity #", "[:%]"
	case 3:
		text, ifNegative = "[%:#]", "[%:]"
	case 4:
		text, ifNegative = "[::%] with length #", "[::%]"
	case 5:
		text, ifNegative = "[::%] with capacity #", "[::%]"
	case 6:
		text, ifNegative = "[:%:#]", "[:%:]"
	default:
		text, ifNegative = "[%:#:]", "[%::]"
	}
	if value < 0 {
		text = ifNegative
	}
	if check == 0 {
		failBounds("index out of range "+text, value, limit)
	}
	failBounds("slice bounds out of range "+text, value, limit)
}

// failBounds puts the value in place of %, and the limit in place of #.
//
//lindworm:noreturn
func failBounds(text string, value, limit int) {
	start := mark()
	for index := 0; index < len(text); index++ {
		switch text[index] {
		case '%':
			printInteger(int64(value), true)
		case '#':
			printInteger(int64(limit), true)
		default:
			put(text[index : index+1])
		}
	}
	panic(boundsError{take(start)})
}

//lindworm:noreturn
func panicAssertion(have, static, wanted *Type) {
	text := ""
	switch {
	case have == nil && wanted.Kind == Interface:
		text = "interface is nil, not " + wanted.Name
	case have == nil:
		text = static.Name + " is nil, not " + wanted.Name
	case wanted.Kind == Interface:
		text = have.Name + " is not " + wanted.Name + ": missing method " + missingMethod(have, wanted)
	default:
		text = static.Name + " is " + have.Name + ", not " + wanted.Name
		if have.Name == wanted.Name {
			text += " (types from different scopes)"
		}
	}
	panic(&TypeAssertionError{text})
}
