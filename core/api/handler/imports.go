package handler

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"

	"patchbay/core/api"
	"patchbay/core/editors"
	"patchbay/core/editors/importer"
)

func (b Backend) importRoutes(route router) {
	route(http.MethodPost, "/import/plan", b.planImport)
	route(http.MethodPost, "/import", b.applyImport)
}

func (b Backend) importer() *importer.Importer {
	return &importer.Importer{Machine: editors.ThisMachine(), Config: b.Config, Secrets: b.Secrets, Editors: b.Editors}
}

func (b Backend) planImport(w http.ResponseWriter, r *http.Request) error {
	request, err := readImportRequest(r)
	if err != nil {
		return err
	}
	plan, err := b.importer().PlanImport(r.Context(), request)
	if err == nil {
		writeJSON(w, http.StatusOK, plan)
	}
	return err
}

func (b Backend) applyImport(w http.ResponseWriter, r *http.Request) error {
	request, err := readImportRequest(r)
	if err != nil {
		return err
	}
	done, err := b.importer().Import(r.Context(), request)
	if err == nil {
		err = b.Reload(r.Context())
	}
	if err == nil {
		writeJSON(w, http.StatusOK, done)
	}
	return err
}

// readImportRequest refuses an unknown key, since a misspelt "editor" would import from all.
func readImportRequest(r *http.Request) (request api.ImportRequest, err error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return request, err
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if decoder.Decode(&request) != nil { // Its error could quote a value.
		return request, badRequest(`the body is not an import request, such as {} or {"editor": "cursor"}`)
	}
	return request, nil
}
