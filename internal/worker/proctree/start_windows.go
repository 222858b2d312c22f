package proctree

import (
	"errors"
	"os/exec"
	"unsafe"

	"golang.org/x/sys/windows"
)

// start puts cmd in a job, which Windows ends when its last handle closes.
func start(cmd *exec.Cmd) (end func() error, err error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	end = func() error { return errors.Join(windows.TerminateJobObject(job, 1), windows.CloseHandle(job)) }
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, end())
	}
	var refused error
	err = cmd.Process.WithHandle(func(process uintptr) { refused = windows.AssignProcessToJobObject(job, windows.Handle(process)) })
	if err = errors.Join(err, refused); err != nil {
		return nil, errors.Join(err, cmd.Process.Kill(), cmd.Wait(), end())
	}
	return end, nil
}
