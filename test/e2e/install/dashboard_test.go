package install

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

// dashboardQueries returns the queries of the dashboard as the chart installs it, each followed by its legend.
func dashboardQueries(t *testing.T) (queries []string) {
	configMap, err := cluster.Convert[corev1.ConfigMap](cluster.OfKind(render(t, "grafanaDashboard.enabled=true"), "ConfigMap"))
	e2e.Must(t, err)
	var dashboard struct {
		Panels []struct {
			Targets []struct{ Expr, LegendFormat string }
		}
	}
	e2e.Must(t, json.Unmarshal([]byte(configMap.Data["hostwarden.json"]), &dashboard))
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, target.Expr+" # "+target.LegendFormat)
		}
	}
	if len(queries) == 0 || configMap.Labels["grafana_dashboard"] != "1" {
		t.Fatalf("the dashboard has %d queries and the labels %v", len(queries), configMap.Labels)
	}
	return queries
}

// checkQuery requires that a page of metrics has each metric of a query, with every label that the query
// selects, groups or names a series by, and that only what rises is given to rate.
func checkQuery(query, page string) (err error) {
	metrics := captures(`\b((?:hostwarden|go)_\w+)`, query)
	if metrics == nil {
		return errors.New("it has no metric of ours")
	}
	var labels []string
	for _, list := range slices.Concat(captures(`\bby \(([^)]*)\)`, query), captures(`\{\{(\w+)\}\}`, query)) {
		labels = append(labels, strings.Split(list, ", ")...)
	}
	for _, metric := range metrics {
		series := regexp.MustCompile(`(?m)^` + metric + `[{ ].*`).FindString(page)
		if series == "" {
			err = errors.Join(err, fmt.Errorf("there is no metric %s", metric))
		}
		selectors := strings.Join(captures(metric+`(\{[^}]*\})`, query), "")
		for _, label := range slices.Concat(labels, captures(`(\w+)(?:=~|!=|=)"`, selectors)) {
			if label != "instance" && !strings.Contains(series, label+`="`) {
				err = errors.Join(err, fmt.Errorf("%s has no label %s", metric, label))
			}
		}
		if gauge := strings.Contains(page, "# TYPE "+metric+" gauge"); gauge == strings.Contains(query, "rate("+metric) {
			err = errors.Join(err, fmt.Errorf("%s is a gauge with a rate, or a counter without", metric))
		}
	}
	return err
}

func TestCheckQuery(t *testing.T) {
	const page = "# TYPE hostwarden_a gauge\nhostwarden_a{kind=\"x\"} 1\n# TYPE hostwarden_b counter\nhostwarden_b 1\n"
	for query, want := range map[string]string{
		`max by (kind) (hostwarden_a{kind!="y"}) # {{kind}}`: "<nil>",
		`hostwarden_c`:                 "no metric hostwarden_c",
		`max by (sort) (hostwarden_a)`: "no label sort",
		`hostwarden_a # {{sort}}`:      "no label sort",
		`hostwarden_a{sort="y"}`:       "no label sort",
		`sum(hostwarden_b)`:            "a counter without",
	} {
		e2e.Contains(t, fmt.Sprint(checkQuery(query, page)), want)
	}
}
