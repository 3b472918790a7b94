package offline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/informers"
)

// Cluster is a live cluster, which is only read.
type Cluster struct {
	Client *informers.Client
	// Namespace is the one that the user has asked about, if any. What they may not read beyond it is
	// then noted, and is no error.
	Namespace string
	// Unsettled is why the installed settings could not be read, if that is a fault. Any answer may then be wrong.
	Unsettled error
	// Installed is nil unless hostwarden's Deployment has been found.
	Installed *Installation
	// Guessed says that the installed settings could not be read, and nothing stands in for them.
	Guessed bool
	// Progress hears how many objects of a resource have been read so far.
	Progress func(resource string, read int)
}

// Loader fills a world from a cluster, and notes in a report whatever it cannot read.
type Loader struct {
	*Cluster
	World *World
	out   *report.Header
	// base, if set, stands in for what the user may not list.
	base *Base
	// Counts has the objects read so far, by kind.
	Counts map[string]int
	// complete says, for each kind and namespace that was asked for, whether it was read to the end.
	complete map[Identity]bool
	// cutOff is set once the cluster has not answered, or not let us in. Nothing more is asked then.
	cutOff bool
	// optional turns a missing permission from an error into a note.
	optional bool
	// Partial has the kinds that were read only in Namespace, or not at all, for lack of permission.
	Partial map[Kind]bool
	// answered is whether any read has succeeded.
	answered bool
}

// Loader returns one that fills w.
func (c *Cluster) Loader(w *World, out *report.Header) *Loader {
	l := &Loader{Cluster: c, World: w, out: out, Counts: map[string]int{}, complete: map[Identity]bool{}, Partial: map[Kind]bool{}}
	w.guessed = c.Guessed
	if c.Unsettled != nil {
		l.Read(appsv1.SchemeGroupVersion.WithResource("deployments"), func() error { return c.Unsettled })
	}
	return l
}

// Read runs one read of a resource beyond the user's namespace, and reports whether it came to an end.
// An API that is not installed has no objects.
func (l *Loader) Read(resource schema.GroupVersionResource, do func() error) bool {
	return l.readIn("", resource, do)
}

// readIn is read for one namespace, or with "" for any other place.
func (l *Loader) readIn(namespace string, resource schema.GroupVersionResource, do func() error) bool {
	if l.cutOff {
		return false
	}
	name, err := resource.GroupResource().String(), do()
	var status apierrors.APIStatus
	switch {
	case err == nil:
		l.answered = true
		return true
	case apierrors.IsNotFound(err):
		l.out.NoteOnce(report.Note{Cause: report.NotInstalled, Text: fmt.Sprintf("the API %s/%s, which is not installed", name, resource.Version)})
		return true
	case apierrors.IsForbidden(err) && (l.optional || l.Namespace != "" && namespace != l.Namespace):
		text := ", which you may not read"
		if namespace != "" {
			text = " in namespace " + namespace + text
		}
		l.out.NoteOnce(report.Note{Cause: report.Forbidden, Resource: resource.GroupResource(), Text: text})
		return false
	case apierrors.IsForbidden(err) && namespace == "":
		err = fmt.Errorf("%w; with -n, the answer is for one namespace", err)
	case !errors.As(err, &status) || apierrors.IsUnauthorized(err):
		l.cutOff = true
	}
	l.out.Errors = append(l.out.Errors, report.Error{Resource: name, Message: "cannot be read: " + err.Error()})
	return false
}

// ifInstalled runs reads of APIs that few clusters have. One that is missing has no objects, and so
// leaves nothing unchecked. It reports whether all were there.
func (l *Loader) ifInstalled(read func()) bool {
	before := len(l.out.NotChecked)
	read()
	after := len(l.out.NotChecked)
	kept := slices.DeleteFunc(l.out.NotChecked[before:], func(note report.Note) bool { return note.Cause == report.NotInstalled })
	l.out.NotChecked = l.out.NotChecked[:before+len(kept)]
	return len(l.out.NotChecked) == after
}

// AsAllowed is ifAllowed for a whole survey of the user's namespace, which stands if anything could be read.
func (l *Loader) AsAllowed(survey func()) {
	if l.Namespace == "" {
		survey()
		return
	}
	answered := l.IfAllowed(func() bool {
		survey()
		return l.answered
	})
	if !answered && len(l.out.Errors) == 0 {
		l.out.Errors = append(l.out.Errors, report.Error{Message: "nothing in namespace " + l.Namespace + " can be read"})
	}
}

// IfAllowed runs reads without which the answer still stands. One that is forbidden is noted as not
// checked, and leaves the exit code alone.
func (l *Loader) IfAllowed(read func() bool) bool {
	defer func(was bool) { l.optional = was }(l.optional)
	l.optional = true
	return read()
}

// Count counts an object as read.
func (l *Loader) Count(kind string, resource schema.GroupVersionResource) {
	l.Counts[kind]++
	l.Progress(resource.Resource, l.Counts[kind])
}

// liveObject is an object of any kind, as JSON.
type liveObject struct {
	index.Meta
	json json.RawMessage
}

// Fill implements index.Slim.
func (o *liveObject) Fill(decode func(wire any) error) error {
	if err := decode(&o.json); err != nil {
		return err
	}
	var head struct {
		Metadata struct{ Namespace, Name string } `json:"metadata"`
	}
	err := json.Unmarshal(o.json, &head)
	o.Namespace, o.Name = head.Metadata.Namespace, head.Metadata.Name
	return err
}

// Load reads the objects of a kind other than Secret, in a namespace or with "" in all. It does so once,
// however many jobs ask.
func (l *Loader) Load(ctx context.Context, k Kind, namespace string) bool {
	id := Identity{Kind: k, Namespace: namespace}
	if _, asked := l.complete[id]; !asked {
		l.complete[id] = l.list(ctx, k, namespace)
	}
	return l.complete[id]
}

// list falls back on the user's namespace if they may not see the whole cluster.
func (l *Loader) list(ctx context.Context, k Kind, namespace string) bool {
	if l.cutOff {
		return false
	}
	a := l.World.apis[k]
	err := l.each(ctx, k, informers.Selection{Namespace: namespace})
	if k == NamespaceKind && err == nil {
		l.World.allNamespaces = true
	}
	if namespace == "" && l.base != nil && apierrors.IsForbidden(err) {
		ownIsLive := l.Namespace != "" && !a.clusterScoped && l.each(ctx, k, informers.Selection{Namespace: l.Namespace}) == nil
		l.World.addBase(l.base, l.out, func(id Identity) bool { return id.Kind == k && (!ownIsLive || id.Namespace != l.Namespace) })
		l.out.NoteOnce(report.Note{Cause: report.FromBase, Resource: a.resource.GroupResource(),
			Text: ", as far as they have changed since --base"})
		l.answered = true
		return true
	}
	if namespace != "" || l.Namespace == "" || !apierrors.IsForbidden(err) {
		return l.readIn(namespace, a.resource, func() error { return err })
	}
	l.Partial[k] = true
	if a.clusterScoped {
		if !l.Read(a.resource, func() error { return err }) && k == NamespaceKind {
			l.get(ctx, k, "", l.Namespace)
		}
		return true
	}
	return l.readIn(l.Namespace, a.resource, func() error {
		err := l.each(ctx, k, informers.Selection{Namespace: l.Namespace})
		if err == nil {
			text := " outside namespace " + l.Namespace + ", which you may not list"
			l.out.NoteOnce(report.Note{Cause: report.Forbidden, Resource: a.resource.GroupResource(), Text: text})
		}
		return err
	})
}

func (l *Loader) each(ctx context.Context, k Kind, sel informers.Selection) error {
	resource := informers.NewResource[liveObject](l.Client, l.World.apis[k].resource).OrVersions(olderVersions(k)...)
	_, err := resource.Each(ctx, sel, func(obj *liveObject) { l.keep(k, obj) })
	return err
}

// get adds one object that a list has not shown, if the user may read it.
func (l *Loader) get(ctx context.Context, k Kind, namespace, name string) {
	if obj, err := readNamed(ctx, informers.NewResource[liveObject](l.Client, l.World.apis[k].resource), namespace, name); err == nil {
		l.keep(k, obj)
	}
}

// keep stores a live object, if need be without its status, as the server does. The API server stores
// some values that Go refuses, and one team's object must not fail every team's check.
func (l *Loader) keep(k Kind, obj *liveObject) {
	l.Count(string(k), l.World.apis[k].resource)
	id := Identity{Kind: k, Namespace: obj.Namespace, Name: obj.Name}
	if l.World.Put(id, obj.json) == nil {
		return
	}
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(obj.json, &fields) // Fill has decoded it
	delete(fields, "status")
	name := report.Object{Kind: string(k), Namespace: obj.Namespace, Name: obj.Name}
	what := fmt.Sprintf("the status of %s, which cannot be read", name)
	if err := l.World.Put(id, Encode(fields)); err != nil {
		what = fmt.Sprintf("%s, which cannot be read: %v", name, err)
	}
	l.out.Omit(what)
}

// readNamed reads one object for a user who may either get or list it.
func readNamed[T any](ctx context.Context, resource informers.Resource[T], namespace, name string) (*T, error) {
	obj, err := resource.Get(ctx, namespace, name)
	if !apierrors.IsForbidden(err) {
		return obj, err
	}
	if _, listErr := resource.Each(ctx, informers.Named(namespace, name), func(listed *T) { obj = listed }); listErr != nil {
		return nil, err
	}
	if obj == nil {
		return nil, apierrors.NewNotFound(schema.ParseGroupResource(resource.String()), name)
	}
	return obj, nil
}

// LacksNamespace reports whether a namespace is known not to exist. Whoever may not look is not told.
func (l *Loader) LacksNamespace(ctx context.Context, name string) bool {
	_, err := readNamed(ctx, informers.NewResource[liveObject](l.Client, index.NamespaceResource()), "", name)
	return apierrors.IsNotFound(err)
}
