// Package diff owns the command diff. It is silent only if nothing that decides who reaches what has changed. What it can
// prove harmless passes, what it can prove open opens, and every other change to those fields is for a person to review.
package diff

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/inventory"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// comparison is that of two worlds.
type comparison struct {
	was, now *side
	changes  []report.Change
	// flagged has the failing changes so far, and reviewed their rows.
	flagged  sets.Set[flagged]
	reviewed sets.Set[*inventory.Row]
	// steps counts the work for the host at hand.
	steps int
}

// Run compares an estate's files with its earlier ones, each on top of what is live.
func Run(e *offline.Estate) *report.Diff {
	out := &report.Diff{Header: e.Header("diff")}
	defer out.Sort()
	earlier := e.Before().Header("diff")
	unread := func(f offline.Files) bool { return len(f.Objects) == 0 && len(f.Found.Errors) > 0 }
	if !unread(e.Files) && !unread(e.Earlier) {
		// The layers are compared in pairs, since one environment's change must not hide behind another's definition.
		olds, news := e.Before().Layers(&earlier), e.Layers(&out.Header)
		for i, last := 0, max(len(olds), len(news))-1; i <= last; i++ {
			oldOut, newOut := &report.Header{}, &report.Header{}
			if i == last { // it has every definition, and says it all
				oldOut, newOut = &earlier, &out.Header
			}
			c := comparison{was: newSide(olds[min(i, len(olds)-1)], oldOut), now: newSide(news[min(i, len(news)-1)], newOut)}
			out.Changes = append(out.Changes, c.compare()...)
			c.now.omitUnknown(newOut)
		}
		out.Changes = append(out.Changes, opaqueChanges(e.Earlier, e.Files)...)
	}
	// What the earlier files leave out is named as a change, if it is one.
	out.Errors = append(out.Errors, lists.Without(earlier.Errors, func(err report.Error) bool { return slices.Contains(out.Errors, err) })...)
	return out
}

func (c *comparison) compare() []report.Change {
	c.flagged, c.reviewed = sets.New[flagged](), sets.New[*inventory.Row]()
	touched := c.compareWays()
	c.compareObjects()
	c.addMoves()
	c.addStranded()
	c.addRows(touched)
	return c.changes
}

func (c *comparison) add(change report.Change) { c.changes = append(c.changes, change) }

// rowKey is what makes two rows one, before and after.
type rowKey struct {
	host, via string
	object    offline.Identity
}

func keyOf(row *inventory.Row) rowKey {
	return rowKey{row.Host, row.Via(), offline.IdentityOf(row.Object)}
}

// addRows adds what is harmless, for each row that no other change names.
func (c *comparison) addRows(touched sets.Set[*inventory.Row]) {
	named := sets.New[rowKey]()
	for _, change := range c.changes {
		if change.Object != nil {
			named.Insert(rowKey{host: change.Host, object: offline.IdentityOf(*change.Object)})
		}
	}
	add := func(row *inventory.Row, kind report.ChangeKind, before, after string) {
		if !named.Has(rowKey{host: row.Host, object: keyOf(row).object}) && !c.reviewed.Has(row) {
			c.add(report.Change{Kind: kind, Host: row.Host, Object: &row.Object, Before: before, After: after})
		}
	}
	for key, row := range c.now.rows {
		switch was := c.was.rows[key]; {
		case was == nil && row.Public != "":
			add(row, report.Adds, "", row.Auth()+", on purpose: "+row.Public)
		case was == nil:
			add(row, report.Adds, "", row.Auth())
		case was.Auth() != row.Auth():
			add(row, report.Alters, was.Auth(), row.Auth())
		case was.Judges() != row.Judges():
			add(row, report.Alters, was.Judges(), row.Judges())
		case touched.Has(row) || touched.Has(was):
			add(row, report.Alters, "", row.Auth()+", with other rules or backends")
		}
	}
	for key, was := range c.was.rows {
		if c.now.rows[key] == nil {
			add(was, report.Removes, was.Auth(), "")
		}
	}
}

// addMoves finds the hosts that one namespace gives up and another gains.
func (c *comparison) addMoves() {
	namespaces := func(entries []*entry) sets.Set[string] {
		return sets.New(lists.Map(entries, func(e *entry) string { return e.row.Object.Namespace })...)
	}
	for host, entries := range c.now.byHost {
		had, has := namespaces(c.was.byHost[host]), namespaces(entries)
		left, came := sets.List(had.Difference(has)), sets.List(has.Difference(had))
		if host != index.AnyHost && len(left) > 0 && len(came) > 0 {
			c.add(report.Change{Kind: report.Moves, Host: host, Before: strings.Join(left, ", "), After: strings.Join(came, ", ")})
		}
	}
}

// addStranded finds the hosts that an object keeps, and is no longer granted.
func (c *comparison) addStranded() {
	had, refused := sets.New[offline.Refused](), c.was.Hosts.AllRefused()
	for key := range c.was.rows {
		had.Insert(offline.Refused{Object: key.object, Host: key.host})
	}
	for now, why := range c.now.Hosts.AllRefused() {
		if had.Has(now) && refused[now] == "" {
			c.add(report.Change{Kind: report.Strands, Host: now.Host, Object: new(c.now.Objects[now.Object].Describe()), After: why})
		}
	}
}
