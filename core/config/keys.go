package config

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"patchbay/core/jsonc"
)

// scope says where a key may stand.
type scope uint8

const (
	inFile scope = 1 << iota
	inServer
	// inObject is within one of a server's keys, such as "tls".
	inObject
)

// laterKey is a key of the format that this version does not act on.
type laterKey struct{ scope scope }

// A key leaves this table when it gains a row in fileKeys or serverKeys.
var laterKeys = map[string]laterKey{}

// otherSpellings are other programs' names for our keys, in lower case, that
// are too far off for nearestKey to find by distance.
var otherSpellings = map[string]string{
	"servers":          serversKey,
	"context_servers":  serversKey,
	"mcp":              serversKey,
	"port":             "listen",
	"cmd":              "command",
	"arguments":        "args",
	"environment":      "env",
	"workingdirectory": "cwd",
	"enabled":          "disabled",
	"transport":        "type",
	"uri":              "url",
	"http_headers":     "headers",
	"disabledtools":    ExcludeToolsKey,
	"disabled_tools":   ExcludeToolsKey,
	"enabled_tools":    IncludeToolsKey,
}

func findLaterKey(name string, where scope) (laterKey, bool) {
	key := laterKeys[name]
	return key, key.scope&where != 0
}

// knownKeys lists the keys that are acted on first, so that they win a tie.
func knownKeys(active iter.Seq[string], where scope) []string {
	keys := slices.Sorted(active)
	for _, name := range slices.Sorted(maps.Keys(laterKeys)) {
		if _, ok := findLaterKey(name, where); ok {
			keys = append(keys, name)
		}
	}
	return keys
}

func (r *reader) warnNoEffect(m jsonc.Member) {
	r.warn(m.Key, quote(m.Name)+" has no effect in this version of Patchbay", "It is kept in the file; do not rely on it.")
}

func (r *reader) warnUnknown(m jsonc.Member, active iter.Seq[string], where scope) {
	if len(r.warnings) == maxWarnings {
		return
	}
	message := "the key " + quote(m.Name) + " is unknown and ignored"
	if nearest := nearestKey(m.Name, knownKeys(active, where)); nearest != "" {
		r.warn(m.Key, message+"; did you mean "+quote(nearest)+"?", "Correct it, or remove it.")
		return
	}
	r.warn(m.Key, message, "Remove it, unless another program reads it.")
}

// nearestKey returns "" if no known key is close enough to be what was meant.
func nearestKey(name string, known []string) string {
	name = strings.ToLower(name)
	if ours, ok := otherSpellings[name]; ok && slices.Contains(known, ours) {
		return ours
	}
	const mostEdits = 3
	nearest, limit := "", min(len(name)/3+1, mostEdits)
	for _, key := range known {
		if len(name) > len(key)+limit {
			continue
		}
		if edits := editDistance(name, strings.ToLower(key)); edits <= limit {
			nearest, limit = key, edits-1
		}
	}
	return nearest
}

// editDistance counts the bytes to insert, delete or change to turn a into b.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			changed := diagonal
			if a[i] != b[j] {
				changed++
			}
			diagonal, row[j+1] = row[j+1], min(changed, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
