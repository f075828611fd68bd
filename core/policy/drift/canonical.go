package drift

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"patchbay/core/wire"
)

// pinnedKeys are the members of a tool that are pinned, in the order in which they are shown.
var pinnedKeys = []string{"name", "title", "description", "inputSchema", "outputSchema", "annotations"}

// definition is the pinned part of a tool, in its one spelling.
type definition struct {
	Name   string `json:"name"`
	Digest string `json:"digest"`
	JSON   string `json:"definition"`
}

// definitions returns every tool that some editor might read in a result of
// tools/list, each once. That includes those with a repeated name or none, and
// those under a second "tools".
func definitions(result wire.Value) (all []definition) {
	seen := map[string]bool{}
	for key, list := range result.Members() {
		if !strings.EqualFold(key.Text(), "tools") {
			continue
		}
		for tool := range list.Elements() {
			if d := define(tool); !seen[d.Digest] {
				seen[d.Digest], all = true, append(all, d)
			}
		}
	}
	return all
}

func define(tool wire.Value) definition {
	var text []byte
	if tool.IsObject() {
		// Some parsers ignore letter case, so "Description" is a description too.
		members := slices.DeleteFunc(membersOf(tool), func(m member) bool { return m.rank() < 0 })
		slices.SortStableFunc(members, func(a, b member) int { return a.rank() - b.rank() })
		text = appendObject(make([]byte, 0, len(tool)), members)
	} else {
		text = appendCanonical(nil, tool)
	}
	return definition{Name: tool.Get("name").Text(), Digest: digestOf(text), JSON: string(text)}
}

func digestOf(text []byte) string {
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

// member has its key in the canonical spelling.
type member struct{ key, value wire.Value }

func (m member) rank() int {
	key := m.key.Text()
	return slices.IndexFunc(pinnedKeys, func(pinned string) bool { return strings.EqualFold(key, pinned) })
}

func membersOf(object wire.Value) (members []member) {
	for key, value := range object.Members() {
		members = append(members, member{canonicalString(key), value})
	}
	return members
}

// appendCanonical sorts keys and drops spaces. Numbers stay as they were
// written, and the copies of a repeated key all stay, in their order.
func appendCanonical(out []byte, v wire.Value) []byte {
	switch {
	case v.IsObject():
		members := membersOf(v)
		slices.SortStableFunc(members, func(a, b member) int { return bytes.Compare(a.key, b.key) })
		return appendObject(out, members)
	case v.IsArray():
		out = append(out, '[')
		empty := len(out)
		for element := range v.Elements() {
			if len(out) > empty {
				out = append(out, ',')
			}
			out = appendCanonical(out, element)
		}
		return append(out, ']')
	case v.IsString():
		return append(out, canonicalString(v)...)
	default:
		return append(out, v...)
	}
}

func appendObject(out []byte, members []member) []byte {
	out = append(out, '{')
	for i, m := range members {
		if i > 0 {
			out = append(out, ',')
		}
		out = appendCanonical(append(append(out, m.key...), ':'), m.value)
	}
	return append(out, '}')
}

// canonicalString escapes only what JSON has no other way to say.
func canonicalString(text wire.Value) wire.Value {
	if bytes.IndexByte(text, '\\') < 0 {
		return text
	}
	out := append(make([]byte, 0, len(text)), '"')
	for _, r := range runesOf(text) {
		switch {
		case r == '"' || r == '\\':
			out = append(out, '\\', byte(r))
		case r == '\n':
			out = append(out, `\n`...)
		case r < ' ' || utf16.IsSurrogate(r):
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = utf8.AppendRune(out, r)
		}
	}
	return append(out, '"')
}

var shortEscapes = map[byte]rune{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// runesOf decodes a valid JSON string. It keeps lone surrogates, which
// encoding/json would all turn into one and the same character.
func runesOf(text wire.Value) []rune {
	runes := make([]rune, 0, len(text))
	for rest := text[1 : len(text)-1]; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		if r == '\\' && rest[1] == 'u' {
			unit, _ := strconv.ParseUint(string(rest[2:6]), 16, 16)
			r, size = rune(unit), len(`\u0000`)
		} else if r == '\\' {
			r, size = shortEscapes[rest[1]], len(`\n`)
		}
		if last := len(runes) - 1; last >= 0 && utf16.DecodeRune(runes[last], r) != utf8.RuneError {
			runes, r = runes[:last], utf16.DecodeRune(runes[last], r)
		}
		runes, rest = append(runes, r), rest[size:]
	}
	return runes
}
