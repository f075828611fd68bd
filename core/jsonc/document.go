// Package jsonc reads JSON with comments and trailing commas, explains its
// syntax errors, and edits it without touching the bytes around the change.
package jsonc

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/tailscale/hujson"

	"patchbay/core/textfile"
)

// MaxDepth is how deeply objects and lists may nest.
const MaxDepth = 1000

// SyntaxError says where a file stops being JSON, and why. It quotes none of
// the file's words, since any of them may be a secret.
type SyntaxError struct {
	textfile.Position
	Message string
	// Hint says what to do, as a sentence.
	Hint string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Message)
}

// Document is a file that parsed. Edits leave it as it is and return a new one.
// It is not safe for concurrent use.
type Document struct {
	encoding textfile.Encoding
	text     []byte
	// code is text with every byte of every comment turned into a space, so a
	// comma or line end found in it is never part of a comment.
	code    []byte
	locator *textfile.Locator
	root    Node
	// depth is how many levels of objects and lists have nodes.
	depth int
}

// Parse reads a file in any encoding that textfile knows. The caller must not
// change data afterwards. An error is a *SyntaxError.
func Parse(data []byte) (*Document, error) { return parseData(data, MaxDepth) }

func parseData(data []byte, depth int) (*Document, error) {
	text, encoding, err := textfile.Decode(data)
	if bad, ok := errors.AsType[*textfile.EncodingError](err); ok {
		return nil, &SyntaxError{bad.Position, bad.Error(), "Save the file as UTF-8."}
	}
	return parseText(text, encoding, depth)
}

func parseText(text []byte, encoding textfile.Encoding, depth int) (*Document, error) {
	d := &Document{encoding: encoding, text: text, locator: textfile.NewLocator(text), depth: depth}
	if found := d.parse(); found != nil {
		return nil, &SyntaxError{d.locator.Locate(found.offset), found.message, found.hint}
	}
	return d, nil
}

func (d *Document) parse() *fault {
	var tooDeep *fault
	if d.code, tooDeep = blankComments(d.text); tooDeep != nil {
		return tooDeep
	}
	if skipSpace(d.code, 0) == len(d.code) {
		return nil
	}
	code, valid := d.code, true
	if d.depth < MaxDepth {
		code, valid = hollow(d.code, d.depth)
	}
	root, err := hujson.Parse(code)
	if !valid || err != nil {
		return diagnose(d.code)
	}
	d.root = Node{&root}
	return nil
}

// Root is the file's one value. It is Absent if there are only comments.
func (d *Document) Root() Node { return d.root }

// Position is where a node of this document starts.
func (d *Document) Position(n Node) textfile.Position { return d.locator.Locate(n.start()) }

// Bytes is the file's content, in the encoding that it came in.
func (d *Document) Bytes() []byte { return d.encoding.Encode(d.text) }

// blankComments also checks the depth, before anything recurses. Hiding
// comments from hujson lets them end at a lone CR or at the end of the file.
func blankComments(text []byte) ([]byte, *fault) {
	code := bytes.Clone(text)
	depth := 0
	for i := 0; i < len(code); i++ {
		switch code[i] {
		case '"':
			i = closingQuote(code, i)
		case '{', '[':
			if depth++; depth > MaxDepth {
				return nil, &fault{i, "objects and lists nest more than 1,000 levels deep", "Flatten this value."}
			}
		case '}', ']':
			depth--
		case '/':
			size := commentSize(code[i:])
			if size == 0 {
				// Parsing cannot get past this slash.
				return code, nil
			}
			for j := range size {
				code[i+j] = ' '
			}
			i += size - 1
		}
	}
	return code, nil
}

// closingQuote returns the text's length if the string is never closed.
func closingQuote(text []byte, open int) int {
	for i := open + 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i
		}
	}
	return len(text)
}

// commentSize is 0 unless text starts with a whole comment.
func commentSize(text []byte) int {
	if bytes.HasPrefix(text, []byte("//")) {
		return endOfLine(text, 0)
	}
	if body, ok := bytes.CutPrefix(text, []byte("/*")); ok {
		if end := bytes.Index(body, []byte("*/")); end >= 0 {
			return end + len("/**/")
		}
	}
	return 0
}
