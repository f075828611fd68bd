package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"
)

// serveHTTP answers /stream with events and any other path with JSON. A large
// answer has no Content-Length, so its reader cannot know its size beforehand.
func (s *server) serveHTTP(stdin io.Reader, stdout io.Writer) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	web := &http.Server{Handler: http.HandlerFunc(s.post), ReadHeaderTimeout: time.Minute}
	defer web.Close()
	go func() { _ = web.Serve(listener) }() // It ends with Close.
	fmt.Fprintf(stdout, "http://%s\n", listener.Addr())
	_, err = io.Copy(io.Discard, stdin)
	return err
}

func (s *server) post(w http.ResponseWriter, post *http.Request) {
	var r request
	out := bufio.NewWriterSize(w, pipeBuffer)
	switch {
	case post.Method != http.MethodPost:
		w.WriteHeader(http.StatusMethodNotAllowed)
	case json.NewDecoder(post.Body).Decode(&r) != nil:
		w.WriteHeader(http.StatusBadRequest)
	case r.ID == nil:
		w.WriteHeader(http.StatusAccepted)
	case post.URL.Path == "/stream":
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = out.WriteString("event: message\ndata: ")
		s.answer(out, &r)
		_ = out.WriteByte('\n')
	default:
		w.Header().Set("Content-Type", "application/json")
		s.answer(out, &r)
	}
	_ = out.Flush() // The gateway may have gone.
}
