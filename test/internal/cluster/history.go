package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
)

// FollowEtcd calls visit for every write under a key prefix, in order and from the first, until ctx
// ends. A deletion has no value. Unlike a watch on the API server, it has no gap when that restarts.
func (c *Cluster) FollowEtcd(ctx context.Context, prefix string, visit func(key string, value []byte)) error {
	end := []byte(prefix)
	end[len(end)-1]++
	request, err := json.Marshal(map[string]any{"create_request": map[string]any{"key": []byte(prefix), "range_end": end, "start_revision": 1}})
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.etcdURL+"/v3/watch", bytes.NewReader(request))
	if err != nil {
		return err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	for dec := json.NewDecoder(resp.Body); ; {
		var message struct {
			Result struct {
				Canceled bool
				Events   []struct{ KV struct{ Key, Value []byte } }
			}
		}
		if err := dec.Decode(&message); err != nil {
			return err
		}
		if message.Result.Canceled {
			return errors.New("etcd has cancelled the watch")
		}
		for _, event := range message.Result.Events {
			visit(string(event.KV.Key), event.KV.Value)
		}
	}
}
