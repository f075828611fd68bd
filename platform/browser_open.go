package platform

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
)

// ErrNotWebAddress refuses what the desktop would hand to some other program than a browser.
var ErrNotWebAddress = errors.New("only http and https addresses are opened")

// OpenBrowser shows a page in the person's browser. That is part of no server's
// process tree, and so outlives every server and Patchbay itself.
func OpenBrowser(address string) error {
	page, err := webAddress(address)
	if err == nil {
		err = openOnDesktop(page)
	}
	if err != nil {
		return fmt.Errorf("cannot open a browser: %w", err)
	}
	return nil
}

// webAddress escapes all that could split an argument or end its quotes on the way to the browser.
func webAddress(address string) (string, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return "", ErrNotWebAddress
	}
	var safe strings.Builder
	for _, b := range []byte(u.String()) {
		if b <= ' ' || b > '~' || strings.IndexByte("\"'`\\^<>|{}$", b) >= 0 {
			fmt.Fprintf(&safe, "%%%02X", b)
		} else {
			safe.WriteByte(b)
		}
	}
	return safe.String(), nil
}
