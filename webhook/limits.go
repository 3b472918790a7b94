package webhook

import (
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"sync"
)

const (
	// maxBody has room for the two objects of 3 MiB that an update can carry.
	maxBody = 8 << 20
	// smallBody is what every connection may buffer; almost every review fits.
	smallBody = 16 << 10
	// maxBuffered bounds the bytes beyond smallBody, over all the reviews in progress. Bodies over
	// largeBody may fill only maxBufferedLarge of it, so that a flood of them leaves room for the rest.
	maxBuffered      = 32 << 20
	largeBody        = 256 << 10
	maxBufferedLarge = 20 << 20
	// maxReviews bounds the reviews in progress. A namespace may have as many as are still free,
	// so one takes half at most, and each further flood leaves room as well.
	maxReviews = 512
)

// limits bounds the work in progress.
type limits struct {
	mu          sync.Mutex
	buffered    int
	reviews     int
	byNamespace map[string]int
}

// enter counts a review until leave is called, or says why there is no room for it.
func (l *limits) enter(namespace string) (leave func(), err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byNamespace[namespace] >= maxReviews-l.reviews {
		return nil, fmt.Errorf("hostwarden is overloaded: %d reviews are in progress, %d of them for namespace %q",
			l.reviews, l.byNamespace[namespace], namespace)
	}
	if l.byNamespace == nil {
		l.byNamespace = map[string]int{}
	}
	l.reviews++
	l.byNamespace[namespace]++
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.reviews--
		if l.byNamespace[namespace]--; l.byNamespace[namespace] == 0 {
			delete(l.byNamespace, namespace)
		}
	}, nil
}

// charge takes bytes from the shared allowance, for a buffer that grows to a size.
func (l *limits) charge(bytes, size int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if total := l.buffered + bytes; total > maxBuffered || size > largeBody && total > maxBufferedLarge {
		return false
	}
	l.buffered += bytes
	return true
}

func (l *limits) refund(bytes int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.buffered -= bytes
}

// readBody buffers a review. The buffer grows only as bytes arrive, so a client that announces a
// large body and stalls holds next to nothing. release must be called, also after a failure.
func (l *limits) readBody(w http.ResponseWriter, r *http.Request) (body []byte, release func(), failure *httpFailure) {
	charged := 0
	release = func() { l.refund(charged) }
	if mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); mediaType != "application/json" {
		return nil, release, &httpFailure{http.StatusUnsupportedMediaType, "Content-Type must be application/json"}
	}
	tooLarge := &httpFailure{http.StatusRequestEntityTooLarge, "the body is larger than 8 MiB"}
	if r.ContentLength > maxBody {
		return nil, release, tooLarge
	}
	full := maxBody + 1 // the spare byte lets Read report the end, or the excess
	if r.ContentLength >= 0 {
		full = int(r.ContentLength) + 1
	}
	reader := http.MaxBytesReader(w, r.Body, maxBody)
	body = make([]byte, 0, min(full, smallBody))
	for {
		if len(body) == cap(body) {
			more := min(full, 4*cap(body)) - cap(body)
			if more == 0 {
				return nil, release, tooLarge
			}
			if !l.charge(more, cap(body)+more) {
				return nil, release, &httpFailure{http.StatusTooManyRequests, "hostwarden is overloaded with large reviews; try again"}
			}
			charged += more
			body = append(make([]byte, 0, cap(body)+more), body...)
		}
		n, err := reader.Read(body[len(body):cap(body)])
		body = body[:len(body)+n]
		if _, excess := errors.AsType[*http.MaxBytesError](err); excess {
			return nil, release, tooLarge
		} else if errors.Is(err, io.EOF) {
			return body, release, nil
		} else if err != nil {
			return nil, release, &httpFailure{http.StatusBadRequest, "the body did not arrive in full: " + err.Error()}
		}
	}
}

// httpFailure answers a request that did not get as far as a verdict.
type httpFailure struct {
	status  int
	message string
}

func (f *httpFailure) outcome() string {
	if f.status == http.StatusTooManyRequests {
		return "retry"
	}
	return "refused"
}

func (f *httpFailure) write(w http.ResponseWriter) {
	if f.status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1")
	}
	http.Error(w, printable(f.message), f.status)
}
