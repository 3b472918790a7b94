package grants

import (
	"slices"
	"strings"
)

// The Public Suffix List would be a sixth dependency, and is never complete. So no grant is for a name
// that the team does not use itself, unless that name is well below any registry's.

// registryLabels are those under which a country's registry hands out names, as in co.uk.
var registryLabels = strings.Fields("ac co com edu go gob gouv gov gv in k12 ltd me mil ne net nhs nom or org plc police sch web")

// hostingDomains hand out names to anyone, at any depth.
var hostingDomains = strings.Fields(`amazonaws.com appdomain.cloud appspot.com aroapp.io azure.com azurecontainerapps.io azurewebsites.net
	cloudfront.net duckdns.org fly.dev github.io gitlab.io herokuapp.com netlify.app nip.io on.aws openshiftapps.com pages.dev run.app
	sslip.io vercel.app windows.net workers.dev xip.io cluster.local`)

// isPublicSuffix reports whether a name is known to be one under which strangers have theirs.
func isPublicSuffix(name string) bool {
	labels := strings.Split(name, ".")
	underCountry := len(labels) == 2 && len(labels[1]) == 2 && slices.Contains(registryLabels, labels[0])
	return len(labels) == 1 || underCountry || slices.Contains(hostingDomains, name)
}

// mayGather reports whether one grant may be for a name that no object uses, in place of several below it.
func mayGather(name string) bool {
	_, parent, _ := strings.Cut(name, ".")
	hosted := slices.ContainsFunc(hostingDomains, func(domain string) bool { return strings.HasSuffix(name, "."+domain) })
	return parent != "" && !isPublicSuffix(parent) && !hosted && !mayBeRegistry(parent)
}

// mayBeRegistry reports whether a name is a short label under a country, which may be a registry's that we do not know.
func mayBeRegistry(name string) bool {
	labels := strings.Split(name, ".")
	return len(labels) == 2 && len(labels[1]) == 2 && len(labels[0]) <= 3
}
