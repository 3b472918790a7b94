package index

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

// PublicAnnotation gives the reason why a route is meant to be open.
const PublicAnnotation = "hostwarden.io/public"

// Route is what hostwarden keeps of an HTTPRoute or a GRPCRoute, with the API's defaults applied.
type Route struct {
	Meta
	Generation int64
	// Hosts is never empty: a route without hostnames has AnyHost.
	Hosts   []string
	Parents []Parent
	// OtherParents names the parents that are neither a Gateway nor a ListenerSet, each as "Kind name".
	OtherParents []string
	// Matches is never empty. Those of a GRPCRoute are given as the paths that they come to.
	Matches []RouteMatch
	// ListenerSets are the parents of that kind, each in the field Gateway.
	ListenerSets []Parent
	// RuleNames has one entry for each rule, which is empty if the rule has no name.
	RuleNames []string
	GRPC      bool
	// SolvesOrRedirects says that every rule only answers ACME challenges, or redirects to the same host and path.
	SolvesOrRedirects bool
	// OnlyRedirects says that no rule passes a request on.
	OnlyRedirects bool
	// OnlySolves says that every rule only answers ACME challenges: by exact paths, and with no filter.
	OnlySolves bool
	// CORS says that some rule has that filter.
	CORS bool
	// BadExpression names the first regular expression that Envoy would refuse, and says why.
	BadExpression string
	// Public is the value of PublicAnnotation.
	Public string
	Marks  *Marks
}

// Kind returns HTTPRoute or GRPCRoute.
func (r *Route) Kind() string {
	if r.GRPC {
		return GRPCRouteKind
	}
	return RouteKind
}

// String returns "Kind namespace/name".
func (r *Route) String() string { return r.Kind() + " " + r.ID() }

// Parent is a route's reference to a Gateway. An empty Section or a zero Port allows any listener.
type Parent struct {
	Gateway types.NamespacedName
	Section string
	Port    int32
	// NoNamespace says that the reference leaves its namespace out.
	NoNamespace bool
}

// RouteMatch is one way in which a request can match a route. An empty Method allows any.
type RouteMatch struct {
	Method   string
	PathType string
	Path     string
	// Conditions is nil unless the match looks at headers or query parameters. It is empty but in a FullRoute.
	Conditions *MatchConditions
	// Rule is the position of the match's rule.
	Rule int
}

// MatchConditions is what a match asks of headers and query parameters.
type MatchConditions struct {
	// Headers has the value of each, by its lower-cased name. A regular expression gives an empty one.
	Headers     map[string]string
	QueryParams int
}

// The types of a path match.
const (
	PathExact      = "Exact"
	PathPrefix     = "PathPrefix"
	PathExpression = "RegularExpression"
)

type wireRouteRule struct {
	wireAction
	Name    string      `json:"name"`
	Matches []wireMatch `json:"matches"`
}

type wireMatch struct {
	// Method is a string in an HTTPRoute, and a wireGRPCMethod in a GRPCRoute.
	Method      json.RawMessage `json:"method"`
	Path        wireValue       `json:"path"`
	Headers     []wireValue     `json:"headers"`
	QueryParams []wireValue     `json:"queryParams"`
}

// wireValue is what a match asks of the path, a header or a query parameter.
type wireValue struct {
	Type  string  `json:"type"`
	Name  string  `json:"name"`
	Value *string `json:"value"`
}

// text applies the default of a path.
func (w wireValue) text() string { return *cmp.Or(w.Value, new("/")) }

type wireGRPCMethod struct {
	Type    string `json:"type"`
	Service string `json:"service"`
	Method  string `json:"method"`
}

func (w wireMatch) slim() (RouteMatch, error) {
	m := RouteMatch{PathType: Shared(cmp.Or(w.Path.Type, PathPrefix)), Path: w.Path.text()}
	if w.Method != nil && json.Unmarshal(w.Method, &m.Method) != nil {
		var grpc wireGRPCMethod
		if json.Unmarshal(w.Method, &grpc) != nil {
			return m, errors.New("spec.rules.matches.method has a value of the wrong type")
		}
		m.PathType, m.Path = grpc.path()
	}
	if len(w.Headers)+len(w.QueryParams) > 0 {
		m.Conditions = unreadConditions
	}
	return m, nil
}

// unreadConditions stands for those of every match in the server, where no decision rests on their text.
var unreadConditions = &MatchConditions{}

func (w wireMatch) conditions() *MatchConditions {
	c := &MatchConditions{Headers: map[string]string{}, QueryParams: len(w.QueryParams)}
	for _, header := range slices.Backward(w.Headers) { // the first of a name counts
		value := header.text()
		if cmp.Or(header.Type, PathExact) != PathExact {
			value = ""
		}
		c.Headers[strings.ToLower(header.Name)] = value
	}
	return c
}

// path follows Istio, which routes gRPC by the path /service/method.
func (w wireGRPCMethod) path() (pathType, path string) {
	switch {
	case w.Service+w.Method == "":
		return PathPrefix, "/"
	case cmp.Or(w.Type, PathExact) != PathExact || w.Service == "":
		return PathExpression, "/" + cmp.Or(w.Service, "[^/]+") + "/" + cmp.Or(w.Method, ".+")
	case w.Method == "":
		return PathPrefix, "/" + w.Service
	}
	return PathExact, "/" + w.Service + "/" + w.Method
}

// FullRoute is a Route with the text of its conditions, by which the commands tell which route serves a request.
type FullRoute struct{ Route }

// Fill implements Slim.
func (r *FullRoute) Fill(decode func(wire any) error) error { return r.fill(decode, true) }

// Fill implements Slim.
func (r *Route) Fill(decode func(wire any) error) error { return r.fill(decode, false) }

func (r *Route) fill(decode func(wire any) error, full bool) error {
	var wire struct {
		Kind     string       `json:"kind"`
		Metadata wireSpecMeta `json:"metadata"`
		Spec     struct {
			Hostnames  []string `json:"hostnames"`
			ParentRefs []struct {
				wireKind
				Namespace   string `json:"namespace"`
				Name        string `json:"name"`
				SectionName string `json:"sectionName"`
				Port        int32  `json:"port"`
			} `json:"parentRefs"`
			Rules []wireRouteRule `json:"rules"`
		} `json:"spec"`
	}
	if err := decode(&wire); err != nil {
		return err
	}
	r.Meta, r.Generation = wire.Metadata.Slim(), wire.Metadata.Generation
	r.Hosts, r.GRPC = orOne(wire.Spec.Hostnames, AnyHost), wire.Kind == GRPCRouteKind
	for _, ref := range wire.Spec.ParentRefs {
		name := types.NamespacedName{Namespace: Shared(cmp.Or(ref.Namespace, r.Namespace)), Name: Shared(ref.Name)}
		ref.Kind = cmp.Or(ref.Kind, GatewayKind)
		switch parent := (Parent{name, ref.SectionName, ref.Port, ref.Namespace == ""}); {
		case ref.is(GatewayKind):
			r.Parents = append(r.Parents, parent)
		case ref.is(ListenerSetKind):
			r.ListenerSets = append(r.ListenerSets, parent)
		default:
			r.OtherParents = append(r.OtherParents, ref.Kind+" "+ref.Name)
		}
	}
	r.Marks, r.Public = wire.Metadata.Marks(), Clip(strings.TrimSpace(wire.Metadata.Annotations[PublicAnnotation]))
	r.SolvesOrRedirects, r.OnlyRedirects, r.OnlySolves = true, true, true
	for i, rule := range orOne(wire.Spec.Rules, wireRouteRule{}) {
		r.SolvesOrRedirects = r.SolvesOrRedirects && rule.solvesOrRedirects()
		r.OnlyRedirects = r.OnlyRedirects && rule.onlyRedirects()
		r.OnlySolves = r.OnlySolves && rule.onlySolves()
		r.CORS = r.CORS || rule.hasFilter("CORS")
		r.RuleNames = append(r.RuleNames, rule.Name)
		for j, match := range orOne(rule.Matches, wireMatch{}) {
			m, err := match.slim()
			if err != nil {
				return err
			}
			if field, why := match.badExpression(m); why != "" && r.BadExpression == "" {
				r.BadExpression = fmt.Sprintf("spec.rules[%d].matches[%d].%s: %s", i, j, field, why)
			}
			if full && m.Conditions != nil {
				m.Conditions = match.conditions()
			}
			m.Rule = i
			r.Matches = append(r.Matches, m)
		}
	}
	r.Parents, r.Matches, r.RuleNames = sharedParents.of(r.Parents), sharedMatches.of(r.Matches), sharedNames.of(r.RuleNames)
	return nil
}

// Most routes have one parent, and many one rule, that others have too.
var (
	sharedParents sharedLists[Parent]
	sharedMatches sharedLists[RouteMatch]
	sharedNames   sharedLists[string]
)

func orOne[T any](list []T, fallback T) []T {
	if len(list) == 0 {
		return []T{fallback}
	}
	return list
}
