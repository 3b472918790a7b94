package serve

import (
	"github.com/hostwarden/hostwarden/cmd/internal/metrics"
	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/informers/authpolicies"
	"github.com/hostwarden/hostwarden/webhook"
)

func (s *Server) addAuth() error {
	opts := s.opts.AuthOptions()
	job := authpolicies.NewJob(s.client, s.opts.Namespace, opts, s.events.Add)
	required, optional := job.Caches()
	for _, c := range required {
		s.addCaches(string(options.Auth), c)
	}
	for _, c := range optional {
		s.addOptionalCaches(string(options.Auth), c)
	}
	s.addTask(job.Run)
	s.addQueue(job.Queue)
	s.webhook.Validators[index.AuthPolicyResource().GroupResource()] = webhook.AuthChain(opts, job.Admit, job)
	routes, parents := webhook.RoutingChain(job.AdmitRoute), webhook.RoutingChain(job.AdmitParent)
	s.webhook.Budgets = webhook.Routes{
		index.RouteResource().GroupResource(): routes, index.GRPCRouteResource().GroupResource(): routes,
		index.GatewayResource().GroupResource(): parents, index.ListenerSetResource().GroupResource(): parents,
	}

	s.metrics.Gauge(metrics.Desc{Name: "hostwarden_leader", Help: "1 on the replica that writes the auth objects, else 0."}, func() float64 {
		if job.Leading() {
			return 1
		}
		return 0
	})
	countPolicies := func(name, condition string, reasons ...string) {
		desc := metrics.Desc{Name: name, Help: "AuthPolicies whose " + condition + " condition is not true, by reason.", Labels: []string{"reason"}}
		for _, reason := range append(reasons, index.ReasonPending) {
			s.metrics.Gauge(desc, func() float64 { return float64(job.Count(condition, reason)) }, reason)
		}
	}
	countPolicies("hostwarden_authpolicies_not_accepted", index.Accepted,
		index.ReasonInvalid, index.ReasonInvalidScheme, index.ReasonTargetNotFound, index.ReasonTargetNotAttached, index.ReasonConflicted,
		index.ReasonOverridden, index.ReasonTooLarge, index.ReasonExceedsRules)
	countPolicies("hostwarden_authpolicies_not_enforced", index.Enforced,
		index.ReasonNotAccepted, index.ReasonNameTaken, index.ReasonWriteFailed, index.ReasonHostsNotReady,
		index.ReasonFilterNotReady, index.ReasonGatewayUnsupported, index.ReasonGatewayFrozen, index.ReasonRuleVoid, index.ReasonUpgrading)
	return nil
}
