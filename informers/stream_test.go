package informers

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hostwarden/hostwarden/index"
)

const twoProxies = `{"apiVersion":"v1","items":[{"metadata":{"name":"a"}},{"metadata":{"name":"b"},"status":{"items":[1]}}],"metadata":{"resourceVersion":"7"}}`

func listNames(text string) (names []string, version string, err error) {
	version, err = decodeList(strings.NewReader(text), func(p *index.Proxy) { names = append(names, p.Name) })
	return names, version, err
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
