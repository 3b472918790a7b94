package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hostwarden/hostwarden/cmd/internal/offline/inventory"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/serving"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// maxSteps bounds the pairs of rules that are looked at for one host. Past it, the host is left to a person.
const maxSteps = 2_000_000

// compareWays follows the requests of each rule that is new or gone to the rules that had them or get them. It returns
// the rows of those rules. A host on which no rule has changed is not looked into.
func (c *comparison) compareWays() sets.Set[*inventory.Row] {
	touched, backends := sets.New[*inventory.Row](), c.was.backends()
	for host := range sets.KeySet(c.was.byHost).Union(sets.KeySet(c.now.byHost)) {
		gone, come := without(c.was.byHost[host], c.now.byHost[host]), without(c.now.byHost[host], c.was.byHost[host])
		goneAt, comeAt := byPlace(gone), byPlace(come)
		c.steps = 0
		for _, e := range slices.Concat(come, gone) {
			touched.Insert(e.row)
		}
		for _, now := range come {
			if c.steps <= maxSteps && now.level != closed {
				c.judgeNew(now, goneAt[now.place])
			}
			c.judgeServices(now, backends)
		}
		for _, was := range gone {
			// A shield that moves in a list may come too late.
			replaced := comeAt[was.place] != nil && was.level != closed
			if c.steps <= maxSteps && was.level != open && !replaced {
				c.judgeGone(was)
			}
		}
		c.judgeNeighbours(gone, c.now.byHost[host])
		if c.steps > maxSteps {
			c.add(report.Change{Kind: report.Review, Host: host, After: "too many of its rules change to compare them"})
		}
	}
	return touched
}

// without returns the entries that some others do not match one for one.
func without(entries, others []*entry) []*entry {
	left := map[string]int{}
	for _, e := range others {
		left[e.key]++
	}
	return lists.Where(entries, func(e *entry) bool {
		left[e.key]--
		return left[e.key] < 0
	})
}

func byPlace(entries []*entry) map[string][]*entry {
	all := map[string][]*entry{}
	for _, e := range entries {
		all[e.place] = append(all[e.place], e)
	}
	return all
}

// mayServe returns the entries of one side that may get the requests of an entry of the other, short of those that come
// before it on both. whole says that the last of them takes all that is left. With anywhere, the class or Gateway does not count.
func (c *comparison) mayServe(s *side, of *entry, anywhere bool) (found []*entry, whole bool) {
	for _, host := range index.HostAndWider(of.row.Host) {
		c.steps += len(s.byHost[host])
		candidates := lists.Where(s.byHost[host], func(e *entry) bool {
			isPattern := e.Type == serving.Pattern || of.Type == serving.Pattern // controllers rank those in different ways
			comesFirst := host == of.row.Host && of.Covers(e.Match)
			overlaps := e.Covers(of.Match) || isPattern || !comesFirst && (e.CoversPaths(of.Match) || of.CoversPaths(e.Match))
			return overlaps && (anywhere || e.row.Via() == of.row.Via())
		})
		slices.SortStableFunc(candidates, func(a, b *entry) int { return a.Compare(b.Rule) })
		sure := slices.IndexFunc(candidates, func(e *entry) bool { return e.Covers(of.Match) })
		isReached := func(e *entry) bool { return sure < 0 || e.Compare(candidates[sure].Rule) <= 0 }
		found = append(found, lists.Where(candidates, isReached)...)
		if sure >= 0 || anywhere {
			return found, sure >= 0
		}
	}
	return found, false
}

// judgeNew compares an entry with those that had its requests: its twins that are gone, or else any that fit.
func (c *comparison) judgeNew(now *entry, twins []*entry) {
	if own := lists.Where(twins, func(e *entry) bool { return e.Object.Identity == now.Object.Identity }); own != nil {
		twins = own
	}
	had, whole := twins, twins != nil
	c.steps += len(twins)
	if !whole {
		had, whole = c.mayServe(c.was, now, false)
	}
	// A new host is news also under an open wildcard.
	hadHost := c.was.byHost[now.row.Host] != nil
	if had == nil && hadHost {
		had, whole = c.mayServe(c.was, now, true)
	}
	had = lists.Without(had, func(e *entry) bool { return e.level == closed })
	lost := false
	for _, was := range had {
		if hadHost || was.level != open {
			lost = c.judgePair(was, now, now) || lost
		}
	}
	if now.level == guarded || lost || whole && hadHost && had != nil {
		return
	}
	isNew := !hadHost && c.was.Objects[now.Object.Identity] == nil
	change := now.review(now)
	switch {
	case now.row.Public != "" && isNew:
		return
	case now.row.Public != "":
		change.After += ", and serves more than before"
	case now.isProvedOpen():
		change.Kind, change.After = report.Opens, change.After+", and not marked "+index.PublicAnnotation
	default:
		change.After += ", and may be open"
	}
	c.flag(now, change)
}

// judgeGone compares an entry that kept some requests out with those that get its requests now.
func (c *comparison) judgeGone(was *entry) {
	heirs, _ := c.mayServe(c.now, was, false)
	for _, now := range heirs {
		switch {
		case now.level == closed:
		case was.level != closed:
			c.judgePair(was, now, was)
		case now.level != guarded && now.place != was.place: // a redirect to HTTPS has the very place of the route that it is for
			change := now.review(was)
			change.Before = was.auth()
			c.flag(now, change)
		}
	}
}

// judgeNeighbours finds the partly open routes on a host that has lost a check. Whichever policy sends a request to
// Authorino, the route's own then judges it, so a neighbour's check may have covered what their own rules leave out.
func (c *comparison) judgeNeighbours(gone, entries []*entry) {
	checks := sets.New(lists.Map(entries, func(e *entry) string { return e.check })...).Insert("")
	if lists.All(gone, func(e *entry) bool { return checks.Has(e.check) }) {
		return
	}
	for _, now := range entries {
		if now.level == doubtful && len(now.row.Policies) > 0 && now.isProvedOpen() && !c.reviewed.Has(now.row) {
			change := now.review(now)
			change.After += ", and other requests of its host are checked than before"
			c.flag(now, change)
		}
	}
}

// review returns a change that is about the entry, for the requests of another or its own.
func (e *entry) review(requests *entry) report.Change {
	return report.Change{Kind: report.Review, Host: requests.row.Host, Request: cmp.Or(requests.Path, "/"), Object: &e.row.Object, After: e.auth()}
}

// flag adds a change that fails, once for each row, object and kind.
func (c *comparison) flag(e *entry, change report.Change) {
	key := flagged{e.row, change.Kind, change.Host, fmt.Sprint(change.Object, change.After, change.Fields)}
	if !c.flagged.Has(key) {
		c.flagged.Insert(key)
		c.reviewed.Insert(e.row)
		c.add(change)
	}
}

type flagged struct {
	row        *inventory.Row
	kind       report.ChangeKind
	host, what string
}

// judgePair compares how two entries treat the requests of one of them, and reports whether those are proved to open.
func (c *comparison) judgePair(was, now, requests *entry) bool {
	change := now.review(requests)
	change.Before = was.auth()
	moved := was.row.Via() != now.row.Via()
	if moved {
		change.Before, change.After = change.Before+" in "+was.row.Via(), change.After+" in "+now.row.Via()
	}
	overlap := was.Covers(now.Match) || now.Covers(was.Match)
	switch {
	case now.level < was.level && now.isProvedOpen() && overlap:
		change.Kind = report.Opens
		c.flag(now, change)
		return true
	case now.level < was.level || moved:
		c.flag(now, change)
		return false
	}
	change.Fields = servingDifferences(was, now)
	if change.Fields != nil {
		c.flag(now, change)
	}
	c.judgePolicies(was, now, change)
	return false
}

// servingDifferences returns the fields by which two objects treat a request in different ways.
func servingDifferences(was, now *entry) []string {
	paths := slices.Concat(differences(was.holder.fields, now.holder.fields), differences(was.rule.fields, now.rule.fields))
	if now.level > was.level { // the new fields are how it came to be guarded
		paths = lists.Where(paths, func(path string) bool { return was.holder.has(path) || was.rule.has(path) })
	}
	if was.TLS && !now.TLS {
		paths = append(paths, "spec.tls")
	}
	if was.sections != now.sections {
		paths = append(paths, "spec.parentRefs")
	}
	return lists.Set(paths)
}

// judgePolicies names the fields in which the policies of two entries differ. To gain a first one is harmless.
func (c *comparison) judgePolicies(was, now *entry, change report.Change) {
	notIn := func(parts, others []*part) []*part {
		return lists.Without(parts, func(p *part) bool {
			return slices.ContainsFunc(others, func(other *part) bool { return other.digest == p.digest })
		})
	}
	gone, come := notIn(was.policies, now.policies), notIn(now.policies, was.policies)
	change.Fields = nil
	switch {
	case len(was.policies) == 0 && was.level != guarded, len(gone)+len(come) == 0:
	case len(gone) != len(come):
		change.Before, change.After = was.row.Judges(), now.row.Judges()
		c.flag(now, change)
	default:
		for i, p := range come {
			change.Object, change.Fields = new(p.object.Describe()), differences(gone[i].fields, p.fields)
			if now.Access == report.AccessChecked && len(now.policies) == 1 { // its rules take every request
				change.Fields = lists.Without(change.Fields, func(path string) bool { return strings.HasPrefix(path, "spec.rules") })
			}
			if change.Fields != nil {
				c.flag(now, change)
			}
		}
	}
}

// backend is how a Service is reached: with which guards, on which hosts, and whether also without a credential.
type backend struct {
	guards, hosts sets.Set[string]
	mayBeOpen     bool
}

func (s *side) backends() map[string]*backend {
	all := map[string]*backend{}
	for host, entries := range s.byHost {
		for _, e := range entries {
			for _, service := range e.Services {
				if all[service] == nil {
					all[service] = &backend{guards: sets.New[string](), hosts: sets.New[string]()}
				}
				all[service].guards.Insert(e.guard())
				all[service].hosts.Insert(host)
				all[service].mayBeOpen = all[service].mayBeOpen || e.level < guarded
			}
		}
	}
	return all
}

// judgeServices finds a new way to a Service that was only behind a credential.
func (c *comparison) judgeServices(now *entry, backends map[string]*backend) {
	for _, service := range now.Services {
		was := backends[service]
		if was == nil || was.mayBeOpen || now.level == closed {
			continue
		}
		sameGuard := now.level == guarded && was.guards.Has(now.guard())
		said := c.reviewed.Has(now.row) && was.hosts.Has(now.row.Host)
		switch change := now.review(now); {
		case sameGuard || said:
		case now.isProvedOpen():
			change.Kind, change.After = report.Opens, change.After+", to Service "+service+", which needed a credential"
			c.flag(now, change)
		default:
			change.After += ", to Service " + service + ", which had another guard"
			c.flag(now, change)
		}
	}
}
