package editors

import (
	"maps"
	"slices"
	"time"

	"patchbay/core/statefile"
)

const (
	recordsFile    = "editors.json"
	recordsVersion = 1
)

// records say what Patchbay has done to editors' files. They hold no secret.
type records struct {
	statefile.Format
	path    string
	Editors map[string]*editorRecord `json:"editors"`
}

type editorRecord struct {
	// Encrypt is set once secrets were imported from the editor, and outlasts a disconnect.
	Encrypt bool `json:"encrypt,omitempty"`
	// KeyStores are the secret stores that hold keys of its backups, and outlast a disconnect too.
	KeyStores   []string  `json:"keyStores,omitempty"`
	ConnectedAt time.Time `json:"connectedAt,omitzero"`
	// URL is the endpoint that our entry was given.
	URL   string                `json:"url,omitempty"`
	Files map[string]fileRecord `json:"files,omitempty"`
}

type fileRecord struct {
	// Baseline names a backup. It is empty if without Patchbay there would be no file.
	Baseline string `json:"baseline,omitempty"`
	// Left holds digests of the file before and after our last write, which a crash may have cut short.
	Left []string `json:"left"`
	// MadeSection says that the baseline has no section for servers.
	MadeSection bool `json:"madeSection,omitempty"`
	// Folders were made for the file, and are listed from the innermost.
	Folders []string `json:"folders,omitempty"`
	// Taken are in the baseline, and no longer in the file.
	Taken []Entry `json:"taken,omitempty"`
	// Stranded were taken out under an earlier baseline, which is kept for their sake.
	Stranded []stranded `json:"stranded,omitempty"`
}

// stranded is an entry that was taken out and cannot be put back, so that only a backup has it.
type stranded struct {
	Name   string `json:"name"`
	Backup string `json:"backup"`
	// Superseded says that the file has another entry of that name.
	Superseded bool `json:"superseded,omitempty"`
}

func readRecords(path string) (*records, error) {
	all := &records{Format: statefile.Format{Version: recordsVersion}, path: path}
	if err := statefile.Read(path, all, "delete it, after which a disconnect can only remove Patchbay's entry"); err != nil {
		return nil, err
	}
	if all.Editors == nil {
		all.Editors = map[string]*editorRecord{}
	}
	return all, nil
}

func (r *records) of(id string) *editorRecord {
	if r.Editors[id] == nil {
		r.Editors[id] = &editorRecord{}
	}
	if r.Editors[id].Files == nil {
		r.Editors[id].Files = map[string]fileRecord{}
	}
	return r.Editors[id]
}

func (r *records) save() error { return statefile.Write(r.path, r) }

// files adds those that were changed under other variables, or before the editor moved house.
func (j job) files() []string {
	files := []string{j.editor.File(j.machine)}
	for _, file := range slices.Concat(j.editor.Files(j.machine), slices.Sorted(maps.Keys(j.record.Files))) {
		if !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	return files
}
