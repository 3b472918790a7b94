package authpolicies

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/informers"
)

// simAPI is what the kinds of a simulated API server share.
type simAPI struct {
	random  *rand.Rand
	version int
	// faulty has writes fail now and then, before or after they are stored.
	faulty bool
	// written is called after each write of the controller's.
	written func(what string)
}

// simKind is one resource, with a cache that shows its history up to some point.
type simKind[T any] struct {
	*simAPI
	name    string
	live    map[types.NamespacedName]*unstructured.Unstructured
	history []simEvent[T]
	shown   int
}

type simEvent[T any] struct {
	name    types.NamespacedName
	version int
	obj     *T
}

// laggard is the part of a simKind that does not depend on its type.
type laggard interface {
	advance(events int)
	rewind(to int)
	length() int
}

func newSimKind[T any](api *simAPI, name string, all *[]laggard) *simKind[T] {
	k := &simKind[T]{simAPI: api, name: name, live: map[types.NamespacedName]*unstructured.Unstructured{}}
	*all = append(*all, k)
	return k
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (k *simKind[T]) advance(events int) { k.shown = min(k.shown+events, len(k.history)) }
func (k *simKind[T]) rewind(to int)      { k.shown = to }
func (k *simKind[T]) length() int        { return len(k.history) }

func (k *simKind[T]) resource() *resource[T] { return &resource[T]{client: k, lister: simCache[T]{k}} }

func (k *simKind[T]) decode(u *unstructured.Unstructured) *T {
	return must(index.Decode[T](must(json.Marshal(u.Object))))
}

// store keeps the status of an object that has none, and raises the generation if the spec has changed.
func (k *simKind[T]) store(raw []byte) *T {
	u := &unstructured.Unstructured{}
	if err := u.UnmarshalJSON(raw); err != nil {
		panic(err)
	}
	name := types.NamespacedName{Namespace: u.GetNamespace(), Name: u.GetName()}
	k.version++
	u.SetUID(types.UID(strconv.Itoa(k.version)))
	u.SetGeneration(1)
	if old := k.live[name]; old != nil {
		for _, field := range []string{"spec", "status"} {
			if u.Object[field] == nil {
				u.Object[field] = old.Object[field]
			}
		}
		u.SetUID(old.GetUID())
		u.SetGeneration(old.GetGeneration())
		if !reflect.DeepEqual(u.Object["spec"], old.Object["spec"]) {
			u.SetGeneration(old.GetGeneration() + 1)
		}
	}
	u.SetResourceVersion(strconv.Itoa(k.version))
	k.live[name], k.history = u, append(k.history, simEvent[T]{name, k.version, k.decode(u)})
	return k.history[len(k.history)-1].obj
}

func (k *simKind[T]) drop(name types.NamespacedName) {
	if k.live[name] != nil {
		k.version++
		delete(k.live, name)
		k.history = append(k.history, simEvent[T]{name, k.version, nil})
	}
}

func (k *simKind[T]) String() string { return k.name }

func (k *simKind[T]) notFound(name string) error {
	return apierrors.NewNotFound(schema.GroupResource{Resource: k.name}, name)
}

func (k *simKind[T]) Get(_ context.Context, namespace, name string) (*T, error) {
	if u := k.live[types.NamespacedName{Namespace: namespace, Name: name}]; u != nil {
		return k.decode(u), nil
	}
	return nil, k.notFound(name)
}

func (k *simKind[T]) Each(_ context.Context, _ informers.Selection, visit func(*T)) (string, error) {
	for _, u := range k.live {
		visit(k.decode(u))
	}
	return "", nil
}

func (k *simKind[T]) Create(_ context.Context, obj *T, _ informers.WriteOptions) (stored *T, err error) {
	err = k.write("create", nameOf(obj), "", func() { stored = k.store(must(json.Marshal(obj))) })
	return stored, err
}

func (k *simKind[T]) Update(_ context.Context, obj *T, _ informers.WriteOptions) (stored *T, err error) {
	err = k.write("update", nameOf(obj), metaOf(obj).GetResourceVersion(), func() { stored = k.store(must(json.Marshal(obj))) })
	return stored, err
}

func (k *simKind[T]) Delete(_ context.Context, obj *T) error {
	return k.write("delete", nameOf(obj), metaOf(obj).GetResourceVersion(), func() { k.drop(nameOf(obj)) })
}

func (k *simKind[T]) write(verb string, name types.NamespacedName, version string, do func()) error {
	const before, after = 0, 1
	fault, old := -1, k.live[name]
	if k.faulty {
		fault = k.random.IntN(30)
	}
	switch {
	case fault == before:
		return errors.New("the request was lost")
	case old == nil && version != "":
		return k.notFound(name.Name)
	case old != nil && old.GetResourceVersion() != version:
		return apierrors.NewConflict(schema.GroupResource{Resource: k.name}, name.Name, errors.New("it has changed"))
	}
	do()
	k.written(fmt.Sprint(verb, " ", k.name, " ", name))
	if fault == after {
		return errors.New("the answer was lost")
	}
	return nil
}

// simStatuses writes the status of a policy.
type simStatuses struct {
	client[statusUpdate]
	policies *simKind[index.AuthPolicy]
}

func (s simStatuses) Update(_ context.Context, u *statusUpdate, _ informers.WriteOptions) (*statusUpdate, error) {
	answer := &statusUpdate{}
	err := s.policies.write("update the status of", types.NamespacedName{Namespace: u.Namespace, Name: u.Name}, u.ResourceVersion, func() {
		answer.stored = s.policies.store(must(json.Marshal(u)))
	})
	return answer, err
}

type simCache[T any] struct{ kind *simKind[T] }

func (c simCache[T]) objects() map[string]*T {
	objects := map[string]*T{}
	for _, e := range c.kind.history[:c.kind.shown] {
		objects[e.name.String()] = e.obj
	}
	maps.DeleteFunc(objects, func(_ string, obj *T) bool { return obj == nil })
	return objects
}

func (c simCache[T]) Get(namespace, name string) *T { return c.objects()[namespace+"/"+name] }
func (c simCache[T]) List() []*T                    { return slices.Collect(maps.Values(c.objects())) }
func (simCache[T]) ByIndex(_, _ string) []*T        { panic("the reconciler reads no index") }
func (simCache[T]) Err() error                      { return nil }
func (simCache[T]) OnChange(func(_, _ *T))          {}

func (c simCache[T]) Version() string {
	if c.kind.shown == 0 {
		return ""
	}
	return strconv.Itoa(c.kind.history[c.kind.shown-1].version)
}
