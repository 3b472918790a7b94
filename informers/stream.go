package informers

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"github.com/hostwarden/hostwarden/index"
)

// Selection narrows a list or a watch. The zero value is every object in the cluster.
type Selection struct {
	Namespace string
	Fields    string
	Labels    string
}

// Named selects one object, in the way that RBAC's resourceNames can allow.
func Named(namespace, name string) Selection {
	return Selection{Namespace: namespace, Fields: "metadata.name=" + name}
}

func (r Resource[T]) collection(sel Selection) *rest.Request {
	req := r.request(http.MethodGet, sel.Namespace)
	if sel.Fields != "" {
		req.Param("fieldSelector", sel.Fields)
	}
	if sel.Labels != "" {
		req.Param("labelSelector", sel.Labels)
	}
	return req
}

const (
	// pageSize keeps each request of a list well within the minute that the API server gives it.
	pageSize    = 10_000
	pageTimeout = time.Minute + 5*time.Second
)

// Each lists live and returns the list's resourceVersion. It decodes item by item, so memory holds
// only what visit keeps.
func (r Resource[T]) Each(ctx context.Context, sel Selection, visit func(*T)) (string, error) {
	return r.each(ctx, sel, func(obj *T, _ string) { visit(obj) })
}

// each also passes on the problem of an object that could be decoded only in part.
func (r Resource[T]) each(ctx context.Context, sel Selection, visit func(obj *T, problem string)) (version string, err error) {
	if r.versions == nil {
		return r.eachPage(ctx, sel, visit)
	}
	for i, name := range r.versions.names {
		one := r
		one.gvr.Version, one.versions = name, nil
		version, err = one.eachPage(ctx, sel, visit)
		if err == nil {
			r.versions.served.Store(int64(i))
		}
		if !apierrors.IsNotFound(err) {
			break
		}
	}
	return version, err
}

func (r Resource[T]) eachPage(ctx context.Context, sel Selection, visit func(obj *T, problem string)) (string, error) {
	for next := ""; ; {
		meta, err := r.page(ctx, sel, pageSize, next, visit)
		next = meta.Continue
		if err != nil || next == "" {
			return meta.ResourceVersion, err
		}
	}
}

// CurrentVersion returns the resourceVersion that a list would have now. No watch need ever deliver it.
func (r Resource[T]) CurrentVersion(ctx context.Context, sel Selection) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	meta, err := r.MetadataOnly().page(ctx, sel, 1, "", func(*T, string) {})
	return meta.ResourceVersion, err
}

func (r Resource[T]) page(ctx context.Context, sel Selection, limit int, from string, visit func(*T, string)) (metav1.ListMeta, error) {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	req := r.accept(r.collection(sel), "PartialObjectMetadataList").Param("limit", strconv.Itoa(limit))
	if from != "" {
		req.Param("continue", from)
	}
	reply, err := r.open(ctx, "list", "", req, nil)
	if err != nil {
		return metav1.ListMeta{}, err
	}
	defer func() { _ = reply.Close() }()
	meta, err := decodeList(bufio.NewReaderSize(reply, 64<<10), r.build, visit)
	if err != nil {
		return metav1.ListMeta{}, fmt.Errorf("reading the list of %s: %w", r, err)
	}
	return meta, nil
}

func decodeList[T any](body io.Reader, build index.Builder[T], visit func(*T, string)) (meta metav1.ListMeta, err error) {
	dec := newDecoder(body)
	err = decodeFields(dec.Decoder, func(name string) error {
		switch name {
		case "metadata":
			return dec.Decode(&meta)
		case "items":
			return decodeItems(dec, build, visit)
		}
		return dec.Decode(&json.RawMessage{})
	})
	if err == nil && meta.ResourceVersion == "" {
		err = errors.New("it has no resourceVersion")
	}
	return meta, err
}

// decodeFields walks a JSON object, and has decodeValue consume the value of each field.
func decodeFields(dec *json.Decoder, decodeValue func(name string) error) error {
	if open, err := dec.Token(); err != nil {
		return err
	} else if open != json.Delim('{') {
		return errors.New("it is no JSON object")
	}
	for dec.More() {
		token, err := dec.Token()
		if name, _ := token.(string); err == nil {
			err = decodeValue(name)
		}
		if err != nil {
			return err
		}
	}
	// Without its closing brace a list was cut short, and would pass for a smaller one.
	_, err := dec.Token()
	return err
}

func decodeItems[T any](dec decoder, build index.Builder[T], visit func(*T, string)) error {
	open, err := dec.Token()
	if err != nil || open == nil {
		return err
	}
	if open != json.Delim('[') {
		return errors.New("its items are no JSON array")
	}
	for dec.More() {
		obj, problem, err := decodeObject(dec, build)
		if err != nil {
			return err
		}
		visit(obj, problem)
	}
	_, err = dec.Token()
	return err
}

func (r Resource[T]) watch(ctx context.Context, sel Selection, opts metav1.ListOptions) (io.ReadCloser, error) {
	req := r.collection(sel).Param("watch", "true").Param("allowWatchBookmarks", "true").
		Param("resourceVersion", opts.ResourceVersion)
	if opts.TimeoutSeconds == nil {
		return r.open(ctx, "watch", "", req, nil)
	}
	body, err := r.open(ctx, "watch", "", req.Param("timeoutSeconds", strconv.FormatInt(*opts.TimeoutSeconds, 10)), nil)
	if err != nil {
		return nil, err
	}
	// A stream that outlasts its time-out is stuck on the way, and would freeze the cache for good.
	return overdue{body, time.AfterFunc(time.Duration(*opts.TimeoutSeconds)*time.Second+requestTimeout, func() { _ = body.Close() })}, nil
}

// overdue is a stream with a timer that closes it.
type overdue struct {
	io.ReadCloser
	timer *time.Timer
}

func (o overdue) Close() error {
	o.timer.Stop()
	return o.ReadCloser.Close()
}

// eventDecoder is a watch.Decoder that yields entries.
type eventDecoder[T any] struct {
	dec   decoder
	build index.Builder[T]
	// decoded hears of each object, with its problem if it could be decoded only in part.
	decoded func(kind watch.EventType, obj *T, problem string)
	close   func()
}

func (d eventDecoder[T]) Close() { d.close() }

// Decode reads the object where it stands. The API server sends the type first, and to hold the
// object back until the type is known would double the cost of every event.
func (d eventDecoder[T]) Decode() (kind watch.EventType, obj runtime.Object, err error) {
	var early json.RawMessage
	err = decodeFields(d.dec.Decoder, func(name string) (err error) {
		switch {
		case name == "type":
			return d.dec.Decode(&kind)
		case name == "object" && kind == "":
			return d.dec.Decode(&early)
		case name == "object":
			obj, err = d.decodeObject(kind, d.dec)
			return err
		}
		return d.dec.Decode(&json.RawMessage{})
	})
	if err == nil && obj == nil {
		obj, err = d.decodeObject(kind, newDecoder(bytes.NewReader(early)))
	}
	return kind, obj, err
}

func (d eventDecoder[T]) decodeObject(kind watch.EventType, dec decoder) (runtime.Object, error) {
	if kind == watch.Error {
		status := &metav1.Status{}
		return status, dec.Decode(status)
	}
	obj, problem, err := decodeObject(dec, d.build)
	if err == nil {
		d.decoded(kind, obj, problem)
	}
	return entry[T]{obj}, err
}

// entry makes any cached type a runtime.Object. As a lone pointer it costs no allocation.
type entry[T any] struct{ obj *T }

func (e entry[T]) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }
func (e entry[T]) GetObjectMeta() metav1.Object     { return metaOf(e.obj) }

// DeepCopyObject shares the object, since nothing may change one that is cached.
func (e entry[T]) DeepCopyObject() runtime.Object { return e }
