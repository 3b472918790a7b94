package spec

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// One Authorino serves every team. This file keeps a scheme from stalling the others, or reading their Secrets.

const (
	// maxLoadMillis bounds how long a scheme may keep Authorino, which loads one AuthConfig at a time, from the next.
	maxLoadMillis = 30_000
	// defaultMillis is Authorino's timeout where a scheme gives none.
	defaultMillis = 5_000
)

// method is the settings of one way to authenticate, fetch or authorize, or of a client within that.
type method struct {
	Fields
	// kind is such as jwt, and path leads to it from the top of the scheme.
	kind string
	path []string
}

func methodsOf(scheme json.RawMessage) (all []method) {
	var within func(parent Fields, path []string, kinds ...string)
	within = func(parent Fields, path []string, kinds ...string) {
		for _, kind := range kinds {
			if parent[kind] != nil {
				m := method{FieldsOf(parent[kind]), kind, append(slices.Clip(path), kind)}
				all = append(all, m)
				within(m.Fields, m.path, "externalPolicy", "oauth2")
			}
		}
	}
	top := FieldsOf(scheme)
	for _, section := range []string{"authentication", "metadata", "authorization", "callbacks"} {
		entries := FieldsOf(top[section])
		for _, name := range entries.Names() {
			within(FieldsOf(entries[name]), []string{section, name}, "apiKey", "x509", "jwt", "oauth2Introspection",
				"kubernetesTokenReview", "http", "userInfo", "uma", "opa", "kubernetesSubjectAccessReview")
		}
	}
	return all
}

func (m method) field() string {
	return fmt.Sprintf("spec.authScheme.%s[%q].%s", m.path[0], m.path[1], strings.Join(m.path[2:], "."))
}

// timeout is in milliseconds, and not positive for one that has no end.
func (m method) timeout() float64 {
	millis := float64(defaultMillis)
	if raw := m.Fields["timeout"]; raw != nil {
		_ = json.Unmarshal(raw, &millis) // the AuthConfig CRD refuses what is no number
	}
	return millis
}

func (m method) waitsAtLoad() bool {
	return m.kind == "uma" || m.kind == "externalPolicy" || m.kind == "jwt" && m.Fields["issuerUrl"] != nil
}

// loadMillis returns how long Authorino may wait for the method while it loads a scheme.
func (m method) loadMillis() float64 {
	switch {
	case !m.waitsAtLoad():
		return 0
	case m.kind == "uma":
		return defaultMillis // it asks before it has read the timeout
	}
	return m.timeout()
}

func (o Options) readsOthers(m method, namespace string) bool {
	return string(m.Fields["allNamespaces"]) == "true" && !slices.Contains(o.PlatformNamespaces, namespace)
}

func (o Options) checkNeighbours(scheme json.RawMessage, namespace string) *Problem {
	wait := 0.0
	for _, m := range methodsOf(scheme) {
		wait += m.loadMillis()
		if m.timeout() <= 0 {
			return Invalid("%s.timeout: lets Authorino wait for ever, and load no other team's scheme meanwhile; "+
				"give it some milliseconds, or leave it out for %d", m.field(), defaultMillis)
		}
		if o.readsOthers(m, namespace) {
			return Invalid("%s.allNamespaces: reads other teams' Secrets, which the scheme could then send anywhere; "+
				"remove it and keep the Secrets in namespace %s, or have that added to --platform-namespaces", m.field(), namespace)
		}
	}
	if wait > maxLoadMillis {
		return Invalid("spec.authScheme: Authorino may wait %.0f ms for its issuers, uma servers and external policies, and loads no other "+
			"team's scheme meanwhile; give them a shorter timeout, or use fewer, so that the sum is at most %d", wait, maxLoadMillis)
	}
	return nil
}
