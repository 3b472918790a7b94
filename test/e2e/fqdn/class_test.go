package fqdn

import (
	"testing"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
)

const (
	contourAnnotation = "projectcontour.io/ingress.class"
	ingressAnnotation = "kubernetes.io/ingress.class"
)

func TestClassRule(t *testing.T) {
	tm := newTeam(t)
	retired := cluster.Proxy(tm.ns, "retired", "old", tm.host("retired"))
	retired.SetFinalizers([]string{"example.com/keep"})
	s.Create(t, retired).Admitted(t)
	serve(t, cluster.Options{Values: []string{"fqdn.ingressClasses={public,internal}"}})

	t.Run("unknown and unset classes are refused, and reserve nothing", func(t *testing.T) {
		s.Create(t, cluster.Proxy(tm.ns, "a", "pubilc", tm.host("a"))).Refused(t, `ingress class "pubilc" is not allowed; use one of: internal, public`)
		s.Create(t, cluster.Proxy(tm.ns, "a", "", "")).Refused(t, "the ingress class is not set", "internal, public")
		if l := awaitLedger(t, 0); l.Version != 1 {
			t.Errorf("the ledger has format %d", l.Version)
		}
	})
	t.Run("annotations come before the field", func(t *testing.T) {
		proxy := cluster.Proxy(tm.ns, "b", "public", tm.host("b"))
		proxy.SetAnnotations(map[string]string{ingressAnnotation: "other"})
		s.Create(t, proxy).Refused(t, `ingress class "other" is not allowed`)
		proxy.SetAnnotations(map[string]string{contourAnnotation: "internal"})
		s.Create(t, proxy).Admitted(t, `spec.ingressClassName ("public") is ignored: Contour takes the class from annotation projectcontour.io/ingress.class ("internal")`)
		s.Create(t, cluster.Proxy(tm.ns, "c", "internal", tm.host("b"))).Refused(t, "is held by HTTPProxy "+tm.ns+"/b")
		s.Create(t, cluster.Proxy(tm.ns, "c", "public", tm.host("b"))).Admitted(t)
	})
	t.Run("a change to an annotation alone is reviewed", func(t *testing.T) {
		b := tm.proxy("b", "")
		s.Patch(t, b, `{"metadata":{"annotations":{"`+contourAnnotation+`":"other"}}}`).Refused(t, `"other" is not allowed`)
		s.Patch(t, b, `{"metadata":{"annotations":{"`+contourAnnotation+`":""}}}`).Refused(t, "is held by HTTPProxy "+tm.ns+"/c")
		s.Patch(t, b, `{"metadata":{"annotations":null}}`).Refused(t, "is held by HTTPProxy "+tm.ns+"/c")
		s.Patch(t, tm.proxy("c", ""), `{"metadata":{"annotations":{"`+ingressAnnotation+`":"internal"}}}`).Refused(t, "is held by HTTPProxy "+tm.ns+"/b")
	})
	t.Run("an object in a retired class can go, but not change", func(t *testing.T) {
		tm.move("retired", "elsewhere").Refused(t, `"old" is not allowed`)
		// This annotation reaches the webhook, and leaves the class as it is.
		s.Patch(t, retired, `{"metadata":{"annotations":{"`+ingressAnnotation+`":"old"}}}`).Admitted(t)
		s.Delete(t, retired)
		s.Patch(t, retired, `{"metadata":{"finalizers":null}}`).Admitted(t)
		if _, err := s.Get(t, retired); err == nil {
			t.Error("it still exists")
		}
	})
}

func TestClassGroupsAndDefault(t *testing.T) {
	tm := newTeam(t)
	serve(t, cluster.Options{Values: []string{"fqdn.ingressClasses={a+b,c}", "fqdn.defaultIngressClass=b"}})
	s.Create(t, cluster.Proxy(tm.ns, "unset", "", tm.host("x"))).Admitted(t)
	s.Create(t, cluster.Proxy(tm.ns, "a", "a", tm.host("x"))).Refused(t, `in class "a+b" is held by HTTPProxy `+tm.ns+"/unset")
	s.Create(t, cluster.Proxy(tm.ns, "c", "c", tm.host("x"))).Admitted(t)
	s.Patch(t, tm.proxy("unset", ""), `{"spec":{"ingressClassName":"a"}}`).Admitted(t)
	s.Patch(t, tm.proxy("unset", ""), `{"spec":{"ingressClassName":"c"}}`).Refused(t, "is held by HTTPProxy "+tm.ns+"/c")
}

func TestClusterWideUniqueness(t *testing.T) {
	tm := newTeam(t)
	serve(t, cluster.Options{Values: []string{"fqdn.ingressClasses={a,b}", "fqdn.uniqueness=cluster"}})
	s.Create(t, cluster.Proxy(tm.ns, "a", "a", tm.host("x"))).Admitted(t)
	s.Create(t, cluster.Proxy(tm.ns, "b", "b", tm.host("x"))).Refused(t, `host "`+tm.host("x")+`" is held by`)
}

// During a rollout one replica may take a+b for one Contour while another still takes them for two.
func TestClaimsAreReadWithTheReadersGroups(t *testing.T) {
	tm := newTeam(t)
	d := serve(t, cluster.Options{Replicas: 2, Values: []string{"fqdn.ingressClasses={contour,other}"}})
	bystander(t, vetoAll)
	grouped := d.Replicas[1]
	grouped.Stop()
	tm.createWatched("pending", "x").Refused(t, "vetoed")

	grouped.Args = append(grouped.Args, "--ingress-classes=contour+other")
	if err := grouped.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	d.Only(grouped)
	s.Create(t, cluster.Proxy(tm.ns, "b", "other", tm.host("x"))).Refused(t, `in class "contour+other" is reserved for HTTPProxy `+tm.ns+"/pending")
	d.Only(d.Replicas[0])
	s.Create(t, cluster.Proxy(tm.ns, "b", "other", tm.host("x"))).Admitted(t)
}
