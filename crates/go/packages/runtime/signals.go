package runtime

import "math/bits"

// What setSignal can do.
const (
	signalAsAtTheStart = iota
	signalIsIgnored
	signalIsCaught
	signalIsFatal
	signalIsAskedAbout
)

const brokenPipe = 13

var (
	// A bit for each, from signal 1.
	caughtSignals, pendingSignals, ignoredAtTheStart uint64
	// The goroutine of os/signal, while it waits.
	signalReceiver    *goroutine
	hasCaughtAnything bool
)

func bitOf(signal uint32) uint64 { return 1 << (signal - 1) }

//go:linkname enableSignal os/signal.signal_enable
func enableSignal(signal uint32) {
	if !hasCaughtAnything {
		startPoller()
		hasCaughtAnything, onWake = true, append(onWake, deliverSignals)
	}
	caughtSignals |= bitOf(signal)
	if setSignal(int32(signal), signalIsCaught) != 0 {
		ignoredAtTheStart |= bitOf(signal)
	}
}

//go:linkname disableSignal os/signal.signal_disable
func disableSignal(signal uint32) {
	if ignoredAtTheStart&bitOf(signal) != 0 {
		ignoreSignal(signal)
	} else if caughtSignals&bitOf(signal) != 0 {
		caughtSignals &^= bitOf(signal)
		setSignal(int32(signal), signalAsAtTheStart)
	}
}

//go:linkname ignoreSignal os/signal.signal_ignore
func ignoreSignal(signal uint32) {
	caughtSignals &^= bitOf(signal)
	setSignal(int32(signal), signalIsIgnored)
}

//go:linkname isSignalIgnored os/signal.signal_ignored
func isSignalIgnored(signal uint32) bool { return setSignal(int32(signal), signalIsAskedAbout) != 0 }

func deliverSignals() {
	if pendingSignals |= takeSignals(); pendingSignals != 0 && signalReceiver != nil {
		ready(signalReceiver)
		signalReceiver = nil
	}
}

//go:linkname receiveSignal os/signal.signal_recv
func receiveSignal() uint32 {
	for deliverSignals(); pendingSignals == 0; {
		signalReceiver = current
		expect()
	}
	signal := uint32(bits.TrailingZeros64(pendingSignals)) + 1
	pendingSignals &^= bitOf(signal)
	return signal
}

//go:linkname waitUntilDelivered os/signal.signalWaitUntilIdle
func waitUntilDelivered() {
	for deliverSignals(); signalReceiver == nil; {
		Gosched()
	}
}

// dieOfBrokenPipe follows a failed write to the standard output or error.
//
//go:linkname dieOfBrokenPipe os.sigpipe
func dieOfBrokenPipe() {
	if caughtSignals&bitOf(brokenPipe) == 0 && !isSignalIgnored(brokenPipe) {
		setSignal(brokenPipe, signalIsFatal)
		raise(brokenPipe)
	}
}
