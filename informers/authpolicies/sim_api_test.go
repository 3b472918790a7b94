package authpolicies

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/informers"
	"github.com/hostwarden/hostwarden/internal/store"
)

// stored is an object in the model API server.
type stored struct {
	Kind     string            `json:"kind"`
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     json.RawMessage   `json:"spec"`
	Status   json.RawMessage   `json:"status,omitempty"`
}

// event has no object for a deletion.
type event struct {
	name    id
	version string
	object  *stored
}

// collection is one resource of the model API server, with its whole history.
type collection struct {
	sim     *simulation
	kind    string
	objects map[id]*stored
	history []event
	// changed hears of each write.
	changed func(name id, next *stored)
}

func (c *collection) commit(name id, next *stored) {
	c.sim.version++
	version := strconv.Itoa(c.sim.version)
	if delete(c.objects, name); next != nil {
		next.Metadata.ResourceVersion, c.objects[name] = version, next
	}
	if c.history = append(c.history, event{name, version, next}); c.changed != nil {
		c.changed(name, next)
	}
}

// over returns an object as it would be stored over the one of its name.
func (c *collection) over(next stored) *stored {
	meta := &next.Metadata
	next.Kind, next.Spec = c.kind, bytes.ReplaceAll(index.CanonicalJSON(next.Spec), []byte(`{"jwt":{}}`), []byte(`{"jwt":{},"priority":0}`))
	old := c.objects[id{meta.Namespace, meta.Name}]
	if old == nil {
		meta.UID, meta.Generation, meta.CreationTimestamp = types.UID(fmt.Sprint("uid", c.sim.version)), 1, metav1.NewTime(time.Unix(int64(c.sim.version+1), 0))
		return &next
	}
	meta.UID, meta.Generation, meta.CreationTimestamp, next.Status = old.Metadata.UID, old.Metadata.Generation, old.Metadata.CreationTimestamp, old.Status
	if !bytes.Equal(old.Spec, next.Spec) {
		meta.Generation++
	}
	return &next
}

// apply is a user's write.
func (c *collection) apply(name id, meta metav1.ObjectMeta, spec object) {
	meta.Namespace, meta.Name = name.namespace, name.name
	c.commit(name, c.over(stored{Metadata: meta, Spec: must(json.Marshal(spec))}))
}

func (c *collection) remove(name id) {
	if c.objects[name] != nil {
		c.commit(name, nil)
	}
}

func (c *collection) setStatus(name id, status json.RawMessage) {
	if old := c.objects[name]; old != nil && !bytes.Equal(old.Status, status) {
		next := *old
		next.Status = status
		c.commit(name, &next)
	}
}

func decoded[T any](obj *stored) *T {
	if obj == nil {
		return nil
	}
	return must(index.Decode[T](must(json.Marshal(obj))))
}

// modelClient implements client.
type modelClient[T any] struct{ *collection }

var errInjected = apierrors.NewInternalError(errors.New("injected"))

func (c modelClient[T]) String() string { return c.kind }

func (c modelClient[T]) resource() schema.GroupResource {
	return schema.GroupResource{Resource: c.kind}
}

func (c modelClient[T]) Get(_ context.Context, namespace, name string) (*T, error) {
	if c.sim.request(c.kind, false) != nil {
		return nil, errInjected
	}
	if obj := c.objects[id{namespace, name}]; obj != nil {
		return decoded[T](obj), nil
	}
	return nil, apierrors.NewNotFound(c.resource(), name)
}

func (c modelClient[T]) Each(_ context.Context, sel informers.Selection, visit func(*T)) (string, error) {
	if c.sim.request(c.kind, false) != nil {
		return "", errInjected
	}
	for _, name := range sortedIDs(c.objects) {
		if sel.Namespace == "" || sel.Namespace == name.namespace {
			visit(decoded[T](c.objects[name]))
		}
	}
	return strconv.Itoa(c.sim.version), nil
}

func (c modelClient[T]) Create(ctx context.Context, obj *T, opts informers.WriteOptions) (*T, error) {
	return c.Update(ctx, obj, opts)
}

func (c modelClient[T]) Update(_ context.Context, obj *T, opts informers.WriteOptions) (*T, error) {
	if err := c.sim.request(c.kind, opts.DryRun); err != nil {
		return nil, err
	}
	sent := recode[stored](obj)
	name := id{sent.Metadata.Namespace, sent.Metadata.Name}
	if err := c.precondition(name, sent.Metadata.ResourceVersion); err != nil {
		return nil, err
	}
	next := c.over(sent)
	switch {
	case opts.DryRun:
		return decoded[T](next), nil
	case opts.Status:
		if c.sim.dropsStatus(c.objects[name].Status, sent.Status) {
			return decoded[T](c.objects[name]), nil
		}
		c.setStatus(name, sent.Status)
		next = c.objects[name]
	default:
		c.commit(name, next)
	}
	return decoded[T](next), c.sim.committed()
}

func (c modelClient[T]) Delete(_ context.Context, obj *T) error {
	if err := c.sim.request(c.kind, false); err != nil {
		return err
	}
	name := id{metaOf(obj).GetNamespace(), metaOf(obj).GetName()}
	if err := c.precondition(name, metaOf(obj).GetResourceVersion()); err != nil {
		return err
	}
	c.commit(name, nil)
	return c.sim.committed()
}

func (c modelClient[T]) precondition(name id, version string) error {
	switch old := c.objects[name]; {
	case old == nil && version != "":
		return apierrors.NewNotFound(c.resource(), name.name)
	case old != nil && version == "":
		return apierrors.NewAlreadyExists(c.resource(), name.name)
	case old != nil && version != old.Metadata.ResourceVersion:
		return apierrors.NewConflict(c.resource(), name.name, errors.New("it has changed"))
	}
	return nil
}

// modelLister implements lister, and has seen a part of its collection's history.
type modelLister[T any] struct {
	*collection
	keys     func(*T) []string
	table    store.Table[T]
	seen     int
	handlers []func(before, after *T)
}

// watcher is a modelLister of any type.
type watcher interface {
	// deliver shows the next event, and reports whether there was one.
	deliver() bool
}

func (l *modelLister[T]) deliver() bool {
	if l.seen == len(l.history) {
		return false
	}
	e := l.history[l.seen]
	l.seen++
	name := types.NamespacedName{Namespace: e.name.namespace, Name: e.name.name}
	before, after := l.Get(name.Namespace, name.Name), decoded[T](e.object)
	if l.table.Remove(name); after != nil {
		l.table.Put(name, after, l.keys(after))
	}
	for _, handle := range l.handlers {
		handle(before, after)
	}
	return true
}

func (l *modelLister[T]) Get(namespace, name string) *T      { return l.table.Get(namespace, name) }
func (l *modelLister[T]) ByIndex(_, value string) []*T       { return l.table.Find(value) }
func (l *modelLister[T]) List() []*T                         { return l.table.All() }
func (l *modelLister[T]) Err() error                         { return nil }
func (l *modelLister[T]) OnChange(handle func(before, _ *T)) { l.handlers = append(l.handlers, handle) }

func (l *modelLister[T]) Version() string {
	if l.seen == 0 {
		return ""
	}
	return l.history[l.seen-1].version
}

// watched returns a resource whose cache is up to date but for the last few events.
func watched[T any](sim *simulation, kind string, keys func(*T) []string, behind int) *resource[T] {
	l := &modelLister[T]{collection: sim.api[kind], keys: keys}
	l.seen = max(len(l.history)-behind, 0)
	latest := map[id]*stored{}
	for _, e := range l.history[:l.seen] {
		latest[e.name] = e.object
	}
	for name, obj := range latest {
		if obj := decoded[T](obj); obj != nil {
			l.table.Put(types.NamespacedName{Namespace: name.namespace, Name: name.name}, obj, keys(obj))
		}
	}
	sim.watchers = append(sim.watchers, l)
	return &resource[T]{client: modelClient[T]{l.collection}, lister: l, keys: keys}
}
