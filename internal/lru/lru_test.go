package lru_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/needle/needle/internal/lru"
)

func held(c *lru.Cache[rune, int]) (keys string) {
	for _, key := range "abcd" {
		if _, ok := c.Get(key); ok {
			keys += string(key)
		}
	}
	return keys
}

func TestWhatWasUsedOutlastsWhatWasNot(t *testing.T) {
	c := lru.New[rune, int](30)
	for _, key := range "abc" {
		c.Add(key, 1, 10)
	}
	c.Get('a')
	c.Add('d', 1, 10)
	assert.Equal(t, "acd", held(c))
}

func TestTheBoundIsInBytes(t *testing.T) {
	c := lru.New[rune, int](30)
	for range 5 {
		c.Add('a', 1, 10)
	}
	c.Add('b', 1, 20)
	assert.Equal(t, "ab", held(c), "a value that is replaced counts once")
	c.Add('c', 1, 25)
	assert.Equal(t, "c", held(c))
}

func TestAValueLargerThanTheCacheDropsOnlyItsOwnKey(t *testing.T) {
	c := lru.New[rune, int](30)
	c.Add('a', 1, 10)
	c.Add('b', 1, 10)
	c.Add('b', 2, 31)
	assert.Equal(t, "a", held(c))
}
