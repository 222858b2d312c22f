//go:build cgo

package all

import (
	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/treesitter"
	"github.com/needle/needle/snapshot/outline/treesitter/c"
	"github.com/needle/needle/snapshot/outline/treesitter/cpp"
	"github.com/needle/needle/snapshot/outline/treesitter/kotlin"
	"github.com/needle/needle/snapshot/outline/treesitter/php"
	"github.com/needle/needle/snapshot/outline/treesitter/ruby"
)

// Languages returns those of [treesitter.All], and C++, C, Kotlin, Ruby and PHP.
func Languages() []outline.Language {
	return append(treesitter.All(), cpp.Language(), c.Language(), kotlin.Language(), ruby.Language(), php.Language())
}
