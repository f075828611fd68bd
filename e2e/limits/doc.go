// Package limits takes the built program to each of its limits and past it,
// under a cap on its memory. The cap is Linux's RLIMIT_DATA, set by prlimit.
package limits
