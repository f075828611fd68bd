package editors

import (
	"context"
	"errors"
)

// Imported says what an import did with one of an editor's files.
type Imported struct {
	// Editor is the editor's ID, and File one of its Files.
	Editor, File string
	// Secrets says that keys from the file are now in the secret store. All
	// backups of the file are encrypted from then on.
	Secrets bool
	// Take lists the entries to take out of the file, if any.
	Take []Entry
}

// Entry names a server in an editor's file.
type Entry struct {
	// Path leads to its section, if that is not the editor's usual one.
	Path []string `json:"path,omitempty"`
	Name string   `json:"name"`
}

// AfterImport takes imported entries out of an editor's file, so that they do
// not run twice. Disconnect puts them back.
func (m *Manager) AfterImport(context.Context, Imported) error { return errors.ErrUnsupported }
