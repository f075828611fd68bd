package dialect

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// tomlToJSON sorts keys by name, since TOML's have no order.
func tomlToJSON(text []byte) ([]byte, error) {
	const hint = `Correct it. A Windows path needs single quotes, as in 'C:\temp'.`
	var document map[string]any
	if err := toml.Unmarshal(text, &document); err != nil {
		problem := &Error{Message: "this is not valid TOML: " + withoutQuotes(strings.TrimPrefix(err.Error(), "toml: ")), Hint: hint}
		if placed, ok := errors.AsType[*toml.DecodeError](err); ok {
			problem.Line, _ = placed.Position()
		}
		return nil, problem
	}
	data, err := json.Marshal(document)
	if err != nil {
		return nil, &Error{Message: "the TOML holds inf or nan, which cannot be read", Hint: "Write a number instead."}
	}
	return data, nil
}

var quotation = regexp.MustCompile("(?s)[\"'`:].*|U\\+.*")

// withoutQuotes cuts a parser's message short where it starts to quote the file.
func withoutQuotes(message string) string {
	return strings.TrimSpace(quotation.ReplaceAllString(message, ""))
}
