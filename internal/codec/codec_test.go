package codec_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/codec"
)

func TestAValueWithAnItemForEachFileOfALargeRepositoryIsReadBack(t *testing.T) {
	const files = 150_000
	type value struct {
		List []int
		Map  map[int]bool
	}
	written := value{make([]int, files), map[int]bool{}}
	for i := range files {
		written.Map[i] = true
	}
	data, err := codec.Marshal(written)
	require.NoError(t, err)
	var read value
	require.NoError(t, codec.Unmarshal(data, &read))
	require.Equal(t, []int{files, files}, []int{len(read.List), len(read.Map)})
}
