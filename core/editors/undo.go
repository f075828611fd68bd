package editors

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	"patchbay/core/editors/inplace"
)

// undone is a file as it would be without Patchbay.
type undone struct {
	content
	// exact says that it is the baseline.
	exact      bool
	hasSection bool
	removed    bool
	// putBack are the taken entries that it has again, and stranded those that it has not.
	putBack  []Entry
	stranded []stranded
}

func (j job) undo(ctx context.Context, path string, now content) (undone, error) {
	record := j.record.Files[path]
	if slices.Contains(record.Left, now.digest()) {
		baseline, err := j.baseline(ctx, record)
		if !errors.Is(err, errBackupLost) {
			return undone{content: baseline, exact: true, putBack: record.Taken}, err
		}
	}
	return j.undoByEdits(ctx, path, now)
}

func (j job) baseline(ctx context.Context, record fileRecord) (content, error) {
	if record.Baseline == "" {
		return content{}, nil
	}
	data, err := j.readBackup(ctx, record.Baseline)
	return content{data, true}, err
}

// undoByEdits keeps whatever others have done to the file, deleting it included.
func (j job) undoByEdits(ctx context.Context, path string, now content) (undone, error) {
	record, recorded := j.record.Files[path]
	u := undone{content: now}
	file, err := j.parse(now)
	if err != nil {
		return u, err
	}
	if u.removed = j.isOurs(file.Entry(EntryName)); u.removed {
		if file, err = file.Remove(EntryName); err != nil {
			return u, err
		}
		if record.MadeSection && len(record.Taken) == 0 {
			file = file.Prune()
		}
		u.data = file.Bytes()
	}
	u.hasSection = file.HasSection()
	if err := j.putBack(ctx, record, file, &u); err != nil {
		return u, err
	}
	if rest := bytes.TrimSpace(u.data); recorded && record.Baseline == "" && u.removed &&
		(string(rest) == "{}" || string(rest) == strings.TrimSpace(j.editor.blank)) {
		u.content = content{}
	}
	return u, nil
}

// putBack leaves alone an entry that the person has made again meanwhile.
func (j job) putBack(ctx context.Context, record fileRecord, file *inplace.File, u *undone) error {
	if len(record.Taken) == 0 {
		return nil
	}
	baseline, err := j.baseline(ctx, record)
	if errors.Is(err, errBackupLost) {
		for _, entry := range record.Taken {
			u.stranded = append(u.stranded, stranded{Name: entry.Name, Backup: record.Baseline})
		}
		return nil
	} else if err != nil {
		return err
	}
	old, err := j.parse(baseline)
	if err != nil {
		return err
	}
	for _, entry := range record.Taken {
		if old, err = old.At(j.sectionOf(entry)); err != nil {
			return err
		}
		if file, err = file.At(j.sectionOf(entry)); err != nil {
			return err
		}
		file = u.copyEntry(old, file, entry, record.Baseline)
	}
	if len(u.putBack) > 0 {
		u.content = content{file.Bytes(), true}
	}
	return nil
}

// copyEntry returns the file with the entry in it, or as it was.
func (u *undone) copyEntry(old, file *inplace.File, entry Entry, backup string) *inplace.File {
	if now := file.Entry(entry.Name); now != nil {
		if !inplace.SameValue(now, old.Entry(entry.Name)) {
			u.stranded = append(u.stranded, stranded{Name: entry.Name, Backup: backup, Superseded: true})
		}
		return file
	}
	restored, err := file.Copy(old, entry.Name)
	if err != nil {
		u.stranded = append(u.stranded, stranded{Name: entry.Name, Backup: backup})
		return file
	}
	u.putBack = append(u.putBack, entry)
	return restored
}
