package runtime

import (
	"internal/goarch"
	"internal/goos"
)

const (
	// Compiler is what the library knows its layouts by.
	Compiler        = "gc"
	GOOS     string = goos.GOOS
	GOARCH   string = goarch.GOARCH
)

// The compiler declares these two constants, from the Go that it has found.

func GOROOT() string  { return goRoot }
func Version() string { return goVersion }

// One thread runs all goroutines, whatever is asked for.

func NumCPU() int           { return 1 }
func GOMAXPROCS(int) int    { return 1 }
func SetDefaultGOMAXPROCS() {}
func LockOSThread()         {}
func UnlockOSThread()       {}
func NumGoroutine() int     { return goroutineCount }
func NumCgoCall() int64     { return 0 }

// There are no profiles. These only keep what they are told, as the package testing expects.

var (
	MemProfileRate       = 512 * 1024
	mutexProfileFraction int
)

func SetBlockProfileRate(int) {}

func SetMutexProfileFraction(rate int) int {
	old := mutexProfileFraction
	if rate >= 0 {
		mutexProfileFraction = rate
	}
	return old
}

// A panic always shows its own goroutine.
//
//go:linkname setTraceback runtime/debug.SetTraceback
func setTraceback(string) {}

//go:linkname buildInformation runtime/debug.modinfo
func buildInformation() string { return "" }

// These concern parts of Go's own runtime that this one does not have: metrics, exit hooks, handlers
// for signals that a child must lose, and the bubbles of testing/synctest.

//go:linkname registerMetric internal/godebug.registerMetric
func registerMetric(string, func() uint64) {}

//go:linkname setCounterMaker internal/godebug.setNewIncNonDefault
func setCounterMaker(func(string) func()) {}

//go:linkname beforeExit os.runtime_beforeExit
func beforeExit(int) {}

//go:linkname doNothing syscall.runtime_AfterForkInChild
//go:linkname doNothing runtime.entersyscall
//go:linkname doNothing runtime.exitsyscall
//go:linkname doNothing os.ignoreSIGSYS
//go:linkname doNothing os.restoreSIGSYS
//go:linkname doNothing crypto/internal/boring/sig.BoringCrypto
//go:linkname doNothing crypto/internal/boring/sig.FIPSOnly
//go:linkname doNothing crypto/internal/boring/sig.StandardCrypto
func doNothing() {}

//go:linkname isInBubble internal/synctest.IsInBubble
//go:linkname isInBubble time.runtimeIsBubbled
func isInBubble() bool { return false }

//go:linkname acquireBubble internal/synctest.acquire
func acquireBubble() any { return nil }

// With this answer the library asks the kernel.
func vgetrandom([]byte, uint32) (count int, isSupported bool) { return -1, false }

//go:linkname getIndicator crypto/internal/fips140.getIndicator
func getIndicator() uint8 { return current.indicator }

//go:linkname setIndicator crypto/internal/fips140.setIndicator
func setIndicator(indicator uint8) { current.indicator = indicator }

//go:linkname isBypassed crypto/fips140.isBypassed
func isBypassed() bool { return current.isBypassed }

//go:linkname setBypass crypto/fips140.setBypass
func setBypass() { current.isBypassed = true }

//go:linkname unsetBypass crypto/fips140.unsetBypass
func unsetBypass() { current.isBypassed = false }
