package main

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
)

// authLimits measures what one team's worst input costs the others.
func authLimits(b *bench) error {
	return errors.Join(b.checkLimits(), b.onNewCluster(multipliedPolicy))
}

// multipliedPolicy stores, before hostwarden can refuse it, a small policy whose objects would be huge.
func multipliedPolicy(b *bench) error {
	var listeners []string
	for i := range 64 {
		host := fmt.Sprintf("*.l%d.%[2]s.%[2]s.%[2]s.example.com", i, strings.Repeat("x", 63))
		listeners = append(listeners, fmt.Sprintf(`{name: l%d, port: %d, protocol: HTTP, hostname: %q}`, i, 8000+i, host))
	}
	if err := errors.Join(b.installAuth(), b.ApplyYAML(b.ctx, fmt.Sprintf(`---
{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: wide, namespace: default}, spec: {gatewayClassName: istio, listeners: [%s]}}
---
{apiVersion: hostwarden.io/v1alpha1, kind: AuthPolicy, metadata: {name: wide, namespace: default},
 spec: {targetRef: {kind: Gateway, name: wide}, rules: [%s], authScheme: {authentication: {all: {anonymous: {}}}}}}`,
		strings.Join(listeners, ", "), strings.Repeat("{}, ", 128)))); err != nil {
		return err
	}
	return b.with(cluster.Options{Proxied: true}, func(d *cluster.Deployment) error {
		var state string
		err := d.Replicas[0].WaitFor(b.ctx, func() (err error) {
			state, err = b.Kubectl(b.ctx, "", "get", "authpolicies.hostwarden.io", "wide", "-o", "jsonpath={.status.conditions[*].reason}")
			if state == "" {
				return errors.Join(err, errors.New("the policy has no status"))
			}
			return err
		})
		b.awaitQuiet(d.Replicas[0])
		peak, peakErr := peakMiB(d.Replicas[0])
		stored, storedErr := b.Kubectl(b.ctx, "", "get", "authorizationpolicies", "-o", "name")
		b.report("Peak memory with 128 rules on 64 wildcard listeners", "under 128 MiB; not accepted and open", peak < 128 && (stored != "" || !strings.HasPrefix(state, "Accepted")),
			"%.0f MiB; its conditions' reasons are %s, and it has %d AuthorizationPolicies", peak, strings.ReplaceAll(state, " ", " and "), strings.Count(stored, "\n"))
		return errors.Join(err, peakErr, storedErr)
	})
}

// checkLimits times `hostwarden check` on an input whose cost could grow faster than its size.
func (b *bench) checkLimits() error {
	nested := "when: [" + strings.Repeat("{all: [", 4500) + strings.Repeat("]}", 4500) + "], authentication:"
	policy := strings.Replace(cluster.Policy("deep"), "authentication:", nested, 1)
	cmd := exec.CommandContext(b.ctx, b.hostwarden, "check", "--show-generated", "-")
	cmd.Stdin = strings.NewReader(cluster.Gateway + cluster.Route("deep", "deep.example.com") + policy)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		return err
	}
	b.report("`check` on a scheme nested 9,000 deep", "a short refusal", err != nil && len(out) < 10_000, "%.2f s, %d bytes of output",
		(cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), len(out))
	return nil
}
