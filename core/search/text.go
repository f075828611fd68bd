package search

import (
	"slices"
	"strings"
	"unicode"

	"patchbay/core/wire"
)

// What lies past these limits is not searched, or not searched for.
const (
	maxText       = 8 << 10
	maxDepth      = 8
	maxQueryWords = 64
)

// text is what is indexed of a tool, as words with spaces between.
type text struct{ name, server, description, parameters string }

func textOf(tool Tool) text {
	var parameters strings.Builder
	describeSchema(&parameters, tool.Definition.Get("inputSchema"), 0)
	spaced := func(text string) string { return strings.Join(words(text), " ") }
	return text{
		name:        spaced(tool.Definition.Get("name").Text() + " " + tool.Definition.Get("title").Text()),
		server:      spaced(tool.Server),
		description: spaced(tool.Definition.Get("description").Text()),
		parameters:  spaced(parameters.String()),
	}
}

// describeSchema writes the names, descriptions and choices of parameters, and none of JSON Schema's own words.
func describeSchema(out *strings.Builder, schema wire.Value, depth int) {
	if schema == nil || depth > maxDepth || out.Len() > maxText {
		return
	}
	out.WriteString(schema.Get("description").Text() + " ")
	for choice := range schema.Get("enum").Elements() {
		out.WriteString(choice.Text() + " ")
	}
	for name, property := range schema.Get("properties").Members() {
		out.WriteString(name.Text() + " ")
		describeSchema(out, property, depth+1)
	}
	describeSchema(out, schema.Get("items"), depth+1)
	for _, keyword := range []string{"anyOf", "oneOf", "allOf"} {
		for part := range schema.Get(keyword).Elements() {
			describeSchema(out, part, depth+1)
		}
	}
}

// words returns the runs of letters and digits, in lower case. One in camel case
// comes whole and in parts, so that "github" finds GitHub and "page" finds getPage.
func words(text string) (all []string) {
	isGap := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) }
	for word := range strings.FieldsFuncSeq(text[:min(len(text), maxText)], isGap) {
		parts := split(word)
		if len(parts) > 1 && !slices.ContainsFunc([]rune(word), isUnspaced) {
			all = append(all, strings.ToLower(word))
		}
		all = append(all, parts...)
	}
	return all
}

func split(word string) (parts []string) {
	start, previous := 0, rune(0)
	for i, r := range word {
		if i > 0 && (unicode.IsLower(previous) && unicode.IsUpper(r) || isUnspaced(previous) || isUnspaced(r)) {
			parts, start = append(parts, strings.ToLower(word[start:i])), i
		}
		previous = r
	}
	return append(parts, strings.ToLower(word[start:]))
}

// isUnspaced picks scripts that put no space between words, where each character counts as one.
func isUnspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

// matchExpression asks for any of a query's words. Each is quoted and holds no quote, so none is FTS5's syntax.
func matchExpression(query string) string {
	var terms []string
	for _, word := range words(query) {
		if term := `"` + word + `"`; len(terms) < maxQueryWords && !slices.Contains(terms, term) {
			terms = append(terms, term)
		}
	}
	return strings.Join(terms, " OR ")
}
