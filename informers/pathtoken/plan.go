package pathtoken

import (
	"encoding/json"
	"time"
)

// renewAt returns when a configuration needs a new token: at once, with the zero time, if a path has none that we wrote.
// It returns false if the configuration has no path that we keep.
func (o Options) renewAt(c *config) (at time.Time, kept bool) {
	stored := c.expiries()
	for _, hook := range o.keptHooks(c) {
		path := hook.ClientConfig.Service.Path
		until, written := stored[path]
		if isPlain(path) || !written {
			return time.Time{}, true
		}
		at, kept = until.Add(-o.grace()), true
	}
	return at, kept
}

// afterOutage brings a renewal forward, unless the token was written well after an outage ended. It waits for the grace,
// since calls go on failing until the Service has caught up, and so that replicas that return together share one change.
func (o Options) afterOutage(renewAt, ended time.Time) time.Time {
	written, due := renewAt.Add(-o.Period), ended.Add(o.grace())
	if written.Before(ended.Add(o.grace()/2)) && due.Before(renewAt) {
		return due
	}
	return renewAt
}

func (o Options) hasToken(c *config) bool {
	for _, hook := range o.keptHooks(c) {
		if !isPlain(hook.ClientConfig.Service.Path) {
			return true
		}
	}
	return false
}

// keptHooks leaves out a webhook with a URL, which the chart never renders.
func (o Options) keptHooks(c *config) []webhook {
	var hooks []webhook
	for _, hook := range c.Webhooks {
		if hook.ClientConfig.Service != nil && o.pathOf(hook) != "" {
			hooks = append(hooks, hook)
		}
	}
	return hooks
}

// patchFor returns the strategic merge patch that puts a token in every path, or with "" none, if the configuration is
// still at its version.
func (o Options) patchFor(c *config, token string, now time.Time) *config {
	patch, record := &config{}, c.expiries().within(now, o.grace())
	for _, hook := range o.keptHooks(c) {
		old := hook.ClientConfig.Service.Path
		record.extend(old, now.Add(o.grace()))
		path := routeOf(old)
		if token != "" {
			path += "/" + token
			record.extend(path, now.Add(o.Period+o.grace()))
		}
		patch.Webhooks = append(patch.Webhooks, webhook{Name: hook.Name, ClientConfig: clientConfig{Service: &service{Path: path}}})
	}
	text, _ := json.Marshal(record) // only a year beyond 9999 could fail
	patch.ResourceVersion, patch.Annotations = c.ResourceVersion, map[string]string{annotation: string(text)}
	return patch
}
