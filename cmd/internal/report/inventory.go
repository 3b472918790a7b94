package report

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// Inventory is the report of hosts.
type Inventory struct {
	Header
	Hosts List[Exposure] `json:"hosts"`
}

// Exposure is one object that serves one host, in one class or on one Gateway.
type Exposure struct {
	Host string `json:"host"`
	// Class is for an object that an ingress controller serves, and Gateway for a route.
	Class   string  `json:"class,omitempty"`
	Gateway *Object `json:"gateway,omitempty"`
	Object  Object  `json:"object"`
	// IncludedBy is the root of an HTTPProxy that has no host of its own.
	IncludedBy *Object `json:"includedBy,omitempty"`
	// Grants are the names of the DomainGrants that decide over the host.
	Grants List[string] `json:"grants"`
	Access Access       `json:"access"`
	// Policies are those whose schemes may judge its requests, the weakest first.
	Policies List[Judge] `json:"policies"`
	// External are the logins that are not hostwarden's.
	External []External `json:"external,omitempty"`
	// Public is an object's reason for being open, and Redirects says that it does nothing else.
	Public    string `json:"public,omitempty"`
	Redirects bool   `json:"onlyRedirects,omitempty"`
	// Problems are what keeps it from being served or guarded as its manifests say.
	Problems List[string] `json:"problems"`
}

// Judge is a policy with the ways in which it authenticates, such as apiKey.
type Judge struct {
	Object Object `json:"object"`
	Scheme
	// Enforced is nil for a policy from the files.
	Enforced *bool `json:"enforced,omitempty"`
}

// External is auth that hostwarden recognises, and does not judge.
type External struct {
	// Object has its settings, and By names its way, such as auth-url.
	Object Object `json:"object"`
	By     string `json:"by"`
}

// Access says who gets through to a host's object.
type Access string

// The values of Access.
const (
	AccessOpen Access = "open"
	// AccessPartly is for a route of which some requests are checked, and the others open.
	AccessPartly Access = "partly-open"
	// AccessAnonymous is for a route whose requests are checked, some by a scheme that needs no credential.
	AccessAnonymous Access = "anonymous"
	AccessChecked   Access = "checked"
	// AccessExternal is for an object of which every request meets a login that is not hostwarden's.
	AccessExternal  Access = "external"
	AccessDenied    Access = "denied"
	AccessNotServed Access = "not-served"
	// AccessUnknown is for a route whose Gateway or policies could not all be read.
	AccessUnknown Access = "unknown"
)

// MayBeOpen reports whether a request without a credential may get through.
func (a Access) MayBeOpen() bool {
	return a != AccessChecked && a != AccessExternal && a != AccessDenied && a != AccessNotServed
}

// IsRoute reports whether its object is of a kind that a policy can guard.
func (e Exposure) IsRoute() bool {
	return e.Object.Kind == index.RouteKind || e.Object.Kind == index.GRPCRouteKind
}

// Judges is Auth with the names of the policies.
func (e Exposure) Judges() string {
	return e.Auth() + " by " + cmp.Or(strings.Join(e.policyNames(), ","), "none")
}

// Compare orders rows by host, class or Gateway, and object.
func (e Exposure) Compare(other Exposure) int {
	if e.Host != other.Host {
		return cmp.Compare(e.Host, other.Host)
	}
	return cmp.Or(cmp.Compare(e.Via(), other.Via()), cmp.Compare(e.Object.String(), other.Object.String()),
		e.Object.compare(other.Object), cmp.Compare(e.Auth(), other.Auth()))
}

// Via names its class or its Gateway.
func (e Exposure) Via() string {
	if e.Gateway != nil {
		return e.Gateway.String()
	}
	return "class " + cmp.Or(e.Class, "(unset)")
}

func (o Object) id() string { return o.Namespace + "/" + o.Name }

func (e Exposure) policyNames() []string {
	var names []string
	for _, judge := range e.Policies {
		names = append(names, judge.Object.id())
	}
	for _, login := range e.External {
		names = append(names, login.Object.id())
	}
	return slices.Compact(names)
}

// methods returns those of the weakest judges.
func (e Exposure) methods() []string {
	var methods []string
	for _, judge := range e.Policies {
		if judge.NeedsCredential == e.Policies[0].NeedsCredential {
			methods = append(methods, judge.Authentication...)
		}
	}
	if e.Access == AccessExternal {
		methods = nil
	}
	if e.Access != AccessChecked {
		methods = append(methods, lists.Map(e.External, func(login External) string { return login.By })...)
	}
	return lists.Set(methods)
}

// Auth is the methods, with the access where they do not say it all.
func (e Exposure) Auth() string {
	switch methods := strings.Join(e.methods(), ","); {
	case methods == "":
		return string(e.Access)
	case e.Access == AccessChecked || e.Access == AccessAnonymous:
		return methods
	case e.Access == AccessExternal:
		return "external (" + methods + ")"
	default:
		return fmt.Sprintf("%s (%s)", methods, e.Access)
	}
}

func (inv *Inventory) text(p *printer) { inv.table(p, Format{}) }

func (inv *Inventory) table(p *printer, format Format) {
	wide := format.Output == Wide
	var rows [][]string
	row := func(cells, more []string) {
		if wide {
			cells = append(cells, more...)
		}
		rows = append(rows, cells)
	}
	switch {
	case format.NoHeaders:
	case len(inv.Hosts) > 0:
		row([]string{"HOST", "CLASS OR GATEWAY", "SERVED BY", "GRANT", "POLICY", "AUTH"}, []string{"FROM", "PROBLEMS"})
	case inv.Status() == OK:
		p.line("Found no host.")
	}
	problems := 0
	for _, e := range inv.Hosts {
		auth := e.Auth()
		if wide && e.Public != "" {
			auth += ", on purpose: " + e.Public
		}
		row([]string{e.Host, e.Via(), e.Object.String(), strings.Join(e.Grants, ","), strings.Join(e.policyNames(), ","), auth},
			[]string{e.Object.origin(), strings.Join(e.Problems, "; ")})
		if len(e.Problems) > 0 {
			problems++
		}
	}
	p.table(rows)
	if format.NoHeaders {
		return
	}
	if problems > 0 && !wide {
		p.line("%s with a problem; see -o wide.", Plural(problems, "row"))
	}
	p.footer(&inv.Header)
}

// origin is an object's place in the files, or else its age.
func (o Object) origin() string {
	if o.File != "" || o.Created.IsZero() {
		return position(o.File, o.Line)
	}
	return "created " + o.Created.Format(time.RFC3339)
}

func (inv *Inventory) csv(p *printer, format Format) {
	out := csv.NewWriter(p.out)
	if !format.NoHeaders {
		_ = out.Write([]string{
			"host", "class", "gateway", "kind", "namespace", "name", "grants", "access", "policies", "authentication", "from", "problems",
		})
	}
	for _, e := range inv.Hosts {
		var gateway string
		if e.Gateway != nil {
			gateway = e.Gateway.id()
		}
		cells := []string{
			e.Host, e.Class, gateway, e.Object.Kind, e.Object.Namespace, e.Object.Name, strings.Join(e.Grants, " "),
			string(e.Access), strings.Join(e.policyNames(), " "), strings.Join(e.methods(), " "),
			e.Object.origin(), strings.Join(e.Problems, "; "),
		}
		for i, cell := range cells {
			cells[i] = asText(Safe(cell))
		}
		_ = out.Write(cells) // Flush of p.out reports a failure
	}
	out.Flush()
}

const month = `(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)`

var (
	// formula also looks after a semicolon, which is the separator to a spreadsheet in much of Europe.
	formula = regexp.MustCompile(`(^|;)(\s*[-=+@])`)
	value   = regexp.MustCompile(`(?i)^(\d*\.?\d+(e-?\d+)?|\d+[-./]\d+([-./]\d+)?|true|false|` +
		`(\d+-?)?` + month + `-?\d+|\d+-?` + month + `)$`)
)

// asText puts an apostrophe before what a spreadsheet would run as a formula, or turn into a number or a date.
func asText(cell string) string {
	if value.MatchString(cell) {
		return "'" + cell
	}
	return formula.ReplaceAllString(cell, "$1'$2")
}

// mermaid draws each class and Gateway, the objects behind it, and what guards each.
func (inv *Inventory) mermaid(p *printer) {
	p.line("flowchart LR")
	ids, drawn := map[string]string{}, map[string]bool{}
	node := func(open, label, closer string) string {
		if ids[open+label] == "" {
			ids[open+label] = "n" + strconv.Itoa(len(ids)+1)
			p.line(`  %s%s"%s"%s`, ids[open+label], open, mermaidText(label), closer)
		}
		return ids[open+label]
	}
	edge := func(from, label, to string) {
		if label != "" {
			label = `|"` + mermaidText(label) + `"|`
		}
		if line := from + " -->" + label + " " + to; !drawn[line] {
			drawn[line] = true
			p.line("  %s", line)
		}
	}
	// An object may be guarded on one host and not on another, and then its edges say which.
	guards, differs := map[Object]string{}, map[Object]bool{}
	for _, e := range inv.Hosts {
		guard := fmt.Sprint(e.Access, e.policyNames())
		differs[e.Object] = differs[e.Object] || cmp.Or(guards[e.Object], guard) != guard
		guards[e.Object] = guard
	}
	for _, e := range inv.Hosts {
		via, object := node("([", e.Via(), "])"), node("[", e.Object.String(), "]")
		edge(via, e.Host, object)
		var where string
		if differs[e.Object] {
			where = e.Host + " on " + e.Via()
		}
		for _, judge := range e.Policies {
			edge(object, where, node("{{", judge.Object.String()+": "+strings.Join(judge.Authentication, ", "), "}}"))
		}
		if e.Access != AccessChecked && e.Access != AccessAnonymous {
			edge(object, where, node("((", string(e.Access), "))"))
		}
	}
}

// mermaidText writes as an entity whatever Mermaid could take for syntax, HTML or Markdown.
func mermaidText(text string) string {
	var out strings.Builder
	for _, r := range Safe(text) {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" -./,:", r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	return out.String()
}
