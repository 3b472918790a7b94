// Package offline owns the estate: the objects of some files, a base and a cluster, where each came from, and what
// could not be read. Each command that only reads is a package below it, and gets nothing but an estate.
package offline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hostwarden/hostwarden/cmd/internal/manifest"
	"github.com/hostwarden/hostwarden/cmd/internal/openapi"
	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/hosts"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// Source says where an estate is read from.
type Source struct {
	Rules options.Rules
	// Earlier are the files before a change, for diff.
	Files, Earlier manifest.Input
	// Namespace is for the objects in the files that name none.
	Namespace string
	// Cluster and Base are what is live. With both, Base stands in for what the user may not read. Either may be nil.
	Cluster *Cluster
	Base    *Base
	Need    Need
}

// Need says what a command wants of a cluster. A job that is turned off is never read for.
type Need struct {
	// Hosts and Auth are the kinds of those two jobs, and External other people's policies.
	Hosts, Auth, External bool
	// Secrets are the Secrets and builds wherever the job acts, and OwnSecrets those of the Source's Namespace.
	Secrets, OwnSecrets bool
	// Schema is that of the AuthConfig CRD, Pending the reservations, and Health the state of the installation.
	Schema, Pending, Health bool
	// ForFiles adds whatever it takes to judge the files, and no more, so that it takes no more permissions either.
	ForFiles bool
}

// Estate is all that a command knows. Nothing changes it once it is loaded.
type Estate struct {
	Rules options.Rules
	// Files are in the order in which kubectl would apply them.
	Files, Earlier Files
	// Live has the objects of the cluster or the base, and LiveSecrets what is read of the cluster's Secrets.
	Live        []*Object
	LiveSecrets []*index.Secret
	// Namespace, Cluster and Base are those of the Source.
	Namespace string
	Cluster   *Cluster
	Base      *Base
	// Unread has the kinds of which live objects may exist that were not read.
	Unread sets.Set[Kind]
	// Schema is nil unless a cluster or a snapshot has told what an AuthConfig may hold.
	Schema *openapi.Schema
	// Pending are the reservations, and Ledger is the namespace in which they could be looked for.
	Pending []*hosts.Object
	Ledger  string
	// NoWebhook and NoLeader are known to hold for the installation.
	NoWebhook, NoLeader bool
	// gaps has what could not be read of what is live.
	gaps report.Header
}

// Load reads the estate.
func (src Source) Load(ctx context.Context) *Estate {
	e := &Estate{
		Rules: src.Rules, Namespace: src.Namespace, Cluster: src.Cluster, Base: src.Base, Unread: sets.New[Kind](),
		Files: src.define(src.Files), Earlier: src.define(src.Earlier),
	}
	var base []*Object
	if src.Base != nil {
		base, e.Schema = src.baseObjects(e), src.Base.AuthConfigSchema
	}
	if src.Cluster == nil {
		e.Live = base
	} else {
		(&loader{Estate: e, base: base}).load(ctx, src.Need)
	}
	return e
}

// HasLive reports whether what is live is known, from a cluster or a base.
func (e *Estate) HasLive() bool { return e.Cluster != nil || e.Base != nil }

// Asked returns the namespace that the user has asked a cluster about, or "".
func (e *Estate) Asked() string {
	if e.Cluster == nil {
		return ""
	}
	return e.Cluster.Namespace
}

// LacksNamespace reports whether a namespace is known not to exist.
func (w *World) LacksNamespace(name string) bool {
	knowsAll := w.Cluster != nil && w.Cluster.listedNamespaces || w.Base != nil && w.Base.File != ""
	return knowsAll && w.Objects[Identity{Kind: NamespaceKind, Name: name}] == nil
}

// LiveHeader begins a report with what could not be read of what is live, and with the files that are broken.
func (e *Estate) LiveHeader(command string) report.Header {
	return report.Header{
		Command: command, Errors: slices.Concat(e.gaps.Errors, e.Files.Found.Errors), NotChecked: slices.Clone(e.gaps.NotChecked),
	}
}

// Header is LiveHeader for a report that has no findings. What is wrong in the files becomes errors and notes.
func (e *Estate) Header(command string) report.Header {
	out := e.LiveHeader(command)
	out.NotChecked = append(out.NotChecked, e.Files.Found.NotChecked...)
	for _, f := range e.Files.Found.Findings {
		switch obj := f.Object; {
		case f.Severity == report.Failure:
			out.Fail(obj, f.Message)
		case f.Rule == "render":
			out.Omit(obj.Described() + " as it will be rendered")
		default:
			out.Omit(obj.Described() + ", for its apiVersion or kind")
		}
	}
	e.Files.OmitHiddenHosts(&out)
	if !e.HasLive() && len(e.Files.Objects)+len(e.Files.Opaque)+len(e.Earlier.Objects)+len(out.Errors) == 0 {
		out.Omit("anything at all, since the files hold no object that hostwarden acts on")
	}
	return out
}

// Before returns the estate with its earlier files.
func (e *Estate) Before() *Estate {
	before := *e
	before.Files, before.Earlier = e.Earlier, e.Files
	return &before
}

// maxLayered bounds the objects in all of an estate's Layers.
const maxLayered = 100_000

// Layers returns the estate with only the first definition of each object, then with the second, and so on, since a
// repository often has one for each environment. One cluster has only the last.
func (e *Estate) Layers(out *report.Header) (layers []*Estate) {
	definitions, depth := map[Identity][]*Object{}, 1
	for _, o := range e.Files.Objects {
		definitions[o.Identity] = append(definitions[o.Identity], o)
		depth = max(depth, len(definitions[o.Identity]))
	}
	for i := 0; i < depth-1 && e.Cluster == nil; i++ {
		if i > 0 && (i+1)*(len(e.Files.Objects)+len(e.Live)) > maxLayered {
			out.Errors = append(out.Errors, report.Error{
				Message: fmt.Sprintf("the files define one object %d times, too often for their size; name fewer at a time", depth),
			})
			break
		}
		layer := *e
		layer.Files.Objects = lists.Where(e.Files.Objects, func(o *Object) bool {
			all := definitions[o.Identity]
			return o == all[min(i, len(all)-1)]
		})
		layers = append(layers, &layer)
	}
	return append(layers, e)
}

// describedType is that of the first document of a snapshot. No cluster serves it.
var describedType = metav1.TypeMeta{APIVersion: "hostwarden.io/v1alpha1", Kind: "Snapshot"}

// Described is what a snapshot holds beside objects.
type Described struct {
	metav1.TypeMeta
	Settings         options.Settings `json:"settings"`
	AuthConfigSchema *openapi.Schema  `json:"authConfigSchema,omitempty"`
}

// Manifest returns the document, as JSON.
func (d Described) Manifest() []byte {
	d.TypeMeta = describedType
	return Encode(d)
}

// Base is files that stand for what is live.
type Base struct {
	files manifest.Input
	Described
	// File has the snapshot's first document, and is empty if the files are no snapshot.
	File string
}

// NewBase fails if the files cannot stand for a cluster.
func NewBase(files manifest.Input) (*Base, error) {
	if len(files.Errors) > 0 {
		return nil, files.Errors[0]
	}
	if len(files.Objects) == 0 {
		return nil, errors.New("it holds no object that hostwarden reads; hostwarden snapshot prints such a file")
	}
	b := &Base{files: files}
	for _, obj := range files.Objects {
		switch {
		case obj.APIVersion != describedType.APIVersion || obj.Kind != describedType.Kind:
		case b.File != "":
			return nil, fmt.Errorf("%s is a second snapshot; name only one", obj.Position)
		case utiljson.Unmarshal(obj.JSON, &b.Described) != nil:
			return nil, fmt.Errorf("%s is not as hostwarden snapshot prints it; take a new one", obj.Position)
		default:
			b.File = obj.File
		}
	}
	// The server may be of another version.
	known := options.DefaultSettings()
	maps.DeleteFunc(b.Settings, func(name, _ string) bool {
		_, isKnown := known[name]
		return !isKnown
	})
	return b, nil
}

// baseObjects returns the base's objects as if they were live, and notes each that does not count. What the earlier
// files have is left out, since it is to be deleted unless the files have it too.
func (src Source) baseObjects(e *Estate) (live []*Object) {
	files, earlier := src.define(src.Base.files), sets.New[Identity]()
	for _, o := range e.Earlier.Objects {
		earlier.Insert(o.Identity)
	}
	e.gaps.NotChecked = append(e.gaps.NotChecked, files.Found.NotChecked...)
	for _, f := range files.Found.Findings {
		e.gaps.Omit(f.Object.Described() + ": " + strings.TrimPrefix(f.Message, notChecked))
	}
	files.OmitHiddenHosts(&e.gaps)
	for _, o := range files.Objects {
		switch {
		case o.NameFault != "":
			e.gaps.Omit(o.Describe().Described() + ": " + o.NameFault)
		case !earlier.Has(o.Identity):
			o.position, o.template, o.Order = manifest.Position{}, "", o.Order-len(files.Objects)
			live = append(live, o)
		}
	}
	return live
}
