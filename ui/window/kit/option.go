package kit

import (
	"slices"
	"strconv"
)

// Option returns a name as one more option of a Select, which tells its options apart by their text alone.
func Option(name string, others []string) string {
	option := PlainLine(name)
	for twin := 2; option == "" || slices.Contains(others, option); twin++ {
		option = PlainLine(name) + " (" + strconv.Itoa(twin) + ")"
	}
	return option
}
