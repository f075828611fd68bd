package client

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"patchbay/core/api"
)

// diagnoseTimeout outlasts a slow login shell and a slow keychain together.
const diagnoseTimeout = 2 * time.Minute

// Settings returns the installation's settings. It raises no keychain dialog.
func (c *Client) Settings(ctx context.Context) (api.Settings, error) {
	var settings api.Settings
	err := c.do(ctx, request{method: http.MethodGet, path: "/settings"}, &settings)
	return settings, err
}

// SetAddress moves the gateway, and saves that. After a refusal it is where it was.
func (c *Client) SetAddress(ctx context.Context, address string) error {
	return putSetting(ctx, c, "address", api.Address{Address: address})
}

// SetAutostart switches whether the gateway's program starts at login.
func (c *Client) SetAutostart(ctx context.Context, on bool) error {
	return putSetting(ctx, c, "autostart", api.Autostart{On: on})
}

// SetSecretStore chooses api.KeychainStore or api.FileStore. It moves no secret.
func (c *Client) SetSecretStore(ctx context.Context, store string) error {
	return putSetting(ctx, c, "secrets", api.SecretStore{Store: store})
}

func putSetting[T any](ctx context.Context, c *Client, name string, value T) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return c.do(ctx, request{method: http.MethodPut, path: "/settings/" + name, body: body}, nil)
}

// Diagnostics returns a report that holds no secret, for a bug report.
func (c *Client) Diagnostics(ctx context.Context) (string, error) {
	var diagnostics api.Diagnostics
	err := c.do(ctx, request{method: http.MethodGet, path: "/diagnostics", timeout: diagnoseTimeout}, &diagnostics)
	return diagnostics.Report, err
}
