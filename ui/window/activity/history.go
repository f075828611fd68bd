package activity

import (
	"slices"

	"patchbay/core/api"
	"patchbay/ui/window/kit"
)

// maxLive bounds the calls that pile up unasked. Scrolling fetches the rest again.
const maxLive = 5000

// history is an unbroken run of the calls that a filter picks.
type history struct {
	// shown are oldest first, and older says that the gateway has more before them.
	shown []api.Call
	older bool
	// waiting counts the calls that have come since, of which held are the latest.
	waiting int
	held    []api.Call
}

// row returns the call of a row of the table, where the newest is on top.
func (h *history) row(i int) api.Call { return h.shown[len(h.shown)-1-i] }

// add takes new calls. Unless told to hold them back, it shows them and all that wait.
func (h *history) add(calls []api.Call, hold bool) {
	h.waiting, h.held = h.waiting+len(calls), lastOf(append(h.held, calls...))
	if hold || h.waiting == 0 {
		return
	}
	h.older = h.older || len(h.shown)+h.waiting > maxLive
	h.shown, h.waiting, h.held = lastOf(append(h.shown, h.held...)), 0, nil
}

func lastOf(calls []api.Call) []api.Call { return calls[max(0, len(calls)-maxLive):] }

// addOlder ignores a page that no longer joins on to what is shown.
func (h *history) addOlder(before int64, page api.Activity) {
	if len(h.shown) > 0 && h.shown[0].ID == before {
		h.shown, h.older = slices.Concat(page.Calls, h.shown), page.Older
	}
}

func (h *history) summary() string {
	switch {
	case len(h.shown) == 0:
		return ""
	case h.older:
		return "Latest " + kit.Count(len(h.shown), "call")
	}
	return kit.Count(len(h.shown), "call")
}
