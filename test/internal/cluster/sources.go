package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
)

// The CRDs of the kinds that --source-kinds can add.
const (
	BuildRuns        CRD = "buildruns.shipwright.io"
	GitRepositories  CRD = "gitrepositories.source.toolkit.fluxcd.io"
	HelmRepositories CRD = "helmrepositories.source.toolkit.fluxcd.io"
	OCIRepositories  CRD = "ocirepositories.source.toolkit.fluxcd.io"
)

// StoreUnreadableSecret puts into etcd what a Secret is to an API server that has lost its encryption key.
func (c *Cluster) StoreUnreadableSecret(ctx context.Context, namespace, name string) error {
	body, _ := json.Marshal(map[string][]byte{ // bytes cannot fail
		"key": fmt.Appendf(nil, "/registry/secrets/%s/%s", namespace, name), "value": []byte("k8s:enc:aescbc:v1:lost:"),
	})
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.etcdURL+"/v3/kv/put", bytes.NewReader(body))
	if err != nil {
		return err
	}
	resp, err := probeClient.Do(req)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("etcd answered %s", resp.Status)
	}
	return nil
}
