package config

import (
	"maps"
	"net/url"
	"os"
	"strings"

	"patchbay/core/jsonc"
)

const (
	// OSVVar, set to "off", keeps Patchbay from the public service. A "url" in the file is still asked.
	OSVVar = "PATCHBAY_OSV"

	publicOSV = "https://api.osv.dev"
	osvQuery  = "/v1/query"
)

// OSV says how packages are checked for malware.
type OSV struct {
	// QueryURL is empty when the check is off.
	QueryURL string
	// Ignore holds the ids of advisories that do not block.
	Ignore []string
}

func defaultOSV() OSV {
	if strings.EqualFold(strings.TrimSpace(os.Getenv(OSVVar)), "off") {
		return OSV{}
	}
	return OSV{QueryURL: publicOSV + osvQuery}
}

var osvKeys = map[string]func(*fileReader, jsonc.Member){
	"enabled": func(r *fileReader, m jsonc.Member) { r.boolean(m) }, // Applied after "url".
	"url":     (*fileReader).osvURL,
	"ignore":  (*fileReader).osvIgnore,
}

func (r *fileReader) osv(m jsonc.Member) {
	r.expect(m, jsonc.Object, `Write it as {"enabled": true}.`)
	for field := range r.settings(m.Value) {
		if read, known := osvKeys[field.Name]; known {
			read(r, field)
		} else {
			r.warnUnknown(field, maps.Keys(osvKeys), inObject)
		}
	}
	if enabled := m.Value.Get("enabled"); isSet(enabled) && !enabled.IsTrue() {
		r.config.OSV.QueryURL = ""
	}
}

// osvURL takes the service's address with or without the query's path.
func (r *fileReader) osvURL(m jsonc.Member) {
	address, err := url.Parse(strings.TrimSpace(r.text(m)))
	if err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" {
		r.fail(m.Value, `the "url" of "osv" must be an http or https URL`, `Correct it, or leave it out to ask `+publicOSV+".")
		return
	}
	address.Path = strings.TrimSuffix(strings.TrimRight(address.Path, "/"), osvQuery) + osvQuery
	r.config.OSV.QueryURL = address.String()
}

func (r *fileReader) osvIgnore(m jsonc.Member) {
	const hint = `Write it as ["MAL-2025-1234"].`
	r.expect(m, jsonc.Array, hint)
	for item := range m.Value.Elements() {
		id := strings.ToUpper(strings.TrimSpace(item.Text()))
		if !strings.HasPrefix(id, "MAL-") {
			r.fail(item, `"ignore" must list the ids of malware advisories`, hint)
		}
		r.config.OSV.Ignore = append(r.config.OSV.Ignore, id)
	}
}
