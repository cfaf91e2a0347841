package runtime

import (
	"internal/abi"
	"unsafe"
)

// The kinds of watch. Each cleanup has a higher number of its own.
const (
	weakWatch = iota
	finalizerWatch
)

// A finalizer is that, or a cleanup. The collector gives only the first its object.
type finalizer struct {
	object unsafe.Pointer
	run    func(object unsafe.Pointer)
}

var (
	lastWatch           uintptr = finalizerWatch
	isFinalizing        bool
	clearPools          func()
	collectionsFollowed uintptr
)

func addFinalizer(object unsafe.Pointer, kind uintptr, run func(unsafe.Pointer)) (isNew bool) {
	followCollections = afterCollections
	record := abi.Escape(unsafe.Pointer(&finalizer{run: run}))
	return watch(object, kind, record) == record
}

//go:linkname setPoolCleanup sync.runtime_registerPoolCleanup
func setPoolCleanup(cleanup func()) { clearPools, followCollections = cleanup, afterCollections }

func afterCollections() {
	if count := collectionCount(); count != collectionsFollowed && clearPools != nil {
		collectionsFollowed = count
		clearPools()
	}
	if !isFinalizing && dueCount() > 0 {
		isFinalizing = true
		ready(newGoroutine(runFinalizers))
	}
}

func runFinalizers() {
	defer func() { isFinalizing = false }()
	for next := nextDue(); next != nil; next = nextDue() {
		next.run(next.object)
	}
}

// SetFinalizer has a function called with an object once nothing else reaches that.
func SetFinalizer(object, function any) {
	words, callee := *wordsOf(&object), *wordsOf(&function)
	if words.Type == nil || words.Type.Kind() != abi.Pointer || words.Data == nil {
		fatal("runtime.SetFinalizer: first argument is not a pointer to an object")
	}
	if callee.Type == nil {
		unwatch(uintptr(words.Data), finalizerWatch)
		return
	}
	signature := callee.Type.FuncType()
	if signature == nil || signature.NumIn() != 1 || signature.IsVariadic() {
		fatal("runtime.SetFinalizer: cannot pass " + typeName(words.Type) + " to finalizer " + typeName(callee.Type))
	}
	if !addFinalizer(abi.Escape(words.Data), finalizerWatch, caller(words.Type, signature, callee.Data)) {
		fatal("runtime.SetFinalizer: finalizer already set")
	}
}

// caller gives a function that passes a pointer as a finalizer's parameter. It brings room for any results.
func caller(pointer *abi.Type, signature *abi.FuncType, function unsafe.Pointer) func(unsafe.Pointer) {
	parameter, first := signature.In(0), unsafe.Pointer(pointer)
	if wanted := parameter.InterfaceType(); wanted != nil && len(wanted.Methods) > 0 {
		first = unsafe.Pointer(findTable(wanted, pointer))
	}
	if first == nil || parameter.Kind() != abi.Interface && parameter.Elem() != pointer.Elem() {
		fatal("runtime.SetFinalizer: cannot pass " + typeName(pointer) + " to finalizer " + typeName(&signature.Type))
	}
	return func(object unsafe.Pointer) {
		words := uintptr(2)
		for _, result := range signature.OutSlice() {
			words += result.Size_/8 + 1
		}
		frame := make([]unsafe.Pointer, words)
		if frame[0] = object; parameter.Kind() == abi.Interface {
			frame[0], frame[1] = first, object
		}
		callWithFrame(nil, function, unsafe.Pointer(&frame[0]), 0, 0, 0, nil)
	}
}

// A Cleanup can be stopped.
type Cleanup struct{ object, kind uintptr }

// AddCleanup has a function called with an argument once nothing reaches an object.
func AddCleanup[T, S any](object *T, cleanup func(S), argument S) Cleanup {
	if object == nil {
		fatal("runtime.AddCleanup: ptr is nil")
	}
	lastWatch++
	made := Cleanup{uintptr(unsafe.Pointer(object)), lastWatch}
	addFinalizer(unsafe.Pointer(abi.Escape(object)), made.kind, func(unsafe.Pointer) { cleanup(argument) })
	return made
}

func (c Cleanup) Stop() {
	if c.object != 0 {
		unwatch(c.object, c.kind)
	}
}

// A weak pointer's record is one word that the collector does not follow.
//
//go:linkname makeWeak weak.runtime_registerWeakPointer
func makeWeak(object unsafe.Pointer) unsafe.Pointer {
	return watch(object, weakWatch, unsafe.Pointer(abi.Escape(new(uintptr(object)))))
}

//go:linkname makeStrong weak.runtime_makeStrongFromWeak
func makeStrong(record *unsafe.Pointer) unsafe.Pointer { return loadAnew(record) }

// A Pinner keeps objects alive. None ever moves.
type Pinner struct{ objects []any }

func (p *Pinner) Pin(pointer any) { p.objects = append(p.objects, pointer) }
func (p *Pinner) Unpin()          { p.objects = nil }
