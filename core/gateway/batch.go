package gateway

import (
	"net/http"
	"slices"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"

	"patchbay/core/wire"
)

// postBatch runs the requests side by side and answers them together. It
// returns an error only if it has written nothing.
func (v *visit) postBatch(body []byte) error {
	elements, err := wire.SplitBatch(body)
	if err != nil {
		return err
	}
	s, err := v.session()
	if err == nil && s.revision >= wire.FirstWithoutBatches {
		err = wire.Errorf(mcp.INVALID_REQUEST, "MCP %s has no batches. Send each message by itself.", s.revision)
	}
	if err != nil {
		for _, element := range elements {
			message, _ := wire.ParseClient(element)
			v.recordRefusal(message, err)
		}
		return err
	}

	out := newReply(v.w, v.r)
	answers := make([]wire.Frame, len(elements))
	var requests sync.WaitGroup
	for i, element := range elements {
		switch message, err := parseBatched(element); {
		case err != nil:
			v.recordRefusal(message, err)
			answers[i] = asRPC(err).Response(message.ID).Frame()
		case message.IsRequest():
			requests.Go(func() { _, answers[i] = v.answer(s, message, out) })
		default:
			v.accept(s, message)
		}
	}
	requests.Wait()
	out.finishBatch(slices.DeleteFunc(answers, func(answer wire.Frame) bool { return answer == nil }))
	return nil
}

func parseBatched(element wire.Value) (wire.Message, error) {
	message, err := wire.ParseClient(element)
	switch {
	case err != nil:
		return message, err
	case message.Method == wire.Initialize:
		return message, wire.Errorf(mcp.INVALID_REQUEST, "initialize may not be part of a batch.")
	}
	return message, checkKeys(message)
}

// finishBatch is finish for any number of answers. On a stream each is an event
// of its own, since not every client reads an array there.
func (p *reply) finishBatch(answers []wire.Frame) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.keepAlive.Stop()
	switch {
	case p.streaming:
		for _, answer := range answers {
			p.sendLocked(answer)
		}
	case len(answers) == 0:
		p.w.WriteHeader(http.StatusAccepted)
	default:
		var array wire.Frame
		separator := "["
		for _, answer := range answers {
			array, separator = append(append(array, []byte(separator)), answer...), ","
		}
		writeJSON(p.w, http.StatusOK, append(array, []byte("]")))
	}
	p.over = true
}
