// Package swap holds one atomic operation, so that its machine code can be checked.
package swap

import "sync/atomic"

// Swap gets its arguments in the first two registers of Go's convention, and returns in the first.
func Swap(address *uint32, value uint32) uint32 {
	return atomic.SwapUint32(address, value)
}
