package syscall

import (
	"runtime"
	"unsafe"
)

func Syscall(trap, a1, a2, a3 uintptr) (r1, r2 uintptr, err Errno) {
	return Syscall6(trap, a1, a2, a3, 0, 0, 0)
}

// Syscall6 lets the other goroutines go on if the call may block.
func Syscall6(trap, a1, a2, a3, a4, a5, a6 uintptr) (r1, r2 uintptr, err Errno) {
	if runtime.mayBlockAll() || !mayBlock(trap, a1, a2, a3) {
		return RawSyscall6(trap, a1, a2, a3, a4, a5, a6)
	}
	r1, r2, failure := runtime.callAside([7]uintptr{trap, a1, a2, a3, a4, a5, a6})
	return r1, r2, Errno(failure)
}

func mayBlock(trap, file, second, third uintptr) bool {
	const (
		readable, writable = 1, 4
		// A pipe that can be written takes at least this much.
		pipeBuffer = 4096
	)
	switch trap {
	case SYS_READ, SYS_READV, SYS_RECVFROM, SYS_RECVMSG, SYS_ACCEPT, SYS_ACCEPT4:
		return !isReady(file, readable) && isBlocking(file)
	case SYS_WRITE, SYS_SENDTO:
		return (third > pipeBuffer || !isReady(file, writable)) && isBlocking(file)
	case SYS_WRITEV, SYS_SENDMSG, SYS_CONNECT, SYS_SENDFILE:
		return isBlocking(file)
	case SYS_FCNTL:
		const waitForOpenLock = 38
		return second == F_SETLKW || second == waitForOpenLock
	case SYS_WAIT4, SYS_WAITID, SYS_NANOSLEEP, SYS_CLOCK_NANOSLEEP, SYS_PPOLL, SYS_PSELECT6, SYS_EPOLL_PWAIT,
		SYS_FLOCK, SYS_FUTEX, SYS_OPENAT, SYS_SPLICE, SYS_TEE, SYS_FSYNC, SYS_FDATASYNC, SYS_SYNC,
		SYS_RT_SIGTIMEDWAIT, SYS_RT_SIGSUSPEND, SYS_MSGRCV, SYS_MSGSND, SYS_SEMOP, SYS_SEMTIMEDOP:
		return true
	}
	// Only x86-64 has these: open, poll, select, pause and epoll_wait.
	return runtime.GOARCH == "amd64" && (trap == 2 || trap == 7 || trap == 23 || trap == 34 || trap == 232)
}

func isReady(file uintptr, events int16) bool {
	watched := struct {
		file          int32
		wanted, found int16
	}{file: int32(file), wanted: events}
	var noTime Timespec
	count, _, _ := RawSyscall6(SYS_PPOLL, uintptr(unsafe.Pointer(&watched)), 1, uintptr(unsafe.Pointer(&noTime)), 0, 0, 0)
	return count == 1
}

func isBlocking(file uintptr) bool {
	flags, _, failure := RawSyscall(SYS_FCNTL, file, F_GETFL, 0)
	return failure == 0 && flags&O_NONBLOCK == 0
}

func rawSyscallNoError(trap, a1, a2, a3 uintptr) (r1, r2 uintptr) {
	r1, r2, _ = RawSyscall(trap, a1, a2, a3)
	return r1, r2
}

// rawVforkSyscall gives the child a copy of the memory, since it returns through frames that the
// parent still needs.
func rawVforkSyscall(trap, a1, a2, a3 uintptr) (r1 uintptr, err Errno) {
	if trap == SYS_CLONE {
		a1 &^= CLONE_VM
	} else {
		(*cloneArgs)(unsafe.Pointer(a1)).flags &^= CLONE_VM
	}
	r1, _, err = RawSyscall(trap, a1, a2, a3)
	return r1, err
}

func gettimeofday(time *Timeval) Errno {
	_, _, failure := RawSyscall(SYS_GETTIMEOFDAY, uintptr(unsafe.Pointer(time)), 0, 0)
	return failure
}
