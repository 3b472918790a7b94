package offline

import (
	"fmt"
	"iter"
	"slices"

	"github.com/hostwarden/hostwarden/cmd/internal/manifest"
	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/internal/hosts"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// Source is where a command finds its objects, and the rules by which it judges them.
type Source struct {
	Rules options.Rules
	Files manifest.Input
	// Namespace is for the objects in the files that name none.
	Namespace string
	// Cluster and Base are what is live. With both, Base stands in for what the user may not read. Either may be nil.
	Cluster *Cluster
	Base    *Base
	// Predict asks what the objects would come to, also of a cluster with no files on top.
	Predict bool
}

// Open fills a world from the base, or returns the loader with which to fill it from the cluster.
func (src Source) Open(w *World, out *report.Header) *Loader {
	w.HasLive = src.Cluster != nil || src.Base != nil
	w.predicts = src.Predict || src.Base != nil || len(src.Files.Objects) > 0
	switch {
	case src.Cluster != nil:
		l := src.Cluster.Loader(w, out)
		l.base = src.Base
		return l
	case src.Base != nil:
		w.allNamespaces = src.Base.File != ""
		w.addBase(src.Base, out, func(Identity) bool { return true })
	default:
		// A team's repository has no grants, and what it does not have may well be there.
		w.Hosts.grantsUnread = !slices.ContainsFunc(src.Files.Objects,
			func(obj manifest.Object) bool { return Kind(obj.Kind) == GrantKind })
	}
	return nil
}

// Picture returns the world that hosts and explain look at: the files as they stand, on top of what is live.
// No rule refuses anything here, so a duplicate shows as one.
func (src Source) Picture(out *report.Header, load func(*Loader)) *World {
	w := src.Live(out, load)
	w.Lay(src, out)
	return w
}

// Live returns the world without the files, in which every kind that can hold a host counts. load reads from
// the cluster, if there is one.
func (src Source) Live(out *report.Header, load func(*Loader)) *World {
	w := NewWorld(src.Rules)
	if src.Rules.Has(options.FQDN) {
		w.Hosts.paths = newPaths()
	}
	if src.Cluster != nil || src.Base != nil {
		for _, d := range w.Define(src.Files, src.Namespace, report.NewFindings("")) {
			w.Stored[d.Identity] = nil
		}
	}
	if l := src.Open(w, out); l != nil {
		load(l)
	}
	return w
}

// Lay stores the objects in the files. One that is malformed is an error.
func (w *World) Lay(src Source, out *report.Header) {
	out.Errors = append(out.Errors, FileErrors(src.Files)...)
	found := report.NewFindings("")
	for _, d := range w.Define(src.Files, src.Namespace, found) {
		if d.NameFault != "" && !slices.Contains(hosts.Kinds(), hosts.Kind(d.Kind)) {
			found.Add(report.Failure, "decode", d.Object(), d.NameFault)
			continue
		}
		data := d.asStored()
		if live := w.Stored[d.Identity]; live != nil {
			data = d.Over(live)
		}
		if err := w.PutDefined(d, data); err != nil {
			found.Add(report.Failure, "decode", d.Object(), err.Error())
		}
		w.Origin[d.Identity] = d
	}
	found.Sort()
	out.NotChecked = append(out.NotChecked, found.NotChecked...)
	for _, f := range found.Findings {
		obj := f.Object
		switch where := fmt.Sprintf("%s at %s:%d", obj, obj.File, obj.Line); {
		case f.Severity == report.Failure:
			out.Errors = append(out.Errors, report.Error{File: obj.File, Line: obj.Line, Message: obj.String() + ": " + f.Message})
		case f.Rule == "render":
			out.Omit(where + " as it will be rendered")
		default:
			out.Omit(where + ", for its apiVersion or kind")
		}
	}
	if !w.HasLive && len(found.Checked) == 0 && len(out.Errors) == 0 {
		out.Omit("anything at all, since the files hold no object that hostwarden acts on")
	}
}

// maxLayered bounds the objects in all of a source's Layers.
const maxLayered = 100_000

// Layers yields the files as they would be with the first definition of each object, then with the second, and so on,
// up to the one before the last. A repository often has one for each environment.
func (src Source) Layers(out *report.Header) iter.Seq[Source] {
	return func(yield func(Source) bool) {
		if src.Cluster != nil {
			return
		}
		places, depth := map[Identity][]int{}, 0
		for _, d := range readsEverything().Define(src.Files, src.Namespace, report.NewFindings("")) {
			places[d.Identity] = append(places[d.Identity], d.input)
			depth = max(depth, len(places[d.Identity]))
		}
		for layer := range depth - 1 {
			if layer > 0 && (layer+1)*len(places) > maxLayered {
				out.Omit(fmt.Sprintf("the definitions of one object between its first %d and its last; name fewer files at a time", layer))
				return
			}
			var chosen []int
			for _, all := range places {
				chosen = append(chosen, all[min(layer, len(all)-1)])
			}
			slices.Sort(chosen)
			next := src
			next.Files = manifest.Input{Objects: lists.Map(chosen, func(i int) manifest.Object { return src.Files.Objects[i] })}
			if !yield(next) {
				return
			}
		}
	}
}
