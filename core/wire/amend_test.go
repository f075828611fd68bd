package wire

import (
	"bytes"
	"slices"
	"strings"
	"testing"
)

func TestAmendAgreesWithItsEditAndSparesTheBulk(t *testing.T) {
	bulk := `"` + strings.Repeat("x", copyLimit) + `"`
	edits := map[string]func(Value) Value{
		"none":   func(v Value) Value { return v },
		"set":    func(v Value) Value { return v.With("a", Int(2)).With("b", Int(3)) },
		"remove": func(v Value) Value { return v.Without("a", "b") },
	}
	for _, shape := range []string{
		`{}`, `{"a":1,"c":2}`, `{"c":BULK}`, `{"a":1,"c":BULK}`, `{ "c" : BULK , "\u0061" : 1 }`,
		`{"d":0,"c":BULK,"b":[],"e":BULK,"f":0}`, `{"a":BULK}`, `[BULK]`,
	} {
		v := Value(strings.ReplaceAll(shape, "BULK", bulk))
		for name, edit := range edits {
			pieces, want := v.Amend(edit, "a", "b"), edit(v)
			got, err := Check(bytes.Join(pieces, nil))
			if err != nil || !got.Equal(want) || want.Same(v) && !v.Same(pieces[0]) {
				t.Errorf("%s of %s: got %s, and %v", name, shape, bytes.ReplaceAll(got, []byte(bulk), []byte("BULK")), err)
			}
			if own := v.Get("c"); len(own) == len(bulk) && !slices.ContainsFunc(pieces, func(piece []byte) bool {
				at := bytes.Index(piece, own)
				return at >= 0 && &piece[at] == &own[0]
			}) {
				t.Errorf("%s of %s: the bulk was copied", name, shape)
			}
		}
	}
}
