// Package editors knows where editors keep their MCP servers, and connects them to Patchbay.
package editors

// Manager acts on the editors of one user.
type Manager struct{}
