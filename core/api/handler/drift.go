package handler

import (
	"fmt"
	"net/http"

	"patchbay/core/api"
)

func (b Backend) driftRoutes(route router) {
	route(http.MethodGet, "/servers/{name}/drift", b.review)
	route(http.MethodPost, "/servers/{name}/drift/accept", b.acceptDrift)
}

func (b Backend) review(w http.ResponseWriter, r *http.Request) error {
	s, err := b.find(r.PathValue("name"))
	if err != nil {
		return err
	}
	review, err := s.Review()
	if err != nil {
		return fmt.Errorf("cannot read the pinned tools of %q: %w", s.Name(), err)
	}
	writeJSON(w, http.StatusOK, review)
	return nil
}

func (b Backend) acceptDrift(w http.ResponseWriter, r *http.Request) error {
	s, err := b.find(r.PathValue("name"))
	if err != nil {
		return err
	}
	var body api.Acceptance
	if err := decodeQuietly(r, &body); err != nil {
		return err
	}
	if body.ID == "" {
		return badRequest(`the body needs "id", that of the review which was shown`)
	}
	if err := s.Accept(r.Context(), body.ID); err != nil {
		return fmt.Errorf("cannot accept the tools of %q: %w", s.Name(), err)
	}
	writeJSON(w, http.StatusOK, s.Status())
	return nil
}
