package stack

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"
	"unsafe"
)

// isolatedVariable is set in the copy of the program that runs in its own network namespace.
const isolatedVariable = "HOSTWARDEN_ISOLATED"

// Isolated runs the body of a program in a network namespace that has only lo, since Envoy and Authorino listen on every
// interface. It first gets the programs and calls download, which both may need the network. It returns an exit code.
func Isolated(download func(context.Context) error, body func() int) int {
	var err error
	if os.Getenv(isolatedVariable) != "" {
		if err = raiseLoopback(); err == nil {
			return body()
		}
	} else if err = downloadPrograms(context.Background()); err == nil {
		if err = download(context.Background()); err == nil {
			err = runCopy()
		}
	}
	if exit, ran := err.(*exec.ExitError); ran { //nolint:errorlint // a wrapped one is that of a download
		return max(exit.ExitCode(), 1)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "FAIL:", err)
		return 1
	}
	return 0
}

func runCopy() error {
	cmd := exec.Command("/proc/self/exe", os.Args[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.Env = os.Stdout, os.Stderr, append(os.Environ(), isolatedVariable+"=1", "GOPROXY=off")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		Pdeathsig:   syscall.SIGKILL,
	}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("no network namespace; allow unprivileged user namespaces, or run as root: %w", err)
	}
	return cmd.Wait()
}

// raiseLoopback is `ip link set lo up`, once it is sure that no other interface is. It also gives lo the podAddress.
func raiseLoopback() error {
	interfaces, err := net.Interfaces()
	if err != nil {
		return err
	}
	for _, other := range interfaces {
		if other.Flags&net.FlagUp != 0 {
			return fmt.Errorf("this is no new network namespace: %s is up", other.Name)
		}
	}
	up := uint16(syscall.IFF_UP)
	address := syscall.RawSockaddrInet4{Family: syscall.AF_INET, Addr: [4]byte(net.ParseIP(podAddress).To4())}
	return errors.Join(configure("lo", syscall.SIOCSIFFLAGS, up), configure("lo:pods", syscall.SIOCSIFADDR, address))
}

// configure sets one property of an interface, as netdevice(7) describes.
func configure[T any](name string, operation uintptr, value T) error {
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	request := struct {
		name  [syscall.IFNAMSIZ]byte
		value T
		_     [24]byte // the kernel reads the whole union
	}{value: value}
	copy(request.name[:], name)
	if _, _, errno := syscall.Syscall(syscall.SYS_IOCTL, uintptr(socket), operation, uintptr(unsafe.Pointer(&request))); errno != 0 {
		err = fmt.Errorf("configuring %s: %w", name, errno)
	}
	return errors.Join(err, syscall.Close(socket))
}
