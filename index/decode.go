package index

import utiljson "k8s.io/apimachinery/pkg/util/json"

// Slim is an object that keeps less than its JSON holds. Fill hands decode a wire struct and keeps
// what it needs of it, which spares a list the second parse that UnmarshalJSON would cost.
type Slim interface {
	Fill(decode func(wire any) error) error
}

// Builder makes a T from one call of decode. DecodeWith is one.
type Builder[T any] func(decode func(wire any) error) (*T, error)

// DecodeWith builds a T from one call of decode: through Fill if T is Slim, else directly.
func DecodeWith[T any](decode func(wire any) error) (*T, error) {
	obj := new(T)
	if slim, ok := any(obj).(Slim); ok {
		return obj, slim.Fill(decode)
	}
	return obj, decode(obj)
}

// Decode reads one object from JSON. Field names are case-sensitive, as they are to the API server.
func Decode[T any](data []byte) (*T, error) {
	return DecodeWith[T](func(wire any) error { return utiljson.Unmarshal(data, wire) })
}
