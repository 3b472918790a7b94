package external

import (
	"cmp"

	"github.com/hostwarden/hostwarden/internal/hosts"
)

// nginx finds ingress-nginx's forward auth, basic or digest auth, and client certificates.
func nginx(p Place) (guards []Guard) {
	if hosts.Kind(p.Root.Kind) != hosts.Ingress || !p.mayBe("nginx") {
		return nil
	}
	annotation := func(name string) string { return p.Root.Metadata.Annotations["nginx.ingress.kubernetes.io/"+name] }
	for _, by := range []string{"auth-url", "auth-type"} {
		if annotation(by) != "" {
			// With satisfy: any, an allowed address needs no login.
			guards = append(guards, Guard{p.Root, by, annotation("satisfy") == "any"})
		}
	}
	if annotation("auth-tls-secret") != "" && cmp.Or(annotation("auth-tls-verify-client"), "on") == "on" && p.TLS {
		guards = append(guards, Guard{p.Root, "auth-tls-secret", annotation("ssl-redirect") == "false"})
	}
	return guards
}
