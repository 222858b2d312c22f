// Package codec turns stored values into bytes and back.
//
// The format is CBOR, with fields by name. JSON would not do: it rewrites
// invalid UTF-8, and paths may contain any bytes.
package codec

import (
	"math"

	"github.com/fxamacker/cbor/v2"
)

// Marshal encodes a value.
func Marshal(value any) ([]byte, error) { return cbor.Marshal(value) }

// Unmarshal decodes into value what Marshal wrote.
func Unmarshal(data []byte, value any) error {
	// By default a list or a map has at most 131,072 items, which is fewer than a large repository has files.
	mode, err := cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32}.DecMode()
	if err != nil {
		return err
	}
	return mode.Unmarshal(data, value)
}
