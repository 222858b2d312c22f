// Package certificate decides whether evidence is true of the source.
package certificate
