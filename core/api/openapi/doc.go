// Package openapi writes docs/openapi.json, from a table of operations and from
// the types of package api with their comments. It is all tests, so no program links it.
//
//	go test ./core/api/openapi -update
//
// Package handler holds the result to its routes, and e2e/api to a gateway's answers.
package openapi
