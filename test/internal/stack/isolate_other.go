//go:build !linux

package stack

import (
	"context"
	"fmt"
	"os"
)

// Isolated fails, since only Linux has network namespaces.
func Isolated(func(context.Context) error, func() int) int {
	fmt.Fprintln(os.Stderr, "FAIL: real traffic needs a network namespace; run it on Linux")
	return 1
}
