package webhook

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/hostwarden/hostwarden/internal/hosts"
)

func proxyHandler(tb testing.TB) reviewHandler {
	return reviewHandler{
		routes: Routes{hosts.HTTPProxy.Resource().GroupResource(): proxyChainFor(tb, &scriptedHosts{}, false)},
		limits: &limits{}, observe: func(string, string, time.Duration) {},
	}
}

func proxyReview(object string) string {
	return `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"u1","namespace":"n","operation":"CREATE",` +
		`"resource":{"group":"projectcontour.io","version":"v1","resource":"httpproxies"},"object":` + object + `}}`
}

func postBody(h http.Handler, contentType string, body io.Reader) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/v1/validate", body)
	r.Header.Set("Content-Type", contentType)
	h.ServeHTTP(w, r)
	return w
}

func TestHandler(t *testing.T) {
	good := proxyReview(proxyJSON("public", "x.com", ""))
	padded := func(size int) string { return good + strings.Repeat(" ", size-len(good)) }
	// A reader of an unknown type has no Content-Length.
	chunked := func(body string) io.Reader { return io.MultiReader(strings.NewReader(body)) }
	for _, test := range []struct {
		name, contentType string
		body              io.Reader
		status            int
		want              string
	}{
		{"good", "application/json; charset=utf-8", strings.NewReader(good), 200, `"response":{"uid":"u1","allowed":true}`},
		{"YAML", "application/yaml", strings.NewReader(good), 415, "must be application/json"},
		{"empty", "", strings.NewReader(""), 400, "not an AdmissionReview"},
		{"null", "", strings.NewReader("null"), 400, "send an admission.k8s.io/v1 AdmissionReview"},
		{"v1beta1", "", strings.NewReader(strings.Replace(good, "io/v1", "io/v1beta1", 1)), 400, "send an admission.k8s.io/v1 AdmissionReview"},
		{"no uid", "", strings.NewReader(strings.Replace(good, "u1", "", 1)), 400, "no request.uid"},
		{"no resource", "", strings.NewReader(strings.Replace(good, "httpproxies", "", 1)), 400, "no request.resource"},
		{"wrong type", "", strings.NewReader(strings.Replace(good, `"u1"`, "[]", 1)), 400, "request.uid must not be a JSON array"},
		{"no operation", "", strings.NewReader(strings.Replace(good, "CREATE", "", 1)), 200, `request.operation \"\" is unknown`},
		{"8 MiB", "", strings.NewReader(padded(maxBody)), 200, `"allowed":true`},
		{"8 MiB in chunks", "", chunked(padded(maxBody)), 200, `"allowed":true`},
		{"more", "", strings.NewReader(padded(maxBody + 1)), 413, "larger than 8 MiB"},
		{"more in chunks", "", chunked(padded(maxBody + 1)), 413, "larger than 8 MiB"},
		{"cut short", "", io.MultiReader(strings.NewReader(good), iotest.ErrReader(io.ErrUnexpectedEOF)), 400, "did not arrive in full"},
	} {
		t.Run(test.name, func(t *testing.T) {
			if test.contentType == "" {
				test.contentType = "application/json"
			}
			h := proxyHandler(t)
			if w := postBody(h, test.contentType, test.body); w.Code != test.status || !strings.Contains(w.Body.String(), test.want) {
				t.Errorf("got %d %s, want %d and %s", w.Code, w.Body, test.status, test.want)
			}
			if l := h.limits; l.buffered != 0 || l.reviews != 0 || len(l.byNamespace) != 0 {
				t.Errorf("it still holds %d bytes and %d reviews", l.buffered, l.reviews)
			}
		})
	}
}

func TestBudget(t *testing.T) {
	for timeout, want := range map[string]time.Duration{
		"": 8500 * time.Millisecond, "junk": 8500 * time.Millisecond, "-1s": 8500 * time.Millisecond,
		"1s": 500 * time.Millisecond, "5s": 3500 * time.Millisecond, "1h": 28500 * time.Millisecond,
	} {
		if got := budget(timeout); got != want {
			t.Errorf("budget(%q) = %s, want %s", timeout, got, want)
		}
	}
}

func TestFloodsLeaveRoomForOtherNamespaces(t *testing.T) {
	h := proxyHandler(t)
	flood := func(namespace string) (entered int) {
		for ; ; entered++ {
			if _, err := h.limits.enter(namespace); err != nil {
				return entered
			}
		}
	}
	for i, want := range []int{256, 128, 64, 32} {
		if got := flood(fmt.Sprint("flood-", i)); got != want {
			t.Errorf("flood %d got %d reviews, want %d", i, got, want)
		}
	}
	review := func() string {
		return postBody(h, "application/json", strings.NewReader(proxyReview(proxyJSON("public", "x.com", "")))).Body.String()
	}
	if got := review(); !strings.Contains(got, `"allowed":true`) {
		t.Errorf("another namespace got %s", got)
	}
	flood("n")
	if got := review(); !strings.Contains(got, `"retryAfterSeconds":1},"code":429`) {
		t.Errorf("a flooding namespace got %s", got)
	}
	h.mutating = true
	if got := review(); !strings.Contains(got, `"allowed":true,"warnings":["hostwarden is overloaded`) {
		t.Errorf("a mutating review got %s", got)
	}
}

func TestLargeBodiesDoNotCrowdOutSmallerOnes(t *testing.T) {
	for _, test := range []struct{ buffered, padding, want int }{
		{maxBufferedLarge, largeBody, http.StatusTooManyRequests},
		{maxBufferedLarge, smallBody, http.StatusOK},
		{maxBuffered, smallBody, http.StatusTooManyRequests},
		{maxBuffered, 0, http.StatusOK},
	} {
		h := proxyHandler(t)
		h.limits.buffered = test.buffered
		w := postBody(h, "application/json", strings.NewReader(proxyReview(proxyJSON("public", "x.com", ""))+strings.Repeat(" ", test.padding)))
		if w.Code != test.want || (w.Header().Get("Retry-After") == "") != (w.Code == http.StatusOK) || h.limits.buffered != test.buffered {
			t.Errorf("%+v: got %d %v, with %d bytes buffered", test, w.Code, w.Header(), h.limits.buffered)
		}
	}
}

type closeRecorder struct {
	net.Conn
	closed bool
}

func (c *closeRecorder) Close() error {
	c.closed = true
	return nil
}

func TestTheLongestWaitingConnectionMakesRoom(t *testing.T) {
	conns := newConnections(3)
	open := func() *closeRecorder {
		conn := &closeRecorder{}
		conns.track(conn, http.StateNew)
		return conn
	}
	reviewing, reused, stalled := open(), open(), open()
	protectConnection(conns.context(t.Context(), reviewing))
	conns.track(reused, http.StateIdle)
	newcomer := open()
	if reviewing.closed || reused.closed || !stalled.closed || newcomer.closed {
		t.Errorf("closed: reviewing %v, reused %v, stalled %v, newcomer %v", reviewing.closed, reused.closed, stalled.closed, newcomer.closed)
	}
	conns.track(stalled, http.StateActive)
	for _, conn := range []net.Conn{reviewing, reused, newcomer} {
		conns.track(conn, http.StateClosed)
	}
	if len(conns.open) != 0 || conns.waiting.Len() != 0 {
		t.Errorf("%d connections are still tracked", len(conns.open))
	}
}

func FuzzReview(f *testing.F) {
	f.Add(proxyReview(proxyJSON("public", "x.com", "")))
	f.Add(proxyReview(`{"metadata":{"annotations":{"kubernetes.io/ingress.class":"\u001b"}},"spec":{"ingressClassName":"public"}}`))
	f.Add(strings.Replace(proxyReview(`{},"oldObject":{"spec":null}`), "CREATE", "UPDATE", 1))
	h := proxyHandler(f)
	f.Fuzz(func(t *testing.T, body string) {
		w := postBody(h, "application/json", strings.NewReader(body))
		if w.Code == http.StatusBadRequest {
			return
		}
		var review admissionv1.AdmissionReview
		if err := json.Unmarshal(w.Body.Bytes(), &review); err != nil || review.Response == nil || review.Response.UID == "" {
			t.Fatalf("got %d %s", w.Code, w.Body)
		}
		texts := review.Response.Warnings
		if result := review.Response.Result; !review.Response.Allowed {
			if result.Message == "" || result.Code == http.StatusInternalServerError {
				t.Fatalf("got the refusal %v", result)
			}
			texts = append(texts, result.Message)
		}
		if strings.ContainsFunc(strings.Join(texts, ""), unicode.IsControl) {
			t.Errorf("control characters in %q", texts)
		}
	})
}
