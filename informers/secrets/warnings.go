package secrets

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/informers"
)

// maxNamed is how many invalid patterns one Event spells out.
const maxNamed = 3

func warnOnce(before, after *index.Secret, warn func(informers.Warning)) {
	if after == nil || len(after.Invalid) == 0 {
		return
	}
	if told := before != nil && before.UID == after.UID && slices.Equal(before.Invalid, after.Invalid); told {
		return
	}
	var faults []string
	for _, invalid := range after.Invalid[:min(len(after.Invalid), maxNamed)] {
		faults = append(faults, invalid.String())
	}
	if more := len(after.Invalid) - maxNamed; more > 0 {
		faults = append(faults, fmt.Sprintf("hostwarden audit lists %d more", more))
	}
	message := strings.Join(faults, ". And ")
	warn(informers.Warning{
		APIVersion: "v1", Kind: "Secret", Object: after.Meta, Reason: "InvalidPattern", Topic: message, Message: message,
	})
}
