package runtime

import "unsafe"

// A panic runs the deferred calls where it happens, so that they see its frames. Only once one has
// recovered it is the stack unwound, to the function that deferred that call.

type deferred struct {
	call func()
	next *deferred
}

// A deferFrame belongs to one call of a function that has a defer statement.
type deferFrame struct {
	calls *deferred
	outer *deferFrame
	// The panics that were under way when the function was called.
	panics *panicRecord
}

type panicRecord struct {
	value any
	// The panic whose deferred call started this one.
	earlier *panicRecord
	// The code of the one function that may recover it.
	heir        uintptr
	isRecovered bool
	// Goexit runs deferred calls in the same way.
	isExit bool
}

// The frame that the stack is being unwound to.
var unwindTarget *deferFrame

func codeOf(function func()) uintptr { return **(**uintptr)(unsafe.Pointer(&function)) }

func enterFrame(frame *deferFrame) {
	self := current
	frame.outer, frame.panics, self.frames = self.frames, self.panics, frame
}

//go:noescape
func deferOnce(frame *deferFrame, call *deferred) { call.next, frame.calls = frame.calls, call }

// In deferAgain the call escapes, since the next round needs another.
func deferAgain(frame *deferFrame, call *deferred) { call.next, frame.calls = frame.calls, call }

func (frame *deferFrame) pop() func() {
	next := frame.calls
	frame.calls = next.next
	return next.call
}

//lindworm:inline
func leaveFrame(frame *deferFrame) {
	for frame.calls != nil {
		frame.pop()()
	}
	current.frames = frame.outer
}

// runDeferred returns only if nothing has recovered the panic.
func runDeferred(record *panicRecord) {
	self := current
	record.earlier, self.panics = self.panics, record
	for ; self.frames != nil; self.frames = self.frames.outer {
		for frame := self.frames; frame.calls != nil; {
			call := frame.pop()
			if record.heir = 0; call != nil && !record.isExit {
				record.heir = codeOf(call)
			}
			call()
			if record.isRecovered {
				resumeAt(frame)
			}
		}
	}
}

// resumeAt ends the panics that started within a frame. It cannot end a Goexit.
//
//lindworm:noreturn
func resumeAt(frame *deferFrame) {
	self, isExiting := current, false
	for ; self.panics != frame.panics; self.panics = self.panics.earlier {
		isExiting = isExiting || self.panics.isExit
	}
	if isExiting {
		Goexit()
	}
	unwindTarget = frame
	forceUnwind(exception(), goOn(), 0)
	fatal("cannot unwind the stack")
}

// land is where the unwinder stops in each function with a defer statement.
//
//lindworm:cold
func land(frame *deferFrame) {
	if frame != unwindTarget {
		forceUnwind(exception(), goOn(), 0)
	}
	unwindTarget = nil
}

//lindworm:noreturn
func gopanic(value any) {
	if value == nil {
		value = new(PanicNilError)
	}
	record := &panicRecord{value: value}
	runDeferred(record)
	dieOf(record)
}

// Goexit ends the goroutine, after its deferred calls.
//
//lindworm:noreturn
func Goexit() {
	runDeferred(&panicRecord{isExit: true})
	endGoroutine()
}

// claim is called first by each function that calls recover.
func claim(code uintptr) *panicRecord {
	record := current.panics
	if record == nil || record.heir != code {
		return nil
	}
	record.heir = 0
	return record
}

// forward hands the right to recover from a wrapper to its callee.
func forward(wrapper, callee uintptr) {
	if record := current.panics; record != nil && record.heir == wrapper {
		record.heir = callee
	}
}

// stopPanic is the built-in recover, given what its function has claimed.
func stopPanic(claimed unsafe.Pointer) any {
	record := (*panicRecord)(claimed)
	if record == nil || record != current.panics || record.isRecovered {
		return nil
	}
	record.isRecovered = true
	return record.value
}

// dieOf turns all values into text first, since their methods may print or panic.
//
//lindworm:noreturn
func dieOf(latest *panicRecord) {
	var records []*panicRecord
	for record := latest; record != nil; record = record.earlier {
		if !record.isExit {
			records = append(records, record)
		}
	}
	text := ""
	for index := len(records) - 1; index >= 0; index-- {
		record := records[index]
		if text != "" {
			text += "\t"
		}
		text += "panic: " + indented(describe(record.value))
		isRepeated := index > 0 && *wordsOf(&records[index-1].value) == *wordsOf(&record.value)
		if record.isRecovered && isRepeated {
			text += " [recovered, repanicked]"
			index--
		} else if record.isRecovered {
			text += " [recovered]"
		}
		text += "\n"
	}
	die(text)
}

// fatal ends the program in a way that recover cannot stop.
//
//go:linkname fatal sync.fatal
//go:linkname fatal sync.throw
//go:linkname fatal internal/sync.fatal
//go:linkname fatal internal/sync.throw
//go:linkname fatal internal/runtime/maps.fatal
//go:linkname fatal crypto/rand.fatal
//go:linkname fatal crypto/internal/fips140.fatal
//go:linkname fatal crypto/internal/sysrand.fatal
//lindworm:noreturn
func fatal(reason string) { die("fatal error: " + indented(reason) + "\n") }

//lindworm:noreturn
func die(text string) {
	print(text, "\n", backtrace(current))
	exit(2)
}

func indented(text string) string {
	if end := indexByteOfString(text, '\n') + 1; end > 0 {
		return text[:end] + "\t" + indented(text[end:])
	}
	return text
}
