package config

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"patchbay/core/jsonc"
	"patchbay/core/textfile"
	"patchbay/platform"
)

// ErrBusy means that another edit held the file for too long.
var ErrBusy = errors.New("another program is editing the config file; try again")

const (
	lockPatience = 10 * time.Second
	// refillPatience is how long after it was emptied a file may be mid-save.
	refillPatience = 500 * time.Millisecond
	retryInterval  = 10 * time.Millisecond
)

//go:embed example.jsonc
var example []byte

// File is the one door for reading and editing a config file. It is safe for
// concurrent use, also with other processes that edit through a File.
type File struct {
	path string
	// turn queues this process's edits, which would otherwise all poll the lock.
	turn chan struct{}
}

// Open returns the File at a path, which need not exist yet.
func Open(path string) *File {
	return &File{path: path, turn: make(chan struct{}, 1)}
}

// Load reads and parses the file. The error for a missing one wraps
// fs.ErrNotExist; for bad content it is a *Problem.
func (f *File) Load() (*Config, error) {
	data, err := f.read()
	if err != nil {
		return nil, err
	}
	return Parse(data)
}

// EnsureExists writes a commented example, with no server, if there is no file.
func (f *File) EnsureExists() error {
	if _, err := os.Stat(f.path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return f.locked(func() error {
		if _, err := os.Stat(f.path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return platform.WriteFileAtomic(f.path, example)
	})
}

// read gives a file that was just emptied a moment to fill, since many editors
// save by truncating and then writing.
func (f *File) read() ([]byte, error) {
	deadline := time.Now().Add(refillPatience)
	for {
		data, err := textfile.Read(f.path, maxFileSize)
		if errors.Is(err, textfile.ErrTooLarge) {
			return nil, fileTooLarge()
		}
		if err != nil || len(data) > 0 || !f.changedLately() || time.Now().After(deadline) {
			return data, err
		}
		time.Sleep(retryInterval)
	}
}

func (f *File) readOrExample() ([]byte, error) {
	data, err := f.read()
	if errors.Is(err, fs.ErrNotExist) {
		return example, nil
	}
	return data, err
}

func (f *File) changedLately() bool {
	info, err := os.Stat(f.path)
	return err == nil && time.Since(info.ModTime()) < refillPatience
}

// change returns the edited document, or the same one if nothing needs doing.
type change func(*jsonc.Document) (*jsonc.Document, error)

// edit applies a change to the file, or to the example if there is none.
func (f *File) edit(apply change) error {
	return f.locked(func() error {
		before, err := f.readOrExample()
		if err != nil {
			return err
		}
		after, err := rewrite(before, apply)
		if err != nil || bytes.Equal(before, after) {
			return err
		}
		return platform.WriteFileAtomic(f.path, after)
	})
}

// rewrite refuses a file that does not parse, and a result that would not.
func rewrite(data []byte, apply change) ([]byte, error) {
	doc, _, err := parseDocument(data)
	if err != nil {
		return nil, err
	}
	if doc, err = apply(doc); err != nil {
		return nil, err
	}
	data = doc.Bytes()
	_, err = Parse(data)
	if problem, ok := errors.AsType[*Problem](err); ok {
		// Its line is one of a file that is never written.
		return nil, &Problem{Message: "this change was not saved, since with it " + problem.Message, Hint: problem.Hint}
	}
	return data, err
}

// locked runs do while no other edit runs. The lock is on a sibling, because
// each write replaces the file itself.
func (f *File) locked(do func() error) error {
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	select {
	case f.turn <- struct{}{}:
		defer func() { <-f.turn }()
	case <-ctx.Done():
		return ErrBusy
	}
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return err
	}
	lock := flock.New(f.path + ".lock")
	defer lock.Close()
	switch _, err := lock.TryLockContext(ctx, retryInterval); {
	case errors.Is(err, context.DeadlineExceeded):
		return ErrBusy
	case err != nil:
		return fmt.Errorf("cannot lock the config file: %w", err)
	}
	return do()
}
