package informers

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/hostwarden/hostwarden/index"
)

func TestOnlyTheObjectThatDoesNotDecodeIsAffected(t *testing.T) {
	type object struct {
		metav1.ObjectMeta `json:"metadata"`
		Spec              struct {
			Host  string
			Port  int32
			Since metav1.Time
		}
		Status struct{ Since metav1.Time }
	}
	const list = `{"metadata":{"resourceVersion":"7"},"items":[
		{"metadata":{"name":"status"},"status":{"since":"2026-01-01t00:00:00z"},"spec":{"host":"a"}},
		{"metadata":{"name":"sound"},"spec":{"host":"b"}} ,
		{"metadata":{"name":"type"},"spec":{"port":99999999999,"host":"c"}},
		{"metadata":{"name":"spec"},"spec":{"since":"secret","host":"d"}}]}`
	want := []string{"status a: its status cannot be read", "sound b: ", "type c: Spec.Port has a value of the wrong type", "spec : only its name can be read"}
	for _, body := range []io.Reader{strings.NewReader(list), iotest.OneByteReader(strings.NewReader(list))} {
		var got []string
		_, err := decodeList(body, index.DecodeWith[object], func(o *object, problem string) {
			got = append(got, fmt.Sprintf("%s %s: %s", o.Name, o.Spec.Host, problem))
		})
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("error %v, (-want +got):\n%s", err, diff)
		}
	}
}

func TestLookupTellsAnAbsentObjectFromAnAbsentAPI(t *testing.T) {
	for body, absent := range map[string]bool{
		`{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"NotFound","details":{"name":"a"},"code":404}`: true,
		`{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"NotFound","details":{},"code":404}`:           false,
		"404 page not found": false,
	} {
		client, err := NewClient(&rest.Config{Host: "http://127.0.0.1", Transport: roundTripFunc(func(*http.Request) (*http.Response, error) {
			return &http.Response{StatusCode: http.StatusNotFound, Body: io.NopCloser(strings.NewReader(body))}, nil
		})})
		if err != nil {
			t.Fatal(err)
		}
		if obj, err := NewResource[index.Route](client, index.RouteResource()).Lookup(t.Context(), "n", "a"); obj != nil || (err == nil) != absent {
			t.Errorf("%s: got %v and error %v", body, obj, err)
		}
	}
}
