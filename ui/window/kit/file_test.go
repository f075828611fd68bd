package kit_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"patchbay/ui/window/windowtest"
)

func TestASavedFileIsWholeAndPrivateOrAbsent(t *testing.T) {
	s, folder := windowtest.New(t, nil), t.TempDir()
	s.Path = filepath.Join(folder, "calls.csv")
	save := func(outcome error) {
		t.Helper()
		placeholder, err := os.Create(s.Path)
		if err != nil || placeholder.Close() != nil {
			t.Fatal(err)
		}
		reported := false
		s.Env.Report = func(err error) { s.Failure, reported = err, true }
		s.Env.SaveFile("calls.csv", nil, func(_ context.Context, w io.Writer) error {
			_, err := io.WriteString(w, "a row\n")
			return errors.Join(err, outcome)
		})
		s.WaitFor("the outcome", func() bool { return reported })
		if !errors.Is(s.Failure, outcome) {
			t.Fatalf("it reported %v, want %v", s.Failure, outcome)
		}
	}

	save(io.ErrUnexpectedEOF)
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Errorf("a failure left %v", left)
	}

	save(nil)
	if text, err := os.ReadFile(s.Path); string(text) != "a row\n" {
		t.Fatalf("the file holds %q (%v)", text, err)
	}
	private := filepath.Join(folder, "private")
	if err := os.WriteFile(private, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if got, want := modeOf(t, s.Path), modeOf(t, private); got != want {
		t.Errorf("its mode is %v, want %v", got, want)
	}
}

func modeOf(t *testing.T, path string) os.FileMode {
	t.Helper()
	info, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	return info.Mode()
}
