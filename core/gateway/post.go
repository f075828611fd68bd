package gateway

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"patchbay/core/server"
	"patchbay/core/wire"
)

// oversizePatience is how long a body past the limit is read on, unkept, to find its id.
const oversizePatience = 2 * time.Second

func (v *visit) post() {
	body, err := v.readBody()
	switch {
	case errors.Is(err, wire.ErrTooLarge):
		v.refuseOversize(body)
		return
	case err != nil:
		v.refuse(nil, wire.Errorf(mcp.PARSE_ERROR, "The request's body could not be read: %v.", err))
		return
	}
	if body = wire.Trim(body); wire.Value(body).IsArray() {
		if err := v.postBatch(body); err != nil {
			v.refuse(nil, err)
		}
		return
	}
	message, err := wire.ParseClient(body)
	if errors.Is(err, wire.ErrTooDeep) {
		v.refuseUnparsed(wire.OutlineOf(body), err)
		return
	}
	if err == nil {
		err = v.postMessage(message)
	}
	if err != nil {
		v.recordRefusal(message, err)
		v.refuse(message.ID, err)
	}
}

// readBody returns what it has read of a body that is too large.
func (v *visit) readBody() ([]byte, error) {
	switch length := v.r.ContentLength; {
	case length > wire.MaxMessage:
		return nil, wire.ErrTooLarge
	case length >= 0:
		body := make([]byte, length)
		_, err := io.ReadFull(v.r.Body, body)
		return body, err
	}
	body, err := io.ReadAll(io.LimitReader(v.r.Body, wire.MaxMessage+1))
	if len(body) > wire.MaxMessage {
		err = wire.ErrTooLarge
	}
	return body, err
}

func (v *visit) refuseOversize(start []byte) {
	_ = http.NewResponseController(v.w).SetReadDeadline(time.Now().Add(oversizePatience))
	outline := wire.ReadOutline(io.MultiReader(bytes.NewReader(start), v.r.Body))
	v.w.Header().Set("Connection", "close")
	v.refuseUnparsed(outline, withStatus(http.StatusRequestEntityTooLarge, wire.Refusal(wire.ErrTooLarge)))
}

// refuseUnparsed also fails the question that the message meant to answer, if any.
func (v *visit) refuseUnparsed(outline wire.Outline, refusal error) {
	if outline.IsResponse() {
		if s, err := v.session(); err == nil {
			v.takeAnswer(s, asRPC(refusal).Response(outline.ID))
		}
	}
	v.refuse(outline.ID, refusal)
}

// postMessage returns an error only if it has written nothing.
func (v *visit) postMessage(message wire.Message) error {
	if err := checkKeys(message); err != nil {
		return err
	}
	s, err := v.sessionFor(message)
	if err != nil {
		return err
	}
	if !message.IsRequest() {
		v.accept(s, message)
		v.w.WriteHeader(http.StatusAccepted)
		return nil
	}
	out := newReply(v.w, v.r)
	if message.Method == wire.Initialize && s.id != "" {
		out.setHeader(mcp.HeaderSessionID, s.id)
	}
	out.finish(v.answer(s, message, out))
	return nil
}

func (v *visit) sessionFor(message wire.Message) (*session, error) {
	claimed := wire.Revision(message.Meta(mcp.MetaKeyProtocolVersion).Text())
	header := wire.Revision(v.r.Header.Get(mcp.HeaderProtocolVersion))
	inSession := v.r.Header.Get(mcp.HeaderSessionID) != ""
	switch {
	case message.Method == wire.Initialize && claimed == "":
		return v.beginSession(message)
	case inSession && !claimed.Stateless():
		return v.session()
	case claimed != "" || header.Stateless() || message.Method == wire.Discover:
		return v.statelessSession(message)
	default:
		return v.session()
	}
}

// accept takes a notification, or a response to a question.
func (v *visit) accept(s *session, message wire.Message) {
	switch message.Method {
	case "":
		v.takeAnswer(s, message)
	case wire.Cancelled:
		s.cancelRequest(message.Params.Get("requestId"), message.Params.Get("reason").Text())
	case wire.Progress:
		s.report(message)
	case wire.RootsChanged:
		s.followRoots()
	case wire.Initialized, wire.TaskStatus:
		// These tell of one editor, and the server's process may be shared.
	default:
		if _, isRequest := methods[message.Method]; !isRequest && v.server != nil {
			for _, to := range v.server.Members() {
				v.passNotification(s, to, message)
			}
		}
	}
}

func (v *visit) passNotification(s *session, to *server.Server, message wire.Message) {
	conns := to.Running(s.caller())
	if len(conns) != 1 || !mayNotify(to, message) || v.profile.mayEvade(message) {
		return
	}
	conn := conns[0]
	if !conn.Hello().Revision.Stateless() {
		message = message.With("params", wire.WithoutMeta(message.Params, wire.StatelessMetaKeys...))
	}
	conn.Notify(message)
}

var metaKeys = append([]string{"progressToken", mcp.RelatedTaskMetaKey}, wire.StatelessMetaKeys...)

// checkKeys makes sure that what Patchbay reads in a message is what its server will.
func checkKeys(message wire.Message) error {
	key, found := message.Params.Ambiguous("_meta")
	if !found {
		key, found = message.Params.Ambiguous(methods[message.Method].keys...)
	}
	if !found {
		key, found = message.Params.Get("_meta").Ambiguous(metaKeys...)
	}
	if !found && message.Method == wire.Complete {
		key, found = message.Params.Get("ref").Ambiguous("type", "name", "uri")
	}
	if found {
		return wire.Errorf(mcp.INVALID_REQUEST, "The key %q is repeated or in the wrong letter case.", key)
	}
	return nil
}
