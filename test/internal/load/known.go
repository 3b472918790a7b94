package load

// Named is a shape that has been costly.
type Named struct {
	Name string
	Shape
}

// Known returns them.
func Known() []Named {
	sets := Shape{ListenerSets: 32, Listeners: 64, Routes: 300, Parents: 32, Naming: NoHosts, Policies: 20}
	floor, first, patches := sets, sets, sets
	floor.Floor = true
	first.PoliciesFirst = true
	patches.WildcardListeners, patches.Routes, patches.Rules = true, 60, 16
	own := patches
	own.OwnGateway = true
	return []Named{
		{"32 ListenerSets of 64 hosts, 300 routes on them that name no host, 20 policies", sets},
		{"The same under a policy of the Gateway", floor},
		{"The same with the policies before their routes", first},
		{"The same with wildcards, 60 routes of 16 rules", patches},
		{"The same on the team's own Gateway", own},
		{"100 Secrets of 256 patterns, and 200 builds from 100 clients that match none", Shape{Secrets: 100, Patterns: 256}},
		{"One ListenerSet with a TCP listener, beside 2,000 policies", Shape{Routes: 2000, Policies: 2000, ListenerSets: 1, TCP: true}},
		{"200 policies of 1 MB whose targets are missing", Shape{Policies: 200, PolicyRules: 96, Paths: 64, SchemeBytes: 200_000}},
		{"320 routes with 768 KiB of header matches each", Shape{Routes: 320, Rules: 12, HeaderBytes: 64 << 10}},
		{"Eight namespaces at their room, with 95 routes of 16 hosts and their policies each", Shape{Teams: 8, Routes: 95, Hosts: 16, Policies: 95}},
		{"Eight namespaces at their room, with 730 routes and policies each", Shape{Teams: 8, Routes: 730, Policies: 730}},
	}
}
