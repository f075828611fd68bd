// Package containers tests the built gateway under real Docker and Podman. Each
// test starts an engine of its own, which takes root and Linux.
package containers
