// Package diff owns the command diff. It is silent only if nothing that decides who reaches what has changed. What it can
// prove harmless passes, what it can prove open opens, and every other change to those fields is for a person to review.
package diff

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/external"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/inventory"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/serving"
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
	known := sets.New(out.Errors...)
	out.Errors = append(out.Errors, lists.Without(earlier.Errors, known.Has)...)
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

// side is the world before or after.
type side struct {
	*offline.World
	unplaced sets.Set[*offline.Object]
	rows     map[rowKey]*inventory.Row
	// byHost has what is served.
	byHost map[string][]*entry
	// parts has those of the policies that guard some row, and of the objects that name a row's host.
	parts map[*offline.Object]*part
}

// level says how well an entry is guarded.
type level int

const (
	open level = iota
	// doubtful: some requests need no credential, or it is not known.
	doubtful
	guarded
	// closed: no request reaches a backend.
	closed
)

// entry is one rule on one host, with all that decides who gets through it.
type entry struct {
	row *inventory.Row
	inventory.Way
	level level
	// holder and rule are what its object does with a request, and policies what guards it.
	holder, rule *part
	policies     []*part
	// sections are the listeners that a route asks for.
	sections string
	// place is the same for two entries that take the same requests, and key for two that also treat them alike.
	place, key string
	// check is the same for two entries that send the same requests to Authorino, and empty if it sends none.
	check string
}

func newSide(e *offline.Estate, out *report.Header) *side {
	s := &side{
		World: e.World(out), rows: map[rowKey]*inventory.Row{}, byHost: map[string][]*entry{}, parts: map[*offline.Object]*part{},
	}
	found := inventory.Survey(s.World, out)
	s.unplaced = sets.New(found.Unplaced...)
	rules := map[*serving.Rule]*part{}
	for _, row := range lists.Where(found.Rows, func(row *inventory.Row) bool { return row.Root != nil }) {
		s.rows[keyOf(row)] = row
		if row.Access == report.AccessNotServed {
			continue
		}
		sections := lists.Map(inventory.Sections(row.Root, row.Gateway), func(s inventory.Section) string {
			return fmt.Sprint(s.Name, " ", s.SectionName, " ", s.Port)
		})
		for _, way := range row.Ways {
			if rules[way.Rule] == nil {
				rules[way.Rule] = newPart(way.Object, ruleFields(way.Rule))
			}
			next := &entry{row: row, Way: way, holder: s.part(row.Root, holderFields), rule: rules[way.Rule]}
			next.sections = strings.Join(lists.Set(sections), ",")
			s.complete(next)
			s.byHost[row.Host] = append(s.byHost[row.Host], next)
		}
	}
	return s
}

func (s *side) part(o *offline.Object, read func(*offline.Object) fields) *part {
	if s.parts[o] == nil {
		s.parts[o] = newPart(o, read(o))
	}
	return s.parts[o]
}

// complete works out an entry's guards, and from them its level and its key.
func (s *side) complete(e *entry) {
	e.place = fmt.Sprintf("%s %d %q %q", e.row.Via(), e.Type, e.Path, lists.Set(e.Conditions))
	for _, judge := range e.row.Policies {
		if o := s.Objects[offline.IdentityOf(judge.Object)]; o != nil {
			e.policies = append(e.policies, s.part(o, guardFields))
			var spec struct{ Rules json.RawMessage }
			o.ReadSpec(&spec)
			e.check = e.place + string(index.CanonicalJSON(spec.Rules))
		}
	}
	for _, guard := range e.Guards {
		if guard.Object.Kind.IsPolicy() { // any other has its settings among those of the holder
			e.policies = append(e.policies, s.part(guard.Object, guardFields))
		}
	}
	e.policies = slices.Compact(e.policies)
	e.level = e.levelOf()
	if e.level == open { // an anonymous scheme keeps nobody out, unless it authorizes
		e.policies = lists.Where(e.policies, func(p *part) bool { return p.has("spec.authScheme.authorization") })
	}
	sum := sha256.Sum256(fmt.Appendln(nil,
		e.place, e.check, e.level, e.Access, e.TLS, e.sections, e.holder.digest, e.rule.digest, e.guard(), e.Services))
	e.key = string(sum[:])
}

func (p *part) has(prefix string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(p.fields)), func(path string) bool { return strings.HasPrefix(path, prefix) })
}

// guard is the same for two entries that ask the same of a request.
func (e *entry) guard() string {
	digests := lists.Map(e.policies, func(p *part) string { return p.digest })
	if slices.ContainsFunc(e.Guards, func(g external.Guard) bool { return g.Object == e.row.Root }) {
		digests = append(digests, e.holder.digest)
	}
	return strings.Join(lists.Set(digests), "")
}

func (e *entry) levelOf() level {
	needs := func(credential report.Credential) bool {
		return len(e.row.Policies) > 0 && lists.All(e.row.Policies, func(j report.Judge) bool { return j.NeedsCredential == credential })
	}
	switch {
	case e.Answers || e.Access == report.AccessDenied:
		return closed
	case !e.Access.MayBeOpen():
		return guarded
	case e.Access == report.AccessOpen && len(e.row.Policies) == 0 || e.Guards == nil && needs(report.CredentialNever):
		return open
	// Whatever its Gateway is, a route's own policy asks for a credential.
	case e.Access == report.AccessUnknown && needs(report.CredentialAlways) && !e.policies[0].has("spec.rules"):
		return guarded
	}
	return doubtful
}

// isProvedOpen reports whether some request is known to pass without a credential.
func (e *entry) isProvedOpen() bool {
	return e.level == open || e.level == doubtful && e.Access != report.AccessUnknown
}

// auth words how the entry is guarded, which may differ from the rest of its row.
func (e *entry) auth() string {
	row := e.row.Exposure
	row.Access = e.Access
	if e.Guards == nil {
		row.External = nil
	}
	if e.Answers {
		return "answered by the gateway"
	}
	return row.Auth()
}

// omitUnknown names the routes of which it is not known how they are served.
func (s *side) omitUnknown(out *report.Header) {
	unknown := sets.New[string]()
	for _, row := range s.rows {
		if row.Access == report.AccessUnknown {
			unknown.Insert(row.Object.String())
		}
	}
	if len(unknown) > 0 {
		out.Omit("which requests are open on " + lists.Brief(sets.List(unknown)) +
			", whose Gateway or policies are not known (needs --base or --cluster)")
	}
}
