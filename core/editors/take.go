package editors

import (
	"context"
	"errors"
	"slices"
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

func (e Entry) equal(other Entry) bool {
	return e.Name == other.Name && slices.Equal(e.Path, other.Path)
}

func namesOf(entries []Entry) []string {
	all := []string{}
	for _, entry := range entries {
		all = append(all, entry.Name)
	}
	return all
}

var errNotItsFile = errors.New("that is not one of the editor's own files")

// AfterImport takes imported entries out of an editor's file, so that they do
// not run twice. Disconnect puts them back.
func (m *Manager) AfterImport(ctx context.Context, imported Imported) error {
	return m.run(ctx, imported.Editor, false, func(j job) error {
		var err error
		if imported.Secrets {
			j.record.Encrypt = true
			if err = j.records.save(); err == nil {
				err = j.tendBackups(ctx)
			}
		}
		if err == nil && len(imported.Take) > 0 {
			err = retrying(func() error { return j.take(ctx, imported.File, imported.Take) })
		}
		if err != nil {
			return refusal(imported.File, err)
		}
		return nil
	})
}

func (j job) take(ctx context.Context, path string, entries []Entry) error {
	if !slices.Contains(j.files(), path) {
		return errNotItsFile
	}
	before, err := read(path)
	if err != nil {
		return err
	}
	file, err := j.parse(before)
	if err != nil {
		return err
	}
	var taken []Entry
	for _, entry := range entries {
		if file, err = file.At(j.sectionOf(entry)); err != nil {
			return err
		}
		if value := file.Entry(entry.Name); value == nil || entry.Name == EntryName && j.isOurs(value) {
			continue
		}
		if file, err = file.Remove(entry.Name); err != nil {
			return err
		}
		if slices.Equal(entry.Path, j.editor.Section.Path) {
			entry.Path = nil
		}
		taken = append(taken, entry)
	}
	if len(taken) == 0 {
		return nil
	}
	return j.write(ctx, path, before, content{file.Bytes(), true}, taken)
}

func (j job) sectionOf(entry Entry) []string {
	if entry.Path == nil {
		return j.editor.Section.Path
	}
	return entry.Path
}
