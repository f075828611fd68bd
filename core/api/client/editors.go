package client

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"patchbay/core/api"
)

// editorTimeout outlasts a very large file and a keychain that asks for its password.
const editorTimeout = 2 * time.Minute

// Editors returns how each known editor stands.
func (c *Client) Editors(ctx context.Context) (api.Editors, error) {
	var editors api.Editors
	err := c.do(ctx, request{method: http.MethodGet, path: "/editors"}, &editors)
	return editors, err
}

// ConnectEditor writes our entry into an editor's file, or previews that.
func (c *Client) ConnectEditor(ctx context.Context, id string, how api.Connecting) (api.EditorChange, error) {
	return changeEditor(ctx, c, id, "connect", how)
}

// DisconnectEditor undoes a connect and an import's changes, or previews that.
func (c *Client) DisconnectEditor(ctx context.Context, id string, how api.Disconnecting) (api.EditorChange, error) {
	return changeEditor(ctx, c, id, "disconnect", how)
}

func changeEditor[T any](ctx context.Context, c *Client, id, action string, how T) (change api.EditorChange, err error) {
	body, err := json.Marshal(how)
	if err == nil {
		err = c.do(ctx, request{method: http.MethodPost, path: "/editors/" + segment(id) + "/" + action, body: body, timeout: editorTimeout}, &change)
	}
	return change, err
}

// Snippet returns an entry to paste into any client, making that client if it is new.
func (c *Client) Snippet(ctx context.Context, name string) (api.Snippet, error) {
	var snippet api.Snippet
	err := c.do(ctx, request{method: http.MethodPut, path: "/clients/" + segment(name) + "/snippet"}, &snippet)
	return snippet, err
}
