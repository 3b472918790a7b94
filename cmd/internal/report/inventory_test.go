package report

import (
	"encoding/csv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTextStaysTextInASpreadsheet(t *testing.T) {
	for class, want := range map[string]string{
		`=HYPERLINK("x","y")`: `'=HYPERLINK("x","y")`, "  +1 +2": "'  +1 +2", "-a": "'-a", "@a": "'@a", "\t=1": `\u0009=1`, "a;=1": "a;'=1",
		"007": "'007", "1e5": "'1e5", "1.10": "'1.10", "2026-01": "'2026-01", "dec-1": "'dec-1", "true": "'true",
		"public": "public", "a,b": "a,b", "1st": "1st", "decoder-1": "decoder-1", "*.example": "*.example",
	} {
		rows, err := csv.NewReader(strings.NewReader(written(t, &Inventory{Hosts: List[Exposure]{{Class: class}}}, CSV))).ReadAll()
		if err != nil || len(rows) != 2 || rows[1][1] != want {
			t.Errorf("%q: got %q and error %v, want %q", class, rows, err, want)
		}
	}
}

func TestMermaid(t *testing.T) {
	gateway, route := &Object{Kind: "Gateway", Namespace: "a", Name: "edge"}, Object{Kind: "HTTPRoute", Namespace: "b", Name: "api"}
	judges := List[Judge]{{Object: Object{Kind: "AuthPolicy", Namespace: "b", Name: "keys"}, Scheme: Scheme{Authentication: List[string]{"apiKey", "jwt"}}}}
	got := written(t, &Inventory{Hosts: List[Exposure]{
		{Host: "*.example", Gateway: gateway, Object: route, Access: AccessOpen},
		{Host: "api.example", Gateway: gateway, Object: route, Access: AccessChecked, Policies: judges},
		{Host: "shop.example", Class: "\"]) <b>`\n", Object: Object{Kind: "HTTPProxy", Namespace: "b", Name: "end"}, Access: AccessOpen},
	}}, Mermaid)
	want := `flowchart LR
  n1(["Gateway a/edge"])
  n2["HTTPRoute b/api"]
  n1 -->|"#42;.example"| n2
  n3(("open"))
  n2 -->|"#42;.example on Gateway a/edge"| n3
  n1 -->|"api.example"| n2
  n4{{"AuthPolicy b/keys: apiKey, jwt"}}
  n2 -->|"api.example on Gateway a/edge"| n4
  n5(["class #34;#93;#41; #60;b#62;#96;#92;u000a"])
  n6["HTTPProxy b/end"]
  n5 -->|"shop.example"| n6
  n6 --> n3
`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
