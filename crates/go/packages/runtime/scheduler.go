package runtime

// Goroutines take turns on one thread. One gives way when it blocks, or at a poll once its time is
// up. The runtime has no polls, so it needs no locks.

type goroutine struct {
	frames *deferFrame
	panics *panicRecord
	stack  stack
	start  func()
	id     int64
	// Among those that can run.
	next *goroutine
	// Among all.
	older, newer *goroutine
	// The waiter through which it has been woken.
	woken *waiter
	// If it is a coroutine, who runs when it ends.
	partner *coroutine
	// What crypto/fips140 keeps for each goroutine.
	indicator  uint8
	isBypassed bool
}

// The scheduler looks for events after this many turns, even if goroutines can run.
const turnsToCheck = 64

var (
	mainGoroutine = goroutine{id: 1}
	current       = &mainGoroutine
	newest        = &mainGoroutine
	// The queue of those that can run.
	firstReady, lastReady *goroutine
	lastID                int64 = 1
	goroutineCount              = 1
	turnCount             uint
	// While this is not zero, no goroutine is preempted.
	pinCount  int
	isTicking bool
)

// These are nil until the program first needs their part of the runtime.
var (
	// runTimers gives the time until the next, or a negative one.
	runTimers func() int64
	// takeEvents waits for at most some time, and says whether any goroutine waits for an event.
	takeEvents func(nanoseconds int64) bool
	// followCollections does what a collection has left for Go.
	followCollections func()
)

// goroutineMain is at the bottom of each stack.
func goroutineMain() {
	if start := current.start; start != nil {
		current.start = nil
		start()
		endGoroutine()
	}
	mainGoroutine.stack = ownStack()
	seedRandomness()
	runProgram()
	exit(0)
}

func newGoroutine(start func()) *goroutine {
	lastID++
	goroutineCount++
	made := &goroutine{start: start, stack: newStack(), id: lastID, older: newest}
	if newest != nil {
		newest.newer = made
	}
	newest = made
	return made
}

// spawn is the go statement.
func spawn(start func()) {
	if start == nil {
		fatal("go of nil func value")
	}
	shareTime()
	ready(newGoroutine(start))
}

// shareTime starts preemption, once something else may want to run.
func shareTime() {
	if !isTicking {
		isTicking = true
		startTicking()
	}
}

//lindworm:noreturn
func endGoroutine() {
	self := current
	if self.older != nil {
		self.older.newer = self.newer
	}
	if self.newer != nil {
		self.newer.older = self.older
	} else {
		newest = self.older
	}
	self.older, self.newer = nil, nil
	goroutineCount--
	if self.partner != nil {
		current, self.partner.waiting = self.partner.waiting, nil
	} else {
		current = nextToRun()
	}
	leaveStack(current.stack)
}

func ready(which *goroutine) {
	if firstReady == nil {
		firstReady = which
	} else {
		lastReady.next = which
	}
	lastReady = which
}

// park gives way until someone makes this goroutine ready.
func park() { switchTo(nextToRun()) }

func switchTo(next *goroutine) {
	if next != current {
		current = next
		switchStack(next.stack)
	}
}

func nextToRun() *goroutine {
	if turnCount++; firstReady == nil || turnCount%turnsToCheck == 0 {
		checkEvents()
	}
	next := firstReady
	firstReady, next.next = next.next, nil
	return next
}

// checkEvents returns once some goroutine can run.
//
//go:noinline
func checkEvents() {
	pinCount++
	if followCollections != nil {
		followCollections()
	}
	for {
		delay := int64(-1)
		if runTimers != nil {
			delay = runTimers()
		}
		if firstReady != nil {
			delay = 0
		}
		isExpecting := takeEvents != nil && takeEvents(delay)
		if firstReady != nil {
			break
		}
		if !isExpecting && delay < 0 {
			deadlock()
		} else if !isExpecting {
			waitForInput(-1, delay)
		}
	}
	pinCount--
}

//lindworm:noreturn
func deadlock() {
	if mainGoroutine.newer == nil && newest != &mainGoroutine {
		print("fatal error: no goroutines (main called runtime.Goexit) - deadlock!\n")
	} else {
		print("fatal error: all goroutines are asleep - deadlock!\n\n", backtrace(&mainGoroutine))
	}
	exit(2)
}

// Gosched lets the other goroutines run.
func Gosched() {
	ready(current)
	park()
}

//lindworm:cold
func preempt() {
	if pinCount == 0 {
		resetTime()
		turnCount = turnsToCheck - 1
		Gosched()
	}
}

//go:linkname pin sync.runtime_procPin
//go:linkname pin sync/atomic.runtime_procPin
func pin() int {
	pinCount++
	return 0
}

//go:linkname unpin sync.runtime_procUnpin
//go:linkname unpin sync/atomic.runtime_procUnpin
func unpin() { pinCount-- }

// A coroutine is two goroutines that hand the thread to each other, for iter.Pull.
type coroutine struct{ waiting *goroutine }

func newcoro(start func(*coroutine)) *coroutine {
	made := new(coroutine)
	made.waiting = newGoroutine(func() { start(made) })
	made.waiting.partner = made
	return made
}

func coroswitch(pair *coroutine) {
	next := pair.waiting
	pair.waiting = current
	switchTo(next)
}
