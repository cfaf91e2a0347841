package runtime

import (
	"internal/abi"
	"unsafe"
)

type channel struct {
	// The buffer is a ring, whose oldest value is at head.
	count, capacity, head int
	buffer                unsafe.Pointer
	size                  uintptr
	isClosed              bool
	receivers, senders    queue
	// The timer that sends to it. That runs only when the channel is looked at or waited for.
	timer *timer
}

func makeChannel(element *abi.Type, capacity int) *channel {
	size, isPossible := bytesFor(element.Size_, capacity)
	if !isPossible {
		panic(plainError("makechan: size out of range"))
	}
	return &channel{capacity: capacity, buffer: allocate(size, layoutOf(element)), size: element.Size_}
}

// A timer's channel seems to have no buffer.
//
//go:linkname channelLength reflect.chanlen
//go:linkname channelLength internal/reflectlite.chanlen
func channelLength(c *channel) int {
	if c == nil || c.timer != nil {
		return 0
	}
	return c.count
}

//go:linkname channelCapacity reflect.chancap
func channelCapacity(c *channel) int {
	if c == nil || c.timer != nil {
		return 0
	}
	return c.capacity
}

func (c *channel) push(value unsafe.Pointer) {
	index := c.head + c.count
	if index >= c.capacity {
		index -= c.capacity
	}
	moveBytes(unsafe.Add(c.buffer, uintptr(index)*c.size), value, c.size)
	c.count++
}

func (c *channel) pop(into unsafe.Pointer) {
	oldest := unsafe.Add(c.buffer, uintptr(c.head)*c.size)
	moveBytes(into, oldest, c.size)
	clearBytes(oldest, c.size)
	if c.head++; c.head == c.capacity {
		c.head = 0
	}
	c.count--
}

//lindworm:noreturn
func panicClosed() { panic(plainError("send on closed channel")) }

func (c *channel) trySend(value unsafe.Pointer) bool {
	if c.isClosed {
		panicClosed()
	}
	if receiver := c.receivers.front(); receiver != nil {
		moveBytes(receiver.value, value, c.size)
		receiver.hasPassed = true
		receiver.wake()
		return true
	}
	if c.count == c.capacity {
		return false
	}
	c.push(value)
	return true
}

// tryReceive leaves the zero that is there if the channel is closed.
func (c *channel) tryReceive(into unsafe.Pointer) (isDone, wasSent bool) {
	if c.timer != nil {
		c.timer.look(c.timer, 0)
	}
	sender := c.senders.front()
	switch {
	case c.count > 0:
		c.pop(into)
		if sender != nil {
			c.push(sender.value)
		}
	case sender != nil:
		moveBytes(into, sender.value, c.size)
	default:
		return c.isClosed, false
	}
	if sender != nil {
		sender.hasPassed = true
		sender.wake()
	}
	return true, true
}

func send(c *channel, value unsafe.Pointer) {
	if c == nil || !c.trySend(value) {
		wait([]waiter{{channel: unsafe.Pointer(c), value: value, isSending: true}})
	}
}

// receive says whether the value was sent.
func receive(c *channel, into unsafe.Pointer) bool {
	if c != nil {
		if isDone, wasSent := c.tryReceive(into); isDone {
			return wasSent
		}
	}
	_, wasSent := wait([]waiter{{channel: unsafe.Pointer(c), value: into}})
	return wasSent
}

//go:linkname closeChannel reflect.chanclose
func closeChannel(c *channel) {
	if c == nil {
		panic(plainError("close of nil channel"))
	}
	if c.isClosed {
		panic(plainError("close of closed channel"))
	}
	c.isClosed = true
	for c.receivers.front() != nil {
		c.receivers.first.wake()
	}
	for c.senders.front() != nil {
		c.senders.first.wake()
	}
}

// isReady says whether a case could go on now.
func (w *waiter) isReady() bool {
	c := (*channel)(w.channel)
	switch {
	case c == nil:
		return false
	case w.isSending:
		return c.isClosed || c.count < c.capacity || c.receivers.front() != nil
	}
	return c.isClosed || c.count > 0 || c.senders.front() != nil
}

// choose is select. It gives the index of a case, or -1 for the default, and whether a value was sent.
//
//go:noescape
func choose(cases []waiter, blocks bool) (int, bool) {
	// Timers fire first, since one may wake a select that made another case ready.
	countWaiters(cases, 0)
	chosen, readyCount := -1, uint32(0)
	for index := range cases {
		// Each ready case is as likely as any other to be the last that is taken here.
		if cases[index].isReady() {
			if readyCount++; readyCount == 1 || randn(readyCount) == 0 {
				chosen = index
			}
		}
	}
	switch {
	case chosen < 0 && blocks:
		return wait(cases)
	case chosen < 0:
		return chosen, false
	case cases[chosen].isSending:
		return chosen, (*channel)(cases[chosen].channel).trySend(cases[chosen].value)
	}
	_, wasSent := (*channel)(cases[chosen].channel).tryReceive(cases[chosen].value)
	return chosen, wasSent
}

// wait blocks until one of the cases has been done by its other side.
//
//go:noescape
func wait(cases []waiter) (chosen int, hasPassed bool) {
	for index := range cases {
		switch c := (*channel)(cases[index].channel); {
		case c == nil:
		case cases[index].isSending:
			c.senders.add(&cases[index], nil)
		default:
			c.receivers.add(&cases[index], nil)
		}
	}
	countWaiters(cases, 1)
	woken := sleep()
	for index := range cases {
		cases[index].unlink()
		if &cases[index] == woken {
			chosen = index
		}
	}
	countWaiters(cases, -1)
	if woken.isSending && !woken.hasPassed {
		panicClosed()
	}
	return chosen, woken.hasPassed
}

// countWaiters tells the timers of the cases. Without a change, those that are due fire.
func countWaiters(cases []waiter, change int) {
	for index := range cases {
		if c := (*channel)(cases[index].channel); c != nil && c.timer != nil {
			c.timer.look(c.timer, change)
		}
	}
}
