// Package search measures find_tools on real servers from npm. `make search-eval` runs it, on Linux.
package search
