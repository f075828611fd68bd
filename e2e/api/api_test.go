//go:build e2e

// Package api_test holds a running gateway's answers to docs/openapi.json.
package api_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"patchbay/e2e/harness"
)

func TestMain(m *testing.M) { harness.RunOrGreet(m) }

func TestEveryOperationAnswersAsDescribed(t *testing.T) {
	v := newTourist(t, harness.Serve(t, harness.Config{}))
	tourEmptyHome(v)
	shifter := furnish(v)
	events := v.open(200, "GET /events?person=true", "")
	events.until("snapshot")

	tourServers(v)
	events.until("server")
	tourEntries(v)
	tourRegistry(v)
	tourCredentials(v)
	tourEditors(v)
	tourProfiles(v)
	tourMCP(v, "/mcp", "asker__ask")
	tourMCP(v, "/mcp/{name=asker}", "ask")
	tourTools(v)
	tourRules(v)
	tourDrift(v, shifter)
	tourActivity(v)
	tourControl(v, events)

	for route, o := range v.routes() {
		for _, sight := range sights(o) {
			if !v.seen[route+" "+sight] {
				t.Errorf("the tour has not seen %s %s", route, sight)
			}
		}
	}
}

// sights are an operation's query parameters, and each kind of success.
func sights(o operation) (all []string) {
	for _, parameter := range o.Parameters {
		if parameter.In == "query" {
			all = append(all, "?"+parameter.Name)
		}
	}
	for status, response := range o.Responses {
		if status[0] != '2' {
			continue
		}
		if response.Content == nil {
			all = append(all, status+" ")
		}
		for mediaType := range response.Content {
			all = append(all, status+" "+mediaType)
		}
	}
	return all
}

// tourEmptyHome is where a list would be null.
func tourEmptyHome(v *tourist) {
	for route := range v.routes() {
		if target, found := strings.CutPrefix(route, "GET "); found && !strings.Contains(target, "{") && target != "/events" && target != "/mcp" {
			v.get(target, "")
		}
	}
	v.do(200, "POST /import/plan", `{}`)
	v.do(200, "POST /entries/check", `{"remote": false}`)
}

var placeholder = regexp.MustCompile(`\{(\w+)\}`)

func TestEveryOperationRefusesAlike(t *testing.T) {
	v := newTourist(t, harness.Serve(t, harness.Config{Servers: harness.Greeters(t, "7")}))
	client := v.home.Token("editor")
	for route, o := range v.routes() {
		request := placeholder.ReplaceAllString(route, "{$1=7}")
		v.with("Authorization", "Bearer "+client).do(401, request, "")
		v.with("Origin", "http://example.com").do(403, request, "")
		if o.RequestBody != nil && !strings.Contains(route, "/mcp") {
			for _, body := range []string{`{`, `null`, `[]`, `{} {}`, `{"misspelt": true}`} {
				v.do(400, request, body)
			}
			v.do(413, request, strings.Repeat(" ", 1<<20)+"{}")
		}
		if strings.Contains(route, " /servers/{name}") && o.RequestBody == nil {
			v.do(404, placeholder.ReplaceAllString(route, "{$1=unknown}"), "")
		}
	}
	for _, request := range []string{"GET /logs?follow=yes", "GET /activity?follow=", "GET /events?person=me", "DELETE /servers/{name=7}?deleteSecrets=y"} {
		v.do(400, request, "")
	}
	if text := v.do(400, "PUT /secrets/{name=pin}", `{"value": 123456}`); !strings.Contains(text, "value") || strings.Contains(text, "123456") {
		t.Errorf("the refusal must name the key, and not its value: %s", text)
	}
}

func TestAWrongMethodIsToldFromAWrongPath(t *testing.T) {
	v := newTourist(t, harness.Serve(t, harness.Config{}))
	for path, want := range map[string]struct {
		status int
		allow  string
	}{"/policy": {405, "GET, PUT"}, "/servers/a/logs": {405, "GET"}, "/servers/a/jump": {404, ""}} {
		request, err := http.NewRequestWithContext(harness.Context(t), http.MethodPost, v.base+path, nil)
		harness.Check(t, err)
		request.Header = v.header
		answer, err := http.DefaultClient.Do(request)
		harness.Check(t, err)
		harness.Check(t, answer.Body.Close())
		if answer.StatusCode != want.status || answer.Header.Get("Allow") != want.allow || answer.Header.Get("Content-Type") != plainJSON {
			t.Errorf("POST %s got %d and %v, want %v", path, answer.StatusCode, answer.Header, want)
		}
	}
}
