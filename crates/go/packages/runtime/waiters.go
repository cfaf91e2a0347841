package runtime

import "unsafe"

// A waiter is a goroutine in a queue. It lies on that one's stack, and the compiler fills in the
// first three fields for each case of a select.
type waiter struct {
	channel, value unsafe.Pointer
	isSending      bool
	// Whether a value was passed, and the channel was not closed.
	hasPassed      bool
	ticket         uint32
	owner          *goroutine
	previous, next *waiter
	queue          *queue
}

type queue struct{ first, last *waiter }

// add links a waiter before another, or at the end.
//
//go:noescape
func (q *queue) add(added, following *waiter) {
	added.owner, added.queue, added.next = current, q, following
	if following == nil {
		added.previous, q.last = q.last, added
	} else {
		added.previous, following.previous = following.previous, added
	}
	if added.previous == nil {
		q.first = added
	} else {
		added.previous.next = added
	}
}

// unlink takes it out of any queue.
//
//go:noescape
func (w *waiter) unlink() {
	if w.queue == nil {
		return
	}
	if w.previous == nil {
		w.queue.first = w.next
	} else {
		w.previous.next = w.next
	}
	if w.next == nil {
		w.queue.last = w.previous
	} else {
		w.next.previous = w.previous
	}
	w.queue, w.previous, w.next = nil, nil, nil
}

func (w *waiter) wake() {
	w.unlink()
	w.owner.woken = w
	ready(w.owner)
}

// front passes over the other cases of a select that has been woken.
func (q *queue) front() *waiter {
	for q.first != nil && q.first.owner.woken != nil {
		q.first.unlink()
	}
	return q.first
}

// sleep waits until one of this goroutine's waiters is woken, and gives that.
func sleep() *waiter {
	self := current
	park()
	woken := self.woken
	self.woken = nil
	return woken
}
