package unix

import (
	"iter"
	"os"
	"strings"
)

// AncestorEnvironments yields the variables that our parent started with, then
// its parent's, for as long as they may be read.
func AncestorEnvironments() iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		for pid := os.Getppid(); pid > 1; {
			environment, err := readProcFile(pid, "environ")
			if err != nil || !yield(strings.Split(string(environment), "\x00")) {
				return
			}
			ancestor, err := readProcess(pid)
			if err != nil {
				return
			}
			pid = ancestor.parent
		}
	}
}
