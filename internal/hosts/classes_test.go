package hosts

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/hostwarden/hostwarden/index"
)

func TestProxyClass(t *testing.T) {
	const contour, ingress = `"projectcontour.io/ingress.class":`, `"kubernetes.io/ingress.class":`
	for _, test := range []struct {
		name, annotations, field, want string
		ignored                        []string
	}{
		{"nothing", ``, "", "", nil},
		{"field", ``, "f", "f", nil},
		{"Ingress annotation over field", ingress + `"i"`, "f", "i", []string{"f"}},
		{"Contour annotation over both", contour + `"c",` + ingress + `"i"`, "f", "c", []string{"i", "f"}},
		{"all agree", contour + `"c",` + ingress + `"c"`, "c", "c", nil},
		{"empty first hides second", contour + `"",` + ingress + `"i"`, "", "", []string{"i"}},
		{"empty first leaves the field", contour + `"",` + ingress + `"i"`, "f", "f", []string{"i"}},
		{"keys are case-sensitive", `"projectcontour.io/Ingress.Class":"c"`, "f", "f", nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			p, err := Rules{}.Decode(HTTPProxy,
				fmt.Appendf(nil, `{"metadata":{"annotations":{%s}},"spec":{"ingressClassName":%q}}`, test.annotations, test.field))
			if err != nil {
				t.Fatal(err)
			}
			var ignored []string
			for _, warning := range p.Warnings() {
				ignored = append(ignored, strings.Split(warning, `"`)[1])
			}
			if p.Class != test.want || !cmp.Equal(ignored, test.ignored) {
				t.Errorf("got class %q ignoring %q, want %q ignoring %q", p.Class, ignored, test.want, test.ignored)
			}
		})
	}
}

func TestProxyDecode(t *testing.T) {
	got, err := Rules{}.Decode(HTTPProxy, []byte(`{"metadata":{"namespace":"n","name":"a","uid":"u","resourceVersion":"7",
		"creationTimestamp":"1970-01-01T00:01:00Z"},"spec":{"virtualhost":{"fqdn":"Shop.Example.COM","FQDN":"other"}}}`))
	want := &Object{
		Meta: index.Meta{Namespace: "n", Name: "a", UID: "u", ResourceVersion: "7", Created: 60},
		Kind: HTTPProxy, Hosts: []string{"shop.example.com"},
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(Object{})); err != nil || diff != "" {
		t.Errorf("error %v, (-want +got):\n%s", err, diff)
	}
}

func mustClasses(t *testing.T, list, defaultClass string) Classes {
	t.Helper()
	classes, err := ParseClasses(list)
	if err == nil {
		classes, err = classes.WithDefault(defaultClass)
	}
	if err != nil {
		t.Fatal(err)
	}
	return classes
}

func TestParseClassesRefuses(t *testing.T) {
	for list, want := range map[string]string{
		"":      "name at least one class",
		"a,,b":  `"a,,b" holds an empty class name`,
		"a+":    `"a+" holds an empty class name`,
		"a,b+a": `class "a" is named twice`,
		"a b":   `class "a b" holds white space or a control character; separate classes with , or +`,
	} {
		if _, err := ParseClasses(list); fmt.Sprint(err) != want {
			t.Errorf("%q: got %v, want %s", list, err, want)
		}
	}
}

func TestGroup(t *testing.T) {
	for _, test := range []struct {
		list, defaultClass, class, group string
		allowed                          bool
	}{
		{"a, c + b", "", "a", "a", true},
		{"a, c + b", "", "c", "b+c", true},
		{"a,b+c", "", "A", "A", false},
		{"a,b+c", "b", "", "b+c", true},
		// A Contour with no class flag serves the objects without a class that exist already.
		{"contour+x", "", "", "contour+x", false},
		{"contour,a", "a", "", "a", true},
	} {
		classes := mustClasses(t, test.list, test.defaultClass)
		if got := classes.group(test.class); got != test.group || classes.Allows(test.class) != test.allowed {
			t.Errorf("%+v: got %v, allowed %v", test, got, classes.Allows(test.class))
		}
		if got := classes.ClusterWide().group(test.class); got != "" {
			t.Errorf("%+v: the cluster-wide key is %v", test, got)
		}
	}
}

func TestClassesShareAKeyExactlyWhenOneContourServesThem(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var list strings.Builder
		contourOf, contour := map[string]int{}, 0
		for i, n := range random.Perm(6) {
			if i > 0 {
				separator := random.IntN(2)
				contour += separator
				list.WriteByte("+,"[separator])
			}
			contourOf[fmt.Sprint("c", n)] = contour
			fmt.Fprint(&list, "c", n)
		}
		classes := mustClasses(t, list.String(), "")
		for a := range contourOf {
			for b := range contourOf {
				if same := classes.group(a) == classes.group(b); same != (contourOf[a] == contourOf[b]) {
					t.Fatalf("seed %d: in %s, %s and %s share a key: %v", seed, &list, a, b, same)
				}
			}
		}
	}
}

func FuzzParseClasses(f *testing.F) {
	f.Add("a,b+c")
	f.Fuzz(func(t *testing.T, list string) {
		classes, err := ParseClasses(list)
		if err != nil {
			return
		}
		if got, want := len(classes.Names()), 1+strings.Count(list, ",")+strings.Count(list, "+"); got != want || classes.Allows("") {
			t.Errorf("%q gives the classes %q", list, classes.Names())
		}
	})
}
