package platform

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// A draft is the file that an atomic write fills and then renames. Its name has
// its writer's process id, which tells one that a crash has left from one in use.
const (
	draftPrefix = ".patchbay-"
	draftSuffix = ".tmp"
	// These describe what rand.Text returns.
	minRandomText, randomAlphabet = 26, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
	// draftLifetime is for a draft whose writer's id has passed to another process.
	draftLifetime = time.Hour
)

func draftName(pid int) string { return fmt.Sprint(draftPrefix, pid, "-", rand.Text(), draftSuffix) }

// RemoveDrafts deletes what crashes have left of atomic writes in a folder, which
// may hold secrets. Each such write does this too, so they never pile up.
func RemoveDrafts(folder string) {
	dir, err := os.Open(folder)
	if err != nil {
		return
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0) // Here and below, the next write tries again.
	for _, name := range names {
		if writer, isDraft := draftWriter(name); isDraft && isAbandoned(filepath.Join(folder, name), writer) {
			_ = os.Remove(filepath.Join(folder, name))
		}
	}
}

// draftWriter takes only what draftName could have made, since the folder may be the person's own.
func draftWriter(name string) (pid int, isDraft bool) {
	name, hasPrefix := strings.CutPrefix(name, draftPrefix)
	name, hasSuffix := strings.CutSuffix(name, draftSuffix)
	if !hasPrefix || !hasSuffix {
		return 0, false
	}
	writer, random, _ := strings.Cut(name, "-")
	pid, err := strconv.Atoi(writer)
	return pid, err == nil && len(random) >= minRandomText && strings.Trim(random, randomAlphabet) == ""
}

func isAbandoned(draft string, writer int) bool {
	if hasEnded(writer) {
		return true
	}
	info, err := os.Lstat(draft)
	return err == nil && time.Since(info.ModTime()) > draftLifetime
}
