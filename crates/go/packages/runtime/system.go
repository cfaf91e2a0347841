package runtime

import (
	"internal/goarch"
	"internal/runtime/syscall/linux"
	"unsafe"
)

// The system calls that the library's table for the runtime lacks.
const (
	writeNumber     = 1*goarch.IsAmd64 + 64*goarch.IsArm64
	getrandomNumber = 318*goarch.IsAmd64 + 278*goarch.IsArm64
)

// A call is a system call.
type call struct {
	// The number, and then the arguments.
	words [7]uintptr
	// An error's number is negative.
	result int
	_      int32
	caller *goroutine
}

func (c *call) results() (first, second, failure uintptr) {
	if c.result < 0 {
		return ^uintptr(0), 0, uintptr(-c.result)
	}
	return uintptr(c.result), 0, 0
}

//go:linkname callDirectly internal/runtime/syscall/linux.Syscall6
func callDirectly(number, a, b, c, d, e, f uintptr) (first, second, failure uintptr) {
	own := call{words: [7]uintptr{number, a, b, c, d, e, f}}
	systemCall(&own)
	return own.results()
}

// mayBlockAll says whether nothing else could happen during a system call.
func mayBlockAll() bool {
	if followCollections != nil && dueCount() > 0 && pinCount == 0 {
		followCollections()
		Gosched()
	}
	return goroutineCount == 1 && len(timerHeap) == 0
}

var (
	callsUnderWay  []*call
	hasCalledAside bool
)

// callAside hands a system call to another thread.
func callAside(words [7]uintptr) (first, second, failure uintptr) {
	if !hasCalledAside {
		startPoller()
		hasCalledAside, onWake = true, append(onWake, finishCalls)
	}
	own := &call{words: words, caller: current}
	callsUnderWay = append(callsUnderWay, own)
	startCall(own)
	expect()
	return own.results()
}

func finishCalls() {
	left := callsUnderWay[:0]
	for _, next := range callsUnderWay {
		if isCallDone(next) != 0 {
			ready(next.caller)
		} else {
			left = append(left, next)
		}
	}
	clear(callsUnderWay[len(left):])
	callsUnderWay = left
}

func write(file uintptr, first unsafe.Pointer, count int32) int32 {
	written, _, _ := callDirectly(writeNumber, file, uintptr(first), uintptr(count), 0, 0, 0)
	return int32(written)
}

func fcntl(file, command, argument int32) (int32, int32) {
	result, _, failure := callDirectly(linux.SYS_FCNTL, uintptr(file), uintptr(command), uintptr(argument), 0, 0, 0)
	return int32(result), int32(failure)
}

func seedRandomness() {
	var words [2]uint64
	callDirectly(getrandomNumber, uintptr(unsafe.Pointer(&words)), unsafe.Sizeof(words), 0, 0, 0, 0)
	randomState, hashKey = words[0]^uint64(clock(wallClock)), words[1]|1
}

func stringsAt(at func(int) *byte) (all []string) {
	for text := at(0); text != nil; text = at(len(all)) {
		all = append(all, unsafe.String(text, lengthOf(text)))
	}
	return all
}

//go:linkname arguments os.runtime_args
func arguments() []string { return stringsAt(argumentAt) }

//go:linkname environment syscall.runtime_envs
func environment() []string { return stringsAt(settingAt) }

// settingOf gives a variable of the environment that the program started with.
func settingOf(name string) string {
	for _, setting := range environment() {
		if len(setting) > len(name) && setting[:len(name)] == name && setting[len(name)] == '=' {
			return setting[len(name)+1:]
		}
	}
	return ""
}

var updateDebugSettings func(defaults, settings string)

//go:linkname setUpdate internal/godebug.setUpdate
func setUpdate(update func(defaults, settings string)) {
	updateDebugSettings = update
	update("", settingOf("GODEBUG"))
}

//go:linkname noteSetting syscall.runtimeSetenv
func noteSetting(name, value string) {
	if name == "GODEBUG" && updateDebugSettings != nil {
		updateDebugSettings("", value)
	}
}

//go:linkname noteUnset syscall.runtimeUnsetenv
func noteUnset(name string) { noteSetting(name, "") }

//go:linkname noteAllUnset syscall.runtimeClearenv
func noteAllUnset(map[string]int) { noteUnset("GODEBUG") }

//go:linkname exitWith syscall.Exit
func exitWith(status int) { exit(int32(status)) }

//go:linkname getPageSize syscall.Getpagesize
func getPageSize() int { return int(pageSize()) }

// No goroutine may run between a fork and its exec.
//
//go:linkname beforeFork syscall.runtime_BeforeFork
//go:linkname beforeFork syscall.runtime_BeforeExec
func beforeFork() { pinCount++ }

//go:linkname afterFork syscall.runtime_AfterFork
//go:linkname afterFork syscall.runtime_AfterExec
func afterFork() { pinCount-- }
