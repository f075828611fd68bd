package tray

import (
	"strings"
	"testing"

	"patchbay/core/api"
	"patchbay/platform"
)

func TestServerLabel(t *testing.T) {
	for _, test := range []struct {
		server api.Server
		want   string
	}{
		{api.Server{Name: "files", Enabled: true, State: api.Ready, Tools: 12}, "files — Running · 12 tools"},
		{api.Server{Name: "files", State: api.Cold, Tools: 12}, "files — Off"},
		{api.Server{Name: "a\n\tb\x1b\u202e"}, "a b\ufffd\ufffd — Off"},
		{api.Server{Name: "company-knowledge-base-search-eu-west"}, "company-knowledge-…h-eu-west — Off"},
		{api.Server{Name: strings.Repeat("語", 40)}, strings.Repeat("語", 18) + "…" + strings.Repeat("語", 9) + " — Off"},
		{
			api.Server{Name: "db", Enabled: true, State: api.Dead, Error: "exited with status 1:\nthe database refused the password"},
			"db — Failed: exited with status 1: the datab…",
		},
	} {
		if got := serverLabel(test.server); got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

func TestLabelsHoldNoAccelerators(t *testing.T) {
	for kind, want := range map[platform.TrayKind]string{
		platform.TrayStatusNotifier:   "my____db & co",
		platform.TrayNotificationArea: "my__db && co",
		platform.TrayMenuBar:          "my__db & co",
	} {
		if got := literal(kind, "my__db & co"); got != want {
			t.Errorf("kind %d: got %q, want %q", kind, got, want)
		}
	}
}
