package serve

import (
	"crypto/tls"
	"errors"
	"fmt"

	"github.com/hostwarden/hostwarden/certs"
)

func (s *Server) addCertificates() error {
	if s.opts.TLSCertFile == "" {
		return errors.New("--tls-cert-file: needed")
	}
	pair, err := certs.LoadKeyPair(s.opts.TLSCertFile, s.opts.TLSKeyFile)
	if err != nil {
		return fmt.Errorf("--tls-cert-file and --tls-key-file: %w", err)
	}
	s.addTask(pair.Run)
	s.webhook.Certificate = func() (*tls.Certificate, error) { return pair.Current(), nil }
	return nil
}
