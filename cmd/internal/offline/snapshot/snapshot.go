// Package snapshot owns the command snapshot, which prints what the other commands need of a cluster.
//
// It holds no secret because it keeps only the fields in safe.go, and not because it knows which others may hold one.
package snapshot

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/internal/hosts"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// Run cuts down what is live. settings are the installed ones.
func Run(e *offline.Estate, settings options.Settings) *report.Snapshot {
	out := &report.Snapshot{Header: e.LiveHeader("snapshot")}
	// Whoever uses a snapshot takes it for whole. Without other people's policies, it only shows more as open.
	for _, k := range sets.List(e.Unread) {
		if _, isKept := safe[k]; isKept && len(out.Errors) == 0 && (k == offline.PolicyKind || !k.IsPolicy()) {
			out.Errors = append(out.Errors, report.Error{Message: fmt.Sprintf("a snapshot needs every %s, and you may not list them", k)})
		}
	}
	if len(out.Errors) > 0 {
		return out
	}
	objects := lists.Where(e.Live, func(o *offline.Object) bool { return !o.IsGenerated() })
	slices.SortFunc(objects, func(a, b *offline.Object) int { return a.Compare(b.Identity) })
	c := cutter{issuers: sets.New[string]()}
	for _, o := range lists.Where(objects, func(o *offline.Object) bool { return o.Kind == offline.PolicyKind }) {
		var spec struct{ Overrides struct{ Issuers []string } }
		o.ReadSpec(&spec)
		c.issuers.Insert(spec.Overrides.Issuers...)
	}
	out.Objects = append(out.Objects, offline.Described{Settings: settings, AuthConfigSchema: e.Schema}.Manifest())
	for _, o := range objects {
		if tree, isKept := safe[o.Kind]; isKept {
			out.Objects = append(out.Objects, c.cutDown(o, tree))
		}
	}
	return out
}

type cutter struct {
	// issuers are those that a Gateway's policy publishes for all teams to use.
	issuers sets.Set[string]
}

func (c cutter) cutDown(o *offline.Object, tree *field) json.RawMessage {
	var whole any
	_ = utiljson.Unmarshal(o.JSON, &whole) // the estate has decoded it
	kept, _ := c.cut(whole, tree).(map[string]any)
	meta := metav1.ObjectMeta{
		Namespace: o.Namespace, Name: o.Name, Generation: o.Metadata.Generation, Annotations: annotations(o),
		CreationTimestamp: o.Metadata.CreationTimestamp, DeletionTimestamp: o.Metadata.DeletionTimestamp,
		// No object has this version, so the API server refuses the stump in place of the real object.
		ResourceVersion: "1",
	}
	if o.Kind == offline.NamespaceKind {
		meta.Labels = o.Metadata.Labels
	}
	kept["metadata"] = meta
	kept["apiVersion"], kept["kind"] = o.Kind.GroupVersionKind().ToAPIVersionAndKind()
	return offline.Encode(kept)
}

func annotations(o *offline.Object) map[string]string {
	kept := map[string]string{}
	for name, value := range o.Metadata.Annotations {
		decidesHosts := o.Kind.HoldsHosts() && slices.Contains(hosts.Kind(o.Kind).Describe().Annotations(), name)
		switch {
		case slices.Contains(safeAnnotations, name):
			kept[name] = value
		case (decidesHosts || slices.Contains(withheldAnnotations, name)) && strings.TrimSpace(value) != "":
			kept[name] = withheld
		}
	}
	return kept
}

// cut returns the parts of a decoded value that a field lists. A value that stands where a map was expected is withheld.
func (c cutter) cut(value any, f *field) any {
	if f.keep {
		return value
	}
	switch value := value.(type) {
	case []any:
		return append([]any{}, lists.Map(value, func(item any) any { return c.cut(item, f) })...)
	case map[string]any:
		kept := map[string]any{}
		for name, part := range value {
			if below := cmp.Or(f.below[name], f.below["*"]); below != nil {
				kept[name] = c.cut(part, below)
			}
		}
		if f.standIn != nil {
			return f.standIn
		}
		return kept
	case string:
		if !c.issuers.Has(value) {
			return withheld
		}
	}
	return value
}
