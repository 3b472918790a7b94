package informers

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"github.com/hostwarden/hostwarden/index"
)

// decoder is a json.Decoder that can go back to the text of the value that it has just read. Reading
// every object as raw text first would parse each one twice.
type decoder struct {
	*json.Decoder
	input *recordingReader
}

func newDecoder(r io.Reader) decoder {
	input := &recordingReader{Reader: r}
	return decoder{json.NewDecoder(input), input}
}

// recordingReader keeps what was read from the offset keepFrom on.
type recordingReader struct {
	io.Reader
	keepFrom int64
	// kept begins at the offset keptFrom.
	kept     []byte
	keptFrom int64
}

func (r *recordingReader) Read(p []byte) (int, error) {
	if r.keepFrom > r.keptFrom {
		r.kept, r.keptFrom = append(r.kept[:0], r.kept[r.keepFrom-r.keptFrom:]...), r.keepFrom
	}
	n, err := r.Reader.Read(p)
	r.kept = append(r.kept, p[:n]...)
	return n, err
}

// decodeObject reads the next value as a T. The API server stores some values that Go refuses, and one
// team's object must not cost the others their list. So an object that does not decode is returned as
// far as it does, with a problem that says what is missing. An error means that the stream is broken.
func decodeObject[T any](dec decoder, build index.Builder[T]) (obj *T, problem string, err error) {
	input := dec.input
	input.keepFrom = dec.InputOffset()
	obj, err = build(dec.Decode)
	if err == nil {
		return obj, "", nil
	}
	text := bytes.TrimLeft(input.kept[input.keepFrom-input.keptFrom:dec.InputOffset()-input.keptFrom], ",: \t\r\n")
	obj, problem = decodeInPart(text, build)
	if obj == nil {
		return nil, "", err
	}
	return obj, problem, nil
}

// decodeInPart gives up more and more of an object until the rest decodes. The problem quotes no value,
// which might be a secret.
func decodeInPart[T any](text []byte, build index.Builder[T]) (obj *T, problem string) {
	var fields map[string]json.RawMessage
	var head struct {
		Metadata struct {
			Namespace       string `json:"namespace,omitempty"`
			Name            string `json:"name"`
			UID             string `json:"uid"`
			ResourceVersion string `json:"resourceVersion"`
		} `json:"metadata"`
	}
	if json.Unmarshal(text, &fields) != nil || json.Unmarshal(text, &head) != nil || head.Metadata.Name == "" {
		return nil, ""
	}
	delete(fields, "status")
	text, _ = json.Marshal(fields) // it has just been decoded
	problem = "its status cannot be read"
	obj, err := build(func(wire any) error {
		err := json.Unmarshal(text, wire)
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			problem = mismatch.Field + " has a value of the wrong type"
			return nil // Unmarshal has filled in all the rest
		}
		return err
	})
	if err == nil {
		return obj, problem
	}
	text, _ = json.Marshal(head)
	obj, err = build(func(wire any) error { return json.Unmarshal(text, wire) })
	if err != nil {
		return nil, ""
	}
	return obj, "only its name can be read"
}
