// Package store owns the in-memory counterpart of an informer's indexer, for code that has no informer.
package store

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"
)

// Table holds objects by name and by index key. The zero value is empty. It must not be changed while
// it is read.
type Table[T any] struct {
	rows  map[types.NamespacedName]row[T]
	byKey map[string]holders[T]
}

// holders are the objects with one key. Most keys have a single one, for which a map would cost thirty times as much.
type holders[T any] struct {
	// first may be nil.
	first  *T
	others map[*T]struct{}
}

type row[T any] struct {
	obj  *T
	keys []string
}

// Put stores an object under its keys, in place of the one of its name. No object may have two names.
func (t *Table[T]) Put(name types.NamespacedName, obj *T, keys []string) {
	if t.rows == nil {
		t.rows, t.byKey = map[types.NamespacedName]row[T]{}, map[string]holders[T]{}
	}
	t.Remove(name)
	t.rows[name] = row[T]{obj, keys}
	for _, key := range keys {
		h := t.byKey[key]
		switch _, has := h.others[obj]; {
		case has || h.first == obj:
		case h.first == nil:
			h.first = obj
		case h.others == nil:
			h.others = map[*T]struct{}{obj: {}}
		default:
			h.others[obj] = struct{}{}
		}
		t.byKey[key] = h
	}
}

// Remove forgets the object of a name, if there is one.
func (t *Table[T]) Remove(name types.NamespacedName) {
	gone := t.rows[name]
	for _, key := range gone.keys {
		h := t.byKey[key]
		delete(h.others, gone.obj)
		if h.first == gone.obj {
			h.first = nil
		}
		t.byKey[key] = h
		if h.first == nil && len(h.others) == 0 {
			delete(t.byKey, key)
		}
	}
	delete(t.rows, name)
}

// Get returns the object of a name, or nil.
func (t *Table[T]) Get(namespace, name string) *T {
	return t.rows[types.NamespacedName{Namespace: namespace, Name: name}].obj
}

// Find returns, in no order, the objects that have a key.
func (t *Table[T]) Find(key string) []*T {
	h := t.byKey[key]
	found := slices.Collect(maps.Keys(h.others))
	if h.first != nil {
		found = append(found, h.first)
	}
	return found
}

// All returns every object, in no order.
func (t *Table[T]) All() []*T {
	all := make([]*T, 0, len(t.rows))
	for _, r := range t.rows {
		all = append(all, r.obj)
	}
	return all
}
