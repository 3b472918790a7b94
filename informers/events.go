package informers

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/hostwarden/hostwarden/index"
)

// Warning is a Warning Event on an object.
type Warning struct {
	APIVersion string
	Kind       string
	Object     index.Meta
	Reason     string
	// Topic tells warnings with one object and reason apart. Each topic gets one Event.
	Topic   string
	Message string
}

// String keeps a queue's log line short.
func (w Warning) String() string { return w.Reason + " on " + w.Kind + " " + w.Object.ID() }

// Events writes each Warning once, however many replicas report it and however often they restart:
// the Event's name is a digest of what it is about. client-go's recorder would write one a process.
type Events struct {
	*Queue[Warning]
	events Resource[corev1.Event]
}

// NewEvents returns a writer that takes warnings through Add.
func NewEvents(client *Client) *Events {
	return &Events{
		Queue:  NewQueue[Warning]("events"),
		events: NewResource[corev1.Event](client, corev1.SchemeGroupVersion.WithResource("events")),
	}
}

// Run writes the Events until ctx ends.
func (e *Events) Run(ctx context.Context) { e.Queue.Run(ctx, 1, e.sync) }

func (e *Events) sync(ctx context.Context, w Warning) error {
	const maxMessage = 1024 // the API server's limit
	now := metav1.Now()
	_, err := e.events.Create(ctx, &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: w.Object.Namespace, Name: eventName(w.Object.UID, w.Reason, w.Topic)},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: w.APIVersion, Kind: w.Kind, Namespace: w.Object.Namespace, Name: w.Object.Name, UID: w.Object.UID,
		},
		Type:           corev1.EventTypeWarning,
		Reason:         w.Reason,
		Message:        strings.ToValidUTF8(w.Message[:min(len(w.Message), maxMessage)], ""),
		Source:         corev1.EventSource{Component: "hostwarden"},
		FirstTimestamp: now,
		LastTimestamp:  now,
		Count:          1,
	}, WriteOptions{})
	switch logger := klog.FromContext(ctx); {
	case err == nil:
		logger.V(2).Info("Wrote Event", "event", w, "message", w.Message)
	case apierrors.IsAlreadyExists(err):
	case !IsMissingPermission(err) && (apierrors.IsForbidden(err) || apierrors.IsNotFound(err) || apierrors.IsInvalid(err)):
		logger.Error(err, "Dropping Event", "event", w)
	default:
		return err
	}
	return nil
}

func eventName(uid types.UID, reason, topic string) string {
	digest := sha256.Sum256(fmt.Appendf(nil, "%s\x00%s\x00%s", uid, reason, topic))
	return fmt.Sprintf("hostwarden.%x", digest[:12])
}
