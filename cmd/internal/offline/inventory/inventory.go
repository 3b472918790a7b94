// Package inventory owns the command hosts, whose rows the other commands read too.
package inventory

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// Filter says which rows an inventory keeps. The zero value keeps all.
type Filter struct {
	Namespace string
	// Open keeps what a request without a credential may reach.
	Open bool
}

// Run lists every host with what serves it, whose it is, and what guards it.
func Run(e *offline.Estate, filter Filter) *report.Inventory {
	out := &report.Inventory{Header: e.Header("hosts")}
	out.Hosts = lists.Where(allRows(e, &out.Header), func(row report.Exposure) bool {
		return filter.Namespace == "" || row.Object.Namespace == filter.Namespace
	})
	unenforced := func(j report.Judge) bool { return j.Enforced != nil && !*j.Enforced }
	if slices.ContainsFunc(out.Hosts, func(row report.Exposure) bool { return slices.ContainsFunc(row.Policies, unenforced) }) {
		out.Omit("whether the policies that are not reported as enforced protect their routes; see hostwarden audit")
	}
	if e.Base != nil {
		out.Omit("whether hostwarden and Authorino have carried the policies out, which --base cannot tell")
	}
	out.Hosts = lists.Where(out.Hosts, func(row report.Exposure) bool { return !filter.Open || row.Access.MayBeOpen() })
	return out
}

// allRows returns, sorted, those of every definition of each object.
func allRows(e *offline.Estate, out *report.Header) (rows []report.Exposure) {
	type place struct {
		host, via, auth string
		object          report.Object
	}
	listed := sets.New[place]()
	for _, layer := range slices.Backward(e.Layers(out)) {
		for _, row := range Survey(layer.World(out), out).Rows {
			if at := (place{row.Host, row.Via(), row.Auth(), row.Object}); !listed.Has(at) {
				listed.Insert(at)
				rows = append(rows, row.Exposure)
			}
		}
		out = &report.Header{} // the last layer has said it all
	}
	slices.SortFunc(rows, report.Exposure.Compare)
	return rows
}

// RequireAuth fails each route that a request without a credential reaches, unless the route says that this is meant.
// For audit it covers the namespace that was asked about, and otherwise the files.
func RequireAuth(e *offline.Estate, out *report.Findings) error {
	if !e.Rules.Has(options.Auth) {
		return errors.New("--require-auth: --features leaves out auth, the job that checks requests")
	}
	covers := func(obj report.Object) bool {
		return obj.File != "" || out.Command == "audit" && (e.Asked() == "" || obj.Namespace == e.Asked())
	}
	var aside report.Header
	open, unknown := map[report.Object][]string{}, sets.New[string]()
	for _, row := range allRows(e, &aside) {
		switch {
		case !covers(row.Object) || !row.IsRoute() || row.Public != "" || row.Redirects:
		case row.Access == report.AccessUnknown:
			unknown.Insert(row.Object.String())
		case row.Access.MayBeOpen():
			open[row.Object] = append(open[row.Object], fmt.Sprintf("%s is %s", row.Host, row.Access))
		}
	}
	if len(out.Errors)+len(out.Findings) == 0 {
		out.Errors = aside.Errors
	}
	for route, hosts := range open {
		out.Add(report.Failure, "require-auth", route, fmt.Sprintf("%s; give it an AuthPolicy that needs a credential for every request, "+
			"or the annotation %s with the reason", lists.Brief(lists.Set(hosts)), index.PublicAnnotation))
	}
	if len(unknown) > 0 {
		out.Omit("whether a credential is needed for " + lists.Brief(sets.List(unknown)) + ", whose Gateway or policies are not known")
	}
	out.Sort()
	return nil
}
