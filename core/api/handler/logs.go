package handler

import (
	"net/http"
	"strconv"
	"time"

	"patchbay/core/api"
	"patchbay/core/wait"
)

// logPace gathers a flood of lines into a few events a second.
const logPace = 50 * time.Millisecond

func (b Backend) logRoutes(route router) {
	route(http.MethodGet, "/servers/{name}/logs", b.logs)
}

func (b Backend) logs(w http.ResponseWriter, r *http.Request) error {
	s, err := b.find(r.PathValue("name"))
	if err != nil {
		return err
	}
	tail, query := 0, r.URL.Query()
	if query.Has("tail") {
		if tail, err = strconv.Atoi(query.Get("tail")); err != nil || tail < 0 {
			return badRequest("tail must be a number of lines")
		}
	}
	lines, grown := s.Log().Since(0, tail)
	if follow, _ := strconv.ParseBool(query.Get("follow")); !follow {
		writeJSON(w, http.StatusOK, api.Logs{Lines: lines})
		return nil
	}
	var seq uint64
	for send(w, "logs", api.Logs{Lines: lines}) && grown != nil && wait.Sleep(r.Context(), logPace) == nil && wait.For(r.Context(), grown) == nil {
		if len(lines) > 0 {
			seq = lines[len(lines)-1].Seq
		}
		lines, grown = s.Log().Since(seq, 0)
	}
	return nil
}
