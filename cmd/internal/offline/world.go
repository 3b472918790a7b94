// Package offline holds objects from files and from a cluster in memory, in the shapes that the server's
// own rules ask for. Each command that only reads is a package below it. None writes to a cluster.
package offline

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/hostwarden/hostwarden/cmd/internal/manifest"
	"github.com/hostwarden/hostwarden/cmd/internal/openapi"
	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/hosts"
	"github.com/hostwarden/hostwarden/internal/sources"
)

// Identity is what makes two definitions one object.
type Identity struct {
	Kind            Kind
	Namespace, Name string
}

// World is the objects that would be stored, in the shapes that the rules ask for.
type World struct {
	Rules   options.Rules
	Hosts   *HostSet
	Auth    *authSet
	Secrets *secretSet
	// apis has the kinds that the jobs read, and readers those jobs.
	apis    map[Kind]api
	readers map[Kind][]job
	// Stored has a key for each object that the files name, and its stored form if it has one.
	Stored map[Identity][]byte
	// Origin has the objects whose stored form comes from the files.
	Origin map[Identity]*Definition
	// HasLive says that it has what is live, from a cluster or a base, and allNamespaces that none of those is missing.
	HasLive, allNamespaces bool
	hostsInFiles           int
	// guessed is that of the Cluster.
	guessed bool
	// predicts says that it shows what the policies would come to, and not what is stored or reported of them.
	predicts bool
	// Listen, if set, hears of each object that is stored.
	Listen func(Identity, []byte)
}

// NewWorld returns one with no object.
func NewWorld(rules options.Rules) *World {
	w := &World{
		Rules: rules, Hosts: NewHosts(rules), Auth: newAuthSet(rules),
		Secrets: &secretSet{Scope: rules.Sources, Builds: map[Identity]*sources.Object{}},
		apis:    map[Kind]api{}, readers: map[Kind][]job{}, Stored: map[Identity][]byte{}, Origin: map[Identity]*Definition{},
	}
	for _, j := range w.jobs() {
		for k, a := range j.apis() {
			w.apis[k], w.readers[k] = a, append(w.readers[k], j)
		}
	}
	return w
}

// Put stores an object in place of the one of its name.
func (w *World) Put(id Identity, data []byte) error {
	for _, j := range w.readers[id.Kind] {
		if err := j.put(id.Kind, data); err != nil {
			return err
		}
	}
	if w.Listen != nil {
		w.Listen(id, data)
	}
	if _, named := w.Stored[id]; named {
		w.Stored[id] = data
	}
	return nil
}

// maxHosts bounds the memory of a command, which keeps much more for a host than its few bytes in a file.
const maxHosts = 250_000

// PutDefined is Put for an object from the files.
func (w *World) PutDefined(d *Definition, data []byte) error {
	if w.hostsInFiles > maxHosts {
		return fmt.Errorf("the files before it name more than %d hosts; name fewer at a time", maxHosts)
	}
	err := w.Put(d.Identity, data)
	if table := w.Hosts.Objects[hosts.Kind(d.Kind)]; table != nil && table.Get(d.Namespace, d.Name) != nil {
		w.hostsInFiles += len(table.Get(d.Namespace, d.Name).Hosts)
	}
	return err
}

func decodeInto[T any](data []byte, put func(*T)) error {
	obj, err := index.Decode[T](data)
	if err != nil {
		return undecodable(err)
	}
	put(obj)
	return nil
}

// undecodable names the field at fault, and neither its value nor our Go types.
func undecodable(err error) error {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		got, _, _ := strings.Cut(mismatch.Value, " ") // a number is followed by its digits
		return errors.New(openapi.Mismatch(mismatch.Field, openAPIType(mismatch.Type), strings.Replace(got, "bool", "boolean", 1)))
	}
	return errors.New("the object has a malformed field, such as its metadata or a time")
}

func openAPIType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "string"
	case reflect.Bool:
		return "boolean"
	case reflect.Slice:
		return "array"
	case reflect.Map, reflect.Struct:
		return "object"
	}
	return "integer"
}

// Describe names a stored object, with its place in the files or else its age.
func (w *World) Describe(k Kind, meta *index.Meta) report.Object {
	if d := w.Origin[Identity{Kind: k, Namespace: meta.Namespace, Name: meta.Name}]; d != nil {
		return d.Object()
	}
	obj := report.Object{Kind: string(k), Namespace: meta.Namespace, Name: meta.Name}
	// An object from a base may have only the age that we gave it.
	if created := time.Unix(meta.Created, 0).UTC(); meta.Created != 0 && created.Year() < unborn.Year()-1 {
		obj.Created = created
	}
	return obj
}

// FileErrors returns what could not be read of the files.
func FileErrors(in manifest.Input) (errs []report.Error) {
	for _, err := range in.Errors {
		errs = append(errs, report.Error{File: err.File, Line: err.Line, Message: err.Message})
	}
	return errs
}
