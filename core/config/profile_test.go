package config_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"patchbay/core/api"
	"patchbay/core/config"
)

const twoServers = `"mcpServers": {"files": {"command": "f"}, "git": {"command": "g"}}`

func profileFile(t *testing.T, profile string) (file *config.File, text func() string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.json")
	content := "{\n  // mine\n  \"profiles\": {\"work\": " + profile + "},\n  \"clients\": {\"zed\": {\"profile\": \"work\"}},\n  " + twoServers + "\n}\n"
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return config.Open(path), func() string {
		data, _ := os.ReadFile(path)
		return string(data)
	}
}

// allowed returns what zed may use of the tools "read" and "wipe" of every server.
func allowed(t *testing.T, file *config.File) string {
	t.Helper()
	cfg, err := file.Load()
	if err != nil {
		t.Fatal(err)
	}
	var tools []string
	for _, s := range cfg.Servers {
		for _, name := range []string{"read", "wipe"} {
			if p := cfg.Profiles.Of("zed"); p == nil || p.Has(s.Name) && p.Shows(config.ToolRef{Server: s.Name, Name: name}) {
				tools = append(tools, s.Name+"/"+name)
			}
		}
	}
	return strings.Join(tools, " ")
}

func TestAFaultClosesTheClientAndSaysWhy(t *testing.T) {
	const bound = `,"clients":{"zed":{"profile":"w"}}`
	for keys, why := range map[string]string{
		`"profiles":{}` + bound:                                                       `no profile named "w"`,
		`"profiles":{"w":null}` + bound:                                               "must be an object",
		`"profiles":{"w":["files"]}` + bound:                                          "must be an object",
		`"profiles":{"w":{"servers":"files"}}` + bound:                                "must be a list",
		`"profiles":{"w":{"servers":[1]}}` + bound:                                    "name of a server",
		`"profiles":{"w":{"Server":["files"]}}` + bound:                               `did you mean "servers"`,
		`"profiles":{"w":{"tools":["read"]}}` + bound:                                 "includeTools",
		`"profiles":{"w":{"excludeTools":"wipe"}}` + bound:                            "must be a list",
		`"profiles":{"w":{"search":"yes"}}` + bound:                                   "true or false",
		`"profiles":{"w":{"servers":[]},"w":{}}` + bound:                              "written twice",
		`"profiles":{"w":{}},"clients":{"zed":"w"}`:                                   "must be an object",
		`"profiles":{"w":{}},"clients":{"zed":{"profiles":["w"]}}`:                    `did you mean "profile"`,
		`"profiles":{"w":{}},"clients":{"zed":{"profile":""}}`:                        "no profile named",
		`"profiles":{"w":{}},"clients":{"zed":{"profile":"w"},"ZED":{"profile":"w"}}`: "written twice",
	} {
		cfg, err := config.Parse([]byte(`{` + twoServers + `,` + keys + `}`))
		if err != nil {
			t.Fatalf("%s: %v", keys, err)
		}
		p := cfg.Profiles.Of("zed")
		if p == nil || p.Has("files") || p.Problem == nil || !strings.Contains(p.Problem.Advice(), why) || len(cfg.Warnings) != 1 {
			t.Errorf("%s gives %+v, with the warnings %v", keys, p, cfg.Warnings)
		}
	}
}

func TestAServerRenamedByHandIsWarnedOf(t *testing.T) {
	file, _ := profileFile(t, `{"servers": ["old", "git"], "excludeTools": ["old__wipe", "g*__wipe"], "note": "kept"}`)
	cfg, _ := file.Load()
	if got := allowed(t, file); got != "git/read" || len(cfg.Warnings) != 3 {
		t.Errorf("zed has %q, and the warnings are %v", got, cfg.Warnings)
	}
}

func TestAPatternKnowsEverySpellingOfATool(t *testing.T) {
	tool := config.ToolRef{Server: "files", Name: "get.user", Exposed: "files__get_user_0a1b2c"}
	for pattern, matches := range map[string]bool{
		"get.*": true, "files__get.user": true, "*__get_user": true, tool.Exposed: true, "files*": false, "git__*": false,
	} {
		if p := (config.Profile{Filter: config.ToolFilter{Exclude: []string{pattern}}}); p.Shows(tool) == matches {
			t.Errorf("%q matches: %t", pattern, !matches)
		}
	}
}

func TestProfilesFollowTheirServers(t *testing.T) {
	const refused = "refused"
	for _, c := range []struct{ profile, renamed, removed string }{
		{`{"servers": ["files"]}`, "docs/read docs/wipe", ""},
		{`{"excludeTools": ["files__wipe"]}`, "docs/read git/read git/wipe", "git/read git/wipe"},
		{`{"includeTools": ["files__r*"]}`, "docs/read", ""},
		{`{"excludeTools": ["*__wipe"]}`, "docs/read git/read", "git/read"},
		{`{"excludeTools": ["f*__wipe"]}`, refused, "git/read git/wipe"},
		{`{"excludeTools": ["files__wipe_0a1b2c"]}`, refused, "git/read git/wipe"},
		{`{"servers": ["docs"]}`, refused, ""},
	} {
		file, text := profileFile(t, c.profile)
		before := text()
		err := file.Rewrite("files", func(config.RawEntry) (config.RawEntry, error) {
			return config.RawEntry{Name: "docs", JSON: json.RawMessage(`{"command":"f"}`)}, nil
		})
		got := allowed(t, file)
		if _, isProblem := errors.AsType[*config.Problem](err); isProblem && text() == before {
			got = refused
		}
		if got != c.renamed {
			t.Errorf("%s after renaming: %q (%v), want %q", c.profile, got, err, c.renamed)
		}
		file, text = profileFile(t, c.profile)
		if err := file.Remove("files"); err != nil || allowed(t, file) != c.removed || strings.Contains(text(), `"files`) {
			t.Errorf("%s after removing (%v): %s", c.profile, err, text())
		}
	}
}

func TestProfilesAreEditedInPlace(t *testing.T) {
	file, text := profileFile(t, `{}`)
	change := func(c api.ProfileChange) func() error { return func() error { return file.ChangeProfile("work", c) } }
	flip := func(name string, on bool) func() error {
		return func() error {
			return file.SwitchProfileTool("work", config.ToolRef{Server: "git", Name: name, Exposed: "git__" + name}, on)
		}
	}
	const all = "files/read files/wipe git/read git/wipe"
	for i, step := range []struct {
		edit          func() error
		want, refusal string
	}{
		{change(api.ProfileChange{DropServers: []string{"files"}}), "git/read git/wipe", ""},
		{flip("wipe", false), "git/read", ""},
		{flip("wipe", true), "git/read git/wipe", ""},
		{change(api.ProfileChange{IncludeTools: []string{}, ExcludeTools: []string{"w*"}}), "", ""},
		{flip("wipe", true), "", `the pattern "w*"`},
		{flip("read", true), "git/read", ""},
		{change(api.ProfileChange{ExcludeTools: []string{" "}}), "git/read", "must be a tool's name"},
		{change(api.ProfileChange{AddServers: []string{"gti"}}), "git/read", "no server named"},
		{change(api.ProfileChange{AllTools: true, DropServers: []string{"git"}}), "", ""},
		{change(api.ProfileChange{Name: "job"}), "", ""},
		{func() error { return file.RemoveProfile("job") }, "", "used by zed"},
		{func() error { return file.AddProfile(api.ProfileChange{Name: "job"}) }, "", "already"},
		{func() error { return file.AddProfile(api.ProfileChange{Name: "a\nb"}) }, "", "one line"},
		{func() error { return file.Bind("zed", "work") }, "", "no profile named"},
		{func() error { return file.ChangeProfile("job", api.ProfileChange{AllServers: new(true)}) }, all, ""},
		{func() error { return file.Bind("ZED", "") }, all, ""},
		{func() error { return file.RemoveProfile("job") }, all, ""},
	} {
		err := step.edit()
		if got := allowed(t, file); got != step.want || (err == nil) != (step.refusal == "") || err != nil && !strings.Contains(err.Error(), step.refusal) {
			t.Fatalf("step %d leaves %q (%v):\n%s", i, got, err, text())
		}
	}
	if want := "{\n  // mine\n  \"profiles\": {},\n  \"clients\": {},\n  " + twoServers + "\n}\n"; text() != want {
		t.Errorf("the file is now\n%s", text())
	}
}

func TestNamesMatchInEitherUnicodeForm(t *testing.T) {
	const composed, decomposed = "caf\u00e9", "cafe\u0301"
	file, text := profileFile(t, `{}, "`+decomposed+`": {}`)
	if err := errors.Join(
		file.Bind(decomposed, composed), file.ChangeProfile(composed, api.ProfileChange{Servers: []string{"git"}}),
	); err != nil {
		t.Fatal(err)
	}
	cfg, err := file.Load()
	if err != nil {
		t.Fatal(err)
	}
	if p := cfg.Profiles.Of("CAF\u00c9"); p == nil || !p.Has("git") || p.Has("files") {
		t.Errorf("got %+v from %s", p, text())
	}
	if err := errors.Join(file.Bind(composed, ""), file.RemoveProfile(composed)); err != nil || strings.Contains(text(), "caf") {
		t.Errorf("got %v and %s", err, text())
	}
}

func TestABindingForNoClientIsWarnedOfWhileOneIsUnbound(t *testing.T) {
	file, _ := profileFile(t, `{}`)
	cfg, err := file.Load()
	if err != nil {
		t.Fatal(err)
	}
	for withToken, mention := range map[string]string{"": "", "Zed cursor": "", "cursor": "no client has that name", "cursor zedd": `"zedd" was meant`} {
		got := cfg.Profiles.Strays(strings.Fields(withToken))
		if (len(got) == 0) != (mention == "") || len(got) > 0 && !strings.Contains(got[0].Advice(), mention) {
			t.Errorf("with the clients %q, got %+v", withToken, got)
		}
	}
}
