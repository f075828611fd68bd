package handler

import (
	"net/http"

	"patchbay/core/api"
)

func (b Backend) windowRoutes(route router) {
	route(http.MethodPost, "/window/raise", b.raise)
}

func (b Backend) raise(w http.ResponseWriter, _ *http.Request) error {
	b.Feed.Publish(api.Event{Type: api.EventRaise})
	return noContent(w, nil)
}
