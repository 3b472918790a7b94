package cluster

import (
	"strconv"
	"strings"
)

// Metrics maps a series, written as on a Prometheus page, to its value.
type Metrics map[string]float64

// ParseMetrics reads a page in the Prometheus text format.
func ParseMetrics(page string) Metrics {
	metrics := Metrics{}
	for line := range strings.Lines(page) {
		if i := strings.LastIndexByte(line, ' '); i > 0 && line[0] != '#' {
			metrics[line[:i]], _ = strconv.ParseFloat(strings.TrimSpace(line[i:]), 64)
		}
	}
	return metrics
}

// Sum adds up the series of a metric that have all the labels, each given as name="value".
func (m Metrics) Sum(name string, labels ...string) float64 {
	var sum float64
	for series, value := range m {
		metric, rest, _ := strings.Cut(series, "{")
		matches := metric == name
		for _, label := range labels {
			matches = matches && strings.Contains(rest, label)
		}
		if matches {
			sum += value
		}
	}
	return sum
}
