package api

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// String gives about three digits in the unit that suits, such as "0.42 ms" or "1.5 s".
func (m Millis) String() string {
	switch {
	case m < 1:
		return fmt.Sprintf("%.2f ms", float64(m))
	case m < 9.95:
		return fmt.Sprintf("%.1f ms", float64(m))
	case m < 999.5:
		return fmt.Sprintf("%.0f ms", float64(m))
	case m < 59_950:
		return fmt.Sprintf("%.1f s", float64(m)/1000)
	}
	seconds := int64((time.Duration(m) * time.Millisecond).Round(time.Second).Seconds())
	return strings.TrimSuffix(fmt.Sprintf("%d min %d s", seconds/60, seconds%60), " 0 s")
}

// ByteSize puts a number of bytes in words, such as "512 B" or "1.5 MiB".
func ByteSize[N int | int64 | uint64](n N) string {
	if n < 1024 {
		return fmt.Sprintf("%d B", n)
	}
	size, units := float64(n)/1024, []string{"KiB", "MiB", "GiB", "TiB"}
	for ; size >= 1023.5 && len(units) > 1; units = units[1:] {
		size /= 1024
	}
	if size < 9.95 {
		return fmt.Sprintf("%.1f %s", size, units[0])
	}
	return fmt.Sprintf("%.0f %s", size, units[0])
}

// Plural gives a noun whose plural ends in s the form that suits a number.
func Plural[N ~int | ~int64 | ~uint64](n N, noun string) string {
	if n == 1 {
		return noun
	}
	return noun + "s"
}

// Count puts a number before such a noun, as in "1 tool" or "12 tools".
func Count(n int, noun string) string { return strconv.Itoa(n) + " " + Plural(n, noun) }
