package install

import (
	"fmt"
	"testing"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

// TestOnAClusterInUse types the page's commands from top to bottom.
func TestOnAClusterInUse(t *testing.T) {
	in := newInstallation(t, cluster.NeighbourCRDs()...)
	steps := e2e.Blocks(t, "docs/install.md", "On a cluster that is in use")
	shop, blog := in.Namespace(t), in.Namespace(t)
	duplicate := cluster.Proxy(shop, "again", "public", "www.shop.corp.test")
	e2e.Must(t, in.Apply(t.Context(), cluster.Proxy(shop, "www", "public", "www.shop.corp.test"), duplicate,
		cluster.Proxy(shop, "api", "internal", "api.shop.corp.test"), cluster.Proxy(blog, "www", "public", "blog.corp.test")))
	e2e.Contains(t, in.MustShell(t, steps[0]), "[fqdn]", "Mend these")

	var err error
	in.deployment, err = in.Prepare(cluster.Options{Args: []string{"--shutdown-delay=0s"}})
	e2e.Must(t, err)
	e2e.RemoveAtEnd(t, in.deployment)
	e2e.Contains(t, in.MustShell(t, "REGISTRY=registry.example; "+steps[1]), "0 errors, 0 warnings", "/shop.corp.test created", "/blog.corp.test created")
	e2e.Must(t, in.deployment.Adopt(t.Context(), in.manifest()))
	e2e.Must(t, in.deployment.Start(t.Context()))
	trespasser := cluster.Proxy(blog, "sale", "public", "sale.shop.corp.test")
	in.Create(t, trespasser).Admitted(t, "DomainGrant shop.corp.test")

	out, err := in.Shell(t, "sed 's/- "+shop+"/- misspelt/' grants.yaml | hostwarden check --cluster -")
	e2e.Contains(t, fmt.Sprint(out, err), "would strand live hosts", `"api.shop.corp.test" of HTTPProxy`, `"misspelt" does not exist`, "exit status 1")

	if _, err := in.Shell(t, steps[2]); err == nil {
		t.Fatal("it went on to enforce, with errors in the audit")
	}
	in.Delete(t, duplicate)
	in.Delete(t, trespasser)
	in.MustShell(t, steps[2])
	in.roll()
	in.Create(t, trespasser).Refused(t, "DomainGrant shop.corp.test")
	in.Create(t, cluster.Proxy(shop, "sale", "public", "sale.shop.corp.test")).Admitted(t)
}
