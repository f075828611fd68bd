package inplace

import (
	"bytes"
	"errors"
	"io"

	"github.com/goccy/go-yaml"

	"patchbay/core/jsonc"
)

func (yamlGrammar) decode(text []byte) (root tree, err error) {
	if nestsTooDeeply(text) {
		return nil, &Error{Message: "it nests more than 1,000 levels deep"}
	}
	// The parser panics on some malformed text, and the gateway reads these files.
	defer func() {
		if recover() != nil {
			root, err = nil, &Error{Message: "this is not valid YAML"}
		}
	}()
	var first, second any
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&first); err != nil && !errors.Is(err, io.EOF) {
		if fault, ok := errors.AsType[yaml.Error](err); ok && fault.GetToken() != nil {
			return nil, syntaxError("YAML", fault.GetToken().Position.Line, fault.GetMessage())
		}
		return nil, &Error{Message: "this is not valid YAML"}
	}
	if !errors.Is(decoder.Decode(&second), io.EOF) {
		return nil, &Error{Message: "it holds more than one YAML document"}
	}
	root, isMap := first.(tree)
	if !isMap && first != nil {
		return nil, &Error{Message: "it holds no keys and values"}
	}
	return root, nil
}

// nestsTooDeeply comes before the parser, which recurses without a limit. It
// counts the brackets in strings too, which no real file has enough of.
func nestsTooDeeply(text []byte) bool {
	brackets := 0
	for _, b := range text {
		switch b {
		case '[', '{':
			brackets++
		case ']', '}':
			brackets = max(0, brackets-1)
		}
		if brackets > jsonc.MaxDepth {
			return true
		}
	}
	return bytes.Contains(text, bytes.Repeat([]byte("- "), jsonc.MaxDepth))
}
