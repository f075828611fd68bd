//go:build windows

package windows

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

var queryMemory = windows.NewLazySystemDLL("kernel32.dll").NewProc("K32GetProcessMemoryInfo")

// memoryCounters is PROCESS_MEMORY_COUNTERS.
type memoryCounters struct {
	_, _          uint32
	_, workingSet uintptr
	_             [6]uintptr
}

// ResidentBytes adds up the working sets of the job's processes, but for the
// person's browser. It may run beside any method but Close.
func (j *Job) ResidentBytes() (total uint64) {
	members := j.openMembers()
	defer closeMembers(members)
	personal := j.personal(members)
	for _, m := range members {
		var counters memoryCounters
		ok, _, _ := queryMemory.Call(uintptr(m.handle), uintptr(unsafe.Pointer(&counters)), unsafe.Sizeof(counters))
		if ok != 0 && !personal[m.PID] {
			total += uint64(counters.workingSet)
		}
	}
	return total
}
