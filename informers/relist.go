package informers

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"
)

// After an etcd restore a watch from a version in the future stays open and silent, and the reflector
// would wait on it for good. But a restore ends every watch. So whenever one ends, the informer checks
// that the cluster is not behind its cache; and if the API server does not answer, it lists afresh.

// sameRestore is the time within which two reports are taken for one restore, which has many witnesses.
const sameRestore = 10 * time.Second

var errRestored = errors.New("resource versions have gone back, as after an etcd restore; listing afresh")

// errRelist makes the reflector list again. On some other errors it would only watch again.
var errRelist = apierrors.NewResourceExpired("the cache must be listed afresh")

// continuity is whether an informer's cache still follows the cluster's history.
type continuity struct {
	// wanted counts the requests for a new list, and listed is what it was when the latest list began.
	wanted, listed uint64
	// restored is set from the news of a restore until a later list is in the cache.
	restored   bool
	restoredAt time.Time
	// epoch rises each time that the cache is verified, and verified is false from the end of a watch until then.
	epoch    uint64
	verified bool
	// began and ended place the latest watch among the client's watchEvents.
	began, ended uint64
	// lists numbers the lists.
	lists uint64
	// stopWatch ends the current watch, if there is one.
	stopWatch func()
}

// ReportRestore makes every running informer of the client list afresh, and be in error until it has.
// It is for a caller that has seen a resourceVersion go back.
func (c *Client) ReportRestore() {
	for lw := range c.listWatchers.Range {
		lw.(interface{ relist(restored bool) }).relist(true)
	}
}

// Relist makes the informer list afresh, for a caller that has found its watch stuck.
func (i *Informer[T]) Relist() { i.listWatcher.relist(false) }

// Epoch is 0 while the cache may show a history that the cluster no longer has: from the end of a watch
// until the informer has ruled a restore out, or has listed afresh. After each such time it is higher.
func (i *Informer[T]) Epoch() uint64 {
	epoch := i.listWatcher.currentEpoch()
	if epoch == 0 {
		signal(i.listWatcher.retryNow) // someone is waiting, so the API server may be back
	}
	return epoch
}

func (lw *listWatcher[T]) currentEpoch() uint64 {
	lw.mu.Lock()
	defer lw.mu.Unlock()
	if !lw.verified {
		return 0
	}
	return lw.epoch
}

// SameHistory reports whether a cache whose watch has ended still shows a part of the cluster's history. A restore
// ends every watch, so there has been none while another that began before that end is still open.
func (i *Informer[T]) SameHistory() bool {
	lw := i.listWatcher
	lw.mu.Lock()
	ended, doubted := lw.ended, lw.listed < lw.wanted
	lw.mu.Unlock()
	for other := range lw.resource.client.listWatchers.Range {
		if !doubted && other.(interface{ watchesSince(event uint64) bool }).watchesSince(ended) {
			return true
		}
	}
	return false
}

func (lw *listWatcher[T]) watchesSince(event uint64) bool {
	lw.mu.Lock()
	defer lw.mu.Unlock()
	return lw.verified && lw.began < event
}

func (lw *listWatcher[T]) relist(restored bool) {
	lw.mu.Lock()
	if restored && time.Since(lw.restoredAt) < sameRestore {
		lw.mu.Unlock()
		return
	} else if restored {
		lw.restoredAt = time.Now()
	}
	lw.wanted++
	lw.verified, lw.restored = false, lw.restored || restored
	stop := lw.stopWatch
	lw.mu.Unlock()
	if stop != nil {
		stop()
	}
	signal(lw.retryNow)
}

// noteVersion compares the cluster's version with the cache's, and reports whether it has gone back.
func (lw *listWatcher[T]) noteVersion(live, cached string) (wentBack bool) {
	if order, err := resourceversion.CompareResourceVersion(live, cached); err != nil || order >= 0 {
		return false
	}
	lw.mu.Lock()
	known := lw.restored
	lw.mu.Unlock()
	if !known {
		lw.logger.Info("Resource versions have gone back; every cache is listed afresh", "resource", lw.resource, "cached", cached,
			"live", live)
		lw.resource.client.ReportRestore()
	}
	return true
}

// A list reaches the store some time after the reflector has taken it, and the store's version from
// before a restore can equal the list's. So the reflector gets each list's version with a number of its own.
func numbered(version string, list uint64) string {
	return version + "/" + strconv.FormatUint(list, 10)
}

func withoutNumber(version string) string {
	version, _, _ = strings.Cut(version, "/")
	return version
}

// verify precedes each watch. It returns errRelist unless the cache may go on from a version.
func (lw *listWatcher[T]) verify(ctx context.Context, version string, justListed bool) error {
	if justListed {
		if err := wait.PollUntilContextCancel(ctx, time.Millisecond, true, func(context.Context) (bool, error) {
			return lw.storeVersion() == version, nil
		}); err != nil {
			return err
		}
	} else if !lw.relistWanted() {
		live, err := lw.resource.CurrentVersion(ctx, lw.sel)
		if apierrors.IsNotFound(err) {
			lw.record(err) // the reflector pauses before the list that would say so
		}
		if err != nil || lw.noteVersion(live, withoutNumber(version)) {
			return errRelist
		}
	}
	lw.mu.Lock()
	defer lw.mu.Unlock()
	if lw.listed < lw.wanted {
		return errRelist
	}
	lw.epoch++
	lw.verified, lw.restored, lw.began = true, false, lw.resource.client.watchEvents.Add(1)
	return nil
}

func (lw *listWatcher[T]) relistWanted() bool {
	lw.mu.Lock()
	defer lw.mu.Unlock()
	return lw.listed < lw.wanted
}

func (lw *listWatcher[T]) watchEnded() {
	lw.mu.Lock()
	defer lw.mu.Unlock()
	if lw.verified {
		lw.ended = lw.resource.client.watchEvents.Add(1)
	}
	lw.verified, lw.stopWatch = false, nil
}
