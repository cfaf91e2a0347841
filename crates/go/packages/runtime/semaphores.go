package runtime

import "unsafe"

// The waiters for all semaphores, spread by their addresses.
var semaphoreQueues [509]queue

func queueOf(semaphore *uint32) *queue {
	return &semaphoreQueues[uintptr(unsafe.Pointer(semaphore))/4%uintptr(len(semaphoreQueues))]
}

//go:linkname acquireInOrder sync.runtime_SemacquireRWMutex
//go:linkname acquireInOrder sync.runtime_SemacquireRWMutexR
//go:linkname acquireInOrder internal/sync.runtime_SemacquireMutex
func acquireInOrder(semaphore *uint32, goesFirst bool, _ int) {
	if *semaphore > 0 {
		*semaphore--
		return
	}
	own, waiting := waiter{value: unsafe.Pointer(semaphore)}, queueOf(semaphore)
	if goesFirst {
		waiting.add(&own, waiting.first)
	} else {
		waiting.add(&own, nil)
	}
	sleep()
}

//go:linkname acquire sync.runtime_Semacquire
//go:linkname acquire internal/poll.runtime_Semacquire
func acquire(semaphore *uint32) { acquireInOrder(semaphore, false, 0) }

//go:linkname acquireForGroup sync.runtime_SemacquireWaitGroup
func acquireForGroup(semaphore *uint32, _ bool) { acquire(semaphore) }

// release hands the count straight to the first that waits for it.
//
//go:linkname release internal/poll.runtime_Semrelease
func release(semaphore *uint32) {
	for next := queueOf(semaphore).first; next != nil; next = next.next {
		if next.value == unsafe.Pointer(semaphore) {
			next.wake()
			return
		}
	}
	*semaphore++
}

//go:linkname releaseMutex sync.runtime_Semrelease
//go:linkname releaseMutex internal/sync.runtime_Semrelease
func releaseMutex(semaphore *uint32, _ bool, _ int) { release(semaphore) }

// With one thread, nothing changes while a goroutine spins.
//
//go:linkname canSpin internal/sync.runtime_canSpin
func canSpin(int) bool { return false }

// A notifyList is that of a sync.Cond. Waiters draw tickets, and are woken in their order.
type notifyList struct {
	drawn, notified uint32
	_               uintptr
	waiting         queue
}

//go:linkname drawTicket sync.runtime_notifyListAdd
func drawTicket(list *notifyList) uint32 {
	list.drawn++
	return list.drawn - 1
}

//go:linkname waitForTicket sync.runtime_notifyListWait
func waitForTicket(list *notifyList, ticket uint32) {
	if int32(ticket-list.notified) >= 0 {
		list.waiting.add(&waiter{ticket: ticket}, nil)
		sleep()
	}
}

//go:linkname notifyAll sync.runtime_notifyListNotifyAll
func notifyAll(list *notifyList) {
	list.notified = list.drawn
	for list.waiting.first != nil {
		list.waiting.first.wake()
	}
}

//go:linkname notifyOne sync.runtime_notifyListNotifyOne
func notifyOne(list *notifyList) {
	if list.notified == list.drawn {
		return
	}
	list.notified++
	for next := list.waiting.first; next != nil; next = next.next {
		if next.ticket == list.notified-1 {
			next.wake()
			return
		}
	}
}

//go:linkname checkListSize sync.runtime_notifyListCheck
func checkListSize(size uintptr) {
	if size != unsafe.Sizeof(notifyList{}) {
		fatal("the package sync is not that of Go 1.26")
	}
}

//go:linkname loadWord internal/runtime/atomic.LoadAcquintptr
func loadWord(address *uintptr) uintptr { return *address }

//go:linkname storeWord internal/runtime/atomic.StoreReluintptr
func storeWord(address *uintptr, word uintptr) { *address = word }
