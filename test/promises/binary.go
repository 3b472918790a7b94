package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/tools"
)

var (
	commandLine = regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`)
	flagLines   = regexp.MustCompile(`(?m)^  (--?[a-z-]+)( .+)?\n.*?(?:\(default (.*)\))?$`)
	typeLine    = regexp.MustCompile(`(?m)^# TYPE (\w+) (\w+)$`)
	labelPair   = regexp.MustCompile(`(\w+)="([^"]*)"`)
)

// listFlags reads the help of every command.
func listFlags(ctx context.Context, t tree, _ facts) (facts, error) {
	overview, err := tools.Run(ctx, os.TempDir(), nil, t.binary, "help")
	if err != nil {
		return nil, err
	}
	found := facts{}
	for _, command := range commandLine.FindAllStringSubmatch(overview, -1) {
		help, err := tools.Run(ctx, os.TempDir(), nil, t.binary, command[1], "--help")
		if err != nil {
			return nil, err
		}
		found.Insert("command " + command[1])
		for _, flag := range flagLines.FindAllStringSubmatch(help, -1) {
			found.Insert(fmt.Sprintf("%s %s takes %s value, and defaults to %q", command[1], flag[1],
				map[bool]string{true: "no", false: "a"}[flag[2] == ""], flag[3]))
		}
	}
	return found, nil
}

// listMetrics reads the metrics of a replica that has answered one review. Its API server is a stub
// that serves nothing, since every metric is there from the start.
func listMetrics(ctx context.Context, t tree, _ facts) (facts, error) {
	dir, err := os.MkdirTemp("", "hostwarden-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	stub := httptest.NewServer(http.NotFoundHandler())
	defer stub.Close()
	crt, key, err := cluster.SelfSigned(cluster.ServiceName)
	kubeconfig, kubeconfigErr := (&cluster.Cluster{Dir: dir}).WriteKubeconfig(stub.URL, "")
	if err := errors.Join(err, kubeconfigErr,
		os.WriteFile(filepath.Join(dir, "tls.crt"), crt, 0o600), os.WriteFile(filepath.Join(dir, "tls.key"), key, 0o600)); err != nil {
		return nil, err
	}
	address, opsAddress := cluster.FreeAddress(), cluster.FreeAddress()
	replica, err := cluster.StartProcess(filepath.Join(dir, "log"), t.binary, "serve", "--kubeconfig="+kubeconfig,
		"--listen="+address, "--ops-listen="+opsAddress, "--tls-cert-file=tls.crt", "--tls-key-file=tls.key")
	if err != nil {
		return nil, err
	}
	defer replica.Kill()

	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(crt)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: cluster.ServiceName}}}
	var page []byte
	err = replica.WaitFor(ctx, func() error {
		answer, err := client.Post("https://"+address+"/v1/validate", "application/json", strings.NewReader("{}"))
		if err != nil {
			return err
		}
		_, _ = io.Copy(io.Discard, answer.Body)
		_ = answer.Body.Close()
		metrics, err := client.Get("http://" + opsAddress + "/metrics")
		if err != nil {
			return err
		}
		page, err = io.ReadAll(metrics.Body)
		return errors.Join(err, metrics.Body.Close())
	})
	return describeMetrics(string(page)), err
}

func describeMetrics(page string) facts {
	found := facts{}
	for _, family := range typeLine.FindAllStringSubmatch(page, -1) {
		found.Insert("metric " + family[1] + " is a " + family[2])
	}
	for series := range cluster.ParseMetrics(page) {
		name, labels, _ := strings.Cut(series, "{")
		for _, label := range labelPair.FindAllStringSubmatch(labels, -1) {
			// Alerts select by reason. The other values name builds, queues and rules, which come and go.
			found.Insert("metric " + name + " has the label " + label[1])
			if label[1] == "reason" {
				found.Insert("metric " + name + " has the series " + label[0])
			}
		}
	}
	return found
}
