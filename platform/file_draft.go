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
		if strings.HasPrefix(name, draftPrefix) && strings.HasSuffix(name, draftSuffix) && isAbandoned(folder, name) {
			_ = os.Remove(filepath.Join(folder, name))
		}
	}
}

func isAbandoned(folder, draft string) bool {
	writer, _, _ := strings.Cut(strings.TrimPrefix(draft, draftPrefix), "-")
	if pid, err := strconv.Atoi(writer); err == nil && hasEnded(pid) {
		return true
	}
	info, err := os.Lstat(filepath.Join(folder, draft))
	return err == nil && time.Since(info.ModTime()) > draftLifetime
}
