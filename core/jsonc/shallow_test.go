package jsonc_test

import (
	"fmt"
	"testing"

	"patchbay/core/jsonc"
)

func FuzzShallowParsingAgreesWithFull(f *testing.F) {
	for _, seed := range []string{`{"a": {"b": [1, /* ] */ "}",],},}`, `{"a": [,]}`, `{"a": [1,,]}`, `{"a": {"b":,}}`, `]][[{}`, `{"a": [}}`, `[["\q"]]`, `{"a": [1 2]}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		full, want := jsonc.Parse(data)
		shallow, got := jsonc.ParseShallow(data, 1)
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("got %v, want %v", got, want)
		}
		if want != nil {
			return
		}
		for member := range full.Root().Members() {
			if got, want := shallow.Source(shallow.Root().Get(member.Name)), full.Source(full.Root().Get(member.Name)); string(got) != string(want) {
				t.Fatalf("%s is %s, want %s", member.Name, got, want)
			}
		}
	})
}
