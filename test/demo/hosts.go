package main

import (
	"fmt"
	"strings"
	"sync"
)

const hostExamples = "manifests/examples/hosts/"

func showHosts(s *show) {
	s.say("Unique hosts. Team A takes shop.example.com.")
	s.kubectl("created", "apply", "-f", hostExamples+"00-namespaces.yaml", "-f", hostExamples+"shop.yaml")
	s.say("Team B asks for the same host, which would take both offline.")
	s.kubectl("is held by HTTPProxy team-a/shop", "apply", "-f", hostExamples+"duplicate.yaml")
	s.say("In the class of another Contour the host is free.")
	s.kubectl("created", "apply", "-f", hostExamples+"internal.yaml")
	s.say("A class that no Contour serves.")
	s.kubectl("is not allowed", "apply", "-f", hostExamples+"wrong-class.yaml")
	s.say("Team B tries an Ingress, which would take a path of team A's host. That is guarded by default.")
	s.kubectl("is held by HTTPProxy team-a/shop", "apply", "-f", hostExamples+"ingress.yaml")
	s.say("The platform team grants the domain to team A, and so the hosts below it are closed to team B too.")
	s.kubectl("created", "apply", "-f", hostExamples+"grant.yaml")
	s.kubectl("shop.example.com", "get", "domaingrants")
	s.kubectl("DomainGrant shop does not give", "apply", "-f", hostExamples+"login.yaml")
	s.say("Two teams split one host. Team B is granted /v1/orders, and team A cannot reach below it.")
	s.kubectl("httproute.gateway.networking.k8s.io/orders created", "apply", "-f", hostExamples+"paths.yaml")
	s.kubectl("of DomainGrant api-orders", "apply", "-f", hostExamples+"wrong-path.yaml")
	s.say("A race: six kubectl processes ask three replicas for sale.example.com at once.")
	showRace(s)
	s.say("What was stored.")
	s.kubectl("sale.example.com", "get", "httpproxies", "-A", "-o",
		"custom-columns=NAMESPACE:.metadata.namespace,NAME:.metadata.name,CLASS:.spec.ingressClassName,HOST:.spec.virtualhost.fqdn")
}

func showRace(s *show) {
	if s.err != nil {
		return
	}
	const manifest = `{"apiVersion": "projectcontour.io/v1", "kind": "HTTPProxy", "metadata": {"name": "sale-%d", "namespace": "team-b"},
		"spec": {"ingressClassName": "public", "virtualhost": {"fqdn": "sale.example.com"}}}`
	outputs := make([]string, 6)
	var racers sync.WaitGroup
	for i := range outputs {
		racers.Go(func() { outputs[i], _ = s.cluster.Kubectl(s.ctx, fmt.Sprintf(manifest, i), "create", "-f", "-") })
	}
	racers.Wait()
	winners, losers := 0, 0
	for i, out := range outputs {
		if _, refusal, refused := strings.Cut(out, "denied the request: "); refused {
			losers++
			out = "refused: " + refusal
		} else if strings.HasSuffix(out, " created\n") {
			winners++
		}
		fmt.Printf("sale-%d: %s", i, out)
	}
	if winners != 1 || losers != len(outputs)-1 {
		s.err = fmt.Errorf("the race had %d winners and %d refusals", winners, losers)
	}
}
