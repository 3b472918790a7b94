package webhook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// plainJSONError words a type mismatch by the field's JSON path, without our Go types.
func plainJSONError(err error) error {
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return err
	}
	if mismatch.Field == "" {
		return fmt.Errorf("it is a JSON %s, not an object", mismatch.Value)
	}
	return fmt.Errorf("%s must not be a JSON %s", mismatch.Field, mismatch.Value)
}

// sameSpec reports whether an update leaves the spec as it is, in the fields that we do not
// decode as well.
func (r *request[T]) sameSpec() bool {
	if r.specKept == nil {
		r.specKept = new(r.old != nil && equalSpecs(r.Object.Raw, r.OldObject.Raw))
	}
	return *r.specKept
}

func equalSpecs(object, old []byte) bool {
	var before, after struct {
		Spec json.RawMessage `json:"spec"`
	}
	if utiljson.Unmarshal(old, &before) != nil || utiljson.Unmarshal(object, &after) != nil {
		return false
	}
	if bytes.Equal(before.Spec, after.Spec) {
		return true
	}
	var a, b any
	return utiljson.Unmarshal(before.Spec, &a) == nil && utiljson.Unmarshal(after.Spec, &b) == nil && reflect.DeepEqual(a, b)
}
