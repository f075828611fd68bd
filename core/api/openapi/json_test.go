package openapi

import (
	"bytes"
	"encoding/json"
	"strings"
)

// node is a JSON value that keeps its order, and is laid out for reading.
type node interface{ layOut(margin string) string }

type (
	text    string
	literal string
	list    []node
	object  []member
	member  struct {
		key   string
		value node
	}
)

// with adds a member, unless its value is an empty text or list.
func (o object) with(key string, value node) object {
	if items, isList := value.(list); isList && len(items) == 0 || value == node(text("")) {
		return o
	}
	return append(o[:len(o):len(o)], member{key, value})
}

func texts[T ~string](words ...T) (all list) {
	for _, word := range words {
		all = append(all, text(word))
	}
	return all
}

func (l literal) layOut(string) string { return string(l) }

func (t text) layOut(string) string {
	var quoted bytes.Buffer
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(string(t)) // A string always encodes.
	return strings.TrimSpace(quoted.String())
}

func (l list) layOut(margin string) string {
	var parts []string
	for _, item := range l {
		parts = append(parts, item.layOut(margin+"  "))
	}
	return enclose("[", parts, "]", margin)
}

func (o object) layOut(margin string) string {
	var parts []string
	for _, m := range o {
		parts = append(parts, text(m.key).layOut("")+": "+m.value.layOut(margin+"  "))
	}
	return enclose("{", parts, "}", margin)
}

// enclose keeps what is short on one line.
func enclose(opening string, parts []string, closing, margin string) string {
	const width = 130
	if line := strings.Join(parts, ", "); len(margin+line) <= width && !strings.Contains(line, "\n") {
		return opening + line + closing
	}
	return opening + "\n  " + margin + strings.Join(parts, ",\n  "+margin) + "\n" + margin + closing
}
