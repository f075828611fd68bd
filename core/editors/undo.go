package editors

import (
	"bytes"
	"context"
	"errors"
	"slices"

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
	file, err := j.parse(now, j.editor.Section)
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
	if err := j.putBack(ctx, record, &u); err != nil {
		return u, err
	}
	if rest := string(bytes.TrimSpace(u.data)); recorded && record.Baseline == "" && u.removed &&
		(rest == "{}" || rest == string(bytes.TrimSpace([]byte(j.editor.blank)))) {
		u.content = content{}
	}
	return u, nil
}

// putBack leaves alone an entry that the person has made again meanwhile.
func (j job) putBack(ctx context.Context, record fileRecord, u *undone) error {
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
	return j.bySection(record.Taken, func(section inplace.Section, entries []Entry) error {
		old, err := j.parse(baseline, section)
		if err != nil {
			return err
		}
		file, err := j.parse(u.content, section)
		if err != nil {
			return err
		}
		u.copyEntries(old, file, entries, record.Baseline)
		return nil
	})
}

func (u *undone) copyEntries(old, file *inplace.File, entries []Entry, backup string) {
	for _, entry := range entries {
		if now := file.Entry(entry.Name); now != nil {
			if !inplace.SameValue(now, old.Entry(entry.Name)) {
				u.stranded = append(u.stranded, stranded{Name: entry.Name, Backup: backup, Superseded: true})
			}
		} else if restored, err := file.Copy(old, entry.Name); err != nil {
			u.stranded = append(u.stranded, stranded{Name: entry.Name, Backup: backup})
		} else {
			file, u.content, u.putBack = restored, content{restored.Bytes(), true}, append(u.putBack, entry)
		}
	}
}

// bySection groups entries, so that a large file is parsed once for each section.
func (j job) bySection(entries []Entry, visit func(inplace.Section, []Entry) error) error {
	for rest := slices.Clone(entries); len(rest) > 0; {
		section := j.editor.Section
		path := rest[0].Path
		if path != nil {
			section.Path = path
		}
		here := func(e Entry) bool { return slices.Equal(e.Path, path) }
		if err := visit(section, slices.DeleteFunc(slices.Clone(rest), func(e Entry) bool { return !here(e) })); err != nil {
			return err
		}
		rest = slices.DeleteFunc(rest, here)
	}
	return nil
}
