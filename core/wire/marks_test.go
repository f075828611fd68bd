package wire

import "testing"

func TestOnlyAResultsOwnMarksCount(t *testing.T) {
	for members, want := range map[string]resultMarks{
		`"result":{"content":[],"isError":true}`:                         {isError: true},
		`"result":{ "is\u0045rror" : true, "content":[]}`:                {isError: true},
		`"result":{"isError":false}`:                                     {},
		`"result":{"isError":"true"}`:                                    {},
		`"result":{"structuredContent":{"isError":true}}`:                {},
		`"result":[{"isError":true}]`:                                    {},
		`"x":{"isError":true},"result":{}`:                               {},
		`"result":{},"x":{"isError":true}`:                               {},
		`"error":{"code":1,"isError":true}`:                              {},
		`"result":{"resultType":"input_required"},"x":{"resultType":""}`: {needsInput: true},
		`"result":{"resultType":"complete"}`:                             {},
	} {
		message, err := ParseServer([]byte(`{"jsonrpc":"2.0","id":1,` + members + `}`))
		message = message.With("id", Int(2))
		if got := (resultMarks{message.IsToolError(), message.NeedsInput()}); err != nil || got != want {
			t.Errorf("%s: got %+v (%v), want %+v", members, got, err, want)
		}
	}
}
