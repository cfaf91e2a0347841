package runtime

import (
	"internal/abi"
	"unsafe"
)

// These are the compiler's own.

// context is the closure of the function that asks for it.
func context() unsafe.Pointer

// tables is also the start of the constants, which all offsets count from.
func tables() *programTables

// loadAnew hides from the optimizer what was last stored at an address.
//
//go:noescape
func loadAnew(address *unsafe.Pointer) unsafe.Pointer

//go:noescape
func moveBytes(to, from unsafe.Pointer, size uintptr)

//go:noescape
func clearBytes(address unsafe.Pointer, size uintptr)

// KeepAlive keeps the collector from freeing its argument before this call.
//
//go:noescape
func KeepAlive(x any)

// runProgram initializes the packages, and calls main.
//
//lindworm:last
func runProgram()

// poll calls preempt if the goroutine's time is up. It is empty in a program without go.
//
//lindworm:last
//lindworm:inline
func poll()

// thunk lends its name to the functions that the compiler makes for reflect.
func thunk()

// These are the host's: the runtime's part in Rust, or the C library if a symbol is stated. A leaf
// neither collects nor switches stacks.

// allocateValues gives zeroed memory for any number of values. Its size is not zero.
//
//lindworm:host
func allocateValues(size uintptr, layout *abi.Type) unsafe.Pointer

// refill gives an object from a pool that has none left.
//
//lindworm:host
func refill(from *pool) unsafe.Pointer

//lindworm:leaf
func roundedSize(size uintptr) uintptr

//lindworm:host
func collect()

//lindworm:leaf
func collectionCount() uintptr

//lindworm:leaf
func setGrowth(percent int32) (old int32)

//lindworm:leaf
func readStatistics(into *statistics)

// watch has the collector write a record's first word when an object dies. It gives the record that
// counts, which is any earlier one of that kind.
//
//lindworm:leaf
func watch(object unsafe.Pointer, kind uintptr, record unsafe.Pointer) unsafe.Pointer

//lindworm:leaf
func unwatch(object uintptr, kind uintptr)

// nextDue gives a finalizer or cleanup whose object has died, or nil.
//
//lindworm:leaf
func nextDue() *finalizer

//lindworm:leaf
func dueCount() int

type stack uintptr

// newStack makes a stack that starts with goroutineMain.
//
//lindworm:leaf
func newStack() stack

//lindworm:leaf
func ownStack() stack

//lindworm:host
func switchStack(next stack)

// leaveStack frees the stack that it leaves.
//
//lindworm:host
func leaveStack(next stack)

// returnAddresses lists those of a stack, innermost first, and says how many there are in all.
//
//lindworm:host
func returnAddresses(of stack, first *uintptr, room int) int

// callNumber gives one more than a call's function above, and its line below. Zero for no call.
//
//lindworm:leaf
func callNumber(returnAddress uintptr) uint64

// startTicking has goroutines preempted from now on.
//
//lindworm:leaf
func startTicking()

//lindworm:leaf
func resetTime()

//lindworm:leaf
func systemCall(call *call)

// startCall makes a system call on another thread, which then writes to the waker.
//
//lindworm:leaf
func startCall(call *call)

//lindworm:leaf
func isCallDone(call *call) int32

//lindworm:leaf
func waker() int32

// setSignal gives 1 if the signal was ignored before.
//
//lindworm:leaf
func setSignal(number int32, handling uintptr) uintptr

// takeSignals gives a bit for each signal that has come, from signal 1.
//
//lindworm:leaf
func takeSignals() uint64

// waitForInput waits without end if the time is negative. So may the file be, for none.
//
//lindworm:leaf
func waitForInput(file int32, nanoseconds int64)

//lindworm:leaf
func clock(which int32) int64

// argumentAt and settingAt give the C strings of the arguments and the environment, and then nil.
//
//lindworm:leaf
func argumentAt(index int) *byte

//lindworm:leaf
func settingAt(index int) *byte

//lindworm:leaf
func exception() uintptr

//lindworm:leaf
func goOn() uintptr

//lindworm:host _Unwind_ForcedUnwind
func forceUnwind(exception, stop, parameter uintptr)

//lindworm:leaf _exit
func exit(status int32)

//lindworm:leaf raise
func raise(signal int32) int32

//lindworm:leaf getpagesize
func pageSize() int32

//lindworm:leaf strlen
func lengthOf(text *byte) int

//lindworm:leaf memcmp
func compareBytes(left, right unsafe.Pointer, size uintptr) int32

//lindworm:leaf memchr
func findByte(first unsafe.Pointer, wanted int32, size int) unsafe.Pointer

//lindworm:leaf memmem
func findBytes(first unsafe.Pointer, size int, wanted unsafe.Pointer, wantedSize int) unsafe.Pointer
