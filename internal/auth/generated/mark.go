package generated

import "strconv"

// mark is an RBAC filter of ours that comes before Istio's, and denies nothing. Where a route or its table gives it a
// shadow rule, it leaves that rule's name in the metadata of the requests that match. Its value begins that entry's key.
type mark string

const (
	// checkMark is the entry by which Istio turns its ext_authz filter on. A check that matches writes over ours.
	checkMark mark = "istio_ext_authz_"
	// checked begins the names that do so, and the provider follows it.
	checked = "istio-ext-authz"
	// elsewhere is the value of a port's mark on the other ports. So a rule for that port is wider while there is no mark.
	elsewhere = "elsewhere"
	// markBytes is about what it takes to ask for a mark.
	markBytes = 200
)

func portMark(port int32) mark { return mark("port_" + strconv.Itoa(int(port)) + "_") }

func (m mark) filter() string { return "hostwarden.mark." + string(m) }
func (m mark) key() string    { return string(m) + "shadow_effective_policy_id" }

func (m mark) insert() patch {
	return insertBefore(rbacFilter, m.filter(), typedConfig{ShadowPrefix: m})
}

// set has the mark leave a value on some requests.
func (m mark) set(value string, requests []permission) typedConfig {
	return perRoute(ruleSets{Shadow: deny(map[string]rbacPolicy{value: {requests, []principal{{Any: true}}}})})
}

// markPort goes by route tables, which Istio matches by their listeners' ports whatever Envoy binds. A table that serves
// several ports counts for each.
func markPort(port int32) []patch {
	m := portMark(port)
	all := merge("ROUTE_CONFIGURATION", map[string]typedConfig{m.filter(): m.set(elsewhere, []permission{{Any: true}})})
	own := merge("ROUTE_CONFIGURATION", map[string]typedConfig{m.filter(): perRoute(ruleSets{})})
	own.Match.Table.Port = port
	return []patch{m.insert(), all, own}
}
