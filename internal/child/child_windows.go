package child

import (
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Bind gives a command, before it starts, a process group of its own, so that
// Ctrl-C does not reach it as a crash.
func Bind(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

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
