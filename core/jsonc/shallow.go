package jsonc

import (
	"bytes"
	"encoding/json"
)

// ParseShallow is Parse for a large file of which only the top matters. All of
// it is checked, but objects and lists below depth levels get no nodes and so
// read as empty; Source has their text. Edits return shallow documents too.
func ParseShallow(data []byte, depth int) (*Document, error) { return parseData(data, depth) }

// Source is a value as it stands in the file, comments included.
func (d *Document) Source(n Node) []byte { return d.text[n.start():n.end()] }

// hollow returns code with nothing but spaces inside the values below depth
// levels, or false if code is not JSON.
func hollow(code []byte, depth int) ([]byte, bool) {
	var insides []splice
	var trailingCommas []int
	level := 0
	for i := 0; i < len(code); i++ {
		switch code[i] {
		case '"':
			i = closingQuote(code, i)
		case '{', '[':
			if level++; level == depth+1 {
				insides = append(insides, deletion(i+1, i+1))
			}
		case '}', ']':
			if comma, ok := trailingComma(code[:i]); ok {
				trailingCommas = append(trailingCommas, comma)
			}
			if level--; level == depth {
				insides[len(insides)-1].end = i
			}
		}
	}
	hollowed := bytes.Clone(code)
	for _, comma := range trailingCommas {
		hollowed[comma] = ' '
	}
	if !json.Valid(hollowed) {
		return nil, false
	}
	for _, inside := range insides {
		for i := inside.start; i < inside.end; i++ {
			hollowed[i] = ' '
		}
	}
	return hollowed, true
}

// trailingComma finds a comma that ends code and follows a value.
func trailingComma(code []byte) (offset int, found bool) {
	before, found := bytes.CutSuffix(bytes.TrimRight(code, blanks+lineEnds), []byte(","))
	value := bytes.TrimRight(before, blanks+lineEnds)
	return len(before), found && !bytes.HasSuffix(value, []byte("[")) && !bytes.HasSuffix(value, []byte("{"))
}
