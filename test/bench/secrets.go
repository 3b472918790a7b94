package main

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/hostwarden/hostwarden/test/internal/tools"
)

// secrets runs a Go benchmark, since the lookup takes far less time than a request's noise.
func secrets(b *bench) error {
	nanoseconds := map[string]samples{}
	for range b.rounds {
		out, err := tools.Run(b.ctx, tools.Root(), nil, "go", "test", "-run=^$", "-bench=^BenchmarkLookup$", "./informers/secrets")
		if err != nil {
			return err
		}
		for _, match := range regexp.MustCompile(`BenchmarkLookup/secrets=(\d+)\S*\s+\d+\s+([\d.]+) ns/op`).FindAllStringSubmatch(out, -1) {
			value, _ := strconv.ParseFloat(match[2], 64)
			nanoseconds[match[1]] = append(nanoseconds[match[1]], value)
		}
	}
	few, many := nanoseconds["10"], nanoseconds["10000"]
	if len(few) != b.rounds || len(many) != b.rounds {
		return fmt.Errorf("BenchmarkLookup gave %v", nanoseconds)
	}
	ratio := many.over(few)
	b.report("Secret lookup among 10,000 annotated Secrets", "at most 2", ratio.median() <= 2,
		"%s times that among 10: %.1f µs against %.1f", ratio, many.median()/1000, few.median()/1000)
	return nil
}
