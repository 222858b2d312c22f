// Package codec turns stored values into bytes and back.
//
// The format is CBOR, with fields by name. JSON would not do: it rewrites
// invalid UTF-8, and paths may hold any bytes.
package codec

import "github.com/fxamacker/cbor/v2"

// Marshal encodes a value.
func Marshal(value any) ([]byte, error) { return cbor.Marshal(value) }

// Unmarshal decodes into value what Marshal wrote.
func Unmarshal(data []byte, value any) error {
	mode, err := cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid}.DecMode()
	if err != nil {
		return err
	}
	return mode.Unmarshal(data, value)
}
