// Package schema holds docs/config.schema.json, which is written by hand, to
// what package config reads. It is all tests, so no program links it.
package schema
