// Package activity records the calls that pass through the gateway.
package activity

// Log is the record of calls.
type Log struct{}
