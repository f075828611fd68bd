package handler

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"patchbay/core/api"
)

func (b Backend) windowRoutes(route router) {
	route(http.MethodPost, "/window/raise", b.raise)
}

func (b Backend) raise(w http.ResponseWriter, r *http.Request) error {
	var place api.Place
	if err := json.NewDecoder(r.Body).Decode(&place); err != nil && !errors.Is(err, io.EOF) {
		return badRequest("the body is not a place as JSON: %v", err)
	}
	event := api.Event{Type: api.EventRaise}
	if place != (api.Place{}) {
		event.Place = &place
	}
	b.Feed.Publish(event)
	return noContent(w, nil)
}
