package certs

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/cert"
	"k8s.io/klog/v2"
)

const reloadInterval = time.Second

// Files holds what some files parse to. It follows their content, not their inodes or times, so the
// symlink swap of a mounted Secret is a change like any other.
type Files[T any] struct {
	paths   []string
	parse   func(contents [][]byte) (*T, error)
	current atomic.Pointer[T]
	// loaded is the content behind current.
	loaded [][]byte
}

// LoadKeyPair reads a PEM certificate chain and its key.
func LoadKeyPair(certFile, keyFile string) (*Files[tls.Certificate], error) {
	return load(func(contents [][]byte) (*tls.Certificate, error) {
		pair, err := tls.X509KeyPair(contents[0], contents[1])
		return &pair, err
	}, certFile, keyFile)
}

// LoadPool reads PEM certificates of authorities.
func LoadPool(file string) (*Files[x509.CertPool], error) {
	return load(func(contents [][]byte) (*x509.CertPool, error) { return cert.NewPoolFromBytes(contents[0]) }, file)
}

func load[T any](parse func([][]byte) (*T, error), paths ...string) (*Files[T], error) {
	f := &Files[T]{paths: paths, parse: parse}
	_, err := f.reload()
	return f, err
}

// Current returns the last content that was good.
func (f *Files[T]) Current() *T { return f.current.Load() }

// Run reloads the files until ctx ends. A half-written or mismatched set leaves the last good one in use.
func (f *Files[T]) Run(ctx context.Context) {
	logger := klog.FromContext(ctx)
	reported := ""
	wait.UntilWithContext(ctx, func(context.Context) {
		changed, err := f.reload()
		switch {
		case err == nil:
			reported = ""
		case err.Error() != reported:
			reported = err.Error()
			logger.Error(err, "Cannot reload certificate files; keeping the last good ones", "files", f.paths)
		}
		if changed {
			logger.Info("Reloaded certificate files", "files", f.paths)
		}
	}, reloadInterval)
}

func (f *Files[T]) reload() (changed bool, err error) {
	contents := make([][]byte, len(f.paths))
	for i, path := range f.paths {
		contents[i], err = os.ReadFile(path)
		if err != nil {
			return false, err
		}
	}
	if slices.EqualFunc(contents, f.loaded, bytes.Equal) {
		return false, nil
	}
	parsed, err := f.parse(contents)
	if err != nil {
		return false, err
	}
	f.loaded = contents
	f.current.Store(parsed)
	return true, nil
}
