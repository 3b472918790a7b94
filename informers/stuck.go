package informers

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
)

// A stuck watch looks like one with no news, and versions cannot tell them apart: a quiet watch never reaches the
// version that a list reports. So a second, brief watch asks the API server what has happened since the cache's version.

const (
	probeInterval = 10 * time.Second
	// probeSeconds is how long the API server keeps the second watch open.
	probeSeconds = 1
	// stuckAfter is how long the cache may stand still once the second watch has begun.
	stuckAfter = 10 * time.Second
)

// relistWhenStuck runs until ctx ends.
func (i *Informer[T]) relistWhenStuck(ctx context.Context) {
	wait.JitterUntilWithContext(ctx, func(ctx context.Context) {
		epoch, version := i.listWatcher.currentEpoch(), i.Version()
		if epoch == 0 || !i.suspectsNews(ctx, version) {
			return
		}
		if i.listWatcher.currentEpoch() == epoch && i.Version() == version {
			i.listWatcher.logger.Info("A watch is stuck; listing afresh", "resource", i.Resource(), "cached", version)
			i.Relist()
		}
	}, probeInterval, 0.2, true)
}

// suspectsNews reports, once the cache has had its time, that something has happened since a version, or that the
// second watch is stuck too. It returns false if the API server is away, since a list would not help then.
func (i *Informer[T]) suspectsNews(ctx context.Context, version string) bool {
	probe, cancel := context.WithTimeout(ctx, requestTimeout+stuckAfter)
	defer cancel()
	opts := metav1.ListOptions{ResourceVersion: version, TimeoutSeconds: new(int64(probeSeconds))}
	body, err := i.API().MetadataOnly().watch(probe, i.listWatcher.sel, opts)
	if err != nil {
		return false
	}
	defer time.AfterFunc(stuckAfter, cancel).Stop()
	quiet := endsWithoutNews(body)
	_ = body.Close()
	if quiet {
		return false
	}
	<-probe.Done()
	return ctx.Err() == nil
}

// endsWithoutNews reads a watch up to its first change. An error event is no news: a cluster that sends no bookmarks
// forgets the version of a cache that is merely quiet.
func endsWithoutNews(body io.Reader) bool {
	for events := json.NewDecoder(body); ; {
		var event struct {
			Type watch.EventType `json:"type"`
		}
		if err := events.Decode(&event); err != nil {
			return errors.Is(err, io.EOF)
		}
		if event.Type != watch.Bookmark {
			return event.Type == watch.Error
		}
	}
}
