package client

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"patchbay/core/api"
)

// ParseEntries finds the servers in a command line, a URL or a README's block.
func (c *Client) ParseEntries(ctx context.Context, text string) (api.Pasted, error) {
	return exchange[api.Pasted](ctx, c, http.MethodPost, "/entries/parse", api.PastedText{Text: text}, requestTimeout)
}

// CheckEntry is quick enough to follow typing: it starts nothing and reads no secret.
func (c *Client) CheckEntry(ctx context.Context, entry api.Entry) (api.EntryCheck, error) {
	return exchange[api.EntryCheck](ctx, c, http.MethodPost, "/entries/check", entry, requestTimeout)
}

// TestEntry starts, or connects to, an entry without saving any of it. Ending ctx stops it.
func (c *Client) TestEntry(ctx context.Context, entry api.Entry) (api.Trial, error) {
	return exchange[api.Trial](ctx, c, http.MethodPost, "/entries/test", entry, actionTimeout)
}

// SaveEntry adds an entry, or changes the one that it names as Saved. If that
// has changed in the file meanwhile, the refusal's status is 412.
func (c *Client) SaveEntry(ctx context.Context, entry api.Entry) (api.Server, error) {
	return exchange[api.Server](ctx, c, http.MethodPost, "/entries", entry, providerTimeout)
}

// Entry returns a server's entry for editing, with no stored value in it.
func (c *Client) Entry(ctx context.Context, name string) (api.Entry, error) {
	var entry api.Entry
	err := c.do(ctx, request{method: http.MethodGet, path: serverPath(name) + "/entry"}, &entry)
	return entry, err
}

// ImportCertificate stores a client certificate and has a server use it.
func (c *Client) ImportCertificate(ctx context.Context, name string, files api.CertificateFiles) (api.Certificate, error) {
	return exchange[api.Certificate](ctx, c, http.MethodPut, serverPath(name)+"/certificate", files, providerTimeout)
}

// RemoveWithSecrets is Remove, and also deletes the server's login and the secrets that no other server uses.
func (c *Client) RemoveWithSecrets(ctx context.Context, name string) (api.Removal, error) {
	var removal api.Removal
	err := c.do(ctx, request{method: http.MethodDelete, path: serverPath(name) + "?deleteSecrets=true", timeout: providerTimeout}, &removal)
	return removal, err
}

func exchange[Answer, Body any](ctx context.Context, c *Client, method, path string, given Body, timeout time.Duration) (Answer, error) {
	var answer Answer
	body, err := json.Marshal(given)
	if err == nil {
		err = c.do(ctx, request{method: method, path: path, body: body, timeout: timeout}, &answer)
	}
	return answer, err
}
