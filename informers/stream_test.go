package informers

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/hostwarden/hostwarden/index"
)

const twoProxies = `{"apiVersion":"v1","items":[{"metadata":{"name":"a"}},{"metadata":{"name":"b"},"status":{"items":[1]}}],"metadata":{"resourceVersion":"7"}}`

func listNames(text string) (names []string, version string, err error) {
	meta, err := decodeList(strings.NewReader(text), index.DecodeWith[index.Route], func(p *index.Route, _ string) { names = append(names, p.Name) })
	return names, meta.ResourceVersion, err
}

func TestDecodeList(t *testing.T) {
	for text, want := range map[string][]string{
		twoProxies: {"a", "b"},
		`{"metadata":{"resourceVersion":"7"},"items":null}`: nil,
		`{"metadata":{"resourceVersion":"7"},"items":[]}`:   nil,
	} {
		if names, version, err := listNames(text); err != nil || version != "7" || !cmp.Equal(names, want) {
			t.Errorf("%s: got %q at version %q, error %v", text, names, version, err)
		}
	}
}

func TestWhatIsNoWholeListIsAnError(t *testing.T) {
	texts := []string{`[]`, `{"kind":"Status"}`, `{"metadata":{"resourceVersion":"7"},"items":{}}`}
	for _, whole := range []string{twoProxies, `{"metadata":{"resourceVersion":"7"},"items":[{},{}]}`} {
		for end := range len(whole) {
			texts = append(texts, whole[:end])
		}
	}
	for _, text := range texts {
		if names, _, err := listNames(text); err == nil {
			t.Errorf("%s passed for the list %q", text, names)
		}
	}
}

func TestEventDecoder(t *testing.T) {
	d := eventDecoder[index.Route]{build: index.DecodeWith[index.Route], decoded: func(watch.EventType, *index.Route, string) {}, dec: newDecoder(strings.NewReader(`{"type":"ADDED","object":{"metadata":{"name":"a"}}}
		{"object":{"metadata":{"name":"b"}},"other":1,"type":"DELETED"}
		{"type":"ERROR","object":{"status":"Failure","code":410}}
		{"type":"ADDED","object":{"metadata":{"name":"cut short"}}`))}
	var got []string
	for {
		kind, obj, err := d.Decode()
		if err != nil {
			break
		}
		if status, failed := obj.(*metav1.Status); failed {
			got = append(got, fmt.Sprint(kind, " ", status.Code))
		} else {
			got = append(got, fmt.Sprint(kind, " ", unwrap[index.Route](obj).Name))
		}
	}
	if diff := cmp.Diff([]string{"ADDED a", "DELETED b", "ERROR 410"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func FuzzDecodeList(f *testing.F) {
	f.Add(twoProxies)
	f.Fuzz(func(t *testing.T, text string) {
		if _, version, err := listNames(text); err == nil {
			if err := json.NewDecoder(strings.NewReader(text)).Decode(&json.RawMessage{}); err != nil || version == "" {
				t.Errorf("it took for a list at version %q what is no JSON: %v", version, err)
			}
		}
	})
}
