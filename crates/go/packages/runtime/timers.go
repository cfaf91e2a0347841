package runtime

import "unsafe"

const (
	wallClock   = 0
	steadyClock = 1
	latestTime  = 1<<63 - 1
)

// The tests of the package time ask for this.
var haveHighResSleep = true

//go:linkname nanotime time.runtimeNano
//go:linkname nanotime internal/sync.runtime_nanotime
func nanotime() int64 { return clock(steadyClock) }

//go:linkname now time.now
//go:linkname now time.runtimeNow
func now() (seconds int64, nanoseconds int32, steady int64) {
	wall := clock(wallClock)
	return wall / 1e9, int32(wall % 1e9), nanotime()
}

// A timer starts as a time.Timer or time.Ticker does.
type timer struct {
	_             unsafe.Pointer
	isInitialized bool
	// Firing sends to the channel, which looks at the timer. A short period is over again by then.
	isFiring bool
	// It is stopped if its time is zero.
	when, period int64
	fire         func(argument any, sequence uintptr, delay int64)
	argument     any
	// One more than its place in the heap, or zero.
	place int
	// One with a channel is in the heap only while goroutines wait for that, so that it can be freed.
	channel     *channel
	waiterCount int
	// This is lookAt, which a program without timers then need not have.
	look func(t *timer, moreWaiters int)
}

// The earliest is first.
var timerHeap []*timer

// sift moves a timer from a place to where it belongs.
func sift(moved *timer, place int) {
	for place > 1 && timerHeap[place/2-1].when > moved.when {
		timerHeap[place-1] = timerHeap[place/2-1]
		timerHeap[place-1].place, place = place, place/2
	}
	for child := 2 * place; child <= len(timerHeap); child = 2 * place {
		if child < len(timerHeap) && timerHeap[child].when < timerHeap[child-1].when {
			child++
		}
		if timerHeap[child-1].when >= moved.when {
			break
		}
		timerHeap[place-1] = timerHeap[child-1]
		timerHeap[place-1].place, place = place, child
	}
	timerHeap[place-1], moved.place = moved, place
}

// set gives it a time, or stops it.
func (t *timer) set(when int64) {
	t.when = when
	switch isWanted := when != 0 && (t.channel == nil || t.waiterCount > 0); {
	case isWanted && t.place == 0:
		runTimers, timerHeap = runDueTimers, append(timerHeap, t)
		sift(t, len(timerHeap))
	case isWanted:
		sift(t, t.place)
	case t.place != 0:
		count, place := len(timerHeap)-1, t.place
		last := timerHeap[count]
		timerHeap[count], t.place = nil, 0
		if timerHeap = timerHeap[:count]; last != t {
			sift(last, place)
		}
	}
}

func (t *timer) run(now int64) {
	delay, next := now-t.when, int64(0)
	if t.period > 0 {
		// Ticks that have been missed are dropped.
		if next = t.when + t.period*(1+delay/t.period); next < 0 {
			next = latestTime
		}
	}
	t.set(next)
	pinCount++
	t.isFiring = true
	t.fire(t.argument, 0, delay)
	t.isFiring = false
	pinCount--
}

func runDueTimers() int64 {
	if len(timerHeap) > 0 {
		now := nanotime()
		for len(timerHeap) > 0 {
			if timerHeap[0].when > now {
				return timerHeap[0].when - now
			}
			timerHeap[0].run(now)
		}
	}
	return -1
}

func lookAt(t *timer, moreWaiters int) {
	if t.waiterCount += moreWaiters; moreWaiters != 0 {
		t.set(t.when)
	} else if now := nanotime(); t.when != 0 && t.when <= now && !t.isFiring {
		t.run(now)
	}
}

//go:linkname newTimer time.newTimer
func newTimer(when, period int64, fire func(any, uintptr, int64), argument any, c *channel) *timer {
	made := &timer{isInitialized: true, period: period, fire: fire, argument: argument, channel: c, look: lookAt}
	if c != nil {
		c.timer = made
	} else {
		shareTime()
	}
	made.set(when)
	return made
}

// resetTimer says whether it was still to fire. A value that has not been received counts as that.
//
//go:linkname resetTimer time.resetTimer
func resetTimer(t *timer, when, period int64) bool {
	wasPending := t.when != 0
	if t.channel != nil && t.channel.count > 0 {
		t.channel.count, wasPending = 0, true
	}
	t.period = period
	t.set(when)
	return wasPending
}

//go:linkname stopTimer time.stopTimer
func stopTimer(t *timer) bool { return resetTimer(t, 0, 0) }

// after gives the time that is some nanoseconds from now.
func after(nanoseconds int64) int64 {
	if when := nanotime() + nanoseconds; when > 0 {
		return when
	}
	return latestTime
}

//go:linkname sleepFor time.Sleep
func sleepFor(nanoseconds int64) {
	if nanoseconds > 0 {
		alarm := &timer{fire: func(sleeper any, _ uintptr, _ int64) { ready(sleeper.(*goroutine)) }, argument: current}
		alarm.set(after(nanoseconds))
		park()
	}
}
