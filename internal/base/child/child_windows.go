package child

import (
	"os"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// killTree is left to the job objects.
func killTree(int) {}

// killer puts a process into a job object, whose members end when it is closed: by
// the returned function, or by this process's death. If that is refused, only the
// process itself can be killed.
func killer(process *os.Process) func() {
	job, err := windows.CreateJobObject(nil, nil)
	if err == nil {
		// The call takes an address as a number, so what it points to must not move.
		var pinner runtime.Pinner
		defer pinner.Unpin()
		limits := new(windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION)
		pinner.Pin(limits)
		limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
		_, _ = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(limits)), uint32(unsafe.Sizeof(*limits)))
		_ = process.WithHandle(func(handle uintptr) { _ = windows.AssignProcessToJobObject(job, windows.Handle(handle)) })
	}
	return func() {
		_ = process.Kill() // it may have ended already
		if err == nil {
			_ = windows.CloseHandle(job)
		}
	}
}
