package authgen

import (
	"bytes"
	"encoding/json"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
)

// simulation runs the generator as the reconciler does, on events alone, against objects stored as JSON.
type simulation struct {
	*world
	Generator
	view     *Snapshot
	statuses map[id]json.RawMessage
	configs  table[AuthConfig]
	senders  table[AuthorizationPolicy]
	// configsRead and sendersRead are the same objects as Authorino and Istio read them.
	configsRead, sendersRead map[types.NamespacedName]*written
	queue                    []types.NamespacedName
	afterWrite               func()
}

func (s *simulation) AuthConfig(name types.NamespacedName) *AuthConfig {
	return s.configs.objects[name]
}
func (s *simulation) AuthConfigs(key string) []*AuthConfig { return s.configs.find(key) }

func (s *simulation) AuthorizationPolicy(name types.NamespacedName) *AuthorizationPolicy {
	return s.senders.objects[name]
}

func (s *simulation) AuthorizationPolicies(key string) []*AuthorizationPolicy {
	return s.senders.find(key)
}

func (i id) key() types.NamespacedName {
	return types.NamespacedName{Namespace: i.namespace, Name: i.name}
}

func (s *simulation) enqueue(policies []*index.AuthPolicy) {
	for _, p := range policies {
		s.queue = append(s.queue, NameOf(&p.Meta))
	}
}

// change makes one random change, and queues what its event would.
func (s *simulation) change(mayDelete bool) {
	namespace, remove := pick(s.world, namespaces...), mayDelete && s.IntN(4) == 0
	switch s.IntN(8) {
	case 0:
		s.trusted[namespace] = !s.trusted[namespace]
		s.view.PutNamespace(must(index.Decode[index.Namespace](s.namespaceJSON(namespace))))
		s.enqueue(s.InNamespace(namespace))
	case 1, 2:
		i := id{namespace, pick(s.world, "g", "h")}
		s.gateways[i] = s.newGateway()
		gateway := must(index.Decode[index.Gateway](s.gatewayJSON(i)))
		if s.view.PutGateway(gateway); remove {
			delete(s.gateways, i)
			s.view.gateways.remove(i.key())
		}
		s.enqueue(s.OnGateway(gateway))
	case 3, 4:
		i := id{namespace, pick(s.world, "r", "s", "t")}
		s.routes[i] = s.newRoute()
		route := must(index.Decode[index.Route](s.routeJSON(i)))
		if s.view.PutRoute(route); remove {
			delete(s.routes, i)
			s.view.routes.remove(i.key())
		}
		s.enqueue(s.OnRoute(route))
	default:
		i := id{namespace, pick(s.world, "o", "p", "q")}
		s.policies[i] = s.newPolicy(s.policies[i])
		if s.putPolicy(i); remove {
			delete(s.policies, i)
			delete(s.statuses, i)
			s.view.policies.remove(i.key())
			s.enqueue(s.Losers(i.key()))
		}
	}
}

func (s *simulation) putPolicy(i id) {
	s.view.PutPolicy(must(index.Decode[index.AuthPolicy](s.policyJSON(i, s.statuses[i]))))
	s.queue = append(s.queue, i.key())
}

// settle works the queue in random order, one round of writes at a time, and reports whether it ran dry.
func (s *simulation) settle() bool {
	for range 500 {
		slices.SortFunc(s.queue, func(a, b types.NamespacedName) int { return bytes.Compare([]byte(a.String()), []byte(b.String())) })
		if s.queue = slices.Compact(s.queue); len(s.queue) == 0 {
			return true
		}
		n := s.IntN(len(s.queue))
		name := s.queue[n]
		s.queue = slices.Delete(s.queue, n, n+1)
		s.sync(name)
	}
	return false
}

// sync reports whether there was anything to do.
func (s *simulation) sync(name types.NamespacedName) bool {
	result := Gone(name)
	if p := s.view.Policy(name.Namespace, name.Name); p != nil {
		result = s.Recover(s.Generate(p), s)
	}
	s.enqueue(s.Dependents(result))
	plan := s.Plan(result, s)
	if !plan.Empty() || plan.Waiting {
		s.queue = append(s.queue, name)
	}
	if !plan.Empty() {
		s.write(plan)
		return true
	}
	if result.Policy != nil {
		i := id{name.Namespace, name.Name}
		if status := must(json.Marshal(result.Status(plan, "", time.Unix(1, 0).UTC()))); !bytes.Equal(status, s.statuses[i]) {
			s.statuses[i] = status
			s.putPolicy(i)
			return true
		}
	}
	return plan.Waiting
}

func (s *simulation) write(plan *Plan) {
	if config := plan.PutConfig; config != nil {
		withDefaults := func() []byte {
			return bytes.ReplaceAll(must(json.Marshal(config)), []byte(`"anonymous"`), []byte(`"priority":0,"anonymous"`))
		}
		if !config.Sealed() {
			config.Seal(must(index.Decode[AuthConfig](withDefaults())))
		}
		before, after := s.AuthConfig(config.NamespacedName()), store[AuthConfig](s.configsRead, config.NamespacedName(), withDefaults())
		s.configs.put(after.NamespacedName(), after, AuthConfigKeys(after))
		s.configChanged(before, after)
	}
	for _, policy := range plan.PutPolicies {
		stored := store[AuthorizationPolicy](s.sendersRead, policy.NamespacedName(), must(json.Marshal(policy)))
		s.senders.put(stored.NamespacedName(), stored, AuthorizationPolicyKeys(stored))
		s.afterWrite()
	}
	for _, policy := range plan.DeletePolicies {
		s.senders.remove(policy.NamespacedName())
		delete(s.sendersRead, policy.NamespacedName())
		s.afterWrite()
	}
	if config := plan.DeleteConfig; config != nil {
		s.configs.remove(config.NamespacedName())
		delete(s.configsRead, config.NamespacedName())
		s.configChanged(config, nil)
	}
}

func (s *simulation) configChanged(before, after *AuthConfig) {
	for _, neighbour := range Neighbours(s, before, after) {
		s.queue = append(s.queue, neighbour.Owner)
	}
	s.afterWrite()
}

func store[T any](read map[types.NamespacedName]*written, name types.NamespacedName, raw []byte) *T {
	read[name] = new(written)
	must(0, json.Unmarshal(raw, read[name]))
	return must(index.Decode[T](raw))
}
