// iron adds this file to Go's testing package with -overlay, and has the benchmark timer call it.

package testing

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"
)

// Linux's numbers for its clocks.
const (
	ironMonotonicClock  = 1
	ironProcessCPUClock = 2
	ironThreadCPUClock  = 3
)

var (
	ironUsesCPUClock, ironIsProbe bool
	ironWindowsFile               string

	// Where the sides share the machine in slices, the nanoseconds for which this one was stopped.
	ironStopped []byte
	ironEpoch   = time.Now()

	// In a probe, the CPU time of the other threads and of all while the window was open.
	ironHelpedNanos, ironCPUNanos int64

	// The benchmark has called RunParallel, with several cores to use.
	ironIsParallel bool

	// When the timer was last reset and stopped, and how often it was started in between.
	ironWindowStart, ironWindowEnd, ironClockReads int64

	// The CPU time that is left for the siblings before the wanted benchmark.
	ironSiblingNanos int64
)

func init() {
	flag.Int64Var(&ironSiblingNanos, "test.ironsiblings", 0, "")
	if os.Getenv("IRON_WORKER") == "" {
		ironConfigure(os.Getenv)
	}
}

// ironConfigure takes the settings of one run from its variables.
func ironConfigure(variable func(string) string) {
	ironUsesCPUClock, ironIsProbe = variable("IRON_CLOCK") == "cpu", variable("IRON_PROBE") != ""
	ironWindowsFile = variable("IRON_WINDOWS")
	syscall.Munmap(ironStopped)
	ironStopped = nil
	if path := variable("IRON_STOPPED"); path != "" {
		file := ironOpen(path, os.O_RDONLY)
		defer file.Close()
		var err error
		if ironStopped, err = syscall.Mmap(int(file.Fd()), 0, 8, syscall.PROT_READ, syscall.MAP_SHARED); err != nil {
			panic(err)
		}
	}
}

func ironReadNanos(clock uintptr) int64 {
	var now syscall.Timespec
	syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, clock, uintptr(unsafe.Pointer(&now)), 0)
	return now.Nano()
}

func ironNow() time.Time {
	if ironUsesCPUClock {
		return time.Unix(0, ironReadNanos(ironProcessCPUClock))
	}
	for ironStopped != nil {
		count := (*int64)(unsafe.Pointer(&ironStopped[0]))
		stopped := atomic.LoadInt64(count)
		if passed := time.Since(ironEpoch); atomic.LoadInt64(count) == stopped {
			return time.Unix(0, passed.Nanoseconds()-stopped)
		}
	}
	return time.Now()
}

// ironOthersNanos is the CPU time of all threads but the caller's.
func ironOthersNanos() int64 {
	own := ironReadNanos(ironThreadCPUClock)
	return ironReadNanos(ironProcessCPUClock) - own
}

// ironStart is called whenever the timer starts.
func ironStart() time.Time {
	ironClockReads++
	return ironNow()
}

func ironSince(start time.Time) time.Duration {
	return ironNow().Sub(start)
}

// ironOpenWindow is called whenever the timer is reset, so set-up lies outside the window.
func ironOpenWindow() {
	// On a busy machine one goroutine hops between threads, which would look like parallel work.
	if ironIsProbe {
		runtime.LockOSThread()
		ironHelpedNanos, ironCPUNanos = -ironOthersNanos(), -ironReadNanos(ironProcessCPUClock)
	}
	ironWindowStart, ironClockReads, ironIsParallel = ironReadNanos(ironMonotonicClock), 0, false
}

// ironSpent is how much of its time a run has used. A timer that stops in each iteration counts a
// tiny part of the time that passes, so a tenth of that counts, and the run still ends soon.
func ironSpent(timed time.Duration) time.Duration {
	passed := time.Duration(ironReadNanos(ironMonotonicClock) - ironWindowStart)
	if ironClockReads >= 100 && passed/10 > timed {
		return passed / 10
	}
	return timed
}

func ironCloseWindow() {
	if ironIsProbe {
		ironHelpedNanos += ironOthersNanos()
		ironCPUNanos += ironReadNanos(ironProcessCPUClock)
	}
	ironWindowEnd = ironReadNanos(ironMonotonicClock)
}

// ironReport tells iron of the run that gives a benchmark its figures. A parent has no such run.
func ironReport(timed time.Duration, reported map[string]float64) {
	ironSiblingNanos = 0
	if ironWindowsFile == "" {
		return
	}
	_, hasOwnTime := reported["ns/op"]
	_, hasOwnRate := reported["MB/s"]
	helped := ironHelpedNanos
	if helped < 0 {
		helped = 0
	}
	const format = `{"pid": %d, "start": %d, "end": %d, "timed": %d, "clock_reads": %d, "has_own_clock": %t, ` +
		`"helped": %d, "cpu": %d, "is_parallel": %t}`
	window := fmt.Sprintf(format, os.Getpid(), ironWindowStart, ironWindowEnd, timed.Nanoseconds(),
		ironClockReads, hasOwnTime || hasOwnRate, helped, ironCPUNanos, ironIsParallel)
	os.WriteFile(ironWindowsFile, []byte(window), 0o600)
}

// ironRunSibling gives a sub-benchmark that is not wanted one iteration, since the wanted one may
// read what it leaves behind.
func ironRunSibling(run1 func() bool) {
	left, start := ironSiblingNanos, ironReadNanos(ironProcessCPUClock)
	run1()
	ironSiblingNanos = left - (ironReadNanos(ironProcessCPUClock) - start)
	fmt.Fprintln(os.Stderr, "iron: ran a sibling")
}
