// Package inside turns any program that links it into the sandbox's helper, which makes sockets in the
// command's network namespace, hands them to muse and exits. Nothing of muse runs beside the command.
//
// It imports only syscall, so that it runs before the program's other packages are initialised.
package inside

import "syscall"

// Variable holds the order: an IPv4 or IPv6 for each socket.
const Variable = "MUSE_SANDBOX_SOCKETS"

// The families in an order.
const (
	IPv4 = '4'
	IPv6 = '6'
)

// channel is the Unix socket that gets one byte for each socket ordered, with the socket if it could be made.
const channel = 6

func init() {
	order, ok := syscall.Getenv(Variable)
	if !ok {
		return
	}
	for _, kind := range order {
		family := syscall.AF_INET
		if kind == IPv6 {
			family = syscall.AF_INET6
		}
		var rights []byte
		if fd, err := syscall.Socket(family, syscall.SOCK_STREAM, 0); err == nil {
			rights = syscall.UnixRights(fd)
		}
		if syscall.Sendmsg(channel, []byte{0}, rights, nil, 0) != nil {
			_, _ = syscall.Write(2, []byte(Variable+" is for the sandbox's own use; unset it\n"))
			syscall.Exit(1)
		}
	}
	syscall.Exit(0)
}
