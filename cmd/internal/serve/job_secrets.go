package serve

import (
	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/informers/secrets"
	"github.com/hostwarden/hostwarden/webhook"
)

func (s *Server) addSourceSecrets() error {
	scope := s.opts.Sources
	store := secrets.NewStore(s.client, scope, s.events.Add)
	s.addCaches(string(options.SourceSecrets), store)
	for _, kind := range scope.Kinds {
		s.webhook.Mutators[kind.Resource.GroupResource()] = webhook.BuildChain(kind, store)
	}
	return nil
}
