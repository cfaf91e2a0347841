package runtime

import (
	"internal/abi"
	"unsafe"
)

// A made is the closure of a function that reflect has made. Its code is a receiver.
type made struct {
	code   uintptr
	frame  *abi.Type
	handle func(self, frame unsafe.Pointer)
}

func newFrame(function *made) unsafe.Pointer { return newObject(function.frame) }
func enterMade(function *made, frame unsafe.Pointer) {
	function.handle(unsafe.Pointer(function), frame)
}

var knownReceivers map[*abi.FuncType]uintptr

// receiverFor gives the code for a made function. If the program has no type like it, only reflect
// can call it, and needs none.
func receiverFor(t *abi.FuncType) uintptr {
	if code, isKnown := knownReceivers[t]; isKnown {
		return code
	}
	code := codeOf(thunk)
	for _, candidate := range tables().receivers {
		if areSame(candidate.of.InSlice(), t.InSlice()) && areSame(candidate.of.OutSlice(), t.OutSlice()) {
			code = candidate.code
			break
		}
	}
	if knownReceivers == nil {
		knownReceivers = map[*abi.FuncType]uintptr{}
	}
	knownReceivers[t] = code
	return code
}

func areSame(left, right []*abi.Type) bool {
	for index := 0; len(left) == len(right); index++ {
		if index == len(left) {
			return true
		}
		if left[index] != right[index] {
			break
		}
	}
	return false
}

var entriesByCode map[uintptr]*entry

func entryAt(code uintptr) *entry {
	if entriesByCode == nil {
		entries := tables().entries
		entriesByCode = make(map[uintptr]*entry, len(entries))
		for index := range entries {
			entriesByCode[entries[index].code] = &entries[index]
		}
	}
	return entriesByCode[code]
}

//go:linkname callWithFrame runtime.reflectcall
func callWithFrame(_ *abi.Type, function, frame unsafe.Pointer, _, _, _ uint32, _ *abi.RegArgs) {
	if code := *(*uintptr)(function); code != codeOf(thunk) && entryAt(code) != nil {
		entryAt(code).call(function, frame)
	} else {
		enterMade((*made)(function), frame)
	}
}

//go:linkname codeOfAny internal/abi.FuncPCABI0
//go:linkname codeOfAny internal/abi.FuncPCABIInternal
func codeOfAny(function any) uintptr { return *(*uintptr)(wordsOf(&function).Data) }

//go:linkname moveMemory reflect.memmove
func moveMemory(to, from unsafe.Pointer, size uintptr) { moveBytes(to, from, size) }

//go:linkname clearPart reflect.typedmemclrpartial
func clearPart(_ *abi.Type, address unsafe.Pointer, _, size uintptr) { clearBytes(address, size) }

//go:linkname clearArray reflect.typedarrayclear
func clearArray(element *abi.Type, first unsafe.Pointer, length int) {
	clearBytes(first, uintptr(length)*element.Size_)
}

//go:linkname copySlice reflect.typedslicecopy
func copySlice(element *abi.Type, to, from sliceWords) int {
	count := min(to.length, from.length)
	moveBytes(to.first, from.first, uintptr(count)*element.Size_)
	return count
}

// reserve keeps the elements beyond the length too.
//
//go:linkname reserve reflect.growslice
func reserve(element *abi.Type, old sliceWords, more int) sliceWords {
	first, capacity := growSlice(old.first, old.capacity, old.capacity, old.length+more, element)
	return sliceWords{first, old.length, capacity}
}

//go:linkname checkSlice reflect.unsafeslice
func checkSlice(element *abi.Type, first unsafe.Pointer, length int) {
	checkExtent(first, length, element.Size_, true)
}

//go:linkname makeChannelOf reflect.makechan
func makeChannelOf(t *abi.ChanType, capacity int) *channel { return makeChannel(t.Elem, capacity) }

// A reflectedCase is reflect's runtimeSelect.
type reflectedCase struct {
	direction      int
	_              *abi.Type
	channel, value unsafe.Pointer
}

//go:linkname chooseReflected reflect.rselect
func chooseReflected(cases []reflectedCase) (int, bool) {
	const sending, otherwise = 1, 3
	waiters, fallback := make([]waiter, len(cases)), -1
	for index, next := range cases {
		if next.direction == otherwise {
			fallback = index
		} else {
			waiters[index] = waiter{channel: next.channel, value: next.value, isSending: next.direction == sending}
		}
	}
	if chosen, wasSent := choose(waiters, fallback < 0); chosen >= 0 {
		return chosen, wasSent && !waiters[chosen].isSending
	}
	return fallback, false
}

//go:linkname sendReflected reflect.chansend0
func sendReflected(c *channel, value unsafe.Pointer, mustNotBlock bool) bool {
	if mustNotBlock {
		return c != nil && c.trySend(value)
	}
	send(c, value)
	return true
}

//go:linkname receiveReflected reflect.chanrecv
func receiveReflected(c *channel, mustNotBlock bool, value unsafe.Pointer) (isDone, wasSent bool) {
	if !mustNotBlock {
		return true, receive(c, value)
	}
	if c == nil {
		return false, false
	}
	return c.tryReceive(value)
}
