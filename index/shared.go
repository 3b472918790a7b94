package index

import (
	"hash/maphash"
	"sync/atomic"
	"unique"
)

// Shared returns a common copy of a string that many objects repeat.
func Shared(s string) string { return unique.Make(s).Value() }

// sharedLists does the same for lists of one item, such as a route's parents. It remembers one list for each hash, so
// its size is fixed, and a collision only costs a copy.
type sharedLists[T comparable] [256]atomic.Pointer[[1]T]

var sharingSeed = maphash.MakeSeed()

// of returns a list that is equal to one, and must not be changed.
func (s *sharedLists[T]) of(list []T) []T {
	if len(list) != 1 {
		return list
	}
	slot := &s[maphash.Comparable(sharingSeed, list[0])%uint64(len(s))]
	if known := slot.Load(); known != nil && known[0] == list[0] {
		return known[:]
	}
	slot.Store((*[1]T)(list))
	return list[:1:1]
}
