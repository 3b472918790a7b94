package auth

import (
	"context"
	"strings"
	"testing"

	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

func TestAnAnonymousPolicyOpensNoMoreThanItNames(t *testing.T) {
	serve(t)
	suite.PlayAuthorino(t)
	s := newSite(t)
	s.gateway("public", wildcard)
	s.route("shop", "hostnames: [api.corp.test]")
	health := s.policy("health", "shop", "rules: [{paths: [/health]}], "+anonymous)
	suite.Create(t, health).Admitted(t, pathGap)
	wantCondition(t, health, "Enforced", "Enforced")

	e2e.Must(t, suite.Create(t, s.policy("all", "Gateway/public", keys)).Err)
	wantCondition(t, health, "Accepted", "ExceedsRules")
	wantAnswer(t, "GET http://api.corp.test/admin", "is denied")
	wantAnswer(t, "GET http://api.corp.test/health", "is checked, but anonymously")
	suite.Delete(t, health)
	refusedSoon(t, health, "needs no credential")
}

func TestCommandsGoByTheStoredObjects(t *testing.T) {
	d := serve(t)
	suite.PlayAuthorino(t)
	s := newSite(t)
	wantCondition(t, s.guard("shop", "a.com"), "Enforced", "Enforced")
	d.Replicas[0].Stop()
	e2e.Must(t, d.ReportReady(t.Context(), 0))
	s.route("shop", "hostnames: [a.com, b.com]")
	for _, args := range [][]string{{"explain", "request", "GET", "http://b.com/"}, {"hosts", "-o", "wide"}} {
		if out := command(t, args...); strings.Contains(out, "is checked") || !strings.Contains(out, "has not caught up") {
			t.Errorf("%s prints:\n%s", args[0], out)
		}
	}
	e2e.Contains(t, command(t, "audit"), "has not caught up", "no replica is ready", "no replica holds the Lease")
	_, err := suite.Kubectl(context.Background(), "", "delete", "validatingwebhookconfiguration", "hostwarden")
	e2e.Must(t, err)
	e2e.Contains(t, command(t, "audit"), "no ValidatingWebhookConfiguration calls it")
}
