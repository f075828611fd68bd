package oauth

import (
	"strings"
	"testing"
)

func FuzzChallenge(f *testing.F) {
	f.Add(`Negotiate abc==, Bearer realm = "a\"", error=x`, `a", Basic \`)
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	f.Fuzz(func(t *testing.T, header, value string) {
		quoted := `"` + escape.Replace(value) + `"`
		if got := bearerParams(`Bearer scope=` + quoted + `, Basic scope="other"`); len(got) != 1 || got["scope"] != value {
			t.Errorf("%s reads as %q", quoted, got)
		}
		if got := bearerParams(header); len(got) > 0 && !strings.Contains(strings.ToLower(header), "bearer") {
			t.Errorf("%q were taken from another scheme", got)
		}
	})
}
