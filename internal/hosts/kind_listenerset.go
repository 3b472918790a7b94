package hosts

import "github.com/hostwarden/hostwarden/index"

// ListenerSet holds the hosts of its listeners on its Gateway, where the most specific listener takes a host.
const ListenerSet Kind = "ListenerSet"

func listenerSet() Description {
	return Description{
		Kind:          ListenerSet,
		Plural:        "ListenerSets",
		Resource:      index.ListenerSetResource(),
		Listens:       true,
		FromGateway:   fromListenerSet,
		ReadListeners: index.DecodeWith[index.Gateway],
	}
}

func fromListenerSet(set *index.Gateway) *Object {
	return ListenerSet.fromListeners(set, newParent(string(Gateway), set.Parent.Namespace, set.Parent.Name))
}
