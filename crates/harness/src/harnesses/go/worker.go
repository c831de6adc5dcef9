// iron adds this file to Go's testing package with -overlay. It lets one process run benchmarks on
// request, so that the package's start-up is paid once. iron's process crate describes the protocol.

package testing

import (
	"flag"
	"os"
	"runtime"
	"strings"
	"sync"
	"syscall"
)

// ironServe calls run once for each request, or just once where iron did not ask for a worker.
func ironServe(labels *sync.Once, cpuList *[]int, run func() bool) bool {
	folder := os.Getenv("IRON_WORKER")
	if folder == "" || flag.Lookup("test.bench").Value.String() == "" {
		return run()
	}
	os.Unsetenv("IRON_WORKER")
	requests, replies := ironOpen(folder+"/requests", os.O_RDONLY), ironOpen(folder+"/replies", os.O_WRONLY)
	usualThreads := runtime.GOMAXPROCS(0)
	hasOwnThreads := os.Getenv("GOMAXPROCS") != "" || flag.Lookup("test.cpu").Value.String() != ""
	for message := []byte{0}; ; {
		replies.Write(message)
		if _, err := requests.Read(message); err != nil || message[0] == 0 {
			return true
		}
		for descriptor, name := range map[int]string{1: "/stdout", 2: "/stderr"} {
			output := ironOpen(folder+name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
			syscall.Dup3(int(output.Fd()), descriptor, 0)
			output.Close()
		}
		flag.CommandLine.Parse(ironEntries(folder + "/arguments"))
		variables := ironEntries(folder + "/variables")
		ironConfigure(func(name string) string {
			for _, entry := range variables {
				if strings.HasPrefix(entry, name+"=") {
					return entry[len(name)+1:]
				}
			}
			return ""
		})
		// A process that is started on one core gets one thread, so this one does too.
		if !hasOwnThreads {
			*cpuList = []int{usualThreads}
			if message[0] == 1 {
				*cpuList = []int{1}
			}
			runtime.GOMAXPROCS((*cpuList)[0])
		}
		*labels = sync.Once{}
		message[0] = 0
		if !run() {
			message[0] = 1
		}
	}
}

func ironEntries(path string) []string {
	entries, _ := os.ReadFile(path)
	return strings.Split(strings.TrimSuffix(string(entries), "\x00"), "\x00")
}

func ironOpen(path string, mode int) *os.File {
	file, err := os.OpenFile(path, mode, 0o600)
	if err != nil {
		panic(err)
	}
	return file
}
