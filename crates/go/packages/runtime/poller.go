package runtime

import (
	"internal/runtime/syscall/linux"
	"unsafe"
)

// The answers that internal/poll expects.
const (
	pollIsFine = iota
	pollIsClosing
	pollHasExpired
)

// A polled is a file whose reads and writes wait here.
type polled struct {
	isClosing bool
	sides     [2]side
}

// A side is the reading or the writing of such a file.
type side struct {
	isReady, hasExpired bool
	waiting             *goroutine
	deadline            timer
}

var (
	epollFile int32 = -1
	// By their numbers, which are also the handles that internal/poll keeps.
	polledFiles []*polled
	// How many goroutines wait for a file, a system call or a signal.
	expectingCount int
	// What to do when another thread or a signal handler has written to the waker.
	onWake []func()
)

//go:linkname startPoller internal/poll.runtime_pollServerInit
func startPoller() {
	if epollFile >= 0 {
		return
	}
	file, failure := linux.EpollCreate1(linux.EPOLL_CLOEXEC)
	if epollFile = file; failure != 0 || watchFile(waker(), linux.EPOLLIN) != 0 {
		fatal("cannot start the poller")
	}
	takeEvents = pollFiles
}

func watchFile(file int32, events uint32) (failure uintptr) {
	event := linux.EpollEvent{Events: events | linux.EPOLLET}
	*(*int32)(unsafe.Pointer(&event.Data)) = file
	return linux.EpollCtl(epollFile, linux.EPOLL_CTL_ADD, file, &event)
}

// expect parks until an event makes this goroutine ready.
func expect() {
	expectingCount++
	park()
	expectingCount--
}

var events [128]linux.EpollEvent

func pollFiles(nanoseconds int64) bool {
	if expectingCount == 0 {
		return false
	}
	if nanoseconds != 0 {
		waitForInput(epollFile, nanoseconds)
	}
	count, _ := linux.EpollWait(epollFile, events[:], int32(len(events)), 0)
	for index := range count {
		const failed = linux.EPOLLHUP | linux.EPOLLERR
		event := &events[index]
		number := *(*int32)(unsafe.Pointer(&event.Data))
		if number == waker() {
			for _, react := range onWake {
				react()
			}
		} else if file := polledFiles[number]; file != nil {
			for which, wanted := range [2]uint32{linux.EPOLLIN | linux.EPOLLRDHUP, linux.EPOLLOUT} {
				if event.Events&(wanted|failed) != 0 {
					file.sides[which].isReady = true
					file.sides[which].wake()
				}
			}
		}
	}
	return true
}

func (s *side) wake() {
	if s.waiting != nil {
		ready(s.waiting)
		s.waiting = nil
	}
}

// The handle is one more than the file's number, since zero stands for none.
//
//go:linkname openPolled internal/poll.runtime_pollOpen
func openPolled(number uintptr) (handle uintptr, failure int) {
	if failure := watchFile(int32(number), linux.EPOLLIN|linux.EPOLLOUT|linux.EPOLLRDHUP); failure != 0 {
		return 0, int(failure)
	}
	for uintptr(len(polledFiles)) <= number {
		polledFiles = append(polledFiles, nil)
	}
	polledFiles[number] = new(polled)
	return number + 1, 0
}

//go:linkname closePolled internal/poll.runtime_pollClose
func closePolled(handle uintptr) {
	linux.EpollCtl(epollFile, linux.EPOLL_CTL_DEL, int32(handle-1), new(linux.EpollEvent))
	polledFiles[handle-1] = nil
}

//go:linkname unblockPolled internal/poll.runtime_pollUnblock
func unblockPolled(handle uintptr) {
	file := polledFiles[handle-1]
	file.isClosing = true
	for which := range file.sides {
		file.sides[which].deadline.set(0)
		file.sides[which].wake()
	}
}

func sideOf(handle uintptr, mode int) (*side, int) {
	file := polledFiles[handle-1]
	own := &file.sides[0]
	if mode == 'w' {
		own = &file.sides[1]
	}
	switch {
	case file.isClosing:
		return own, pollIsClosing
	case own.hasExpired:
		return own, pollHasExpired
	}
	return own, pollIsFine
}

//go:linkname resetPolled internal/poll.runtime_pollReset
func resetPolled(handle uintptr, mode int) int {
	own, answer := sideOf(handle, mode)
	own.isReady = false
	return answer
}

//go:linkname waitForPolled internal/poll.runtime_pollWait
func waitForPolled(handle uintptr, mode int) int {
	for {
		own, answer := sideOf(handle, mode)
		if answer != pollIsFine || own.isReady {
			own.isReady = false
			return answer
		}
		own.waiting = current
		expect()
	}
}

// setDeadline takes the time from now: zero for never, and a negative one if it has passed. Its mode
// may be the sum of both.
//
//go:linkname setDeadline internal/poll.runtime_pollSetDeadline
func setDeadline(handle uintptr, nanoseconds int64, mode int) {
	if mode == 'r'+'w' {
		setDeadline(handle, nanoseconds, 'r')
		mode = 'w'
	}
	own, answer := sideOf(handle, mode)
	own.hasExpired = false
	own.deadline.set(0)
	if nanoseconds < 0 {
		expire(own, 0, 0)
	} else if nanoseconds > 0 && answer != pollIsClosing {
		own.deadline.fire, own.deadline.argument = expire, own
		own.deadline.set(after(nanoseconds))
	}
}

func expire(which any, _ uintptr, _ int64) {
	which.(*side).hasExpired = true
	which.(*side).wake()
}

//go:linkname isPollersOwn internal/poll.runtime_isPollServerDescriptor
func isPollersOwn(number uintptr) bool {
	return epollFile >= 0 && (int32(number) == epollFile || int32(number) == waker())
}
