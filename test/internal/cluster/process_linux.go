package cluster

import "syscall"

// childAttributes keeps Ctrl-C from reaching a child before we stop it in order, and ends the child
// if we die without cleaning up.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
