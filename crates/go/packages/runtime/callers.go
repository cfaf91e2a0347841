package runtime

import "internal/abi"

// A Func describes a function. The compiler writes one for each.
type Func struct {
	name, file abi.NameOff
	line       int32
	isHidden   bool
}

// callAt gives the function and the line of the call that returns to an address, or nil.
func callAt(address uintptr) (*Func, int) {
	number := callNumber(address)
	if number>>32 == 0 {
		return nil, 0
	}
	return &tables().functions[number>>32-1], int(uint32(number))
}

// callsOf lists the return addresses of a stack, from this function's caller, without wrappers.
//
//go:noinline
func callsOf(of stack) []uintptr {
	all := make([]uintptr, 32)
	for {
		count := returnAddresses(of, &all[0], len(all))
		if count <= len(all) {
			all = all[:count]
			break
		}
		all = make([]uintptr, count)
	}
	shown := all[:0]
	for _, address := range all[min(1, len(all)):] {
		if function, _ := callAt(address); function != nil && !function.isHidden {
			shown = append(shown, address)
		}
	}
	return shown
}

// Callers lists return addresses. It skips its own frame if skip is 1, and its caller's too if it is 2.
//
//go:noinline
func Callers(skip int, into []uintptr) int {
	all := callsOf(current.stack)
	return copy(into, all[min(max(skip, 0), len(all)):])
}

// Caller describes one call. Its own is that for a skip of 0.
//
//go:noinline
func Caller(skip int) (pc uintptr, file string, line int, ok bool) {
	var address [1]uintptr
	if Callers(skip+2, address[:]) == 0 {
		return 0, "", 0, false
	}
	function, line := callAt(address[0])
	return address[0] - 1, nameAt(function.file).Name(), line, true
}

// A Frame describes a call.
type Frame struct {
	PC       uintptr
	Func     *Func
	Function string
	File     string
	Line     int
	Entry    uintptr
}

// Frames goes through the calls that Callers has listed.
type Frames struct{ addresses []uintptr }

func CallersFrames(callers []uintptr) *Frames { return &Frames{callers} }

func (frames *Frames) Next() (frame Frame, more bool) {
	for frame.Func == nil && len(frames.addresses) > 0 {
		address := frames.addresses[0]
		frames.addresses = frames.addresses[1:]
		if function, line := callNear(address); function != nil {
			frame = Frame{PC: address - 1, Func: function, Function: function.Name(), File: nameAt(function.file).Name(), Line: line}
		}
	}
	return frame, len(frames.addresses) > 0
}

// callNear also takes the address that a Frame or Caller gives, which is one less.
func callNear(address uintptr) (*Func, int) {
	if function, line := callAt(address); function != nil {
		return function, line
	}
	return callAt(address + 1)
}

// FuncForPC knows the addresses of calls, and those of functions that are values.
func FuncForPC(pc uintptr) *Func {
	if entry := entryAt(pc); entry != nil {
		return &tables().functions[entry.function]
	}
	function, _ := callNear(pc)
	return function
}

func (f *Func) Name() string {
	if f == nil {
		return ""
	}
	return nameAt(f.name).Name()
}

// Entry is zero for a function that is never a value.
func (f *Func) Entry() uintptr {
	for _, entry := range tables().entries {
		if &tables().functions[entry.function] == f {
			return entry.code
		}
	}
	return 0
}

func (f *Func) FileLine(pc uintptr) (file string, line int) {
	if function, line := callNear(pc); function == f {
		return nameAt(f.file).Name(), line
	}
	return nameAt(f.file).Name(), int(f.line)
}

// Stack writes the backtrace of this goroutine, or of all.
func Stack(into []byte, all bool) int {
	count := copy(into, backtrace(current))
	for other := newest; all && other != nil && count < len(into); other = other.older {
		if other != current {
			count += copy(into[count:], "\n"+backtrace(other))
		}
	}
	return count
}

// backtrace leaves out the runtime's own functions, and all after the first hundred.
func backtrace(of *goroutine) string {
	const mostShown = 100
	text, count := "goroutine "+signedText(of.id)+" [waiting]:\n", 0
	if of == current {
		text = "goroutine " + signedText(of.id) + " [running]:\n"
	}
	for _, address := range callsOf(of.stack) {
		function, line := callAt(address)
		name := function.Name()
		if name == "runtime.gopanic" && count > 0 {
			name = "panic"
		} else if len(name) > 8 && name[:8] == "runtime." {
			continue
		}
		if count++; count > mostShown {
			return text + "...additional frames elided...\n"
		}
		text += name + "(...)\n\t" + nameAt(function.file).Name() + ":" + signedText(int64(line)) + "\n"
	}
	return text
}
