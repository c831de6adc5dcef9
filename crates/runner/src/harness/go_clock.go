// iron adds this file to Go's testing package with -overlay, and has the benchmark timer call it.

package testing

import (
	"fmt"
	"os"
	"syscall"
	"time"
	"unsafe"
)

// Linux's numbers for its clocks.
const (
	ironMonotonicClock  = 1
	ironProcessCPUClock = 2
)

var (
	ironUsesCPUClock = os.Getenv("IRON_CLOCK") == "cpu"
	ironWindowsFile  = os.Getenv("IRON_WINDOWS")
	ironWindowStart  int64
)

func ironReadNanos(clock uintptr) int64 {
	var now syscall.Timespec
	syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, clock, uintptr(unsafe.Pointer(&now)), 0)
	return now.Nano()
}

func ironNow() time.Time {
	if ironUsesCPUClock {
		return time.Unix(0, ironReadNanos(ironProcessCPUClock))
	}
	return time.Now()
}

func ironSince(start time.Time) time.Duration {
	return ironNow().Sub(start)
}

// ironOpenWindow is called whenever the timer is reset, so set-up lies outside the window.
func ironOpenWindow() {
	ironWindowStart = ironReadNanos(ironMonotonicClock)
}

// ironCloseWindow tells iron when the last run of a benchmark was timed.
func ironCloseWindow() {
	if ironWindowsFile != "" && ironWindowStart != 0 {
		const format = `{"pid": %d, "start": %d, "end": %d}`
		window := fmt.Sprintf(format, os.Getpid(), ironWindowStart, ironReadNanos(ironMonotonicClock))
		os.WriteFile(ironWindowsFile, []byte(window), 0o600)
	}
	ironWindowStart = 0
}
